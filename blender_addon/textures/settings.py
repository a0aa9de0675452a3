"""What a texture is made from. A material keeps its own; the scene has those for the next one."""

from pathlib import Path
from types import SimpleNamespace
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    IntVectorProperty,
    StringProperty,
)

from .. import library
from ..images import image_file
from ..paths import chosen_path, path_property
from ..photo import marks
from ..worker.reporting import UserError
from . import wiring
from .live import LiveSettings

MAX_SEED, MAX_SIDE = 2**31 - 2, 16_384
PHOTO_SOURCES = ("PHOTO", "NODE")


class Recipe:
    """What takes effect when generating. Shared by settings and operators' arguments."""

    source: EnumProperty(
        name="Source",
        items=[
            ("MATERIAL", "Library", "A bundled material, or one that you had texgen learn"),
            ("PHOTO", "Photo", "A photo on disk. Scanned maps beside it are used too"),
            ("NODE", "Node", "The image of the selected Image Texture node"),
            ("MODEL", "Model", "An .onnx file from texgen train sgan"),
        ],
    )
    material: EnumProperty(
        name="Material", items=library.material_items, default=library.enum_value("bricks")
    )
    photo: path_property("Photo", "A photo of a flat surface")
    model: path_property("Model", "An .onnx file from texgen train sgan")
    corners: StringProperty(
        name="Corners",
        description=f"{marks.CORNERS_HELP}, or 'auto'. Default: those that the photo has",
        options={"SKIP_SAVE"},
    )
    mask: StringProperty(
        name="Mask",
        description=f"{marks.MASK_HELP}, or 'none'. Default: the photo's own",
        options={"SKIP_SAVE"},
    )
    delight: FloatProperty(
        name="Remove Light",
        description="How much of the photo's light and shadow to take out",
        default=1,
        min=0,
        max=1,
        subtype="FACTOR",
    )
    keep_lighting: BoolProperty(
        name="Keep Lighting", description="Leave the photo's light and shadows as they are"
    )
    pixel: BoolProperty(name="Pixel Art", description="Only its own colours, and no blending")
    size: EnumProperty(
        name="Size",
        description="Pixels a side. Features keep their size on the mesh, so a larger tile "
        "repeats less often",
        items=[(str(2**n), f"{2**n} px", "", n) for n in range(5, 14)]
        + [
            ("auto", "Fit Photo", "A power of two near the photo's size; 1024 for a model", 20),
            (
                "native",
                "Native",
                "All that a photo can give, at its own scale; 1024 for a model",
                21,
            ),
            ("custom", "Custom", "Any width and height", 22),
        ],
        default="1024",
    )
    custom_size: IntVectorProperty(
        name="Custom Size",
        description="Width and height in pixels",
        size=2,
        default=(2048, 1024),
        min=1,
        max=MAX_SIDE,
        subtype="XYZ",
    )
    wrap: EnumProperty(
        name="Wrap",
        items=[
            ("xy", "Both Ways", "The tile repeats across and down"),
            ("x", "Across", "Only across, and it keeps a photo's whole height: a fence or a trim"),
            ("y", "Down", "Only down, and it keeps a photo's whole width: a road or a pillar"),
        ],
    )
    seed: IntProperty(
        name="Seed", description="The same seed gives the same tile", min=0, max=MAX_SEED
    )
    invert_height: BoolProperty(name="Invert Height", description="Swap high and low")


def _own_marks(settings: Any, name: str) -> str:
    photo = photo_of(settings, bpy.context)
    return str(getattr(photo and photo.marks(), name, ""))


def _set_corners(settings: Any, text: str) -> None:
    if photo := photo_of(settings, bpy.context):
        photo.ensure_marks().corners = "" if text == marks.AUTOMATIC else text


def _set_mask(settings: Any, text: str) -> None:
    if photo := photo_of(settings, bpy.context):
        own = photo.ensure_marks()
        own.mask_file = text
        if text == marks.NO_MASK:
            own.clear_mask()


