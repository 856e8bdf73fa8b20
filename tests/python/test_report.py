"""The report, read back as a page and as a workbook."""

import datetime
import hashlib
import json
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
from scipy.stats import binomtest, chisquare, ks_2samp
from sklearn.metrics import roc_auc_score
from synthetic import loans, quick

from exactboost import ExactBoostEnsembler, Scorecard, evaluation, load, report
from exactboost._inputs.segments import NO_LABEL
from exactboost._report import workbook
from exactboost._report.parts import Document, Grid, Section, number_format
from exactboost._report.samples import read_samples
from exactboost._report.scale import scale_sections
from exactboost._report.sections import document
from exactboost._report.verdicts import read_limits
from exactboost._statistics.calibration import Calibration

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
    assert {"_train", RICH} <= drawn["Calibration"] and RICH in drawn[f"KS of {RICH}"]
    assert sum(it.get("class") == "bar share" for _, it in page.tags) == 2 * len(
        card.table()["bin"]
    )


@pytest.mark.filterwarnings("ignore:Glyph")
def test_a_cards_report_has_its_grades_regression_and_reasons(card, tmp_path):
    feature = card.table()["feature"][0]
    card = card.edit({(feature, 0): 1}, reason=MARKUP).with_reasons({feature: ("R1", "Too little")})
    scale = {"probabilities": [0.1, 0.5], "names": list("ABC")}
    report(card, {"all": (X, y), "new": (X_later, None)}, tmp_path / "card.xlsx", grades=scale)
    book = openpyxl.load_workbook(tmp_path / "card.xlsx")
    grades = grid(book["Master scale"], "Grades: all").set_index("Grade")
    assert grades.Events[list("ABC")].tolist() == card.grades(X, y, **scale)["events"].tolist()
    assert grid(book["Master scale"], "Grades: new").Count.sum() == len(X_later)
    found = grid(book["Regression"], "Regression: all").Coefficient
    assert found.tolist() == pytest.approx(card.diagnostics(X, y)["coefficient"])
    assert MARKUP in grid(book["Card"], "Edits").Reason.tolist()
    assert "Too little" in grid(book["Reasons"], "Reasons").Text.tolist()


def test_the_workbook_holds_the_right_figures_and_no_formulas(card, tmp_path):
    report(card, SAMPLES, tmp_path / "card.XLSX", by=BY)
    with open(tmp_path / "card.XLSX", "rb") as file:
        book = openpyxl.load_workbook(file)
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert {MARKUP, FORMULA, RICH, "http://a.b"} <= {cell.value for cell in cells}
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)

    points, bad, flags = card.points(X_later), y_later == "bad", card.flag(X_later)
    found = grid(book["Performance"], "Metrics").query("Sample == @RICH")
    auc, ks = roc_auc_score(bad, -points), ks_2samp(points[bad], points[~bad]).statistic
    assert found.Estimate.tolist() == pytest.approx([auc, 2 * auc - 1, ks])
    curve = grid(book["Gains"], f"KS of {RICH}")
    assert (curve["Event share"] - curve["Other share"]).max() == pytest.approx(ks)
    assert ((found.Low < found.Estimate) & (found.Estimate < found.High)).all()
    cut_off = float(book["Performance"]["A2"].value.split("which is ")[1].split()[0])
    assert (flags == (points <= cut_off)).all()
    assert grid(book["Card"], "Points").Points.tolist() == card.table()["points"].tolist()
    index = grid(book["Stability"], f"The score in {RICH}").PSI.sum()
    assert index == pytest.approx(evaluation.psi(card.points(X), points))
    indices, own = grid(book["Stability"], f"The features in {RICH}"), card.psi(X, X_later)
    assert indices.set_index("Feature").PSI[own["feature"]].tolist() == pytest.approx(own["psi"])
    bands = grid(book["Calibration"], RICH).query("Count > 0")
    assert bands.Count @ bands.Predicted == pytest.approx(card.predict_proba(X_later)[:, 0].sum())
    bins = grid(book["Features"], MARKUP)
    assert bins.Count.sum().tolist() == [800, 400]
    assert (bins.Count * bins["Event rate"].to_numpy()).sum().iloc[1] == pytest.approx(bad.sum())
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
    last = grid(book["Performance"], "Metrics").iloc[-1 if has_start else -3]
    assert last.Estimate == pytest.approx(model.score(*samples["moved"]))
    assert last.Low < last.Estimate <= last.High
    shares = grid(book["Importances"], "Importances").set_index("Feature").Importance
    assert shares[["x0", "x1"]].tolist() == pytest.approx(model.feature_importances_)
    indices = grid(book["Stability"], "The features in moved").set_index("Feature").PSI
    assert indices["x0"] > 0.5 and indices["x1"] < 0.05


