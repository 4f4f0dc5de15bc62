# What the scripts share. Sourcing this moves to the repository's root.
# shellcheck shell=bash

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
venv=$target/venv

say() { echo "opacert: $*" >&2; }
fail() { say "$@"; exit 1; }
has() { command -v "$1" >/dev/null; }

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

update_package_lists() {
    # One unreachable source fails the update, though the others may hold all that is needed.
    as_root apt-get -qq update >&2 || true
}

# Installs those of the given Debian packages that are missing.
install_packages() {
    local package missing=()
    for package; do
        [ "$(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    has apt-get || return 1
    say "installing ${missing[*]}"
    update_package_lists
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Prints a Python that has the module. The package adds it to Debian's own Python alone, which
# need not be the first on the PATH.
python_with() {
    local module=$1 package=$2 python
    for python in python3 /usr/bin/python3; do
        if "$python" -c "import $module" 2>/dev/null; then
            echo "$python"
            return
        fi
    done
    install_packages "$package" && echo /usr/bin/python3
}

# Makes the Python environment in $venv from a list of requirements, unless it is up to date.
make_venv() {
    cmp -s "$1" "$venv/requirements.txt" && return
    local python
    python=$(python_with ensurepip python3-venv) || fail "the Python tools need python3-venv; install that and run this again"
    say "installing the Python tools in $venv"
    "$python" -m venv "$venv"
    "$venv/bin/python" -m pip install --quiet --requirement "$1"
    cp "$1" "$venv/requirements.txt"
}

# The same profile and packages everywhere, so that HiGHS and burn are built once.
build() {
    cargo build --release --locked --workspace
    say "built $target/release/opacert"
}
