#!/bin/bash
# Installs what is missing, fetches SCIP, and builds target/release/opacert with its plugins.
# With --no-build it stops before the build, as is enough for `cargo install`.
source "$(dirname "$0")/common.sh"

has_libclang() {
    [ -n "${LIBCLANG_PATH:-}" ] || compgen -G '/usr/lib*/libclang.so*' >/dev/null ||
        compgen -G '/usr/lib*/*/libclang*.so*' >/dev/null || compgen -G '/usr/lib*/llvm*/lib*/libclang.so*' >/dev/null
}

# HiGHS is compiled from source, and its bindings are generated.
install_build_tools() {
    local needed=()
    has c++ || needed+=(g++)
    has make || needed+=(make)
    has cmake || needed+=(cmake)
    has_libclang || needed+=(libclang-dev)
    install_packages "${needed[@]}" || fail "the build needs ${needed[*]}; install that and run this again"
}

has_cbc() { [ -e "$(cc -print-file-name=libCbcSolver.so)" ]; }

# SCIP's makers publish it inside their Python package. The plugin looks for it in target/native.
fetch_scip() {
    [ ! -e "$target/native/libscip.so.10.0" ] || return 0
    [ "$(uname -sm)" = "Linux x86_64" ] || return 1
    python3 -m pip --version >/dev/null 2>&1 || install_packages python3-pip || return 1
    local download=$target/scip
    say "fetching SCIP"
    python3 -m pip download --quiet --no-deps --only-binary=:all: --require-hashes \
        --python-version 3.11 --platform manylinux_2_28_x86_64 \
        --requirement scripts/scip-wheel.txt --dest "$download" &&
        python3 -m zipfile --extract "$download"/*.whl "$download/wheel" &&
        mkdir -p "$target/native" &&
        cp "$download"/wheel/pyscipopt.libs/* "$target/native/" &&
        cp "$download"/wheel/*.dist-info/licenses/LICENSE "$target/native/LICENSE-PySCIPOpt" &&
        (cd "$target/native" && ln -s libscip-*.so.10.0 libscip.so.10.0) &&
        rm -r "$download"
}

case "$*" in
    "" | --no-build) ;;
    *) fail "usage: scripts/setup.sh [--no-build]" ;;
esac
has cargo || fail "cargo is not on the PATH; install Rust 1.95 or newer"
install_build_tools
has_cbc || install_packages coinor-libcbc-dev ||
    say "CBC could not be installed; all but the solver \`cbc\` will work"
fetch_scip || say "SCIP could not be fetched; all but the solver \`scip\` will work"
if [ $# = 0 ]; then
    cargo build --release --locked --workspace
    say "built $target/release/opacert"
fi
