"""Unity: import settings for each map, its metallic-smoothness map, and a Standard material."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from ...material import Material, Pixels
from ..spelling import yaml_string
from ..unity_assets import YAML_HEAD, guid_of, meta_of, native_meta, texture_meta
from .packing import Plan, channel

_MATERIAL_ID = 2100000
_SLOTS = {
    "_MainTex": "color",
    "_BaseMap": "color",  # the Universal pipeline's name for it
    "_BumpMap": "normal",
    "_MetallicGlossMap": "packed",
    "_OcclusionMap": "ao",
}


def plan(files: Mapping[str, Path]) -> Plan:
    color = files["color"]
    pictures = {**files, "packed": color.with_name(f"{color.stem}_metallic_smoothness.png")}
    guids = {name: guid_of(path) for name, path in pictures.items()}
    material = color.with_suffix(".mat")
    return {
        pictures["packed"]: _metallic_smoothness,
        **{meta_of(path): partial(_settings, name, guids[name]) for name, path in pictures.items()},
        material: lambda _: _material(color.stem, guids),
        meta_of(material): lambda _: native_meta(guid_of(material), _MATERIAL_ID),
    }


def _metallic_smoothness(tile: Material) -> Pixels:
    return np.dstack([*[channel(tile, "metallic")] * 3, 255 - channel(tile, "roughness")])


def _settings(name: str, guid: str, tile: Material) -> str:
    return texture_meta(guid, max(tile.shape), name)


def _material(name: str, guids: Mapping[str, str]) -> str:
    slots = "".join(
        f"""    - {slot}:
        m_Texture: {{fileID: 2800000, guid: {guids[picture]}, type: 3}}
        m_Scale: {{x: 1, y: 1}}
        m_Offset: {{x: 0, y: 0}}
"""
        for slot, picture in _SLOTS.items()
    )
    return f"""{YAML_HEAD}--- !u!21 &{_MATERIAL_ID}
Material:
  serializedVersion: 6
  m_Name: {yaml_string(name)}
  m_Shader: {{fileID: 46, guid: 0000000000000000f000000000000000, type: 0}}
  m_ShaderKeywords: _METALLICGLOSSMAP _NORMALMAP
  m_CustomRenderQueue: -1
  m_SavedProperties:
    serializedVersion: 3
    m_TexEnvs:
{slots}    m_Floats:
    - _BumpScale: 1
    - _GlossMapScale: 1
    - _OcclusionStrength: 1
    - _Smoothness: 1
    m_Colors:
    - _BaseColor: {{r: 1, g: 1, b: 1, a: 1}}
    - _Color: {{r: 1, g: 1, b: 1, a: 1}}
"""
