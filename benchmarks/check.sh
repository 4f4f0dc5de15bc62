#!/bin/bash
# Tests the scoreboard, then runs its quick part on the release build.
source "$(dirname "$0")/../scripts/common.sh"

PYTHONPATH=benchmarks python3 -B -m unittest discover --start-directory benchmarks/tests
# Each of these runs takes about a hundredth of this time-out, so no verdict is lost to a slow machine.
benchmarks/scoreboard.sh --quick --fail-on-lost --timeout 60
