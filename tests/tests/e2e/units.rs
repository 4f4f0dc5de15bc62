//! No choice of units changes a verdict on a sampled or an integrated model.

use fastrand::Rng;
use opacert_tests::Scratch;

/// How many of each new unit make one of the old: for the two states, the input, the output and time.
struct Units([(u32, i32); 5]);

const CORE: usize = 0;
const CASING: usize = 1;
const POWER: usize = 2;
const GAUGE: usize = 3;
const TIME: usize = 4;

impl Units {
    fn random(rng: &mut Rng) -> Self {
        Self([(); 5].map(|()| match rng.usize(..4) {
            0 => (1, if rng.bool() { 30 } else { -30 }),
            _ => (rng.choice([1, 2, 4, 5, 8]).unwrap(), rng.i32(-30..30)),
        }))
    }

    /// A quantity of the old units in the new, as an exact decimal.
    fn of(&self, value: &str, above: &[usize], below: &[usize]) -> String {
        let factor = |unit: &usize| {
            let (digit, exponent) = self.0[*unit];
            format!("{digit}e{exponent}").parse::<opacert_model::Rational>().unwrap()
        };
        let value =
            above.iter().fold(value.parse().unwrap(), |value: opacert_model::Rational, unit| {
                value * factor(unit)
            });
        let value = below.iter().fold(value, |value, unit| value / factor(unit));
        let text = value.to_decimal().unwrap();
        // TOML's whole numbers are short.
        if text.contains('.') { text } else { text + ".0" }
    }
}

/// A core heats a casing, which is seen. The gap peaks at 0.3436 where the casing loses heat, and
/// tends to 0.8 where it does not, so that a weighted sum is conserved.
fn heater(units: &Units, plugin: &str, is_closed: bool, delta: &str) -> String {
    let rates =
        if is_closed { ["-0.4", "0.1", "0.4", "-0.1"] } else { ["-0.5", "0.1", "0.4", "-0.4"] };
    let rate = |value: &str, to: usize, from: usize| units.of(value, &[to], &[from, TIME]);
    let [a, b, c, d] = [0, 1, 2, 3].map(|index| rate(rates[index], index / 2, index % 2));
    let gain = rate(if is_closed { "0" } else { "1" }, CORE, POWER);
    let model = match plugin {
        "linear" => format!(
            "time = 'continuous'\nA = '[{a} {b}; {c} {d}]'\nB = '[{gain}; 0]'\n\
             states = ['core', 'casing']\ninputs = ['power']"
        ),
        _ => format!(
            "derivatives.core = '{a}*core + {b}*casing + {gain}*power'\n\
             derivatives.casing = '{c}*core + {d}*casing'"
        ),
    };
    let [core, casing] = [CORE, CASING].map(|unit| move |value| units.of(value, &[unit], &[]));
    format!(
        "delta = {}\nobserved_inputs = ['power']\n\
         state = {{ core = [0, {}], casing = [0, {}] }}\ninput.power = [0, {}]\n\
         output.gauge = '{}*casing'\n\
         sets = {{ initial = '{} <= core <= {} and casing == {}', secret = 'core >= {}' }}\n\
         [model]\nplugin = '{plugin}'\ndt = {}\n{model}",
        units.of(delta, &[GAUGE], &[]),
        core("10"),
        casing("40"),
        units.of("2", &[POWER], &[]),
        units.of("1", &[GAUGE], &[CASING]),
        core("2"),
        core("6"),
        casing("2"),
        core("5"),
        units.of("0.5", &[TIME], &[]),
    )
}

#[test]
fn no_choice_of_units_flips_a_verdict() {
    let seeds = std::env::var("OPACERT_SEEDS").map_or(4, |count| count.parse().unwrap());
    let (mut asked, mut unknown) = (0, Vec::new());
    for seed in 0..seeds {
        let units = Units::random(&mut Rng::with_seed(seed));
        for plugin in ["linear", "ode"] {
            for (is_closed, delta, code) in
                [(false, "0.25", 1), (false, "0.6", 0), (true, "0.6", 1), (true, "1.2", 0)]
            {
                let problem = heater(&units, plugin, is_closed, delta);
                let scratch = Scratch::with(&[("problem.toml", &problem)]);
                let run = scratch.opacert(&["verify", "problem.toml", "--timeout", "20"]);
                assert!(run.code == Some(code) || run.code == Some(3), "{problem}\n{run}");
                asked += 1;
                unknown.extend((run.code == Some(3)).then(|| format!("{problem}\n{run}")));
            }
        }
    }
    assert!(unknown.len() <= asked / 8, "{}", unknown.join("\n"));
}
