"""A picture of a sprite set's principal components."""

import numpy as np

from ..image.arrays import Pixels
from ..image.contact_sheets import TARGET_WIDTH, captioned, contact_sheet
from .eigen import Eigen
from .postprocessing import clean_alpha

SHOWN_COMPONENTS = 10


def eigen_report(eigen: Eigen, sprites: Pixels) -> Pixels:
    """The mean, the leading components with their variance, and the first sprite rebuilt."""
    count, leading = len(eigen.components), eigen.components[:SHOWN_COMPONENTS]
    # Show the mean ± 2 standard deviations along each: a component alone is not a picture.
    offsets = np.diag(2 * eigen.weights.std(0)[: len(leading)])
    mean, columns = eigen.rebuilt(np.zeros((1, 0), np.float32)), len(leading) + 1
    extremes = np.concatenate([mean, eigen.rebuilt(offsets), mean, eigen.rebuilt(-offsets)])
    steps = np.unique(np.geomspace(1, count, len(leading)).round().astype(int))
    rebuilt = np.concatenate([eigen.rebuilt(eigen.weights[:1, :k]) for k in steps])
    row = np.concatenate([sprites[:1], clean_alpha(rebuilt, not eigen.learned.art.palette, False)])
    shares = ", ".join(f"{share:.0%}" for share in eigen.explained[: len(leading)])
    sums = ", ".join(f"{k} ({eigen.explained[:k].sum():.0%})" for k in steps)
    zoom = max(1, -(-TARGET_WIDTH // (columns * (sprites.shape[2] + 2))))
    first = f"The mean, then each component added and taken away. Variance: {shares}"
    second = f"A sprite, then rebuilt from this many components: {sums}"
    return captioned(
        [
            (first, contact_sheet(extremes, columns, zoom)),
            (second, contact_sheet(row, columns, zoom)),
        ]
    )
