#!/bin/bash
# Checks the format and lints of all Rust, Python and shell code, and two facts about the build.
source "$(dirname "$0")/common.sh"

scripts/setup.sh --no-build
has git || install_packages git || fail "the lints need git; install that and run this again"
for tool in fmt clippy; do
    cargo $tool --version >/dev/null || fail "the lints need \`cargo $tool\`; \`rustup component add rustfmt clippy\` installs it"
done
make_venv scripts/requirements.txt
PATH=$venv/bin:$PATH

tracked() { git ls-files --cached --others --exclude-standard -- "$@"; }
mapfile -t shell < <(tracked '*.sh' .ci/run)
mapfile -t python < <(tracked '*.py' '*.ipynb' python/launcher)
mapfile -t typed < <(tracked '*.py' ':!:tests/*' ':!:*/tests/*' ':!:python/opacert/*')

cargo fmt --all --check
shellcheck --external-sources --source-path=SCRIPTDIR "${shell[@]}"
ruff check --cache-dir "$target/ruff" "${python[@]}"
ruff format --check --cache-dir "$target/ruff" "${python[@]}"
# One at a time, since scripts in different folders may share a name.
for script in "${typed[@]}"; do
    mypy --cache-dir "$target/mypy" --disallow-untyped-defs --ignore-missing-imports --no-error-summary "$script"
done
mypy --cache-dir "$target/mypy" --strict --ignore-missing-imports --no-error-summary python/opacert
python scripts/crates.py check
python scripts/layers.py

# In the release profile clippy reuses the set-up's build of HiGHS.
cargo clippy --release --locked --workspace --all-targets -- -D warnings
for crate in examples/plugin tests/first-interface; do
    cp Cargo.lock "$crate/"
    (cd "$crate" && cargo fmt --check && cargo clippy --offline --target-dir "$target/outside" -- -D warnings)
done
cd tests/released/learner
tar --extract --file crates.tar.gz
cargo fmt --check
cargo clippy --locked --no-deps --target-dir "$target/outside" -- -D warnings
