"""Unity: a material, sliced sprites, animation clips, and a .meta file for each asset.

A .meta or .mat file that exists is the user's too. An export changes only the material's textures,
the sprites and their rectangles, and those pivots, max sizes, tilings and height scales that are
still as texgen set them.
"""

import hashlib
import json
import math
import re
import uuid
from collections.abc import Mapping
from functools import partial
from itertools import accumulate, count, takewhile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..image.arrays import Pixels
from ..names import as_unicode, file_stems
from ..output import record
from ..sheets.frames import Animation, frame_rate
from ..sheets.sheet import Placed, Sheet
from ..textures.material import COLOUR_MAPS, Material
from ..textures.recipe import Recipe, read_recipe
from ..textures.texture_sets import map_path
from .interface import Plan, Target, blending, channel, is_pixel_art, uv_scale
from .unity_yaml import HEADER, Flow, UnityFile, dump, inline, load, quoted
from .unity_yaml import earlier_text as earlier_text

_MATERIAL_ID, _TEXTURE_ID, _CLIP_ID = 2100000, 2800000, 7400000  # of an asset's main object
_SPRITE_RENDERER, _SPRITE = 212, 213  # class ids
_TRILINEAR, _CUSTOM_PIVOT = 2, "9"
_DEFAULT_MAX_SIZE = 2048
_PIVOT_TOLERANCE = 1e-5  # Unity rounds a pivot to 32 bits, which is no edit
_SLOTS = {
    "_MainTex": "color",
    "_BaseMap": "color",  # URP's name for it
    "_BumpMap": "normal",
    "_MetallicGlossMap": "packed",
    "_OcclusionMap": "ao",
}
_TILED_SLOTS = ("_MainTex", "_BaseMap")  # whose tiling all maps follow, in Standard and in URP
# Without these, Unity misreads the picture.
_IMPORT_TYPES: dict[str, dict[str, int]] = {
    "sprites": {"textureType": 8, "spriteMode": 2, "nPOTScale": 0, "alphaIsTransparency": 1},
    "normal": {"textureType": 1},
}

_BAKED_EMISSIVE = 2  # of MaterialGlobalIlluminationFlags
_PARALLAX_RANGE = (0.005, 0.08)  # that both shaders allow, in shares of the texture's width

Yaml = dict[str, Any]


class Shader(NamedTuple):
    file_id: int
    guid: str
    type: int
    keywords: str


URP_LIT = Shader(
    file_id=4800000,
    guid="933532a4fcc9baf4fa0491de14d08ed7",
    type=3,
    keywords="_METALLICSPECGLOSSMAP _NORMALMAP _OCCLUSIONMAP",
)
STANDARD = Shader(
    file_id=46,
    guid="0000000000000000f000000000000000",
    type=0,
    keywords="_METALLICGLOSSMAP _NORMALMAP",
)


class _Surface(NamedTuple):
    """What the Inspector sets for a kind of transparency. _Mode is Standard's; the rest, URP's."""

    floats: dict[str, float]
    urp_keyword: str
    standard_keyword: str
    queue: int
    tag: str


_SURFACES = {
    "cutout": _Surface(
        floats={"_Mode": 1, "_AlphaClip": 1, "_Cutoff": 0.5, "_Cull": 0},
        urp_keyword="_ALPHATEST_ON",
        standard_keyword="_ALPHATEST_ON",
        queue=2450,
        tag="TransparentCutout",
    ),
    "blend": _Surface(
        floats={
            "_Mode": 2,
            "_Surface": 1,
            "_SrcBlend": 5,
            "_DstBlend": 10,
            "_ZWrite": 0,
            "_Cull": 0,
        },
        urp_keyword="_SURFACE_TYPE_TRANSPARENT",
        standard_keyword="_ALPHABLEND_ON",
        queue=3000,
        tag="Transparent",
    ),
}


class _Maps(NamedTuple):
    """guids: by map. arrived: the maps that the last export lacked.

    lost_emission: the GUID of an emission map that this export deletes, or "".
    earlier: the last export's, with its depth and size.
    """

    guids: dict[str, str]
    arrived: set[str]
    lost_emission: str
    earlier: Recipe


