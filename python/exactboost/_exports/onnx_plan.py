"""The core's plan of an ONNX graph. `src/export/onnx/` explains each field."""

from typing import TypedDict

import numpy as np
from numpy.typing import NDArray


class Forest(TypedDict):
    n_targets: int
    roots: list[int]
    # For each node.
    columns: list[int]
    edges: list[float]
    low: list[int]
    low_is_leaf: list[bool]
    high: list[int]
    high_is_leaf: list[bool]
    # For each leaf.
    targets: list[int]
    values: list[float]


class Step(TypedDict):
    operator: str
    operand: int


class Group(TypedDict):
    #: A formula's, or None for a part of a date, which has steps.
    operator: str | None
    steps: list[Step]
    offsets: Forest | None
    width: int


class Derived(TypedDict):
    groups: list[Group]
    operands: list[int]
    factors: Forest
    latest: float
    relatives: int
    keys: Forest
    starts: list[int]
    cells: list[int]
    values: list[float]


class WholeDays(TypedDict):
    columns: list[int]
    offsets: Forest | None


class Grids(TypedDict):
    count: int
    bundles: Forest
    offsets: NDArray[np.uint8]
    cells: NDArray[np.int32]


class Text(TypedDict):
    name: str
    levels: dict[str, int]
    other: int


class Curves(TypedDict):
    columns: list[int]
    search: Forest
    pieces: list[list[float]]


class Init(TypedDict):
    name: str
    weight: float


class Plan(TypedDict):
    numbers: list[str]
    texts: list[Text]
    whole_days: WholeDays
    derived: Derived
    steps: Forest
    grids: Grids
    curves: Curves
    init: Init | None
    outputs: list[str]
    private: str
    offset: float
    scale: float
    unit: float | None
    flagged_points: float | None
