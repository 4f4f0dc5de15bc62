//! `opacert export`: writes the obligations and the networks in other tools' formats.

use std::{collections::HashSet, path::PathBuf};

use clap::{Args, ValueEnum};
use opacert_engine::{Question, Source, record::asked};
use opacert_exchange::{Float, write_network};
use opacert_files::networks_of_evidence;
use opacert_milp::export::{Model, plain, smt_lib};
use opacert_milp::is_program;
use opacert_model::{Named, Query};
use opacert_outcome::words::{counted, listed};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    exit::{Error, Status, bad_input},
    options::Subject,
    output::Reply,
    session::Session,
    text,
};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    subject: Subject,
    /// A certificate or a witness (JSON)
    evidence: PathBuf,
    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// What to write [default: all]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    format: Vec<Format>,
    /// How the envelopes in MPS and LP files are cut [default: adaptive]
    #[arg(long, value_name = "NAME")]
    pub pwl: Option<String>,
    /// Give ONNX files 64-bit weights, not the 32-bit ones that most tools expect
    #[arg(long)]
    double: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// Each obligation exactly, for z3, cvc5 or dReal
    #[value(alias = "smt", alias = "smtlib")]
    Smt2,
    /// Each obligation as a program, for Gurobi, CPLEX or any MILP solver
    Mps,
    /// The same programs in CPLEX's LP format
    Lp,
    /// The networks of the certificate and of the plant
    Onnx,
}

/// Its entry in the JSON.
#[derive(Serialize)]
struct File {
    name: String,
    #[serde(skip)]
    bytes: Vec<u8>,
    /// How it differs from what it stands for.
    #[serde(rename = "numbers")]
    fidelity: String,
    #[serde(flatten)]
    facts: Value,
}

const HOW_TO_READ: &str = "An obligation holds if its SMT-LIB file is unsat. It also holds, as far \
    as floating point can tell, if its program is infeasible or has a minimum above zero. A minimum \
    of zero, which is common, decides nothing.";

pub fn run(session: &Session, arguments: &Arguments) -> Result<Reply, Error> {
    let source = session.read(&arguments.evidence)?;
    let question = session.load(&arguments.subject)?;
    let evidence = question.read_evidence(&source)?;
    let is_trivial = |query: &Query| query.graph.as_truth(query.conclusion) == Some(true);
    let (trivial, queries): (Vec<_>, Vec<_>) =
        evidence.obligations(question.problem()).into_iter().partition(is_trivial);
    let (queries, others): (Vec<_>, Vec<_>) = queries.into_iter().partition(|it| !it.is_computed());

    let (mut files, mut unbounded) = (Vec::new(), Vec::new());
    for query in &queries {
        let wants_program = arguments.wants(Format::Mps) || arguments.wants(Format::Lp);
        let as_program = wants_program && is_program(query);
        unbounded.extend((wants_program && !as_program).then(|| query.name.clone()));
        files.extend(obligation_files(session, arguments, query, as_program)?);
    }
    let has_obligations = !files.is_empty();
    if arguments.wants(Format::Onnx) {
        files.extend(network_files(arguments, &question, &source)?);
    }
    if arguments.format == [Format::Onnx] && files.is_empty() {
        return Err(bad_input("neither the evidence nor the problem has a network"));
    }
    let placed = files.iter().map(|file| (arguments.out.join(&file.name), &file.bytes[..]));
    session.output().write(placed.collect())?;

    let (folder, delta) = (arguments.out.display(), asked(&question).precision());
    let mut paragraphs =
        vec![format!("wrote {} to {folder}, at {delta}", counted(files.len(), "file"))];
    let rows = files.iter().map(|file| [&file.name, &file.fidelity]);
    paragraphs.push(text::table(&["file", "numbers"], rows));
    let [trivial, others] =
        [trivial, others].map(|all| Vec::from_iter(all.into_iter().map(|it| it.name)));
    let named = |names: &[String]| (!names.is_empty()).then(|| listed(names));
    let notes = [
        has_obligations.then(|| HOW_TO_READ.into()),
        named(&trivial)
            .filter(|_| arguments.format != [Format::Onnx])
            .map(|names| format!("True as written, and so left out: {names}.")),
        named(&others).map(|names| {
            format!(
                "These cannot be put as programs, so the files alone prove no verdict: {names}."
            )
        }),
        named(&unbounded).map(|names| {
            format!(
                "These have no MPS or LP file, since their premises leave a state without bounds: \
                 {names}. SMT-LIB needs none."
            )
        }),
    ];
    paragraphs.extend(notes.iter().flatten().map(|note| text::wrapped(note, "")));
    let left_out = [others, unbounded].concat();
    let json = json!({ "files": files, "trivial": trivial, "left_out": left_out });
    Ok(Reply { status: Status::Yes, text: paragraphs.join("\n\n"), json })
}

