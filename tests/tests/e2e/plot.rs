//! `plot`: what it draws lies where the certificate says.

use opacert_tests::{Run, Scratch, case};

type Point = [f64; 2];

const RELATED_AREA: &str = r##"<path fill="#cbe0f7""##;
const RELATED_LINE: &str = r##"stroke="#1665b8" stroke-width="1.8""##;
const UNSAFE: &str = r##"<path fill="#fadfdd""##;
const DECOY_START: &str = r#"stroke-width="5.5""#;

fn plot(scratch: &Scratch, name: &str, evidence: &str, options: &str) -> Run {
    let files = ["problem.toml", evidence].map(|file| case(&format!("{name}/{file}")));
    let words = ["plot", &files[0], &files[1]].into_iter().chain(options.split_whitespace());
    scratch.opacert(&words.collect::<Vec<_>>())
}

/// The pieces of the first path that has this style, in pixels.
fn pieces(svg: &str, style: &str) -> Vec<Vec<Point>> {
    let line = svg.lines().find(|line| line.contains(style)).expect(style);
    let trace = line.split("d=\"M").nth(1).unwrap().trim_end_matches("\"/>").replace('Z', "");
    let points = |piece: &str| {
        let numbers: Vec<f64> = piece.split(' ').map(|number| number.parse().unwrap()).collect();
        numbers.as_chunks().0.to_vec()
    };
    trace.split('M').map(points).collect()
}

/// The same in the units of the axes, which both run from `low` to `high`.
fn drawn(svg: &str, style: &str, [low, high]: Point) -> Vec<Vec<Point>> {
    // The faint frame runs from the top left corner to the bottom right one.
    let frame = &pieces(svg, "#e6e9ed")[0];
    let ([left, top], [right, bottom]) = (frame[0], frame[2]);
    let in_units = |[x, y]: Point| {
        [(x - left) / (right - left), (bottom - y) / (bottom - top)].map(|s| low + s * (high - low))
    };
    pieces(svg, style).into_iter().map(|piece| piece.into_iter().map(in_units).collect()).collect()
}

#[track_caller]
fn assert_ends(piece: &[Point], expected: [Point; 2]) {
    let mut ends = [piece[0], piece[piece.len() - 1]];
    ends.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let mut pairs = ends.as_flattened().iter().zip(expected.as_flattened());
    assert!(pairs.all(|(a, b)| (a - b).abs() < 0.02), "{piece:?}");
}

#[test]
fn a_related_set_with_no_width_is_drawn_as_its_line() {
    let scratch = Scratch::default();
    plot(&scratch, "paper-vehicle", "valid-line.json", "").exits(0).prints("x2 = 0, x2_hat = 0");
    let files =
        ["barrier-x1-x1_hat.svg", "barrier-x2-x2_hat.svg", "distance.svg", "output-1-y.svg"];
    assert_eq!(scratch.list("figures"), files);
    let svg = scratch.read("figures/barrier-x1-x1_hat.svg");
    let [related, start, unsafe_sides] =
        [RELATED_LINE, DECOY_START, UNSAFE].map(|style| drawn(&svg, style, [0.0, 10.0]));
    assert_eq!((related.len(), start.len(), unsafe_sides.len()), (1, 1, 2));
    assert_ends(&related[0], [[0.0, 1.0], [10.0, 10.0]]);
    assert_ends(&start[0], [[0.0, 1.0], [1.0, 1.9]]);
    assert!(unsafe_sides.iter().flatten().all(|[x, decoy]| (x - decoy).abs() > 0.99));
}

#[test]
fn axes_slice_and_range_can_be_chosen() {
    let scratch = Scratch::default();
    let view = "--axes t2_hat,t2 --range t2=18:22,t2_hat=18:22";
    plot(&scratch, "rooms-5", "valid-box.json", view).exits(0);
    let band = drawn(&scratch.read("figures/barrier-t2_hat-t2.svg"), RELATED_AREA, [18.0, 22.0]);
    let widest = band[0].iter().map(|[a, b]| (a - b).abs()).fold(0.0, f64::max);
    assert!((widest - 0.6).abs() < 0.01, "{band:?}");
    plot(&scratch, "rooms-5", "valid-box.json", &format!("{view} --slice t4=20,t4_hat=20.7"))
        .exits(0)
        .prints("No related pair shows in this slice");
}

#[test]
fn a_decoy_start_that_jumps_is_not_joined_up() {
    let scratch = Scratch::default();
    plot(&scratch, "middle", "valid-nearer-side.json", "").exits(0);
    assert_eq!(pieces(&scratch.read("figures/barrier-x-x_hat.svg"), DECOY_START).len(), 2);
}

#[test]
fn a_saved_bracket_is_drawn_with_both_its_ends() {
    let (scratch, problem) = (Scratch::default(), case("paper-vehicle/problem.toml"));
    scratch
        .opacert(&["bound", &problem, "--precision", "0.1", "--threads", "1", "--out", "out"])
        .exits(0);
    scratch.opacert(&["plot", "out", "--out", "svg"]).exits(0);
    let files = scratch.list("svg");
    for name in ["bracket.svg", "opaque-barrier-x1-x1_hat.svg", "leaks-output-1-y.svg"] {
        assert!(files.contains(&name.into()), "{files:?}");
    }
    scratch.opacert(&["plot", "svg"]).is_refused("holds no evidence to draw");
}

#[test]
fn a_view_that_cannot_be_drawn_is_refused() {
    let scratch = Scratch::default();
    for (options, reason) in [
        ("--axes x1", "give two names"),
        ("--axes x1,x1", "both axes are `x1`"),
        ("--axes x1,x1hat", "the nearest is `x1_hat`"),
        ("--slice x2=5", "x2 = 5 is outside [0, 0.1]"),
        ("--slice step=1", "`step` needs a horizon"),
        ("--range x1=3:1", "must run from low to high"),
        ("--range x1=-1e400:1", "too wide or too narrow"),
        ("--axes x1,x1_hat --range x2=0:1", "is for no axis"),
    ] {
        plot(&scratch, "paper-vehicle", "valid-line.json", options).is_refused(reason);
    }
    plot(&scratch, "paper-vehicle", "witness-at-start.json", "--axes x1,x2")
        .is_refused("need a certificate");
    assert_eq!(scratch.list(""), [""; 0]);
}
