"""Fit the slicer's weights, and write them to texgen/sheets/grid_weights.py.

    python -m scripts.fit_grid_weights

It is a conditional logit (McFadden 1974): the softmax over each random sheet's candidate grids
should pick the true one. Each round fits to the grids that the last round's weights rank highest.
The sheets hold only art that may train shipped weights, and none that the benchmark uses.
"""

import numpy as np
from scipy.optimize import minimize

from benchmarks.harness import ROOT, SHARED
from tests.random_sheets import Art, random_sheet
from texgen.sheets.background import without_background
from texgen.sheets.credits import find_text, without
from texgen.sheets.grid_detection import Evidence
from texgen.sheets.grid_features import pair_features
from texgen.sheets.grid_weights import WEIGHTS

SHEETS = 3800
ROUNDS = 3
RIVALS = 40  # grids of each sheet that a round adds
DECAY = 0.15  # the L2 penalty: more is less sure of itself, and safer on sheets unlike these

_HEADER = '''"""Each grid feature's worth in log odds. scripts/fit_grid_weights.py writes this."""

WEIGHTS = {
'''


def example(sheet):
    """Its evidence, and which candidates across and down are true; None if there is no grid."""
    pixels = without_background(sheet.pixels, "found")[0]
    evidence = Evidence.of(without(pixels, find_text(pixels)))
    for features in evidence.features:
        features |= {name: values.astype(np.float32) for name, values in features.items()}
    if not sheet.boxes:
        return evidence, None
    true = []
    for axis, found in enumerate(evidence.axes):
        starts = sorted({box[axis] for box in sheet.boxes})
        pitch = sheet.pitch[axis]
        is_one = len(starts) == 1 or found.profile.end <= starts[1]
        is_same = found.used == 1 if is_one else np.isclose(found.pitch, pitch)
        is_exact = is_same & (found.margin == starts[0] % pitch)
        is_exact &= (found.cell == sheet.cell[axis]) | (pitch % 1 > 0)
        true.append(np.flatnonzero(is_exact if is_exact.any() else is_same)[:4])
        for name in ("owner", "index", "bounds", "is_line"):  # the bulk of its memory
            vars(found).pop(name)
    return evidence, true


def feature_rows(evidence, pairs, names):
    """(len(pairs) + 1, len(names)): the features of those grids, and then of no grid."""
    i, j = np.array(pairs, int).reshape(-1, 2).T
    (across, down), rows = evidence.features, np.zeros((len(pairs) + 1, len(names)), np.float32)
    features = {name: across[name][i] * 1.0 + down[name][j] for name in across}
    features |= pair_features(evidence.axes[0], i, evidence.axes[1], j)
    for column, name in enumerate(names):
        rows[:-1, column], rows[-1, column] = features.get(name, 0), evidence.no_grid.get(name, 0)
    return rows


def fit(examples, weights):
    examples = [(e, true) for e, true in examples if true is None or all(map(len, true))]
    first = examples[0][0]
    names = [*first.features[0], *pair_features(first.axes[0], 0, first.axes[1], 0), *first.no_grid]
    weights = {name: weights.get(name, 0.0) for name in names}
    truths = [[(a, d) for a in t[0] for d in t[1]] if t else [] for _, t in examples]
    rivals = [dict.fromkeys(each) for each in truths]
    for _ in range(ROUNDS):
        tables, targets = [], []
        for (evidence, _), true, pairs in zip(examples, truths, rivals, strict=True):
            i, j, scores = evidence.scores(weights)
            best = np.argsort(-scores, axis=None)[: min(RIVALS, np.isfinite(scores).sum())]
            pairs |= dict.fromkeys(zip(i.flat[best // j.size], j.flat[best % j.size], strict=True))
            tables.append(feature_rows(evidence, list(pairs), names))
            targets += [True] * len(true) + [False] * (len(pairs) - len(true)) + [not true]
        found = maximum_likelihood(tables, np.array(targets), np.array([*weights.values()]))
        weights = dict(zip(names, found.round(2).tolist(), strict=True))
    return weights


def maximum_likelihood(tables, is_true, start):
    rows, sizes = np.concatenate(tables), [len(each) for each in tables]
    firsts, owner = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(sizes)), sizes)

    def softmax(logits):
        top = np.maximum.reduceat(logits, firsts)
        odds = np.exp(logits - top[owner])
        totals = np.add.reduceat(odds, firsts)
        return odds / totals[owner], (top + np.log(totals)).sum()

    def loss(weights):
        logits = (rows @ weights.astype(np.float32)).astype(float)
        (chances, whole), (wanted, true) = softmax(logits), softmax(np.where(is_true, logits, -1e9))
        gradient = (chances - wanted).astype(np.float32) @ rows + 2 * DECAY * weights
        return whole - true + DECAY * weights @ weights, gradient

    options = {"maxiter": 150, "maxcor": 40}
    return minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x


def write(weights):
    lines = "".join(f'    "{name}": {weight + 0.0},\n' for name, weight in weights.items())
    (ROOT / "texgen" / "sheets" / "grid_weights.py").write_text(f"{_HEADER}{lines}}}\n", "utf-8")


if __name__ == "__main__":
    art = Art.read(SHARED, half=0)
    sheets = (random_sheet(art, seed) for seed in range(SHEETS))
    # The slicer turns a sheet with a title upside down, so the model never sees one.
    write(fit([example(sheet) for sheet in sheets if not sheet.has_title], WEIGHTS))
