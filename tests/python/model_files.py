"""Models written by hand from docs/model-format.md, in shapes that a fit would seldom produce."""

import json
import struct
import zlib

import numpy as np

import exactboost


def checksummed(value):
    match value:
        case None:
            return b"z" + bytes(8)
        case bool():
            return b"b" + struct.pack("<Q", value)
        case int() | float():
            return b"n" + struct.pack("<d", value + 0.0)
        case str():
            return b"s" + struct.pack("<Q", len(value.encode())) + value.encode()
        case list():
            return b"a" + struct.pack("<Q", len(value)) + b"".join(map(checksummed, value))
    entries = (checksummed(key) + checksummed(value[key]) for key in sorted(value))
    return b"o" + struct.pack("<Q", len(value)) + b"".join(entries)


def written_model(folder, features, rules=(), **parts):
    """A classifier with these features, by name, and these rules. The last may be `derived`."""
    path = folder / "model.json"
    exactboost.ExactBoostClassifier(n_estimators=1, n_rounds=1).fit([[0], [1]], [0, 1]).save(path)
    document = json.loads(path.read_text())
    model = document["model"]
    inputs = list(features)[: len(features) - len(parts.get("derived", ()))]
    model.update(names=inputs, features=list(features.values()), rules=list(rules))
    model.update({"offset": 0.1, "scale": 0.3, **parts})
    document["checksum"] = zlib.crc32(checksummed(model))
    path.write_text(json.dumps(document))
    return exactboost.load(path)


def feature(kind, rng=None, **lists):
    """With `rng`, some bins were empty in training."""
    n_bins = sum(map(len, lists.values())) + 2
    counts = np.ones(n_bins) if rng is None else rng.integers(0, 3, n_bins) + np.eye(n_bins)[0]
    return {"kind": kind, **lists, "shares": (counts / counts.sum()).tolist()}


def numeric(cuts, special=(), rng=None):
    return feature("numeric", rng, cuts=list(map(float, cuts)), special=list(special))


def random_rules(rng, features, count, max_depth, descend=0.7):
    sizes, rules, depth = [len(each["shares"]) for each in features.values()], [], -1
    for _ in range(count):
        deepest = min(depth + 1, max_depth - 1)
        depth = deepest if rng.random() < descend else int(rng.integers(deepest + 1))
        at = int(rng.integers(len(sizes)))
        passing = rng.random(sizes[at]) < 0.75
        ranges = np.flatnonzero(np.diff(passing, prepend=False, append=False)).reshape(-1, 2)
        rules.append([depth, at, ranges.tolist(), int(rng.integers(-5, 6))])
    return rules
