"""An estimator's constructor and docstring, from one declaration of each parameter."""

import inspect
from collections.abc import Callable
from textwrap import fill
from typing import Any, NamedTuple, TypeVar, dataclass_transform

from .habits import refuse_foreign

Estimator = TypeVar("Estimator", bound=type)
_ATTRIBUTES = "\n\nAttributes\n----------\n"


class _Parameter(NamedTuple):
    kind: str
    meaning: str
    default: Any
    kw_only: bool

    def described(self, name: str) -> str:
        default = "optional" if self.default is None else f"default={self.default!r}"
        meaning = fill(
            " ".join(self.meaning.split()), 96, initial_indent=" " * 4, subsequent_indent=" " * 4
        )
        return f"{name} : {self.kind}, {default}\n{meaning}"


def parameter(kind: str, meaning: str, *, default: Any, kw_only: bool = True) -> Any:
    """Declares a parameter, in the body of a class that is decorated by `with_parameters`."""
    return _Parameter(kind, meaning, default, kw_only)


# Not a real dataclass, which Dask and others would take apart and rebuild without its fitted state.
@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(parameter,))
def with_parameters(cls: Estimator) -> Estimator:
    """Gives a class its own parameters and those of its bases, which it may declare again."""
    own = {name: value for name, value in vars(cls).items() if isinstance(value, _Parameter)}
    declared: dict[str, _Parameter] = getattr(cls, "_parameters", {}) | own
    summary, _, attributes = inspect.cleandoc(cls.__doc__ or "").partition(_ATTRIBUTES)
    attributes = f"{attributes}\n{getattr(cls, '_attribute_docs', '')}".strip()
    listed = "\n".join(each.described(name) for name, each in declared.items())
    members = {name: each.default for name, each in own.items()} | {
        "_parameters": declared,
        "_attribute_docs": attributes,
        "__doc__": f"{summary}\n\nParameters\n----------\n{listed}{_ATTRIBUTES}{attributes}\n",
        "__init__": _constructor(cls, declared),
    }
    for name, member in members.items():
        setattr(cls, name, member)
    return cls


def _constructor(cls: type, declared: dict[str, _Parameter]) -> Callable[..., None]:
    kinds = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY
    hints = {
        name: hint
        for base in cls.__mro__[::-1]
        for name, hint in inspect.get_annotations(base).items()
    }
    listed = [
        inspect.Parameter(name, kinds[each.kw_only], default=each.default, annotation=hints[name])
        for name, each in declared.items()
    ]
    signature = inspect.Signature(
        [inspect.Parameter("self", kinds[0]), *listed], return_annotation=None
    )

    def __init__(self: Any, *args: Any, **given: Any) -> None:
        refuse_foreign(cls.__name__, given, declared)
        bound = signature.bind(self, *args, **given).arguments
        for name, each in declared.items():
            setattr(self, name, bound.get(name, each.default))

    __init__.__qualname__, __init__.__module__ = f"{cls.__qualname__}.__init__", cls.__module__
    vars(__init__)["__signature__"] = signature
    return __init__
