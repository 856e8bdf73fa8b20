"""The rivals' results on the paper's sets, which take hours. Delete one to measure it again."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

STORE = Path(__file__).parents[1] / "results" / "paper.json"


def stored(key: tuple[str, ...], measure: Callable[[], Any]) -> Any:
    known, name = json.loads(STORE.read_text(encoding="utf-8")), "/".join(key)
    if name not in known:
        known[name] = np.round(measure(), 4).tolist()
        lines = (f"{json.dumps(it)}: {json.dumps(known[it])}" for it in sorted(known))
        STORE.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    return known[name]
