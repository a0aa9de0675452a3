"""The one table of what tools and libraries call a material's maps, and the parsing of a name.

A name is `SET_WORD`, then any qualifiers: `Rock001_COL_VAR1_3K`, `T_Rock_N`, `RockNormalMapDX`.
A word that stands earlier, as in `albedo_rock` or `rock_normal_final`, counts as a doubtful one.
"""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations

INVERSES = {"gloss": "roughness", "depth": "height"}  # each is 1 minus the map that it gives


@dataclass(frozen=True)
class Layout:
    """What a file holds, and the words that say so. In a word, `_` is any separator or none.

    rgb: one map, or one for each of red, green and blue; "" is something that texgen does not use.
    words: mean nothing else. doubtful: also end the names of photos, as in `robot_arm.jpg`.
    """

    rgb: tuple[str, ...]
    words: str
    doubtful: str = ""
    alpha: str = ""

    @property
    def channels(self) -> dict[str, tuple[int, str]]:
        """Each map that it gives -> its first channel, and what that holds: it or its inverse."""
        held = [*enumerate(self.rgb), (3, self.alpha)]
        return {INVERSES.get(name, name): (channel, name) for channel, name in held if name}


# Where two files hold the same map, the earlier row wins.
LAYOUTS = (
    Layout(("color",), "base_color base_colour albedo base_map main_tex color colour", "bc alb"),
    Layout(("color",), "diffuse diffuse_original diff col", "clr dif base d c b"),
    Layout(("color",), "albedo_transparency base_color_opacity albedo_alpha", alpha="opacity"),
    Layout(("color",), "albedo_height alb_ht", alpha="height"),
    Layout(("color",), "albedo_smoothness", alpha="gloss"),
    Layout(("normal",), "normal normals nrm nrml norm nor", "nml nm n ddn bump"),
    Layout(("height",), "height displacement displace displ disp", "hgt h"),
    Layout(("depth",), "parallax", "depth p"),
    Layout(("height",), "", "bump"),
    Layout(("roughness",), "roughness rgh", "rough r"),
    Layout(("gloss",), "glossiness smoothness", "gloss glossy smooth"),
    Layout(("ao",), "ao ambient_occlusion mixed_ao occlusion", "occ o"),
    Layout(("metallic",), "metallic metalness", "metal met mtl m", alpha="gloss"),
    Layout(("opacity",), "opacity", "alpha transparency cutout opac"),
    Layout(("emission",), "emission emissive emission_color emissive_color", "emit glow illum e"),
    Layout(("ao", "roughness", "metallic"), "orm aorm occlusion_roughness_metallic", "arm"),
    Layout(("roughness", "metallic", "ao"), "rma rmao"),
    Layout(("metallic", "roughness", "ao"), "mra mrao"),
    Layout(("ao", "roughness", "height"), "ordp", "ord"),
    Layout(("", "roughness", "metallic"), "metallic_roughness", "metal_rough"),
    Layout(("metallic", "ao", ""), "mask_map", alpha="gloss"),
    Layout(("metallic", "", ""), "metallic_smoothness metallic_gloss", alpha="gloss"),
    Layout(("", "", ""), "specular_smoothness specular_glossiness spec_gloss", alpha="gloss"),
    Layout(("normal",), "normal_roughness nrm_rgh", alpha="roughness"),
    Layout(("normal",), "ddna", alpha="gloss"),
    Layout(("normal",), "normal_height", alpha="height"),
    Layout(
        ("",),
        "specular specular_level specular_color spec refl cavity curvature translucency thickness "
        "transmission sss subsurface scattering anisotropy bent_normal rough_ao material_id srgb",
        "reflection edge s id mask fuzz sheen coat preview thumbnail thumb sphere cube flat",
    ),
)
PLAIN = Layout(("color",), "")  # of a name with no word

