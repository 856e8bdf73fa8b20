"""Columns of history, against a brute-force twin, and in each real engine."""

import datetime
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow
import pytest
from databases import DIALECTS, query
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from synthetic import quick

from exactboost import History

DAY = pd.Timedelta(days=1)
KEYS = ["card", ("card", "shop")]
each_delay = pytest.mark.parametrize("delay", [0 * DAY, 3 * DAY, "known"], ids=str)
each_engine = pytest.mark.parametrize("dialect", DIALECTS[1:])


def payments(seed=0, rows=150):
    """Many share a time, or lie exactly a window or a delay apart. Some cells are missing."""
    random = np.random.default_rng(seed)

    def with_gaps(values):
        return pd.Series(values).mask(random.random(rows) < 0.1)

    at = pd.Timestamp("2024-03-10") + pd.to_timedelta(12 * random.integers(60, size=rows), "h")
    return pd.DataFrame(
        {
            "card": with_gaps(random.choice(list("abcdef"), rows)),
            "shop": with_gaps(random.integers(3, size=rows)),
            "at": at,
            "known": at + DAY * random.integers(-1, 6, size=rows),
            "amount": with_gaps(random.lognormal(3, 2, rows).round(2)),
            "fraud": with_gaps(random.integers(2, size=rows)),
        }
    )


def history(delay=3 * DAY, **changed):
    arguments = {"by": KEYS, "time": "at", "amounts": "amount", "windows": ["1d", "7d"]}
    return History(delay=delay, **arguments | changed)


def added(events, delay=3 * DAY, **changed):
    return history(delay, **changed).transform(events, "fraud").iloc[:, events.shape[1] :]


def by_brute_force(events, delay):
    at, labels = events["at"], events.fraud
    reported = events.known.mask(
        events.known.dt.hour == 0, events.known + DAY - pd.Timedelta("1us")
    )
    known = np.maximum(reported, at) if isinstance(delay, str) else at + delay

    def of_key(row, key):
        same, now = (events[list(key)] == row[list(key)]).all(axis=1), row["at"]
        earlier, is_known = same & (at < now), labels.notna() & (known < now)
        gap = np.nan if row[list(key)].isna().any() else 0
        found = {
            "days_since_first": (now - at[earlier].min()) / DAY if earlier.any() else np.nan,
            "days_since_last": (now - at[earlier].max()) / DAY if earlier.any() else np.nan,
            "amount_vs_usual": row.amount / events.amount[earlier].mean(),
        }
        prior = labels[is_known].mean()
        for suffix, days in {"": 999, "_1d": 1, "_7d": 7}.items():
            recent = earlier & (at >= now - days * DAY)
            found[f"count{suffix}"] = recent.sum()
            if suffix:
                found[f"amount_sum{suffix}"] = events.amount[recent].sum() + gap
            seen = labels[same & is_known & (known >= now - days * DAY)]
            rate = (seen.sum() + 3 * prior) / (len(seen) + 3) if len(seen) else np.nan
            found[f"event_rate{suffix}"], prior = rate, found.get("event_rate", rate)
        return {"_".join([*key, name]): value for name, value in found.items()}

    rows = (row for _, row in events.iterrows())
    return pd.DataFrame([of_key(row, ["card"]) | of_key(row, KEYS[1]) for row in rows])


@each_delay
@pytest.mark.parametrize("large_key", [0, 12, 1_000])
def test_every_column_is_that_of_brute_force(delay, large_key, monkeypatch):
    monkeypatch.setattr("exactboost._history.engine.LARGE_KEY", large_key)
    monkeypatch.setattr("exactboost._history.engine.SHARD", 50)
    events = payments(rows=80)
    found, expected = added(events, delay), by_brute_force(events, delay)
    assert_frame_equal(found, expected, check_like=True, check_dtype=False, rtol=1e-6)


@each_delay
@pytest.mark.parametrize("seed", range(3))
def test_nothing_of_the_future_or_of_its_own_moment_reaches_a_row(delay, seed):
    events, other = payments(seed), payments(seed + 100)
    row = events["at"].sort_values().index[40 * (seed + 1)]
    now = events["at"][row]
    known = events.known if isinstance(delay, str) else events["at"] + delay
    changed = events.copy()
    changed.loc[(known >= now) | (events["at"] >= now), "fraud"] = other.fraud
    is_later = (events["at"] >= now) & (events.index != row)
    changed.loc[is_later, ["card", "shop", "amount"]] = other
    changed = pd.concat([changed, other[other["at"] >= now]], ignore_index=True)
    before, after = added(events, delay), added(changed, delay)[: len(events)]
    assert_frame_equal(after[~is_later], before[~is_later], check_exact=True)
    assert not after[is_later].equals(before[is_later])


