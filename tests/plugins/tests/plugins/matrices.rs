//! The text of a matrix has one reading, or is refused at its parameter.

use opacert_host::{Error, Stop, parameters};

use crate::host_with;

/// Expands a system of two states, whose `A` is the identity unless `given` starts with another.
fn expand(given: &str) -> Result<String, Error> {
    let a = if given.starts_with('A') { "" } else { "A = '[1 0; 0 1]'" };
    let given = parameters::from_toml("linear", &format!("{a}\n{given}"))?;
    let mut linear = host_with(&[]).dynamics("linear", Stop::NEVER)?;
    linear.expand(&given, 0, Stop::NEVER).map(|expansion| expansion.toml)
}

#[test]
fn a_matrix_with_one_reading_is_read() {
    for (typed, clean) in [
        ("A = '[0,1;-2,-3]'", "A = [[0, 1], [-2, -3]]"),
        ("A = '[0,1; 0,0;]'", "A = [[0, 1], [0, 0]]"),
        ("A = '''[\n0,1;\n\n2,3;\n]'''", "A = [[0, 1], [2, 3]]"),
        ("A = '''0,1,\n2,3,'''", "A = [[0, 1], [2, 3]]"),
        ("A = '''\n\t0\t\t1\n\t1000\t3\n'''", "A = [[0, 1], [1000, 3]]"),
        ("A = '''[0 1]\n[2 3]'''", "A = [[0, 1], [2, 3]]"),
        ("B = '''\n\t1\n\t2\n'''", "B = [1, 2]"),
        ("B = '[0,1]'", "B = [0, 1]"),
        ("B = '[]'", "B = [[], []]"),
        ("B = 'np.array([[1,],[2,],])'", "B = [1, 2]"),
        ("C = '[1,0]'", "C = [1, 0]"),
        ("C = '[1,0;0,1]'", "C = [[1, 0], [0, 1]]"),
        ("C = '[0, 5; 1, 5]'", "C = [[0, 5], [1, 5]]"),
        ("C = '[0,5; 1,0.5]'", "C = [[0, 5], [1, 0.5]]"),
        ("C = '[[0,5],[1,5]]'", "C = [[0, 5], [1, 5]]"),
        ("C = '[0,5; 1,5]'\noutputs = ['y1', 'y2']", "C = [[0, 5], [1, 5]]"),
    ] {
        assert_eq!(expand(typed), Ok(expand(clean).unwrap()), "{typed}");
    }
}

#[test]
fn a_slip_in_a_matrix_is_refused_at_its_parameter() {
    for (given, words) in [
        ("C = '[0,5; 1,5]'", "write `0.5` for one number, or `0, 5` for two"),
        ("C = '[0,5, 1,5]'", "decimal comma"),
        ("C = '''0,5;1,5\n2,5;3,5'''", "decimal comma"),
        ("B = '''-0,5\n1,5e-3'''", "`-0.5`"),
        ("B = '[0,5; 1]'", "decimal comma"),
        ("B = '[0,5, 1; 1,5, 2]'", "decimal comma"),
        ("A = '0,5'", "decimal comma"),
        ("A = '''-0.5,,0.3\n0.2,-0.4'''", "the row `-0.5,,0.3` has an empty cell"),
        ("A = '[1, ,2; 3, 4]'", "empty cell"),
        ("A = '[,1,2; 3,4]'", "empty cell"),
        ("A = '[[1,,2], [3,4]]'", "empty cell"),
        ("B = '''1,\n2,'''", "empty cell"),
        ("C = '''1, 0\n,\n0, 1'''", "empty cell"),
        ("C = '''\n1\t\n\t1\n'''", "empty cell"),
        ("C = '[1 0;; 0 1]'", "row 2 is empty"),
        ("C = '[; 0 1]'", "row 1 is empty"),
        ("C = '[[1, 0], [], [0, 1]]'", "row 2 is empty"),
        ("C = '[[1, 0],, [0, 1]]'", "row 2 is empty"),
        ("C = [[1, 0], []]", "row 2 is empty"),
        ("C = '[[1, 0], 0, 1]'", "blocks"),
        ("C = '[1 - 2]'", "cannot read `-`"),
        ("B = [1, 2, 3]", "must have 2 rows"),
        ("states = ['x']", "has 1 names"),
    ] {
        let Err(Error::BadParameter { parameter, reason, .. }) = expand(given) else {
            panic!("{given}: {:?}", expand(given));
        };
        assert!(given.starts_with(&parameter) && reason.contains(words), "{given}: {reason}");
    }
}
