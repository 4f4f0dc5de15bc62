//! Damaged files are refused or read, and neither they nor what is read from them causes a panic.

use fastrand::Rng;
use opacert_files::{CertificateFile, Error, decode, parse_problem, read_evidence, read_problem};

use crate::outside::Outside;
use crate::problems::FULL;
use crate::{CERTIFICATE, PLANT, WITNESS, fingerprint, plant, with_step};

const PIECES: &str = "x speed u x_hat step dt push ahead_hat N pi θ 温 0 1 -1 .5 1e400 1e-400 1/0 inf null true \
    + - * / ^ ** ( ) ( ) [ ] { } , . : = == < <= != and or not if( min( sqrt( ln( tan( N( \
    \" ' \"\"\" \\ \\u0000 \\ud800 # [] {} [[0]] \u{feff} \u{200b} − “ \r \n \t";

fn piece(random: &mut Rng) -> &'static str {
    random.choice(PIECES.split(' ').collect::<Vec<_>>()).unwrap()
}

fn damaged(text: &str, random: &mut Rng) -> String {
    let mut words: Vec<&str> = text.split_inclusive(|c: char| !c.is_alphanumeric()).collect();
    words = words
        .iter()
        .flat_map(|word| <[&str; 2]>::from(word.split_at(word.len() - 1)))
        .filter(|word| !word.is_empty())
        .collect();
    for _ in 0..random.usize(1..3) {
        let (at, other) = (random.usize(..words.len()), random.usize(..words.len()));
        match random.u8(..5) {
            0 => words[at] = "",
            1 => words[at] = words[other],
            2 => words.insert(at, piece(random)),
            _ => words[at] = piece(random),
        }
    }
    let mut bytes = words.concat().into_bytes();
    let at = random.usize(..bytes.len());
    match random.u8(..20) {
        0 => bytes.truncate(at),
        1 => bytes[at] = random.u8(..),
        _ => {}
    }
    decode(&bytes)
}

/// Tries many texts, of which some must be read and some refused.
fn fuzz(make: impl Fn(&mut Rng) -> String, read: impl Fn(&str) -> Result<(), Error>) {
    let mut accepted = 0;
    for seed in 0..6000 {
        let text = make(&mut Rng::with_seed(seed));
        match read(&text) {
            Ok(()) => accepted += 1,
            Err(error) => {
                assert!(
                    error.span.clone().is_none_or(|span| text.get(span).is_some()),
                    "{error:?} in {text}"
                );
                let shown = error.render("file", &text);
                assert!(!shown.contains(|c: char| c.is_ascii_control() && c != '\n'), "{shown:?}");
            }
        }
    }
    assert!((30..5000).contains(&accepted), "{accepted}");
}

fn problem(text: &str) -> Result<(), Error> {
    let file = read_problem(text, &mut Outside::default())?;
    assert!(file.problem.requirements().len() >= 4);
    let again = parse_problem(&file.as_solved(&file.problem.delta)).unwrap();
    assert_eq!(fingerprint(&again), fingerprint(&file.problem), "{text}");
    Ok(())
}

#[test]
fn formulas() {
    fuzz(
        |random| {
            with_step(&(0..random.usize(1..7)).map(|_| piece(random)).collect::<Vec<_>>().join(" "))
        },
        problem,
    );
    fuzz(
        |random| {
            with_step(&damaged("if(0 < x <= 1 or not u == 2, min(x, -u)^-2, ln(2*dt))/3", random))
        },
        problem,
    );
}

#[test]
fn problems() {
    for text in [PLANT, FULL] {
        fuzz(|random| damaged(text, random), problem);
    }
}

#[test]
fn evidence() {
    let problem = plant();
    for text in [CERTIFICATE, WITNESS] {
        let read = |text: &str| {
            if let Ok(file) = CertificateFile::from_json(text) {
                assert_eq!(CertificateFile::from_json(&file.to_json()), Ok(file));
            }
            read_evidence(text, &problem)
                .map(|evidence| assert!(evidence.claim(&problem).len() >= 2))
        };
        fuzz(|random| damaged(text, random), read);
    }
}
