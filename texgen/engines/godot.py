"""Godot: an ORMMaterial3D, SpriteFrames and a TileSet for Godot 4, and SpriteFrames for Godot 3."""

import json
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..image.arrays import Pixels, at_depth, to_depth
from ..image.colour import to_linear, to_srgb
from ..names import unique_names
from ..sheets.frames import DURATION, Animation, frame_rate
from ..sheets.previews import common_canvas
from ..sheets.sheet import Sheet, Tileset
from ..terrain.layouts import CENTRE
from ..textures.material import Material
from .interface import Plan, Target, base_colour, blending, is_pixel_art, orm, orm_path, uv_scale

if TYPE_CHECKING:
    from ..terrain.autotiles import Terrain

MIN_TICK = 10  # ms a repeated frame lasts in Godot 3; less is more exact, and needs more repeats

# BaseMaterial3D's enums.
_TRANSPARENCY = {"blend": 1, "cutout": 2}
_CULL_DISABLED, _NEAREST = 2, 0
_CANVAS_NEAREST, _MATCH_CORNERS_AND_SIDES, _MATCH_CORNERS = 1, 0, 1  # CanvasItem's and TileSet's
# In the order of a terrain's bits.
_PEERS = ["top_side", "top_right_corner", "right_side", "bottom_right_corner"]
_PEERS += ["bottom_side", "bottom_left_corner", "left_side", "top_left_corner"]
_HEIGHT_UNIT = 0.01  # of the texture's width: heightmap_scale's
# Godot adds all other settings. It makes mipmaps unasked only for a texture shown in its editor.
_IMPORT = """[remap]

importer="texture"
type="CompressedTexture2D"

[params]

mipmaps/generate=true
"""


def material_files(maps: Mapping[str, Path]) -> Plan:
    color, resource = maps["color"], maps["color"].with_suffix(".tres")
    slots = {"albedo": color, "orm": orm_path(color), "normal": maps["normal"]}
    slots["heightmap"] = maps["height"]
    if "emission" in maps:
        slots["emission"] = maps["emission"]
    plan: Plan = {slots["orm"]: orm}
    is_float = color.suffix.lower() == ".exr"
    if is_float:  # the Compatibility renderer takes all colour for sRGB, and so draws EXR too dark
        for slot in slots.keys() & {"albedo", "emission"}:
            slots[slot] = color.with_name(f"{slots[slot].stem}_srgb.png")
        plan[slots["albedo"]] = lambda tile: at_depth(base_colour(tile), 8)
        if "emission" in slots:
            plan[slots["emission"]] = _unit_emission
    is_first = not resource.exists()
    plan[resource] = partial(_material, color.stem, slots, is_float)
    for picture in slots.values():
        settings = picture.with_name(f"{picture.name}.import")
        plan[settings] = partial(_import_settings, settings, is_first)
    return plan


def _material(name: str, slots: Mapping[str, Path], is_float: bool, tile: Material) -> str:
    lines = [f"resource_name = {_quoted(name)}", "normal_enabled = true", "ao_enabled = true"]
    if tile.metres:  # the third is for triplanar mapping, where it runs along a wall
        across, down = uv_scale(tile)
        lines.append(f"uv1_scale = Vector3({across:.5g}, {down:.5g}, {across:.5g})")
    if tile.depth:  # parallax stays off: it is costly, and suits only flat meshes
        lines.append(f"heightmap_scale = {tile.depth / _HEIGHT_UNIT:.4g}")
    if "opacity" in tile.maps:
        lines.append(f"transparency = {_TRANSPARENCY[blending(tile)]}")
        lines.append(f"cull_mode = {_CULL_DISABLED}")
    if "emission" in slots:
        lines.append("emission_enabled = true")
        if is_float:
            lines.append(f"emission_energy_multiplier = {_emission_energy(tile):.4g}")
    lines += [f'{slot}_texture = ExtResource("{slot}")' for slot in slots]
    pictures = {slot: path.name for slot, path in slots.items()}
    return _resource("ORMMaterial3D", pictures, ["", "[resource]", *lines, ""])


def _emission_energy(tile: Material) -> float:
    return max(1.0, float(to_linear(at_depth(tile.maps["emission"].max((0, 1)), 32)).max()))


def _unit_emission(tile: Material) -> Pixels:
    light = to_linear(at_depth(tile.maps["emission"], 32))
    return to_depth(to_srgb(light / np.float32(_emission_energy(tile))), 8)


