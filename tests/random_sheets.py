"""Sheets laid out at random, whose grids are known: for tests, benchmarks and fitting."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

from texgen.sheets.slicing import AmbiguousGrid, cut_sheet

NEAREST, SMOOTH = Image.Resampling.NEAREST, Image.Resampling.BOX
KEYS = [(255, 0, 255), (0, 128, 128), (94, 129, 162), (255, 255, 255), (0, 255, 0)]
CREDITS = ["by Pixel Anna", "CC0 example.org", "(c) 2021 K. Ito", "Made by Lu, give credit"]


@dataclass(frozen=True)
class Art:
    """sprites: unrelated ones. actors: each one's poses. walkers: each one's 16×16 frames."""

    sprites: list
    actors: list
    walkers: list
    photos: list

    @classmethod
    def read(cls, shared: Path, half: int):
        """Half 0 is for fitting, and half 1 for measuring. They have no picture in common."""

        def pictures(paths):
            return [Image.open(path).convert("RGBA") for path in paths]

        data = shared / "data"
        loose = [p for kind in ("items", "monsters") for p in sorted((data / kind).rglob("*.png"))]
        folders = sorted(p for p in (data / "characters").iterdir() if p.is_dir())[half::2]
        walkers = [
            [
                sheet.crop((x, y, x + 16, y + 16))
                for y in range(0, sheet.height, 16)
                for x in range(0, sheet.width, 16)
            ]
            for sheet in pictures(sorted((data / "cast").glob("*.png"))[half::2])
        ]
        photos = [p for p in sorted((shared / "bundle").glob("*.jpg")) if "_" not in p.stem]
        return cls(
            [each for each in pictures(loose[half::2]) if each.getbbox()],
            [pictures(sorted(folder.glob("*.png"))) for folder in folders],
            walkers,
            [each.resize((256, 256), SMOOTH) for each in pictures(photos[half::2])],
        )


@dataclass(frozen=True)
class RandomSheet:
    """cells: (h, w) each pixel's frame, from 1, or 0. boxes: the frames', or None with no grid."""

    kind: str
    pixels: np.ndarray
    cells: np.ndarray
    boxes: list | None
    cell: tuple = (0, 0)
    pitch: tuple = (0, 0)
    has_title: bool = False

    def is_right(self, has_grid, boxes):
        """Whether 95% of the frames each lie alone and whole in a box, all at one place in it.

        Where there is no grid, finding none is right too, though sprites that touch stay joined.
        """
        if self.boxes is None and not has_grid:
            return True
        sizes, places, filled = np.bincount(self.cells.ravel(), minlength=2), {}, 0
        for x, y, w, h in boxes:
            counts = np.bincount(self.cells[y : y + h, x : x + w].ravel(), minlength=len(sizes))
            best = counts[1:].argmax() + 1
            filled += counts[best] > 0
            if counts[best] and counts[best] >= 0.98 * max(sizes[best], counts[1:].sum()):
                left, top = self.boxes[best - 1][:2] if self.boxes else (x, y)
                places.setdefault((x - left, y - top), set()).add(best)
        drawn = np.count_nonzero(sizes[1:])
        return max(map(len, places.values()), default=0) >= 0.95 * drawn and filled <= 1.05 * drawn


def verdict(sheet):
    """How the slicer does on it with no options: right, asked or wrong."""
    try:
        cut = cut_sheet(sheet.pixels, background="found")
    except AmbiguousGrid:
        return "asked"
    return "right" if sheet.is_right(cut.grid, [box for box, _ in cut.pieces]) else "wrong"


def random_sheet(art, seed, kind=None):
    rng = np.random.default_rng(seed)
    kind = kind or _pick(rng, list(KINDS), [weight for _, weight in KINDS.values()])
    if kind == "no grid":
        return _loose(art, rng)
    frames, columns = KINDS[kind][0](art, rng)
    return _laid_out(kind, frames, columns, rng)


def _pick(rng, items, weights=None):
    return items[rng.choice(len(items), p=weights and np.divide(weights, sum(weights)))]


def _between(rng, low, high):
    return int(rng.integers(low, high + 1))


def _colour(rng, near=None, spread=30):
    rgb = rng.integers(20, 240, 3) if near is None else near[:3] + rng.integers(-spread, spread, 3)
    return (*rgb.clip(0, 255).tolist(), 255)


def _scaled(image, scale, how=SMOOTH):
    return image.resize([max(1, round(side * scale)) for side in image.size], how)


def _shape(rng, most=48):
    """Columns and rows."""
    if rng.random() < 0.2:
        return _between(rng, 2, 4), _pick(rng, [1, 1, 2, 2, 3])
    if rng.random() < 0.27:
        count = _between(rng, 3, 12)
        return (count, 1) if rng.random() < 0.85 else (1, count)
    columns = _between(rng, 2, 11)
    return columns, _between(rng, 2, max(2, min(9, most // columns)))


def _ragged(frames, columns, rng):
    """Empty the ends of rows, or the end of the last row or column."""
    rows, how = len(frames) // columns, rng.random()
    keep = np.ones((rows, columns), bool)
    if min(rows, columns) > 1 and how < 0.25:
        keep = np.arange(columns) < rng.integers(1 + columns // 4, columns + 1, (rows, 1))
        keep[rng.integers(rows)] = True
    elif min(rows, columns) > 1 and how < 0.5:
        keep[-1, _between(rng, 1, columns) :] = False
    elif min(rows, columns) > 1 and how < 0.65:
        keep[_between(rng, 1, rows) :, -1] = False
    blank = Image.new("RGBA", frames[0].size)
    return [f if kept else blank for f, kept in zip(frames, keep.flat, strict=True)], columns


def _in_cells(frames, rng):
    """Crop frames of one size to what any of them uses, or give them a roomier cell."""
    boxes = np.array([box for each in frames if (box := each.getbbox())])
    (left, top), (right, bottom) = boxes[:, :2].min(0), boxes[:, 2:].max(0)
    w, h, how = right - left, bottom - top, rng.random()
    if how < 0.28:
        size = np.array([w, h]) + _pick(rng, [0, 0, 2, 2, 4])
    elif how < 0.45:
        size = w + _between(rng, 0, w), h + _between(rng, 0, h // 2)
    elif how < 0.6:
        size = [(side * rng.uniform(1, 1.4) // 8 + 1) * 8 for side in (w, h)]
    else:
        sides = [
            n
            for n in (16, 24, 32, 40, 48, 50, 64, 80, 96, 100, 128, 150, 192, 256)
            if n >= max(w, h)
        ]
        size = [_pick(rng, sides[:4] or [max(w, h)])] * 2
    x = left - int((size[0] - w) * _pick(rng, [0.5, 0.5, rng.random()]))
    y = top - int((size[1] - h) * _pick(rng, [0.5, 1, rng.random()]))
    return [each.crop((x, y, x + int(size[0]), y + int(size[1]))) for each in frames]


def _sparks(draw, rng, centre, reach, colour, count, size):
    for x, y in centre + rng.uniform(-1, 1, (count, 2)) * reach:
        radius = rng.uniform(0.3, 1) * size
        draw.ellipse([x - radius, y - radius, x + radius, y + radius], colour)


def _actor(art, rng):
    """One figure's poses, which may lunge, jump, throw things and give off sparks."""
    poses, (columns, rows) = _pick(rng, art.actors), _shape(rng)
    side = _between(rng, 16, 72)
    scale, how = side / np.median([max(p.size) for p in poses]), _pick(rng, [NEAREST, SMOOTH])
    start, sway, lively = _between(rng, 0, 99), _pick(rng, [0, 0.03, 0.1, 0.3]), rng.random() < 0.5
    cycle, frames = _pick(rng, [2, 4, 99, 99, 99]), []
    for i in range(columns * rows):
        pose = _scaled(poses[(start + i % cycle) % len(poses)], scale, how)
        frame = Image.new("RGBA", (5 * side, 4 * side))
        x = 2 * side - pose.width // 2 + int(rng.normal() * sway * side / 2)
        y = (
            3 * side
            - pose.height
            - int(lively and rng.random() < 0.15) * _between(rng, 0, side // 2)
        )
        frame.paste(pose, (x, y))
        if lively and rng.random() < 0.3:
            centre = np.array([rng.uniform(2.2, 3.1), 2.5]) * side
            count = _between(rng, 1, 8)
            _sparks(
                ImageDraw.Draw(frame), rng, centre, side / 3, _colour(rng), count, side / 4 / count
            )
        frames.append(frame)
    return _ragged(_in_cells(frames, rng), columns, rng)


def _walker(art, rng):
    """Small figures that fill their cells, or one layer of them, or ones that come in two parts."""
    how, walkers = rng.random(), [_pick(rng, art.walkers) for _ in range(_pick(rng, [1, 1, 1, 3]))]
    columns, rows = _shape(rng, 80)
    frames = [
        (each := walkers[i % columns * len(walkers) // columns])[i % len(each)]
        for i in range(columns * rows)
    ]
    if how < 0.5:
        return _ragged(frames, columns, rng)
    if how < 0.6:  # tall figures whose head, body and legs lie apart
        w, h, parts = _pick(rng, [16, 32, 48, 64]), _pick(rng, [32, 48, 64]), _between(rng, 2, 4)
        size = min(w, _between(rng, h // 3, h // 2)), h - _between(rng, 0, 4)
        frames = [_centred(each.resize(size, NEAREST), (w, h)) for each in frames]
        for frame, part in product(frames, range(1, parts)):
            frame.paste(0, (0, h * part // parts - 1, w, h * part // parts + 1))
        return _ragged(frames, columns, rng)
    size = _between(rng, 16, 30), _between(rng, 22, 48)
    frames = [each.resize(size, NEAREST) for each in frames]
    neck = _between(rng, size[1] // 3, size[1] * 2 // 3)
    for frame in frames if how > 0.75 else []:
        frame.paste(0, (0, neck, size[0], size[1] if how > 0.92 else neck + 2))
    return _ragged(_in_cells(frames, rng), columns, rng)


def _crawler(art, rng):
    """A creature that fills its cells and touches the next: a direction in each column or row."""
    side, steps = _pick(rng, [16, 16, 16, 24, 32]), _between(rng, 2, 7)
    w, h = side - 2 * (rng.random() < 0.2), side - _between(rng, 0, 2)
    views = [
        _pick(rng, art.sprites if rng.random() < 0.6 else _pick(rng, art.walkers)) for _ in "abc"
    ]
    views = [
        _centred(each.crop(each.getbbox()).resize((w + rng.integers(4), h), NEAREST), (w, h))
        for each in views
    ]
    for view in views[:2]:  # the front and the back are symmetric
        view.paste(ImageOps.mirror(view).crop((0, 0, w // 2, h)))
    views, frames = [*views, ImageOps.mirror(views[2])], []
    for step in range(steps):
        for view in views:
            frames.append(Image.new("RGBA", (side, side)))
            pose = view.resize((w, h - step % 2 * _between(rng, 1, 2)), NEAREST)
            frames[-1].paste(pose, ((side - w) // 2, side - pose.height))
    return (
        (frames, 4) if rng.random() < 0.7 else ([f for n in range(4) for f in frames[n::4]], steps)
    )


def _effect(art, rng):
    """Bursts, rings and slashes that grow and fall apart."""
    (columns, rows), side, colour = _shape(rng, 30), _between(rng, 12, 70), _colour(rng)
    style, glow, frames = rng.integers(4), (rng.random() < 0.25) * side / 16, []
    ways = rng.normal(size=(_between(rng, 4, 20), 2)) * [1, rng.uniform(0.4, 1)]
    ways /= np.abs(ways).max()
    steps = columns if rng.random() < 0.4 and columns > 2 else columns * rows
    for i in range(columns * rows):
        age = (i % steps + 1) / steps
        frame = Image.new("RGBA", (2 * side, 2 * side))
        draw, radius = ImageDraw.Draw(frame), side * (0.12 + 0.38 * age)
        ring = [side - radius, side - radius, side + radius, side + radius]
        if style == 0:
            draw.ellipse(ring, None, colour, max(1, int(radius * (1 - age))))
        elif style == 1:
            draw.arc(ring, 300 * age, 300 * age + 140, colour, max(1, side // 7))
        for way in ways if style != 1 else []:
            size = max(1, side * (0.05 if style == 0 else 0.2) * (1.1 - age))
            centre = side + way * radius - [0, (style == 3) * age * side / 4]
            _sparks(draw, rng, centre, 1, _colour(rng, colour), 1, size)
        if glow:
            frame.putalpha(frame.getchannel("A").filter(ImageFilter.BoxBlur(glow)))
        frames.append(frame)
    return _ragged(_in_cells(frames, rng), columns, rng)


def _icon(art, rng, size, how, ink=None):
    """A random sprite, centred in a canvas of that size."""
    sprite, side = _pick(rng, art.sprites), min(size)
    sprite = sprite.resize((side, side), how)
    if ink:
        sprite = sprite.crop(sprite.getbbox())
        sprite = Image.composite(
            Image.new("RGBA", sprite.size, ink), Image.new("RGBA", sprite.size), sprite
        )
    return _centred(sprite, size)


def _centred(image, size):
    x, y = (image.width - size[0]) // 2, (image.height - size[1]) // 2
    return image.crop((x, y, x + size[0], y + size[1]))


def _icons(art, rng):
    (columns, rows), side = _shape(rng, 90), _pick(rng, [16, 24, 32, 32, 32, 34, 40, 48, 50, 64])
    inner = side if rng.random() < 0.55 else int(side * rng.uniform(0.45, 0.95))
    ink, how = _colour(rng) if rng.random() < 0.25 else None, _pick(rng, [NEAREST, SMOOTH])
    icons = [_icon(art, rng, (inner, inner), how, ink) for _ in range(columns * rows)]
    size = (side, side)
    if rng.random() < 0.35:  # figures of one build, in a cell of any shape
        size = _between(rng, 16, 64), _between(rng, 16, 64)
        inner = (np.multiply(size, rng.uniform(0.6, 0.95, 2))).astype(int)
        icons = [
            each.crop(each.getbbox()).resize((inner - rng.integers(4, size=2)).tolist(), how)
            for each in icons
        ]
    return _ragged([_centred(each, size) for each in icons], columns, rng)


def _font(art, rng):
    (w, h), columns = (
        _pick(rng, [(8, 8), (8, 12), (10, 14), (16, 16), (24, 32)]),
        _pick(rng, [8, 10, 16]),
    )
    font, colour, frames = ImageFont.load_default(min(w + 1, h - 1)), _colour(rng), []
    x, anchor = _pick(rng, [(w // 2, "ms"), (0, "ls")])
    for code in range(33, 33 + columns * _between(rng, 3, 90 // columns)):
        frames.append(Image.new("RGBA", (w, h)))
        ImageDraw.Draw(frames[-1]).text((x, h * 7 // 9), chr(code), colour, font, anchor)
    return frames, columns


def _plates(art, rng):
    """Cards, dice, buttons, framed icons, hexagons and isometric blocks, which fill their cells."""
    (columns, rows), style = _shape(rng), rng.integers(6)
    w = _pick(rng, [16, 32, 40, 48, 64, _between(rng, 20, 90), _between(rng, 20, 90)])
    h = w if style < 4 and rng.random() < 0.75 else int(w * rng.uniform(0.75, 1.45))
    zoom, border, rim = _pick(rng, [1, 3]), _between(rng, 0, 3), _colour(rng)
    face, is_alike, has_icons = _colour(rng), rng.random() < 0.5, rng.random() < 0.7
    right, bottom, frames = w * zoom - 1, h * zoom - 1, []
    for _ in range(columns * rows):
        face = face if is_alike else _colour(rng)
        plate = Image.new("RGBA", (w * zoom, h * zoom))
        draw = ImageDraw.Draw(plate)
        ink = face, rim if is_alike or style == 0 else _colour(rng, face, 60), border * zoom
        if style < 3:
            draw.rounded_rectangle([0, 0, right, bottom], style * right // 9, *ink)
        elif style == 3:
            draw.ellipse([0, 0, right, bottom], *ink)
        else:
            corners = np.array([(2, 0), (4, 1), (4, 3), (2, 4), (0, 3), (0, 1), (2, 2)]) / 4
            points = [tuple(each) for each in corners * (right, bottom)]
            draw.polygon(points[:6], face)
            draw.polygon([points[n] for n in ((6, 1, 2, 3) if style == 4 else (2, 3, 4))], ink[1])
        plate = plate.resize((w, h), SMOOTH)
        if has_icons or (is_alike and style == 0):
            plate.alpha_composite(
                _centred(_icon(art, rng, (w * 3 // 4, h * 3 // 4), NEAREST), (w, h))
            )
        frames.append(plate)
    return _ragged(frames, columns, rng)


def _ground(art, rng, side, style, colour):
    """A tile's worth of plain colour, speckles, bricks, planks or photo."""
    tile = Image.new("RGBA", (side, side), colour)
    draw, dark = ImageDraw.Draw(tile), _colour(rng, colour, 45)
    if style == 1:
        _sparks(draw, rng, np.full(2, side / 2), side * 0.4, dark, _between(rng, 2, 14), side / 14)
    elif style in (2, 3):
        course, thick, shift = side / _pick(rng, [2, 3, 4]), max(1, side // 20), rng.integers(2)
        for row, y in enumerate(np.arange(0, side, course) + shift * course / 2):
            draw.line([0, y, side, y], dark, thick)
            for x in np.arange(row % 2, 4, 2) * side / 4 if style == 2 else []:
                draw.line([x, y, x, y + course], dark, thick)
        tile = tile.transpose(Image.Transpose.TRANSPOSE) if style == 3 and shift else tile
    elif style == 4:
        x, y = rng.integers(0, 128, 2).tolist()
        tile = _pick(rng, art.photos).crop((x, y, x + 128, y + 128)).resize((side, side), SMOOTH)
    return tile


def _block(art, rng, side, zoom, styles, palette):
    """Something that a map's tileset holds, a whole number of tiles wide and high."""
    kind, big = _pick(rng, range(6), [3, 3, 3, 1.5, 3, 0.5]), side * zoom
    columns, rows = [
        _pick(rng, [(3, 3), (3, 3), (2, 2), (3, 1), (1, 3), (4, 3)]),
        (_between(rng, 1, 4), _between(rng, 1, 2)),
        (_between(rng, 1, 5), _between(rng, 1, 3)),
        _pick(rng, [(2, 2), (1, 2), (2, 1), (3, 3), (2, 3)]),
        (_between(rng, 1, 4), _between(rng, 1, 2)),
        (_between(rng, 1, 3), _between(rng, 1, 2)),
    ][kind]
    block = Image.new("RGBA", (columns * big, rows * big))
    places = [(x * big, y * big) for y in range(rows) for x in range(columns)]
    how = SMOOTH if zoom > 1 else NEAREST

    def ground():
        return _ground(art, rng, big, _pick(rng, styles), _pick(rng, palette))

    def filled(tile):
        image = Image.new("RGBA", block.size)
        for place in places:
            image.paste(tile, place)
        return image

    if kind == 0:  # a nine-slice patch of terrain
        block = filled(ground()) if rng.random() < 0.5 else block
        inset = _pick(rng, [0, 0, big // 8, big // 4, big // 3])
        box, radius = (
            [inset, inset, block.width - inset - 1, block.height - inset - 1],
            _between(rng, 0, big // 2),
        )
        mask = Image.new("L", block.size)
        ImageDraw.Draw(mask).rounded_rectangle(box, radius, 255)
        block.paste(filled(ground()), mask=mask)
        ImageDraw.Draw(block).rounded_rectangle(
            box, radius, None, _pick(rng, palette), _between(rng, 0, big // 6)
        )
    elif kind == 1:  # floors and walls
        tile = ground()
        for place in places:
            block.paste(tile := tile if rng.random() < 0.4 else ground(), place)
    elif kind == 2:  # props
        floor, inner = rng.random() < 0.2, int(big * rng.uniform(0.6, 1))
        block = filled(ground()) if floor else block
        for place in places:
            block.alpha_composite(
                _centred(_icon(art, rng, (inner, inner), NEAREST), (big, big)), place
            )
    elif kind == 3:  # a tree or a house
        sprite = _pick(rng, _pick(rng, art.actors))
        block = sprite.resize(block.size, NEAREST)
    elif kind == 4:  # platforms, slopes and ledges
        earth, grass = ground(), _pick(rng, palette)
        for place in places:
            tile, cut = earth.copy(), rng.integers(7)
            draw = ImageDraw.Draw(tile)
            draw.rectangle([0, 0, big, big // 4], grass if cut != 6 else None, width=0)
            corner = [
                [(0, 0), (big, 0), (0, big)],
                [(0, 0), (big, 0), (big, big)],
                [(0, big // 2), (big, big // 2), (big, big), (0, big)],
                [(0, big // 3), (big * 2 // 3, big), (0, big)],
            ]
            if cut < 4:
                draw.polygon(corner[cut], (0, 0, 0, 0))
            block.paste(tile, place)
    return block.resize((columns * side, rows * side), how)


def _tileset(art, rng):
    side = _pick(rng, [8, 12, 16, 18, 21, 24, 32, 48, 64, 70], [3, 1, 10, 1, 1, 1, 6, 1, 2, 1])
    most = min(22, 560 // side)
    columns, rows = _between(rng, 4, most), _between(rng, 3, most * 3 // 4)
    zoom = 2 if side > 20 and rng.random() < 0.6 else 1
    styles = rng.choice(5, _between(rng, 1, 3), p=[0.3, 0.3, 0.15, 0.15, 0.1]).tolist()
    palette = [_colour(rng) for _ in range(_between(rng, 2, 9))]
    sheet, taken = Image.new("RGBA", (columns * side, rows * side)), np.zeros((rows, columns), bool)
    block = None
    while not taken.all():
        y, x = np.argwhere(~taken)[0].tolist()
        if block is None or rng.random() < 0.8:
            block = _block(art, rng, side, zoom, styles, palette)
        w = min(block.width // side, int(np.append(taken[y, x:], True).argmax()))
        sheet.paste(block.crop((0, 0, w * side, block.height)), (x * side, y * side))
        taken[y : y + block.height // side, x : x + w] = True
    if rng.random() < 0.08 and side < 32:  # one bit
        lit = np.asarray(sheet.convert("L")) > np.mean([np.mean(each[:3]) for each in palette])
        sheet = Image.fromarray(np.uint8(255) * np.dstack([lit] * 4)) if lit.mean() > 0.1 else sheet
    tiles = [
        sheet.crop((x * side, y * side, x * side + side, y * side + side))
        for y in range(rows)
        for x in range(columns)
    ]
    if rng.random() < 0.25:  # as a packer leaves them
        tiles = [tiles[i] for i in rng.permutation(len(tiles))]
    return tiles, columns


def _floors(art, rng):
    """Opaque tiles and nothing else."""
    (columns, rows), side = _shape(rng), _pick(rng, [16, 16, 24, 32, 32, 48, 64])
    styles = _pick(rng, [[4], [4], [1, 2, 3], [0, 1, 2, 3, 4]])
    tiles = [
        _ground(art, rng, side, _pick(rng, styles), _colour(rng)) for _ in range(columns * rows)
    ]
    return tiles, columns


def _laid_out(kind, frames, columns, rng):
    (w, h), rows = frames[0].size, len(frames) // columns
    is_tiles = kind in ("tileset", "floors", "plates")
    gutters = [
        (0, 0, 0),
        (0, 1, 0),
        (0, 2, 0),
        (1, 1, 0),
        (2, 2, 0),
        (1, 2, 0),
        (1, 2, 1),
        (2, 4, 2),
    ]
    gutters.append((_between(rng, 0, 10), _between(rng, 0, min(10, w // 3, h // 3)), 0))
    weights = [24, 4, 1.5, 1.5, 1, 0.5, 2, 0.5, 1] if is_tiles else [100, 2, 1, 1, 1, 0.5, 0, 0, 1]
    margin, spacing, extrusion = _pick(rng, gutters, weights)
    size = np.array([columns * (w + spacing), rows * (h + spacing)]) + 2 * margin - spacing
    # Packers leave spare canvas, and animators seldom do.
    canvas, top, pitch = rng.random() * (1 if is_tiles else 1.8), 0, (w + spacing, h + spacing)
    if canvas < 0.14:
        size = 2 ** np.ceil(np.log2(size)).astype(int)
    elif canvas < 0.18:
        size += rng.integers(0, [2 * w, 2 * h])
    elif canvas < 0.23:
        size += rng.integers(0, 4, 2) * [w + spacing, h + spacing]
    elif canvas < 0.27 and not margin:
        size += spacing
    elif canvas < 0.285 and not (margin or spacing or is_tiles) and w > 12 and 2 < columns < 13:
        size[0] += _between(rng, 2, columns - 1)  # resized to a width that they do not divide
        pitch = size[0] / columns, h
    credit = _pick(rng, CREDITS) if rng.random() < 0.06 and size[0] > 120 else None
    if credit:
        band = _between(rng, 15, 24)
        size, top = np.add(size, [0, band]), band * (rng.random() < 0.25)
    pixels, cells, boxes = np.zeros((*size[::-1], 4), np.uint8), np.zeros(size[::-1], np.int32), []
    for i, frame in enumerate(np.asarray(each) for each in frames):
        x, y = margin + round(i % columns * pitch[0]), top + margin + i // columns * pitch[1]
        grown = np.pad(frame, [(extrusion,) * 2] * 2 + [(0, 0)], "edge") if extrusion else frame
        pixels[y - extrusion : y + h + extrusion, x - extrusion : x + w + extrusion] = grown
        boxes.append((x, y, w, h))
        cells[y : y + h, x : x + w] = (frame[..., 3] > 32) * len(boxes)
    if credit:
        image = Image.fromarray(pixels)
        draw = ImageDraw.Draw(image)
        draw.fontmode = _pick(rng, ["1", "L"])
        font = ImageFont.load_default(_between(rng, 9, 11))
        draw.text((3, 1 if top else size[1] - 14), credit, _pick(rng, ["#111", "#eee"]), font)
        pixels = np.array(image)
    elif canvas > 0.27 and spacing and not extrusion and rng.random() < 0.25:  # drawn grid lines
        ink = _colour(rng)
        pixels[(np.arange(size[1]) - margin) % (h + spacing) >= h] = ink
        pixels[:, (np.arange(size[0]) - margin) % (w + spacing) >= w] = ink
    elif rng.random() < 0.1 and (spacing > 2 * extrusion or not is_tiles):
        pixels = _keyed(pixels, cells, rng)
    elif kind == "tileset" and spacing and rng.random() < 0.3:  # a stray pixel in a gutter
        pixels[top + margin + h // 2, margin + w] = _colour(rng)
    pixels *= pixels[..., 3:] > 0
    return RandomSheet(kind, pixels, cells, boxes, (w, h), pitch, bool(top))


def _keyed(pixels, cells, rng):
    key = np.uint8([*_pick(rng, KEYS), 255])
    cells *= (pixels[..., 3] > 127) & (pixels[..., :3] != key[:3]).any(2)
    return np.where(pixels[..., 3:] > 127, pixels | np.uint8([0, 0, 0, 255]), key)


def _atlas(art, rng):
    """Sprites of many sizes, some in several colours, as a skyline packer leaves them."""
    sprites, width, gap = [], _pick(rng, [128, 256, 512, _between(rng, 150, 400)]), rng.integers(3)
    while sum(each.size for each in sprites) < 2 * width**2:
        sprite = _pick(rng, art.sprites if rng.random() < 0.6 else _pick(rng, art.actors))
        size = rng.integers(6, 16 + width // 7) * rng.uniform(0.7, 1.4, 2)
        sprite = np.asarray(sprite.crop(sprite.getbbox()).resize(size.astype(int).tolist(), SMOOTH))
        sprites += [sprite[..., [*rng.permutation(3), 3]] for _ in range(_pick(rng, [1, 1, 2, 4]))]
    pixels, cells = (
        np.zeros((3 * width, width, 4), np.uint8),
        np.zeros((3 * width, width), np.int32),
    )
    skyline = np.zeros(width + gap, int)
    for number, sprite in enumerate(sorted(sprites, key=len, reverse=True), 1):
        h, w = sprite.shape[:2]
        floors = np.lib.stride_tricks.sliding_window_view(skyline, w + gap).max(1)
        x, y = floors.argmin(), floors.min()
        pixels[y : y + h, x : x + w], skyline[x : x + w + gap] = sprite, y + h + gap
        cells[y : y + h, x : x + w] = (sprite[..., 3] > 32) * number
    height = max(skyline.max(), width * rng.integers(2))
    return RandomSheet("no grid", pixels[:height].copy(), cells[:height].copy(), None)


def _loose(art, rng):
    """Trimmed sprites on shelves or anywhere, a single sprite, or a photo."""
    how = _pick(rng, ["atlas", "shelves", "poses", "anywhere", "one", "photo"], [3, 2, 2, 2, 6, 1])
    if how == "atlas":
        return _atlas(art, rng)
    if how == "photo":
        pixels = np.array(_pick(rng, art.photos).resize([_pick(rng, [64, 128, 200, 256])] * 2))
        return RandomSheet("no grid", pixels, np.ones(pixels.shape[:2], np.int32), None)
    if how == "one":
        sprite = _pick(rng, _pick(rng, art.actors) if rng.random() < 0.5 else art.sprites)
        if rng.random() < 0.3:
            sprite = Image.alpha_composite(sprite, ImageOps.mirror(sprite))
        zoom = _pick(rng, [1, 1, rng.uniform(0.5, 3), rng.uniform(100, 300) / max(sprite.size)])
        sprite = _scaled(sprite, zoom, _pick(rng, [NEAREST, SMOOTH]))
        pixels = np.array(_in_cells([sprite], rng)[0] if rng.random() < 0.6 else sprite)
        return RandomSheet("no grid", pixels, (pixels[..., 3] > 32).astype(np.int32), None)
    poses, scale = _pick(rng, art.actors), rng.uniform(0.25, 0.7)
    sprites = [
        _scaled(_pick(rng, poses), scale, NEAREST)
        if how == "poses"
        else _scaled(_pick(rng, art.sprites), _pick(rng, [1, 1, 1.5, 2]), NEAREST)
        for _ in range(_between(rng, 5, 50))
    ]
    sprites = [np.asarray(each.crop(each.getbbox())) for each in sprites]
    sprites = sorted(sprites, key=len, reverse=True) if how == "shelves" else sprites
    width, gap = _pick(rng, [256, 512, _between(rng, 200, 500)]), _between(rng, 1, 8)
    pixels, cells = np.zeros((4096, width, 4), np.uint8), np.zeros((4096, width), np.int32)
    x, y, floor, stray = gap, gap, 0, 25 * (how == "anywhere")
    for number, sprite in enumerate(sprites, 1):
        (h, w), (dx, dy) = sprite.shape[:2], rng.integers(0, stray + 1, 2)
        if x + dx + w > width:
            x, y = gap, floor + gap
        place = np.s_[y + dy : y + dy + h, x + dx : x + dx + w]
        pixels[place], cells[place] = sprite, (sprite[..., 3] > 32) * number
        x, floor = x + dx + w + gap, max(floor, y + dy + h)
    height = floor + gap if rng.random() < 0.6 else 1 << int(floor).bit_length()
    return RandomSheet("no grid", pixels[:height].copy(), cells[:height].copy(), None)


# Each kind's frames, and how often it comes.
KINDS = {
    "actor": (_actor, 20),
    "walker": (_walker, 10),
    "crawler": (_crawler, 6),
    "effect": (_effect, 9),
    "icons": (_icons, 14),
    "font": (_font, 1),
    "plates": (_plates, 11),
    "tileset": (_tileset, 22),
    "floors": (_floors, 4),
    "no grid": (None, 15),
}
