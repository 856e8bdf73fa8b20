"""The report, read back as a page and as a workbook."""

import sys
from base64 import b64decode
from copy import deepcopy
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from scipy.stats import ks_2samp
from sklearn.metrics import roc_auc_score
from synthetic import loans, quick

from exactboost import ExactBoostEnsembler, Scorecard, evaluation, report
from exactboost._report.parts import number_format
from exactboost._report.samples import NO_LABEL, read_samples
from exactboost._report.sections import document

MARKUP, FORMULA, RICH = r"<script>$\no{$</script>", "=1+1", "<r>&</r>"


def sample(rows, seed):
    X, y = loans(rows, seed)
    X = X.rename(columns={"income": FORMULA, "debt": MARKUP}).replace(
        {"home": {"b": "<b>日本\x01"}}
    )
    return X, np.where(y, "bad", "good")


(X, y), (X_later, y_later) = sample(800, 0), sample(400, 1)
X_later[FORMULA] += 0.5
SAMPLES = {"_train": (X, y), RICH: (X_later, y_later)}
BY = {"_train": np.arange(800) % 2, RICH: ["http://a.b"] * 300 + [None] * 99 + ["lone"]}


@pytest.fixture(scope="module")
def card():
    fitted = Scorecard(pos_label="bad", random_state=0).fit(X, y)
    return fitted.edit({(FORMULA, "missing"): 77})


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)


def grid(sheet, caption):
    rows = list(sheet.values)
    start = next(at for at, row in enumerate(rows) if at > 1 and row[:2] == (caption, None))
    end = next((at for at in range(start, len(rows)) if rows[at][0] is None), None)
    return pd.DataFrame(rows[start + 2 : end], columns=rows[start + 1])


@pytest.mark.filterwarnings("error")
def test_the_page_stands_alone_and_text_stays_text(card, tmp_path):
    report(card, SAMPLES, tmp_path / "card.html", by=BY)
    page = Page(tmp_path / "card.html")
    assert not {"script", "link", "b", "r"} & {tag for tag, _ in page.tags}
    assert {MARKUP, FORMULA, RICH, "Edits", "77", "lone", *card.table()["bin"]} <= set(page.texts)
    assert all(it.get("href", "#").startswith("#") for _, it in page.tags)
    pictures = {it["alt"]: it["src"].split("base64,")[1] for tag, it in page.tags if tag == "img"}
    drawn = {
        alt: set(ElementTree.fromstring(b64decode(it)).itertext()) for alt, it in pictures.items()
    }
    assert {MARKUP, "_train", RICH} <= drawn[MARKUP] and "77" in drawn[FORMULA]
    assert {"home", "Calibration"} <= drawn.keys()


@pytest.mark.filterwarnings("ignore:Glyph")
def test_the_workbook_holds_the_right_figures_and_no_formulas(card, tmp_path):
    report(card, SAMPLES, tmp_path / "card.XLSX", by=BY)
    with open(tmp_path / "card.XLSX", "rb") as file:
        book = openpyxl.load_workbook(file)
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert {MARKUP, FORMULA, RICH, "http://a.b"} <= {cell.value for cell in cells}
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)

    points, bad, flags = card.points(X_later), y_later == "bad", card.flag(X_later)
    found = grid(book["Performance"], "Metrics").query("Sample == @RICH")
    expected = roc_auc_score(bad, -points), ks_2samp(points[bad], points[~bad]).statistic
    assert found.Estimate.tolist() == pytest.approx(expected)
    assert ((found.Low < found.Estimate) & (found.Estimate < found.High)).all()
    cut_off = float(book["Performance"]["A2"].value.split("which is ")[1].split()[0])
    assert (flags == (points <= cut_off)).all()
    assert grid(book["Card"], "Points").Points.tolist() == card.table()["points"].tolist()
    indices = [evaluation.psi(card.points(X), points), *card.psi(X, X_later)["psi"]]
    assert grid(book["Stability"], "Indices").PSI.tolist() == pytest.approx(indices)
    bands = grid(book["Calibration"], RICH)
    assert bands.Count @ bands.Predicted == pytest.approx(card.predict_proba(X_later)[:, 0].sum())
    segments = grid(book["Segments"], f"Flags in {RICH}").set_index("Segment")
    assert segments.Rows.to_dict() == {"http://a.b": 300, "lone": 1, "(no label)": 99}
    assert segments["Flag rate"].iloc[0] == pytest.approx(flags[:300].mean())
    assert segments["Events flagged"].iloc[0] == pytest.approx(flags[:300][bad[:300]].mean())