def _import_settings(path: Path, is_first: bool, tile: Material) -> bytes:
    """is_first: there is no material yet, so any settings are Godot's guesses for a 2D picture."""
    if not path.is_file():
        return _IMPORT.encode()
    earlier = path.read_bytes()
    return re.sub(rb"(?m)^(mipmaps/generate=)false", rb"\1true", earlier) if is_first else earlier


def sheet_files(sheet: Sheet, target: Target) -> dict[str, str]:
    """With normals, pages are CanvasTextures. Those are white in 3D, which gets its own frames."""
    numbers = range(len(sheet.pages))
    plain = {f"page{n}": target.image(n) for n in numbers}
    unlit = [f'ExtResource("{key}")' for key in plain]
    pictures, pages, canvases, files = dict(plain), unlit, [], {}
    if sheet.pages[0].normal is not None:
        pictures |= {f"normal{n}": target.normal(n) for n in numbers}
        pages = [f'SubResource("lit{n}")' for n in numbers]
        for n in numbers:
            canvases += ["", f'[sub_resource type="CanvasTexture" id="lit{n}"]']
            canvases.append(f"diffuse_texture = {unlit[n]}")
            canvases.append(f'normal_texture = ExtResource("normal{n}")')
        files[f"{target.stem}_3d.tres"] = _resource("SpriteFrames", plain, _frames(sheet, unlit))
        for n in numbers:
            files[f"{target.page_stem(n)}_3d_material.tres"] = _sprite_material(sheet, target, n)
    frames = _resource("SpriteFrames", pictures, [*canvases, *_frames(sheet, pages)])
    if not sheet.tileset:
        return {f"{target.stem}.tres": frames} | files
    tiles = _resource("TileSet", pictures, [*canvases, *_tile_set(sheet, sheet.tileset, pages[0])])
    return {f"{target.stem}.tres": tiles, f"{target.stem}_frames.tres": frames} | files


def _resource(kind: str, pictures: Mapping[str, str], body: Iterable[str]) -> str:
    """pictures: id -> file name."""
    links = (
        f'[ext_resource type="Texture2D" path={_quoted(name)} id="{key}"]'
        for key, name in pictures.items()
    )
    return "\n".join([f'[gd_resource type="{kind}" format=3]', "", *links, *body])


def _frames(sheet: Sheet, pages: list[str]) -> list[str]:
    def timed(steps: list[tuple[int, int]]) -> tuple[float, list[str]]:
        shortest = min(ms for _, ms in steps)
        return frame_rate(shortest), [
            f'{{"duration": {ms / shortest}, "texture": SubResource("{n}")}}' for n, ms in steps
        ]

    return _sprite_frames(sheet, pages, '"', "&", timed)


def _sprite_material(sheet: Sheet, target: Target, page: int) -> str:
    """The material_override that lights an AnimatedSprite3D by a page's normals."""
    is_hard = is_pixel_art(sheet.pages[page])
    lines = [
        f"transparency = {_TRANSPARENCY['cutout' if is_hard else 'blend']}",
        f"cull_mode = {_CULL_DISABLED}",
        "vertex_color_use_as_albedo = true",  # the sprite's modulate
        'albedo_texture = ExtResource("albedo")',
        "normal_enabled = true",
        'normal_texture = ExtResource("normal")',
    ]
    if is_hard:
        lines.append(f"texture_filter = {_NEAREST}")
    pictures = {"albedo": target.image(page), "normal": target.normal(page)}
    return _resource("StandardMaterial3D", pictures, ["", "[resource]", *lines, ""])


