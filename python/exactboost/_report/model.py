"""What the report says of the model itself."""

import datetime
import json
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from .. import _core
from .._estimators.base import BaseExactBoost
from .._estimators.description import _NOT_SAVED
from .._estimators.scorecard import Scorecard
from .parts import Grid, Section
from .table import Report


def identity(model: BaseExactBoost, name: str) -> Grid:
    facts = [
        ("Model", name),
        ("Date", datetime.date.today().isoformat()),
        ("Estimator", f"{type(model).__name__}, exactboost {_core.__version__}"),
    ]
    try:
        with TemporaryDirectory() as folder:
            model.save(path := Path(folder, "model.json"))
            file = path.read_bytes()
        facts.append(("Checksum in its file", str(json.loads(file)["checksum"])))
        facts.append(("SHA-256 of its file", sha256(file).hexdigest()))
    except TypeError as error:
        facts.append(("Checksum in its file", f"It has no file: {error}"))
    return Grid("Identity", Report._from_rows(["item", "value"], facts))


def card_section(card: Scorecard) -> Section:
    table, edits, core = card.table(), card.edits(), card._model
    del table["lower"], table["upper"]
    scaling = _core.card_scaling(core)
    pdo, base_points, base_odds = scaling["pdo"], scaling["base_points"], scaling["base_odds"]
    unseen = {
        "neutral": "earns its feature's average points",
        "worst": "earns its feature's fewest points",
        "missing": "earns the points of the missing values, or else of the most typical bin",
        "error": "is refused, unless its bin was edited, whatever points that bin shows",
    }[str(_core.card_unseen(core))]
    note = (
        f"A row's points are the sum over its bins, and more are safer. {base_points:g} points are "
        f"odds of {base_odds:g} to 1 against the event, and {pdo:g} more double them. Counts are "
        f"of the training rows. A value that training never saw {unseen}. "
        f"Bins edited by hand: {len(edits['bin']) or 'none'}."
    )
    grids = [Grid("Edits", edits)] if len(edits["bin"]) else []
    return Section(
        "Card", note, [*grids, Grid("Columns", card.summary()), Grid("Points", table)], []
    )


def importances_section(model: BaseExactBoost) -> Section:
    pairs = zip(model._feature_names(), model.feature_importances_, strict=True)
    used = sorted((pair for pair in pairs if pair[1] > 0), key=lambda pair: -pair[1])
    note = (
        "Each feature's share of the mean absolute Shapley contribution. "
        f"Columns that have none: {model.n_features_in_ - len(used):,}."
    )
    table = Report._from_rows(["feature", "importance"], used)
    grids = [Grid("Importances", table, bars=("importance",))]
    if derived := [(it.name, ", ".join(it.inputs), it.worth) for it in model.derived_features_]:
        note += " The worth of each derived column is shared equally among its inputs."
        table = Report._from_rows(["derived column", "inputs", "worth"], derived)
        grids.append(Grid("Derived columns", table, bars=("worth",)))
    return Section("Importances", note, grids, [])


def parameters_section(model: BaseExactBoost) -> Section:
    core, classes = model._model, model.classes_.tolist()
    fitted: dict[str, Any] = {"classes_": classes, "pos_label": classes[core.pos_label]}
    fitted |= {"metric": core.metric, "k": core.k, "max_fpr": core.max_fpr}
    if core.is_card:
        fitted |= _core.card_scaling(core)
        fitted["unseen"] = _core.card_unseen(core)
    else:
        fitted |= {"n_estimators_": model.n_estimators_, "n_rounds_": model.n_rounds_}
    fitted["threshold_"] = model.threshold_
    params = model.get_params(deep=False).items()
    others = {name: it for name, it in params if name not in (*fitted, *_NOT_SAVED, "pos_index")}
    grids = [
        Grid(
            caption,
            Report._from_rows(
                ["parameter", "value"], ((key, repr(it)) for key, it in values.items())
            ),
        )
        for caption, values in (("As fitted", fitted), ("As given", others))
    ]
    note = (
        "The first table is read from the fitted model, and the second from the estimator as it "
        "stands. None leaves a parameter to its default, which may follow the data."
    )
    return Section("Parameters", note, grids, [])
