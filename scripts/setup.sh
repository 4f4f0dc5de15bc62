#!/bin/bash
# Installs what is missing, fetches SCIP, and builds target/release/opacert with its plugins.
# With --no-build it stops before the long build, as is enough for `cargo install`.
source "$(dirname "$0")/common.sh"

case "$*" in
    "" | --no-build) ;;
    *) fail "usage: scripts/setup.sh [--no-build]" ;;
esac
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

check_rust() {
    local needed program found
    needed=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
    for program in cargo rustc; do
        has $program || fail "$program is not on the PATH; install Rust $needed or newer"
        found=$($program --version | cut -d' ' -f2) || fail "$program does not run; install Rust $needed or newer"
        printf '%s\n' "$needed" "$found" | sort --version-sort --check=quiet ||
            fail "$(command -v $program) is version $found; install Rust $needed or newer, as with \`rustup update\`"
    done
}

# Links a program that uses this C function, with these flags, and runs it.
links() {
    local function=$1
    shift
    echo "void $function(void); void (*volatile used)(void) = $function; int main(void) { return !used; }" >"$scratch/probe.c"
    cc "$scratch/probe.c" "$@" -o "$scratch/probe" && "$scratch/probe"
}

has_cbc() { links Cbc_getVersion -lCbcSolver 2>/dev/null; }
has_scip() { links SCIPversion "$target/native/libscip.so.10.0" -Wl,--disable-new-dtags,-rpath,"$target/native" 2>/dev/null; }

# Tries what the build needs a Debian package for. A file's name would not tell whether it works.
probe() {
    case $1 in
        g++)
            echo '#include <iostream>
                  int main() { std::cout << ""; }' | ${CXX:-c++} -x c++ - -o "$scratch/probe" && "$scratch/probe"
            ;;
        make) echo 'all:;' | make --file - ;;
        cmake) rm -rf "$scratch/cmake" && cmake -S scripts/probe -B "$scratch/cmake" ;;
        libclang-dev)
            # With --workspace, the long build reuses all that this compiles.
            cargo clean --quiet --release --locked --package opacert-probe &&
                cargo test --quiet --release --locked --workspace --test bindings
            ;;
        zlib1g-dev)
            # CBC's crate links whatever pkg-config names, and Debian's CBC names -lz without depending on it.
            local flags
            read -ra flags < <(pkg-config --libs cbc) || return 0
            links Cbc_getVersion "${flags[@]}"
            ;;
    esac
}

# Sets `lacking` to those of the packages whose probe fails.
find_lacking() {
    local package
    lacking=()
    for package; do
        probe "$package" >"$scratch/$package.log" 2>&1 || lacking+=("$package")
    done
}

install_build_tools() {
    local package
    say "trying the build tools"
    # In two rounds, since the later probes fail for want of a compiler too.
    find_lacking g++ make
    install_packages "${lacking[@]}" || true
    find_lacking g++ make cmake libclang-dev zlib1g-dev
    if install_packages "${lacking[@]}"; then find_lacking "${lacking[@]}"; fi
    for package in "${lacking[@]}"; do
        say "the trial of $package ended with:"
        tail -n 12 "$scratch/$package.log" | sed 's/^/    /' >&2
    done
    [ ${#lacking[@]} = 0 ] || fail "the build needs ${lacking[*]} (as Debian names them); install or mend that and run this again"
}

install_cbc() {
    has_cbc || install_packages coinor-libcbc-dev zlib1g-dev || {
        say "CBC could not be installed; all but the solver \`cbc\` will work"
        # It remembers the flags of a CBC that has since been removed.
        cargo clean --quiet --release --locked --package coin_cbc_sys
    }
}

# The plugin looks for SCIP in target/native.
install_scip() {
    local python
    has_scip || {
        [ "$(uname -sm)" = "Linux x86_64" ] && python=$(python_with pip python3-pip) &&
            PYTHON=$python scripts/fetch-scip.sh "$target/native" && has_scip
    } || say "SCIP could not be fetched and loaded; all but the solver \`scip\` will work"
}

check_rust
# First, so that a registry that is out of reach is not taken for a missing tool.
cargo fetch --quiet --locked --target host-tuple || fail "cargo could not download the crates"
install_cbc
install_build_tools
install_scip
[ $# != 0 ] || build
