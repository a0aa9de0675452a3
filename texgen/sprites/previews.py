"""Pictures for people: many sprites at a glance, and what a set's components are."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from ..material import Pixels
from ..pixel_grid import enlarged
from .eigen import Eigen
from .finishing import shaped

GROUND = 112, 120, 128  # shows dark outlines and pale blades alike
WIDTH = 1100  # pixels, about
SHOWN_COMPONENTS = 10
CAPTION = 22  # pixels


def contact_sheet(sprites: Pixels, columns: int, zoom: int | None = None) -> Pixels:
    """(n, h, w, 4) -> one RGB picture of them in rows, enlarged."""
    padded = np.pad(sprites, ((0, -len(sprites) % columns), (1, 1), (1, 1), (0, 0)))
    alpha, (height, width) = padded[..., 3:] / np.float32(255), padded.shape[1:3]
    shown = (
        (padded[..., :3] * alpha + np.array(GROUND, np.float32) * (1 - alpha))
        .round()
        .astype(np.uint8)
    )
    sheet = shown.reshape(-1, columns, height, width, 3).swapaxes(1, 2)
    return enlarged(
        sheet.reshape(-1, columns * width, 3), zoom or max(1, WIDTH // (columns * width))
    )


def captioned(parts: Sequence[tuple[str, Pixels]]) -> Pixels:
    """RGB pictures one below another, each under its words."""
    size = max(p.shape[1] for _, p in parts), sum(len(p) + CAPTION for _, p in parts)
    page, top = Image.new("RGB", size, "white"), 0
    for words, picture in parts:
        ImageDraw.Draw(page).text((4, top + 3), words, "black", font_size=CAPTION - 8)
        page.paste(Image.fromarray(picture), (0, top + CAPTION))
        top += CAPTION + len(picture)
    return np.asarray(page)


def eigen_report(eigen: Eigen, sprites: Pixels) -> Pixels:
    """The mean, the leading components with their variance, and the first sprite rebuilt."""
    count, leading = len(eigen.components), eigen.components[:SHOWN_COMPONENTS]
    # Each is shown as the mean pushed along it either way, since a component alone is no picture.
    push = np.diag(2 * eigen.weights.std(0)[: len(leading)])
    mean, columns = eigen.rebuilt(np.zeros((1, 0), np.float32)), len(leading) + 1
    ways = np.concatenate([mean, eigen.rebuilt(push), mean, eigen.rebuilt(-push)])
    steps = np.unique(np.geomspace(1, count, len(leading)).round().astype(int))
    rebuilt = np.concatenate([eigen.rebuilt(eigen.weights[:1, :k]) for k in steps])
    row = np.concatenate([sprites[:1], shaped(rebuilt, not eigen.learned.art.palette, False)])
    shares = ", ".join(f"{share:.0%}" for share in eigen.explained[: len(leading)])
    sums = ", ".join(f"{k} ({eigen.explained[:k].sum():.0%})" for k in steps)
    zoom = max(1, -(-WIDTH // (columns * (sprites.shape[2] + 2))))
    return captioned(
        [
            (
                f"The mean, then each component added and taken away. Variance: {shares}",
                contact_sheet(ways, columns, zoom),
            ),
            (
                f"A sprite, then rebuilt from this many components: {sums}",
                contact_sheet(row, columns, zoom),
            ),
        ]
    )
