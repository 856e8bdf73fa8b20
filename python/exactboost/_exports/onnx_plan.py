"""The core's plan of an ONNX graph. `src/export/onnx/` explains each field."""

from typing import TypedDict


class Forest(TypedDict):
    n_targets: int
    roots: list[int]
    # For each node.
    columns: list[int]
    edges: list[float]
    nan_is_low: list[bool]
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
    width: int


class Derived(TypedDict):
    groups: list[Group]
    operands: list[int]
    factors: Forest
    latest: float
    keys: Forest
    starts: list[int]
    cells: list[int]
    values: list[float]


class Rankings(TypedDict):
    classes: Forest
    targets: list[int]
    starts: list[int]
    ranks: bytes
    width: int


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
    derived: Derived
    width: int
    rankings: Rankings
    rules: Forest
    curves: Curves
    init: Init | None
    outputs: list[str]
    private: str
    offset: float
    scale: float
    unit: float | None
