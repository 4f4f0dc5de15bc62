//! `opacert plot`: each figure as an SVG file.

use std::path::{Path, PathBuf};

use clap::Args;
use opacert_engine::output::SavedRun;
use opacert_model::{Evidence, Problem, Rational};
use opacert_outcome::folder;
use opacert_report::{Figure, Plan, View, course_figure, figures, sweep_figure};
use serde_json::json;

use super::runs::Runs;
use crate::{
    exit::{Error, Status, bad_input},
    options::{self, Subject, assignment, range},
    output::Reply,
    session::Session,
    text::table,
};

#[derive(Args)]
#[command(mut_arg("problem", |problem| problem.index(1).help("The problem file, or a folder that --out wrote")))]
pub struct Arguments {
    #[command(flatten)]
    subject: Subject,
    /// With a problem file, a certificate or a witness. It is drawn, not judged
    #[arg(index = 2)]
    evidence: Option<PathBuf>,
    /// The folder for the SVG files
    #[arg(long, value_name = "DIR", default_value = "figures")]
    out: PathBuf,
    /// The barrier's two axes: states, or NAME_hat for the decoy's
    #[arg(long, value_name = "A,B", value_parser = axes)]
    axes: Option<[String; 2]>,
    /// Values for what is on no axis, as `x2=0.05,x2_hat=0.045` [default: a secret start and its decoy]
    #[arg(long, value_name = "NAME=VALUE", value_delimiter = ',', value_parser = assignment)]
    slice: Vec<(String, Rational)>,
    /// What an axis spans, as `x1=0:3`
    #[arg(long, value_name = "NAME=LOW:HIGH", value_delimiter = ',', value_parser = range)]
    range: Vec<(String, [Rational; 2])>,
    #[command(flatten)]
    runs: Runs,
}

fn axes(text: &str) -> Result<[String; 2], &'static str> {
    options::names(text)?.try_into().map_err(|_| "give two names, as in `x1,x1_hat`")
}

pub fn run(session: &Session, arguments: &Arguments) -> Result<Reply, Error> {
    let Arguments { subject, evidence, out, .. } = arguments;
    let (drawn, has_barrier) = match evidence {
        Some(path) => {
            let question = session.load(subject)?;
            let evidence = question.read_evidence(&session.read(path)?)?;
            let drawn = draw(session, arguments, question.problem(), &evidence)?;
            (drawn, evidence.with_barrier().is_some())
        }
        None if subject.file.path.is_dir()
            && subject.delta.is_none()
            && subject.file.set.is_empty() =>
        {
            of_folder(session, arguments)?
        }
        None => {
            let forms = "give a problem and its evidence, or with no --delta or --set a folder that --out wrote";
            return Err(bad_input(forms));
        }
    };
    if !(has_barrier
        || arguments.axes.is_none() && arguments.slice.is_empty() && arguments.range.is_empty())
    {
        return Err(bad_input("--axes, --slice and --range need a certificate with a barrier"));
    }
    let file = |figure: &Figure| out.join(format!("{}.svg", figure.name));
    session.output().write(drawn.iter().map(|it| (file(it), it.svg.as_bytes())).collect())?;
    let (mut rows, mut entries) = (Vec::new(), Vec::new());
    for figure @ Figure { title, caption, .. } in &drawn {
        let path = file(figure);
        entries.push(json!({ "file": path.to_string_lossy(), "title": title, "caption": caption }));
        rows.push(vec![path.display().to_string(), format!("{title}. {caption}")]);
    }
    let json = json!({ "figures": entries });
    Ok(Reply { status: Status::Yes, text: table(&[], rows), json })
}

/// The figures of a folder and of the two that `bound` makes inside, and whether any has a barrier.
fn of_folder(session: &Session, arguments: &Arguments) -> Result<(Vec<Figure>, bool), Error> {
    let top: &Path = &arguments.subject.file.path;
    let (mut all, mut has_barrier) = (Vec::new(), false);
    for inner in ["", folder::OPAQUE, folder::LEAKS] {
        let saved =
            SavedRun::read(|name| Some(session.read(&top.join(inner).join(name)).ok()?.text));
        let mut drawn = Vec::new();
        if let (Some((problem, _)), Some((evidence, _))) = (&saved.problem, &saved.evidence) {
            has_barrier |= evidence.with_barrier().is_some();
            drawn.extend(draw(session, arguments, problem, evidence)?);
        }
        drawn.extend(saved.outcome.iter().filter_map(course_figure));
        drawn.extend(saved.outcome.iter().filter_map(|it| sweep_figure(it.sweep()?)));
        let prefix = if inner.is_empty() { String::new() } else { format!("{inner}-") };
        all.extend(
            drawn.into_iter().map(|it| Figure { name: format!("{prefix}{}", it.name), ..it }),
        );
    }
    if all.is_empty() {
        return Err(bad_input(format!("{} holds no evidence to draw", top.display())));
    }
    Ok((all, has_barrier))
}

fn draw(
    session: &Session,
    arguments: &Arguments,
    problem: &Problem,
    evidence: &Evidence,
) -> Result<Vec<Figure>, Error> {
    let Arguments { axes, slice, range, runs, .. } = arguments;
    let view = View { axes: axes.clone(), slice: slice.clone(), ranges: range.clone() };
    let plan = runs.plan(session, problem, Some(evidence), Plan::for_figures())?;
    figures(problem, evidence, &view, &plan).map_err(bad_input)
}
