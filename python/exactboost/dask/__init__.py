"""Training and scoring on Dask DataFrames and arrays that are too large for one process."""

try:
    from ._classifier import DaskExactBoostClassifier
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"exactboost.dask needs {error.name}. Install the dask extra, or run: "
        'pip install "dask[dataframe,distributed]"',
        name=error.name,
    ) from error

__all__ = ["DaskExactBoostClassifier"]
