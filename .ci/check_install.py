"""Checks an installed exactboost: it ships its types, and runs the README's first example."""

import re
from importlib.resources import files
from pathlib import Path

checkout = Path(__file__).resolve().parents[1]
package = Path(str(files("exactboost")))
assert not package.is_relative_to(checkout), f"{package} is the checkout, not an installed copy"
for name in ("py.typed", "_core.pyi"):
    assert (package / name).is_file(), f"{name} is not installed"

readme = (checkout / "README.md").read_text(encoding="utf-8")
example = re.search(r"^```python\n(.*?)^```", readme, re.MULTILINE | re.DOTALL)
assert example, "the README has no Python example"
exec(example[1], {"__name__": "__main__"})
print(f"The README's example ran on {package}")