class _Meta(UnityFile):
    """An asset's .meta file. Scenes refer to the asset by its GUID, so that never changes."""

    def __init__(self, name: object, earlier: str, guid: str | None = None) -> None:
        new = f"fileFormatVersion: 2\nguid: {guid or uuid.uuid4().hex}\n"
        super().__init__(name, earlier if earlier.strip() else new)
        with self.editing():
            (self.root,) = self.documents
            self.guid: str = self.root["guid"]
            if not re.fullmatch(r"[0-9a-fA-F]{32}", self.guid):
                raise ValueError("no GUID")

    def importer(self, kind: str, default: Yaml) -> Yaml:
        with self.editing():
            if not any(key.endswith("Importer") for key in self.root):
                self.root[kind] = default
            importer: Yaml = self.root[kind]
            if not isinstance(importer, dict):
                raise TypeError(kind)
            return importer


def _native_meta(meta: _Meta, main_object: int) -> str:
    meta.importer("NativeFormatImporter", {"externalObjects": {}, "mainObjectFileID": main_object})
    return meta.text()


def _reference(file_id: object, guid: str) -> Flow:
    return Flow(fileID=file_id, guid=guid, type=3)


def _texture_defaults(is_atlas: bool, filter_mode: object) -> Yaml:
    """A material's map repeats, with mipmaps and compression. An atlas has none of those."""
    return load(f"""serializedVersion: 10
mipmaps:
  enableMipMap: {int(not is_atlas)}
  sRGBTexture: 1
maxTextureSize: {_DEFAULT_MAX_SIZE}
textureSettings:
  serializedVersion: 2
  filterMode: {filter_mode}
  aniso: {1 if is_atlas else 4}
  wrapU: {int(is_atlas)}
  wrapV: {int(is_atlas)}
nPOTScale: 0
spriteMode: 0
spriteMeshType: 0
spritePixelsToUnits: 100
alphaUsage: 1
alphaIsTransparency: 0
textureType: 0
textureShape: 1
platformSettings:
- serializedVersion: 3
  buildTarget: DefaultTexturePlatform
  maxTextureSize: {_DEFAULT_MAX_SIZE}
  textureFormat: -1
  textureCompression: {int(not is_atlas)}
""")


def _update_texture(meta: _Meta, default: Yaml, role: str, side: int, is_first: bool) -> Yaml:
    """-> its importer. role: "sprites", or a map's name.

    is_first: this is the picture's first export for Unity, so any .meta has Unity's own guesses.
    """
    importer = meta.importer("TextureImporter", default)
    with meta.editing():
        if is_first or importer is default:
            importer |= _IMPORT_TYPES.get(role, {})
            if role not in (*COLOUR_MAPS, "sprites"):
                importer.setdefault("mipmaps", {})["sRGBTexture"] = 0
        # The Inspector sets a platform's max size. The importer's own stays as texgen wrote it.
        ours = int(importer.get("maxTextureSize", _DEFAULT_MAX_SIZE))
        for platform in importer.get("platformSettings") or []:
            if (
                platform["buildTarget"] == "DefaultTexturePlatform"
                and _DEFAULT_MAX_SIZE <= int(platform["maxTextureSize"]) == ours < side
            ):
                power_of_two = 1 << (side - 1).bit_length()
                importer["maxTextureSize"] = platform["maxTextureSize"] = power_of_two
    return importer


def material_files(maps: Mapping[str, Path], shader: Shader = URP_LIT) -> Plan:
    """`shader` is for a new material. One that exists keeps its own."""
    color = maps["color"]
    pictures = {**maps, "packed": color.with_name(f"{color.stem}_metallic_smoothness.png")}
    material = color.with_suffix(".mat")
    assets = {**pictures, "material": material}
    metas = {role: path.with_name(f"{path.name}.meta") for role, path in assets.items()}
    guids = {role: _Meta(path, earlier_text(path)).guid for role, path in metas.items()}
    is_first = not material.exists()
    arrived = {role for role, path in metas.items() if not path.exists()}
    lost_emission = "" if "emission" in maps else _guid_if_ours(map_path(color, "emission"))
    known = _Maps(guids, arrived, lost_emission, read_recipe(color))

    def meta_text(role: str, tile: Material) -> str:
        # Read again, since Unity may have saved it while the tile was made.
        meta = _Meta(metas[role], earlier_text(metas[role]), guids[role])
        if role == "material":
            return _native_meta(meta, _MATERIAL_ID)
        default = _texture_defaults(False, _TRILINEAR)
        if role == "color" and blending(tile) == "cutout":  # or distant wires thin to nothing
            default["mipmaps"] |= {"mipMapsPreserveCoverage": 1, "alphaTestReferenceValue": 0.5}
        _update_texture(meta, default, role, max(tile.shape), is_first)
        return meta.text()

    return {
        pictures["packed"]: _metallic_smoothness,
        material: partial(_material, material, shader, known),
        **{path: partial(meta_text, role) for role, path in metas.items()},
    }


