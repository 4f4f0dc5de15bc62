//! Each rule: steps that it accepts, with what they give, and steps that it rejects, with why.

use opacert_kernel::{Derivation, Fault, Rejection, replay_query};

use crate::query::query;

/// Facts 1 to 4 say 0 ≤ x ≤ 1 and −1 ≤ y ≤ 2; 5 says x + y > 2.5. The premise has two solutions for y.
const PRELUDE: &str = "x = variable x; y = variable y; \
    1 part 0 1*x 0 >= 0; 2 part 0 -1*x 1 >= 0; 3 part 0 1*y 1 >= 0; 4 part 0 -1*y 2 >= 0; \
    5 part 0 1*x 1*y -2.5 > 0";

/// The first step that is rejected, if any. The query is false, so no derivation may end it.
fn fault_in(steps: &str) -> Option<(String, Fault)> {
    let query = query("x = [0, 1]; y = [-1, 2]", "y <= 0 or y >= 1", "x + y <= 2.5");
    let text = format!("{PRELUDE}; {steps}").replace("; ", "\n");
    match replay_query(&query, &Derivation(text)) {
        Err(Rejection::Unfinished(_)) => None,
        Err(Rejection::Step { step, fault, .. }) => Some((step, fault)),
        other => panic!("{steps}: {other:?}"),
    }
}

/// The step labelled 9 gives `fact`, and nothing stronger by a millionth.
#[track_caller]
fn gives(steps: &str, fact: &str) {
    let (terms, constant) = fact.rsplit_once(' ').unwrap();
    assert_eq!(fault_in(&format!("{steps}; 98 sum {fact} >= 0 1*9")), None, "{steps}");
    let stronger = format!("{steps}; s = sum {terms} {constant}; 98 sum 1*s -0.000001 >= 0 1*9");
    assert_eq!(fault_in(&stronger), Some(("98 sum".to_owned(), Fault::FallsShort)), "{steps}");
}

/// The last step is the first to be rejected.
#[track_caller]
fn rejects(steps: &str, fault: Fault) {
    let last = steps.rsplit("; ").next().unwrap().split(' ').take(2).collect::<Vec<_>>().join(" ");
    assert_eq!(fault_in(steps), Some((last, fault)), "{steps}");
}

fn unknown(name: &str) -> Fault {
    Fault::Unknown(name.to_owned())
}

#[test]
fn sum() {
    gives("9 sum 1*y -1.5 > 0 1*5 1*2", "1*y -1.5");
    gives("9 sum 1*y -1.5 > 0 1*5", "1*y -1.5");
    gives("9 sum 2*x 1*y 1 >= 0", "2*x 1*y 1");
    gives("9 sum 1/3*y -0.5 > 0 1/3*5", "1/3*y -0.5");
    rejects("9 sum 1*y -1.500000000000000000001 >= 0 1*5 1*2", Fault::FallsShort);
    rejects("9 sum 1*x 0 > 0 1*1", Fault::NotStrict);
    rejects("9 sum 1*x 0 > 0 0*5", Fault::Multiplier);
    rejects("9 sum -1*x 0 >= 0 -1*1", Fault::Multiplier);
    rejects("e = exp 1*x; 9 sum 1*e 100 >= 0", Fault::Unbounded);
    rejects("9 sum 0 >= 0 1*0", Fault::Expected("an inequality"));
    rejects("9 sum 0 >= 0 1*9", unknown("9"));
}

