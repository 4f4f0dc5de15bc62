#!/bin/bash
# Measures how time and memory grow with the size of the input. See `benchmarks/large.sh --help`.
PYTHONPATH=$(dirname "$0") exec python3 -B -m large "$@"
