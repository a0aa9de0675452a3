"""The documented limits on input and output. Each is checked before memory is allocated."""

PHOTO_PIXELS = 120_000_000
PHOTO_SIDE = 30_000
PHOTOS = 64  # of one material
SMALLEST_PHOTO_SIDE = 64  # after scaling
KEPT_PIXELS = 25_000_000  # of the photos that a model embeds, after scaling
MIN_SCANS, SCANS = 2, 1000  # to train a maps or de-lighting model on
TILE_SIDE = 16_384
STONES = 60_000  # laid in one tile
STYLE_SIDE = 2048  # the largest area, as the side of a square
VARIANTS = 64
TERRAIN_SIDES, TERRAIN_VARIANTS = (8, 512), 15
RECOLOURINGS = 256
SEED = 2**31 - 2
MODEL_BYTES = 2**31 - 1  # protobuf's limit
FRAMES = 50_000
FRAME_PIXELS = 500_000_000  # of all frames together
LAYER_PIXELS = 2_000_000_000  # of all the layers of all the frames in one file
SPRITE_SIDE = 128  # of generated sprites
MIN_SPRITES = 4  # in a training set
SPRITES, SPRITE_PIXELS = 10_000, 40_000_000  # in a training set, or generated in one call
CAST_PIXELS = 100_000_000  # the same for whole sheets, which are mostly transparent
MIN_KEY_FRAMES, KEY_FRAMES = 3, 5_000  # painted frames to learn from
KEY_FRAME_PIXELS = 60_000_000  # of all key frames, at the training size
PAGE_SIDE = 16_384