/// With s = group(x + sin x), the staged query says s ≥ y + 1 and s < y; flattened, it says so of x + sin x.
#[test]
fn staged_sums_are_groups_with_the_same_values() {
    let replay = |conclusion: &str, steps: &str| {
        let query = query("x = [0, 1]; y = [0, 1]", "x + sin(x) >= y + 1", conclusion);
        match replay_query(&query, &Derivation(steps.replace("; ", "\n"))) {
            Err(Rejection::Step { step, .. }) => Err(step),
            other => other.map_err(|rejection| rejection.to_string()),
        }
    };
    let names = "x = variable x; y = variable y; t = sin 1*x; s = group 1*x 1*t";
    let flat = format!(
        "{names}; 1 part 0 1*x 1*t -1*y -1 >= 0; 2 part 0 -1*x -1*t 1*y > 0; 3 sum 0 > 0 1*1 1*2"
    );
    let staged = format!(
        "{names}; a = group 1*s -1*y -1; b = group 1*s -1*y; 1 part 0 1*a >= 0; 2 part 0 -1*b > 0; \
         3 define a; 4 part 3 1*s -1*y -1*a -1 >= 0; 5 define b; 6 part 5 1*b -1*s 1*y >= 0; \
         7 sum 0 > 0 1*1 1*2 1*4 1*6"
    );
    let (holds, fails) = ("x + sin(x) >= y", "x + sin(x) >= y + 2");
    assert_eq!(replay(holds, &flat), Ok(()));
    assert_eq!(replay(holds, &format!("staged; {staged}")), Ok(()));
    assert_eq!(replay(fails, &format!("staged; {staged}")), Err("2 part".into()));
    assert_eq!(replay(holds, &staged), Err("1 part".into()));
    assert_eq!(replay(holds, &format!("staged; {flat}")), Err("1 part".into()));
    assert_eq!(replay(holds, &format!("staged; staged; {staged}")), Err("staged".into()));
}

#[test]
fn a_program_that_says_a_bound_is_smaller_than_it_is_changes_nothing() {
    rejects("9 sum -1*x 0.999 >= 0 1*2", Fault::FallsShort);
    rejects("9 sum -1*x 0.999 >= 0 0.999*2", Fault::FallsShort);
}

#[test]
fn assume_and_close() {
    let refuted = "6 assume -1*y 1 >= 0; 7 sum 0 > 0 1*5 1*6; 9 close 7";
    gives(refuted, "1*y -1");
    assert_eq!(fault_in(&format!("{refuted}; 10 sum 1*y -1 > 0 1*9")), None);
    rejects(&format!("{refuted}; 10 sum 0 > 0 1*7"), unknown("7"));
    rejects(&format!("{refuted}; 10 sum -1*y 1 >= 0"), Fault::FallsShort);
    rejects(
        "6 assume -1*y 1 > 0; 7 sum 0 > 0 1*5 1*6; 9 close 7; 10 sum 1*y -1 > 0 1*9",
        Fault::NotStrict,
    );
    rejects("6 assume 1*y 0 >= 0; 9 close 6", Fault::NoContradiction);
    rejects("6 assume 0 >= 0; 9 close 6", Fault::NoContradiction);
    rejects("5 assume 1*y 0 >= 0", Fault::Repeated("5".to_owned()));
    assert_eq!(
        fault_in("6 assume 0 > 0"),
        None,
        "a contradiction under an assumption ends nothing"
    );
}

#[test]
fn close_needs_an_assumption() {
    let query = query("x = [0, 1]", "x >= 0", "x <= 2");
    let steps = "x = variable x\n1 part 0 -1*x 1 >= 0\n2 part 0 1*x -2 > 0\n3 sum 0 > 0 1*2\n";
    assert_eq!(replay_query(&query, &Derivation(steps.to_owned())), Ok(()));
    let rejection = replay_query(&query, &Derivation(format!("{steps}4 close 3")));
    assert!(matches!(rejection, Err(Rejection::Step { fault: Fault::NothingAssumed, .. })));
}

