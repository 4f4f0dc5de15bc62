//! The host's side of one worker process.

use std::{
    env,
    ffi::OsString,
    io::{self, ErrorKind, Read, Write},
    os::{
        fd::OwnedFd,
        unix::{net::UnixStream, process::CommandExt},
    },
    path::Path,
    process::{Child, Command},
    time::Duration,
};

use opacert_abi::wire::{decode, encode};
use rustix::process::{Pid, Signal, kill_process_group};

use crate::{
    Fault, Stop,
    serve::{Greeting, Request, WORKER_VARIABLE, frame},
};

/// How often a wait looks at its stop. An answer ends the wait at once.
const TICK: Duration = Duration::from_millis(10);
/// Loading takes milliseconds. This allows for a cold disk on a busy machine.
const LOAD_TIME: Duration = Duration::from_secs(20);
/// Far above any certificate or solution; it keeps a runaway plugin from filling the host's memory.
const MOST_REPLY_BYTES: u64 = 1 << 28;
/// Without these glibc hands each large tensor back to the system, which slows training by half or more.
const ALLOCATOR_SETTINGS: [(&str, &str); 2] =
    [("MALLOC_TRIM_THRESHOLD_", "268435456"), ("MALLOC_MMAP_THRESHOLD_", "33554432")];

/// How to start a worker: the running program, which must call [`serve_if_worker`](crate::serve_if_worker).
#[derive(Clone, Debug)]
pub struct Launcher {
    arguments: Vec<OsString>,
}

impl Launcher {
    /// The running program, started again.
    pub fn this_program() -> Self {
        Self { arguments: Vec::new() }
    }

    /// For a test binary, which has no `main` of its own: the full name of a `#[test]` that calls
    /// `serve_if_worker`. [`test_launcher!`](crate::test_launcher) writes both.
    pub fn this_test(name: &str) -> Self {
        Self { arguments: vec!["--include-ignored".into(), "--exact".into(), name.into()] }
    }

    fn command(&self) -> io::Result<Command> {
        if env::var_os(WORKER_VARIABLE).is_some() {
            return Err(io::Error::other(
                "the program must call `serve_if_worker` at the top of `main`",
            ));
        }
        let mut command = Command::new(env::current_exe()?);
        command.args(&self.arguments).envs(ALLOCATOR_SETTINGS);
        Ok(command)
    }
}

/// At the root of a test binary, defines `fn launcher() -> Launcher` and the test that it starts.
#[macro_export]
macro_rules! test_launcher {
    () => {
        #[test]
        #[ignore = "the entry point of plugin workers"]
        fn plugin_worker() {
            $crate::serve_if_worker();
        }

        fn launcher() -> $crate::Launcher {
            $crate::Launcher::this_test("plugin_worker")
        }
    };
}

/// Dropping it kills the process and all that it started.
pub(crate) struct Worker {
    child: Child,
    socket: UnixStream,
    stdout: UnixStream,
    printed: bool,
}

impl Worker {
    /// Starts a worker for a library, or for the built-in plugins, and waits for its greeting.
    pub fn start(
        launcher: &Launcher,
        library: Option<&Path>,
        stop: Stop,
    ) -> Result<(Self, Greeting), Fault> {
        require_time(stop)?;
        let mut worker =
            Self::spawn(launcher, library).map_err(|why| Fault::NotStarted(why.to_string()))?;
        let greeting =
            decode(&worker.receive(stop.within(LOAD_TIME))?).map_err(Fault::Malformed)?;
        // So far it may have been the launcher that printed.
        worker.take_printed();
        Ok((worker, greeting))
    }

    fn spawn(launcher: &Launcher, library: Option<&Path>) -> io::Result<Self> {
        let (socket, their_socket) = UnixStream::pair()?;
        let (stdout, their_stdout) = UnixStream::pair()?;
        socket.set_read_timeout(Some(TICK))?;
        socket.set_write_timeout(Some(TICK))?;
        stdout.set_nonblocking(true)?;
        let child = launcher
            .command()?
            .env(WORKER_VARIABLE, library.unwrap_or(Path::new("")))
            .stdin(OwnedFd::from(their_socket))
            .stdout(OwnedFd::from(their_stdout))
            // Ctrl-C then reaches the host alone, and one signal ends a plugin's own children.
            .process_group(0)
            .spawn()?;
        Ok(Self { child, socket, stdout, printed: false })
    }

    pub fn call(&mut self, request: Request, stop: Stop) -> Result<Vec<u8>, Fault> {
        let message = frame(&encode(&request));
        self.transfer(message.len(), stop, |socket, sent| socket.write(&message[sent..]))?;
        self.receive(stop)
    }

    /// Whether it has printed to standard output since this was last asked.
    pub fn take_printed(&mut self) -> bool {
        std::mem::take(&mut self.printed)
    }

    pub fn is_alive(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    fn receive(&mut self, stop: Stop) -> Result<Vec<u8>, Fault> {
        let mut length = [0; 8];
        self.transfer(length.len(), stop, |socket, got| socket.read(&mut length[got..]))?;
        let length = u64::from_le_bytes(length);
        if length > MOST_REPLY_BYTES {
            return Err(Fault::Malformed(format!(
                "{length} bytes, and the limit is {MOST_REPLY_BYTES}"
            )));
        }
        let mut reply = vec![0; length as usize];
        self.transfer(reply.len(), stop, |socket, got| socket.read(&mut reply[got..]))?;
        self.discard_output();
        Ok(reply)
    }

    /// Moves `total` bytes by repeating `step`, which is told how many have been moved.
    fn transfer(
        &mut self,
        total: usize,
        stop: Stop,
        mut step: impl FnMut(&mut UnixStream, usize) -> io::Result<usize>,
    ) -> Result<(), Fault> {
        let mut moved = 0;
        while moved < total {
            require_time(stop)?;
            match step(&mut self.socket, moved).map_err(|why| why.kind()) {
                Ok(count @ 1..) => moved += count,
                Err(ErrorKind::WouldBlock | ErrorKind::Interrupted) if self.is_alive() => {
                    self.discard_output()
                }
                _ => return Err(Fault::Crashed(self.kill())),
            }
        }
        Ok(())
    }

    fn discard_output(&mut self) {
        /// More than a socket buffers, yet bounded, so that endless printing cannot delay a deadline.
        const MOST_BYTES: u64 = 1 << 20;
        let mut output = (&self.stdout).take(MOST_BYTES);
        // It ends with `WouldBlock` once all has been read.
        let _ = io::copy(&mut output, &mut io::sink());
        self.printed |= output.limit() < MOST_BYTES;
    }

    /// Returns how the process ended.
    fn kill(&mut self) -> String {
        // The only error is that nothing is left to kill.
        let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        let _ = self.child.kill();
        self.child.wait().map_or_else(|why| why.to_string(), |status| status.to_string())
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.kill();
    }
}

fn require_time(stop: Stop) -> Result<(), Fault> {
    if stop.is_due() { Err(Fault::Overran) } else { Ok(()) }
}
