#!/bin/bash
# Builds opacert, installs its peers, and runs them side by side. See `benchmarks/run.sh --help`.
source "$(dirname "$0")/../scripts/common.sh"

scripts/setup.sh --no-build
has cbc || install_packages coinor-cbc || fail "the benchmark needs the cbc program"
venv=$target/benchmark-venv
make_venv benchmarks/requirements.txt
build
exec "$venv/bin/python" -B benchmarks/run.py --build "$target/release" "$@"
