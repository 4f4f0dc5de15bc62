//! One plugin and the worker that serves it for now.

use std::sync::Arc;

use opacert_abi::wire::{Reply, decode, encode};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Error, Fault, Found, Limit, error::one_line, source::Source, warnings::Warnings, worker::Worker,
};

pub(crate) struct Link {
    warnings: Warnings,
    source: Arc<Source>,
    found: Found,
    /// Taken at the first call, and again after a fault.
    worker: Option<Worker>,
}

impl Link {
    pub fn new(warnings: Warnings, source: Arc<Source>, found: Found) -> Self {
        Self { warnings, source, found, worker: None }
    }

    pub fn found(&self) -> &Found {
        &self.found
    }

    pub fn name(&self) -> &str {
        &self.found.info.name
    }

    pub fn has_worker(&self) -> bool {
        self.worker.is_some()
    }

    /// A call that every plugin of its kind must answer.
    pub fn call<T: DeserializeOwned>(
        &mut self,
        method: &str,
        request: &impl Serialize,
        limit: Limit,
    ) -> Result<T, Error> {
        self.try_call(method, request, limit)?
            .ok_or_else(|| self.malformed(format!("it has no method `{method}`")))
    }

    pub fn try_call<T: DeserializeOwned>(
        &mut self,
        method: &str,
        request: &impl Serialize,
        limit: Limit,
    ) -> Result<Option<T>, Error> {
        match decode(&self.exchange(method, &encode(request), limit)?) {
            Ok(Reply::Done(answer)) => Ok(Some(answer)),
            Ok(Reply::Unsupported) => Ok(None),
            Ok(Reply::Refused(why)) => Err(self.refusal(one_line(&why))),
            Ok(Reply::Panicked(why)) => Err(self.retire(Fault::Panicked(one_line(&why)))),
            Err(why) => Err(self.malformed(why)),
        }
    }

    /// A reason that begins with a parameter in backticks, or a part of one, is about that.
    fn refusal(&self, reason: String) -> Error {
        let named = reason.strip_prefix('`').and_then(|rest| rest.split(['`', '.', '[']).next());
        let plugin = self.name().into();
        match self.found.info.parameters.iter().find(|known| Some(known.name.as_str()) == named) {
            Some(known) => Error::BadParameter { plugin, parameter: known.name.clone(), reason },
            None => Error::Refused { plugin, reason },
        }
    }

    /// The worker is held by value, so that every early return kills it.
    fn exchange(&mut self, method: &str, arguments: &[u8], limit: Limit) -> Result<Vec<u8>, Error> {
        let name = self.found.info.name.as_str();
        let worker = self.worker.take().map_or_else(|| self.source.take_worker(limit), Ok);
        let mut worker = worker.map_err(|stopped| stopped.blame(name))?;
        let reply = worker.call((name, method, arguments), limit);
        if worker.take_printed() {
            self.warnings.note_printing(name);
        }
        let reply = reply.map_err(|stopped| stopped.blame(name))?;
        self.worker = Some(worker);
        Ok(reply)
    }

    pub fn malformed(&mut self, why: String) -> Error {
        self.retire(Fault::Malformed(one_line(&why)))
    }

    pub fn bad_request(&self, reason: impl Into<String>) -> Error {
        Error::BadRequest { plugin: self.name().into(), reason: reason.into() }
    }

    fn retire(&mut self, fault: Fault) -> Error {
        self.worker = None;
        Error::Faulty { plugin: self.name().into(), fault }
    }
}

/// A clone has a worker of its own, so that the two can run at once.
impl Clone for Link {
    fn clone(&self) -> Self {
        Self::new(self.warnings.clone(), self.source.clone(), self.found.clone())
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        if let Some(worker) = self.worker.take() {
            self.source.put_back(worker);
        }
    }
}
