"""The SGAN's data: photos read into an exemplar, which is scaled, whitened and cut into crops."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from texgen import limits
from texgen.errors import Message, Option, TexgenError, naming
from texgen.image.arrays import to_float
from texgen.image.reading import picture_area
from texgen.image.resampling import resize
from texgen.progress import Progress
from texgen.textures.exemplar import Exemplar, gather, preprocess_for_training, shrink
from texgen.textures.marks import apply_marks
from texgen.textures.material import Material
from texgen.textures.preprocessing import Networks
from texgen.textures.quilting import SEARCH_SIDE
from texgen.textures.real_size import size_line
from texgen.textures.rectification import UnknownViewError
from texgen.textures.set_reading import read_photo
from texgen.textures.size_notes import photo_texel, stated
from texgen.textures.stones.paving import describe
from texgen.textures.texture_sets import PhotoFiles
from texgen.textures.warping import rectified_area

from .config import RealSize
from .networks import HARMONICS, periodic_encoding
from .stones import Stonework, find_stonework

MIN_CROP = 32
MIN_USABLE_SHARE = 0.05  # share of the photo where a crop must fit, or crops are halved
VARIANCE_FLOOR = (
    0.02  # of the main variance, added to the rest: keeps faint hues from being blown up
)


def choose_scale(
    photos: Sequence[PhotoFiles], asked: float | None, budget_pixels: int, progress: Progress
) -> float:
    area = sum(map(_area, photos))
    scale = asked or min(1.0, math.sqrt(budget_pixels / area))
    if area * scale**2 > limits.KEPT_PIXELS:
        most = math.floor(100 * math.sqrt(limits.KEPT_PIXELS / area)) / 100
        excess = f" {scale:g} keeps more than {limits.KEPT_PIXELS // 10**6} megapixels"
        raise TexgenError(Option("scale"), f"{excess}; use {most:g} at most")
    if scale < 1 and not asked:
        shrunk = f"Shrunk to {scale:.0%} to fit the budget, so features come out that much smaller"
        progress.note(Message(f"{shrunk}; ", Option("scale"), " chooses otherwise."))
    return scale


def _area(photo: PhotoFiles) -> float:
    """About as many pixels as `apply_marks` leaves."""
    return rectified_area(photo.corners) if photo.corners else picture_area(photo.color)


def read_exemplar(
    photos: Sequence[PhotoFiles],
    scale: float,
    width: float | None,
    networks: Networks,
    lays_stones: bool,
    progress: Progress,
) -> tuple[Exemplar, Stonework | None, RealSize]:
    """What the generator is to learn: the photos, or a field of their stones if they have any."""
    materials = []
    for done, files in enumerate(photos):
        progress.advance("Preparing", done / (len(photos) + 1))
        files.note_unused(progress)
        photo = read_photo(files, progress)
        materials.append(apply_marks(photo, files, progress))
        if not done:
            size = _real_size(files, materials[0] if width else photo, scale, width, progress)
        with naming(files.color):
            materials[-1] = shrink(materials[-1], scale)
    try:
        ready = preprocess_for_training(materials, networks, progress)
    except UnknownViewError as error:
        raise TexgenError(
            f"{photos[error.photo].color}: the surface recedes, and no view of a plane fits it; "
            "mark a rectangle on it with ",
            Option("corners"),
            ", or photograph it square on",
        ) from error
    stones = find_stonework(ready) if lays_stones else None
    exemplar, stonework = stones or (gather(ready.photos, ready.tiling, ready.pattern), None)
    depths = stonework.paving.depths if stonework else exemplar.depths
    if stonework:
        progress.note(f"The model will lay stones {describe(stonework.paving)}.")
    progress.advance("Preparing", 1.0)
    if found := [name for name in list(depths)[1:] if name in photos[0].maps]:
        progress.note(f"Maps found beside the photo: {', '.join(found)}.")
    if lost := sorted({name for files in photos for name in files.maps} - depths.keys()):
        progress.note(f"Left out, since not every photo has one: {', '.join(lost)}.")
    return exemplar, stonework, size if "height" in depths else replace(size, depth_metres=None)


def _real_size(
    files: PhotoFiles, photo: Material, scale: float, width: float | None, progress: Progress
) -> RealSize:
    noted = stated(files.color, photo.shape, files.maps.get("height"))
    texel = photo_texel(photo, width, noted)
    if not texel or texel.guess:  # a model's size counts as known, so it holds no guess
        return RealSize(pattern=noted.pattern)
    width = width or texel.metres * photo.shape[1]
    progress.note(size_line(files.color.name, (width, texel.metres * photo.shape[0]), texel.guess))
    depth = noted.depth and noted.depth * width
    return RealSize(width, texel.metres / scale, depth, noted.pattern)


class Crops:
    """image: (c, h, w), ZCA-whitened. zoom: photo pixels in one of the generator's.

    With `flips`, crops are mirrored at random, which gives four times as many.
    """

    def __init__(
        self,
        exemplar: Exemplar,
        quilting: bool,
        crop: int,
        device: torch.device,
        flips: bool = False,
    ) -> None:
        self._flips = flips
        self.zoom = exemplar.cell / SEARCH_SIDE if quilting else 1.0
        height, width = (round(side / self.zoom) for side in exemplar.usable.shape)
        pixels = to_float(exemplar.pixels[..., : 3 if quilting else None])
        pixels = resize(pixels, (height, width), exemplar.wraps)
        sides = zip((height, width), exemplar.usable.shape, strict=True)
        at = np.ix_(*(((np.arange(n) + 0.5) * full / n).astype(int) for n, full in sides))
        usable = ndimage.minimum_filter(exemplar.usable, int(self.zoom) + 1)[at]
        self.side, self._corners = _corners(usable, crop, exemplar.wraps)

        image, known = torch.tensor(pixels).permute(2, 0, 1), torch.tensor(pixels[usable]).double()
        variances, axes = torch.linalg.eigh(known.T.cov())
        stds = (variances.clamp(min=0) + VARIANCE_FLOOR * variances.max() + 1e-6).sqrt()
        self.mean, self.colouring = known.mean(0).float(), (axes * stds @ axes.T).float()
        centred = image - self.mean[:, None, None]
        whitened = torch.einsum("dc,chw->dhw", self.colouring.inverse(), centred)

        phase = torch.tensor(exemplar.phase[at]).permute(2, 0, 1)
        self.harmonics = _strongest_harmonics(known, phase[:, usable], exemplar.waves * self.zoom)
        self.image, self._phase = whitened.to(device), phase.to(device)

    def sample(self, count: int) -> tuple[Tensor, Tensor | None]:
        """(count, c, side, side) at random, and their periodic encoding if there is one."""
        corners = self._corners[torch.randint(len(self._corners), (count,))].to(self.image.device)
        lines = corners[:, :, None] + torch.arange(self.side, device=corners.device)
        if self._flips:
            lines = torch.where(
                (torch.rand(count, 2, 1) < 0.5).to(lines.device), lines.flip(2), lines
            )
        y, x = lines[:, 0, :, None] % self.image.shape[1], lines[:, 1, None] % self.image.shape[2]
        crops = self.image[:, y, x].transpose(0, 1)
        if not len(self.harmonics):
            return crops, None
        harmonics = self.harmonics.to(corners.device)
        return crops, periodic_encoding(
            torch.einsum("kn,nbhw->bkhw", harmonics, self._phase[:, y, x])
        )


def _corners(usable: np.ndarray, side: int, wraps: bool) -> tuple[int, Tensor]:
    """The largest crop, up to `side`, that has room, and the (n, 2) positions of its top left."""
    mode = "wrap" if wraps else "constant"
    while True:
        fits = ndimage.minimum_filter(usable, side, mode=mode, origin=-(side // 2))
        if fits.sum() >= MIN_USABLE_SHARE * usable.sum() or side == MIN_CROP:
            break
        side //= 2
    if not fits.any():
        raise TexgenError(
            "the photo's opaque parts are too small to learn from; raise ", Option("scale")
        )
    return side, torch.tensor(np.argwhere(fits))


def _strongest_harmonics(colours: Tensor, phase: Tensor, frequencies: np.ndarray) -> Tensor:
    """(k, 2): multiples of the frequencies that best explain (n, c) colours at (2, n) phases."""
    if not frequencies.any():
        return torch.zeros(0, 2)
    spans = (range(13), range(-12, 13)) if frequencies[1].any() else (range(129), range(1))
    harmonics = np.array([(a, b) for a in spans[0] for b in spans[1] if (a, b) > (0, 0)])
    visible = np.abs(harmonics @ frequencies).max(1) < 0.5
    skip = max(1, len(colours) // 30_000) | 1
    tones, phase = (colours - colours.mean(0))[::skip].float(), phase[:, ::skip]
    angles = torch.tensor(harmonics).float() @ phase * (2 * np.pi)
    strength = ((angles.sin() @ tones) ** 2 + (angles.cos() @ tones) ** 2).sum(1)
    best = (strength * torch.tensor(visible)).topk(HARMONICS).indices
    return torch.tensor(harmonics).float()[best]
