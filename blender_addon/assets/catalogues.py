"""The Asset Browser's catalogue for each material."""

import uuid

from ..library import LEARNED

_BUNDLED = {
    "Fabric": "leather woven_fabric",
    "Ground": "asphalt gravel ice rippled_sand sand soil",
    "Metal": "perforated_metal riveted_metal",
    "Paving": "cobblestones flagstones",
    "Plants": "grass leaves moss",
    "Rock": "cliff dark_rock grey_rock mossy_rock warm_rock",
    "Walls and Roofs": "bricks concrete plaster red_bricks roof_tiles stone_wall",
    "Wood": "bark brown_planks planks wood_floor",
}
FILE = "blender_assets.cats.txt"


def catalogue_of(key: str) -> str:
    if key.startswith(LEARNED):
        return "Learned"
    return next((name for name, keys in _BUNDLED.items() if key in keys.split()), "Other")


def catalogue_id(name: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, f"texgen/{name}"))


def definitions(names: set[str]) -> str:
    """The text of `FILE`. Without their parent's line, Blender would ask to save it."""
    lines = [f"{catalogue_id('')}:texgen:texgen"]
    lines += [f"{catalogue_id(name)}:texgen/{name}:texgen-{name}" for name in sorted(names)]
    return "\n".join(["VERSION 1", *lines, ""])
