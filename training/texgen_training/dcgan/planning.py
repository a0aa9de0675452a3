"""Plan splices: for each sprite, whose upper part fits on its lower part, and where.

Single sprites are cut wherever they agree. As in image quilting (Efros and Freeman 2001), that is
scored by their squared difference in a band along the cut, at each small shift of one against the
other. Characters are cut at the brow or the neck, which move with the head from frame to frame.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from texgen.image.arrays import Pixels
from texgen.progress import Progress
from texgen.sprites import similarity
from texgen.sprites.casts.anatomy import HEAD, find_figures
from texgen.sprites.casts.dyes import main_material
from texgen.sprites.casts.joints import Joints
from texgen.sprites.casts.layout import SheetLayout
from texgen.sprites.perceptual_hash import RECOLOUR_SIMILARITY, PerceptualHashes
from texgen.sprites.sampler import Learned
from texgen.sprites.sets import Labels

from .palettes import SHADES, Palettes, find_palettes, main_materials, nearness
from .splices import DONORS, PARTNERS, Splices, pixel_grid

CANDIDATES = 32  # look-alikes tried for each sprite: more fit better, and mix unlike things
NEW_COLOUR = 60.0  # of 255: the distance from which a donor's ramp counts as another colour
CUTS = 0.27, 0.35, 0.43, 0.51, 0.6  # shares of a sprite that lie above a cut
SHARES = 0.25, 0.7  # the least and the most of a splice that its upper part may be
BAND = 2.0  # pixels to each side of a cut that are compared
UPRIGHT_BIAS = 2.5  # a shape is cut level unless it is this much longer, in variance, than tall
DISTINCT = 0.3  # the mean error from which two parts count as different drawings
REDRAWN_SIMILARITY = 0.4  # of two hashes, past which one sprite tends to be the other, redrawn
# Costs, beside a seam's mean error: of parts that are one drawing, of unlike kinds of thing, of
# each pixel pushed off the canvas, and of each pixel of shift.
SAME_COST, UNLIKE_COST, CROP_COST, SHIFT_COST = 1.0, 0.15, 0.02, 0.004
AUCTION_ROUNDS, PRICE_STEP = 20, 0.005  # more spreads the upper parts more evenly, and fits worse
# The share of a class that gives no lower part, if so many are left: fewer muddles, less variety.
OUTLIER_SHARE, MIN_LOWERS = 0.33, 300
WHOLE_HEAD_COST = 0.2  # of a cut at the neck, against one at the brow, which gives a newer head


def plan_sprites(
    sprites: Pixels, labels: Labels, learned: Learned, embeddings: Tensor, progress: Progress
) -> tuple[Palettes, Splices]:
    """sprites: (n, h, w, 4). embeddings: (n, k), close for sprites of one kind of thing."""
    materials = main_materials(sprites, labels)
    palettes = find_palettes(sprites[:, None], materials, not learned.art.palette)
    step = similarity.thumbnail_step(sprites.shape[1:3])
    small = zip(sprites[:, ::step, ::step], palettes.colours, palettes.shades, strict=True)
    features, fits = torch.stack([_features(*each) for each in small]), []
    others, gaps = _look_alikes(sprites, embeddings, labels)
    for number, own in enumerate(others):
        progress.advance("Studying the sprites", number / len(labels))
        fits.append(_fit(features[number], features[own]))
    costs, sameness, shifts, cuts, axes = (torch.stack(each) for each in zip(*fits, strict=True))
    hashes = torch.tensor(PerceptualHashes.of(sprites).drawing)
    sameness += ((hashes @ hashes.T).gather(1, others) - REDRAWN_SIMILARITY).relu()
    # Where a class is one drawing in many colours, as potions are, there is no other to be had.
    is_varied = torch.tensor([each.likeness < RECOLOUR_SIMILARITY for each in learned.classes])
    costs += UNLIKE_COST * gaps + SAME_COST * sameness * is_varied[labels, None]
    tables = _choose(others, costs, step * shifts, step * cuts, labels)
    tables["donors"] = _donors(tables["partners"], others, palettes, palettes.middles[:, None])
    is_partner = others[..., None] == tables["partners"].view(-1, 1, PARTNERS)
    tables["lowers"] = _without_outliers((gaps[..., None] * is_partner).amax(1).mean(1), labels)
    tables |= {"axes": axes, "head_rows": torch.zeros(len(sprites), 1)}
    return palettes, Splices(tables | {"headrooms": _headrooms(sprites[:, None])})


def plan_characters(
    frames: Pixels, labels: Labels, layout: SheetLayout, is_smooth: bool
) -> tuple[Palettes, Splices]:
    """frames: (n, frames, h, w, 4). The main ramp is that of the hair or the hat."""
    figures = find_figures(frames, layout)
    materials = [each.colours[main_material(each, HEAD)] for each in figures]
    palettes, joints = find_palettes(frames, materials, is_smooth), Joints(figures, labels)
    numbers = range(len(figures))
    at_brow = torch.tensor(np.stack([joints.crown_costs(face) for face in numbers]))
    at_neck = torch.tensor(np.stack([joints.body_costs(head, head) for head in numbers], 1))
    costs, is_neck = torch.stack([at_brow, at_neck + WHOLE_HEAD_COST]).float().min(0)
    others = _in_order(costs.fill_diagonal_(-1).argsort(dim=1, stable=True), labels)
    faces = torch.tensor([figure.face_height for figure in figures]).float()
    is_brow = 1 - is_neck.gather(1, others)
    shifts = functional.pad((is_brow * (faces[others] - faces[:, None]))[..., None], (0, 1))
    cuts = -0.5 - is_brow * faces[:, None]
    tables = _choose(others, costs.gather(1, others), shifts, cuts, labels)
    # Hair in the colour of skin would hide the face.
    skins = [np.resize(each.colours[each.skin[:2]], (2, 3)) for each in figures]
    taken = torch.cat([palettes.middles[:, None], torch.tensor(np.stack(skins))], 1)
    # Casts have many greys, so the most vivid ramps come first.
    vivid = others.gather(
        1, palettes.middles.std(1)[others].argsort(dim=1, descending=True, stable=True)
    )
    tables["donors"] = _donors(tables["partners"], vivid, palettes, taken)
    tables["lowers"] = torch.arange(len(figures))
    tables["axes"] = torch.tensor([1.0, 0.0]).repeat(len(figures), 1)
    tables["head_rows"] = torch.tensor(np.stack([figure.necks for figure in figures])).float()
    return palettes, Splices(tables | {"headrooms": _headrooms(frames)})


def _choose(
    others: Tensor, costs: Tensor, shifts: Tensor, cuts: Tensor, labels: Labels
) -> dict[str, Tensor]:
    """From (n, k, ...) candidates, the tables of each sprite's PARTNERS splices.

    Plain sprites fit anything, and would top every splice. So, as in an auction (Bertsekas 1988),
    a sprite's price rises while it is in demand.
    """
    distinct = torch.tensor(np.bincount(labels)[labels, None] - 1).clamp(1, others.shape[1])
    costs = costs.masked_fill(torch.arange(others.shape[1]) >= distinct, torch.inf)
    ranks, prices = torch.arange(PARTNERS) % ((distinct + 1) // 2), torch.zeros(len(costs))
    for _ in range(AUCTION_ROUNDS):
        best = (costs + prices[others]).argsort(dim=1, stable=True).gather(1, ranks)
        demand = others.gather(1, best).flatten().bincount(minlength=len(prices))
        prices += PRICE_STEP * (demand / PARTNERS - 1).clamp(0, 2)
    return {
        "partners": others.gather(1, best).flatten(),
        "shifts": shifts.take_along_dim(best[..., None], 1).flatten(0, 1),
        "cuts": cuts.gather(1, best).flatten(),
    }


def _donors(partners: Tensor, others: Tensor, palettes: Palettes, taken: Tensor) -> Tensor:
    """(splices, DONORS): the first `others` whose ramp is unlike both parts' (n, m, 3) colours."""
    donors, has_ramp = [], palettes.shades.amin(1) < SHADES
    for splice, partner in enumerate(partners.tolist()):
        own = torch.tensor([*dict.fromkeys(others[splice // PARTNERS].tolist())])
        gaps = torch.cdist(
            palettes.middles[own], taken[[splice // PARTNERS, partner]].flatten(0, 1)
        )
        gaps = gaps.amin(1).clamp(max=NEW_COLOUR) * has_ramp[own]
        order = gaps.argsort(descending=True, stable=True)
        donors.append(own[order[torch.arange(DONORS) % ((len(own) + 1) // 2)]])
    return torch.stack(donors)


def _without_outliers(gaps: Tensor, labels: Labels) -> Tensor:
    """(n,) distances from their partners -> each sprite, or another of its class if it is far."""
    lowers = torch.arange(len(gaps))
    for label in np.unique(labels):
        own = torch.tensor(np.flatnonzero(labels == label))
        ranked = own[gaps[own].argsort(stable=True)]
        count = max(0, min(int(OUTLIER_SHARE * len(own)), len(own) - MIN_LOWERS))
        kept = len(own) - count
        lowers[ranked[kept:]] = ranked[torch.linspace(0, kept - 1, count).long()]
    return lowers


def _headrooms(frames: Pixels) -> Tensor:
    return torch.tensor((frames[..., 3] > 127).any(3).argmax(2)).float()


def _look_alikes(sprites: Pixels, embeddings: Tensor, labels: Labels) -> tuple[Tensor, Tensor]:
    """(n, k) sprites of each one's class, nearest first, and their squared distances."""
    views = torch.tensor(similarity.shape_descriptors(sprites)), embeddings
    points = torch.cat([functional.normalize(each - each.mean(0)) for each in views], 1)
    nearest = similarity.neighbours(points.numpy(), labels, CANDIDATES + 1)
    others = _in_order(torch.tensor(nearest), labels)
    return others, torch.stack([(points[each] - points).square().sum(1) for each in others.T], 1)


def _in_order(nearest: Tensor, labels: Labels) -> Tensor:
    """(n, m) sprites, each itself first and then its class -> (n, k) of the rest of its class.

    In a small class they repeat, and in a class of one it is itself.
    """
    sizes = torch.tensor(np.bincount(labels)[labels, None])
    ranks = 1 + torch.arange(min(CANDIDATES, int(sizes.max()))) % (sizes - 1).clamp(min=1)
    return nearest.gather(1, ranks % sizes)


def _features(sprite: Pixels, colours: Tensor, shades: Tensor) -> Tensor:
    """(7, h, w): alpha, body, the main ramp and its shade, and the other colours.

    Both parts of a splice get one ramp, so its own colour does not count.
    """
    rgb, alpha = torch.tensor(sprite[..., :3]) / 255, torch.tensor(sprite[..., 3] > 127).float()
    entries = nearness(rgb.view(1, -1, 3), colours[None] / 255).argmax(2)
    shade = shades[entries].view(alpha.shape) / SHADES
    main, body = alpha * (shade < 1), torch.tensor(similarity.bodies(sprite[None])[0])
    others = 0.6 * rgb * (alpha - main)[..., None]
    return torch.stack([alpha, body, main / 2, main * shade, *others.unbind(2)])


def _fit(lower: Tensor, uppers: Tensor) -> tuple[Tensor, ...]:
    """`_features` of a sprite and of k others -> for each: its best cost, how far the two are one
    drawing, its shift and its cut. And then the sprite's axis.
    """
    body, reach = lower[1], max(lower.shape[1:]) // 10
    axis = _long_axis(body)
    position = (axis @ pixel_grid(*body.shape)).view(body.shape)
    ordered, order = position.flatten().sort(stable=True)
    covered = body.flatten()[order].cumsum(0)
    # Just past a line of pixels, be it level or diagonal, so that none lies on the cut.
    cuts = ordered[torch.searchsorted(covered, torch.tensor(CUTS) * covered[-1])] + 0.35
    distance = position - cuts[:, None, None]
    above, middle = (distance < 0).float(), len(CUTS) // 2
    windows = torch.stack([*(distance.abs() < BAND).float(), above[middle], 1 - above[middle]])
    seams, parts = _errors(uppers, lower, windows, reach).split([len(CUTS), 2], 1)
    alphas, bodies = uppers[:, :1], uppers[:, 1:2]
    top = _correlate(bodies, above[:, None], reach)
    share = top / (top + ((1 - above) * body).sum((1, 2))[:, None] + 1e-6)
    kept = _correlate(alphas, torch.ones_like(alphas[:1]), reach)
    cropped = alphas.sum((2, 3))[..., None] - kept
    costs = seams + (share.clamp(*SHARES) != share) + CROP_COST * cropped
    moves = pixel_grid(2 * reach + 1, 2 * reach + 1).T - reach
    costs, best = (costs + SHIFT_COST * moves.abs().sum(1)).flatten(1).min(1)
    sameness = (1 - parts.amin((1, 2)) / DISTINCT).relu()
    return costs, sameness, moves[best % len(moves)], cuts[best // len(moves)], axis


def _errors(uppers: Tensor, lower: Tensor, windows: Tensor, reach: int) -> Tensor:
    """(k, m, moves) squared differences inside m (h, w) windows, for each pixel drawn there."""

    def summed(theirs: Tensor, ours: Tensor) -> Tensor:
        own = (windows * ours).sum((1, 2))[:, None]
        return own + _correlate(theirs[:, None], windows[:, None], reach)

    products = _correlate(uppers, windows[:, None] * lower, reach)
    squares = summed(uppers.square().sum(1), lower.square().sum(0)) - 2 * products
    return squares / (summed(uppers[:, 0], lower[0]) + 8)  # a few pixels prove no fit


def _correlate(pictures: Tensor, kernels: Tensor, reach: int) -> Tensor:
    """(k, c, h, w) and (m, c, h, w) -> (k, m, moves) sums of products, at each shift."""
    return functional.conv2d(pictures, kernels, padding=reach).flatten(2).flip(2)


def _long_axis(body: Tensor) -> Tensor:
    """(h, w) weights -> their principal axis, to the nearest 45 degrees."""
    spread = torch.cov(pixel_grid(*body.shape), correction=0, aweights=body.flatten() + 1e-6)
    angle = torch.atan2(2 * spread[0, 1], UPRIGHT_BIAS * spread[0, 0] - spread[1, 1]) / 2
    angle = (angle / (torch.pi / 4)).round() * (torch.pi / 4)
    return torch.stack([angle.cos(), angle.sin()])
