from importlib import import_module
from pathlib import Path
from types import ModuleType, SimpleNamespace

import polars as pl
import pytest

import onefold


@pytest.fixture
def robustness() -> ModuleType:
    return import_module("robustness")


def link_by_header(*tables: pl.DataFrame) -> SimpleNamespace:
    """A brittle matcher: equal values of `name`, and nothing if there is no such header."""
    rows = pl.concat(tables)
    key = "name" if "name" in rows.columns else rows.columns[0]
    return SimpleNamespace(records=rows.with_columns(entity_id=pl.col(key).rank("dense")))


def test_a_brittle_matcher_is_flagged(
    robustness: ModuleType, shops: Path, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    monkeypatch.setattr(onefold, "link", link_by_header, raising=False)
    robustness.main([str(shops)])
    row = "| shops | 0.6667 | **-0.6667** | +0.0000 | **50.00%** | +0.0000 (zip) |"
    assert row in capsys.readouterr().out


def test_restated_columns_follow_from_the_place_in_every_table(robustness: ModuleType) -> None:
    a = pl.DataFrame({"zip": [None, *map(str, range(100))]})
    rows = pl.concat(robustness.restate_place([a, a.tail(30)], "zip"))
    assert rows.width == 31
    assert rows.n_unique() == a.height
    assert set(rows.row(0)) == {None}
    assert rows[:, 1].n_unique() > 10 * rows[:, -1].n_unique()
