//! An integrator's error counts even where it is far too small for floats to show.

use opacert_tests::Scratch;
use serde_json::json;

/// Euler's first step keeps a decoy's `w` at 1, and really it grows by half of this.
const CREEP: &str = "1e-18*t*(1 - s)";

/// A term in `x` makes the finer model harder than the one that is proved things about.
fn problem(w: &str, output: &str, wall: u8, secret_w: &str, x: &str) -> String {
    format!(
        "delta = 0.5\nhorizon = 1\noutput.y = '{output}'\nsets.secret = 's >= 0.5'\n\
         state = {{ w = [0, {wall}], t = [0, 5], s = [0, 1], x = [0, 2] }}\n\
         sets.initial = 't == 0 and x == 1 and {secret_w} <= w <= 1 and \
         (s == 1 and w == {secret_w} or s == 0 and w == 1)'\n\
         [model]\nplugin = 'ode'\ndt = 1\n\
         derivatives = {{ t = '1', s = '0', w = '{w}', x = '{x}' }}"
    )
}

#[test]
fn no_opacity_rests_on_one_at_a_wall_or_in_a_magnifying_output() {
    for (output, wall, secret_w) in [("t", 1, "0.5"), ("4e18*(w - 1)", 2, "1")] {
        let start = json!({ "w": "1", "t": "t", "s": "0", "x": "x" });
        let barrier = format!(
            "max(abs(t - step), abs(t_hat - t), abs(x - x_hat), abs(s_hat), abs(s - 1), \
             abs(w - {secret_w}), abs(w_hat - 1), 1 - x, x - 1 - step/2)"
        );
        let format = "opacert-certificate/2";
        for certificate in [
            json!({ "format": format, "decoy_start": start, "flowpipe": true }),
            json!({ "format": format, "decoy_start": start, "barrier": barrier }),
        ] {
            let check = |problem: &str| {
                Scratch::with(&[("p.toml", problem), ("c.json", &certificate.to_string())])
                    .line("check p.toml c.json --timeout 900")
            };
            for x in ["0", "1e-4*sin(x)"] {
                let creeping = problem(CREEP, output, wall, secret_w, x);
                check(&creeping.replace("dt = 1", "dt = 1\nmethod = 'euler'")).exits(0);
                let refused = check(&creeping);
                assert!(matches!(refused.code, Some(1 | 3)), "{output}, {x}, {certificate}");
            }
            check(&problem("0", output, wall, secret_w, "0")).exits(0);
        }
    }
}

#[test]
fn the_leak_that_it_hid_is_found() {
    for (output, wall, secret_w) in [("t", 1, "0.5"), ("4e18*(w - 1)", 2, "1")] {
        let creeping = problem(CREEP, output, wall, secret_w, "0");
        Scratch::with(&[("p.toml", &creeping)]).line("verify p.toml --timeout 900").exits(1);
    }
}
