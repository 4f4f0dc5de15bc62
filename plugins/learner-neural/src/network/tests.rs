use fastrand::Rng;
use opacert_model::Graph;
use opacert_numeric::Tape;

use super::fused::{Pass, dispatch, portable};
use super::*;

const SHAPES: [(usize, &[usize], usize); 4] =
    [(4, &[16], 1), (6, &[16, 16], 1), (3, &[10], 3), (5, &[], 7)];

/// Each shape with random parameters, arguments and seeds, in a batch that ends inside a block.
fn examples() -> impl Iterator<Item = (Net, Batch, Batch)> {
    let mut rng = Rng::with_seed(1);
    SHAPES.into_iter().map(move |(inputs, hidden, outputs)| {
        let mut net = Net::new(inputs, hidden, outputs, &mut rng);
        net.parameters.iter_mut().for_each(|value| *value = 0.5 * bell(&mut rng));
        let [arguments, seeds] = [inputs, outputs].map(|width| {
            let mut batch = Batch::new(width);
            (0..37).for_each(|_| batch.push((0..width).map(|_| bell(&mut rng))));
            batch
        });
        (net, arguments, seeds)
    })
}

fn entries(batch: &Batch) -> Vec<f64> {
    (0..batch.rows()).flat_map(|row| batch.row(row)).collect()
}

#[track_caller]
fn assert_close(ours: &[f64], theirs: &[f64]) {
    assert_eq!(ours.len(), theirs.len());
    assert!(theirs.iter().any(|value| value.abs() > 0.01));
    for (a, b) in ours.iter().zip(theirs) {
        assert!((a - b).abs() <= 1e-4 * (1.0 + b.abs()), "{a} against {b}");
    }
}

#[test]
fn fused_outputs_and_gradients_are_burns() {
    for (net, arguments, seeds) in examples() {
        let backends = [Backend::Fused, Backend::Burn];
        let [ours, burns] = backends.map(|backend| entries(&backend.outputs(&net, &arguments)));
        assert_close(&ours, &burns);
        let [ours, burns] = backends.map(|backend| backend.gradient(&net, &arguments, &seeds));
        assert_close(&ours, &burns);
    }
}

#[test]
fn fused_adam_takes_burns_steps() {
    for (net, arguments, seeds) in examples() {
        let [ours, burns] = [Backend::Fused, Backend::Burn].map(|backend| {
            let (mut trainer, mut net) = (Trainer::new(&net, backend), net.clone());
            for step in 0..5 {
                (step..30).for_each(|row| trainer.add(arguments.row(row), seeds.row(row)));
                trainer.step(&mut net, 0.01);
            }
            net.parameters
        });
        assert_close(&ours, &burns);
        assert_ne!(ours, net.parameters);
    }
}

#[test]
fn wide_instructions_give_the_same_bits() {
    for (net, arguments, seeds) in examples() {
        let [wide, narrow] = [dispatch, portable].map(|run| {
            let mut sums = vec![[0.0; batch::LANES]; net.parameters.len()];
            run(&net, &arguments, Pass::Gradient { seeds: &seeds, sums: &mut sums });
            sums
        });
        assert_eq!(wide, narrow);
    }
}

#[test]
fn the_written_network_has_the_trained_values_and_slopes() {
    for (mut net, arguments, seeds) in examples() {
        net.round(3);
        let mut graph = Graph::default();
        let variables: Vec<_> = (0..net.inputs()).map(|index| graph.variable(index)).collect();
        let outputs = net.exact(3).call(&mut graph, &variables);
        let mut tape = Tape::new(&graph, outputs.iter().map(|output| output.0));
        let point: Vec<f64> = arguments.row(0).collect();
        let expected: Vec<f64> = tape.run(&point).values().collect();
        assert_close(net.run(arguments.row(0)), &expected);
        assert_close(
            &entries(&Backend::Fused.outputs(&net, &arguments))[..outputs.len()],
            &expected,
        );
        let gradient = tape.gradient(seeds.row(0).enumerate(), point.len());
        assert_close(net.slopes(seeds.row(0).enumerate()), &gradient);
    }
}
