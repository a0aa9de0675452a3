"""The .meta files by which Unity knows an asset, and how to import it."""

import hashlib
import math
import os
import re
import uuid
from collections.abc import Mapping
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import TexgenError
from ..image.arrays import Pixels
from ..names import as_unicode, file_stems
from ..sheets.frames import Animation, frame_rate
from ..sheets.sheet import Placed, Sheet
from ..textures.material import Material
from .interface import Plan, Target, channel

_TRILINEAR = 2
YAML_HEAD = "%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n"

_MATERIAL_ID = 2100000
_SLOTS = {
    "_MainTex": "color",
    "_BaseMap": "color",  # the Universal pipeline's name for it
    "_BumpMap": "normal",
    "_MetallicGlossMap": "packed",
    "_OcclusionMap": "ao",
}

_CLIP_ID = 7400000
_SPRITE_RENDERER = 212


def meta_of(asset: Path) -> Path:
    return asset.with_name(f"{asset.name}.meta")


def earlier_text(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace") if os.path.isfile(path) else ""


def read_meta(name: object, text: str) -> dict[str, Any]:
    """Every value as text: an id such as 0e12 is no number."""
    import yaml

    try:
        meta = yaml.load(text, yaml.CBaseLoader) or {}
        if not isinstance(meta, dict):
            raise yaml.YAMLError
    except yaml.YAMLError as error:
        raise TexgenError(
            f"{name}: damaged, so Unity's references to it would be lost; mend it, or remove it"
        ) from error
    return meta


def guid_in(meta: dict[str, Any]) -> str:
    """The one that it has, since scenes refer to the asset by that; else a new one."""
    guid = str(meta.get("guid"))
    return guid if re.fullmatch(r"[0-9a-fA-F]{32}", guid) else uuid.uuid4().hex


def guid_of(asset: Path) -> str:
    return guid_in(read_meta(meta_of(asset), earlier_text(meta_of(asset))))


def native_meta(guid: str, main_object: int) -> str:
    return (
        f"fileFormatVersion: 2\nguid: {guid}\nNativeFormatImporter:\n"
        f"  externalObjects: {{}}\n  mainObjectFileID: {main_object}\n"
    )


def texture_meta(
    guid: str,
    side: int,
    kind: str,
    is_sheet: bool = False,
    filtering: object = _TRILINEAR,
) -> str:
    """A material's map repeats, with mipmaps and compression. A sheet's page has none of those.

    kind: "color", "normal", or any other word for plain data.
    """
    limit = max(2048, 1 << (side - 1).bit_length())  # Unity shrinks a picture to this
    has_sprites = is_sheet and kind == "color"
    return f"""fileFormatVersion: 2
guid: {guid}
TextureImporter:
  serializedVersion: 10
  mipmaps:
    enableMipMap: {int(not is_sheet)}
    sRGBTexture: {int(kind == "color")}
  maxTextureSize: {limit}
  textureSettings:
    serializedVersion: 2
    filterMode: {filtering}
    aniso: {1 if is_sheet else 4}
    wrapU: {int(is_sheet)}
    wrapV: {int(is_sheet)}
  nPOTScale: 0
  spriteMode: {2 if has_sprites else 0}
  spriteMeshType: 0
  alphaUsage: 1
  alphaIsTransparency: {int(has_sprites)}
  textureType: {8 if has_sprites else int(kind == "normal")}
  textureShape: 1
  platformSettings:
  - serializedVersion: 3
    buildTarget: DefaultTexturePlatform
    maxTextureSize: {limit}
    textureFormat: -1
    textureCompression: {int(not is_sheet)}
"""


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


class _Ids(NamedTuple):
    sprite: str
    internal: int


def describe(sheet: Sheet, target: Target) -> dict[str, str]:
    files: dict[str, str] = {}
    references: dict[str, str] = {}
    for number, page in enumerate(sheet.pages):
        name = f"{target.image(number)}.meta"
        old = read_meta(name, target.earlier(name))
        guid, placed = guid_in(old), sheet.on_page(number)
        ids = _ids([each.frame.name for each in placed], old.get("TextureImporter", {}))
        references |= {
            key: f"{{fileID: {own.internal}, guid: {guid}, type: 3}}" for key, own in ids.items()
        }
        is_soft = bool(((page.pixels[..., 3] > 0) & (~page.pixels[..., 3] > 0)).any())
        # Settings that the user may have changed in Unity stay as they are.
        importer = old.get("TextureImporter", {})
        filtering = importer.get("textureSettings", {}).get("filterMode", int(is_soft))
        scale = importer.get("spritePixelsToUnits", 100)
        sprites = _sprites(placed, ids, page.size[1])
        if page.normal is not None:
            lit = f"{target.normal(number)}.meta"
            lit_guid = guid_in(read_meta(lit, target.earlier(lit)))
            files[lit] = texture_meta(lit_guid, max(page.size), "normal", True, filtering)
            texture = f"{{fileID: 2800000, guid: {lit_guid}, type: 3}}"
            sprites += f"    secondaryTextures:\n    - texture: {texture}\n      name: _NormalMap\n"
        files[name] = (
            texture_meta(guid, max(page.size), "color", True, filtering)
            + f"  spritePixelsToUnits: {scale}\n{sprites}"
        )
    stems = file_stems(f"{target.stem}_{each.name}" for each in sheet.animations)
    for stem, animation in zip(stems, sheet.animations, strict=True):
        meta = f"{stem}.anim.meta"
        files[f"{stem}.anim"] = _clip(stem, animation, references)
        files[meta] = native_meta(guid_in(read_meta(meta, target.earlier(meta))), _CLIP_ID)
    return files


def _ids(names: list[str], old: dict[str, Any]) -> dict[str, _Ids]:
    """Scenes refer to a sprite by these. A name keeps its own; a new one's come from the name."""
    known = {
        each["name"]: _Ids(each.get("spriteID", ""), int(each["internalID"]))
        for each in old.get("spriteSheet", {}).get("sprites") or []
        if re.fullmatch(r"-?[1-9]\d*", each.get("internalID", ""))
    }
    taken, ids = {each.internal for each in known.values()}, {}
    for name in names:
        digest = hashlib.sha256(as_unicode(name).encode()).hexdigest()
        internal = 100_000_000 + int(digest, 16) % 2_000_000_000
        while name not in known and internal in taken:
            internal += 1
        old_ids = known.get(name, _Ids("", internal))
        ids[name] = _Ids(old_ids.sprite or digest[:32], old_ids.internal)
        taken.add(old_ids.internal)
    return ids


def _sprites(placed: list[Placed], ids: dict[str, _Ids], page_height: int) -> str:
    table, sprites, by_name = [], [], []
    for each in placed:
        name, own, box = yaml_string(each.frame.name), ids[each.frame.name], each.box
        # Unity has no trim, so the pivot moves instead. Its y runs upwards.
        x, y = (
            (each.frame.pivot[a] * each.frame.size[a] - each.part[a]) / box[2 + a] for a in (0, 1)
        )
        table.append(f"  - first:\n      213: {own.internal}\n    second: {name}\n")
        by_name.append(f"      {name}: {own.internal}\n")
        sprites.append(f"""    - serializedVersion: 2
      name: {name}
      rect:
        serializedVersion: 2
        x: {box.x}
        y: {page_height - box.y - box.h}
        width: {box.w}
        height: {box.h}
      alignment: 9
      pivot: {{x: {x:.7f}, y: {1 - y:.7f}}}
      border: {{x: 0, y: 0, z: 0, w: 0}}
      spriteID: {own.sprite}
      internalID: {own.internal}
""")
    parts = ["  internalIDToNameTable:\n", *table, "  spriteSheet:\n    serializedVersion: 2\n"]
    return "".join([*parts, "    sprites:\n", *sprites, "    nameFileIdTable:\n", *by_name])


def _clip(name: str, animation: Animation, references: dict[str, str]) -> str:
    steps = animation.played() * max(1, animation.repeat)
    beat = math.gcd(*(ms for _, ms in steps))
    second = beat * frame_rate(beat)  # in milliseconds, as they were rounded
    *starts, total = accumulate((ms for _, ms in steps), initial=0)
    keys = [(start, references[frame]) for start, (frame, _) in zip(starts, steps, strict=True)]
    if steps[-1][1] > beat:  # a clip ends one sample after its last key
        keys.append((total - beat, keys[-1][1]))
    curve = "".join(
        f"    - time: {start / second:.7g}\n      value: {sprite}\n" for start, sprite in keys
    )
    mapping = "".join(f"    - {sprite}\n" for _, sprite in keys)
    return f"""{YAML_HEAD}--- !u!74 &{_CLIP_ID}
AnimationClip:
  m_Name: {yaml_string(name)}
  serializedVersion: 6
  m_Legacy: 0
  m_PPtrCurves:
  - curve:
{curve}    attribute: m_Sprite
    path:
    classID: {_SPRITE_RENDERER}
    script: {{fileID: 0}}
  m_SampleRate: {frame_rate(beat):.7g}
  m_ClipBindingConstant:
    genericBindings:
    - serializedVersion: 2
      path: 0
      attribute: 0
      script: {{fileID: 0}}
      typeID: {_SPRITE_RENDERER}
      customType: 23
      isPPtrCurve: 1
    pptrCurveMapping:
{mapping}  m_AnimationClipSettings:
    serializedVersion: 2
    m_StartTime: 0
    m_StopTime: {total / second:.7g}
    m_LoopTime: {int(not animation.repeat)}
"""


def yaml_string(text: str) -> str:
    """Quoted, in ASCII, as Unity writes it."""

    def escaped(match: re.Match[str]) -> str:
        code = ord(match[0])
        return f"\\u{code:04X}" if code < 0x10000 else f"\\U{code:08X}"

    return '"' + re.sub(r'[^ -~]|["\\]', escaped, as_unicode(text)) + '"'
