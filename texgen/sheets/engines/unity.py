"""Unity: each page's .meta with its sprites, and a clip for each animation."""

import hashlib
import math
import re
from itertools import accumulate
from typing import Any, NamedTuple

from ...files.spelling import as_unicode, yaml_string
from ...files.unity_assets import YAML_HEAD, guid_in, native_meta, read_meta, texture_meta
from ..frames import Animation, frame_rate
from ..naming import file_stems
from ..sheet import Placed, Sheet
from .target import Target

_CLIP_ID = 7400000
_SPRITE_RENDERER = 212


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
