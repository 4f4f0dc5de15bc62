//! Every file among the examples with known answers.

use std::fs;
use std::path::{Path, PathBuf};

use opacert_files::{
    CertificateFile, parse_problem, read_evidence, read_problem, read_text, write_witness,
};
use opacert_model::Evidence;

use crate::fingerprint;
use crate::outside::Outside;

fn listing(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

#[test]
fn every_case_is_read_and_written_back_unchanged() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/cases");
    let mut count = 0;
    for folder in listing(&cases).filter(|path| path.is_dir()) {
        let text = read_text(&folder.join("problem.toml")).unwrap();
        let file = read_problem(&text, &mut Outside::default()).unwrap();
        let problem = &file.problem;
        let again = parse_problem(&file.as_solved(&problem.delta)).unwrap();
        assert_eq!(fingerprint(&again), fingerprint(problem), "{folder:?}");

        for path in listing(&folder).filter(|path| path.extension().unwrap() == "json") {
            let text = read_text(&path).unwrap();
            let evidence = read_evidence(&text, problem).unwrap();
            assert!(evidence.obligations(problem).len() >= 2, "{path:?}");
            let written = match &evidence {
                Evidence::Witness(witness) => write_witness(problem, witness),
                Evidence::Observer(it) => opacert_files::write_observer(problem, it),
                Evidence::Catalogue(it) => opacert_files::write_catalogue(problem, it),
                Evidence::Hindsight(it) => opacert_files::write_hindsight(problem, it),
                Evidence::Certificate(_) => CertificateFile::from_json(&text).unwrap().to_json(),
            };
            let again = read_evidence(&written, problem).unwrap();
            assert_eq!(format!("{again:?}"), format!("{evidence:?}"), "{path:?}");
            count += 1;
        }
    }
    assert!(count > 50);
}