#[test]
fn part_and_resolve() {
    let cases =
        "c1 = compare -1*y 0 >= 0; c2 = compare 1*y -1 >= 0; c3 = all !c1 !c2; 6 part 0 !c3";
    gives(&format!("{cases}; 7 sum 1*y 0 > 0 1*5; 9 resolve 6 7"), "1*y -1");
    rejects(&format!("{cases}; 7 sum 1*y 0 >= 0 1*5; 9 resolve 6 7"), Fault::NotAnAlternative);
    rejects(&format!("{cases}; 7 sum 1*y 0 > 0 1*5; 9 resolve 6 7 7"), Fault::NotAnAlternative);
    rejects(&format!("{cases}; 9 part 6 c1"), Fault::NotAPart);
    rejects("9 part 0 1*x 0 > 0", Fault::NotAPart);
    rejects("9 part 0 1*x -1 >= 0", Fault::NotAPart);
    rejects("9 resolve 0 1", Fault::NotAnAlternative);
}

#[test]
fn define() {
    gives("g = group 1*x 1*y; 6 define g; 9 part 6 1*g -1*x -1*y 0 >= 0", "1*g -1*x -1*y 0");
    gives("m = max 1*x , 1*y; 6 define m; 9 part 6 1*m -1*y 0 >= 0", "1*m -1*y 0");
    rejects("m = max 1*x , 1*y; 6 define m; 9 part 6 -1*m 1*y 0 >= 0", Fault::NotAPart);
    gives(
        "p = power 3 , 1*y; q = product y y y; 6 define p; 9 part 6 1*p -1*q 0 >= 0",
        "1*p -1*q 0",
    );
    rejects("9 define x", Fault::Expected("a term that has a definition"));
    rejects("p = power 9 , 1*y; 9 define p", Fault::TooLarge);

    let choice = "c = compare 1*y 0 >= 0; i = if c , 1 , 2; 6 define i; c1 = compare 1*i -2 >= 0; \
        c2 = compare -1*i 2 >= 0; c3 = all !c c1 c2; 7 assume c3; 8 part 7 !c; 10 sum 0 > 0 1*8 1*5; \
        11 close 10; 12 resolve 6 11";
    gives(&format!("{choice}; 9 part 12 1*i -1 >= 0"), "1*i -1");
}

#[test]
fn a_sine_and_a_cosine_have_squares_that_add_up_to_one() {
    let squares = "w = sin 1*y; k = cos 1*y; p = product w w; q = product k k; 6 define k";
    gives(&format!("{squares}; 9 part 6 1*p 1*q -1 >= 0"), "1*p 1*q -1");
    rejects(
        &format!("{}; 9 part 6 1*p 1*q -1 >= 0", squares.replace("sin 1*y", "sin 1*x")),
        Fault::NotAPart,
    );
}

#[test]
fn a_floor_is_whole_and_less_than_one_below_its_argument() {
    gives("f = floor 1*y; 6 define f; 9 part 6 1*y -1*f 0 >= 0", "1*y -1*f 0");
    gives("f = floor 1*y; 6 define f; 9 part 6 -1*y 1*f 1 > 0", "-1*y 1*f 1");
    rejects("f = floor 1*y; 6 define f; 9 part 6 1*y -1*f 0 > 0", Fault::NotAPart);
    gives("f = floor 1*y; 6 whole 2*f -1; 7 assume 2*f -1 > 0; 9 resolve 6 7", "2*f -2");
    for sum in ["1*y 0", "0.5*f 0", "1*f 0.5"] {
        let fault = Fault::Expected("whole multiples of floors, plus a whole number");
        rejects(&format!("f = floor 1*y; 9 whole {sum}"), fault);
    }
}

#[test]
fn no_smooth_rule_reaches_across_the_jump_of_a_floor() {
    gives("f = floor 1*x; 9 range f below 0 -1 1 2", "-1*f 1");
    rejects("f = floor 1*x; 9 range f below 0 0 1 2", Fault::Crosses);
    rejects("f = floor 1*x; 9 secant f above 1 0 1 2", Fault::NoEnclosure);
    rejects("f = floor 1*x; 9 tangent f below 0 0 0.5 1 2", Fault::NoEnclosure);
    let ordered = "f = floor 1*y; g = floor 1*x; 6 assume 1*y -1*x 0 >= 0";
    gives(&format!("{ordered}; 9 slope f g above 0 1 4 6"), "1*f -1*g 0");
    rejects(&format!("{ordered}; 9 slope f g below -100 1 4 6"), Fault::NoEnclosure);
    rejects(&format!("{ordered}; 9 rise f g below 6"), Fault::NoEnclosure);
}

