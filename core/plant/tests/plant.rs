//! Runs are runs of the system, and go where they are meant to.

use fastrand::Rng;
use opacert_model::{Instance, Problem, Rational};
use opacert_plant::{ExactPlant, Preference, surveyed_domains};
use opacert_plant::{Plant, Run, RunGenerator, Step, decoy_starts, distance, secret_starts};

fn integrator(settings: &str, sets: &str) -> Problem {
    let text = format!(
        "{settings}\nstate = {{ x = [0, 3] }}\ninput = {{ u = [-0.7, 0.7] }}\n\
         dynamics = {{ x = 'x + u' }}\noutput = {{ a = 'x', b = '2*x' }}\n\
         [sets]\nsecret = 'x < 1'\n{sets}"
    );
    opacert_files::parse_problem(&text).unwrap()
}

fn run(plant: &mut Plant, generator: RunGenerator, seed: u64) -> Run {
    generator.extend(plant, Run::starting_at(vec![0.5]), &mut Rng::with_seed(seed))
}

#[test]
fn every_step_obeys_the_dynamics_and_the_sets() {
    let mut plant = Plant::new(&integrator("delta = 1\nhorizon = 30", "window = 'x <= 2'"));
    for seed in 0..20 {
        let run = run(&mut plant, RunGenerator { retreats: 9, ..RunGenerator::new(99, 0.2) }, seed);
        assert_eq!(run.steps(), 30);
        for pair in run.points.windows(2) {
            assert!((pair[0][0] + pair[0][1] - pair[1][0]).abs() < 1e-11);
            assert!(pair[0][1].abs() <= 0.7 && (0.0..2.000_001).contains(&pair[1][0]));
        }
    }
}

#[test]
fn rounded_steps_follow_the_exact_ones() {
    let problem = integrator("delta = 1", "");
    let [exact, rounded] =
        [ExactPlant::new(&problem), ExactPlant::new(&problem).rounded()].map(|it| {
            let input = vec![Rational::new(3, 10)];
            it.run(vec![Rational::ZERO], |run| it.allows(run.last(), &input).then(|| input.clone()))
        });
    assert_eq!((exact.steps(), rounded.steps()), (10, 10));
    assert!((&exact.outputs[10][1] - &rounded.outputs[10][1]).to_f64().abs() < 1e-12);
}

#[test]
fn a_held_input_takes_the_run_right_up_to_the_wall() {
    let mut plant = Plant::new(&integrator("delta = 1", ""));
    let run = plant.follow(vec![0.5], [&[0.7][..]; 6], &mut Rng::with_seed(0));
    assert!((2.999..=3.0).contains(&run.last()[0]), "{run:?}");
}

#[test]
fn rounding_does_not_cross_a_wall_unless_it_is_strict() {
    let mut plant = Plant::new(&integrator("delta = 1", ""));
    assert_eq!(plant.successor(&[0.3, -0.1 - 0.2]).unwrap()[0], 0.0);
    assert_eq!(plant.successor(&[0.3, -0.300_001]), None);
    let mut strict = Plant::new(&integrator("delta = 1", "window = 'x < 2'"));
    assert_eq!(strict.successor(&[1.5, 0.5]), None);
}

#[test]
fn the_tolerance_at_a_wall_follows_the_units() {
    for unit in [1e-15, 1.0, 1e15] {
        let text = format!(
            "delta = 1\nstate = {{ x = [0, {unit:e}] }}\ninput = {{ u = [-1, 1] }}\n\
             dynamics = {{ x = 'x + {unit:e}*u' }}\noutput = {{ y = 'x' }}\nsets.secret = 'x > 0'"
        );
        let mut plant = Plant::new(&opacert_files::parse_problem(&text).unwrap());
        assert_eq!(plant.successor(&[0.0, -1e-14]).unwrap()[0], 0.0, "{unit}");
        assert_eq!(plant.successor(&[0.0, -1e-10]), None, "{unit}");
        assert_eq!(plant.without_leeway().successor(&[0.0, -1e-14]), None, "{unit}");
    }
}

#[test]
fn a_run_that_prefers_the_middle_gets_there() {
    let mut plant = Plant::new(&integrator("delta = 1", ""));
    let careful = RunGenerator { prefers: Some(Preference::Middle), ..RunGenerator::new(50, 0.0) };
    let run = run(&mut plant, careful, 0);
    assert!(run.points.iter().map(|point| (point[0] - 1.5).abs()).sum::<f64>() < 25.0, "{run:?}");
}

#[test]
fn a_loose_bound_does_not_set_the_scale() {
    let text = "delta = 1\nstate.x = [0, 1e9]\ndynamics.x = 'x/2'\noutput.y = 'x'\n\
                sets.secret = 'x <= 1'";
    let domains = surveyed_domains(&opacert_files::parse_problem(text).unwrap());
    assert!((1.0..100.0).contains(&domains[0].scale()), "{domains:?}");
}

#[test]
fn a_caller_may_let_runs_pass_the_walls() {
    let problem = integrator("delta = 1", "");
    let mut it = Instance::new(&problem);
    let step = Step { stays: it.graph.truth(true), ..Step::of(&mut it) };
    let mut plant = Plant::with_step(&problem, &it.graph, &step);
    assert_eq!(plant.successor(&[3.0, 0.5]), Some(vec![3.5, 0.5]));
    assert_eq!(plant.successor(&[1.0, 0.8]), None);
    assert_eq!(plant.pull_back(&[1.0, 0.0], &[2.0]), [2.0, 2.0]);
}

#[test]
fn starts_lie_on_their_own_side() {
    let (problem, rng) = (integrator("delta = 1", ""), &mut Rng::with_seed(0));
    for _ in 0..20 {
        assert!(secret_starts(&problem).sample(rng, 0.5).unwrap()[0] < 1.0);
        assert!(decoy_starts(&problem).sample(rng, 0.5).unwrap()[0] >= 1.0);
    }
}

#[test]
fn the_distance_follows_the_norm() {
    let of = |settings, gaps: [f64; 2]| distance(&integrator(settings, ""), gaps);
    assert_eq!(of("delta = 1", [3.0, -4.0]), 5.0);
    assert_eq!(of("delta = 1\nnorm = 'max'", [3.0, -4.0]), 4.0);
    assert_eq!(of("delta = { a = 0.5, b = 0 }", [3.0, 0.0]), 6.0);
    assert_eq!(of("delta = { a = 0.5, b = 0 }", [3.0, 0.1]), f64::INFINITY);
}