def _tile_set(sheet: Sheet, tileset: Tileset, texture: str) -> list[str]:
    """A tile for each cell that is not empty, at the atlas coordinates that it always had."""
    cells = ((c, r) for r in range(tileset.rows) for c in range(tileset.columns))
    tiles: dict[tuple[int, int], list[str]] = {c: [] for c in cells if c not in tileset.empty}
    pitch = [side + tileset.spacing for side in tileset.cell]
    for animation in (each for each in sheet.animations if not each.repeat):
        steps = [(sheet.by_name[name].box, ms) for name, ms in animation.played()]
        run = [
            ((b.x - tileset.margin) // pitch[0], (b.y - tileset.margin) // pitch[1])
            for b, _ in steps
        ]
        columns = len({column for column, _ in run})
        block = [(run[0][0] + i % columns, run[0][1] + i // columns) for i in range(len(run))]
        # Godot plays only a block of cells in reading order, and they then make one tile.
        if run == block and all(tiles.get(cell) == [] for cell in run):
            for cell in run[1:]:
                del tiles[cell]
            tiles[run[0]] = [f"animation_columns = {columns}"] + [
                f"animation_frame_{i}/duration = {ms / 1000}" for i, (_, ms) in enumerate(steps)
            ]
    return [
        "",
        '[sub_resource type="TileSetAtlasSource" id="atlas"]',
        f"texture = {texture}",
        f"margins = Vector2i{(tileset.margin, tileset.margin)}",
        f"separation = Vector2i{(tileset.spacing, tileset.spacing)}",
        f"texture_region_size = Vector2i{tileset.cell}",
        *(f"{c}:{r}/{line}" for (c, r), lines in tiles.items() for line in [*lines, "0 = 0"]),
        "",
        "[resource]",
        f"tile_size = Vector2i{tileset.cell}",
        'sources/0 = SubResource("atlas")',
        "",
    ]


def terrain_set(terrain: "Terrain", image: str, names: Sequence[str]) -> str:
    """A TileSet. names: of the ground and the cover.

    Godot paints a cell's centre, and finds a tile for any centre with any corners only if the set
    has all 32. So a corner tile on the border has an alternative with the other centre.
    """
    tiles = []
    for cell in terrain.cells:
        at, is_border = f"{cell.column}:{cell.row}", not (cell.is_plain or cell.is_island)
        kinds = (
            [cell.bits, cell.bits ^ CENTRE] if is_border and not terrain.is_blob else [cell.bits]
        )
        tiles.append(f"{at}/next_alternative_id = {len(kinds)}")
        for number, bits in enumerate(kinds):
            tiles += _terrain_tile(at, number, bits, terrain.is_blob)
    body = _atlas_source(0, (terrain.side, terrain.side), terrain.is_pixel_art, False, tiles)
    mode = _MATCH_CORNERS_AND_SIDES if terrain.is_blob else _MATCH_CORNERS
    terrains = zip(names, terrain.colours, strict=True)
    body += _terrains((terrain.side, terrain.side), mode, terrains, 1)
    return _resource("TileSet", {"color0": image}, body)


def collection(name: str, tiles: Sequence[Mapping[str, Path]], width: int, height: int) -> str:
    """A TileSet of a pixel tile's variants, given by their maps. Its terrain paints them mixed."""
    pictures, body = dict[str, str](), []
    for number, maps in enumerate(tiles):
        pictures |= {f"{m}{number}": maps[m].name for m in ("color", "normal") if m in maps}
        tile = _terrain_tile("0:0", 0, 0, False)
        body += _atlas_source(number, (width, height), True, "normal" in maps, tile)
    terrains = [(name, np.full(3, 128))]
    body += _terrains((width, height), _MATCH_CORNERS, terrains, len(tiles))
    return _resource("TileSet", pictures, body)


def _terrain_tile(at: str, alternative: int, bits: int, has_sides: bool) -> list[str]:
    values = {"terrain_set": 0, "terrain": int(bool(bits & CENTRE))}
    for number, peer in enumerate(_PEERS):
        if has_sides or number % 2:
            values[f"terrains_peering_bit/{peer}"] = bits >> number & 1
    tile = f"{at}/{alternative}"
    return [f"{tile} = {alternative}", *(f"{tile}/{key} = {n}" for key, n in values.items())]


def _atlas_source(
    number: int, cell: tuple[int, int], is_pixel_art: bool, has_normals: bool, tiles: list[str]
) -> list[str]:
    """Pixel art lies in a CanvasTexture, which keeps it sharp whatever the project's filter."""
    texture, lines = f'ExtResource("color{number}")', []
    if is_pixel_art:
        lines = ["", f'[sub_resource type="CanvasTexture" id="sharp{number}"]']
        lines += [f"diffuse_texture = {texture}", f"texture_filter = {_CANVAS_NEAREST}"]
        texture = f'SubResource("sharp{number}")'
    if has_normals:
        lines.append(f'normal_texture = ExtResource("normal{number}")')
    lines += ["", f'[sub_resource type="TileSetAtlasSource" id="atlas{number}"]']
    return [*lines, f"texture = {texture}", f"texture_region_size = Vector2i{cell}", *tiles]


def _terrains(
    cell: tuple[int, int], mode: int, terrains: Iterable[tuple[str, Pixels]], sources: int
) -> list[str]:
    lines = ["", "[resource]", f"tile_size = Vector2i{cell}", f"terrain_set_0/mode = {mode}"]
    for number, (name, colour) in enumerate(terrains):
        channels = ", ".join(f"{value / 255:.3f}" for value in colour)
        lines.append(f"terrain_set_0/terrain_{number}/name = {_quoted(name)}")
        lines.append(f"terrain_set_0/terrain_{number}/color = Color({channels}, 1)")
    return [*lines, *(f'sources/{n} = SubResource("atlas{n}")' for n in range(sources)), ""]


def sheet_files_3(sheet: Sheet, target: Target) -> dict[str, str]:
    numbers = range(1, len(sheet.pages) + 1)
    lines = [
        f'[ext_resource path={_quoted(target.image(n - 1))} type="Texture" id={n}]' for n in numbers
    ]

    def timed(steps: list[tuple[int, int]]) -> tuple[float, list[str]]:
        """Godot 3 has one speed for an animation, so a longer frame is shown several times."""
        shortest, tick = min(ms for _, ms in steps), float(math.gcd(*(ms for _, ms in steps)))
        if tick < MIN_TICK:  # the times are rounded, so that it needs few repeats
            tick = shortest / max(1, min(4, shortest // MIN_TICK))
        counts = [round(ms / tick) for _, ms in steps]
        tick, counts = tick * (common := math.gcd(*counts)), [count // common for count in counts]
        return frame_rate(tick), [
            f"SubResource( {n} )"
            for (n, _), count in zip(steps, counts, strict=True)
            for _ in range(count)
        ]

    body = _sprite_frames(sheet, [f"ExtResource( {n} )" for n in numbers], "", "", timed)
    steps = 1 + len(lines) + sum(line.startswith("[sub_resource") for line in body)
    head = f'[gd_resource type="SpriteFrames" load_steps={steps} format=2]'
    return {f"{target.stem}.tres": "\n".join([head, "", *lines, *body])}


def _sprite_frames(
    sheet: Sheet,
    pages: list[str],
    quote: str,
    name_mark: str,
    timed: Callable[[list[tuple[int, int]]], tuple[float, list[str]]],
) -> list[str]:
    """The textures and the animations. `timed`: (texture, ms) steps -> speed and frames."""
    textures: dict[str, int] = {}
    animations = []
    for animation in _with_stills(sheet):
        steps = [(sheet.by_name[name], ms) for name, ms in animation.played()]
        # Godot has no pivots, so margins make those of an animation coincide.
        (width, height), corners = common_canvas([each.frame for each, _ in steps])
        numbered = []
        for (each, ms), (x, y) in zip(steps, corners, strict=True):
            margin = x + each.part.x, y + each.part.y, width - each.box.w, height - each.box.h
            texture = f"atlas = {pages[each.page]}\nregion = Rect2{tuple(each.box)}\n"
            texture += f"margin = Rect2{margin}\nfilter_clip = true"
            numbered.append((textures.setdefault(texture, len(textures) + 1), ms))
        speed, frames = timed(numbered * max(1, animation.repeat))
        animations.append(
            f'{{\n"frames": [{", ".join(frames)}],\n"loop": {str(not animation.repeat).lower()},\n'
            f'"name": {name_mark}{_quoted(animation.name)},\n"speed": {speed}\n}}'
        )
    lines = []
    for texture, number in textures.items():
        lines += ["", f'[sub_resource type="AtlasTexture" id={quote}{number}{quote}]', texture]
    return [*lines, "", "[resource]", f"animations = [{', '.join(animations)}]", ""]


def _with_stills(sheet: Sheet) -> list[Animation]:
    """Godot knows frames only in animations, so each other frame becomes one."""
    played = {name for each in sheet.animations for name in each.frames}
    stills = [name for name in sheet.by_name if name not in played]
    names = unique_names([*(each.name for each in sheet.animations), *stills])[
        len(sheet.animations) :
    ]
    return [
        *sheet.animations,
        *(Animation(n, [s], [DURATION]) for n, s in zip(names, stills, strict=True)),
    ]


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
