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
        facts.append(("Checksum in the model file", str(json.loads(file)["checksum"])))
        facts.append(("SHA-256 of the model file", sha256(file).hexdigest()))
    except TypeError as error:
        facts.append(("Checksum in the model file", f"The model could not be saved: {error}"))
    return Grid("Identity", Report._from_rows(["item", "value"], facts))


def changes_sections(model: BaseExactBoost) -> list[Section]:
    changes = model.changes()
    note = (
        "This table lists the changes that were made to the model after it was fitted, such as a "
        "recalibration or a new cut-off, starting with the earliest. The saved model file holds "
        "the same record."
    )
    return (
        [Section("Changes", note, [Grid("Changes", changes)], [])] if len(changes["change"]) else []
    )


def card_section(card: Scorecard) -> Section:
    table, edits, core = card.table(), card.edits(), card._model
    del table["lower"], table["upper"]
    scaling = _core.card_scaling(core)
    pdo, base_points, base_odds = scaling["pdo"], scaling["base_points"], scaling["base_odds"]
    unseen = {
        "neutral": "gets the feature's average points",
        "worst": "gets the feature's lowest points",
        "missing": (
            "gets the same points as a missing value or, if the training set had no missing "
            "values, the points of the most typical bin"
        ),
        "error": (
            "causes an error when it is scored, whatever points its bin shows, unless that bin was "
            "edited by hand"
        ),
    }[str(_core.card_unseen(core))]
    note = (
        "To score a row, find its bin for each feature in the Points table and add up the points. "
        f"More points mean lower risk: a total of {base_points:g} points corresponds to odds of "
        f"{base_odds:g} to 1 against the event, and every {pdo:g} extra points double those odds. "
        "The counts and event rates come from the training set. WoE is the weight of evidence, "
        "positive for a bin that is safer than average, and IV is the information value, higher "
        "for a feature that separates the classes better. A value that never occurred in training, "
        f"such as a new category level, {unseen}. The Columns table lists every input column, with "
        "the trend of the risk as its value grows and its range of points, or the reason why it "
        f"was left out of the scorecard. Bins edited by hand: {len(edits['bin']) or 'none'}."
    )
    grids = [Grid("Edits", edits)] if len(edits["bin"]) else []
    return Section(
        "Card", note, [*grids, Grid("Columns", card.summary()), Grid("Points", table)], []
    )


def importances_section(model: BaseExactBoost) -> Section:
    pairs = zip(model._feature_names(), model.feature_importances_, strict=True)
    used = sorted((pair for pair in pairs if pair[1] > 0), key=lambda pair: -pair[1])
    note = (
        "This table ranks the features by how much they move the model's score. A feature's "
        "importance is its mean absolute Shapley contribution to the log-odds, as a share of the "
        "total over all features."
    )
    if unused := model.n_features_in_ - len(used):
        note += f" {unused:,} of the columns contribute nothing, and are not listed."
    table = Report._from_rows(["feature", "importance"], used)
    grids = [Grid("Importances", table, bars=("importance",))]
    if derived := [(it.name, ", ".join(it.inputs), it.worth) for it in model.derived_features_]:
        note += (
            " A derived column is one that the model computes from its input columns, such as a "
            "ratio. Its worth is its share of the total importance, which the Importances table "
            "divides equally among its inputs. A rate is the smoothed event rate of a category's "
            "level in training, and a cross is the learned effect of a pair of levels, so both are "
            "built from the training labels. A count is the number of training rows with those "
            "levels, and a usual value is a level's median in training."
        )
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
    fitted |= {"time_": model.time_, "threshold_": model.threshold_}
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
        "The first table gives the settings that are stored in the fitted model. The second gives "
        "the estimator's other parameters, as they were set when this report was written. A value "
        "of None means that the parameter was left at its default, which may depend on the "
        "training data. time_ is the column that was used as the time. It is None if there was no "
        "time, and also if the times were passed to fit separately from the table. threshold_ is "
        "the cut-off as a log-odds, and is not used if the model has a policy."
    )
    return Section("Parameters", note, grids, [])
