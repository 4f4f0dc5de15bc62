import time
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
VEHICLE = EXAMPLES / "cases/paper-vehicle/problem.toml"
METER = EXAMPLES / "design/meter.toml"


def meter_threshold(smoothing, ordinary=2):
    return (3.5 - ordinary) * (1 - smoothing**24)


def assert_brackets(found, threshold):
    assert 0.99 * found.opaque_at <= found.leaks_at < threshold <= found.opaque_at


def eventually(holds):
    deadline = time.monotonic() + 120
    while not (found := holds()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OPACERT_PLUGIN_PATH", raising=False)