@pytest.mark.parametrize(
    "model, has_start",
    [(quick("precision_at_k", k=50), True), (ExactBoostEnsembler(n_estimators=4), False)],
)
def test_other_estimators_with_weights(model, has_start, tmp_path):
    table, labels = loans()
    table, weights = table[["income", "debt"]].to_numpy(), np.arange(600) % 3
    start = np.nan_to_num(-table[:, 0]) if has_start else None
    model.fit(table, labels, None, start)
    samples = {
        "all": (table, labels, None, start),
        "moved": (table + [1, 0], labels, weights, start),
    }
    report(model, samples, tmp_path / "model.xlsx")
    book = openpyxl.load_workbook(tmp_path / "model.xlsx")
    last = grid(book["Performance"], "Metrics").iloc[-1 if has_start else -2]
    assert last.Estimate == pytest.approx(model.score(*samples["moved"])) and pd.isna(last.Low)
    shares = grid(book["Importances"], "Importances").set_index("Feature").Importance
    assert shares[["x0", "x1"]].tolist() == pytest.approx(model.feature_importances_)
    indices = grid(book["Stability"], "Indices").set_index("Feature").PSI
    assert indices["x0"] > 0.5 and indices["x1"] < 0.05


def sections(model, samples, by=None):
    found = document(model, read_samples(model, samples, by)).sections
    return {section.title: section for section in found}


def test_a_column_that_the_model_does_not_use_may_be_absent():
    model = quick().fit(X.assign(unused=1.0), y)
    found = sections(model, {"train": (X.assign(unused=1.0), y), "same": (X, y)})
    assert not found["Stability"].grids[0].columns["psi"].any()


@pytest.mark.parametrize("miss", [0, 1e-13, -1e-13])
def test_a_cut_off_that_misses_a_total_by_rounding_flags_that_total(card, miss):
    card = deepcopy(card)
    card.threshold_ = card.decision_function(X)[0] - miss
    points = card.points(X)
    assert (card.flag(X) == (points <= points[0])).all()
    assert f"{points[0]} points or fewer" in sections(card, {"all": (X, y)})["Performance"].note


@pytest.mark.parametrize(
    "by, labels",
    [
        (pd.cut(np.arange(800), [-1, 50, 100, 800]), ["(-1, 50]", "(50, 100]", "(100, 800]"]),
        (pd.Series(np.arange(800) % 2 * 8 + 2, dtype="category"), ["2", "10"]),
        (pd.Series([True, False, None, True] * 200, dtype="boolean"), ["False", "True", NO_LABEL]),
        (pl.Series([True, False, None, True] * 200), ["False", "True", NO_LABEL]),
    ],
)
def test_segments_keep_their_names_and_order_and_a_sample_may_have_none(card, by, labels):
    rates, _ = sections(card, SAMPLES, {"_train": by, RICH: None})["Segments"].grids
    assert rates.columns["segment"].tolist() == labels


def test_rows_without_a_label_do_not_set_the_pass_ratio(card):
    by = np.where(np.arange(800) == card.points(X).argmax(), None, "all")
    rates = sections(card, {"all": (X, y)}, by)["Segments"].grids[0].columns
    assert rates["pass_ratio"][0] == 1


def test_a_small_risk_is_not_shown_as_zero():
    assert format(0.0004, number_format("predicted")[0]) == "0.04%"


@pytest.mark.parametrize(
    "samples, by, message",
    [
        ((X, y), None, "samples must be a dict"),
        ({"new": X}, None, "sample 'new': it must be"),
        ({"new": (X, y[1:])}, None, "sample 'new': y has 799 labels"),
        ({"new": (X, y)}, [1, 2], "by has 2 labels"),
        ({"new": (X, y)}, np.arange(800), "band it"),
        (SAMPLES, {"_train": y}, "for each of"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(card, tmp_path, samples, by, message):
    with pytest.raises((TypeError, ValueError), match=message):
        report(card, samples, tmp_path / "card.html", by)
    assert not list(tmp_path.iterdir())


def test_an_absent_library_names_the_extra(card, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "jinja2", None)
    monkeypatch.delitem(sys.modules, "exactboost._report.page", raising=False)
    monkeypatch.delattr("exactboost._report.page", raising=False)
    with pytest.raises(ImportError, match=r"needs jinja2: pip install 'exactboost\[report\]'"):
        report(card, SAMPLES, tmp_path / "card.html")
