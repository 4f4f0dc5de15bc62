//! Makes a certificate of networks that were trained elsewhere.

use anyhow::{Result, ensure};
use opacert_files::{CertificateFile, variable_names};
use opacert_model::{Named, Network, Problem};

use crate::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Barrier,
    DecoyStart,
    DecoyInput,
}

#[derive(Clone, Debug)]
pub struct Imported {
    pub network: Network,
    /// A formula for each of the network's inputs.
    pub arguments: Vec<String>,
}

impl Role {
    /// B(x, x̂), p(x) and q(x, x̂, u), each vector in the order of the problem file.
    pub fn usual_arguments(self, problem: &Problem) -> Vec<String> {
        let names = variable_names(problem);
        let (own, decoy) = names[..problem.step_variable()].split_at(problem.decoy_variable(0));
        let (states, inputs) = own.split_at(problem.states.len());
        match self {
            Self::Barrier => [states, decoy].concat(),
            Self::DecoyStart => states.to_vec(),
            Self::DecoyInput => [states, decoy, inputs].concat(),
        }
    }
}

/// Without a network for its input, the decoy copies the secret run's. Such a network gives either
/// every input, or only those that are not observed.
pub fn assemble(
    problem: &Problem,
    barrier: Imported,
    start: Imported,
    input: Option<Imported>,
) -> Result<CertificateFile, Error> {
    let mut file = CertificateFile::default();
    file.barrier = barrier.add_to(&mut file, "B", &["the barrier"])?.remove(0).value;
    let states: Vec<_> = problem.states.iter().map(|state| state.name.as_str()).collect();
    file.decoy_start = start.add_to(&mut file, "p", &states)?;

    let inputs = problem.inputs.iter().map(|input| input.name.as_str());
    file.decoy_input = match input {
        Some(input) => {
            let gives_all = input.network.outputs() == problem.inputs.len();
            let chosen = inputs.zip(&problem.observed).filter(|(_, seen)| gives_all || !**seen);
            input.add_to(&mut file, "q", &chosen.map(|(name, _)| name).collect::<Vec<_>>())?
        }
        None => inputs.map(|name| Named { name: name.into(), value: name.into() }).collect(),
    };
    Ok(file)
}

impl Imported {
    /// Adds the network to the file, and gives the formula of each output under its name.
    fn add_to(
        self,
        file: &mut CertificateFile,
        letter: &str,
        names: &[&str],
    ) -> Result<Vec<Named<String>>> {
        let (inputs, outputs, count) = (self.network.inputs(), self.network.outputs(), names.len());
        let call = format!("{letter}({})", self.arguments.join(", "));
        ensure!(
            inputs == self.arguments.len(),
            "the network {letter} takes {inputs} values, which does not fit `{call}`"
        );
        ensure!(
            outputs == count,
            "the network {letter} gives {outputs} values, and must give {count} ({})",
            names.join(", ")
        );
        file.networks.push(Named { name: letter.into(), value: self.network });
        let formula = |index| if outputs == 1 { call.clone() } else { format!("{call}[{index}]") };
        let named =
            |(index, name): (_, &&str)| Named { name: (*name).into(), value: formula(index) };
        Ok(names.iter().enumerate().map(named).collect())
    }
}
