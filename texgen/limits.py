"""The stated limits. Each is checked before the memory is taken."""

PHOTO_PIXELS = 120_000_000
PHOTO_SIDE = 30_000
PHOTOS = 64  # of one material
SMALLEST_PHOTO_SIDE = 64  # after scaling
KEPT_PIXELS = 25_000_000  # that `--scale` may ask a model to hold
TILE_SIDE = 16_384
STYLE_SIDE = 2048  # of a square of the most area
VARIANTS = 64
SEED = 2**31 - 2
MODEL_BYTES = 2**31 - 1  # the most that one protobuf holds
FRAMES = 50_000
FRAME_PIXELS = 500_000_000  # of all frames together
SPRITE_SIDE = 128  # that new sprites are drawn at
FEWEST_SPRITES = 4  # in a set to learn from
SPRITES, SPRITE_PIXELS = 10_000, 40_000_000  # in such a set, or drawn in one call
FEWEST_KEY_FRAMES, KEY_FRAMES = 3, 5_000  # painted frames to learn from
KEY_FRAME_PIXELS = 60_000_000  # of those, at the size that they are learned at
PAGE_SIDE = 16_384
