//! The options that commands share. Each is `None` or empty unless given, so that a config file
//! can fill it in.

use std::{num::NonZeroUsize, path::PathBuf, time::Duration};

use clap::Args;
use opacert_engine::{Assurance, Delta, Settings};
use opacert_model::{Named, Rational};

/// Far above any machine's cores; a slip of the finger should not start a million threads.
const MOST_THREADS: usize = 1024;

/// For a command that needs no δ of the user's.
pub static ANY_DELTA: Delta = Delta::IfAbsent(Rational::ONE);

/// For every command that reads a problem or loads a plugin.
#[derive(Args)]
#[command(next_help_heading = "General options")]
pub struct Common {
    /// Print the result as one JSON object
    #[arg(long)]
    pub json: bool,
    /// Give up after this long; `inf` for never [default: 120]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true)]
    pub timeout: Option<Duration>,
    /// Read options from this file [default: opacert.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Also load the plugins in this folder, which are native code; may be repeated
    #[arg(long, value_name = "DIR")]
    pub plugin_dir: Vec<PathBuf>,
    /// Replace files that are in the way, and keep no copy of them
    #[arg(long)]
    pub force: bool,
}

/// A problem file, and the numbers that take the place of its own.
#[derive(Args, Clone, Debug)]
pub struct Problem {
    /// The problem file (TOML), or `-` for standard input
    #[arg(id = "problem", value_name = "PROBLEM")]
    pub path: PathBuf,
    /// Give a constant, or a number of [model], another value; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_delimiter = ',', value_parser = value)]
    pub set: Vec<Named<Rational>>,
}

/// The problem, and the δ at which to read it.
#[derive(Args, Clone, Debug)]
pub struct Subject {
    #[command(flatten)]
    pub file: Problem,
    /// The observer's precision, or one per output as `range=0.5,speed=0.1`. If the file has one
    /// per output, a single number multiplies them all [default: the file's]
    #[arg(long, value_name = "D", allow_hyphen_values = true)]
    pub delta: Option<Delta>,
}

/// For the commands that prove something.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Options for proving")]
pub struct Solving {
    /// Save the evidence, its proof, the problem as solved and the result in this folder
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Seeds every random choice [default: 0]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// With 1, the result depends on the seed alone [default: all cores]
    #[arg(long, value_name = "N", value_parser = threads)]
    pub threads: Option<NonZeroUsize>,
    /// The MILP solvers that cross-check [default: two of those installed]
    #[arg(long, value_name = "A,B", value_parser = names)]
    pub solver: Vec<Names>,
    /// The learners that propose certificates [default: polyhedral,flowpipe,neural, with lti, finite, blend and catalogue where they apply]
    #[arg(long, value_name = "A,B", value_parser = names)]
    pub learner: Vec<Names>,
    /// How the solvers' piecewise-linear envelopes are cut [default: adaptive]
    #[arg(long, value_name = "NAME")]
    pub pwl: Option<String>,
    /// What a verdict rests on: an exact proof, or two solvers' bounds [default: exact]
    #[arg(long, value_name = "exact|solvers")]
    pub assurance: Option<Assurance>,
}

impl Solving {
    /// The config file's settings, but for those that a flag gives.
    pub fn over(self, file: Settings) -> Settings {
        Settings {
            seed: self.seed.unwrap_or(file.seed),
            threads: self.threads.unwrap_or(file.threads),
            solvers: if self.solver.is_empty() { file.solvers } else { self.solver.concat() },
            learners: if self.learner.is_empty() { file.learners } else { self.learner.concat() },
            pwl: self.pwl.or(file.pwl),
            assurance: self.assurance.unwrap_or(file.assurance),
            plugins: file.plugins,
        }
    }
}

/// The names in one `A,B`.
pub type Names = Vec<String>;

pub fn names(text: &str) -> Result<Names, &'static str> {
    let names: Names = text.split(',').map(|name| name.trim().to_owned()).collect();
    if names.iter().any(String::is_empty) { Err("a name is empty") } else { Ok(names) }
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse::<f64>().ok().filter(|seconds| *seconds > 0.0);
    let seconds = seconds.ok_or("it must be a positive number of seconds, or `inf`")?;
    Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}

pub fn width(text: &str) -> Result<Rational, &'static str> {
    text.parse().ok().filter(Rational::is_positive).ok_or("it must be a positive number")
}

pub fn threads(text: &str) -> Result<NonZeroUsize, String> {
    let count = text.parse::<NonZeroUsize>().ok().filter(|count| count.get() <= MOST_THREADS);
    count.ok_or_else(|| format!("it must be a whole number from 1 to {MOST_THREADS}"))
}

pub fn named(text: &str) -> Result<(String, &str), String> {
    let (name, value) =
        text.split_once('=').ok_or("write NAME=VALUE, with a point and no comma in a decimal")?;
    Ok((name.trim().into(), value))
}

pub fn number(text: &str) -> Result<Rational, String> {
    text.trim().parse().map_err(|why| format!("`{text}`: {why}"))
}

pub fn assignment(text: &str) -> Result<(String, Rational), String> {
    named(text).and_then(|(name, value)| Ok((name, number(value)?)))
}

pub fn range(text: &str) -> Result<(String, [Rational; 2]), String> {
    let (name, ends) = named(text)?;
    match ends.split(':').collect::<Vec<_>>()[..] {
        [low, high] => Ok((name, [number(low)?, number(high)?])),
        _ => Err("write the range as LOW:HIGH".into()),
    }
}

/// The name of a constant or of a model's number. It may head a column, or name a folder.
pub fn settable(name: String) -> Result<String, String> {
    let is_plain =
        |c: char| c.is_alphanumeric() || "_.-".contains(c) || !(c.is_ascii() || c.is_control());
    match name.starts_with(|c: char| c.is_alphabetic() || c == '_') && name.chars().all(is_plain) {
        true => Ok(name),
        false => Err(format!("`{}` is not a name", name.escape_debug())),
    }
}

fn value(text: &str) -> Result<Named<Rational>, String> {
    assignment(text).and_then(|(name, value)| Ok(Named { name: settable(name)?, value }))
}
