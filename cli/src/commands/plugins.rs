//! `opacert plugins`: lists the plugins, describes one, or tests one.

use clap::Args;
use opacert_abi::{Kind, Parameter};
use opacert_conformance::{Check, Outcome};
use opacert_host::Found;
use serde_json::{Value, json};

use crate::{
    exit::{Error, Status, bad_input},
    output::Reply,
    session::Session,
    text::table,
};

#[derive(Args)]
#[command(override_usage = "opacert plugins [OPTIONS]
       opacert plugins [OPTIONS] NAME
       opacert plugins [OPTIONS] test NAME")]
pub struct Arguments {
    /// NAME shows a plugin's parameters; `test NAME` runs the checks for its kind
    #[arg(value_name = "NAME", num_args = 0..=2)]
    words: Vec<String>,
}

pub fn run(session: &Session, Arguments { words }: &Arguments) -> Result<Reply, Error> {
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    match words[..] {
        [] => list(session),
        ["test", name] => test(session, name),
        [name] if name != "test" => describe(session, name),
        _ => Err(bad_input("give one plugin's name, or `test` and a name")),
    }
}

fn list(session: &Session) -> Result<Reply, Error> {
    let catalogue = session.engine.host().catalogue(session.stop)?;
    let row = |found: &Found| {
        let file = found.library.as_ref().and_then(|path| path.file_name());
        let from = file.map_or("built in".into(), |name| name.display().to_string());
        [found.info.name.clone(), found.kind.to_string(), from, found.info.summary.clone()]
    };
    let mut text =
        table(&["plugin", "kind", "from", "what it is"], catalogue.plugins.iter().map(row));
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
    let (host, stop) = (session.engine.host(), session.stop);
    let found = host.find(None, name, stop)?;
    let (info, kind) = (&found.info, found.kind);
    let mut text = format!(
        "{name} {}, a {kind} plugin ({})\n{}\n\n",
        info.version,
        found.origin(),
        info.summary
    );
    let (place, example) = match kind {
        Kind::Dynamics => {
            ("[model] of a problem".into(), host.dynamics(name, stop)?.example(stop)?)
        }
        _ => (format!("[plugins.{name}] of opacert.toml"), None),
    };
    let row = |Parameter { name, of_type, help, required, default }: &Parameter| {
        let absent = if *required { "required" } else { "optional" };
        let default = default.as_ref().map_or(absent.into(), ToString::to_string);
        [name.clone(), of_type.to_string(), default, help.clone()]
    };
    let rows = table(&["parameter", "type", "default", "meaning"], info.parameters.iter().map(row));
    text += &match info.parameters.is_empty() {
        true => "It has no parameters.".into(),
        false => format!("Its parameters go under {place}:\n\n{rows}"),
    };
    text.extend(example.iter().map(|example| format!("\n\nAn example:\n\n{example}")));
    let mut json = as_json(&found);
    json["example"] = example.into();
    Ok(Reply { status: Status::Yes, text, json })
}

fn test(session: &Session, name: &str) -> Result<Reply, Error> {
    let settings = session.engine.settings().of_plugin(name);
    let checks = opacert_conformance::run(session.engine.host(), name, &settings, session.stop)?;
    let (mut text, mut entries) = (String::new(), Vec::new());
    let [mut passed, mut failed, mut skipped] = [0; 3];
    for Check { name, outcome } in checks {
        let (count, word, reason) = match outcome {
            Outcome::Passed => (&mut passed, "passed", None),
            Outcome::Failed(why) => (&mut failed, "failed", Some(why)),
            Outcome::Skipped(why) => (&mut skipped, "skipped", Some(why)),
        };
        *count += 1;
        let why = reason.as_ref().map_or(String::new(), |why| format!(": {why}"));
        text += &format!("{word:8} {name}{why}\n");
        entries.push(json!({ "check": name, "outcome": word, "reason": reason }));
    }
    Ok(Reply {
        status: if failed == 0 { Status::Yes } else { Status::No },
        text: format!("{text}\n{name}: {passed} passed, {failed} failed, {skipped} skipped"),
        json: json!({ "plugin": name, "passed": failed == 0, "checks": entries }),
    })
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
