//! Opens a shared library. Only a worker does this.

#![allow(unsafe_code, reason = "loading native code cannot be checked by the compiler")]

use std::{error::Error, path::Path};

use abi_stable::library::{AbiHeaderRef, LibraryError};
use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use opacert_abi::boundary::{Endpoints, LibraryRef, SYMBOL};

/// abi_stable's own loader is avoided: it caches the first library and returns it for every path.
pub(crate) fn endpoints(path: &Path) -> Result<Endpoints, String> {
    // SAFETY: the user chose to run this code, and whatever it does stays within this worker.
    let library = unsafe { Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) }
        .map_err(|why| unopened(&why, path))?;
    // SAFETY: the symbol's address is that of a header, whose magic bytes `upgrade` checks.
    let header = unsafe { library.get::<AbiHeaderRef>(SYMBOL) }
        .map(|symbol| *symbol)
        .map_err(|_| "it is not an opacert plugin (it does not use `opacert_abi::export!`)")?;
    // Endpoints point into the library for as long as the worker lives.
    std::mem::forget(library);
    let root = header
        .upgrade()
        .and_then(|header| header.init_root_module::<LibraryRef>())
        .map_err(mismatch)?;
    Ok(root.endpoints()())
}

fn unopened(error: &libloading::Error, path: &Path) -> String {
    let reason = error.source().unwrap_or(error).to_string();
    let reason = reason.strip_prefix(&format!("{}: ", path.display())).unwrap_or(&reason);
    match reason.split_once(": cannot open shared object file") {
        Some((needed, _)) => format!("it needs {needed}, which is not installed"),
        None => format!("it is not a library that this system can load ({reason})"),
    }
}

/// abi_stable's own account of a mismatch runs to thousands of lines.
fn mismatch(error: LibraryError) -> String {
    let difference = match error {
        LibraryError::IncompatibleVersionNumber { expected_version, actual_version, .. } => {
            format!("version {actual_version}, not {expected_version}")
        }
        _ => "its types are laid out differently".into(),
    };
    format!(
        "it was built for another plugin interface ({difference}); rebuild it against this opacert-abi"
    )
}
