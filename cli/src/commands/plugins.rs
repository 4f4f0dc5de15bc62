//! `opacert plugins`: lists the plugins, describes one, or tests one.

use clap::Args;
use opacert_abi::{Kind, Parameter};
use opacert_conformance::{Check, Outcome};
use opacert_host::Found;
use serde_json::{Value, json};

use crate::{
    exit::{Error, Status, bad_input},
    options::{Common, Solving},
    output::Reply,
    session::Session,
    text::table,
};

#[derive(Args)]
#[command(mut_arg("force", |force| force.hide(true)))]
#[command(override_usage = "opacert plugins [OPTIONS]
       opacert plugins [OPTIONS] NAME
       opacert plugins [OPTIONS] test NAME")]
pub struct Arguments {
    /// NAME shows a plugin's parameters; `test NAME` runs the checks for its kind
    #[arg(value_name = "NAME", num_args = 0..=2)]
    words: Vec<String>,
    #[command(flatten)]
    common: Common,
}

pub fn run(Arguments { words, common }: &Arguments) -> Result<Status, Error> {
    let session = Session::open(common, &Solving::default())?;
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    session.finish(match words[..] {
        [] => list(&session),
        ["test", name] => test(&session, name),
        [name] if name != "test" => describe(&session, name),
        _ => Err(bad_input("give one plugin's name, or `test` and a name")),
    })
}

fn list(session: &Session) -> Result<Reply, Error> {
    let catalogue = session.engine.host().catalogue(session.stop.into())?;
    let row = |found: &Found| {
        let file = found.library.as_ref().and_then(|path| path.file_name());
        let from = file.map_or("built in".into(), |name| name.display().to_string());
        [found.info.name.clone(), found.kind.to_string(), from, found.info.summary.clone()]
    };
    let mut text =
        headed(["plugin", "kind", "from", "what it is"], catalogue.plugins.iter().map(row));
    if !catalogue.failures.is_empty() {
        text += "\n\nNot loaded:";
        text.extend(catalogue.failures.iter().map(|failure| format!("\n  {failure}")));
    }
    let failed = catalogue.failures.iter();
    let failed =
        failed.map(|it| json!({ "library": it.library.to_string_lossy(), "reason": it.reason }));
    let json = json!({
        "plugins": catalogue.plugins.iter().map(as_json).collect::<Value>(),
        "failed": failed.collect::<Value>(),
    });
    Ok(Reply { status: Status::Yes, text, json })
}

fn describe(session: &Session, name: &str) -> Result<Reply, Error> {
    let (host, limit) = (session.engine.host(), session.stop.into());
    let found = host.find(name, limit)?;
    let (info, kind) = (&found.info, found.kind);
    let mut text = format!(
        "{name} {}, a {kind} plugin ({})\n{}\n\n",
        info.version,
        found.origin(),
        info.summary
    );
    let (place, example) = match kind {
        Kind::Dynamics => {
            ("[model] of a problem".into(), host.dynamics(name, limit)?.example(limit)?)
        }
        _ => (format!("[plugins.{name}] of opacert.toml"), None),
    };
    let row = |Parameter { name, of_type, help, required, default }: &Parameter| {
        let absent = if *required { "required" } else { "optional" };
        let default = default.as_ref().map_or(absent.into(), ToString::to_string);
        [name.clone(), of_type.to_string(), default, help.clone()]
    };
    text += &match info.parameters.is_empty() {
        true => "It has no parameters.".into(),
        false => {
            let rows = headed(
                ["parameter", "type", "default", "meaning"],
                info.parameters.iter().map(row),
            );
            format!("Its parameters go under {place}:\n\n{rows}")
        }
    };
    text.extend(example.iter().map(|example| format!("\n\nAn example:\n\n{example}")));
    let mut json = as_json(&found);
    json["example"] = example.into();
    Ok(Reply { status: Status::Yes, text, json })
}

fn test(session: &Session, name: &str) -> Result<Reply, Error> {
    let settings = session.engine.settings().of_plugin(name);
    let checks =
        opacert_conformance::run(session.engine.host(), name, &settings, session.stop.into())?;
    let cells = |Check { name, outcome }: &Check| {
        let (word, reason) = match outcome {
            Outcome::Passed => ("passed", ""),
            Outcome::Failed(why) => ("failed", why.as_str()),
            Outcome::Skipped(why) => ("skipped", why.as_str()),
        };
        [word, name, reason].map(String::from)
    };
    let rows: Vec<_> = checks.iter().map(cells).collect();
    let count = |word: &str| rows.iter().filter(|row| row[0] == word).count();
    let [passed, failed, skipped] = ["passed", "failed", "skipped"].map(count);
    let line = |[word, check, reason]: &[String; 3]| {
        format!("{word:8} {check}{}{reason}\n", if reason.is_empty() { "" } else { ": " })
    };
    let lines: String = rows.iter().map(line).collect();
    let entry = |[outcome, check, reason]: &[String; 3]| json!({ "check": check, "outcome": outcome, "reason": Some(reason).filter(|it| !it.is_empty()) });
    Ok(Reply {
        status: if failed == 0 { Status::Yes } else { Status::No },
        text: format!("{lines}\n{name}: {passed} passed, {failed} failed, {skipped} skipped"),
        json: json!({
            "plugin": name,
            "passed": failed == 0,
            "checks": rows.iter().map(entry).collect::<Value>(),
        }),
    })
}

fn headed(header: [&str; 4], rows: impl Iterator<Item = [String; 4]>) -> String {
    let rows = std::iter::once(header.map(String::from)).chain(rows);
    table(&rows.map(Vec::from).collect::<Vec<_>>())
}

fn as_json(Found { kind, info, underlying, library }: &Found) -> Value {
    let parameter = |Parameter { name, of_type, help, required, default }: &Parameter| {
        json!({
            "name": name,
            "type": of_type.to_string(),
            "required": required,
            "default": default.as_ref().map(ToString::to_string),
            "help": help,
        })
    };
    json!({
        "name": info.name,
        "kind": kind.to_string(),
        "version": info.version,
        "summary": info.summary,
        "library": library.as_ref().map(|path| path.to_string_lossy()),
        "solver": underlying,
        "parameters": info.parameters.iter().map(parameter).collect::<Value>(),
    })
}
