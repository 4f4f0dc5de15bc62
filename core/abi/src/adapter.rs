//! Serves the safe traits through the stable ABI.

use std::panic::{AssertUnwindSafe, catch_unwind};

use abi_stable::{
    sabi_trait::TD_Opaque,
    std_types::{RSlice, RStr, RVec},
};
use serde::Serialize;

use crate::{
    Dynamics, Kind, Learner, Plugin, Pwl, Result, Session, Solver,
    boundary::{Endpoint, EndpointBox},
    wire::{self, Description, Reply, decode, encode},
};

pub enum Adapter {
    Dynamics(Box<dyn Dynamics>),
    Learner(Box<dyn Learner>, Option<Box<dyn Session>>),
    Pwl(Box<dyn Pwl>),
    Solver(Box<dyn Solver>),
}

impl Adapter {
    pub fn dynamics(plugin: impl Dynamics) -> EndpointBox {
        EndpointBox::from_value(Self::Dynamics(Box::new(plugin)), TD_Opaque)
    }

    pub fn learner(plugin: impl Learner) -> EndpointBox {
        EndpointBox::from_value(Self::Learner(Box::new(plugin), None), TD_Opaque)
    }

    pub fn pwl(plugin: impl Pwl) -> EndpointBox {
        EndpointBox::from_value(Self::Pwl(Box::new(plugin)), TD_Opaque)
    }

    pub fn solver(plugin: impl Solver) -> EndpointBox {
        EndpointBox::from_value(Self::Solver(Box::new(plugin)), TD_Opaque)
    }

    fn plugin(&self) -> &dyn Plugin {
        match self {
            Self::Dynamics(plugin) => plugin.as_ref(),
            Self::Learner(plugin, _) => plugin.as_ref(),
            Self::Pwl(plugin) => plugin.as_ref(),
            Self::Solver(plugin) => plugin.as_ref(),
        }
    }

    fn describe(&self) -> Description {
        let (kind, underlying) = match self {
            Self::Dynamics(_) => (Kind::Dynamics, None),
            Self::Learner(..) => (Kind::Learner, None),
            Self::Pwl(_) => (Kind::Pwl, None),
            Self::Solver(solver) => (Kind::Solver, Some(solver.underlying())),
        };
        Description { kind, info: self.plugin().info(), underlying }
    }

    fn dispatch(&mut self, method: &str, request: &[u8]) -> Result<Vec<u8>> {
        Ok(match (method, self) {
            (wire::DESCRIBE, any) => done(any.describe()),
            (wire::FEATURES, any) => done(any.plugin().features()),
            (wire::EXTEND, any) => {
                let (method, request) = decode(request)?;
                any.plugin().extend(method, request).transpose()?.map_or_else(unsupported, done)
            }
            (wire::EXPAND, Self::Dynamics(plugin)) => done(plugin.expand(&decode(request)?)?),
            (wire::APPROXIMATION, Self::Dynamics(plugin)) => {
                done(plugin.approximation(&decode(request)?)?)
            }
            (wire::QUANTITIES, Self::Dynamics(plugin)) => done(plugin.quantities()),
            (wire::REFINE, Self::Dynamics(plugin)) => {
                let (parameters, level) = decode(request)?;
                done(plugin.refine(&parameters, level)?)
            }
            (wire::EXAMPLE, Self::Dynamics(plugin)) => {
                plugin.example().map_or_else(unsupported, done)
            }
            (wire::START, Self::Learner(plugin, session)) => {
                *session = None;
                *session = Some(plugin.start(&decode(request)?)?);
                done(())
            }
            (wire::PROPOSE, Self::Learner(_, session)) => done(
                session
                    .as_mut()
                    .ok_or("no session has been started")?
                    .propose(&decode(request)?)?,
            ),
            (wire::BREAKPOINTS, Self::Pwl(plugin)) => {
                let (curve, settings) = decode(request)?;
                done(plugin.breakpoints(&curve, &settings)?)
            }
            (wire::SOLVE, Self::Solver(plugin)) => {
                let (milp, stops, settings) = decode(request)?;
                done(plugin.solve(&milp, &stops, &settings)?)
            }
            _ => unsupported(),
        })
    }
}

fn done(answer: impl Serialize) -> Vec<u8> {
    encode(&Reply::Done(answer))
}

fn unsupported() -> Vec<u8> {
    encode(&Reply::<()>::Unsupported)
}

impl Endpoint for Adapter {
    fn call(&mut self, method: RStr<'_>, request: RSlice<'_, u8>) -> RVec<u8> {
        // The host retires a worker that panicked, so nobody sees the state that is left behind.
        let failure: Reply<()> = match catch_unwind(AssertUnwindSafe(|| {
            self.dispatch(&method, &request)
        })) {
            Ok(Ok(reply)) => return reply.into(),
            Ok(Err(why)) => Reply::Refused(why.to_string()),
            Err(panic) => {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                Reply::Panicked(
                    text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message").into(),
                )
            }
        };
        encode(&failure).into()
    }
}
