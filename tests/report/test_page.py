import html
import re
import shutil
import tomllib
from collections.abc import Iterator
from pathlib import Path

import polars as pl
import pytest
from playwright.sync_api import Page, expect, sync_playwright

import onefold

MARKUP = "</script><script>document.title='broken'</script><img src=x.png>"
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@pytest.fixture(scope="module")
def result() -> onefold.Result:
    rows = onefold.generate(600, seed=3).with_columns(pl.lit(MARKUP).alias("<b>note</b>"))
    return onefold.dedupe(rows, source="<i>list</i>", households=True)


@pytest.fixture
def page() -> Iterator[Page]:
    """A tab that must end with no error, and must have asked for nothing but the one file."""
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        tab, problems, requests = browser.new_page(), [], []
        tab.on("console", lambda message: problems.append(message.text))
        tab.on("pageerror", lambda error: problems.append(error.message))
        tab.on("request", lambda request: requests.append(request.url))
        yield tab
        browser.close()
    assert problems == []
    assert [url[:5] for url in requests] == ["file:"]


def test_the_report_in_a_browser(result: onefold.Result, page: Page, tmp_path: Path) -> None:
    result.report(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    assert page.title() == "Duplicates in <i>list</i>"
    expect(page.locator(".figures")).to_contain_text(str(result.summary.entities))
    expect(page.locator(".case td").get_by_text(MARKUP).first).to_be_visible()
    expect(page.locator("#columns")).to_contain_text("<b>note</b>")
    expect(page.locator("img, b, i")).to_have_count(0)
    expect(page.locator(".case mark").first).to_be_visible()

    *weights, score = page.locator(".waterfall").first.locator(".number").all_inner_texts()
    assert sum(float(w.replace("−", "-")) for w in weights) == pytest.approx(
        float(score.replace("−", "-")), abs=0.1
    )

    largest = result.records.sort("entity_size", descending=True, maintain_order=True).row(0, named=True)
    page.get_by_role("button", name="Largest").click()
    expect(page.locator(".case h3").first).to_contain_text(f"{largest['entity_size']} rows")
    page.get_by_role("button", name="Show all").click()
    expect(page.locator(".case")).to_have_count(25)
    page.get_by_role("searchbox").fill(page.locator(".case th[scope]").first.inner_text().lower())
    expect(page.locator(".case h3").first).to_contain_text(f"Entity {largest['entity_id']} ")
    page.get_by_role("searchbox").fill("no such words")
    expect(page.locator(".case")).to_have_count(0)

    page.get_by_role("button", name="Most doubtful").click()
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_report_in_a_notebook(result: onefold.Result, page: Page, tmp_path: Path) -> None:
    (tmp_path / "cell.html").write_text(f'<meta charset="utf-8">{result._repr_html_()}', encoding="utf-8")
    page.goto((tmp_path / "cell.html").as_uri())
    expect(page.frame_locator("iframe").locator(".case").first).to_be_visible()


def test_its_spec_repeats_the_run(tmp_path: Path) -> None:
    rows = onefold.generate(300, seed=4)
    first = onefold.dedupe(rows, threshold=0.8, spec={"golden": {"columns": {"email": "distinct"}}})
    first.report(tmp_path / "r.html")
    (spec,) = re.findall(
        r"<pre[^>]*>(.*)</pre>", (tmp_path / "r.html").read_text(encoding="utf-8"), re.DOTALL
    )
    assert onefold.dedupe(rows, spec=tomllib.loads(html.unescape(spec))).golden.equals(first.golden)


def test_it_tells_what_each_step_changed() -> None:
    rows = {
        "name": ["Dr Ann Lee", "Bo Day"],
        "street": ["12 Elm Street", "N/A"],
        "birth_date": ["1980-02-31", "3 Sep 1961"],
    }
    text = html.unescape(onefold.dedupe(pl.DataFrame(rows))._repr_html_())
    for words in ("Dr Ann Lee → ann | lee", "12 Elm Street → 12 elm st", "Set aside", "impossible date"):
        assert words in text


def test_its_size_is_bounded(tmp_path: Path) -> None:
    rows = onefold.generate(1500, seed=5)
    wide = rows.with_columns(pl.lit("<" * 200).alias(f"{'&' * 400}{i}") for i in range(60))
    onefold.dedupe(wide).report(tmp_path / "r.html")
    assert (tmp_path / "r.html").stat().st_size < 4_000_000
