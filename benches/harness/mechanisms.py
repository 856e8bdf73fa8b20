"""How to take each mechanism out of a copy of the crate."""

from typing import NamedTuple

from .data import LARGE, TUNING


class Mechanism(NamedTuple):
    label: str
    #: In this file, `code` becomes `switched`, in which OFF is true while the mechanism is out.
    file: str
    code: str
    switched: str
    #: The sets on which it acts. By default, all.
    sets: tuple[str, ...] = ()
    metric: str = "auc"
    #: Small effects need more. Sets of 20,000 rows or more get a third as many.
    seeds: int = 3


def _unless(code: str, instead: str) -> tuple[str, str]:
    return code, f"(if OFF {{ {instead} }} else {{ {code} }})"


_PLAN = "params/plan.rs"
_WIDE = ("madelon", "splice", "oil-spill", "haystack")
RARE_EVENTS = ("a1a", "hmeq-raw", "mammography", "svmguide3", "w1a", "ijcnn1", "taiwan", "gmsc")
MECHANISMS = [
    Mechanism("Regions", _PLAN, *_unless("tuning.max_depth.unwrap_or(regions::MAX_DEPTH)", "1")),
    Mechanism(
        "Main effects first",
        "boost/regions.rs",
        *_unless("round.min(SETTLED_ROUND)", "SETTLED_ROUND"),
    ),
    Mechanism(
        "Large, mixed regions are drawn more",
        "boost/regions.rs",
        *_unless("(negatives * positives / (negatives + positives)).sqrt().sqrt()", "1.0"),
        tuple(TUNING),
        seeds=6,
    ),
    Mechanism("The margin", "boost/round.rs", *_unless("plan.margin", "0.0")),
    Mechanism("The greedy descent", "search/mod.rs", *_unless("eighth > 0", "false"), ("sharp",)),
    Mechanism(
        "Early stopping", "ensemble/runs.rs", *_unless("inputs.plan.early_stopping", "false")
    ),
    Mechanism("Forks", _PLAN, *_unless("size.count(forks::MAX_BRANCHES)", "1"), tuple(LARGE)),
    Mechanism("Re-weighing", "ensemble/bend.rs", *_unless("straight - bent", "0.0")),
    Mechanism(
        "The linear member",
        "ensemble/linear/mod.rs",
        *_unless("features.is_empty()", "true"),
    ),
    Mechanism(
        "Its share allows for noise",
        "ensemble/mix.rs",
        *_unless("noise.min(MOST_NOISE)", "0.0"),
        tuple(TUNING),
    ),
    Mechanism(
        "Runs that cannot catch it stop",
        "ensemble/runs.rs",
        *_unless("hoped < rival", "false"),
        ("weak",),
    ),
    Mechanism("Scouts", _PLAN, *_unless("n_rounds > scouts::ROUNDS", "false"), _WIDE),
    Mechanism(
        "Regions follow the scouts",
        "boost/branch.rs",
        *_unless("feature_draw.region_appeal(feature)", "1.0"),
        ("madelon",),
        seeds=6,
    ),
    Mechanism(
        "Fewer features after scouting",
        "ensemble/scout.rs",
        *_unless("SAVED_DRAWS", "0.0"),
        ("madelon",),
        seeds=6,
    ),
    Mechanism(
        "Rare values", "ensemble/rare.rs", *_unless("steps.is_empty()", "true"), ("w1a", "a1a")
    ),
    Mechanism(
        "Levels are ordered on other rows",
        "boost/residuals.rs",
        *_unless("between(&sampled[class], region[class].len())", "sampled[class].clone()"),
        ("german-raw", "many-levels"),
    ),
    Mechanism(
        "A small bag is copied",
        "boost/bag.rs",
        *_unless("COPIED_BAG * inputs.n_rows as f64", "0.0"),
        ("million",),
    ),
    Mechanism(
        "The guide leans to the top",
        _PLAN,
        *_unless("guide::TILT", "0.0"),
        RARE_EVENTS,
        "partial_auc",
        seeds=6,
    ),
    Mechanism(
        "The guide alone accepts",
        "metric/objective.rs",
        *_unless("it.accepts_alone", "false"),
        RARE_EVENTS,
        "recall_at_fpr",
        seeds=4,
    ),
]
