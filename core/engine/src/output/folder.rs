//! The output folder. It holds one run's files; an earlier run's evidence moves to a folder inside.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
    time::Instant,
};

use opacert_outcome::{
    ByName, Outcome, Status,
    folder::{
        Asked, CERTIFICATE, FORMAT, LEAKS, Manifest, OPAQUE, PROBLEM, PROOF, REPORT, RESULT,
        SWEEP_FIGURE, SWEEP_TABLE, UNPROVED, WITNESS,
    },
};
use sha2::{Digest, Sha256};

use super::{
    pages::pages,
    privacy::shareable_json,
    writer::{Notice, Writer, cannot, exists, first_free},
};
use crate::{Delta, Error, Question, Source, exact::keeps_up, record::Record};

/// The result comes last: it is what says that the others are ours.
const NAMES: [&str; 7] = [CERTIFICATE, WITNESS, PROOF, UNPROVED, REPORT, PROBLEM, RESULT];

#[derive(Debug)]
pub struct Folder {
    path: PathBuf,
    /// Whether this run writes to the subfolders.
    nested: bool,
    /// Keeps a second run out for as long as this one lasts.
    _lock: File,
}

impl Folder {
    /// Makes the folder if need be, and refuses one in which an input would be replaced. It
    /// changes nothing in it yet. `nested` is for a bracket, which is saved in subfolders.
    pub fn open(path: &Path, nested: bool, writer: &Writer) -> Result<Self, Error> {
        let unusable = |why| cannot("use the folder", path, &why);
        fs::create_dir_all(path).map_err(unusable)?;
        tempfile::tempfile_in(path).map_err(unusable)?;
        let lock = File::open(path).map_err(unusable)?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Error::Input(format!("another run is writing to {}", path.display())));
        }
        let folder = Self { path: path.to_owned(), nested, _lock: lock };
        for (name, _) in folder.in_the_way() {
            writer.refuse_input(&path.join(name))?;
        }
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Saves the record with its pages, and completes its outcome's manifest and warnings. It lists
    /// no files if the folder keeps an earlier run instead. With no time for figures, there are no pages.
    pub fn save(
        &self,
        record: &mut Record,
        asked: Asked,
        writer: &mut Writer,
        figures_due: Option<Instant>,
    ) -> Result<(), Error> {
        record.outcome.manifest.asked = Some(asked);
        let is_outdone = !writer.force && self.knows_better(&record.outcome);
        let known_notices = writer.notices.len();
        let room = if is_outdone {
            let folder = self.path.display();
            writer.notices.push(Notice::Warning(format!("this run is not saved: {folder} keeps what an earlier one proved of the same question")));
            Ok(())
        } else {
            self.make_room(record, writer)
        };
        let mut circumstances = record.outcome.circumstances.clone();
        for notice in &writer.notices[known_notices..] {
            if let Notice::Warning(warning) = notice {
                circumstances.warnings.push(warning.clone());
            }
        }
        record.outcome.set_circumstances(circumstances);
        if is_outdone || room.is_err() {
            return room;
        }

        let mut digests = Vec::new();
        let mut write = |name: &str, text: &str| {
            digests.push((name.to_owned(), digest(text.as_bytes())));
            writer.write(&self.path.join(name), text.as_bytes())
        };
        // The evidence is safe before any figure is drawn.
        record.files.iter().try_for_each(|(name, text)| write(name, text))?;
        for (inner, end) in record.outcome.ends() {
            write(&format!("{inner}/{RESULT}"), &shareable_json(end))?;
        }
        if let Some(due) = figures_due {
            pages(record, due)?.iter().try_for_each(|(name, page)| write(name, page))?;
        }
        record.outcome.manifest.format = Some(FORMAT.into());
        record.outcome.manifest.files = Some(ByName(digests));
        let result = shareable_json(&record.outcome);
        let saved = writer.write(&self.path.join(RESULT), result.as_bytes());
        saved.inspect_err(|_| record.outcome.manifest.files = None)
    }

    /// Whether `new` was cut short, and the folder holds, intact, a result for the same question
    /// that proves all that it does.
    fn knows_better(&self, new: &Outcome) -> bool {
        let (Status::Unknown, Ok(earlier)) = (new.status(), Outcome::from_json(&self.result()))
        else {
            return false;
        };
        let files = self.in_the_way();
        let is_intact = |name: &str| files.contains(&(name.to_owned(), true));
        let listed = || earlier.manifest.files.iter().flat_map(ByName::iter).map(|file| file.0);
        let [old_ends, new_ends] = [&earlier, new]
            .map(|it| it.bracket().map_or([&None; 2], |it| [&it.leaks_at, &it.opaque_at]));
        let asked = new.manifest.asked.as_ref().zip(earlier.manifest.asked.as_ref());
        asked.is_some_and(|(now, then)| now.repeats(then))
            && listed().any(|name| is_one_of(name, &[CERTIFICATE, WITNESS]))
            && listed().filter(|name| !is_one_of(name, &[REPORT])).all(is_intact)
            && keeps_up(old_ends, new_ends)
    }

    /// Whether the folder holds a sweep with a bracket at some point that `new` does not have.
    fn has_other_points(&self, new: &Outcome) -> bool {
        let Ok(earlier) = Outcome::from_json(&self.result()) else { return false };
        let [old, new] = [&earlier, new].map(|it| it.sweep().map_or(&[][..], |it| &it.points));
        let mut proved = old.iter().filter(|it| it.has_end());
        proved.any(|point| new.iter().all(|it| it.values != point.values))
    }

    /// Frees our names for these files. An earlier run moves as a whole to a folder of its own,
    /// unless they repeat its evidence. Any other file under one of our names is set aside.
    fn make_room(&self, record: &Record, writer: &mut Writer) -> Result<(), Error> {
        let coming = &record.files;
        coming.iter().try_for_each(|(name, _)| writer.refuse_input(&self.path.join(name)))?;
        let (files, force) = (self.in_the_way(), writer.force);
        let earlier = || files.iter().filter(|(_, ours)| *ours).map(|(name, _)| name);
        let comes_again = |name: &String| {
            let old = || fs::read_to_string(self.path.join(name));
            coming.iter().any(|(new, text)| new == name && old().is_ok_and(|old| old == *text))
        };
        let is_worth_keeping = earlier()
            .any(|name| is_one_of(name, &[CERTIFICATE, WITNESS, PROOF, UNPROVED]))
            && !earlier().filter(|name| !is_one_of(name, &[REPORT, RESULT])).all(comes_again)
            || self.has_other_points(&record.outcome);
        let kept = (is_worth_keeping && !force).then(|| first_free(|name| self.path.join(name)));
        for (name, ours) in &files {
            let file = self.path.join(name);
            match &kept {
                Some(kept) if *ours => move_to(&file, &kept.join(name)),
                _ if *ours || force => fs::remove_file(&file),
                _ => writer.set_aside(&file),
            }
            .map_err(|why| cannot("replace", &file, &why))?;
            if let Some((subfolder, _)) = name.split_once('/') {
                // It stays if anything is left in it.
                let _ = fs::remove_dir(self.path.join(subfolder));
            }
        }
        let remark = kept.map(|kept| format!("The earlier run is kept in {}", kept.display()));
        writer.notices.extend(remark.map(Notice::Remark));
        Ok(())
    }

    /// The text of the `result.json` that is there now, if any.
    fn result(&self) -> String {
        fs::read_to_string(self.path.join(RESULT)).unwrap_or_default()
    }

    /// The files that must go, each with whether an earlier run wrote it, just as it is now.
    fn in_the_way(&self) -> Vec<(String, bool)> {
        let earlier: Manifest = serde_json::from_str(&self.result()).unwrap_or_default();
        let is_ours = |name: &str| match earlier.files.as_ref().map(|files| files.get(name)) {
            Some(Some(listed)) => {
                fs::read(self.path.join(name)).is_ok_and(|now| digest(&now) == *listed)
            }
            Some(None) => name == RESULT && earlier.format.as_deref() == Some(FORMAT),
            None => false,
        };
        let inner =
            [OPAQUE, LEAKS].iter().flat_map(|sub| NAMES.map(|name| format!("{sub}/{name}")));
        let inner = inner.filter(|name| self.nested || is_ours(name));
        let present = |name: &String| exists(&self.path.join(name));
        let of_sweep = [SWEEP_TABLE, SWEEP_FIGURE].into_iter().filter(|name| is_ours(name));
        let names = inner.chain(of_sweep.chain(NAMES).map(String::from)).filter(present);
        names.map(|name| (name.clone(), is_ours(&name))).collect()
    }
}

/// What a run was asked, as far as it has got. `task` is what its command does with the problem: two
/// saved runs answer the same question only if their tasks are equal.
pub fn asked(
    task: &str,
    source: &Source,
    delta: Option<&Delta>,
    solved: Option<&Question>,
) -> Asked {
    let of_task = |text: &str| digest(format!("{task}\0{text}").as_bytes());
    let values: String =
        source.values.iter().map(|it| format!("\0{}={}", it.name, it.value)).collect();
    Asked {
        given: Some(of_task(&format!("{delta:?}\0{}{values}", source.text))),
        solved: solved.map(|question| of_task(question.text())),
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
