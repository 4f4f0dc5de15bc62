//! Large files are read, on a test thread's small stack, and those past a limit are refused.

use opacert_files::limits::*;
use opacert_files::{parse_problem, read_evidence, read_problem, read_text};
use opacert_model::Rational;

use crate::outside::Outside;
use crate::{CERTIFICATE, PLANT, WITNESS, edited, exact, plant, with_secret, with_step};

fn joined(count: usize, separator: &str, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect::<Vec<_>>().join(separator)
}

/// What is made at the limit is read, and what is made one past it is refused.
#[track_caller]
fn assert_limit<T>(limit: usize, read: impl Fn(usize) -> Result<T, opacert_files::Error>) {
    assert_eq!(read(limit).err(), None);
    let message = read(limit + 1).err().expect("a refusal").to_string();
    assert!(message.contains(&format!("the limit is {limit}")), "{message}");
}

/// A system of `count` states, each with this formula of its index.
fn system(count: usize, next: impl Fn(usize) -> String) -> String {
    let states =
        joined(count, "\n", |i| format!("state.x{i} = [0, 1]\ndynamics.x{i} = '{}'", next(i)));
    format!("delta = 1\noutput.y = 'x0'\nsets.secret = 'x0 < 1'\n{states}")
}

#[test]
fn nesting_of_every_kind() {
    for (open, close) in [("(", ")"), ("-", ""), ("sin(", ")"), ("1^", ""), ("if(x > 0, 1, ", ")")]
    {
        let nested =
            |depth| parse_problem(&with_step(&(open.repeat(depth) + "1" + &close.repeat(depth))));
        assert_limit(NESTING, nested);
        assert!(nested(100_000).is_err());
    }
    assert_limit(NESTING, |depth| parse_problem(&with_secret(&("not ".repeat(depth) + "x < 1"))));
    let brackets = "[".repeat(100_000) + &"]".repeat(100_000);
    assert!(parse_problem(&edited(PLANT, "[0, 10]", &brackets)).is_err());
    assert!(parse_problem(&format!("{}b = 1", "a.".repeat(100_000))).is_err());
    let error = read_evidence(&edited(WITNESS, "0.1", &brackets), &plant()).unwrap_err();
    assert!(error.message.contains("nested too deeply"), "{error}");
}

#[test]
fn numbers_and_powers() {
    assert_limit(POWER, |power| parse_problem(&with_step(&format!("x^-{power}"))));
    assert_limit(DECIMAL_EXPONENT, |size| {
        parse_problem(&edited(PLANT, "10]", &format!("1e{size}]")))
    });
    assert_limit(DECIMAL_EXPONENT, |size| {
        read_evidence(&edited(WITNESS, "0.1", &format!("1e-{size}")), &plant())
    });
    assert_limit(NUMBER_CHARACTERS, |length| parse_problem(&with_step(&"7".repeat(length))));
    for formula in ["1e99999999999999999999999", "9^9^9^9"] {
        assert!(parse_problem(&with_step(formula)).unwrap_err().message.contains("too large"));
    }
}

#[test]
fn counts() {
    assert_limit(DIMENSION, |count| parse_problem(&system(count, |i| format!("x{i}"))));
    assert_limit(MODE_VALUES, |count| {
        parse_problem(&edited(
            PLANT,
            "[0, 10]",
            &format!("{{ values = [{}] }}", joined(count, ",", |i| i.to_string())),
        ))
    });
    assert_limit(SET_PIECES, |count| {
        parse_problem(&with_secret(&joined(count, " or ", |i| format!("x == {i}"))))
    });
    assert_limit(STEPS, |steps| parse_problem(&format!("horizon = {steps}\n{PLANT}")));
    assert_limit(WITNESS_STEPS, |steps| {
        read_evidence(
            &edited(WITNESS, "{ \"u\": 5e-2 }", &joined(steps - 1, ",", |_| "{\"u\":0}".into())),
            &plant(),
        )
    });
    assert_limit(NETWORK_WEIGHTS, |count| {
        let network = format!(
            "\"M\": [{{ \"weights\": [[{}]], \"bias\": [0] }}], \"N\":",
            vec!["1"; count - 1].join(",")
        );
        read_evidence(&edited(CERTIFICATE, "\"N\":", &network), &plant())
    });
}

