//! Every file among the examples with known answers.

use std::fs;
use std::path::{Path, PathBuf};

use opacert_files::{parse_problem, read_evidence, read_text};

fn listing(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

#[test]
fn every_case_is_read_and_has_obligations() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/cases");
    let mut count = 0;
    for folder in listing(&cases).filter(|path| path.is_dir()) {
        let problem = parse_problem(&read_text(&folder.join("problem.toml")).unwrap()).unwrap();
        for path in listing(&folder).filter(|path| path.extension().unwrap() == "json") {
            let evidence = read_evidence(&read_text(&path).unwrap(), &problem).unwrap();
            assert!(evidence.obligations(&problem).len() >= 2, "{path:?}");
            count += 1;
        }
    }
    assert!(count > 50);
}
