"""A model as the core's look-ups. `src/export/lookups/` explains each field."""

from typing import TypedDict

import numpy as np
from numpy.typing import NDArray


class Input(TypedDict):
    name: str
    is_text: bool
    is_used: bool
    levels: dict[str, int]
    other: int


class Search(TypedDict):
    """A value adds to the target the result at the first edge that it does not exceed."""

    input: int
    target: int
    edges: list[float]
    results: list[int]


class Layer(TypedDict):
    conditions: list[int]
    parents: list[int]
    values: list[int]


class Derived(TypedDict):
    #: An operator, "calendar" or "lookup".
    recipe: str
    inputs: list[int]
    steps: list[tuple[str, int]]
    strides: list[int]
    cells: list[tuple[float, list[int]]]


class Plan(TypedDict):
    columns: list[Derived]
    special: list[list[float]]
    searches: list[Search]
    largest: float
    smallest: float
    latest: float


class Lookups(TypedDict):
    columns: list[Input]
    derived: Plan
    init_name: str | None
    init_weight: float | None
    outputs: list[str]
    private: str
    key_searches: list[Search]
    steps: list[list[float]]
    truths: list[NDArray[np.bool_]]
    layers: list[Layer]
    curve_searches: list[Search]
    pieces: list[list[float]]
    offset: float
    scale: float
    unit: float | None
