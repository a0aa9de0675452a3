"""Layer blend modes (W3C Compositing and Blending Level 1), in Aseprite's 8-bit arithmetic."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from .arrays import Floats, Pixels

Ints = NDArray[np.int32]  # (n, channels), 0..255

BAND_PIXELS = 1 << 20  # blended at a time, which bounds the memory of the wider integers
_LUMA = np.array([[0.3], [0.59], [0.11]])


def _times(a: Ints, b: Ints | int) -> Ints:
    """a * b / 255, rounded."""
    product = a * b + 128
    return np.asarray(((product >> 8) + product) >> 8)


def _screen(b: Ints, s: Ints) -> Ints:
    return b + s - _times(b, s)


def _hard_light(b: Ints, s: Ints) -> Ints:
    return np.where(s < 128, _times(b, 2 * s), _screen(b, 2 * s - 255))


def _divide(b: Ints, s: Ints) -> Ints:
    return np.asarray(np.minimum((b * 255 + s // 2) // np.maximum(s, 1), 255))


def _soft_light(backdrop: Ints, source: Ints) -> Ints:
    b, s = backdrop / 255, source / 255
    lifted = np.where(b <= 0.25, ((16 * b - 12) * b + 4) * b, np.sqrt(b))
    mixed = b + (2 * s - 1) * np.where(s <= 0.5, b * (1 - b), lifted - b)
    return np.asarray(mixed * 255 + 0.5, np.int32)


def _with_saturation(colour: Ints, like: Ints) -> Floats:
    spread, wanted = (np.ptp(each, axis=1, keepdims=True) for each in (colour, like))
    return np.asarray((colour - colour.min(1, keepdims=True)) * wanted / np.maximum(spread, 1))


def _with_luma(colour: Ints | Floats, like: Ints) -> Ints:
    """A colour that would leave the gamut is desaturated until it fits."""
    luma, chroma = like @ _LUMA, colour - colour @ _LUMA
    below = luma / np.maximum(-chroma.min(1, keepdims=True), 1e-9)
    above = (255 - luma) / np.maximum(chroma.max(1, keepdims=True), 1e-9)
    return np.asarray(luma + chroma * np.minimum(np.minimum(below, above), 1) + 1e-6, np.int32)


# (backdrop, source) -> colour. Named as in Aseprite's JSON, and in the order of its file format.
BLEND_MODES: dict[str, Callable[[Ints, Ints], Ints]] = {
    "normal": lambda b, s: s,
    "multiply": _times,
    "screen": _screen,
    "overlay": lambda b, s: _hard_light(s, b),
    "darken": np.minimum,
    "lighten": np.maximum,
    "color_dodge": lambda b, s: _divide(b, 255 - s),
    "color_burn": lambda b, s: 255 - _divide(255 - b, s),
    "hard_light": _hard_light,
    "soft_light": _soft_light,
    "difference": lambda b, s: np.abs(b - s),
    "exclusion": lambda b, s: b + s - 2 * _times(b, s),
    "hsl_hue": lambda b, s: _with_luma(_with_saturation(s, b), b),
    "hsl_saturation": lambda b, s: _with_luma(_with_saturation(b, s), b),
    "hsl_color": lambda b, s: _with_luma(s, b),
    "hsl_luminosity": _with_luma,
    "addition": lambda b, s: np.minimum(b + s, 255),
    "subtract": lambda b, s: np.maximum(b - s, 0),
    "divide": _divide,
}


def composite(backdrop: Pixels, source: Pixels, mode: str = "normal", opacity: int = 255) -> None:
    """Draw `source` over `backdrop`, in place. Both are (h, w, 4) uint8 with straight alpha."""
    rows = max(1, BAND_PIXELS // max(1, source.shape[1]))
    for top in range(0, len(source), rows):
        under, over = backdrop[top : top + rows], source[top : top + rows]
        shows = over[..., 3] > 0
        if mode == "normal" and opacity == 255:
            covers = over[..., 3] == 255
            np.copyto(under, over, where=covers[..., None])
            shows &= ~covers
        if shows.any():
            pair = under[shows].astype(np.int32), over[shows].astype(np.int32)
            under[shows] = _blended(*pair, mode, opacity)


def _blended(backdrop: Ints, source: Ints, mode: str, opacity: int) -> Ints:
    under, under_alpha = backdrop[:, :3], backdrop[:, 3:]
    over_alpha = _times(source[:, 3:], opacity)
    alpha = _screen(under_alpha, over_alpha)

    def laid(colour: Ints) -> Ints:
        return under + ((colour - under) * over_alpha / np.maximum(alpha, 1)).astype(np.int32)

    rgb = laid(source[:, :3])
    if mode != "normal":
        # A mode acts only as far as there is a backdrop. Aseprite fades it in by two steps.
        full = laid(BLEND_MODES[mode](under, source[:, :3]))
        for share in (under_alpha, _times(under_alpha, over_alpha)):
            rgb = rgb + _times(full - rgb, share)
    return np.hstack([rgb, alpha])
