"""The manual's examples run, its links lead somewhere, and its reference is current."""

import re
import runpy
import shlex
import shutil
import tomllib
from pathlib import Path
from unittest.mock import patch

import polars as pl
import pytest

import onefold
from onefold.cli import run
from onefold.concepts import CONCEPTS
from onefold.labels.label import COLUMNS
from onefold.measures import MEASURES
from onefold.spec import load_spec

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NEEDS_A_SERVER = re.compile(r"://|onefold (?:serve|review)|spark", re.IGNORECASE)
"""Examples that wait for a browser or need a service. Their own folders of tests start one."""
LISTS = "customers crm web orders do-not-mail tuesday june january february"
FIRMS = pl.DataFrame(
    {"id": ["m16", "m17"], "name": ["Boeing Company", "Bon Corporation"], "zip": ["98004", "98014"]}
)


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```$", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture
def readers_files(tmp_path, monkeypatch):
    """The files and frames that the examples suppose a reader to have."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    customers = pl.read_csv("examples/customers.csv", infer_schema=False)
    for number, name in enumerate(LISTS.split()):
        customers.slice(100 * number, 1000 if name == "customers" else 100).write_csv(f"{name}.csv")
    customers.tail(3).write_csv("leavers.csv")
    Path("exports").mkdir()
    customers.write_parquet("exports/crm-1.parquet")
    for name in ("answers", "labels"):
        Path(f"{name}.csv").write_text(",".join(COLUMNS) + "\n")
    onefold.dedupe("june.csv").records.write_csv("may-out.csv")
    onefold.Index.build(FIRMS).save("master.index")
    for name in ("master", "incoming", "new"):
        FIRMS.write_csv(f"{name}.csv")
    ids = customers["true_entity"].cast(pl.Int64)
    with patch.dict(CONCEPTS), patch.dict(MEASURES):  # an example registers its own
        yield {
            "pl": pl,
            "onefold": onefold,
            "frame": FIRMS,
            "new_rows": FIRMS,
            "table": customers,
            "entity_ids": ids,
        }


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_the_examples_run(page, readers_files):
    for language, text in blocks(page):
        if language == "toml":
            assert load_spec(tomllib.loads(text))
        elif language == "python" and not NEEDS_A_SERVER.search(text):
            exec(text, readers_files)
        elif language == "sh":
            for line in text.replace("\\\n", " ").replace("uv run onefold", "onefold").splitlines():
                if line.startswith("onefold ") and not NEEDS_A_SERVER.search(line):
                    assert run(shlex.split(line, comments=True)[1:]) == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]


def test_the_reference_is_current():
    maker = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))
    assert maker["page"]() == maker["PAGE"].read_text(encoding="utf-8"), "Run docs/make_reference.py"
