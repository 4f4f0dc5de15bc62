"""Keeps the code in layers. It prints each fault, and fails if there is one.

1. A crate depends only on what the table in docs/architecture.md allows it.
2. No files of a crate import each other in a circle.

Folders given as arguments, such as core/leak, narrow it to those crates.
"""

import fnmatch
import re
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).parent.parent
# A row of the table: the crates' folder, their job, and what they may depend on.
ROW = re.compile(r"^\| `([\w/*-]+)` \|[^|]*\|([^|]*)\|$", re.MULTILINE)
COMMENT_OR_TEXT = re.compile(
    r"""//[^\n]*|r#".*?"#|'(?:\\.|[^'\\])'|"(?:\\.|[^"\\])*\"""", re.DOTALL
)
USE = re.compile(r"(pub(?:\([^)]*\))?\s+)?\buse\s+([^;]+);")

Name = tuple[str, ...]


def crates() -> dict[str, Path]:
    """The folder of each crate of the product, by its package's name."""
    manifests = [*ROOT.glob("core/*/Cargo.toml"), *ROOT.glob("plugins/*/Cargo.toml")]
    manifests.append(ROOT / "cli/Cargo.toml")
    return {tomllib.loads(it.read_text())["package"]["name"]: it.parent for it in manifests}


def forbidden_dependencies() -> Iterator[str]:
    folders = {name: str(folder.relative_to(ROOT)) for name, folder in crates().items()}
    rows = ROW.findall((ROOT / "docs/architecture.md").read_text())

    def listed(folder: str) -> list[str] | None:
        cells = [cell for pattern, cell in rows if fnmatch.fnmatch(folder, pattern)]
        if not cells:
            return None
        patterns = [it if "/" in it else f"core/{it}" for it in re.findall(r"`([^`]+)`", cells[0])]
        return [it for pattern in patterns for it in fnmatch.filter(folders.values(), pattern)]

    def allowed(folder: str, path: tuple[str, ...]) -> set[str]:
        if folder in path:
            sys.exit(f"the table of docs/architecture.md has a circle through {folder}")
        direct = listed(folder) or []
        return {*direct, *(it for below in direct for it in allowed(below, (*path, folder)))}

    for folder in folders.values():
        if listed(folder) is None:
            yield f"{folder} is not in the table of docs/architecture.md"
            continue
        manifest = tomllib.loads((ROOT / folder / "Cargo.toml").read_text())
        used = {folders[name] for name in manifest.get("dependencies", {}) if name in folders}
        for other in sorted(used - allowed(folder, ())):
            yield f"{folder} may not depend on {other}"


def use_tree(text: str, stem: Name = ()) -> Iterator[tuple[str, Name]]:
    """Each name that a `use` brings in, with its path."""
    depth, start = 0, 0
    for index, letter in enumerate(text + ","):
        depth += (letter == "{") - (letter == "}")
        if letter != "," or depth > 0:
            continue
        part, start = text[start:index].strip(), index + 1
        head, brace, rest = part.partition("{")
        head, _, alias = head.partition(" as ")
        path = stem + tuple(re.findall(r"\w+", head))
        if brace:
            yield from use_tree(rest.removesuffix("}"), path)
        elif part:
            path = path[:-1] if path[-1:] == ("self",) else path
            yield alias.strip() or path[-1], path


@dataclass
class Module:
    file: Path
    names: dict[str, Name] = field(default_factory=dict)
    # All that it uses. Passing a name on with `pub use` is no use of it.
    paths: list[Name] = field(default_factory=list)

    def __post_init__(self) -> None:
        code = COMMENT_OR_TEXT.sub(" ", self.file.read_text())
        code = re.split(r"#\[cfg\(test\)\]\s*mod \w+ \{", code)[0]
        body = USE.sub(" ", code)
        words = set(re.findall(r"\w+", re.sub(r"\bmod \w+;", " ", body)))
        for is_public, tree in USE.findall(code):
            for name, path in use_tree(tree):
                self.names[name] = path
                if not is_public or name in words:
                    self.paths.append(path)
        self.paths += [tuple(it.split("::")) for it in re.findall(r"\w+(?:::\w+)+", body)]


def imports(crate: Path) -> dict[Path, set[Path]]:
    """For each file of the crate, the files that define what it uses."""
    modules: dict[Name, Module] = {}
    for file in (crate / "src").rglob("*.rs"):
        name = file.relative_to(crate / "src").with_suffix("").parts
        if "tests" not in name:
            modules[name[:-1] if name[-1] in ("mod", "lib", "main") else name] = Module(file)

    def home(at: Name, path: Name, is_first: bool = True) -> Name | None:
        """The module that defines the item, or None for another crate's or for a module itself."""
        if not path:
            return None
        head, rest = path[0], path[1:]
        steps = {"crate": (), "super": at[:-1], "self": at}
        if head in steps or (*at, head) in modules:
            return home(steps.get(head, (*at, head)), rest, False)
        target = modules[at].names.get(head)
        if target and target[0] != head:
            return home(at, target + rest)
        return None if is_first or target else at

    return {
        module.file: {modules[it].file for it in found if it is not None and it != name}
        for name, module in modules.items()
        for found in [{home(name, path) for path in module.paths}]
    }


def circles(crate: Path) -> Iterator[str]:
    """The shortest circle through each file that is in one, once."""
    graph, seen = imports(crate), set()
    for start in sorted(graph):
        walks, reached = [[start]], set[Path]()
        for walk in walks:
            if start in graph[walk[-1]]:
                if frozenset(walk) not in seen:
                    seen.add(frozenset(walk))
                    names = [str(it.relative_to(crate / "src")) for it in [*walk, start]]
                    yield f"{crate.relative_to(ROOT)} has a circle: {' -> '.join(names)}"
                break
            walks += [[*walk, it] for it in sorted(graph[walk[-1]] - reached)]
            reached |= graph[walk[-1]]


def main() -> None:
    chosen = [ROOT / folder for folder in sys.argv[1:]]
    faults = [] if chosen else list(forbidden_dependencies())
    faults += [fault for crate in chosen or sorted(crates().values()) for fault in circles(crate)]
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
