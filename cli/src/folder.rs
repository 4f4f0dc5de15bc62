//! The `--out` folder. It holds one run's files; an earlier run's evidence moves to a folder inside.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use opacert_model::Rational;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::{
    console,
    exit::Failure,
    overwrite::{cannot, exists, first_free, refuse_input, set_aside},
};

pub const RESULT: &str = "result.json";
pub const RESULT_FORMAT: &str = "opacert-result/1";
pub const PROBLEM: &str = "problem.toml";
pub const CERTIFICATE: &str = "certificate.json";
pub const WITNESS: &str = "witness.json";
pub const PROOF: &str = "proof";
pub const UNPROVED: &str = "unproved-candidate.json";
pub const REPORT: &str = "report.html";

/// The result comes last: it is what says that the others are ours.
const NAMES: [&str; 7] = [CERTIFICATE, WITNESS, PROOF, UNPROVED, REPORT, PROBLEM, RESULT];
/// The folders that `bound` makes inside its own.
pub const SUBFOLDERS: [&str; 2] = ["opaque", "leaks"];

pub struct Folder {
    pub path: PathBuf,
    /// Whether this run writes to the subfolders.
    nested: bool,
    /// Keeps a second run out for as long as this one lasts.
    _lock: File,
}

impl Folder {
    /// Makes the folder if need be, and refuses one in which an input would be replaced.
    pub fn open(path: &Path, nested: bool, inputs: &[PathBuf]) -> Result<Self, Failure> {
        let unusable = |why| cannot("use the folder", path, &why);
        fs::create_dir_all(path).map_err(unusable)?;
        tempfile::tempfile_in(path).map_err(unusable)?;
        let lock = File::open(path).map_err(unusable)?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Failure::input(format!("another run is writing to {}", path.display())));
        }
        let folder = Self { path: path.to_owned(), nested, _lock: lock };
        for (name, _) in folder.in_the_way() {
            refuse_input(&path.join(name), inputs)?;
        }
        Ok(folder)
    }

    /// Whether it holds, intact, a result for the same question that proves all that `unfinished`,
    /// the result of a run that was cut short, does.
    pub fn knows_better(&self, unfinished: &Value) -> bool {
        let (earlier, files) = (self.earlier(), self.in_the_way());
        let is_intact = |name: &String| files.contains(&(name.clone(), true));
        let listed = || earlier["files"].as_object().into_iter().flat_map(|files| files.keys());
        let asked = &unfinished["asked"];
        let key = if asked["solved"].is_null() { "given" } else { "solved" };
        let end = |result: &Value, key: &str| -> Option<Rational> {
            result[key].to_string().trim_matches('"').parse().ok()
        };
        let upper_end = |result| end(result, "opaque_at").map(std::cmp::Reverse);
        !asked[key].is_null()
            && asked[key] == earlier["asked"][key]
            && listed().any(|name| is_one_of(name, &[CERTIFICATE, WITNESS]))
            && listed().filter(|name| !is_one_of(name, &[REPORT])).all(is_intact)
            && end(unfinished, "leaks_at") <= end(&earlier, "leaks_at")
            && upper_end(unfinished) <= upper_end(&earlier)
    }

    /// Frees our names for these files. An earlier run moves as a whole to a folder of its own,
    /// unless they repeat its evidence. Any other file under one of our names is set aside.
    pub fn make_room(&self, coming: &[(String, String)], force: bool) -> Result<(), Failure> {
        let files = self.in_the_way();
        let earlier = || files.iter().filter(|(_, ours)| *ours).map(|(name, _)| name);
        let comes_again = |name: &String| {
            let old = || fs::read_to_string(self.path.join(name));
            coming.iter().any(|(new, text)| new == name && old().is_ok_and(|old| old == *text))
        };
        let is_worth_keeping = earlier()
            .any(|name| is_one_of(name, &[CERTIFICATE, WITNESS, PROOF, UNPROVED]))
            && !earlier().filter(|name| !is_one_of(name, &[REPORT, RESULT])).all(comes_again);
        let kept = (is_worth_keeping && !force).then(|| first_free(|name| self.path.join(name)));
        for (name, ours) in &files {
            let file = self.path.join(name);
            match &kept {
                Some(kept) if *ours => move_to(&file, &kept.join(name)),
                _ if *ours || force => fs::remove_file(&file),
                _ => set_aside(&file),
            }
            .map_err(|why| cannot("replace", &file, &why))?;
            if let Some((subfolder, _)) = name.split_once('/') {
                // It stays if anything is left in it.
                let _ = fs::remove_dir(self.path.join(subfolder));
            }
        }
        kept.inspect(|kept| {
            console::log(&format!("The earlier run is kept in {}", kept.display()))
        });
        Ok(())
    }

    /// The `result.json` that is there now, or null.
    fn earlier(&self) -> Value {
        let bytes = fs::read(self.path.join(RESULT)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    /// The files that must go, each with whether an earlier run wrote it, just as it is now.
    fn in_the_way(&self) -> Vec<(String, bool)> {
        let earlier = self.earlier();
        let is_ours = |name: &str| match earlier["files"][name].as_str() {
            Some(listed) => fs::read(self.path.join(name)).is_ok_and(|now| digest(&now) == listed),
            None => {
                name == RESULT && earlier["format"] == RESULT_FORMAT && earlier["files"].is_object()
            }
        };
        let inner = SUBFOLDERS.iter().flat_map(|sub| NAMES.map(|name| format!("{sub}/{name}")));
        let inner = inner.filter(|name| self.nested || is_ours(name));
        let present = |name: &String| exists(&self.path.join(name));
        let names = inner.chain(NAMES.map(String::from)).filter(present);
        names.map(|name| (name.clone(), is_ours(&name))).collect()
    }
}

/// A file's SHA-256, as `result.json` lists it.
pub fn digest(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// Whether a file of the folder, or of one inside it, has one of these names.
fn is_one_of(file: &str, names: &[&str]) -> bool {
    file.rsplit('/').next().is_some_and(|name| names.contains(&name))
}

fn move_to(file: &Path, place: &Path) -> io::Result<()> {
    place.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::rename(file, place)
}
