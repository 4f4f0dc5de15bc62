#!/bin/bash
# Builds target/opacert-VERSION-MACHINE.tar.gz: the program, every plugin, HiGHS, CBC and a script that
# fetches SCIP, whose library holds other works on terms that its publisher does not state.
# It runs from any folder, on a Linux whose glibc is no older than this one's.
# With --no-build it packs what is already in target/release.
source "$(dirname "$0")/common.sh"

case "$*" in
    "" | --no-build) ;;
    *) fail "usage: scripts/package.sh [--no-build]" ;;
esac
has dpkg-query || fail "the archive takes its notices from Debian's packages, so it is built on Debian or Ubuntu"
has git || install_packages git || fail "the archive needs git; install that and run this again"
has python3 || install_packages python3 || fail "the archive needs python3; install that and run this again"
[ $# != 0 ] || scripts/setup.sh
name=opacert-$("$target/release/opacert" --version | cut -d' ' -f2)-linux-$(uname -m)
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
root=$scratch/$name
scripts/lay-out.sh "$root"
[ -e "$root/licenses/sources.txt" ] || fail "the archive needs CBC, from Debian's packages"
cp scripts/fetch-scip.sh "$root/bin/"
git ls-files -z -- '*.md' 'LICENSE-*' docs examples | xargs -0 cp --parents --target-directory "$root"

tar --create --gzip --owner 0 --group 0 --file "$scratch/archive" --directory "$scratch" "$name"
mv "$scratch/archive" "$target/$name.tar.gz"
echo "$target/$name.tar.gz"
