"""Fits on Dask frames and arrays that no single process can hold."""

try:
    from ._classifier import DaskExactBoostClassifier
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"exactboost.dask needs {error.name}. Install the dask extra, or run: "
        'pip install "dask[dataframe,distributed]"',
        name=error.name,
    ) from error

__all__ = ["DaskExactBoostClassifier"]