def _guid_if_ours(picture: Path) -> str:
    meta = picture.with_name(f"{picture.name}.meta")
    is_ours = record.Records().entry(picture).matches(record.digest(picture))
    return _Meta(meta, earlier_text(meta)).guid if is_ours else ""


def _metallic_smoothness(tile: Material) -> Pixels:
    return np.dstack([*[channel(tile, "metallic")] * 3, 255 - channel(tile, "roughness")])


def _material(path: Path, shader: Shader, maps: _Maps, tile: Material) -> str:
    """Opacity and emission are switched on when they first come; after that, by the user."""
    earlier = earlier_text(path)
    is_new = not earlier.strip()
    file = UnityFile(path, _new_material(path.stem, shader, tile) if is_new else earlier)
    with file.editing():
        material, *_ = (each["Material"] for each in file.documents if "Material" in each)
        for name, role in _SLOTS.items():
            _slot(material, name)["m_Texture"] = _reference(_TEXTURE_ID, maps.guids[role])
        for slot in (_slot(material, name) for name in _TILED_SLOTS):
            if is_new or _has_tiling(slot, maps.earlier.metres):
                across, down = uv_scale(tile)
                slot["m_Scale"] = Flow(x=f"{across:.5g}", y=f"{down:.5g}")
        for each in material["m_SavedProperties"].get("m_Floats") or []:
            if f"{float(each.get('_Parallax', 0)):.4f}" == _parallax(maps.earlier.depth):
                each["_Parallax"] = _parallax(tile.depth)
        arrived = maps.guids.keys() if is_new else maps.arrived
        if "opacity" in arrived:
            _set_surface(material, _SURFACES[blending(tile)])
        if "emission" in arrived:
            _set_emission(material, maps.guids["emission"])
        elif maps.lost_emission and maps.lost_emission in earlier:
            _set_emission(material, None)  # or, with its picture gone, it would glow white
    return file.text()


def _slot(material: Yaml, name: str) -> Yaml:
    textures = material["m_SavedProperties"]["m_TexEnvs"]
    if not any(name in each for each in textures):
        textures.append(
            {name: load("m_Texture: {}\nm_Scale: {x: 1, y: 1}\nm_Offset: {x: 0, y: 0}")}
        )
    slot: Yaml = next(each[name] for each in textures if name in each)
    return slot


def _has_tiling(slot: Yaml, metres: list[float] | None) -> bool:
    """Whether it has the one that texgen set for this size."""
    scale = slot.get("m_Scale") or {}
    return bool(metres) and all(
        math.isclose(float(scale.get(axis, 1)) * side, 1, rel_tol=1e-3)
        for axis, side in zip("xy", metres or (), strict=False)
    )


def _set_properties(material: Yaml, kind: str, values: Mapping[str, object]) -> None:
    saved = material["m_SavedProperties"]
    merged = {name: value for each in saved.get(kind) or [] for name, value in each.items()}
    saved[kind] = [{name: value} for name, value in (merged | dict(values)).items()]


def _enable(material: Yaml, keywords: list[str]) -> None:
    if "m_ValidKeywords" in material:  # as Unity has saved them since 2021.2
        material["m_ValidKeywords"] = sorted({*material["m_ValidKeywords"], *keywords})
    else:
        found = material.get("m_ShaderKeywords", "").split()
        material["m_ShaderKeywords"] = " ".join(sorted({*found, *keywords}))


def _set_surface(material: Yaml, surface: _Surface) -> None:
    _set_properties(material, "m_Floats", surface.floats)
    is_standard = material["m_Shader"]["guid"] == STANDARD.guid
    _enable(material, [surface.standard_keyword if is_standard else surface.urp_keyword])
    material["m_CustomRenderQueue"] = surface.queue
    material["stringTagMap"] = {**material.get("stringTagMap", {}), "RenderType": surface.tag}


