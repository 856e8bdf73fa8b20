"""The progress bar of a fit."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from numbers import Integral


@contextmanager
def progress_bar(
    verbose: int, title: str, unit: str = "rounds"
) -> Iterator[Callable[[int, int], None] | None]:
    """Gives the function to call with the units done and planned, or None to stay silent."""
    if not isinstance(verbose, Integral):
        raise ValueError(f"invalid verbose: must be a bool or an integer, got {verbose!r}")
    if int(verbose) <= 0:
        yield None
        return
    # Importing this looks for a notebook, and may warn.
    from tqdm.auto import tqdm

    with tqdm(desc=title, unit=f" {unit}") as bar:

        def report(done: int, planned: int) -> None:
            bar.total = max(done, planned)
            bar.update(done - bar.n)

        yield report
        # Early stopping leaves planned rounds undone.
        bar.total = bar.n
