"""Which tiles an autotile set has, and where they lie. Neighbours in a layout join each other."""

from dataclasses import dataclass

# Peering bits, clockwise from the top. A set one has the cover, and a clear one the ground.
TOP, TOP_RIGHT, RIGHT, BOTTOM_RIGHT, BOTTOM, BOTTOM_LEFT, LEFT, TOP_LEFT = (2**n for n in range(8))
CORNERS = TOP_RIGHT | BOTTOM_RIGHT | BOTTOM_LEFT | TOP_LEFT
CENTRE = 256
SADDLES = TOP_RIGHT | BOTTOM_LEFT, BOTTOM_RIGHT | TOP_LEFT  # as in marching squares
# Each bit's place on the tile.
PLACES = ((TOP_LEFT, TOP, TOP_RIGHT), (LEFT, CENTRE, RIGHT), (BOTTOM_LEFT, BOTTOM, BOTTOM_RIGHT))

# The 16 two-corner Wang tiles, and an island of each terrain in the other.
_CORNER_ROWS = (
    (32, 10, 168, 40),
    (136, 42, 170, 162),
    (2, 130, 138, 160),
    (0, 8, 34, 128),
)
_BLOB_ROWS = (
    (0, 4, 92, 124, 116, 80, 0),
    (16, 20, 87, 223, 241, 21, 64),
    (29, 117, 85, 71, 221, 125, 112),
    (31, 253, 113, 28, 127, 247, 209),
    (23, 199, 213, 95, 255, 245, 81),
    (5, 84, 93, 119, 215, 193, 17),
    (0, 1, 7, 197, 69, 68, 65),
)


@dataclass(frozen=True)
class Cell:
    """A tile in the atlas. bits: which of its sides, corners and centre have the cover."""

    column: int
    row: int
    bits: int
    variant: int

    @property
    def is_island(self) -> bool:
        """Its rim is all one terrain, and its centre the other."""
        return self.bits in (CENTRE, CORNERS)

    @property
    def is_plain(self) -> bool:
        return self.bits in (0, CORNERS | CENTRE, 2 * CENTRE - 1)


def layout(is_blob: bool, variants: int) -> list[Cell]:
    """A block of tiles for each variant, in rows of blocks."""
    if is_blob:
        block = {
            (x, y): bits | CENTRE if bits or not x + y else 0
            for y, row in enumerate(_BLOB_ROWS)
            for x, bits in enumerate(row)
        }
        del block[0, 6]  # one plain ground is enough
    else:
        block = {
            (x, y): bits | CENTRE * (bits.bit_count() > 2 or bits == SADDLES[0])
            for y, row in enumerate(_CORNER_ROWS)
            for x, bits in enumerate(row)
        }
        block |= {(0, 4): CENTRE, (1, 4): CORNERS}
    width, height = (max(sides) + 1 for sides in zip(*block, strict=True))
    across = next(count for count in range(1, variants + 1) if count**2 >= variants)
    return [
        Cell(x + number % across * width, y + number // across * height, bits, number)
        for number in range(variants)
        for (x, y), bits in block.items()
    ]
