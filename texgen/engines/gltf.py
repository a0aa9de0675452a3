"""glTF 2.0: one .glb with the material on a flat tile of its real size, whose UVs are metres."""

import json
import struct
from collections.abc import Mapping
from functools import partial
from io import BytesIO
from pathlib import Path

import numpy as np

from ..image.arrays import at_depth
from ..image.png import write_png
from ..textures.material import Material
from ..version import __version__
from .interface import Plan, base_colour, blending, orm, uv_scale

_FLOAT, _SHORT, _VERTICES, _INDICES = 5126, 5123, 34962, 34963
_LINEAR, _MIPMAPPED, _REPEAT = 9729, 9987, 10497
_ALPHA_MODES = {"cutout": "MASK", "blend": "BLEND"}
_TRANSFORM = "KHR_texture_transform"


def material_files(maps: Mapping[str, Path]) -> Plan:
    return {maps["color"].with_suffix(".glb"): partial(_glb, maps["color"].stem)}


def _glb(name: str, tile: Material) -> bytes:
    sides = tile.metres or (1.0, tile.shape[0] / tile.shape[1])
    corners = np.array([(0, 0), (0, 1), (1, 1), (1, 0)])
    x, z = ((corners - 0.5) * sides).T
    uv = (corners / np.array(uv_scale(tile))).astype("<f4")

    def texture(index: int) -> dict[str, object]:
        return {"index": index, "extensions": {_TRANSFORM: {"scale": uv_scale(tile)}}}

    attributes = {
        "POSITION": np.column_stack([x, np.zeros(4), z]).astype("<f4"),
        "NORMAL": np.array([(0, 1, 0)] * 4, "<f4"),
        "TANGENT": np.array([(1, 0, 0, 1)] * 4, "<f4"),
        "TEXCOORD_0": uv,
    }
    blobs = [
        values.tobytes() for values in (*attributes.values(), np.array([0, 1, 2, 0, 2, 3], "<u2"))
    ]
    pictures = [base_colour(tile), tile.maps["normal"], orm(tile)]
    if "emission" in tile.maps:
        pictures.append(tile.maps["emission"])
    for pixels in pictures:
        write_png(picture := BytesIO(), at_depth(pixels, 8), {})
        blobs.append(picture.getvalue())
    padded = [blob + bytes(-len(blob) % 4) for blob in blobs]
    views = [
        {"buffer": 0, "byteOffset": sum(map(len, padded[:i])), "byteLength": len(blob)}
        | ({"target": _VERTICES if i < 4 else _INDICES} if i < 5 else {})
        for i, blob in enumerate(blobs)
    ]
    accessors = [
        {"bufferView": i, "componentType": _FLOAT, "count": 4, "type": f"VEC{values.shape[1]}"}
        | {"min": values.min(0).tolist(), "max": values.max(0).tolist()}
        for i, values in enumerate(attributes.values())
    ]
    material: dict[str, object] = {
        "name": name,
        "pbrMetallicRoughness": {
            "baseColorTexture": texture(0),
            "metallicRoughnessTexture": texture(2),
        },
        "normalTexture": texture(1),
        "occlusionTexture": texture(2),
    }
    if "emission" in tile.maps:
        material |= {"emissiveTexture": texture(3), "emissiveFactor": [1, 1, 1]}
    if "opacity" in tile.maps:
        material |= {"alphaMode": _ALPHA_MODES[blending(tile)], "doubleSided": True}
    primitive = {
        "attributes": {key: i for i, key in enumerate(attributes)},
        "indices": 4,
        "material": 0,
    }
    document = {
        "asset": {"version": "2.0", "generator": f"texgen {__version__}"},
        "extensionsUsed": [_TRANSFORM],
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"name": name, "mesh": 0}],
        "meshes": [{"primitives": [primitive]}],
        "materials": [material],
        "textures": [{"sampler": 0, "source": i} for i in range(len(pictures))],
        "samplers": [
            {"magFilter": _LINEAR, "minFilter": _MIPMAPPED, "wrapS": _REPEAT, "wrapT": _REPEAT}
        ],
        "images": [{"bufferView": 5 + i, "mimeType": "image/png"} for i in range(len(pictures))],
        "accessors": [
            *accessors,
            {"bufferView": 4, "componentType": _SHORT, "count": 6, "type": "SCALAR"},
        ],
        "bufferViews": views,
        "buffers": [{"byteLength": sum(map(len, padded))}],
    }
    text = json.dumps(document).encode()
    chunks = {b"JSON": text + b" " * (-len(text) % 4), b"BIN\0": b"".join(padded)}
    body = b"".join(struct.pack("<I", len(data)) + kind + data for kind, data in chunks.items())
    return b"glTF" + struct.pack("<II", 2, 12 + len(body)) + body
