//! The functions that a file's own names may hide, and tables.

use opacert_files::{FEATURES, formula, parse_problem, reread_problem, variable_names};

use crate::{assert_refused, edited, exact, is_defined, number, numbers, with_step};

fn value_of(text: &str) -> opacert_model::Rational {
    let problem = parse_problem(text).unwrap();
    exact(&problem.graph, problem.dynamics[0], "3 -2 0")
}

#[test]
fn lists_are_parted_by_commas_or_as_in_matlab() {
    for (table, expected) in [
        ("interp1([0, 4], [1, -1], x)", "-0.5"),
        ("interp1([0 4], [1 -1], x)", "-0.5"),
        ("interp1([4 2+1 0], [1 3 - 1 (5)], x)", "2"),
        ("interp(x, [0,2,4,], [0,1,3,])", "2"),
        ("interp(x, [0, 40*dt], [speed, max(u, 2)])", "1"),
        ("interp(interp(x, [0, 1], [0, 1]), [0, 2], [0, 6])", "3"),
    ] {
        assert_eq!(value_of(&with_step(table)), number(expected), "{table}");
    }
}

#[test]
fn a_doubtful_table_is_refused_at_its_slip() {
    for (table, culprit, words) in [
        ("interp1([0, 1], [1, 2, 3], x)", "[1, 2, 3]", "2 places and 3 values"),
        ("interp1([1], [1], x)", "[1]", "two points"),
        ("interp1([0, 2, 2], [1, 2, 3], x)", "2", "must rise"),
        ("interp(x, [2, 1], [1, 2])", "1", "must rise"),
        ("interp(x, [0, u], [1, 2])", "u", "rational constants"),
        ("interp1(x, [0, 1], [1, 2])", "x", "interp1([xs], [ys], x)"),
        ("interp([0, 1], [1, 2], x)", "[", "interp(x, [xs], [ys])"),
        ("interp1([0,1, 2,5], [1,5, 2,5], x)", ",", "decimal point"),
        ("interp1([0,1 2,5], [1,5 2,5], x)", ",", "decimal point"),
        ("interp(u, [0 1], [x (0)])", "(", "a call or a new entry"),
        ("interp1([0, 1 2], [1, 2, 3], x)", "2", "both by commas and by spaces"),
    ] {
        assert_refused(&with_step(table), culprit, words);
    }
}

#[test]
fn a_table_needs_its_argument_to_be_defined_even_if_it_is_flat() {
    let problem = parse_problem(&with_step("interp(1/u, [0, 1], [2, 2])")).unwrap();
    assert!(!is_defined(&problem.graph, problem.dynamics[0], &numbers("3 -2 0")));
}

#[test]
fn a_name_of_the_file_hides_a_function() {
    let declaring =
        |step, line| edited(&with_step(step), "[definitions]", &format!("[definitions]\n{line}"));
    assert_eq!(value_of(&declaring("sign*mod", "sign = '-1'\nmod = 'x'")), number("-3"));
    assert_refused(&declaring("a", "a = 'floor(x)'\nfloor = '2'"), "floor", "hides it");
    let network =
        format!("{}\n[networks]\nsign = [{{ weights = [[2]], bias = [0] }}]", with_step("sign(x)"));
    assert_eq!(value_of(&network), number("6"));
}

#[test]
fn what_is_printed_reads_back_alike() {
    for step in ["mod(x, -2) + ceil(x/2)*sign(speed)", "interp1([0, 4], [1, -1], x) + hypot(x, 4)"]
    {
        let problem = parse_problem(&with_step(step)).unwrap();
        let printed = formula(&problem.graph, problem.dynamics[0], &variable_names(&problem));
        assert_eq!(value_of(&with_step(&printed)), value_of(&with_step(step)), "{printed}");
    }
}

#[test]
fn a_reader_that_lacks_them_is_not_sent_them() {
    let all: Vec<String> = FEATURES.iter().map(ToString::to_string).collect();
    let file = |step| reread_problem(&with_step(step)).unwrap();
    assert!(file("atan(x)").beyond_reader(&[]).is_some_and(|why| why.contains("`atan`")));
    assert_eq!(
        (file("atan(x)").beyond_reader(&all), file("tan(x)").beyond_reader(&[])),
        (None, None)
    );
}
