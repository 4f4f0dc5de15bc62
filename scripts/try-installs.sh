#!/bin/bash
# Installs opacert in each way, and uses each copy from another folder with an empty environment.
#   archive [FILE]  that archive, or a new one from scripts/package.sh
#   cargo           `cargo install` of the last commit, which compiles everything again
#   wheel [FILE]    that wheel, or a new one, in a new virtual environment
#   pip             `pip install` of the last commit there, which compiles what CARGO_TARGET_DIR lacks
source "$(dirname "$0")/common.sh"

repository=$PWD
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cp -R examples "$scratch/"

# Runs the installed program, which must end with this exit code and print this text.
expect() {
    local code=$1 words=$2 output status=0
    shift 2
    output=$(cd "$scratch" && env -i "$program" "$@" 2>&1) || status=$?
    [[ $status = "$code" && $output = *"$words"* ]] || fail "opacert $* ended with $status: $output"
}

try_built_ins() {
    local vehicle=examples/cases/paper-vehicle/problem.toml
    expect 0 '"assurance": "exact"' verify $vehicle --delta 1.3 --json --out found
    expect 0 '"result": "valid"' check found/problem.toml found/certificate.json --proof found/proof --json
    expect 1 '"verdict": "not-opaque"' verify $vehicle --delta 0.9 --json
    expect 0 '"verdict": "opaque"' verify examples/models/ode.toml --json
    expect 0 '"learner": "neural"' verify examples/cases/paper-non-polynomial/problem.toml --learner neural --json
}

try_archive() {
    local archive=${1:-$(scripts/package.sh | tail -n 1)} root="$scratch/moved here" solver
    mkdir "$root"
    tar --extract --file "$archive" --directory "$root" --strip-components 1
    program=$root/bin/opacert
    try_built_ins
    [ -z "$(find "$root" -name 'libscip*')" ] || fail "the archive holds SCIP, but not its notices"
    expect 0 'it needs libscip.so.10.0' plugins
    PYTHON=$(python_with pip python3-pip) "$root/bin/fetch-scip.sh"
    for solver in highs scip cbc; do
        expect 0 "$solver" plugins test $solver
    done
    expect 0 '"assurance": "solvers"' check examples/cases/paper-three-dim/{problem.toml,valid-learned.json} \
        --solver scip,cbc --assurance solvers --json
    # The solvers must come from the archive, though this machine has its own.
    if ldd "$root"/plugins/* | grep -E 'lib(scip|Cbc|Coin|blas|gfortran)' | grep '=>' | grep -vF "$root"; then
        fail "those libraries are not the archive's"
    fi
    say "the archive works"
}

try_cargo() {
    scripts/setup.sh --no-build
    # From here cargo reads no .cargo/config.toml of ours, just as it would not for a user.
    (cd "$scratch" && env -u CARGO_TARGET_DIR cargo install --locked --git "file://$repository" --root installed opacert)
    program=$scratch/installed/bin/opacert
    try_built_ins
    say "cargo install works"
}

# Installs this requirement with pip, and uses it from the shell and from Python.
try_python() {
    local environment
    environment=$(mktemp -d -p "$scratch")
    "$(python_with ensurepip python3-venv)" -m venv "$environment"
    (cd "$scratch" && "$environment/bin/pip" install --quiet "$1")
    program=$environment/bin/opacert
    try_built_ins
    (cd "$scratch" && env -i "$environment/bin/python" -) <<'END'
import opacert

result = opacert.verify("examples/cases/paper-vehicle/problem.toml")
assert (result.verdict, result.assurance) == ("opaque", "exact") and result.solvers, result.json
print(result, "cross-checked by", *result.solvers)
END
    say "pip install $1 works"
}

try_wheel() {
    [ -n "$1" ] || "$(python_with pip python3-pip)" -m pip wheel --quiet --no-deps --wheel-dir "$scratch/wheels" .
    try_python "$(realpath "${1:-$(echo "$scratch"/wheels/*.whl)}")"
}

case "${1:-}" in
    archive) try_archive "${2:-}" ;;
    cargo) try_cargo ;;
    wheel) try_wheel "${2:-}" ;;
    pip) try_python "git+file://$repository" ;;
    "") try_archive ""; try_cargo; try_wheel ""; try_python "git+file://$repository" ;;
    *) fail "usage: scripts/try-installs.sh [archive [FILE] | cargo | wheel [FILE] | pip]" ;;
esac