@each_delay
def test_the_order_of_the_rows_changes_nothing(delay):
    events = payments()
    shuffled = events.sample(frac=1, random_state=0)
    assert_frame_equal(
        added(shuffled, delay), added(events, delay).loc[shuffled.index], check_exact=True
    )


def test_a_huge_amount_leaves_no_trace_once_it_is_out_of_the_window():
    at = pd.Timestamp("2024") + DAY * np.array([0, 20, 21])
    events = pd.DataFrame({"card": 1, "at": at, "amount": [1e17, 0.01, np.inf]})
    assert history(by="card").transform(events).card_amount_sum_7d.tolist() == [0, 0, 0.01]


@pytest.mark.parametrize("convert", [pl.from_pandas, pyarrow.Table.from_pandas])
def test_a_table_keeps_its_type(convert):
    table = convert(payments())
    found = history().transform(table, payments().fraud.to_numpy())
    assert type(found) is type(table)
    assert_frame_equal(found.to_pandas().iloc[:, 6:], added(payments()))


@pytest.mark.parametrize(
    "held",
    [
        lambda it: it.assign(card=it.card.astype("category"), shop=it.shop.astype("Int8")),
        lambda it: it.assign(card=it.card.fillna("").astype(object)),
        lambda it: it.assign(fraud=it.fraud.astype("boolean")),
        lambda it: it.assign(at=it["at"].astype(str)),
        lambda it: it.assign(at=it["at"].dt.as_unit("ns")),
        lambda it: it.assign(at=it["at"].dt.tz_localize("UTC").dt.tz_convert("America/New_York")),
        lambda it: it.assign(at=it["at"].dt.as_unit("ns").dt.tz_localize("UTC")),
        lambda it: it.assign(amount=it.amount.map(lambda x: Decimal(str(x)), na_action="ignore")),
        lambda it: it.set_axis([7] * len(it)),
    ],
)
def test_data_as_users_hold_it_gives_the_same(held):
    assert_array_equal(added(held(payments())), added(payments()))


@pytest.mark.parametrize("delay", ["3d", "3D", "72 hours", "P3D", np.timedelta64(3, "D")])
def test_a_duration_has_many_spellings(delay):
    assert_frame_equal(added(payments(), delay), added(payments(), datetime.timedelta(3)))


def test_a_time_may_be_a_number():
    events = payments()
    days = events.assign(at=(events["at"] - pd.Timestamp("2024-03-20")) / DAY)
    found = added(days, 3, windows=[1, 7])
    assert_array_equal(found, added(events))
    assert {"card_count_7", "card_time_since_last"} < set(found)


@each_delay
def test_new_rows_get_the_history_of_one_table(delay):
    events = payments()
    is_new = events["at"] >= "2024-04-07"
    events.loc[is_new, "fraud"] = np.nan
    new = events[is_new].drop(columns=["fraud", "known"])
    found = history(delay).transform_new(new, events[~is_new], "fraud")
    assert_frame_equal(found, pd.concat([new, added(events, delay)[is_new]], axis=1))


def test_new_rows_are_not_scored_on_an_empty_past_by_mistake():
    events, trained = payments(), history()
    past, new = events[events["at"] < "2024-04-07"], events[events["at"] >= "2024-04-07"]
    trained.transform(past)
    with pytest.raises(ValueError, match="transform_new"):
        pickle.loads(pickle.dumps(trained)).transform(new)
    with pytest.warns(UserWarning, match="transform_new"):
        history().transform(new)
    with pytest.raises(ValueError, match="past has no rows"):
        trained.transform_new(new, past[:0])
    with pytest.raises(ValueError, match="count twice"):
        trained.transform_new(new, events)
    with pytest.warns(UserWarning, match="Pass the whole past"):
        trained.transform_new(new, past[past["at"] > past["at"].median()])


@each_delay
def test_parquet_files_give_the_same(delay, tmp_path, monkeypatch):
    monkeypatch.setattr("exactboost._history.engine.SHARD", 100)
    events = payments().assign(month=pd.Period("2024-01"), length=DAY)
    events[["at", "known"]] = events[["at", "known"]].apply(lambda it: it.dt.tz_localize("Japan"))
    events[:70].to_parquet(tmp_path / "it's 1.parquet", index=False)
    events[70:].to_parquet(tmp_path / "it's 2.parquet", index=False)
    history(delay).transform_parquet(tmp_path / "it's *.parquet", tmp_path / "out", "fraud")
    found = pd.read_parquet(tmp_path / "out")
    assert_frame_equal(found, history(delay).transform(events, "fraud"))
    assert len(list(tmp_path.iterdir())) == 3
    events.assign(card=1).to_parquet(tmp_path / "it's 3.parquet", index=False)
    with pytest.raises(TypeError, match="3.parquet.*card"):
        history(delay).transform_parquet(tmp_path / "it's *.parquet", tmp_path / "out", "fraud")


