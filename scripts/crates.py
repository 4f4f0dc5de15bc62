"""Facts about the outside crates that the build uses. layers.py checks our own, and their cycles.

check    fails if a crate other than scip-sys reads DOCS_RS, or if testing would rebuild a crate
notices  prints the licence texts of the crates that are linked into the program and its plugins
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

LICENCE_FILES = ("licen", "copying", "copyright", "notice", "unlicense", "third_party_notices")

Package = dict[str, Any]


def cargo(*arguments: str) -> str:
    command = ["cargo", *arguments, "--locked"]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def built(edges: str) -> set[tuple[str, str, str]]:
    """Name, version and features of each crate. Unlike the lock file, this has no unused ones."""
    tree = cargo("tree", "--workspace", "--prefix=none", f"--edges={edges}", "--format={p}|{f}")
    lines = (line.removesuffix(" (*)").split("|") for line in tree.splitlines() if line)
    return {(crate.split()[0], crate.split()[1][1:], features) for crate, features in lines}


def outside_packages(edges: str) -> list[Package]:
    used = {(name, version) for name, version, _ in built(edges)}
    metadata = json.loads(cargo("metadata", "--format-version=1", "--filter-platform=host-tuple"))
    return [p for p in metadata["packages"] if p["source"] and (p["name"], p["version"]) in used]


def folder(package: Package) -> Path:
    return Path(package["manifest_path"]).parent


def check() -> None:
    readers = [
        package["name"]
        for package in outside_packages("normal,build,dev")
        if any(b"DOCS_RS" in source.read_bytes() for source in folder(package).rglob("*.rs"))
    ]
    if readers != ["scip-sys"]:
        sys.exit(f".cargo/config.toml sets DOCS_RS for scip-sys alone, but {readers} read it")
    if changed := built("normal,build") - built("normal,build,dev"):
        sys.exit(f"a dev-dependency adds features, so testing would rebuild {sorted(changed)}")


def notices() -> None:
    users: dict[str, list[str]] = {}
    for package in outside_packages("normal,no-proc-macro"):
        label = f"{package['name']} {package['version']}"
        print(f"{label}: {package['license']}; by {', '.join(package['authors']) or 'its authors'}")
        # A -sys crate keeps the licence of the code that it bundles one folder down.
        files = [*folder(package).glob("*"), *folder(package).glob("*/*")]
        for file in sorted(files):
            if file.is_file() and file.name.lower().startswith(LICENCE_FILES):
                users.setdefault(file.read_text(errors="replace").strip(), []).append(label)
    for text, labels in users.items():
        print(f"\n==== {', '.join(labels)} ====\n\n{text}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["check"]:
            check()
        case ["notices"]:
            notices()
        case _:
            sys.exit(__doc__)