#[test]
fn sizes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("large");
    std::fs::File::create(&path).unwrap().set_len(1 << 40).unwrap();
    assert_eq!(read_text(&path).unwrap_err().message, "the file is too large: the limit is 16 MiB");
    assert!(parse_problem(&" ".repeat(FILE_BYTES + 1)).unwrap_err().message.contains("too large"));

    let error = parse_problem(&with_step(&("x+".repeat(TERMS / 2) + "x"))).unwrap_err();
    assert!(error.message.contains("2000000 terms"), "{error}");
    let wide = joined(1000, ",", |_| "[0]".into());
    let network = format!(
        "[networks]\nN = [{{ weights = [{wide}], bias = [{}] }}]",
        vec!["0"; 1000].join(",")
    );
    let calls = |argument: fn(usize) -> usize| {
        with_step(&joined(1000, "+", |i| format!("N({})[{i}]", argument(i)))) + &network
    };
    assert!(parse_problem(&calls(|_| 0)).is_ok(), "the same call counts once");
    assert!(parse_problem(&calls(|i| i)).unwrap_err().message.contains("2000000 terms"));
}

#[test]
fn long_sums_products_and_dense_matrices() {
    for (sign, expected) in [("+", 100_000), ("*", 1)] {
        let problem = parse_problem(&with_step(&vec!["x"; 100_000].join(sign))).unwrap();
        assert_eq!(exact(&problem.graph, problem.dynamics[0], "1"), Rational::from(expected));
    }
    let problem =
        parse_problem(&system(200, |i| joined(200, " + ", |j| format!("0.{i:03}{j:03}*x{j}"))))
            .unwrap();
    assert_eq!(
        exact(&problem.graph, problem.dynamics[7], &"1 ".repeat(200)),
        Rational::new(14199, 10_000)
    );
}

#[test]
fn long_chains_of_definitions_and_definitions_that_double() {
    let chain = |count: usize, link: &str, first: &str| {
        // Each is written before the one that it uses.
        let links = joined(count, "\n", |i| {
            format!("d{i} = '{}'", link.replace('d', &format!("d{}", i + 1)))
        });
        parse_problem(&edited(
            &with_step("d0"),
            "[definitions]",
            &format!("[definitions]\n{links}\nd{count} = '{first}'"),
        ))
        .unwrap()
    };
    let problem = chain(50_000, "d + 1", "x");
    assert_eq!(exact(&problem.graph, problem.dynamics[0], "1"), Rational::from(50_001));
    let evidence =
        read_evidence(&edited(CERTIFICATE, "N(x, x_hat)", "d0 - d0_hat"), &problem).unwrap();
    assert_eq!(evidence.obligations(&problem).len(), 9);

    let problem = chain(1000, "d + d", "x");
    assert_eq!(exact(&problem.graph, problem.dynamics[0], "1"), Rational::from(2).pow(1000));
    for first in ["x", "3"] {
        assert!(chain(1000, "d*d", first).graph.size() < 1100);
    }
}

#[test]
fn short_files_that_would_take_long() {
    let fractions = joined(1000, "+", |i| format!("1/(1e300 + {i})"));
    let error = parse_problem(&with_step(&fractions)).unwrap_err();
    assert!(error.message.contains("exact value is too long"), "{error}");

    let idle = read_problem(&system(500, |i| format!("x{i}")), &mut Outside::default()).unwrap();
    assert_eq!(idle.warnings.len(), 11);
    assert_eq!(idle.warnings[10].message, "489 more warnings are not shown");
}