def test_new_rows_may_have_other_types_and_whole_columns_of_gaps():
    events = payments()
    new = events[:2].assign(at=pd.Timestamp("2024-05"), card=np.nan, shop=1, amount=None)
    assert history().transform_new(new, events, "fraud").card_count.tolist() == [0, 0]
    assert len(history().transform_new(new[:0].astype(events.dtypes), events)) == 0


def in_database(sql, events, dialect, **options):
    stamp = "TIMESTAMP_NTZ" if dialect == "spark" else "TIMESTAMP"
    types = dict.fromkeys(events.select_dtypes("datetime"), stamp)
    found = query(sql, events.assign(id=range(len(events))), dialect, types=types, **options)
    return found.sort_values("id", ignore_index=True)


@each_engine
@pytest.mark.parametrize("delay", [3 * DAY, "known"], ids=str)
def test_each_engine_gives_the_same_under_awkward_names(dialect, delay):
    card, amount = 'the "card`s" no.; --', "select"
    events = payments().rename(columns={"card": card, "amount": amount})
    changed = {"by": [card, (card, "shop")], "amounts": amount}
    sql = history(delay, **changed).to_sql(dialect, "scored", "fraud")
    found = in_database(sql, events, dialect, nan_as_null=False)
    expected = added(events, delay, **changed)
    assert [name for name in found if name != "row_order"] == [*events, "id", *expected]
    assert_allclose(found[expected.columns].to_numpy(float, na_value=np.nan), expected, rtol=1e-6)


@each_engine
def test_in_a_database_a_row_without_a_time_has_no_history_and_gives_none(dialect):
    events = payments()
    events["at"] = (events["at"] - pd.Timestamp("2024")) / DAY
    events.loc[:9, "at"] = np.nan
    sql = history(3, windows=[1, 7]).to_sql(dialect, "scored", "fraud")
    found, expected = in_database(sql, events, dialect), added(events[10:], 3, windows=[1, 7])
    found = found[expected.columns].astype(float)
    assert_allclose(found[10:], expected, rtol=1e-6)
    assert (found[:10].fillna(0) == 0).all(axis=None)


@each_engine
def test_one_statement_goes_from_events_to_flags(dialect):
    events = payments(rows=400)
    X = added(events)
    labels = (X.card_count_1d > 1) ^ (X.card_event_rate > 0.5)
    model = quick().fit(X, labels)
    sql = f"WITH enriched AS ({history().to_sql(dialect, 'scored', 'fraud')})\n"
    found = in_database(sql + model.to_sql(dialect, table="enriched"), events, dialect)
    assert_allclose(found.score.astype(float), model.decision_function(X), atol=1e-9)
    assert_array_equal(found.flag.astype(bool), model.flag(X))


@pytest.mark.parametrize(
    "changed, columns, message",
    [
        ({"delay": None}, {}, "labels need a delay"),
        ({"delay": "1 month"}, {}, "number of days"),
        ({"delay": "1m"}, {}, "30min"),
        ({"amounts": "fraud"}, {}, "would leak"),
        ({"by": ["card", "Card"]}, {"Card": 1}, "ignores their case"),
        ({}, {"at": lambda it: it["at"].dt.to_period("D")}, "to_timestamp"),
        ({"delay": -DAY}, {}, "negative"),
        ({"delay": 3}, {}, "mix numbers and durations"),
        ({"delay": 3, "windows": [7]}, {}, "need units"),
        ({"windows": ["1 year"]}, {}, "no one length"),
        ({"windows": ["1d", "24h"], "by": ["card", "card"]}, {}, "two columns named"),
        ({"by": "device"}, {}, "no column 'device'"),
        ({}, {"at": 1.5}, "holds numbers"),
        ({"delay": 3, "windows": [7]}, {"at": 1.7e18}, "too large"),
        ({}, {"at": "01/02/2024"}, "ISO 8601|to_datetime"),
        ({}, {"at": lambda it: it["at"].shift()}, "in 1 of the rows, 'at' is missing"),
        ({}, {"fraud": "bad"}, "y must be 1"),
        ({}, {"fraud": 0.5}, "y must be 1"),
        ({}, {"amount": "1,5"}, "must hold numbers"),
        ({}, {"card": [1, "a"] * 75}, "one type"),
        ({}, {"card_count": 1}, "already have a column"),
        ({"delay": "known"}, {"known": lambda it: it.known.where(it.fraud == 1)}, "the good ones"),
        ({"delay": "known"}, {"known": lambda it: it.known.dt.tz_localize("UTC")}, "time zone"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cure(changed, columns, message):
    with pytest.raises((TypeError, ValueError), match=message):
        added(payments().assign(**columns), **changed)


def test_names_that_a_database_would_confuse_are_refused():
    with pytest.raises(ValueError, match="cuts long names short"):
        history(by="k" * 60).to_sql("postgresql", "events")
