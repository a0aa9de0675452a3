"""Paint line art with a trained model."""

import numpy as np
from PIL import Image as Pillow

from ..errors import TexgenError
from ..image.arrays import Image, Mask, Pixels, Plane, to_float
from ..image.resampling import enlarged, pixel_size
from ..models.model import Model
from ..progress import SILENT, Progress
from . import postprocessing
from .character import BARE, LINE, PaintDescription
from .figures import figures, shrunk_lines, spread, windows
from .key_frames import smooth_input
from .layers import Painting, flat_painting, smooth_painting
from .lines import coverage, crisp, is_line_art, line_layer

MARGIN = 16  # pixels around a figure's lines that are painted too
REACH = 80  # the same, where a flame or a flash runs up to that margin
WINDOW, OVERLAP = 320, 48  # pixels; anything larger is painted in parts, which bounds the memory
POOR_FIT = 0.55  # below this, a figure may be facing the other way than its key frames do
BETTER_FIT = 0.08  # by which its mirror image must then fit better


class Painter:
    def __init__(self, model: Model) -> None:
        self.character, self._session = model.described(PaintDescription).character, model.session

    def paint(self, pixels: Pixels, progress: Progress = SILENT) -> Painting:
        """(h, w, 4) uint8: a frame's or a sheet's lines, on transparency or on paper."""
        character = self.character
        lines = line_layer(pixels, coverage(pixels)) if character.channels == 1 else pixels
        if not character.paints:
            edge = MARGIN * character.is_cut_out
            small = np.pad(smooth_input(lines, character), ((edge, edge), (edge, edge), (0, 0)))
            planes = self._planes(small, progress)[0][:, edge : -edge or None, edge : -edge or None]
            full = [_stretched(plane, character.shrink, lines.shape) for plane in planes]
            return smooth_painting(character, lines, np.dstack(full))
        ink = crisp(to_float(lines[..., 3]))
        return flat_painting(character, lines, *self._paints(ink, progress))

    def _paints(self, ink: Mask, progress: Progress) -> tuple[Pixels, Plane]:
        """For art with a palette: each pixel's paint, and its chance."""
        character, zoom = self.character, self._zoom(ink)
        margin = (REACH if character.spills else MARGIN) * zoom * character.shrink
        # With the whole margin there, a figure is painted alike however close its canvas is.
        paper = np.pad(ink, margin)
        paints, sureness = np.zeros(paper.shape, np.uint8), np.ones(paper.shape, np.float32)
        found = figures(paper, character.ink * zoom**2, margin)
        for done, (box, own) in enumerate(found):
            progress.advance("Painting", done / len(found))
            chosen, chance = self._figure((paper[box] & own)[::zoom, ::zoom])
            paints[box][own] = enlarged(chosen, zoom)[own]
            sureness[box][own] = enlarged(chance, zoom)[own]
        return paints[margin:-margin, margin:-margin], sureness[margin:-margin, margin:-margin]

    def is_sheet(self, pixels: Pixels) -> bool:
        """Whether these lines show more than one figure."""
        ink = crisp(coverage(pixels))
        usual = self.character.ink * self._zoom(ink) ** 2
        return self.character.channels == 1 and len(figures(ink, usual)) > 1

    def looks_painted(self, pixels: Pixels) -> bool:
        return self.character.channels == 1 and not is_line_art(pixels)

    def _zoom(self, ink: Mask) -> int:
        """By how much pixel art was enlarged."""
        if not (self.character.is_crisp and ink.any()):
            return 1
        rows, columns = (np.flatnonzero(ink.any(axis)) for axis in (1, 0))
        close = ink[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        zoom = pixel_size([close[..., None]])
        return zoom if max(close.shape) >= zoom * self.character.side / 2 else 1

    def _figure(self, ink: Mask) -> tuple[Pixels, Plane]:
        spare = (REACH - MARGIN) * self.character.shrink
        if self.character.spills:
            paints, sureness = self._whole(ink[spare:-spare, spare:-spare])
            if not (paints[[0, -1]].any() or paints[:, [0, -1]].any()):
                return np.pad(paints, spare), np.pad(sureness, spare, constant_values=1)
        return self._whole(ink)

    def _whole(self, ink: Mask) -> tuple[Pixels, Plane]:
        step = self.character.shrink
        small = shrunk_lines(ink, step)
        chances, fit = self._planes(small[..., None])
        if fit < POOR_FIT:
            mirrored, other = self._planes(small[:, ::-1, None])
            chances = mirrored[..., ::-1] if other > fit + BETTER_FIT else chances
        paints, sureness = postprocessing.chosen(chances, small)
        if step > 1:
            paints, sureness = _at_full_size(paints, sureness, ink, step)
        return postprocessing.within_figure(paints, sureness, self.character.spills), sureness

    def _planes(self, lines: Pixels, progress: Progress = SILENT) -> tuple[Image, float]:
        """(h, w, channels) -> what the graph gives: (planes, h, w), and the fit."""
        session, count = self._session, self.character.planes
        planes, fits = np.zeros((count, *lines.shape[:2]), np.float32), []
        for box, part in windows(lines.shape, WINDOW, OVERLAP):
            progress.advance("Painting", box[0].start / len(lines))
            window = np.ascontiguousarray(lines[box].transpose(2, 0, 1), np.float32)
            found = session.run(lines=window)
            if [each.shape for each in found] != [(count, *window.shape[1:]), ()]:
                raise TexgenError(f"{session.name}: it does not paint what it says it does")
            planes[:, *box][:, *part] = np.nan_to_num(found[0][:, *part])
            fits.append(float(found[1]))
        return planes, max(fits)


def _at_full_size(paints: Pixels, sureness: Plane, ink: Mask, times: int) -> tuple[Pixels, Plane]:
    """Paint reaches up to the finer lines, and its borders are smoothed."""
    paints, best = spread(paints, paints != LINE), np.zeros(ink.shape, np.float32)
    large = np.full(ink.shape, BARE, np.uint8)
    for paint in np.unique(paints):
        share = _stretched((paints == paint).astype(np.float32), times, ink.shape)
        large[share > best], best = paint, np.maximum(best, share)
    large[ink] = LINE
    return large, _stretched(sureness, times, ink.shape)


def _stretched(plane: Plane, times: int, shape: tuple[int, ...]) -> Plane:
    size = plane.shape[1] * times, plane.shape[0] * times
    large = Pillow.fromarray(plane).resize(size, Pillow.Resampling.BILINEAR)
    return np.asarray(large)[: shape[0], : shape[1]]