_BOUNDARY = r"[-_ .]+|(?<=[a-z])(?=[A-Z])|(?<=\d)(?=[A-Z][a-z])"
_SIZE = r"(?:\d\d?k|(?:256|512|1024|2048|4096|8192)(?:x\d+)?)(?:[-_](?P<type>jpg|png|exr))?"
_QUALIFIERS = (
    r"(?:_?map|_?(?P<gl>(?:open_?|o)?gl)|_?(?P<dx>dx|direct_?x)|_?(?:16|(?:8|16|32)_?bit)"
    rf"|_(?P<size>{_SIZE}|hires)(?:_metalness|_specular)?"  # Poliigon's two workflows
    r"|_?(?P<variant>(?:var|v)?\d+)|_lod\d|_(?:tex|texture)"
    r"|_(?:s_?rgb|raw|linear|lin|aces|ace_?scg|utility|non_?color))*"  # colour spaces
)
_WORDS = [
    (word, layout, word in layout.words.split())
    for layout in LAYOUTS
    for word in f"{layout.words} {layout.doubtful}".split()
]
_ANY_WORD = "|".join(sorted((w.replace("_", "_?") for w, *_ in _WORDS), key=len, reverse=True))
_ENDING = re.compile(f"(?P<word>{_ANY_WORD}){_QUALIFIERS}", re.IGNORECASE)
_SIZED = re.compile(f"(?P<set>.+)[-_ .](?P<size>{_SIZE})", re.IGNORECASE)


@dataclass(frozen=True)
class Reading:
    """One way to read a file's name.

    set, size: in lower case. title: the material's name, as the file spells it; "" if it has none.
    green: "gl" or "dx", where the name gives a normal map's convention.
    """

    set: str
    size: str
    title: str
    layout: Layout = PLAIN
    word: str = ""
    is_sure: bool = False
    green: str = ""

    @property
    def is_color(self) -> bool:
        return self.layout.rgb == ("color",)

    @property
    def is_map(self) -> bool:
        """Of any kind, but not a preview or the like."""
        return not self.is_color and (self.is_sure or bool(self.layout.channels))


@lru_cache(2**16)
def readings(stem: str) -> tuple[Reading, ...]:
    """Every way to read it: longer words first, and last as a plain picture.

    `rusty_metal_roughness` is a packed map of `rusty`, or the roughness of `rusty_metal`.
    """
    found: list[Reading] = []
    gaps = [(0, 0), *(each.span() for each in re.finditer(_BOUNDARY, stem))]
    for end, start in gaps:
        if match := _ENDING.fullmatch(re.sub(_BOUNDARY, "_", stem[start:])):
            found += _worded(stem[:end], match)
    if not any(each.is_sure for each in found):
        found += _inner_readings(stem, gaps)
    return (*found, _of_set(stem))


def _inner_readings(stem: str, gaps: list[tuple[int, int]]) -> list[Reading]:
    """By a word that is not last. The set's name is what stands before and after it."""
    found = []
    for (end, start), (stop, rest) in combinations(gaps, 2):
        match = _ENDING.fullmatch(re.sub(_BOUNDARY, "_", stem[start:stop]))
        # A map that texgen tiled by itself, rock_normal_tile, does not line up with rock_tile.
        if match and stem[rest:] and not re.match(r"tile\b", stem[rest:].replace("_", " ")):
            title = stem[:end] + stem[stop:] if end else stem[rest:]
            found += [replace(r, is_sure=False) for r in _worded(title, match) if r.is_sure]
    return sorted(found, key=lambda each: len(each.set))


def _of_set(title: str) -> Reading:
    sized = _SIZED.fullmatch(title)
    name, size = (sized["set"], sized["size"]) if sized else (title, "")
    return Reading(name.casefold(), size.casefold(), title)


def _worded(title: str, ending: re.Match[str]) -> list[Reading]:
    word, base = ending["word"].replace("_", "").lower(), _of_set(title)
    if len(word) == 1 and not title:
        return []
    variant, size = (f"_{ending[key]}" if ending[key] else "" for key in ("variant", "size"))
    base = replace(
        base,
        size=size[1:].casefold() or base.size,
        title=title and title + variant + size,
        word=word,
        green="dx" if ending["dx"] else "gl" if ending["gl"] else "",
    )
    found = []
    for listed, layout, is_sure in _WORDS:
        if listed.replace("_", "") == word:
            reading = replace(base, layout=layout, is_sure=is_sure)
            found.append(replace(reading, set=reading.set + variant.casefold()))
            if variant and reading.is_color:  # colour variants share their set's other maps
                found.append(reading)
    return found
