//! The worker's side: answers calls until the host goes away.

use std::{
    collections::HashMap,
    env,
    fs::File,
    io::{self, Read, Write},
    os::{fd::AsFd, unix::net::UnixStream},
    path::Path,
    process,
    sync::mpsc::{self, Sender},
    thread,
};

use opacert_abi::{
    boundary::{BuiltIn, EndpointBox, inventory},
    wire::{self, Description, Reply, decode, encode},
};
use rustix::process::{Signal, getpid, kill_process_group};

use crate::load;

/// Set in a worker: the path of its library, or nothing for the built-in plugins.
pub(crate) const WORKER_VARIABLE: &str = "OPACERT_WORKER";

/// A worker's first message: its plugins, or why the library did not load.
pub(crate) type Greeting = Result<Vec<Description>, String>;

/// A plugin's name, a method and the encoded arguments.
pub(crate) type Request<'a> = (&'a str, &'a str, &'a [u8]);

/// Call this first in `main`. In a process that a [`Host`](crate::Host) started as a worker it
/// never returns; in any other it does nothing.
pub fn serve_if_worker() {
    if let Some(library) = env::var_os(WORKER_VARIABLE) {
        if let Err(why) = serve(Some(Path::new(&library)).filter(|_| !library.is_empty())) {
            // A host that has gone is the usual way for a worker to end.
            if why.kind() != io::ErrorKind::BrokenPipe {
                eprintln!(
                    "a plugin worker ({WORKER_VARIABLE} is set) cannot reach its host: {why}"
                );
            }
        }
        process::exit(4);
    }
}

/// A message with its length in front.
pub(crate) fn frame(message: &[u8]) -> Vec<u8> {
    [&(message.len() as u64).to_le_bytes(), message].concat()
}

pub(crate) fn built_in_endpoints() -> Vec<EndpointBox> {
    inventory::iter::<BuiltIn>.into_iter().map(|built_in| built_in.0()).collect()
}

pub(crate) fn describe(endpoint: &mut EndpointBox) -> Result<Description, String> {
    match decode(&endpoint.call(wire::DESCRIBE.into(), [].as_slice().into()))? {
        Reply::Done(description) => Ok(description),
        Reply::Panicked(why) | Reply::Refused(why) => {
            Err(format!("it failed to describe itself: {why}"))
        }
        Reply::Unsupported => Err("it does not describe itself".into()),
    }
}

fn serve(library: Option<&Path>) -> io::Result<()> {
    // The host's socket arrives as standard input. Move it out of a plugin's reach.
    let mut socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    socket.peer_addr()?;
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    let (sender, requests) = mpsc::channel();
    let incoming = socket.try_clone()?;
    thread::Builder::new().spawn(move || listen(incoming, &sender))?;

    let mut plugins = HashMap::new();
    let greeting: Greeting = library
        .map_or_else(|| Ok(built_in_endpoints()), |path| load::endpoints(path).map(Vec::from))
        .and_then(|endpoints| {
            let enrol = |mut endpoint| {
                let description = describe(&mut endpoint)?;
                plugins.insert(description.info.name.clone(), endpoint);
                Ok(description)
            };
            endpoints.into_iter().map(enrol).collect()
        });
    socket.write_all(&frame(&encode(&greeting)))?;

    for request in requests {
        let (plugin, method, arguments): Request = decode(&request).map_err(io::Error::other)?;
        let reply = match plugins.get_mut(plugin) {
            Some(endpoint) => endpoint.call(method.into(), arguments.into()).into_vec(),
            None => encode(&Reply::<()>::Unsupported),
        };
        socket.write_all(&frame(&reply))?;
    }
    Ok(())
}

/// Reads on a thread of its own, so that it sees the host die even while a plugin hangs.
fn listen(mut socket: UnixStream, requests: &Sender<Vec<u8>>) {
    while read_frame(&mut socket).is_ok_and(|request| requests.send(request).is_ok()) {}
    // The worker leads its own group, so this also ends whatever the plugin started.
    let _ = kill_process_group(getpid(), Signal::KILL);
    process::exit(4);
}

fn read_frame(socket: &mut UnixStream) -> io::Result<Vec<u8>> {
    let mut length = [0; 8];
    socket.read_exact(&mut length)?;
    let mut message = vec![0; u64::from_le_bytes(length) as usize];
    socket.read_exact(&mut message)?;
    Ok(message)
}
