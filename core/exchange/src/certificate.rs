//! Makes a certificate of networks that were trained elsewhere.

use opacert_files::{CertificateFile, variable_names};
use opacert_model::{Named, Network, Problem};

use crate::{Result, refuse};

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

    /// The network's name in the certificate.
    fn letter(self) -> &'static str {
        match self {
            Self::Barrier => "B",
            Self::DecoyStart => "p",
            Self::DecoyInput => "q",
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
) -> Result<CertificateFile> {
    let mut file = CertificateFile::default();
    file.barrier = barrier.add_to(&mut file, Role::Barrier, &["the barrier"])?.remove(0).value;
    let states: Vec<_> = problem.states.iter().map(|state| state.name.as_str()).collect();
    file.decoy_start = start.add_to(&mut file, Role::DecoyStart, &states)?;

    let inputs = problem.inputs.iter().map(|input| input.name.as_str());
    file.decoy_input = match input {
        Some(input) => {
            let gives_all = input.outputs() == problem.inputs.len();
            let chosen =
                inputs.zip(&problem.observed).filter(|(_, observed)| gives_all || !**observed);
            input.add_to(
                &mut file,
                Role::DecoyInput,
                &chosen.map(|(name, _)| name).collect::<Vec<_>>(),
            )?
        }
        None => inputs.map(|name| Named { name: name.into(), value: name.into() }).collect(),
    };
    Ok(file)
}

impl Imported {
    fn outputs(&self) -> usize {
        self.network.layers.last().map_or(0, |layer| layer.bias.len())
    }

    /// Adds the network to the file, and gives the formula of each output under its name.
    fn add_to(
        self,
        file: &mut CertificateFile,
        role: Role,
        names: &[&str],
    ) -> Result<Vec<Named<String>>> {
        let (letter, outputs) = (role.letter(), self.outputs());
        let call = format!("{letter}({})", self.arguments.join(", "));
        let inputs =
            self.network.layers.first().and_then(|layer| layer.weights.first()).map_or(0, Vec::len);
        if inputs != self.arguments.len() {
            return refuse(format!(
                "the network {letter} takes {inputs} values, which does not fit `{call}`"
            ));
        }
        if outputs != names.len() {
            let (count, names) = (names.len(), names.join(", "));
            return refuse(format!(
                "the network {letter} gives {outputs} values, and must give {count} ({names})"
            ));
        }
        file.networks.push(Named { name: letter.into(), value: self.network });
        let formula = |index| if outputs == 1 { call.clone() } else { format!("{call}[{index}]") };
        Ok(names
            .iter()
            .enumerate()
            .map(|(index, name)| Named { name: (*name).into(), value: formula(index) })
            .collect())
    }
}