#[test]
fn parabola() {
    let square = "q = product x x";
    gives(&format!("{square}; k = cos 1*x; 9 parabola k above 1 2"), "1*k 0.5*q -1");
    gives(&format!("{square}; e = exp 1*x; 9 parabola e above 1 2"), "1*e -1*x -0.5*q -1");
    // The least curvature is that at zero, though the argument keeps away from there.
    let away = "e = exp 1*x; 6 assume 1*x -0.5 >= 0; 9 parabola e above 6 2";
    gives(&format!("{square}; {away}"), "1*e -1*x -0.5*q -1");
    gives(&format!("{square}; w = sin 1*x; 9 parabola w below 1 2"), "-1*w 1*x 0");
    for term in ["ln 1*x", "power 0.5 , 1*x", "power -1 , 1*x", "floor 1*x"] {
        rejects(&format!("t = {term}; 9 parabola t below 1 2"), Fault::NoEnclosure);
    }
}

#[test]
fn a_power_is_defined_only_inside_its_domain() {
    let root = "r = power 0.5 , 1*y; q = product r r; 6 define r";
    rejects(&format!("{root}; 9 part 6 1*y -1*q 0 >= 0"), Fault::NotAPart);
    gives(
        &format!("{root}; 7 sum 1*y 0 >= 0 1*5; 8 resolve 6 7; 9 part 8 1*y -1*q 0 >= 0"),
        "1*y -1*q 0",
    );
    rejects(
        "r = power -1 , 1*x; q = product r x; 6 define r; 9 part 6 1*q -1 >= 0",
        Fault::NotAPart,
    );
    rejects("r = power -0.5 , 1*x; 6 define r; 9 resolve 6 1", Fault::NotAnAlternative);
}

#[test]
fn reflect() {
    gives("a = sin 1*y; b = sin -1*y; 6 reflect a; 9 part 6 1*a 1*b 0 >= 0", "1*a 1*b 0");
    gives(
        "a = power -4 , 1*y; b = power -4 , -1*y; 6 reflect a; 9 part 6 1*a -1*b 0 >= 0",
        "1*a -1*b 0",
    );
    rejects("a = cos 1*y; b = cos -1*y; 6 reflect a; 9 part 6 -1*a -1*b 0 >= 0", Fault::NotAPart);
    for term in ["exp 1*y", "power 1/3 , 1*y", "max 1*x , 1*y"] {
        rejects(&format!("a = {term}; 9 reflect a"), Fault::Expected("an odd or even function"));
    }
}

#[test]
fn unfold() {
    let maximum = "m = max 1*x , 1*y";
    gives(
        &format!("{maximum}; 6 assume -2*m 1 >= 0; 7 unfold 6 m; 9 part 7 -2*y 1 >= 0"),
        "-2*y 1",
    );
    rejects(
        &format!("{maximum}; 6 assume 2*m -1 >= 0; 7 unfold 6 m; 9 part 7 2*y -1 >= 0"),
        Fault::NotAPart,
    );
    rejects(&format!("{maximum}; 9 unfold 5 m"), Fault::Absent);
    rejects("9 unfold 5 x", Fault::Expected("a maximum"));
}

