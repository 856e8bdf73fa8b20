"""Every Python example in the README and the docs runs."""

import re
from pathlib import Path

import matplotlib
import pytest

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = {
    page: page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
SLOW = {"dask.md", "ensembler.md", "tracking.md"}


def page_name(page):
    return page.name


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, marks=[pytest.mark.slow] * (page.name in SLOW))
        for page in PAGES
        if BLOCK.search(PAGES[page])
    ],
    ids=page_name,
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("Agg")
    namespace = {"__name__": "__main__"}
    for block in BLOCK.finditer(PAGES[page]):
        # Padding makes a traceback give the line of the page.
        padding = "\n" * PAGES[page].count("\n", 0, block.start(1))
        exec(compile(padding + block[1], str(page), "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([\w./-]+)(?:#[^)]*)?\)", BLOCK.sub("", PAGES[page]))
    assert [target for target in targets if not (page.parent / target).exists()] == []
