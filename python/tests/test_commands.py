import pickle
from fractions import Fraction
from pathlib import Path

import numpy as np
import opacert
import pandas as pd
import pytest
from conftest import EXAMPLES, METER, VEHICLE, assert_brackets, meter_threshold
from opacert.records import Record, keys_of


def assert_typed(value):
    """Each key of the JSON has its annotation, at any depth."""
    if isinstance(value, Record):
        assert set(value.json) <= set(keys_of(type(value))), type(value)
        value = [value[key] for key in value.json]
    for part in value.values() if isinstance(value, dict) else value:
        if isinstance(part, Record | dict | list):
            assert_typed(part)


def test_a_verdict_has_its_keys_its_runs_and_its_figures():
    result = opacert.verify(VEHICLE)
    assert (result.verdict, result.assurance, result.delta) == ("opaque", "exact", 1)
    assert_typed(result)
    episodes = result.runs(3, steps=5, start={"x1": 0.5})
    assert len(episodes) == 3
    for it in episodes:
        assert (it.secret.states.shape, it.secret.inputs.shape) == ((6, 2), (5, 1))
        assert it.secret["x1"][0] == 0.5 and it.decoy["x1"][0] >= 1
        assert np.allclose(it.distances, abs(it.secret["y"] - it.decoy["y"]))
    assert result._repr_html_().count("<img") == len(result.figures) > 0
    assert pickle.loads(pickle.dumps(result)).contents == result.contents
    assert list(Path().iterdir()) == []


def test_a_leak_is_an_answer_whose_files_replay():
    result = opacert.verify(str(VEHICLE), delta=Fraction(1, 3), threads=1, solver=["highs"])
    assert (result.verdict, result.delta) == ("not-opaque", Fraction(1, 3))
    [episode] = result.runs()
    assert episode.distances.max() > 1 / 3
    result.save("-saved")
    checked = opacert.check("-saved/problem.toml", "-saved/witness.json", proof="-saved/proof")
    assert checked.result == "valid"
    refuted = opacert.check(VEHICLE, result, delta=5)
    assert refuted.failed == ["no-decoy"]
    for it in [result, checked, refuted]:
        assert_typed(it)


def test_a_bracket_has_a_verdict_at_each_end():
    bracket = opacert.bound(METER, set={"smoothing": np.float32(0.95)}, out="out")
    assert bracket.values == {"smoothing": 0.95}
    assert_brackets(bracket, meter_threshold(0.95))
    assert_typed(bracket)
    assert bracket.leaks.runs()[0].distances.max() > bracket.leaks_at
    assert bracket.opaque.evidence_file() == Path("out/opaque/certificate.json").read_bytes()


@pytest.mark.parametrize(
    "vary",
    [{"smoothing": (0.5, 0.9, 3)}, {"smoothing": np.array([0.5, 0.7, 0.9])}, "smoothing=0.5:0.9:3"],
)
def test_a_sweep_gives_rows_that_pandas_takes(vary, capsys):
    sweep = opacert.sweep(METER, vary, progress=True)
    assert_typed(sweep)
    table = pd.DataFrame(sweep.rows())
    assert list(table.smoothing) == [0.5, 0.7, 0.9]
    for row in table.itertuples():
        assert_brackets(row, meter_threshold(row.smoothing))
    assert "<img" in sweep._repr_html_() and "[3/3]" in capsys.readouterr().err


def test_a_repair_gives_values_that_can_be_set():
    ranking = opacert.repair(METER)
    assert [row["name"] for row in ranking.rows()] == ["smoothing", "ordinary", "heavy"]
    repair = opacert.repair(METER, {"smoothing": (0.5, 0.999)})
    assert 0.78 < meter_threshold(repair.values["smoothing"]) <= 0.8
    assert opacert.check(METER, repair, set=repair.values).result == "valid"
    for it in [ranking, repair]:
        assert_typed(it)
        assert "<table>" in it._repr_html_()


def test_bad_input_raises_with_the_located_message():
    Path("bad.toml").write_text(METER.read_text().replace('"load"', '"laod"'))
    with pytest.raises(opacert.InputError, match=r"(?s)^unknown name `laod`.*bad.toml:17:.*`load`"):
        opacert.verify("bad.toml")
    with pytest.raises(opacert.InputError, match="δ must not be negative"):
        opacert.verify(METER, delta=-1)
    with pytest.raises(opacert.InputError, match="missing.toml"):
        opacert.bound("missing.toml")
    with pytest.raises(TypeError, match="timout"):
        opacert.verify(METER, timout=1)


def test_warnings_are_raised_and_text_stays_text():
    text = VEHICLE.read_text().replace("[input]", "[input]\nspare = [0, 1]")
    Path("odd.toml").write_text('model_note = "<script>alert(1)</script>"\n' + text)
    with pytest.warns(opacert.OpacertWarning, match="nothing uses the input `spare`"):
        page = opacert.verify("odd.toml")._repr_html_()
    assert "&lt;script&gt;" in page and "<script" not in page


def test_time_running_out_is_an_answer():
    result = opacert.verify(EXAMPLES / "cases/rooms-24/problem.toml", timeout=0.001)
    assert result.verdict == "unknown"
    assert "unknown" in result._repr_html_()
    with pytest.raises(opacert.Error, match="no proved evidence"):
        result.runs()
