//! One plugin and the worker that serves it for now.

use std::{marker::PhantomData, sync::Arc, time::Duration};

use opacert_abi::{
    Info, Kind, Parameters,
    wire::{Reply, decode, encode},
};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Error, Fault, Found, Stop,
    error::one_line,
    source::Source,
    warnings::{Warnings, printed},
    worker::Worker,
};

/// Expanding a model or placing breakpoints takes milliseconds; a plugin that takes this long hangs.
const QUICK_CALL_TIME: Duration = Duration::from_secs(30);

/// A plugin with the interface `I`. It takes a worker at its first call and gives it back when
/// dropped, so it is cheap to make. When a call's stop is due, the worker is killed.
pub struct Handle<I: ?Sized> {
    /// A call that lasts longer is stopped, as the plugin's fault.
    pub patience: Duration,
    pub(crate) found: Found,
    pub(crate) settings: Parameters,
    /// For a learner: whether one has begun in the present worker.
    pub(crate) has_session: bool,
    warnings: Warnings,
    source: Arc<Source>,
    /// Taken at the first call, and again after a fault.
    worker: Option<Worker>,
    interface: PhantomData<fn(&I)>,
}

impl<I: ?Sized> Handle<I> {
    pub(crate) fn new(
        found: Found,
        settings: Parameters,
        source: Arc<Source>,
        warnings: Warnings,
    ) -> Self {
        let is_quick = matches!(found.kind, Kind::Dynamics | Kind::Pwl);
        let patience = if is_quick { QUICK_CALL_TIME } else { Duration::MAX };
        let (has_session, worker, interface) = (false, None, PhantomData);
        Self { patience, found, settings, has_session, warnings, source, worker, interface }
    }

    pub fn info(&self) -> &Info {
        &self.found.info
    }

    pub fn name(&self) -> &str {
        &self.found.info.name
    }

    /// A call that every plugin of its kind must answer.
    pub(crate) fn call<T: DeserializeOwned>(
        &mut self,
        method: &str,
        request: &impl Serialize,
        stop: Stop,
    ) -> Result<T, Error> {
        self.try_call(method, request, stop)?
            .ok_or_else(|| self.malformed(format!("it has no method `{method}`")))
    }

    pub(crate) fn try_call<T: DeserializeOwned>(
        &mut self,
        method: &str,
        request: &impl Serialize,
        stop: Stop,
    ) -> Result<Option<T>, Error> {
        match decode(&self.exchange(method, &encode(request), stop)?) {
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
    fn exchange(&mut self, method: &str, arguments: &[u8], stop: Stop) -> Result<Vec<u8>, Error> {
        let (name, limit) = (self.found.info.name.as_str(), stop.within(self.patience));
        let had_session = std::mem::take(&mut self.has_session);
        let worker = self.worker.take().map_or_else(|| self.source.take_worker(limit), Ok);
        let mut worker = worker.map_err(|fault| fault.blame(name, stop))?;
        let reply = worker.call((name, method, arguments), limit);
        if worker.take_printed() {
            self.warnings.add(&printed(name));
        }
        let reply = reply.map_err(|fault| fault.blame(name, stop))?;
        (self.worker, self.has_session) = (Some(worker), had_session);
        Ok(reply)
    }

    pub(crate) fn malformed(&mut self, why: String) -> Error {
        self.retire(Fault::Malformed(one_line(&why)))
    }

    pub(crate) fn bad_request(&self, reason: impl Into<String>) -> Error {
        Error::BadRequest { plugin: self.name().into(), reason: reason.into() }
    }

    fn retire(&mut self, fault: Fault) -> Error {
        (self.worker, self.has_session) = (None, false);
        Error::Faulty { plugin: self.name().into(), fault }
    }
}

/// A clone has a worker of its own and no session, so that the two can run at once.
impl<I: ?Sized> Clone for Handle<I> {
    fn clone(&self) -> Self {
        let Self { found, settings, source, warnings, .. } = self;
        let mut clone =
            Self::new(found.clone(), settings.clone(), source.clone(), warnings.clone());
        clone.patience = self.patience;
        clone
    }
}

impl<I: ?Sized> Drop for Handle<I> {
    fn drop(&mut self) {
        if let Some(worker) = self.worker.take() {
            self.source.put_back(worker);
        }
    }
}
