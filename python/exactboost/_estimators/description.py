"""What a model file says of its Python estimator: class, parameters and labels."""

import json
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._inputs import times

# These say how to run, not what was fitted: one seed gives one file on any machine.
_NOT_SAVED = ("n_jobs", "verbose")


class Description(NamedTuple):
    class_name: str
    params: dict[str, Any]
    classes: NDArray[Any]
    #: The columns' labels as they print, if those were not strings.
    columns: list[str] | None = None

    def to_json(self) -> str:
        if self.classes.dtype.kind not in "biufUTO":
            raise TypeError(
                f"save() cannot write class labels of dtype {self.classes.dtype} to a JSON file. "
                "To store this model, use pickle instead."
            )
        kind = self.classes.dtype.kind
        saved = {name: value for name, value in self.params.items() if name not in _NOT_SAVED}
        text = json.dumps(
            {
                "class": self.class_name,
                "params": {name: _plain(value, name) for name, value in saved.items()},
                "classes": _plain(self.classes, "classes_"),
                "dtype": {"U": "str", "T": "object"}.get(kind, self.classes.dtype.name),
            }
            | ({} if self.columns is None else {"columns": self.columns}),
            allow_nan=False,
        )
        # The file keeps an integer of over 64 bits only as a float.
        labels = json.loads(text)["classes"]
        is_long = any(isinstance(it, int) and not -(2**63) <= it < 2**64 for it in labels)
        if is_long or labels != self.classes.tolist():
            raise TypeError(
                f"save() cannot write the class labels {self.classes.tolist()} to a JSON file "
                "without changing them. To store this model, use pickle instead."
            )
        return text

    @classmethod
    def from_json(cls, text: str) -> "Description":
        try:
            fields = json.loads(text)
            params = {name: _restored(value) for name, value in fields["params"].items()}
            # Only a name is let through, since a dtype with a size could ask for any memory.
            if fields["dtype"] not in np.sctypeDict:
                raise ValueError(f"unknown dtype {fields['dtype']!r}")
            classes = np.array(fields["classes"], dtype=fields["dtype"])
            if classes.shape != (2,) or not classes[0] < classes[1]:
                raise ValueError("there must be two classes, in order")
            columns = [str(label) for label in fields["columns"]] if "columns" in fields else None
            return cls(str(fields["class"]), params, classes, columns)
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
            raise ValueError(
                "invalid model file: the part that describes the Python estimator is damaged "
                f"({error!r}). Save the model again, or restore the file from a copy."
            ) from None


def _plain(value: Any, name: str) -> Any:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, np.random.RandomState | np.random.Generator):
        return None
    if isinstance(value, bool | np.bool_):
        return bool(value)
    # Before numbers, since NumPy's durations are integers too.
    if times.is_time(type(value)):
        return times.as_text(value)
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    if isinstance(value, Mapping):
        # JSON's own keys would turn a column's position into a name.
        return {"items": _plain(list(value.items()), name)}
    if np.iterable(value) and not isinstance(value, bytes):
        items = [_plain(item, name) for item in value]
        return sorted(items, key=repr) if isinstance(value, set | frozenset) else items
    raise TypeError(
        f"save() cannot write {name} to a JSON file, because it holds a {type(value).__name__}. To "
        "store this model, use pickle instead."
    )


def _restored(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _restored(item) for key, item in value["items"]}
    return value