def sections(model, samples, by=None, **limits):
    read = read_samples(model, samples, by, None)
    of_scale = scale_sections(model, samples, read, None)
    found = document(model, read, "", read_limits(limits), {}, of_scale).sections
    return {section.title: section for section in found}


def test_a_column_that_the_model_does_not_use_may_be_absent():
    model = quick().fit(X.assign(unused=1.0), y)
    found = sections(model, {"train": (X.assign(unused=1.0), y), "same": (X, y)})
    assert not found["Stability"].grids[1].columns["psi"].any()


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
    rates, *_ = sections(card, SAMPLES, {"_train": by, RICH: None})["Segments"].grids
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
        (SAMPLES, {"no such sample": y}, "for any of"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(card, tmp_path, samples, by, message):
    with pytest.raises((TypeError, ValueError), match=message):
        report(card, samples, tmp_path / "card.html", by)
    assert not list(tmp_path.iterdir())


def forget(monkeypatch, library, module):
    monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.delitem(sys.modules, f"exactboost._report.{module}", raising=False)


def test_an_absent_library_is_named(card, tmp_path, monkeypatch):
    forget(monkeypatch, "jinja2", "page")
    with pytest.raises(ImportError, match="needs jinja2: pip install jinja2"):
        report(card, SAMPLES, tmp_path / "card.html")


def test_the_page_names_the_model_and_its_file_and_needs_no_spreadsheets(
    card, tmp_path, monkeypatch
):
    forget(monkeypatch, "xlsxwriter", "workbook")
    card.save(path := tmp_path / "card.json")
    report(load(path), {"new": (X, None)}, tmp_path / "card.html", name=MARKUP)
    texts, file = Page(tmp_path / "card.html").texts, path.read_bytes()
    opening = set(texts[: texts.index("Verdicts")])
    assert {MARKUP, datetime.date.today().isoformat()} <= opening
    assert {str(json.loads(file)["checksum"]), hashlib.sha256(file).hexdigest()} <= opening


def test_the_summary_names_every_feature_that_has_moved(card):
    used = list(dict.fromkeys(card.table()["feature"]))[:2]
    samples = {"a": (X, y), "new": (X.assign(**{it: X[it].iloc[0] for it in used}), None)}
    remark = sections(card, samples)["Summary"].grids[1].columns["remark"][-1]
    assert sorted(remark.split(". Also over the limit: ")) == sorted(used)


def test_verdicts_follow_the_limits(card):
    noise = np.random.default_rng(0).permutation(y_later)
    samples = {"a": (X, y), "noise": (X_later, noise), "new": (X.assign(**{FORMULA: np.nan}), None)}

    def verdicts(**limits):
        table = pd.DataFrame(sections(card, samples, **limits)["Summary"].grids[1].columns)
        return table.groupby("sample").verdict.agg(list).to_dict(), table.set_index(
            ["sample", "figure"]
        )

    found, table = verdicts(calibration_p_value=1e-6, psi=0.5, feature_psi=1)
    assert found["a"] == ["pass"] * 2 and found["noise"] == ["fail"] * 3 + ["pass"] * 2
    assert found["new"][:3] == ["not tested"] * 3 and found["new"][-1] == "fail"
    assert table.remark["new", "Largest PSI of a feature"] == FORMULA
    before, after = (
        2 * roc_auc_score(it == "bad", -card.points(rows)) - 1
        for rows, it in [(X, y), (X_later, noise)]
    )
    assert table.result["noise", "Relative fall in Gini"] == pytest.approx(1 - after / before)
    assert verdicts(gini=0.999, calibration_p_value=None)[0]["a"] == ["fail"]
    for limits in ({"auc": 0.7}, {"gini": 40}):
        with pytest.raises(ValueError, match="limits"):
            read_limits(limits)


@pytest.mark.parametrize("is_card", [True, False])
def test_every_table_has_the_first_samples_bands_from_the_riskiest(card, is_card):
    found = sections(card if is_card else quick(pos_label="bad").fit(X, y), SAMPLES)
    grids = [*found["Gains"].grids, *found["Calibration"].grids[1:], found["Stability"].grids[0]]
    ends = [pd.DataFrame(it.columns).iloc[:, :3] for it in grids]
    assert len(ends) == 5 and all(it.equals(ends[0]) for it in ends)
    assert np.abs(grids[0].columns["count"] - 80).max() < 25
    assert (np.diff(grids[2].columns["predicted"]) < 0).all()
    np.testing.assert_allclose(grids[1].columns["count"] / 400, grids[4].columns["actual_share"])


def test_the_tests_of_calibration_are_scipys():
    random = np.random.default_rng(0)
    rows = random.normal(size=(6000, 1))
    labels = rows[:, 0] > 2 * random.logistic(size=6000)
    model = quick().fit(rows[:3000], labels[:3000])
    tests, bands = sections(model, {"new": (rows[3000:], labels[3000:])})["Calibration"].grids
    count, events, risk = (bands.columns[it] for it in ("count", "events", "predicted"))
    for n, k, p, found in zip(count, events, risk, bands.columns["p_value"], strict=True):
        tails = (binomtest(int(k), int(n), p, it).pvalue for it in ("less", "greater"))
        assert found == pytest.approx(min(1, 2 * min(tails)))
    seen, expected = np.r_[events, count - events], np.r_[count * risk, count * (1 - risk)]
    oracle = chisquare(seen, expected, ddof=len(count) - 1)
    assert [tests.columns[it][0] for it in ("statistic", "p_value")] == pytest.approx(oracle)


@pytest.mark.parametrize("kept", [1, 0.1])
def test_the_test_of_calibration_keeps_its_level_on_rare_and_undersampled_events(kept):
    random, p_values = np.random.default_rng(0), {1: [], 1.5: []}
    for factor in [1, 1.5] * 300:
        risks = np.sort(np.exp(random.normal(-5.5, 1.5, 10_000)).clip(max=0.5))
        events = random.random(10_000) < factor * risks
        weights = np.where(events, 1, (random.random(10_000) < kept) / kept)
        bands = Calibration.of(np.arange(10_000) // 1000, 10, events, risks, weights)
        p_values[factor].append(bands.hosmer_lemeshow().p_value)
    assert 0.02 < np.mean(np.less(p_values[1], 0.05)) < 0.09
    assert np.mean(np.less(p_values[1.5], 0.05)) > 0.8


def test_on_many_rows_a_small_error_of_calibration_passes_unless_the_limits_forbid_it():
    random = np.random.default_rng(0)
    rows = random.normal(size=(60_000, 1))
    labels = rows[:, 0] > random.logistic(size=60_000)
    model = quick().fit(rows[:5000], labels[:5000]).calibrate(rows, labels)
    samples = read_samples(
        model.calibrate(rows, event_rate=0.52), {"all": (rows, labels)}, None, None
    )
    for limits, verdict in [({}, "pass"), ({"calibration_error": None}, "fail")]:
        summary = document(model, samples, "", read_limits(limits), {}, []).sections[0]
        assert summary.grids[1].columns["verdict"][1] == verdict


def test_results_by_period(card):
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(800) // 5, "D")
    rates, found, _ = sections(card, {"all": (X, y)}, days)["Periods"].grids
    months = pd.DataFrame({"bad": y == "bad", "risk": -card.points(X)}).groupby(
        days.strftime("%Y-%m")
    )
    assert rates.columns["period"].tolist() == list(months.groups)
    np.testing.assert_allclose(rates.columns["event_rate"], months.bad.mean())
    ginis = [2 * roc_auc_score(it.bad, it.risk) - 1 for _, it in months]
    np.testing.assert_allclose(dict(found.beside)["Gini"]["estimate"], ginis)


def test_parameters_that_were_set_after_the_fit_do_not_show_as_its_scale(card):
    found = sections(deepcopy(card).set_params(pdo=77, base_points=1), {"all": (X, y)})
    shown = [
        row for it in found["Parameters"].grids for row in zip(*it.columns.values(), strict=True)
    ]
    assert [value for name, value in shown if name in ("pdo", "base_points")] == ["20.0", "600.0"]


def test_more_rows_than_a_sheet_holds_are_refused(tmp_path):
    lines = evaluation.Report(count=np.zeros(2**20 - 5))
    with pytest.raises(ValueError, match="'Card' would need 1,048,577 rows"):
        workbook.render(Document("", [Section("Card", "", [Grid("Points", lines)], [])]))
