#!/bin/bash
# Copies what is built into FOLDER, as the archive and the wheel hold it: bin, plugins, native, licenses.
# CBC comes along if Debian's packages can tell its licences. Otherwise its plugin looks in the system.
source "$(dirname "$0")/common.sh"

[[ $# = 1 && $1 = /* ]] || fail "usage: scripts/lay-out.sh FOLDER, with an absolute path"
root=$1
mkdir -p "$root"/{bin,plugins,native,licenses}

# The libraries that a plugin loads, but for those that every Linux has.
libraries_of() {
    ldd "$1" | awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so/ { print $1, $3 }'
}

package_of() {
    local file
    file=$(realpath -e "$1") && dpkg-query --search "*${file#/usr}" | head -n 1 | cut -d: -f1
}

# All of a solver's libraries or none. Debian keeps each package's notice in one file, which may
# refer to the common licence texts.
copy_libraries_of() {
    local library path package
    local -A paths=() packages=()
    while read -r library path; do
        package=$(package_of "$path" 2>/dev/null) || {
            say "the solver \`$1\` is not packed: it needs $library, which no Debian package has installed"
            return 0
        }
        paths[$library]=$path packages[$package]=
    done < <(libraries_of "$target/release/libopacert_solver_$1.so")
    for library in "${!paths[@]}"; do cp "${paths[$library]}" "$root/native/$library"; done
    for package in "${!packages[@]}"; do
        cp "/usr/share/doc/$package/copyright" "$root/licenses/$package.txt"
        dpkg-query -Wf '${Package}: apt-get source ${source:Package}=${source:Version}\n' "$package" \
            >>"$root/licenses/sources.txt"
    done
}

cp "$target/release/opacert" "$root/bin/"
cp "$target"/release/libopacert_solver_{highs,scip,cbc}.so "$root/plugins/"
strip "$root"/bin/* "$root"/plugins/*
copy_libraries_of highs
copy_libraries_of cbc
if [ -e "$root/licenses/sources.txt" ]; then
    sort -u -o "$root/licenses/sources.txt"{,}
    cp -RL /usr/share/common-licenses "$root/licenses/common"
fi
"${PYTHON:-python3}" scripts/crates.py notices >"$root/licenses/crates.txt"
