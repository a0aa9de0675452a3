"""Paint line art with a trained model."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..errors import TexgenError
from ..image.arrays import Image, Mask, Pixels, Plane, to_float
from ..models.model import Model
from ..progress import SILENT, Progress
from .character import BARE, LINE, Character, PaintDescription, Painting
from .dabs import Hints
from .figures import Window, downsample_lines, fill_from_nearest, find_figures, overlapping_tiles
from .hints import Palette, corrected_paints, corrected_planes, pickable
from .key_frames import smooth_input
from .lines import binarise_lines, coverage, is_line_art, line_layer, normalised, trace_edges
from .postprocessing import despeckled_argmax, flat_painting, remove_leaks, smooth_painting
from .recognition import Familiarity, familiarity
from .scale import Scale
from .scale_search import evident_scale, fitted_scale

MARGIN = 16  # pixels around a figure's lines that are painted too
SPILL_MARGIN = 80  # the margin on a side where an effect, such as a flame, or a dab needs more
WINDOW, OVERLAP = 320, 48  # pixels; larger input is run in tiles, which bounds memory
MIRROR_BELOW_FIT = 0.55  # a figure with a lower fit is tried mirrored too
MIRROR_FIT_GAIN = 0.08  # by which the mirror image must fit better to be used


class _Flats(NamedTuple):
    paints: Pixels  # (h, w) palette indices
    confidence: Plane
    figures: list[Familiarity]


class Painter:
    """It keeps nothing from one frame to the next, so threads may share it."""

    def __init__(self, model: Model) -> None:
        about = model.described(PaintDescription)
        self.character, self._session = about.character, model.session
        frames = about.training.get("frames")
        self._key_frames = frames if isinstance(frames, int) else 0

    def paint(
        self,
        pixels: Pixels,
        progress: Progress = SILENT,
        hints: Pixels | None = None,
        scale: float | None = None,
    ) -> Painting:
        """Paint a frame's or sheet's (h, w, 4) uint8 lines, which are on transparency or paper.

        hints: dabs of colour on transparency, of the same shape.
        scale: that of another frame's `Painting`, which is kept if these lines may have it too.
        """
        character, are_lines = self.character, self.character.channels == 1
        lines = line_layer(pixels, coverage(pixels)) if are_lines else pixels
        cover = to_float(lines[..., 3])
        known = pickable(character)[0]
        dabs = None if hints is None else Hints.of(hints, lines * are_lines, known)
        paint = self._paint_flat if character.paints else self._paint_smooth
        found = evident_scale(cover, character, scale)
        found = found or fitted_scale(cover, character, self._judge)
        painting = paint(lines, cover, found, dabs, progress)
        used = [dabs.colours[each] for each in dabs.used if each > len(known)] if dabs else []
        new = [bytes(each).hex() for each in used] if character.paints else []
        return replace(painting, scale=found.factor, new_colours=new)

    def is_sheet(self, painting: Painting) -> bool:
        """Whether its lines show more than one figure."""
        ink = Scale(painting.scale).reduced_lines(to_float(painting.lines[..., 3]))
        return self.character.channels == 1 and len(find_figures(ink, self.character.ink)) > 1

    def looks_painted(self, pixels: Pixels) -> bool:
        return self.character.channels == 1 and not is_line_art(pixels)

    def _paint_smooth(
        self, lines: Pixels, cover: Plane, scale: Scale, hints: Hints | None, progress: Progress
    ) -> Painting:
        character, whole = self.character, Scale(scale.factor * self.character.shrink)
        if scale.factor == 1:
            small = smooth_input(lines, character)
        else:
            small = normalised(whole.averaged(cover))[..., None]
        unpadded = slice(MARGIN, -MARGIN) if character.is_cut_out else slice(None)
        planes = self._run_tiled(with_margin(small, character), progress)[0][:, unpadded, unpadded]
        if hints and hints.used:
            ink = whole.reduced_lines(cover if character.channels == 1 else trace_edges(lines))
            planes = corrected_planes(planes, ink, hints.reduced(whole), character)
        full = [whole.interpolated(plane, lines.shape) for plane in planes]
        return smooth_painting(character, lines, np.dstack(full))

    def _paint_flat(
        self, lines: Pixels, cover: Plane, scale: Scale, hints: Hints | None, progress: Progress
    ) -> Painting:
        palette = Palette.of(self.character, hints) if hints else None
        character = palette.character if palette else self.character
        small = hints.reduced(scale) if hints else None
        flats = self._paint_page(scale.reduced_lines(cover), small, palette, progress)
        if scale.factor == 1 or (character.is_crisp and scale.factor > 1):
            paints, confidence = (scale.in_blocks(each, cover.shape) for each in flats[:2])
            lines = scale.in_blocks(scale.sampled_lines(lines), cover.shape)
        else:
            paints, confidence, _ = self._upsampled(flats, binarise_lines(cover), scale)
        return replace(flat_painting(character, lines, paints, confidence), figures=flats.figures)

    def _paint_page(
        self, ink: Mask, hints: Hints | None, palette: Palette | None, progress: Progress
    ) -> _Flats:
        """At the key frames' scale, a figure at a time."""
        margin = SPILL_MARGIN * self.character.shrink
        # Pad by the full margin, so that the result does not depend on the canvas.
        padded, hints = np.pad(ink, margin), hints.padded(margin) if hints else None
        paints, confidence = np.zeros(padded.shape, np.uint8), np.ones(padded.shape, np.float32)
        if hints and palette:  # for the dabs that lie far from any figure
            paints[hints.indices >= 0] = palette.of_hint[hints.indices[hints.indices >= 0]]
        found, figures = find_figures(padded, self.character.ink, margin), []
        for done, (box, mask) in enumerate(found):
            progress.advance("Painting", done / len(found))
            own = hints.within(box, mask) if hints else None
            window, flats = self._paint_figure(padded[box] & mask, own, palette)
            np.copyto(paints[box][window], flats.paints, where=mask[window])
            np.copyto(confidence[box][window], flats.confidence, where=mask[window])
            figures += flats.figures
        inner = (slice(margin, -margin),) * 2
        return _Flats(paints[inner], confidence[inner], figures)

    def _paint_figure(
        self, ink: Mask, hints: Hints | None, palette: Palette | None
    ) -> tuple[Window, _Flats]:
        """From lines with the wide margin: the part of them that is painted, and its paint."""
        character, step = self.character, Scale(self.character.shrink)
        small, spare = downsample_lines(ink, character.shrink), SPILL_MARGIN - MARGIN
        cuts = np.full(4, spare)  # from the top, bottom, left and right
        while True:
            window = _cut(small.shape, cuts)
            chances, known = self._run_facing(small[window])[::2]
            paints, confidence = despeckled_argmax(chances, small[window])
            cleaned = remove_leaks(paints, confidence, character.spills)
            rims = cleaned[0], cleaned[-1], cleaned[:, 0], cleaned[:, -1]
            is_reached = np.array([rim.any() for rim in rims]) & (cuts > 0)
            if not (character.spills and is_reached.any()):
                break
            cuts[is_reached] = 0
        if hints and palette and hints.used:
            # The model's window stays as it is, so that a dab changes nothing far from it.
            pads, window = cuts.reshape(2, 2), _cut(small.shape, 0 * cuts)
            chances = np.pad(chances, [(0, 0), *pads])
            confidence = np.pad(confidence, pads, constant_values=1)
            before = np.pad(cleaned, pads), confidence, chances
            cleaned, confidence = corrected_paints(*before, hints.reduced(step), palette, known)
            paints = np.where(cleaned == before[0], np.pad(paints, pads), cleaned)
        if character.shrink == 1:
            return window, _Flats(cleaned, confidence, [known])
        rows, columns = (
            slice(s.start * character.shrink, s.stop * character.shrink) for s in window
        )
        flats = self._upsampled(_Flats(paints, confidence, [known]), ink[rows, columns], step)
        return (rows, columns), flats

    def _upsampled(self, flats: _Flats, ink: Mask, scale: Scale) -> _Flats:
        """By a bilinear vote of the paints, with the full-size lines over them."""
        paints = fill_from_nearest(flats.paints, flats.paints != LINE)
        large, best = np.full(ink.shape, BARE, np.uint8), np.zeros(ink.shape, np.float32)
        for paint in np.unique(paints):
            share = scale.interpolated(paints == paint, ink.shape)
            large[share > best], best = paint, np.maximum(best, share)
        large[ink] = LINE
        confidence = scale.interpolated(flats.confidence, ink.shape)
        large = remove_leaks(large, confidence, self.character.spills)
        return _Flats(large, confidence, flats.figures)

    def _judge(self, ink: Mask) -> tuple[float, Familiarity]:
        """The fit of one figure's lines, which have the key frames' scale."""
        return self._run_facing(np.pad(downsample_lines(ink, self.character.shrink), MARGIN))[1:]

    def _run_facing(self, ink: Mask) -> tuple[Image, float, Familiarity]:
        """A figure's (paints, h, w) probabilities and its fit, whichever way it faces."""
        facing = slice(None)
        chances, fit = self._run_tiled(ink[..., None])
        if fit < MIRROR_BELOW_FIT:
            mirrored, other = self._run_tiled(ink[:, ::-1, None])
            if other > fit + MIRROR_FIT_GAIN:
                chances, fit, facing = mirrored[..., ::-1], other, slice(None, None, -1)
        known = familiarity(
            fit, lambda: self._run_tiled(ink[::-1, facing, None])[1], self._key_frames
        )
        return chances, fit, known

    def _run_tiled(self, lines: Pixels, progress: Progress = SILENT) -> tuple[Image, float]:
        """(h, w, channels) -> the graph's (planes, h, w) output, and its best fit score."""
        session, count = self._session, self.character.planes
        planes, fits = np.empty((count, *lines.shape[:2]), np.float32), []
        for box, part in overlapping_tiles(lines.shape[:2], WINDOW, OVERLAP):
            progress.advance("Painting", box[0].start / len(lines))
            window = np.ascontiguousarray(lines[box].transpose(2, 0, 1), np.float32)
            found = session.run(lines=window)
            if [each.shape for each in found] != [(count, *window.shape[1:]), ()]:
                raise TexgenError(f"{session.name}: wrong output shape; export it again")
            planes[:, *box][:, *part] = found[0][:, *part]
            fits.append(float(found[1]))
        return planes if np.isfinite(planes.sum()) else np.nan_to_num(planes), max(fits)


def with_margin(pixels: Pixels, character: Character) -> Pixels:
    """(h, w, c), with blank paper around a figure that is cut out."""
    margin = MARGIN if character.is_cut_out else 0
    return np.pad(pixels, ((margin, margin), (margin, margin), (0, 0)))


def _cut(shape: tuple[int, ...], cuts: Pixels) -> Window:
    top, bottom, left, right = cuts.tolist()
    return slice(top, shape[0] - bottom), slice(left, shape[1] - right)