impl Arguments {
    fn wants(&self, format: Format) -> bool {
        self.format.is_empty() || self.format.contains(&format)
    }
}

fn obligation_files(
    session: &Session,
    arguments: &Arguments,
    query: &Query,
    as_program: bool,
) -> Result<Vec<File>, Error> {
    let file = |extension, text: String, fidelity: &str, facts| File {
        name: format!("{}.{extension}", query.name.replace('/', "-")),
        bytes: text.into_bytes(),
        fidelity: fidelity.into(),
        facts,
    };
    let mut files = Vec::new();
    if arguments.wants(Format::Smt2) {
        files.push(file("smt2", smt_lib(query), "exact", json!({ "obligation": query.name })));
    }
    if as_program {
        let model = Model::new(query, &session.engine.pwl(session.stop)?, session.stop)?;
        let caveats = [
            (true, "rounded outward"),
            (model.has_envelopes, "nonlinear terms relaxed to envelopes"),
            (model.is_lopsided, "terms differ 1e5-fold, so tolerances may decide"),
        ];
        let caveats: Vec<_> = caveats.iter().filter(|it| it.0).map(|it| it.1).collect();
        let fidelity = &caveats.join("; ");
        let facts = json!({
            "obligation": query.name,
            "settled": model.is_settled,
            "envelopes": model.has_envelopes,
            "lopsided": model.is_lopsided,
            "room_unit": model.room_unit,
        });
        files.extend(
            arguments.wants(Format::Mps).then(|| file("mps", model.mps(), fidelity, facts.clone())),
        );
        files.extend(arguments.wants(Format::Lp).then(|| file("lp", model.lp(), fidelity, facts)));
    }
    Ok(files)
}

fn network_files(
    arguments: &Arguments,
    question: &Question,
    source: &Source,
) -> Result<Vec<File>, Error> {
    let own = networks_of_evidence(&source.text).map_err(bad_input)?;
    let float = if arguments.double { Float::Double } else { Float::Single };
    let networks = own.iter().chain(&question.problem().networks).enumerate();
    let mut taken = HashSet::new();
    let file = |(index, Named { name, value }): (usize, &Named<_>)| {
        let refuse = |why| bad_input(format!("cannot export the network `{name}`: {why}"));
        let exported = write_network(name, value, float).map_err(refuse)?;
        let owner = if index < own.len() { "certificate" } else { "plant" };
        // A certificate's network hides the plant's of the same name, and some disks ignore case.
        let stem = if plain(name) == *name {
            [name.clone(), format!("{name}-{owner}")]
                .into_iter()
                .find(|it| taken.insert(it.to_lowercase()))
        } else {
            None
        };
        let stem = stem.unwrap_or_else(|| format!("{}-{index}", plain(name)));
        Ok(File {
            name: format!("{stem}.onnx"),
            bytes: exported.bytes,
            fidelity: exported.rounding.unwrap_or_else(|| "exact".into()),
            facts: json!({ "network": name, "of": owner }),
        })
    };
    networks.map(file).collect()
}
