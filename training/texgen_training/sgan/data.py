"""The exemplar as the networks see it: at their scale, whitened, and cut into crops."""

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from texgen.errors import TexgenError
from texgen.image.arrays import to_float
from texgen.image.resampling import resize
from texgen.textures.exemplar import Exemplar
from texgen.textures.quilting import SEARCH_SIDE

from .networks import HARMONICS, sines

SMALLEST_CROP = 32
LEAST_ROOM = 0.05  # share of the photo where a crop must fit, or crops are halved
COLOUR_FLOOR = 0.02  # of the main variance, added to the rest: keeps faint hues from being blown up


class Crops:
    """image: (c, h, w), whitened. zoom: photo pixels in one of the network's."""

    def __init__(self, exemplar: Exemplar, detail: bool, crop: int, device: torch.device) -> None:
        self.zoom = exemplar.cell / SEARCH_SIDE if detail else 1.0
        height, width = (round(side / self.zoom) for side in exemplar.usable.shape)
        pixels = to_float(exemplar.pixels[..., : 3 if detail else None])
        pixels = resize(pixels, (height, width), exemplar.wraps)
        sides = zip((height, width), exemplar.usable.shape, strict=True)
        at = np.ix_(*(((np.arange(n) + 0.5) * full / n).astype(int) for n, full in sides))
        usable = ndimage.minimum_filter(exemplar.usable, int(self.zoom) + 1)[at]
        self.side, self._corners = _corners(usable, crop, exemplar.wraps)

        image, known = torch.tensor(pixels).permute(2, 0, 1), torch.tensor(pixels[usable]).double()
        variances, axes = torch.linalg.eigh(known.T.cov())
        spreads = (variances.clamp(min=0) + COLOUR_FLOOR * variances.max() + 1e-6).sqrt()
        self.mean, self.colouring = known.mean(0).float(), (axes * spreads @ axes.T).float()
        centred = image - self.mean[:, None, None]
        whitened = torch.einsum("dc,chw->dhw", self.colouring.inverse(), centred)

        phase = torch.tensor(exemplar.phase[at]).permute(2, 0, 1)
        self.orders = _strongest_orders(known, phase[:, usable], exemplar.waves * self.zoom)
        self.image, self._phase = whitened.to(device), phase.to(device)

    def draw(self, count: int) -> tuple[Tensor, Tensor | None]:
        """(count, c, side, side) at random, and the sines of any pattern on them."""
        corners = self._corners[torch.randint(len(self._corners), (count,))].to(self.image.device)
        lines = corners[:, :, None] + torch.arange(self.side, device=corners.device)
        y, x = lines[:, 0, :, None] % self.image.shape[1], lines[:, 1, None] % self.image.shape[2]
        crops = self.image[:, y, x].transpose(0, 1)
        if not len(self.orders):
            return crops, None
        orders = self.orders.to(corners.device)
        return crops, sines(torch.einsum("kn,nbhw->bkhw", orders, self._phase[:, y, x]))


def _corners(usable: np.ndarray, side: int, wraps: bool) -> tuple[int, Tensor]:
    """The largest crop, up to `side`, that has room, and the (n, 2) places of its top left."""
    mode = "wrap" if wraps else "constant"
    while True:
        fits = ndimage.minimum_filter(usable, side, mode=mode, origin=-(side // 2))
        if fits.sum() >= LEAST_ROOM * usable.sum() or side == SMALLEST_CROP:
            break
        side //= 2
    if not fits.any():
        raise TexgenError("the photo's opaque parts are too small to learn from; raise --scale")
    return side, torch.tensor(np.argwhere(fits))


def _strongest_orders(colours: Tensor, phase: Tensor, waves: np.ndarray) -> Tensor:
    """(k, 2): the multiples of the waves that best explain (n, c) colours at (2, n) phases."""
    if not waves.any():
        return torch.zeros(0, 2)
    spans = (range(13), range(-12, 13)) if waves[1].any() else (range(129), range(1))
    orders = np.array([(a, b) for a in spans[0] for b in spans[1] if (a, b) > (0, 0)])
    visible = np.abs(orders @ waves).max(1) < 0.5
    skip = max(1, len(colours) // 30_000) | 1
    tones, phase = (colours - colours.mean(0))[::skip].float(), phase[:, ::skip]
    angles = torch.tensor(orders).float() @ phase * (2 * np.pi)
    strength = ((angles.sin() @ tones) ** 2 + (angles.cos() @ tones) ** 2).sum(1)
    best = (strength * torch.tensor(visible)).topk(HARMONICS).indices
    return torch.tensor(orders).float()[best]
