"""The headings that a long command's options stand under, in its help and in the reference."""

from dataclasses import Field
from typing import Any

from ..jobs import JOBS
from ..jobs.options import public_fields

MAIN = "Options"
_LOOK = "invert_height normal_strength roughness metallic maps_onnx"
_RUN = {"The run": "steps minutes resume force seed device features"}
# Command -> heading -> its options. Any other stands under `MAIN`, which comes first.
HEADINGS = {
    "tile": {
        "From a photo": "scale corners mask alpha delight keep_lighting delight_onnx",
        "Style synthesis": "method steps features",
        "From a model": "material onnx device",
        "Maps and engines": f"maps format directx {_LOOK}",
    },
    "maps": {"The maps' look": _LOOK},
    "terrain": {"The tiles": "size width pixel outline blob variants"},
    "sprites": {
        "From your sprites": "from_ method sheets cell",
        "From a model": "model onnx class_ like pick device",
        "Finish": "palette colours outline symmetry",
        "The sheet": "format columns scale row_names column_names animation",
    },
    "slice": {
        "Finding the frames": "cell margin spacing background keep_empty",
        "Animations": "rows column_names animation",
    },
    "pack": {
        "Animations": "fps once pivot align gif",
        "From a sheet": "cell margin spacing tileset",
        "The page": "columns tight trim dedupe padding extrude bleed power_of_two max_size",
    },
    "train sgan": {
        "The photos": "scale width corners mask alpha delight keep_lighting",
        **_RUN,
    },
    "train dcgan": _RUN,
    "train pix2pix": _RUN,
}


def under_headings(command: str) -> dict[str, list[Field[Any]]]:
    """All of its arguments and options, in the order in which they are shown."""
    rest = {field.name: field for field in public_fields(JOBS[command].options)}
    headed = {
        heading: [rest.pop(name) for name in names.split() if name in rest]
        for heading, names in HEADINGS.get(command, {}).items()
    }
    return {MAIN: [*rest.values()], **headed}
