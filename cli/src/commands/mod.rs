//! One module for each subcommand.

mod bound;
mod check;
mod export;
mod import;
mod init;
mod plot;
mod plugins;
mod repair;
mod runs;
mod simulate;
mod sweep;
mod verify;

use clap::{Args, CommandFactory, Parser, Subcommand};
use opacert_engine::record::Record;
use opacert_outcome::Answer;

use crate::{
    console,
    exit::{Error, Status},
    options::{Common, Solving},
    output::Reply,
    session::Session,
};

/// Tells whether an observer of precision δ can learn a control system's secret, with a proof.
#[derive(Parser)]
#[command(name = "opacert", version, args_override_self = true, after_help = AFTER_HELP)]
pub struct Program {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
To begin:  opacert init && opacert verify problem.toml

Exit codes: 0 opaque or valid, 1 not opaque or invalid, 2 bad input, 3 unknown, 4 internal error.";

#[derive(Subcommand)]
enum Command {
    /// Search for a proof that the system is opaque, or that it leaks
    Verify(Proving<verify::Arguments>),
    /// Judge a certificate or a witness
    Check(Proving<check::Arguments>),
    /// Bracket the δ at which the verdict turns
    Bound(Proving<bound::Arguments>),
    /// Bracket that δ for each value of one or two constants
    #[command(mut_arg("out", |out| out.help(
        "Save each point's evidence, the table and the figure in this folder, and go on from what it holds"
    )))]
    Sweep(Proving<sweep::Arguments>),
    /// Find the least change of some constants that is proved to hide the secret, or rank them
    Repair(Proving<repair::Arguments>),
    /// Write the obligations as SMT-LIB, MPS and LP, and the networks as ONNX
    Export(Plain<export::Arguments>),
    /// Draw a barrier, runs and their decoys as SVG files
    Plot(Plain<plot::Arguments>),
    /// Write secret runs and their decoys as CSV
    Simulate(Plain<simulate::Arguments>),
    /// List the plugins, show one's parameters, or test one
    #[command(mut_arg("force", |force| force.hide(true)))]
    Plugins(Plain<plugins::Arguments>),
    /// Make a certificate of networks in ONNX files, such as PyTorch exports
    Import(Plain<import::Arguments>),
    /// Write a commented problem to start from
    Init(init::Arguments),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

// The arguments of a command that proves something. A doc comment would become its help.
#[derive(Args)]
struct Proving<Own: Args> {
    #[command(flatten)]
    own: Own,
    #[command(flatten)]
    solving: Solving,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
struct Plain<Own: Args> {
    #[command(flatten)]
    own: Own,
    #[command(flatten)]
    common: Common,
}

type Run<Own, Found> = fn(&Session, &Own) -> Result<Found, Error>;

impl Program {
    pub fn run(self) -> Result<Status, Error> {
        match self.command {
            Command::Verify(it) => it.run(verify::run, Answer::Verify(Box::default())),
            Command::Check(it) => it.run(check::run, Answer::Check(Box::default())),
            Command::Bound(it) => it.run(bound::run, Answer::Bound(Box::default())),
            Command::Sweep(it) => it.run(sweep::run, Answer::Sweep(Box::default())),
            Command::Repair(it) => {
                let blank = it.own.blank();
                it.run(repair::run, blank)
            }
            Command::Export(it) => it.run(export::run, it.own.pwl.clone()),
            Command::Plot(it) => it.run(plot::run, None),
            Command::Simulate(it) => {
                simulate::run(&Session::open(&it.common, Solving::default())?, &it.own)
            }
            Command::Plugins(it) => it.run(plugins::run, None),
            Command::Import(it) => it.run(import::run, None),
            Command::Init(arguments) => init::run(&arguments),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "opacert", &mut script);
                console::print(&String::from_utf8_lossy(&script)).map(|()| Status::Yes)
            }
        }
    }
}

impl<Own: Args> Proving<Own> {
    /// `blank` is the answer if it is stopped before it has found anything.
    fn run(self, run: Run<Own, Record>, blank: Answer) -> Result<Status, Error> {
        let session = Session::open(&self.common, self.solving)?;
        session.if_stopped(move |recorder, reason| recorder.stopped(blank.clone(), reason));
        match run(&session, &self.own) {
            Err(Error::Undecided(reason)) => session.output().give_up(&reason),
            record => session.output().deliver(record?),
        }
    }
}

impl<Own: Args> Plain<Own> {
    fn run(&self, run: Run<Own, Reply>, pwl: Option<String>) -> Result<Status, Error> {
        let session = Session::open(&self.common, Solving { pwl, ..Solving::default() })?;
        let reply = run(&session, &self.own)?;
        session.output().reply(reply)
    }
}