def _set_emission(material: Yaml, guid: str | None) -> None:
    texture = _reference(_TEXTURE_ID, guid) if guid else Flow(fileID=0)
    _slot(material, "_EmissionMap")["m_Texture"] = texture
    level = int(bool(guid))
    _set_properties(material, "m_Colors", {"_EmissionColor": Flow(r=level, g=level, b=level, a=1)})
    if guid:
        _enable(material, ["_EMISSION"])
        material["m_LightmapFlags"] = _BAKED_EMISSIVE  # or Unity takes the keyword off again


def _parallax(depth: float | None) -> str:
    return f"{np.clip(depth or 0, *_PARALLAX_RANGE):.4f}"


def _new_material(name: str, shader: Shader, tile: Material) -> str:
    """Both shaders' properties are set, so that it can be switched. Parallax is scaled, but off."""
    return f"""{HEADER}--- !u!21 &{_MATERIAL_ID}
Material:
  serializedVersion: 6
  m_Name: {quoted(name).source}
  m_Shader: {{fileID: {shader.file_id}, guid: {shader.guid}, type: {shader.type}}}
  m_ShaderKeywords: {shader.keywords}
  m_CustomRenderQueue: -1
  m_SavedProperties:
    serializedVersion: 3
    m_TexEnvs: []
    m_Floats:
    - _BumpScale: 1
    - _GlossMapScale: 1
    - _OcclusionStrength: 1
    - _Parallax: {_parallax(tile.depth)}
    - _Smoothness: 1
    - _WorkflowMode: 1
    m_Colors:
    - _BaseColor: {{r: 1, g: 1, b: 1, a: 1}}
    - _Color: {{r: 1, g: 1, b: 1, a: 1}}
"""


def sheet_files(sheet: Sheet, target: Target) -> dict[str, str]:
    def meta_of(asset: str) -> _Meta:
        return _Meta(f"{asset}.meta", target.earlier(f"{asset}.meta"))

    def had_page(number: int) -> bool:
        return number < len(sheet.pages) or bool(target.earlier(f"{target.image(number)}.meta"))

    pages = [meta_of(target.image(number)) for number in takewhile(had_page, count())]
    # A .meta file has no room for this, since Unity drops the keys that it does not know.
    baseline = f".{target.stem}{record.PIVOTS}"
    sprites = _Sprites(sheet, pages, target.earlier(baseline))
    files, first_page = {}, None
    references: dict[str, Flow] = {}
    for number, (page, meta) in enumerate(zip(sheet.pages, pages, strict=False)):
        if first_page:  # a new page takes its settings, such as pixels per unit
            default = load(dump(first_page | {"spriteSheet": {}, "internalIDToNameTable": []}))
        else:
            default = _texture_defaults(True, int(not is_pixel_art(page)))
        placed = sheet.on_page(number)
        is_first = not any(map(sprites.is_ours, _sprites_in(meta)))
        importer = _update_texture(meta, default, "sprites", max(page.size), is_first)
        first_page = first_page or importer
        with meta.editing():
            ids = sprites.update(meta, importer, placed, page.size[1])
            references |= {name: _reference(own, meta.guid) for name, own in ids.items()}
            secondary = importer["spriteSheet"].get("secondaryTextures") or []
            linked: Yaml = next((each for each in secondary if each["name"] == "_NormalMap"), {})
            normal = meta_of(target.normal(number))
            is_linked = linked.get("texture", {}).get("guid") == normal.guid
            if page.normal is not None:
                filter_mode = importer.get("textureSettings", {}).get("filterMode", 0)
                default = _texture_defaults(True, filter_mode)
                _update_texture(normal, default, "normal", max(page.size), not is_linked)
                files[str(normal.name)] = normal.text()
                if not linked:
                    importer["spriteSheet"]["secondaryTextures"] = [*secondary, linked]
                linked |= {"texture": _reference(_TEXTURE_ID, normal.guid), "name": "_NormalMap"}
            elif is_linked:
                secondary.remove(linked)
        files[str(meta.name)] = meta.text()
    stems = file_stems(f"{target.stem}_{each.name}" for each in sheet.animations)
    for stem, animation in zip(stems, sheet.animations, strict=True):
        files[f"{stem}.anim"] = _clip(stem, animation, references)
        files[f"{stem}.anim.meta"] = _native_meta(meta_of(f"{stem}.anim"), _CLIP_ID)
    return files | {baseline: json.dumps(sprites.baseline) + "\n"}


