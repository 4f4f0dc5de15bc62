"""Builds the program for the wheel, with the one cargo command that the rest of the project uses."""

import os
import platform
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import tomllib
from importlib import resources
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The library in PySCIPOpt 6.3.0, which the extra `scip` installs.
SCIP = "libscip-d031042e.so.10.0"
# Where the common distributions keep the libclang that bindgen loads.
LIBCLANG = ["lib*/libclang.so*", "lib*/*/libclang.so*", "lib*/llvm*/lib*/libclang*.so*"]


def has_libclang() -> bool:
    found = (it for pattern in LIBCLANG for it in Path("/usr").glob(pattern))
    return "LIBCLANG_PATH" in os.environ or any("libclang-cpp" not in it.name for it in found)


def output(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def build_environment() -> dict[str, str]:
    """Points bindgen at PyPI's libclang if there is no other. That one has no C headers."""
    if has_libclang():
        return dict(os.environ)
    return os.environ | {
        "LIBCLANG_PATH": str(resources.files("clang") / "native"),
        "BINDGEN_EXTRA_CLANG_ARGS": f"-isystem {output('cc', '-print-file-name=include')}",
    }


def link_to_scip(native: Path) -> None:
    """Writes the library that the plugin asks for: an empty one that loads PySCIPOpt's.

    SCIP itself is not passed on, since it comes without the notices of the works that it holds.
    """
    empty = ["cc", "-shared", "-x", "c", "/dev/null", "-x", "none"]
    with tempfile.TemporaryDirectory() as scratch:
        stand_in = f"{scratch}/{SCIP}"
        output(*empty, f"-Wl,-soname,{SCIP}", "-o", stand_in)
        search = "-Wl,--disable-new-dtags,-rpath,$ORIGIN/../../../pyscipopt.libs"
        own = ["-Wl,-soname,libscip.so.10.0", "-o", str(native / "libscip.so.10.0")]
        output(*empty, "-Wl,--no-as-needed", stand_in, search, *own)


class ProgramHook(BuildHookInterface):
    def dependencies(self) -> list[str]:
        """What HiGHS is built with, where the system lacks it. No system package is installed."""
        return ["cmake"] * (not shutil.which("cmake")) + ["libclang"] * (not has_libclang())

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        workspace = tomllib.loads((Path(self.root) / "Cargo.toml").read_text())["workspace"]
        if platform.system() != "Linux" or not all(map(shutil.which, ["cargo", "c++", "make"])):
            rust = workspace["package"]["rust-version"]
            raise RuntimeError(
                f"opacert is built on Linux, with Rust {rust} or newer, g++ and make"
            )
        self.scratch = tempfile.TemporaryDirectory()
        program = Path(self.scratch.name) / "program"
        cargo = ["cargo", "build", "--release", "--locked", "--workspace"]
        environment = build_environment() | {"PYTHON": sys.executable}
        for command in [cargo, ["scripts/lay-out.sh", str(program)]]:
            subprocess.run(command, cwd=self.root, env=environment, check=True)
        link_to_scip(program / "native")
        build_data["force_include"][str(program)] = "opacert/program"
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
