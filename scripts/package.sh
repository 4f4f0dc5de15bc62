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
mkdir -p "$root"/{bin,plugins,native,licenses}

# The libraries that a plugin loads, but for those that every Linux has.
libraries_of() {
    ldd "$1" | awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so/ { print $1, $3 }'
}

# Debian keeps each package's notice in one file, which may refer to the common licence texts.
copy_notice_of() {
    local file package
    file=$(realpath "$1")
    package=$(dpkg-query --search "*${file#/usr}" | head -n 1 | cut -d: -f1) ||
        fail "$file is from no Debian package, so its licence is unknown"
    cp "/usr/share/doc/$package/copyright" "$root/licenses/$package.txt"
    dpkg-query -Wf '${Package}: apt-get source ${source:Package}=${source:Version}\n' "$package" \
        >>"$root/licenses/sources.txt"
}

cp "$target/release/opacert" "$root/bin/"
cp "$target"/release/libopacert_solver_{highs,scip,cbc}.so "$root/plugins/"
for solver in highs cbc; do
    while read -r library path; do
        [ -e "$path" ] || fail "the solver \`$solver\` needs $library, which is not installed"
        [ ! -e "$root/native/$library" ] || continue
        cp "$path" "$root/native/$library"
        copy_notice_of "$path"
    done < <(libraries_of "$target/release/libopacert_solver_$solver.so")
done
strip "$root"/bin/* "$root"/plugins/*
cp scripts/fetch-scip.sh "$root/bin/"

sort -u -o "$root/licenses/sources.txt"{,}
cp -RL /usr/share/common-licenses "$root/licenses/common"
python3 scripts/crates.py notices >"$root/licenses/crates.txt"
git ls-files -z -- '*.md' 'LICENSE-*' docs examples | xargs -0 cp --parents --target-directory "$root"

tar --create --gzip --owner 0 --group 0 --file "$scratch/archive" --directory "$scratch" "$name"
mv "$scratch/archive" "$target/$name.tar.gz"
echo "$target/$name.tar.gz"
