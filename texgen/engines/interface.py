"""What every engine implements, and the channel packing that several share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from ..errors import Option, TexgenError
from ..image.arrays import Pixels, at_depth, depth_of, white
from ..sheets.sheet import Page, Sheet
from ..textures.alpha import is_cut_out
from ..textures.material import Material

# Each file to write, and how to make it once there is a tile. Pixels are written as a PNG.
Plan = dict[Path, Callable[[Material], str | bytes | Pixels]]
# Takes map name -> the file that will hold it.
MaterialEngine = Callable[[Mapping[str, Path]], Plan]


def channel(tile: Material, name: str) -> Pixels:
    """(h, w, 1) in 8 bits. A material with no metallic map is no metal."""
    if name not in tile.maps:
        return np.zeros((*tile.shape, 1), np.uint8)
    return at_depth(tile.maps[name], 8)


def base_colour(tile: Material) -> Pixels:
    """(h, w, 3), or (h, w, 4) with the opacity as its alpha, which is where engines look for it."""
    color, opacity = tile.maps["color"], tile.maps.get("opacity")
    return color if opacity is None else np.dstack([color, at_depth(opacity, depth_of(color))])


def blending(tile: Material) -> Literal["opaque", "cutout", "blend"]:
    if "opacity" not in tile.maps:
        return "opaque"
    return "cutout" if is_cut_out(tile.maps["opacity"]) else "blend"


def uv_scale(tile: Material) -> tuple[float, float]:
    """The tiling that gives it its real size where one UV unit is a metre."""
    width, height = tile.metres or (1.0, 1.0)
    return 1 / width, 1 / height


def is_pixel_art(page: Page) -> bool:
    """Whether its edges are hard, so that it should not be filtered."""
    alpha = page.pixels[..., 3]
    return not ((alpha > 0) & (alpha < white(depth_of(alpha)))).any()


def orm_path(color: Path) -> Path:
    return color.with_name(f"{color.stem}_orm.png")


def orm(tile: Material) -> Pixels:
    """(h, w, 3): ambient occlusion, roughness and metallic."""
    return np.dstack([channel(tile, name) for name in ("ao", "roughness", "metallic")])


@dataclass(frozen=True)
class Target:
    """The names of a sheet's files, which all lie in one folder.

    earlier: a file's name -> its text from the last export, or "".
    """

    stem: str
    suffix: str = ".png"
    normal_mark: str = "_normal"
    earlier: Callable[[str], str] = lambda name: ""

    def page_stem(self, page: int) -> str:
        return f"{self.stem}_page{page + 1}" if page else self.stem

    def image(self, page: int) -> str:
        return self.page_stem(page) + self.suffix

    def normal(self, page: int) -> str:
        return self.page_stem(page) + self.normal_mark + self.suffix


# -> each file's name and text.
SheetEngine = Callable[[Sheet, Target], dict[str, str]]


@dataclass(frozen=True)
class Engine:
    """What an engine can be given.

    normal_mark: ends the name of an atlas page's normal map.
    is_directx: its normal maps have green down.
    """

    material: MaterialEngine | None = None
    sheet: SheetEngine | None = None
    normal_mark: str = Target.normal_mark
    is_directx: bool = False


def check_unsplit(sheet: Sheet, engine: str) -> None:
    for animation in sheet.animations:
        if len(sheet.pages_of(animation)) > 1:
            raise TexgenError(
                f"{engine} needs an animation on one page, and {animation.name} does not fit; "
                "raise ",
                Option("max_size"),
            )
