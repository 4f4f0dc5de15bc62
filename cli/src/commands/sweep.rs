//! `opacert sweep`: brackets the threshold for each value of one or two constants.

use std::sync::{Arc, Mutex, PoisonError};

use clap::Args;
use opacert_engine::{Axis, Grid, SweepOptions, Update, Variants, record::Record};
use opacert_model::Rational;
use opacert_outcome::{ByName, PointStatus, Sweep};

use crate::{
    console,
    exit::{Error, bad_input},
    options::{self, ANY_DELTA, Subject, named, number, settable},
    session::Session,
};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    subject: Subject,
    /// A constant and its values, evenly spaced or listed as `NAME=a,b,c`; a second one makes a grid
    #[arg(long, value_name = "NAME=LOW:HIGH:COUNT", value_parser = axis, required = true)]
    vary: Vec<Axis>,
    /// Leave a point once its bracket is no wider than this [default: 1% of its upper end]
    #[arg(long, value_name = "WIDTH", value_parser = options::width, allow_hyphen_values = true)]
    precision: Option<Rational>,
    /// Only replay the proofs of the points that --out holds, and search for nothing
    #[arg(long)]
    replay_only: bool,
}

fn axis(text: &str) -> Result<Axis, String> {
    let (name, values) = named(text)?;
    let name = settable(name)?;
    match values.split(':').collect::<Vec<_>>()[..] {
        [list] => Ok(Axis { name, values: list.split(',').map(number).collect::<Result<_, _>>()? }),
        [low, high, count] => {
            let count = count.trim().parse().map_err(|_| "the count must be a whole number")?;
            Axis::even(name, [number(low)?, number(high)?], count)
        }
        _ => Err("write NAME=LOW:HIGH:COUNT, or list the values as NAME=a,b,c".into()),
    }
}

pub fn run(session: &Session, arguments: &Arguments) -> Result<Record, Error> {
    let (subject, grid) = (&arguments.subject, Grid::new(arguments.vary.clone())?);
    let options = SweepOptions {
        precision: arguments.precision.clone().or(session.config.precision.clone()),
        folder: session.output().out.clone(),
        is_replay_only: arguments.replay_only,
    };
    if options.is_replay_only && options.folder.is_none() {
        return Err(bad_input("--replay-only needs the folder of an earlier sweep, as --out"));
    }
    let delta = session.delta(subject).or(Some(&ANY_DELTA)).cloned();
    let variants = Variants { source: session.read_problem(&subject.file)?, delta };
    session.begin(false)?;

    let so_far =
        Arc::new(Mutex::new(grid.pending(&variants.source, session.engine.settings().seed)));
    let held = so_far.clone();
    session.if_stopped(move |recorder, _| {
        recorder.sweep(held.lock().unwrap_or_else(PoisonError::into_inner).clone(), true)
    });
    let watcher = |Update { index, point, is_done, inputs, record }: Update| {
        if let Some((record, asked)) = record {
            let mut output = session.output();
            inputs.iter().for_each(|path| output.protect(path));
            output.save_part(&point.folder, record, asked);
        }
        let mut sweep = so_far.lock().unwrap_or_else(PoisonError::into_inner);
        sweep.points[index] = point.clone();
        if is_done {
            show(&sweep, index);
        }
    };
    let sweep = session.engine.sweep(&variants, &grid, &options, &watcher, session.stop)?;
    Ok(session.recorder().sweep(sweep, session.stop.is_due()))
}

/// A refusal waits for the table, since it is an error if all points are refused.
fn show(sweep: &Sweep, index: usize) {
    let (point, all) = (&sweep.points[index], sweep.points.len());
    if matches!(point.status, PointStatus::Refused | PointStatus::Pending) {
        return;
    }
    let varied = point.values.0.iter().filter(|(name, _)| sweep.varied.contains(name));
    let (values, narrow) = (ByName(varied.cloned().collect()), sweep.count(PointStatus::Narrow));
    let resumed = if point.resumed { " (replayed)" } else { "" };
    console::log(&format!("[{narrow}/{all}] {}: {}{resumed}", values.in_words(), point.in_words()));
}
