"""The shared node groups that blend a material's samples, and grade the blend."""

from typing import Any

from ..textures.controls import CONTROLS
from .expressions import Socket, components, dot, normalize, power
from .grading import downhill, graded_color, graded_roughness
from .groups import Values, ports, shared_group

HEIGHT_PRIORITY = 100.0  # a peak's weight over a hollow's, where samples blend: less cross-fades
EPSILON = 1e-12

MAPS = [*ports("Color", "color", "emission"), ("normal", "Vector")]
MAPS += ports("Float", "metallic", "roughness", "opacity", "height")
# Weighted sums of the maps so far; "normal" holds slopes in world space.
SUMS = [*((f"Sum {name}", kind) for name, kind in MAPS), ("Sum", "Float")]
# Height is in scene units about the surface; Relief is the same, spread over about 0 to 1.
SHADING = [("Base Color", "Color"), *ports("Float", "Metallic", "Roughness", "Alpha")]
SHADING += [("Normal", "Vector"), ("Emission Color", "Color"), *ports("Float", "Height", "Relief")]
GRADE = ("exposure", "hue", "saturation", "glossiest", "dullest", "metallic")


def sum_group() -> Any:
    place = [*ports("Vector", "Tangent", "Bitangent", "Slope Factors"), ("Weight", "Float")]
    return shared_group("texgen sum", [*MAPS, *place, *SUMS], SUMS, _sum)


def grade_group() -> Any:
    controls = [each for each in CONTROLS if each.name in GRADE]
    measures = ports("Float", "Least Roughness", "Most Roughness", "Depth")
    measures += ports("Float", "Midlevel", "Relief Gain")
    inputs = [*SUMS, ("Normal", "Vector"), *measures]
    return shared_group("texgen grade", [*inputs, *controls], SHADING, _grade)


def _sum(tree: Any, given: dict[str, Socket]) -> Values:
    x, y, _ = components(downhill(given["normal"]) * given["Slope Factors"])
    sample = given | {"normal": given["Tangent"] * x + given["Bitangent"] * y}
    weight = (given["Weight"] + EPSILON) * power(HEIGHT_PRIORITY, given["height"])
    sums = {f"Sum {name}": given[f"Sum {name}"] + sample[name] * weight for name, _ in MAPS}
    return sums | {"Sum": given["Sum"] + weight}


def _grade(tree: Any, given: dict[str, Socket]) -> Values:
    maps = {name: given[f"Sum {name}"] / given["Sum"] for name, _ in MAPS}
    controls, normal = {name: given[name.title()] for name in GRADE}, given["Normal"]
    own_range = given["Least Roughness"], given["Most Roughness"]
    return {
        "Base Color": graded_color(maps["color"], controls),
        "Metallic": maps["metallic"] * controls["metallic"],
        "Roughness": graded_roughness(maps["roughness"], controls, own_range),
        "Alpha": maps["opacity"],
        # Slopes blend and project as a surface gradient (Mikkelsen 2020), in any projection.
        "Normal": normalize(normal + maps["normal"] - normal * dot(maps["normal"], normal)),
        "Emission Color": maps["emission"],
        "Height": (maps["height"] - given["Midlevel"]) * given["Depth"],
        "Relief": (maps["height"] - given["Midlevel"]) * given["Relief Gain"] + 0.5,
    }
