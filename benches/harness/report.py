"""Markdown tables, and the marked blocks of the docs that hold them."""

import argparse
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A table whose first column is aligned left and the rest right. Floats get three decimals."""

    def line(cells: Iterable[object]) -> str:
        texts = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
        return f"| {' | '.join(texts)} |"

    rule = "|---|" + "---:|" * (len(header) - 1)
    return "\n".join([line(header), rule, *map(line, rows)])


def write_block(path: Path, name: str, text: str) -> None:
    """Replaces what lies between `<!-- name -->` and `<!-- /name -->` in the file."""
    start, end = f"<!-- {name} -->", f"<!-- /{name} -->"
    before, _, rest = path.read_text(encoding="utf-8").partition(start)
    _, closed, after = rest.partition(end)
    if not closed:
        raise SystemExit(f"{path} has no block from {start} to {end}")
    path.write_text(f"{before}{start}\n{text.strip()}\n{end}{after}", encoding="utf-8")


def rewrite(doc: Path, parts: dict[str, Callable[[Path], str]], description: str | None) -> None:
    """Makes the blocks that the command line names, from its folder of data sets."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default, all")
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        text = parts[name](arguments.folder.resolve())
        print(text, end="\n\n", flush=True)
        write_block(doc, name, text)
