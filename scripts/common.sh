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

# Installs those of the given Debian packages that are missing.
install_packages() {
    local package missing=()
    for package; do
        [ "$(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    has apt-get || return 1
    say "installing ${missing[*]}"
    # One unreachable source fails the update, though the others may hold all that is needed.
    as_root apt-get -qq update || true
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Makes the Python environment in $venv from a list of requirements, unless it is up to date.
make_venv() {
    cmp -s "$1" "$venv/requirements.txt" && return
    python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
    say "installing the Python tools in $venv"
    python3 -m venv "$venv"
    "$venv/bin/python" -m pip install --quiet --requirement "$1"
    cp "$1" "$venv/requirements.txt"
}
