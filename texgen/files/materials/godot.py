"""Godot 4: an ORMMaterial3D."""

from collections.abc import Mapping
from pathlib import Path

from ..spelling import godot_string
from .packing import Plan, orm


def plan(files: Mapping[str, Path]) -> Plan:
    color = files["color"]
    packed = color.with_name(f"{color.stem}_orm.png")
    slots = {
        "albedo": color,
        "orm": packed,
        "normal": files["normal"],
        "heightmap": files["height"],
    }
    lines = [
        '[gd_resource type="ORMMaterial3D" format=3]',
        "",
        *(
            f'[ext_resource type="Texture2D" path={godot_string(path.name)} id="{slot}"]'
            for slot, path in slots.items()
        ),
        "",
        "[resource]",
        f"resource_name = {godot_string(color.stem)}",
        "normal_enabled = true",
        "ao_enabled = true",
        # The height is linked and left off: parallax needs a depth that suits the mesh.
        *(f'{slot}_texture = ExtResource("{slot}")' for slot in slots),
    ]
    return {packed: orm, color.with_suffix(".tres"): lambda _: "\n".join(lines) + "\n"}
