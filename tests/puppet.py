"""A jointed character in any pose, with the layers that an animator would draw."""

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

INK = 34, 24, 40
# Each region's flat colour, shadow and light.
RAMPS = {
    "skin": ((238, 180, 134), (200, 128, 98), (255, 216, 172)),
    "hair": ((196, 84, 40), (140, 50, 38), (236, 132, 62)),
    "tunic": ((66, 144, 78), (42, 100, 66), (116, 186, 92)),
    "cape": ((110, 70, 170), (72, 46, 124), (148, 106, 204)),
    "hose": ((222, 208, 170), (176, 156, 128), (246, 238, 206)),
    "boot": ((116, 76, 50), (82, 52, 42), (152, 106, 66)),
    "steel": ((168, 190, 210), (116, 136, 168), (226, 238, 246)),
}
GREYS = 235, 170, 255  # the same three tones, as a layer to multiply by
SIDE = 80


def _along(start, degrees, length):
    return start + length * np.array([np.sin(np.radians(degrees)), np.cos(np.radians(degrees))])


def _by(point, right, down):
    return np.add(point, (right, down))


def _parts(seed):
    """(region, points, width) from back to front. With no width, the points are a polygon's."""
    rng = np.random.default_rng(seed)
    stride, lean, swing = rng.uniform(-42, 42), rng.uniform(-6, 16), rng.uniform(-20, 95)
    hip = np.array([36.0, 50.0]) + rng.uniform(-2, 2, 2)
    neck = _along(hip, 180 - lean, 17)
    head, shoulder = _along(neck, 178 - lean, 8), _along(hip, 180 - lean, 13)

    def leg(angle):
        knee = _along(hip, angle, 11)
        heel = _along(knee, angle - rng.uniform(0, 45), 10)
        return [("hose", [hip, knee], 8), ("boot", [knee, heel, _along(heel, 85, 4)], 7)]

    elbow = _along(shoulder, swing, 8)
    hand, aim = _along(elbow, swing + 45, 7), swing + rng.uniform(70, 105)
    back = _along(shoulder, -stride / 2 - 25, 14)
    hem = [_along(neck, angle - rng.uniform(0, 22), 29) for angle in (-42, -22, -2)]
    skirt = [_along(hip, angle, 10) for angle in (-58 - lean, 58 - lean)]
    return [
        ("cape", [_by(neck, 2, 0), _by(neck, -5, 0), *hem], 0),
        ("skin", [back], 7),
        *leg(-stride),
        *leg(stride),
        ("tunic", [_by(neck, 5, 1), _by(neck, -6, 1), *skirt], 0),
        ("hair", [_by(head, -2, -2), _by(head, -5, 2)], 17),
        ("skin", [_by(head, 2, 1)], 15),
        ("hair", [_by(head, -4, -6), _by(head, 5, -7)], 7),
        ("eye", [_by(head, 5, 0), _by(head, 5, 1)], 2),
        ("steel", [hand, _along(hand, aim, 19)], 5),
        ("tunic", [shoulder, elbow], 8),
        ("skin", [elbow, hand], 6),
    ]


def _mask(points, width, zoom):
    image = Image.new("1", (SIDE * zoom,) * 2)
    draw, points = ImageDraw.Draw(image), [tuple(np.round(p * zoom)) for p in points]
    if width:
        draw.line(points * 2, 1, width * zoom)
        for point in points:
            draw.circle(point, (width * zoom - 1) // 2, 1)
    else:
        draw.polygon(points, 1)
    return np.array(image)


def pose(seed, zoom=1, is_smooth=False):
    """name -> (h, w, 4), for lines, regions, shading and painted. zoom: drawn that much finer."""
    regions, painted = np.zeros((2, SIDE * zoom, SIDE * zoom, 3))
    tones, ink, shown = (np.zeros((SIDE * zoom,) * 2, kind) for kind in (int, bool, bool))
    for region, points, width in _parts(seed):
        mask = _mask(points, width, zoom)
        if region == "eye":
            ink |= mask
            continue
        inside = ndimage.binary_erosion(mask, iterations=max(1, zoom // 2))
        depth = ndimage.gaussian_filter(mask * 1.0, (2.5 if is_smooth else 1.5) * zoom)
        down, across = np.gradient(depth)
        lit = (down + 0.7 * across) * zoom
        tones[mask] = ((lit < -0.08) + 2 * (lit > 0.15))[mask]
        ramp = np.array(RAMPS[region], float)
        smooth = np.dstack([np.interp(lit, [-0.15, 0, 0.15], c[[1, 0, 2]]) for c in ramp.T])
        painted[mask] = (smooth if is_smooth else ramp[tones])[mask]
        regions[mask], ink[mask], shown = ramp[0], ~inside[mask], shown | mask
    painted[ink] = INK
    layers = {
        "lines": (np.broadcast_to(INK, painted.shape), ink),
        "regions": (regions, shown),
        "shading": (np.dstack([np.array(GREYS)[tones]] * 3), shown),
        "painted": (painted, shown),
    }
    return {
        name: (np.dstack([rgb, np.full(mask.shape, 255)]) * mask[..., None]).astype(np.uint8)
        for name, (rgb, mask) in layers.items()
    }


def save_poses(folder, seeds, layers=("lines", "painted"), **style):
    """In a sub-folder for each layer."""
    for seed in seeds:
        drawn = pose(seed, **style)
        for name in layers:
            (folder / name).mkdir(parents=True, exist_ok=True)
            Image.fromarray(drawn[name]).save(folder / name / f"run_{seed}.png")
    return folder


def inside(drawn, region):
    """The mask of a region's largest area between the lines, and the deepest pixel in that."""
    free = drawn["lines"][..., 3] == 0
    areas = ndimage.label((drawn["regions"][..., :3] == RAMPS[region][0]).all(2) & free)[0]
    mask = areas == 1 + np.bincount(areas.ravel())[1:].argmax()
    return mask, np.unravel_index(ndimage.distance_transform_edt(mask).argmax(), mask.shape)


def dabs(lines, *spots):
    """Hints from (position, colour), or (position, colour, radius) for a soft brush."""
    hints, grid = np.zeros_like(lines), np.indices(lines.shape[:2])
    for at, colour, *radius in spots:
        distances = np.hypot(grid[0] - at[0], grid[1] - at[1])
        alpha = (1 - distances / (radius[0] if radius else 1)).clip(0, 1)
        hints[alpha > 0, :3], hints[alpha > 0, 3] = colour, 255 * alpha[alpha > 0]
    return hints


def stranger(seed):
    """The lines of a character that is nothing like the puppet: a wall of bricks."""
    rows, columns = np.indices((61, 61))
    ink = (rows % 6 == 0) | ((columns + rows // 6 * (3 + seed)) % 7 == 0) | (columns % 60 == 0)
    return np.pad(ink[..., None] * np.uint8([*INK, 255]), ((9, 10), (9, 10), (0, 0)))


def right(ours, truth, lines):
    """Share of the pixels that need paint or got some, which have exactly the artist's colour."""
    judged = ((ours[..., 3] > 0) | (truth[..., 3] > 0)) & (lines[..., 3] == 0)
    return (ours == truth).all(2)[judged].mean()


def colours(pixels):
    return {tuple(each) for each in pixels.reshape(-1, 4).tolist()}


def on_paper(pixels, paper=(255, 255, 255)):
    sheet = Image.new("RGBA", pixels.shape[1::-1], paper)
    return np.array(Image.alpha_composite(sheet, Image.fromarray(pixels)))
