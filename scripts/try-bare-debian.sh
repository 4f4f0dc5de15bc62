#!/bin/bash
# Runs the README's commands on the last commit, in a new Debian root that is then thrown away.
#   probes  only the set-up, up to a successful bindgen and link (minutes)
#   first   the first command, which builds everything and verifies an example
#   all     then the second, which runs the tests (the default)
# The root gets this machine's Debian sources, Rust, proxies and certificates, and no other tool of it.
source "$(dirname "$0")/common.sh"

mapfile -t readme < <(git show HEAD:README.md | awk '/^## / { exit } /^```/ { inside = ($0 == "```sh"); next } inside')
[ ${#readme[@]} = 2 ] || fail "the README should open with two commands, not ${#readme[@]}"
case "$*" in
    probes) commands=("scripts/setup.sh --no-build") ;;
    first) commands=("${readme[0]}") ;;
    all | "") commands=("${readme[@]}") ;;
    *) fail "usage: scripts/try-bare-debian.sh [probes | first | all]" ;;
esac
has mmdebstrap || install_packages mmdebstrap || fail "this needs mmdebstrap, and so Debian"

scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
# What is copied over the new root.
files=$scratch/files
mkdir -p "$files"/{opacert,root/.cargo,usr/local/share}

update_package_lists
# shellcheck disable=SC2016 # These are apt's placeholders.
apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Origin: Debian' 'Identifier: Packages' |
    sort -u >"$scratch/sources.list"
[ -s "$scratch/sources.list" ] || fail "this machine has no Debian source"
apt-config dump Acquire::http Acquire::https >"$scratch/apt.conf"

copy_if_present() { [ ! -e "$1" ] || { mkdir -p "$(dirname "$files/$2")" && cp -RL "$1" "$files/$2"; }; }
copy_if_present /usr/local/share/ca-certificates usr/local/share/ca-certificates
copy_if_present "${SSL_CERT_FILE:-/etc/ssl/certs/ca-certificates.crt}" etc/ssl/outside.crt
copy_if_present /etc/hosts etc/hosts
copy_if_present /etc/pip.conf etc/pip.conf
copy_if_present "${XDG_CONFIG_HOME:-$HOME/.config}/pip/pip.conf" root/.config/pip/pip.conf
copy_if_present "${CARGO_HOME:-$HOME/.cargo}/config.toml" root/.cargo/config.toml
git archive HEAD | tar --extract --directory "$files/opacert"

{
    echo 'set -e'
    env -0 | { grep -zEi '^((https?|all|no)_proxy|PIP_(INDEX_URL|EXTRA_INDEX_URL|TRUSTED_HOST|DEFAULT_TIMEOUT)|CARGO_BUILD_JOBS)=' || true; } |
        while IFS= read -rd '' setting; do echo "export ${setting@Q}"; done
    echo 'export {SSL_CERT_FILE,PIP_CERT,CARGO_HTTP_CAINFO}=/etc/ssl/outside.crt HOME=/root LANG=C.UTF-8'
    echo 'export PATH=/opt/python/bin:/opt/rust/bin:/usr/sbin:/usr/bin:/sbin:/bin'
    echo 'cd /opacert'
    # `set -e` would not notice that the left side of `a && b` failed.
    for command in "${commands[@]}"; do echo "echo '\$' ${command@Q}; bash -c ${command@Q}"; done
} >"$files/run.sh"

# What the README asks for, and three traps: a library that is named like libclang, pkg-config
# without zlib, and a first Python that has no pip and can gain none from a package.
packages=gcc,libc6-dev,python3,ca-certificates,libclang-cpp14,pkg-config
sysroot=$(rustc --print sysroot)
# shellcheck disable=SC2016 # mmdebstrap gives each hook the root as $1.
as_root mmdebstrap --variant=apt --include="$packages" --aptopt="$scratch/apt.conf" \
    --customize-hook="cp -R ${files@Q}/. \"\$1\"" \
    --customize-hook="mkdir \"\$1/opt/rust\" && cp -R ${sysroot@Q}/bin ${sysroot@Q}/lib \"\$1/opt/rust\"" \
    --customize-hook='chroot "$1" python3 -m venv --without-pip /opt/python && rm -r "$1"/var/lib/apt/lists/*' \
    --customize-hook='chroot "$1" env -i /bin/bash /run.sh' \
    "$(source /etc/os-release && echo "$VERSION_CODENAME")" /dev/null "$scratch/sources.list" 2>&1 |
    tee "$scratch/log" || fail "the commands failed in a bare Debian"

if grep -E '^opacert: .* could not be' "$scratch/log"; then fail "a solver was left out in a bare Debian"; fi
[ "$*" = probes ] || grep -q '^opaque at δ = 1$' "$scratch/log" || fail "the first command gave no verdict"
say "the commands work in a bare Debian"