class _Sprites:
    """A three-way merge of a sheet's frames with the sprites of its earlier .meta files.

    baseline: spriteID -> [the pivot that texgen set, the frame's size, the part of it shown].
    """

    def __init__(self, sheet: Sheet, pages: list[_Meta], baseline: str) -> None:
        self.baseline: dict[str, Any] = {}
        self._earlier_baseline = _read_baseline(baseline)
        earlier = [sprite for meta in reversed(pages) for sprite in _sprites_in(meta)]
        self._by_id = {sprite.get("spriteID"): sprite for sprite in earlier}
        for name in map(quoted, sheet.by_name):
            sprite = self._by_id.get(_digest(name)[:32])
            if sprite and sprite["name"] != name and sprite["name"] in sheet.by_name:
                sprite["name"] = name  # the user renamed it, to what is now another frame's name
        self._by_name = {sprite["name"]: sprite for sprite in earlier}
        self._taken = {str(sprite.get("internalID")) for sprite in earlier}

    def is_ours(self, sprite: Yaml) -> bool:
        """Else the user sliced it in Unity."""
        own = sprite.get("spriteID")
        return own in self._earlier_baseline or own == _digest(sprite["name"])[:32]

    def update(self, meta: _Meta, importer: Yaml, placed: list[Placed], height: int) -> Yaml:
        """Make a page's sprites those of its frames. -> each frame's internalID."""
        ours = {each.frame.name: self._sprite(each, height) for each in placed}
        names = {sprite["name"] for sprite in ours.values()}
        theirs = [s for s in _sprites_in(meta) if not (s["name"] in names or self.is_ours(s))]
        sprites = [*ours.values(), *theirs]
        ids = {s["name"]: s["internalID"] for s in sprites if "internalID" in s}
        rows = importer.get("internalIDToNameTable") or []
        rows = [row for row in rows if str(_SPRITE) not in row["first"]]
        rows += [{"first": {_SPRITE: own}, "second": name} for name, own in ids.items()]
        importer["internalIDToNameTable"] = rows
        sheet = importer.setdefault("spriteSheet", {})
        sheet.setdefault("serializedVersion", 2)
        sheet["sprites"] = sprites
        # Unity sorts this table, so one that is right stays as it is.
        if sheet.get("nameFileIdTable") != ids:
            sheet["nameFileIdTable"] = ids
        return {name: sprite["internalID"] for name, sprite in ours.items()}

    def _sprite(self, placed: Placed, page_height: int) -> Yaml:
        name, box = quoted(placed.frame.name), placed.box
        digest = _digest(name)
        # By its id first, which finds a sprite that the user renamed.
        sprite = self._by_id.get(digest[:32]) or self._by_name.get(name)
        if not sprite:
            sprite = {"serializedVersion": 2, "name": name, "rect": {"serializedVersion": 2}}
        sprite["rect"] |= {"x": box.x, "y": page_height - box.y - box.h}  # y runs upwards
        sprite["rect"] |= {"width": box.w, "height": box.h}
        own = sprite.get("spriteID") or digest[:32]
        self.baseline[own] = _update_pivot(sprite, placed, self._earlier_baseline.get(own))
        sprite.setdefault("border", Flow(x=0, y=0, z=0, w=0))
        sprite["spriteID"] = own
        if not re.fullmatch(r"-?[1-9]\d*", sprite.get("internalID", "")):
            candidates = map(str, count(100_000_000 + int(digest, 16) % 2_000_000_000))
            sprite["internalID"] = next(each for each in candidates if each not in self._taken)
            self._taken.add(sprite["internalID"])
        return sprite


def _sprites_in(meta: _Meta) -> list[Yaml]:
    with meta.editing():
        sprites = meta.root.get("TextureImporter", {}).get("spriteSheet", {}).get("sprites") or []
        texts = (text for s in sprites for text in (s["name"], s.get("spriteID", "")))
        if not all(isinstance(text, str) for text in texts):
            raise TypeError("a sprite's name or id")
        return list(sprites)


