"""Godot: an ORMMaterial3D for Godot 4, and SpriteFrames for Godot 4 and 3."""

import json
import math
from collections.abc import Callable, Mapping
from pathlib import Path

from ..names import unique_names
from ..sheets.frames import DURATION, Animation, frame_rate
from ..sheets.previews import common_canvas
from ..sheets.sheet import Sheet
from .interface import Plan, Target, orm

MIN_TICK = 10  # ms a repeated frame lasts in Godot 3; less is more exact, and needs more repeats


def material_files(maps: Mapping[str, Path]) -> Plan:
    color = maps["color"]
    packed = color.with_name(f"{color.stem}_orm.png")
    slots = {
        "albedo": color,
        "orm": packed,
        "normal": maps["normal"],
        "heightmap": maps["height"],
    }
    lines = [
        '[gd_resource type="ORMMaterial3D" format=3]',
        "",
        *(
            f'[ext_resource type="Texture2D" path={_quoted(path.name)} id="{slot}"]'
            for slot, path in slots.items()
        ),
        "",
        "[resource]",
        f"resource_name = {_quoted(color.stem)}",
        "normal_enabled = true",
        "ao_enabled = true",
        # The height is linked and left off: parallax needs a depth that suits the mesh.
        *(f'{slot}_texture = ExtResource("{slot}")' for slot in slots),
    ]
    return {packed: orm, color.with_suffix(".tres"): lambda _: "\n".join(lines) + "\n"}


def sheet_files(sheet: Sheet, target: Target) -> dict[str, str]:
    lines = ['[gd_resource type="SpriteFrames" format=3]', ""]
    pages, lit = [], []
    for n, page in enumerate(sheet.pages):
        pictures = {f"page{n}": target.image(n)}
        pages.append(f'ExtResource("page{n}")')
        if page.normal is not None:
            pictures[f"normal{n}"] = target.normal(n)
            lit += ["", f'[sub_resource type="CanvasTexture" id="lit{n}"]']
            lit += [f"diffuse_texture = {pages[n]}", f'normal_texture = ExtResource("normal{n}")']
            pages[n] = f'SubResource("lit{n}")'
        for key, name in pictures.items():
            lines.append(f'[ext_resource type="Texture2D" path={_quoted(name)} id="{key}"]')

    def timed(steps: list[tuple[int, int]]) -> tuple[float, list[str]]:
        shortest = min(ms for _, ms in steps)
        return frame_rate(shortest), [
            f'{{"duration": {ms / shortest}, "texture": SubResource("{n}")}}' for n, ms in steps
        ]

    return {
        f"{target.stem}.tres": "\n".join(
            [*lines, *lit, *_sprite_frames(sheet, pages, '"', "&", timed)]
        )
    }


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
