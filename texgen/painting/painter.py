"""Paint line art with a trained model."""

import numpy as np
from PIL import Image as Pillow

from ..errors import TexgenError
from ..image.arrays import Image, Mask, Pixels, Plane, to_float
from ..image.resampling import enlarged, pixel_size
from ..models.model import Model
from ..progress import SILENT, Progress
from .character import BARE, LINE, Character, PaintDescription, Painting
from .figures import downsample_lines, fill_from_nearest, find_figures, overlapping_tiles
from .key_frames import smooth_input
from .lines import binarise_lines, coverage, is_line_art, line_layer
from .postprocessing import despeckled_argmax, flat_painting, remove_leaks, smooth_painting

MARGIN = 16  # pixels around a figure's lines that are painted too
SPILL_MARGIN = 80  # the margin on a retry, when an effect such as a flame reaches the first
WINDOW, OVERLAP = 320, 48  # pixels; larger input is run in tiles, which bounds memory
MIRROR_BELOW_FIT = 0.55  # a figure with a lower fit is tried mirrored too
MIRROR_FIT_GAIN = 0.08  # by which the mirror image must fit better to be used


class Painter:
    def __init__(self, model: Model) -> None:
        self.character, self._session = model.described(PaintDescription).character, model.session

    def paint(self, pixels: Pixels, progress: Progress = SILENT) -> Painting:
        """Paint a frame's or sheet's (h, w, 4) uint8 lines, which are on transparency or paper."""
        character = self.character
        lines = line_layer(pixels, coverage(pixels)) if character.channels == 1 else pixels
        if not character.paints:
            unpadded = slice(MARGIN, -MARGIN) if character.is_cut_out else slice(None)
            small = with_margin(smooth_input(lines, character), character)
            planes = self._run_tiled(small, progress)[0][:, unpadded, unpadded]
            full = [_bilinear_upsample(plane, character.shrink, lines.shape) for plane in planes]
            return smooth_painting(character, lines, np.dstack(full))
        ink = binarise_lines(to_float(lines[..., 3]))
        return flat_painting(character, lines, *self._paint_indexed(ink, progress))

    def _paint_indexed(self, ink: Mask, progress: Progress) -> tuple[Pixels, Plane]:
        """For art with a palette: each pixel's palette index, and its probability."""
        character, zoom = self.character, self._zoom(ink)
        margin = (SPILL_MARGIN if character.spills else MARGIN) * zoom * character.shrink
        # Pad by the full margin, so that the result does not depend on the canvas.
        padded = np.pad(ink, margin)
        paints, confidence = np.zeros(padded.shape, np.uint8), np.ones(padded.shape, np.float32)
        found = find_figures(padded, character.ink * zoom**2, margin)
        for done, (box, mask) in enumerate(found):
            progress.advance("Painting", done / len(found))
            indices, probability = self._paint_figure((padded[box] & mask)[::zoom, ::zoom])
            paints[box][mask] = enlarged(indices, zoom)[mask]
            confidence[box][mask] = enlarged(probability, zoom)[mask]
        return paints[margin:-margin, margin:-margin], confidence[margin:-margin, margin:-margin]

    def is_sheet(self, pixels: Pixels) -> bool:
        """Whether these lines show more than one figure."""
        ink = binarise_lines(coverage(pixels))
        usual = self.character.ink * self._zoom(ink) ** 2
        return self.character.channels == 1 and len(find_figures(ink, usual)) > 1

    def looks_painted(self, pixels: Pixels) -> bool:
        return self.character.channels == 1 and not is_line_art(pixels)

    def _zoom(self, ink: Mask) -> int:
        """The factor by which pixel art was upscaled."""
        if not (self.character.is_crisp and ink.any()):
            return 1
        rows, columns = (np.flatnonzero(ink.any(axis)) for axis in (1, 0))
        cropped = ink[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        zoom = pixel_size([cropped[..., None]])
        return zoom if max(cropped.shape) >= zoom * self.character.side / 2 else 1

    def _paint_figure(self, ink: Mask) -> tuple[Pixels, Plane]:
        spare = (SPILL_MARGIN - MARGIN) * self.character.shrink
        if self.character.spills:
            paints, confidence = self._paint_window(ink[spare:-spare, spare:-spare])
            if not (paints[[0, -1]].any() or paints[:, [0, -1]].any()):
                return np.pad(paints, spare), np.pad(confidence, spare, constant_values=1)
        return self._paint_window(ink)

    def _paint_window(self, ink: Mask) -> tuple[Pixels, Plane]:
        step = self.character.shrink
        small = downsample_lines(ink, step)
        probabilities, fit = self._run_tiled(small[..., None])
        if fit < MIRROR_BELOW_FIT:
            mirrored, other = self._run_tiled(small[:, ::-1, None])
            probabilities = mirrored[..., ::-1] if other > fit + MIRROR_FIT_GAIN else probabilities
        paints, confidence = despeckled_argmax(probabilities, small)
        if step > 1:
            paints = _upsample_paints(paints, ink, step)
            confidence = _bilinear_upsample(confidence, step, ink.shape)
        return remove_leaks(paints, confidence, self.character.spills), confidence

    def _run_tiled(self, lines: Pixels, progress: Progress = SILENT) -> tuple[Image, float]:
        """(h, w, channels) -> the graph's (planes, h, w) output, and its best fit score."""
        session, count = self._session, self.character.planes
        planes, fits = np.zeros((count, *lines.shape[:2]), np.float32), []
        for box, part in overlapping_tiles(lines.shape[:2], WINDOW, OVERLAP):
            progress.advance("Painting", box[0].start / len(lines))
            window = np.ascontiguousarray(lines[box].transpose(2, 0, 1), np.float32)
            found = session.run(lines=window)
            if [each.shape for each in found] != [(count, *window.shape[1:]), ()]:
                raise TexgenError(f"{session.name}: wrong output shape; export it again")
            planes[:, *box][:, *part] = np.nan_to_num(found[0][:, *part])
            fits.append(float(found[1]))
        return planes, max(fits)


def with_margin(pixels: Pixels, character: Character) -> Pixels:
    """(h, w, c), with blank paper around a figure that is cut out."""
    margin = MARGIN if character.is_cut_out else 0
    return np.pad(pixels, ((margin, margin), (margin, margin), (0, 0)))


def _upsample_paints(paints: Pixels, ink: Mask, factor: int) -> Pixels:
    """Upsample palette indices by a bilinear vote, and redraw the full-size lines over them."""
    paints, best = fill_from_nearest(paints, paints != LINE), np.zeros(ink.shape, np.float32)
    large = np.full(ink.shape, BARE, np.uint8)
    for paint in np.unique(paints):
        share = _bilinear_upsample((paints == paint).astype(np.float32), factor, ink.shape)
        large[share > best], best = paint, np.maximum(best, share)
    large[ink] = LINE
    return large


def _bilinear_upsample(plane: Plane, factor: int, shape: tuple[int, ...]) -> Plane:
    size = plane.shape[1] * factor, plane.shape[0] * factor
    large = Pillow.fromarray(plane).resize(size, Pillow.Resampling.BILINEAR)
    return np.asarray(large)[: shape[0], : shape[1]]
