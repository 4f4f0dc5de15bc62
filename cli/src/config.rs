//! `opacert.toml`: the options as keys, and a table of settings for each plugin.

use std::{
    collections::BTreeMap,
    fmt::Display,
    ops::Range,
    path::{Path, PathBuf},
    time::Duration,
};

use opacert_abi::Parameters;
use opacert_engine::{Delta, Settings, Source};
use opacert_model::Rational;
use toml::de::{DeTable, DeValue};

use crate::{
    exit::{Error, bad_input},
    options,
};

const DEFAULT_FILE: &str = "opacert.toml";
const KEYS: &str =
    "delta out json seed timeout threads solver learner pwl assurance precision plugins";
/// These change what a verdict means, so a file that nobody named may not set them.
const ONLY_IF_NAMED: [&str; 2] = ["delta", "assurance"];

#[derive(Debug, Default)]
pub struct Config {
    /// The file, if there is one.
    pub path: Option<PathBuf>,
    pub settings: Settings,
    pub json: bool,
    pub timeout: Option<Duration>,
    pub out: Option<PathBuf>,
    pub delta: Option<Delta>,
    /// For `bound`.
    pub precision: Option<Rational>,

    /// The line of each key.
    lines: BTreeMap<String, usize>,
}

impl Config {
    /// Reads the given file, or else the working folder's if it has one.
    pub fn read(given: Option<&Path>) -> Result<Self, Error> {
        let Some(path) = given.or(Some(Path::new(DEFAULT_FILE)).filter(|path| path.exists()))
        else {
            return Ok(Self::default());
        };
        let text = Source::read(path)?.text;
        let line = |place: Range<usize>| {
            1 + text.bytes().take(place.start).filter(|byte| *byte == b'\n').count()
        };
        let table = DeTable::parse(&text)
            .map_err(|why| refuse(path, line(why.span().unwrap_or_default()), why.message()))?;
        let mut config = Self { path: Some(path.to_owned()), ..Self::default() };
        for (key, value) in table.get_ref() {
            config.lines.insert(key.get_ref().to_string(), line(key.span()));
            let key: &str = key.get_ref();
            if given.is_none() && ONLY_IF_NAMED.contains(&key) {
                let why = format!(
                    "a file that only lies in the working folder may not change what a verdict \
                     means; remove the key and use --{key}, or give --config {DEFAULT_FILE}"
                );
                return Err(config.refuse(key, why));
            }
            config.set(key, value.get_ref()).map_err(|why| config.refuse(key, why))?;
        }
        Ok(config)
    }

    /// Blames the line of a key that the file has.
    pub fn refuse(&self, key: &str, why: impl Display) -> Error {
        let path = self.path.as_deref().expect("a key comes from a file");
        refuse(path, self.lines[key], &format!("`{key}`: {why}"))
    }

    fn set(&mut self, key: &str, value: &DeValue) -> Result<(), Box<dyn std::error::Error>> {
        // Each is read with its flag's own parser, so that the two cannot differ.
        let (text, settings) = (&as_typed(value), &mut self.settings);
        match key {
            "delta" => self.delta = Some(text.parse()?),
            "precision" => self.precision = Some(options::width(text)?),
            "json" => self.json = text.parse()?,
            "timeout" => self.timeout = Some(options::seconds(text)?),
            "out" => self.out = Some(text.into()),
            "seed" => settings.seed = text.parse()?,
            "threads" => settings.threads = options::threads(text)?,
            "solver" => settings.solvers = options::names(text)?,
            "learner" => settings.learners = options::names(text)?,
            "pwl" => settings.pwl = Some(text.into()),
            "assurance" => settings.assurance = text.parse()?,
            "plugins" => settings.plugins = plugin_tables(value)?,
            "plugin-dir" | "plugin_dir" => {
                return Err("a file cannot have native code loaded; \
                            use --plugin-dir or OPACERT_PLUGIN_PATH"
                    .into());
            }
            _ => return Err(unknown(key).into()),
        }
        Ok(())
    }
}

fn refuse(path: &Path, line: usize, why: &str) -> Error {
    bad_input(format!("{}, line {line}: {why}", path.display()))
}

/// The value as it would be typed after a flag. Numbers keep their digits.
fn as_typed(value: &DeValue) -> String {
    match value {
        DeValue::String(text) => text.to_string(),
        DeValue::Integer(whole) => whole.to_string(),
        DeValue::Float(real) => real.to_string(),
        DeValue::Boolean(truth) => truth.to_string(),
        DeValue::Datetime(time) => time.to_string(),
        DeValue::Array(items) => {
            items.iter().map(|item| as_typed(item.get_ref())).collect::<Vec<_>>().join(",")
        }
        DeValue::Table(table) => {
            let pairs = table.iter().map(|(key, item)| (key.get_ref(), as_typed(item.get_ref())));
            pairs.map(|(key, item)| format!("{key}={item}")).collect::<Vec<_>>().join(",")
        }
    }
}

fn plugin_tables(value: &DeValue) -> Result<BTreeMap<String, Parameters>, String> {
    const SHAPE: &str = "a plugin's settings go in a table called [plugins.NAME]";
    let mut all = BTreeMap::new();
    for (name, settings) in value.as_table().ok_or(SHAPE)? {
        let (name, settings) = (name.get_ref(), settings.get_ref().as_table().ok_or(SHAPE)?);
        let settings = opacert_host::parameters::from_table(name, settings);
        all.insert(name.to_string(), settings.map_err(|why| why.to_string())?);
    }
    Ok(all)
}

fn unknown(key: &str) -> String {
    let distance = |known: &&str| strsim::damerau_levenshtein(&key.to_lowercase(), known);
    match KEYS.split(' ').min_by_key(distance).filter(|known| distance(known) <= 2) {
        Some(nearest) => format!("unknown key; did you mean `{nearest}`?"),
        None => format!("unknown key; the keys are {}", KEYS.replace(' ', ", ")),
    }
}
