use std::{env, path::PathBuf};

/// The system's headers that HiGHS's own include, and a function to call.
const HEADER: &str = "#include <stdint.h>\n#include <inttypes.h>";

fn main() {
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    bindgen::builder()
        .header_contents("probe.h", HEADER)
        .allowlist_function("imaxabs")
        .generate()
        .expect("libclang reads the system's headers")
        .write_to_file(folder.join("bindings.rs"))
        .expect("the build folder is writable");
    println!("cargo::rerun-if-changed=build.rs");
}
