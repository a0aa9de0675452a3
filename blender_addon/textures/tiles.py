"""What the shader must know of a tile, and where in a node tree its images are."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

ROLES = ("color", "metallic", "roughness", "opacity", "emission", "normal", "height", "ao")
COLOUR_ROLES = ("color", "emission")  # the others are data
SHADER_INPUTS = {"color": "Base Color", "metallic": "Metallic", "roughness": "Roughness"}
SHADER_INPUTS |= {"opacity": "Alpha", "emission": "Emission Color"}

VARIANTS = 2  # beside the tile itself: one for each of the shader's samples
FLAT_DEPTH = 0.01  # of the tile, where nothing says how deep it is
RELIEF_SPREAD = 3.5  # deviations in an even spread from 0 to 1, which layers take heights to have
LEAST_RANGE = 0.02
FEW_TILES = 1.5  # across an object, up to which no repeat shows

Maps = dict[str, Any]  # role -> image


@dataclass(frozen=True)
class Tile:
    """Lengths are in scene units, as the tile was generated.

    source: names what it was made from. width: of what that source shows. size: the tile's own.
    pattern: "stochastic", "directional" or "structured", as the runtime judged it.
    uv_span: tiles across the UV square, when stretched over it. roughness: its map's range.
    height: its map's mean and standard deviation.
    """

    source: str
    width: float
    depth: float
    size: tuple[float, float]
    pattern: str
    uv_span: float
    is_pixel_art: bool
    roughness: tuple[float, float]
    height: tuple[float, float] = (0.5, 1 / RELIEF_SPREAD)

    @property
    def takes_hexagons(self) -> bool:
        return self.pattern != "structured"

    def needs_variants(self, extent: float, controls: Mapping[str, Any]) -> bool:
        """On an object that long. A control that is not given has its default."""
        zoom = (controls.get("width") or self.width) / self.width / controls.get("tiling", 1)
        is_large = extent > FEW_TILES * zoom * max(self.size)
        return bool(is_large and controls.get("no_repeats", True) and not self.takes_hexagons)

    def store(self, tree: Any) -> None:
        tree["texgen_tile"] = json.dumps(asdict(self))

    @classmethod
    def of(cls, tree: Any) -> Self:
        return cls(**json.loads(tree["texgen_tile"]))


@dataclass(frozen=True)
class Made:
    """A finished `tile` job."""

    name: str
    facts: dict[str, Any]
    tile: Tile

    @property
    def title(self) -> str:
        return f"{self.name}, seed {self.facts['seed']}"


def widened(least: float, most: float) -> tuple[float, float]:
    """A roughness map's range, so that a constant one can be fitted to another too."""
    most = max(most, LEAST_RANGE)
    return min(least, most - LEAST_RANGE), most


def node_name(role: str) -> str:
    return f"texgen {role}"


def maps_in(tree: Any) -> Maps:
    nodes = {role: tree.nodes.get(node_name(role)) for role in ROLES}
    return {role: node.image for role, node in nodes.items() if getattr(node, "image", None)}


def readers_in(tree: Any) -> list[Any]:
    """A material group's inner groups that hold images: the tile's, and then its variants'."""
    inner = (getattr(node, "node_tree", None) for node in tree.nodes)
    return [each for each in dict.fromkeys(inner) if each and maps_in(each)]


def variants_in(tree: Any) -> list[Maps]:
    return [maps_in(reader) for reader in readers_in(tree)]
