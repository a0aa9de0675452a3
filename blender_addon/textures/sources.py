"""The file that a recipe's source means."""

from pathlib import Path
from typing import Any

import bpy

from .. import library
from ..images import image_file
from ..paths import chosen_path
from ..worker.reporting import Refusal

PHOTO_SOURCES = ("PHOTO", "NODE")


def selected_image(context: Any) -> Any:
    """Of the active node, in the group that the editor shows or else in the active material."""
    tree = getattr(context.space_data, "edit_tree", None)
    tree = tree or getattr(getattr(context.object, "active_material", None), "node_tree", None)
    node = tree.nodes.active if tree else None
    return node.image if node and node.type == "TEX_IMAGE" else None


def source_file(recipe: Any, context: Any, scratch: Path) -> tuple[Path, str]:
    """-> the file, and a name for what is made from it."""
    if recipe.source == "NODE":
        if not (image := selected_image(context)):
            raise Refusal("Select an Image Texture node that has an image.")
        name = bpy.path.display_name_from_filepath(image.name.replace("/", "_")) or "image"
        return image_file(image, scratch / bpy.path.clean_name(name)), name
    if recipe.source == "MATERIAL":
        path = library.material_path(recipe.material)
    elif recipe.source == "MODEL":
        path = chosen_path(recipe.model, "an .onnx model")
    else:
        path = chosen_path(recipe.photo, "a photo")
    if not path.is_file():
        raise Refusal(f"{path}: {'a folder; choose a file' if path.is_dir() else 'no such file'}.")
    return path, path.stem