def _read_baseline(text: str) -> dict[str, Any]:
    """Nothing, if it is missing or damaged. A pivot that Unity saved then counts as the user's."""
    try:
        return {
            own: [[float(x), float(y)], [int(w), int(h)], [int(part[i]) for i in range(4)]]
            for own, ((x, y), (w, h), part) in json.loads(text).items()
        }
    except (ValueError, TypeError, AttributeError, LookupError):
        return {}


def _update_pivot(sprite: Yaml, placed: Placed, baseline: list[Any] | None) -> list[Any]:
    """Set it, unless the user has. -> the sprite's next baseline."""
    size, part = list(placed.frame.size), list(placed.part)
    # Unity has no trim, so the pivot moves instead.
    x, y = ((placed.frame.pivot[a] * size[a] - part[a]) / part[2 + a] for a in (0, 1))
    wanted = [round(x, 7), round(1 - y, 7)]
    ours, old_size, old_part = baseline or (wanted, size, part)
    is_custom = sprite.get("alignment", _CUSTOM_PIVOT) == _CUSTOM_PIVOT
    spelled = [sprite["pivot"][axis] for axis in "xy"] if "pivot" in sprite else []
    found = [*map(float, spelled)] or ours
    if not baseline and "outline" not in sprite and all(re.search(r"\.\d{7}$", n) for n in spelled):
        ours = found  # as texgen spells it, in a file that Unity has not saved
    is_untouched = is_custom and math.dist(found, ours) < _PIVOT_TOLERANCE
    if old_size == size and old_part != part:
        _follow_trim(sprite, old_part, part, moves_pivot=is_custom and not is_untouched)
    if is_untouched and (not spelled or math.dist(found, wanted) >= _PIVOT_TOLERANCE):
        sprite["alignment"] = _CUSTOM_PIVOT
        sprite["pivot"] = Flow(x=f"{wanted[0]:.7f}", y=f"{wanted[1]:.7f}")
    return [wanted if is_untouched else ours, size, part]


def _follow_trim(sprite: Yaml, old: list[int], new: list[int], moves_pivot: bool) -> None:
    """Keep the user's pivot and outlines on the same pixels. old, new: x, y, w, h in the frame."""
    for a, (axis, sign) in enumerate([("x", 1), ("y", -1)]):
        shift = sign * (old[a] + old[2 + a] / 2 - new[a] - new[2 + a] / 2)  # of the centre
        if moves_pivot:
            pixels = (float(sprite["pivot"][axis]) - 0.5) * old[2 + a] + shift
            sprite["pivot"][axis] = f"{0.5 + pixels / new[2 + a]:.7g}"
        for outline in (*sprite.get("outline", []), *sprite.get("physicsShape", [])):
            for point in outline:
                point[axis] = f"{float(point[axis]) + shift:.7g}"


def _digest(name: str) -> str:
    """A new sprite's ids come from its name, so they are the same on every machine."""
    return hashlib.sha256(as_unicode(name).encode()).hexdigest()


def _clip(name: str, animation: Animation, references: dict[str, Flow]) -> str:
    steps = animation.played() * max(1, animation.repeat)
    tick = math.gcd(*(ms for _, ms in steps))
    second = tick * frame_rate(tick)  # in milliseconds, as they were rounded
    *starts, total = accumulate((ms for _, ms in steps), initial=0)
    keys = list(zip(starts, (inline(references[frame]) for frame, _ in steps), strict=True))
    if steps[-1][1] > tick:  # a clip ends one sample after its last key
        keys.append((total - tick, keys[-1][1]))
    curve = "".join(f"    - time: {ms / second:.7g}\n      value: {key}\n" for ms, key in keys)
    mapping = "".join(f"    - {sprite}\n" for _, sprite in keys)
    return f"""{HEADER}--- !u!74 &{_CLIP_ID}
AnimationClip:
  m_Name: {quoted(name).source}
  serializedVersion: 6
  m_Legacy: 0
  m_PPtrCurves:
  - curve:
{curve}    attribute: m_Sprite
    path:
    classID: {_SPRITE_RENDERER}
    script: {{fileID: 0}}
  m_SampleRate: {frame_rate(tick):.7g}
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