#[test]
fn chord() {
    gives("m = max 1*y , 0; 9 chord m 2/3 3 4", "2/3*y -1*m 2/3");
    gives("m = max 0 , 1*y; 9 chord m 0.5 3 4", "0.5*y -1*m 1");
    gives("m = max 1*y , 0; 9 chord m 0.9 3 4", "0.9*y -1*m 0.9");
    gives("m = max 1*y , 0; 9 chord m 0.1 4 3", "0.9*y -1*m 0.9");
    gives("m = max 1*y , 0; 6 assume 1*y -3 >= 0; 9 chord m 0.5 6 4", "0.5*y -1*m 1");
    rejects("m = max 1*y , 0; 9 chord m 1.1 3 4", Fault::Slope);
    rejects("m = max 1*y , 0; 9 chord m -0.1 3 4", Fault::Slope);
    rejects("m = max 1*y , 0; 9 chord m 0.5 1 2", Fault::NotABound);
    rejects("m = max 1*y , 0; 9 chord m 0.5 3 3", Fault::NotABound);
    rejects("m = max 1*y , 1*x , 0; 9 chord m 0.5 3 4", Fault::Expected("a maximum of two"));
}

#[test]
fn equate_and_rewrite() {
    let tied = "6 assume 2*y -1*x 0 >= 0; 7 assume -2*y 1*x 0 >= 0";
    let inside = "a = sin 1*x; b = sin 2*y; 10 assume 1*a -1 >= 0";
    gives(&format!("{tied}; {inside}; 8 equate x 6 7; 9 rewrite 10 8"), "1*b -1");
    rejects(&format!("{tied}; 8 equate x 6 6"), Fault::NotAnEquality);
    rejects("8 equate x 1 2", Fault::NotAnEquality);
    rejects(&format!("{tied}; a = sin 1*x; 8 equate a 6 7"), Fault::Absent);
    rejects("9 rewrite 5 1", Fault::Expected("a substitution"));
    rejects(
        &format!("{tied}; 8 equate x 6 7; 10 assume 0 > 0; 11 close 10; 9 sum 0 >= 0 1*8"),
        Fault::Expected("an inequality"),
    );
}

#[test]
fn product_square_and_multiple() {
    gives("p = product x y; 9 product 2 3", "-1*p -1*x 1*y 1");
    gives("p = product y y; 9 square 1*y -1", "1*p -2*y 1");
    rejects(
        "p = product x y; q = product x x; 6 product 5 1; 9 sum 1*p 1*q -2.5*x 0 > 0 1*6",
        Fault::NotStrict,
    );
    rejects("9 product 0 1", Fault::Expected("an inequality"));
    rejects("9 square 1*z", unknown("z"));
    gives("p = product x y; 6 assume -1*x 0 >= 0; 9 multiple 1 6 -3*y", "-3*p 0");
    rejects("9 multiple 1 2 1*y", Fault::NotAnEquality);
}

#[test]
fn repeated_squaring_is_refused() {
    let squarings = (10..17).map(|label| format!("{label} product {0} {0}", label - 1));
    rejects(
        &format!("9 sum 1*x 0 >= 0; {}", squarings.collect::<Vec<_>>().join("; ")),
        Fault::TooLarge,
    );
}

#[test]
fn so_is_repeated_rewriting_and_a_long_square_of_large_numbers() {
    let tied =
        "q = product x x x x; 6 assume 1*x -1*q 0 >= 0; 7 assume -1*x 1*q 0 >= 0; 8 equate x 6 7";
    rejects(&format!("{tied}; 9 rewrite 6 8; 10 rewrite 9 8; 11 rewrite 10 8"), Fault::TooLarge);
    let terms: String = (0..100).map(|shift| format!("e{shift} = exp 1*x {shift}; ")).collect();
    let sum: String = (0..100).map(|shift| format!("1e9000*e{shift} ")).collect();
    rejects(&format!("{terms}9 square {sum}0"), Fault::TooLarge);
}

#[test]
fn range() {
    gives("e = exp 1*x; 9 range e above 0 1 1 2", "1*e -1");
    gives("e = exp 1*x; 9 range e below 0 -2.718281829 1 2", "-1*e 2.718281829");
    rejects("e = exp 1*x; 9 range e below 0 -2.718281828 1 2", Fault::Crosses);
    rejects("e = sin 1*y; 9 range e below 0 -0.99 3 4", Fault::Crosses);
    rejects("e = ln 1*x; 9 range e below 0 0 1 2", Fault::NoEnclosure);
    rejects("e = tan 1*y; 9 range e above 0 -1000 3 4", Fault::NoEnclosure);
    rejects("e = power -1 , 1*y; 9 range e above 0 -1000 3 4", Fault::NoEnclosure);
    rejects("e = exp 2*x; 9 range e above 0 1 1 2", Fault::NotABound);
    rejects("9 range x above 0 0 1 2", Fault::Expected("a function of one argument"));
}

