"""The crate's modules keep the order of the code map."""

import re
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MAP = (ROOT / "docs" / "contributing.md").read_text(encoding="utf-8")
ORDER = re.findall(r"^\| `(\w+)(?:\.rs|/)` \| (?!job)", MAP, re.MULTILINE)
SOURCES = [
    path for path in (ROOT / "src").rglob("*.rs") if path.stem not in ("lib", "tests", "arbitrary")
]


def module_of(path):
    return Path(path.relative_to(ROOT / "src").parts[0]).stem


def code_of(path):
    """Without comments and tests, which may speak of anything."""
    text = path.read_text(encoding="utf-8").partition("#[cfg(test)]\nmod tests {")[0]
    return re.sub(r"//.*", "", text)


def test_the_map_lists_every_module():
    assert sorted(ORDER) == sorted({module_of(path) for path in SOURCES})


@pytest.mark.parametrize("module", ORDER)
def test_a_module_uses_only_those_above_it(module):
    code = "".join(code_of(path) for path in SOURCES if module_of(path) == module)
    assert set(re.findall(r"\bcrate::(\w+|\{)", code)) <= set(ORDER[: ORDER.index(module) + 1])


def test_no_files_of_a_folder_use_each_other():
    uses = {
        path: {path.with_stem(name) for name in re.findall(r"\bsuper::(\w+)", code_of(path))}
        for path in SOURCES
    }
    assert set(TopologicalSorter(uses).static_order()) >= set(SOURCES)


def test_no_two_types_share_a_name():
    # An indented `type` belongs to a trait, which chooses its name.
    declaration = re.compile(
        r"^(?: *(?:pub\S* )?(?:struct|enum|trait)|(?:pub\S* )?type) (\w+)", re.MULTILINE
    )
    files = defaultdict(list)
    for path in SOURCES:
        for name in declaration.findall(code_of(path)):
            files[name].append(path.relative_to(ROOT).as_posix())
    assert "Booster" in files
    assert {name: paths for name, paths in files.items() if len(paths) > 1} == {}


def test_only_the_metrics_know_which_metric_it_is():
    others = [p for p in SOURCES if module_of(p) != "metric"]
    naming = re.compile(r"\b(Target|Metric)::[A-Z]")
    assert [path.name for path in others if naming.search(code_of(path))] == []
