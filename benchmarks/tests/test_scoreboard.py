"""The scoreboard fails when it should, and leaves no problem out."""

import json
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from scoreboard.questions import EXPECTED_FILES, ROOT, read_questions

# Only its worker uses CPU time, and it answers only when told to stop.
ENDLESS_SEARCH = """
import signal, subprocess, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
worker = subprocess.Popen([sys.executable, "-c", "while True: pass"])
was_told = signal.sigtimedwait([signal.SIGTERM], 30)
worker.kill()
print('{"verdict": "unknown", "work": 12.5}')
sys.exit(3 if was_told else 4)
"""


class Scoreboard(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copytree(ROOT / "examples/cases/middle", self.folder / "cases/middle")

    def board(self, *options, verdict="opaque", delta=1.2):
        """The exit code and the one run's row. `middle` is opaque from δ = 1."""
        expected = self.folder / "cases/expected.toml"
        expected.write_text(f'middle.runs = [{{ delta = {delta}, verdict = "{verdict}" }}]')
        command = [ROOT / "benchmarks/scoreboard.sh", "--expected", expected, *options]
        done = subprocess.run(command, check=False, capture_output=True, text=True, cwd=self.folder)
        rows = [it.split() for it in done.stdout.splitlines() if it.startswith("cases/middle@")]
        self.assertTrue(rows, done.stdout + done.stderr)
        return done.returncode, rows[0]

    def marked(self, *options, **expected):
        code, row = self.board(*options, **expected)
        return code, row[-1]

    def program(self, source):
        file = self.folder / "program"
        file.write_text(f"#!{sys.executable}\n{source}")
        file.chmod(0o755)
        return file

    def test_a_right_verdict_passes(self):
        code, row = self.board("--fail-on-lost", verdict="not-opaque", delta=0.99)
        self.assertEqual((code, row[1:4]), (0, ["not-opaque", "leak", "search"]))

    def test_a_wrong_verdict_fails(self):
        self.assertEqual(self.marked(verdict="not-opaque"), (1, "WRONG"))
        self.assertEqual(self.marked(delta=0.99), (1, "WRONG"))

    def test_a_refused_problem_fails(self):
        (self.folder / "cases/middle/problem.toml").write_text("not a problem")
        self.assertEqual(self.marked(), (1, "ERROR"))

    def test_a_broken_program_fails(self):
        for source in [
            "exit(4)",
            "exit(0)",
            "import os; os.kill(os.getpid(), 9)",
            """print('{"verdict": "opaque", "assurance": "solvers"}')""",
        ]:
            with self.subTest(source):
                self.assertEqual(self.marked("--program", self.program(source)), (1, "ERROR"))

    def test_a_lost_verdict_fails_only_with_the_flag(self):
        options = ["--program", self.program(ENDLESS_SEARCH), "--timeout", "0.2"]
        self.assertEqual(self.marked(*options), (0, "LOST"))
        self.assertEqual(self.marked(*options, "--fail-on-lost"), (1, "LOST"))

    def test_a_saved_run_counts_workers_and_can_be_gained_on(self):
        self.board("--program", self.program(ENDLESS_SEARCH), "--timeout", "0.3", "--save", "saved")
        score = json.loads((self.folder / "saved").read_text())["runs"]["cases/middle@1.2"]
        self.assertEqual((score["verdict"], score["work"]), ("unknown", 12.5))
        self.assertGreaterEqual(score["cpu"], 0.3)
        self.assertEqual(self.marked("--against", "saved"), (0, "gained"))

    def test_a_second_program_takes_the_place_of_the_saved_run(self):
        gives_up = self.program("""print('{"verdict": "unknown"}'); exit(3)""")
        self.assertEqual(self.marked("--beside", gives_up), (0, "gained"))

    def test_every_problem_is_on_the_board_under_a_name_of_its_own(self):
        questions = [it for file in EXPECTED_FILES for it in read_questions(file)]
        self.assertEqual(len({it.name for it in questions}), len(questions))
        folders = [f"examples/{it}" for it in ["cases", "further", "models", "studies"]]
        files = {
            it
            for folder in [*folders, "benchmarks/field"]
            for it in (ROOT / folder).rglob("*.toml")
        }
        self.assertEqual({it.problem for it in questions}, files - set(EXPECTED_FILES))
