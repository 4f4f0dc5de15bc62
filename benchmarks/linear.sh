#!/bin/bash
# Decides linear plants either side of their thresholds. See `benchmarks/linear.sh --help`.
source "$(dirname "$0")/../scripts/common.sh"

venv=$target/linear-venv
make_venv benchmarks/linear/requirements.txt
PYTHONPATH=benchmarks OMP_NUM_THREADS=1 exec "$venv/bin/python" -B -m linear "$@"
