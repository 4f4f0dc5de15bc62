#!/bin/bash
# Sets up, then runs every test with all three solvers. With arguments, it only passes them to `cargo test`.
source "$(dirname "$0")/common.sh"

scripts/setup.sh --no-build
make_venv scripts/requirements.txt
# Outside judges: two MILP programs read our exports, and a browser draws our reports.
judges=()
has cbc || judges+=(coinor-cbc)
has glpsol || judges+=(glpk-utils)
has chromium || judges+=(chromium fonts-dejavu-core)
install_packages "${judges[@]}" || fail "the tests need ${judges[*]}; install that and run this again"

build
status=0
PATH=$venv/bin:$PATH cargo test --release --locked --workspace --no-fail-fast "$@" || status=$?
[ $# != 0 ] || scripts/test-python.sh
exit $status
