"""The shared node group that lays one material over another, by height and a mask."""

from typing import Any

from ..textures.controls import LAYER_CONTROLS, Control
from .blending import SHADING
from .expressions import (
    Socket,
    add_node,
    cos,
    dot,
    length,
    mix,
    normalize,
    outputs,
    smoothstep,
    vector,
)
from .groups import Port, Values, shared_group
from .projection import Z

SLOPE_FADE = 0.25  # of a normal's z, over which the slope mask falls from 1 to 0
NOISE_GAIN = 2.5  # stretches Perlin noise, which keeps near 0.5, over about 0 to 1
OWN_RELIEF = 0.15  # how far the layer's own peaks reach past its hollows
SHADOW_WIDTH, SHADOW = 0.06, 0.35  # of the contact shadow beside the layer's edge


def layer_group() -> Any:
    sides = [(f"{side} {name}", kind) for side in ("Under", "Over") for name, kind in SHADING]
    inputs: list[Port | Control] = [*sides, ("Paint", "Float"), *LAYER_CONTROLS]
    return shared_group("texgen layer", inputs, [*SHADING, ("Mask", "Float")], _layered)


def _layered(tree: Any, given: dict[str, Socket]) -> Values:
    geometry = outputs(add_node(tree, "ShaderNodeNewGeometry"))
    limit = cos(given["Steepest"])
    gentle = smoothstep(dot(geometry["Normal"], Z), limit - SLOPE_FADE, limit + SLOPE_FADE / 4)
    above = dot(geometry["Position"], Z) - given["Ground Level"]
    low = 1 - smoothstep(above, 0, given["Reach"] * 1.5)
    mask = mix(1, given["Paint"], given["By Paint"])
    mask = mask * mix(1, gentle, given["By Slope"]) * mix(1, low, given["By Ground"])
    level = mix(mask, 1 - mask, given["Invert"]) * given["Coverage"]

    # The layer floods whatever lies below `level` in a field of about 0 to 1.
    inputs = {"Vector": geometry["Position"], "Scale": 1 / given["Patch Size"], "Detail": 5.0}
    noise = Socket(add_node(tree, "ShaderNodeTexNoise", inputs | {"Roughness": 0.6}).outputs[0])
    field = mix(
        (given["Under Relief"] - 0.5) * given["Fill Joints"],
        (noise - 0.5) * NOISE_GAIN,
        given["Patchiness"],
    )
    field = field / length(vector(given["Patchiness"], 1 - given["Patchiness"]))  # as wide as each
    field = field + 0.5 - (given["Over Relief"] - 0.5) * OWN_RELIEF
    # So that 0 covers nothing and 1 all, whatever the field's range.
    flood = level - mix(0.5, field, smoothstep(0.5 - abs(level - 0.5), 0, 0.12))
    cover = smoothstep(flood, -given["Softness"] / 2, given["Softness"] / 2) * given["Over Alpha"]
    shadow = 1 - SHADOW * smoothstep(flood, -SHADOW_WIDTH, 0) * given["Over Alpha"]

    under = {name: given[f"Under {name}"] for name, _ in SHADING}
    over = {name: given[f"Over {name}"] for name, _ in SHADING} | {"Alpha": 1.0}
    under["Base Color"] = under["Base Color"] * shadow
    layered = {name: mix(under[name], over[name], cover) for name in under}
    return layered | {"Normal": normalize(layered["Normal"]), "Mask": cover}
