import sys
from importlib import import_module

PARTS = (
    "photos",
    "stones",
    "library",
    "patterns",
    "lighting",
    "rectification",
    "checking",
    "maps",
    "texture_sets",
    "style",
    "sheets",
    "formats",
    "sprites",
    "sprite_rivals",
    "cast",
    "terrain",
    "painting",
    "painting_hints",
    "painting_speed",
    "painting_rivals",
    "addon",
    "quality",
    "speed",
    "memory",
    "pictures",
    "photo_pictures",
    "sheet_pictures",
    "painting_pictures",
    "terrain_pictures",
    "village_pictures",
)
ON_REQUEST = ("gpu",)

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        if part not in PARTS + ON_REQUEST:
            sys.exit(f"The parts are {', '.join(PARTS + ON_REQUEST)}.")
        import_module(f"benchmarks.{part}").main()
