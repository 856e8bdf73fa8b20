"""Rows are paired by position, which is wrong where pandas' indexes pair them otherwise."""

from typing import Any

from narwhals.stable.v2.dependencies import is_pandas_dataframe, is_pandas_series


def check_row_order(**arguments: Any) -> None:
    """Refuses two pandas arguments whose indexes hold the same labels in different orders.

    Arguments of other types, and unrelated indexes, as after `reset_index`, go by position.
    """
    earlier: dict[str, Any] = {}
    for name, values in arguments.items():
        if not (is_pandas_series(values) or is_pandas_dataframe(values)):
            continue
        for first, index in earlier.items():
            if _is_reordered(index, values.index):
                raise ValueError(
                    f"{first} and {name} have the same index in different orders, so matching "
                    "their rows by position would probably be wrong. To match them by index, pass "
                    f"{name}.loc[{first}.index]. To match them by position anyway, call "
                    "reset_index(drop=True) on both."
                )
        earlier[name] = values.index


def _is_reordered(one: Any, other: Any) -> bool:
    if len(one) != len(other) or one.nlevels != other.nlevels or one.equals(other):
        return False
    # Indexes of two dtypes are never equal, even where every label is.
    codes, labels = one.append(other).factorize(use_na_sentinel=False)
    own, others = codes[: len(one)], codes[len(one) :]
    return bool((own != others).any() and one.nunique(False) == other.nunique(False) == len(labels))