#[test]
fn secant() {
    gives("r = power 0.5 , 1*x; 9 secant r above 1 0 1 2", "1*r -1*x 0");
    gives("e = exp 1*x; 9 secant e below -1.72 -1 1 2", "-1*e 1.72*x 1");
    rejects("e = exp 1*x; 9 secant e below -1.71 -1 1 2", Fault::Crosses);
    rejects("e = exp 1*x; 9 secant e above 1.71 1 1 2", Fault::Crosses);
    rejects("r = power 0.5 , 1*x; 9 secant r below -1 -5 1 2", Fault::NoEnclosure);
}

#[test]
fn tangent() {
    gives("e = exp 1*y; 9 tangent e above 1 1 0 3 4", "1*e -1*y -1");
    gives("e = sin 1*x; 9 tangent e below -1 0 0 1 2", "-1*e 1*x 0");
    rejects("e = exp 1*y; 9 tangent e above 1.001 1 0 3 4", Fault::Crosses);
    rejects("e = exp 1*y; 9 tangent e below -1 -1 0 3 4", Fault::Crosses);
    rejects("e = sin 1*y; 9 tangent e below -1 0 0 3 4", Fault::Crosses);
    rejects("e = exp 1*x; 9 tangent e above 1 0 -1 1 2", Fault::Expected("a point in the range"));
    rejects("r = power 0.5 , 1*x; 9 tangent r below -1000 0 0 1 2", Fault::NoEnclosure);
}

#[test]
fn slope() {
    let ordered = "6 sum 1*y -1*x 0 >= 0 1*5; a = exp 1*y; b = exp 1*x";
    gives(&format!("{ordered}; 9 slope a b above 1 1 4 6"), "1*a -1*b -1*y 1*x 0");
    gives(&format!("{ordered}; 9 slope a b below -7.39 1 4 6"), "-1*a 1*b 7.39*y -7.39*x 0");
    rejects(&format!("{ordered}; 9 slope a b above 1.01 1 4 6"), Fault::Crosses);
    rejects(&format!("{ordered}; 9 slope a b below -7.38 1 4 6"), Fault::Crosses);
    rejects(&format!("{ordered}; 9 slope a b above 1 3 2 6"), Fault::NotABound);
    let unordered = Fault::Expected("a fact that orders the arguments");
    rejects(
        &format!("{ordered}; 7 sum 1*y -1*x 2 >= 0; 9 slope a b above 1 1 4 7"),
        unordered.clone(),
    );
    rejects(&format!("{ordered}; 9 slope b a above 0 3 2 6"), unordered);
    rejects(
        &format!("{ordered}; s = sin 1*x; 9 slope a s above 0 1 4 6"),
        Fault::Expected("two values of one function"),
    );
    rejects(
        &format!(
            "{ordered}; r = power 0.5 , 1*y; s = power 0.5 , 1*x; 9 slope r s below -1000 1 4 6"
        ),
        Fault::NoEnclosure,
    );
}

#[test]
fn malformed_lines() {
    rejects("9 trust 1", Fault::Expected("a rule"));
    rejects("9 close", Fault::Expected("more words"));
    rejects("9 product 1 2 3", Fault::Expected("the end of the line"));
    rejects("9 sum NaN*x 0 >= 0", Fault::Expected("a number"));
    rejects("9 sum 1*x 0 >= 1", Fault::Expected("0"));
    rejects("x = variable y", Fault::Repeated("x".to_owned()));
    rejects("z = variable z", unknown("z"));
}
