#!/bin/bash
# Fetches SCIP into FOLDER, by default the `native` folder of the archive that this script lies in.
# SCIP's makers publish it inside their Python package, so this needs pip. PYTHON names the Python.
set -euo pipefail

# Holds SCIP 10.0.2, the version that the russcip crate is written for.
wheel="pyscipopt==6.3.0 --hash=sha256:6e3931d84f51cb1ca6646eea900012c5455af124774221318fecd731c79c80ca"
folder=${1:-$(dirname "$(realpath "$0")")/../native}
python=${PYTHON:-python3}

fail() { echo "opacert: $*" >&2; exit 1; }
[ "$(uname -sm)" = "Linux x86_64" ] || fail "SCIP is fetched only for x86-64; put a build of SCIP 10.0 at $folder/libscip.so.10.0"
"$python" -c 'import pip' 2>/dev/null || fail "$python has no pip; install python3-pip, or set PYTHON to a Python that has it"

download=$(mktemp -d)
trap 'rm -r "$download"' EXIT
echo "opacert: fetching SCIP" >&2
echo "$wheel" >"$download/requirements.txt"
"$python" -m pip download --quiet --no-deps --only-binary=:all: --require-hashes \
    --python-version 3.11 --platform manylinux_2_28_x86_64 \
    --requirement "$download/requirements.txt" --dest "$download"
"$python" -m zipfile --extract "$download"/*.whl "$download/wheel"
mkdir -p "$folder"
cp "$download"/wheel/pyscipopt.libs/* "$folder/"
cp "$download"/wheel/*.dist-info/licenses/LICENSE "$folder/LICENSE-PySCIPOpt"
ln -sf "$(basename "$download"/wheel/pyscipopt.libs/libscip-*)" "$folder/libscip.so.10.0"
