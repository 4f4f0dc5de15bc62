"""The installed wheel, and what the manual shows of it."""

import importlib.metadata
import re
import subprocess
import sysconfig
from pathlib import Path

import nbclient
import nbformat
import opacert
import pytest
from conftest import EXAMPLES, VEHICLE

ROOT = EXAMPLES.parent


def test_the_wheel_has_the_command_and_finds_all_three_solvers():
    command = Path(sysconfig.get_path("scripts")) / "opacert"
    run = subprocess.run([command, "verify", VEHICLE], env={}, check=True, capture_output=True)
    assert run.stdout.decode().startswith("opaque at δ = 1\n")
    learned = EXAMPLES / "cases/paper-three-dim"
    solvers = {"solver": ["highs", "cbc", "scip"], "assurance": "solvers"}
    result = opacert.check(learned / "problem.toml", learned / "valid-learned.json", **solvers)
    assert (result.result, sorted(result.solvers)) == ("valid", ["cbc", "highs", "scip"])
    assert result.version == importlib.metadata.version("opacert")


def test_the_wheel_is_typed_has_its_notices_and_does_not_pass_scip_on():
    package = Path(opacert.__file__).parent
    assert (package / "py.typed").exists()
    assert "HiGHS" in (package / "program/licenses/crates.txt").read_text()
    assert "coinor" in (package / "program/licenses/sources.txt").read_text()
    assert sum(it.stat().st_size for it in package.rglob("libscip*")) < 50_000


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manual_s_python_runs(page):
    Path("examples").symlink_to(EXAMPLES)
    blocks = re.findall(
        r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL
    )
    assert blocks
    names = {}
    for block in blocks:
        # A line that ends in `# → VALUE` shows what it comes to.
        checked = re.sub(r"^(.*?) +# → (.*)$", r"assert (\1) == \2", block, flags=re.MULTILINE)
        exec(checked, names)  # noqa: S102


def test_the_notebook_goes_from_a_model_to_a_repair():
    notebook = nbformat.read(EXAMPLES / "design/motor.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, timeout=900).execute()
    outputs = [it.get("data", {}) for cell in notebook.cells for it in cell.get("outputs", [])]
    drawn = [it["text/plain"] for it in outputs if "<img" in it.get("text/html", "")]
    starts = [
        "not-opaque at δ = 3",
        "a narrow bracket at 8 of 8 points",
        "opaque at δ = 3 with",
    ]
    assert all(text.startswith(start) for text, start in zip(drawn, starts, strict=True))
