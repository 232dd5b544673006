import gzip
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def scripts_on_path(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")


@pytest.fixture
def shops(tmp_path: Path) -> Path:
    """A link in which equal names find one of the two true pairs, and one false pair within `a`."""
    folder = tmp_path / "shops"
    folder.mkdir()
    (folder / "a.csv").write_text("id,name,zip\na1,Acme,010\na2,Bolt,020\na3,Cog,\na4,Cog,030\n")
    (folder / "b.csv.gz").write_bytes(gzip.compress(b"id,name,zip\nb1,Acme,010\nb2,Bolts,020\n"))
    (folder / "truth.csv").write_text("id,entity\na1,1\na2,2\na3,3\na4,4\nb1,1\nb2,2\n")
    return folder
