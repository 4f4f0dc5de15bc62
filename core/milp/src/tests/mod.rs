//! The encodings against direct evaluation, and the panel with real and with lying solvers.

mod cases;
mod encodings;
mod envelopes;
mod faults;
mod random;

use std::fs;
use std::path::{Path, PathBuf};

use opacert_abi::Parameters;
use opacert_host::{Folders, Host, Launcher, PwlHandle, SolverHandle, Stop};
use opacert_model::{Evidence, Problem, Query};
use opacert_outcome::SolverStatus as Status;
use opacert_test_plugins::{build_folder, test_library};
use {opacert_pwl_adaptive as _, opacert_pwl_uniform as _, opacert_solver_highs as _};

use crate::{Refuter, Report, Solvers};

#[test]
#[ignore = "the entry point of plugin workers"]
fn plugin_worker() {
    opacert_host::serve_if_worker();
}

fn host(given: Vec<PathBuf>) -> Host {
    Host::new(
        Launcher::this_test("tests::plugin_worker"),
        &Folders { given, beside_program: Some(build_folder()), ..Folders::default() },
    )
    .unwrap()
}

fn solver(host: &Host, name: &str) -> SolverHandle {
    host.solver(name, &Parameters::default(), Stop::NEVER).unwrap()
}

fn pwl(host: &Host, name: &str) -> PwlHandle {
    host.pwl(name, &Parameters::default(), Stop::NEVER).unwrap()
}

fn solvers_named(host: &Host, solvers: &[&str], breakpoints: &str) -> Solvers {
    Solvers {
        solvers: solvers.iter().map(|name| solver(host, name)).collect(),
        pwl: pwl(host, breakpoints),
        refuter: Refuter {
            near: opacert_prover::refute_near,
            anywhere: |query| opacert_prover::attack(query, 0, 24),
        },
    }
}

fn panel(solvers: &[&str]) -> Solvers {
    solvers_named(&host(Vec::new()), solvers, "adaptive")
}

/// Runs `test` with a host that also has the misbehaving plugins.
fn with_bad_plugins(test: impl FnOnce(&Host)) {
    let folder = opacert_test_plugins::folder_with(&[test_library("misbehaving")]);
    test(&host(vec![folder.path().into()]));
}

fn case_file(path: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/cases");
    fs::read_to_string(folder.join(path)).unwrap()
}

/// One of the cases' evidence files, as `folder/name`, with its problem.
fn case(name: &str, delta: Option<&str>) -> (Problem, Evidence) {
    let folder = name.split('/').next().unwrap();
    let mut problem =
        opacert_files::parse_problem(&case_file(&format!("{folder}/problem.toml"))).unwrap();
    problem.delta = delta.map_or(problem.delta, |delta| delta.parse().unwrap());
    let evidence =
        opacert_files::read_evidence(&case_file(&format!("{name}.json")), &problem).unwrap();
    (problem, evidence)
}

fn claim(name: &str) -> Vec<Query> {
    let (problem, evidence) = case(name, None);
    evidence.claim(&problem)
}

/// The query that `premise` implies `conclusion`, for x and y from −2 to 2.
fn implication(premise: &str, conclusion: &str) -> Query {
    let problem = opacert_files::parse_problem(&format!(
        "delta = 1\nstate = {{ x = [-2, 2], y = [-2, 2] }}\ndynamics = {{ x = 'x', y = 'y' }}\n\
         output.x = 'x'\nsets = {{ initial = '{premise}', secret = '{conclusion}' }}"
    ))
    .unwrap();
    let mut it = opacert_model::Instance::new(&problem);
    let x = it.declare(&problem.states, "");
    let premises = [it.is_state(&x), it.set(problem.sets.initial, &x)];
    let conclusion = it.set(problem.sets.secret, &x);
    it.query(opacert_model::Obligation::StepRelated, &premises, conclusion)
}

fn worst_status(report: &Report, solver: &str) -> Option<Status> {
    report.rows.iter().filter_map(|row| Some(row.answers.get(solver)?.status)).max()
}