class TextureSettings(Recipe, LiveSettings, bpy.types.PropertyGroup):
    # These two are kept with the photo, and so never reach another.
    corners: StringProperty(
        name="Corners",
        get=lambda self: _own_marks(self, "corners"),
        set=_set_corners,
    )
    mask: StringProperty(
        name="Mask",
        get=lambda self: _own_marks(self, "mask_file"),
        set=_set_mask,
    )
    minutes: FloatProperty(
        name="Time Limit",
        description="Stop after this many minutes, even short of a good model. 0 is no limit",
        default=0,
        min=0,
        soft_max=10,
    )


def current_settings(context: Any) -> Any:
    material: Any = getattr(context.object, "active_material", None)
    has_own = wiring.is_wired(material) or (material and library.ASSET_KEY in material)
    return (material if has_own else context.scene).texgen_texture


def recipe_of(settings: Any) -> SimpleNamespace:
    """As plain values, which outlive an undo. It has no marks, so its photo's own serve."""
    values = {name: getattr(settings, name) for name in Recipe.__annotations__}
    values |= {"custom_size": settings.custom_size[:], "corners": "", "mask": ""}
    return SimpleNamespace(**values)


def selected_image(context: Any) -> Any:
    """Of the active node, in the group that the editor shows or else in the active material."""
    if (shown := marks.shown_marks(context)) and shown.node_image:
        return shown.node_image
    tree = getattr(context.space_data, "edit_tree", None)
    tree = tree or getattr(getattr(context.object, "active_material", None), "node_tree", None)
    node = tree.nodes.active if tree else None
    return node.image if node and node.type == "TEX_IMAGE" else None


def photo_of(recipe: Any, context: Any) -> marks.Photo | None:
    if recipe.source == "NODE" and (image := selected_image(context)):
        return marks.Photo(image.filepath if image.source == "FILE" else "", image)
    return marks.Photo(recipe.photo) if recipe.source == "PHOTO" and recipe.photo else None


def source_file(recipe: Any, context: Any, scratch: Path) -> tuple[Path, str]:
    """-> the file, and a name for what is made from it."""
    if recipe.source == "NODE":
        if not (image := selected_image(context)):
            raise UserError("Select an Image Texture node that has an image.")
        name = bpy.path.display_name_from_filepath(image.name.replace("/", "_")) or "image"
        return image_file(image, scratch / bpy.path.clean_name(name)), name
    if recipe.source == "MATERIAL":
        path = library.material_path(recipe.material)
    elif recipe.source == "MODEL":
        path = chosen_path(recipe.model, "an .onnx model")
    else:
        path = chosen_path(recipe.photo, "a photo")
    if not path.is_file():
        raise UserError(
            f"{path}: {'a folder; choose a file' if path.is_dir() else 'no such file'}."
        )
    return path, path.stem


def tile_options(recipe: Any, path: Path, scratch: Path) -> dict[str, object]:
    """For the runtime's `tile` job. `path` is the `source_file`."""
    options = {key: getattr(recipe, key) for key in ("seed", "wrap", "invert_height")}
    options |= {"size": _size(recipe), "maps": True}
    if recipe.source not in PHOTO_SOURCES:
        refused = marks.job_options(None, recipe.corners, recipe.mask, scratch)  # by the job
        return options | {"onnx": path} | refused
    options |= {"photo": path, "pixel": recipe.pixel} | photo_options(recipe, scratch)
    if recipe.pixel:
        options.pop("delight", None)  # pixel art is never de-lit
    return options


def photo_options(recipe: Any, scratch: Path) -> dict[str, object]:
    """What the `tile` and `train sgan` jobs both do to a photo."""
    options = marks.job_options(photo_of(recipe, bpy.context), recipe.corners, recipe.mask, scratch)
    if recipe.keep_lighting:
        return options | {"keep_lighting": True}
    return options | {"delight": round(recipe.delight, 4)}


def _size(recipe: Any) -> str | None:
    if recipe.size == "custom":
        return "{}x{}".format(*recipe.custom_size)
    is_default = recipe.size == "auto" or (
        recipe.size == "native" and recipe.source not in PHOTO_SOURCES
    )
    return None if is_default else str(recipe.size)
