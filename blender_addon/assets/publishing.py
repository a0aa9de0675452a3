"""Write the placeholders into an asset library, and list that in Blender's preferences."""

from pathlib import Path
from typing import Any

import bpy

from .. import library
from ..preferences import preferences, user_folder
from . import catalogues

NAME = "texgen"
PLACEHOLDER_GREY = 0.35, 0.35, 0.35, 1


def publish_soon() -> None:
    """Blender's data is out of reach while add-ons load. With no window, this never comes."""
    if not (bpy.app.background or bpy.app.timers.is_registered(publish)):
        bpy.app.timers.register(publish, persistent=True)


def publish() -> None:
    """Bring the library up to date, or withdraw it if the preferences say so."""
    if not preferences().lists_assets:
        _unlist()
        return
    folder = user_folder("assets")
    _write(folder)
    listed = bpy.context.preferences.filepaths.asset_libraries
    entry = next(iter(_entries()), None)
    if not entry:
        entry = listed.new(name=NAME, directory=str(folder))
        entry.import_method = "APPEND"
    if Path(entry.path) != folder:  # the preferences came from an earlier Blender
        entry.path = str(folder)


def withdraw() -> None:
    if bpy.app.timers.is_registered(publish):
        bpy.app.timers.unregister(publish)
    _unlist()


def _unlist() -> None:
    while entries := _entries():
        bpy.context.preferences.filepaths.asset_libraries.remove(entries[0])


def _entries() -> list[Any]:
    listed, ending = (
        bpy.context.preferences.filepaths.asset_libraries,
        user_folder("assets").parts[-4:],
    )
    return [entry for entry in listed if Path(entry.path).parts[-4:] == ending]


def _write(folder: Path) -> None:
    """Unless no material and no thumbnail has changed."""
    models, stamp, blend = library.materials(), folder / "contents", folder / "materials.blend"
    pictures = [path for path in map(library.picture_of, models.values()) if path.is_file()]
    contents = ascii([*models, *(path.stat().st_mtime_ns for path in pictures)])
    if blend.exists() and stamp.exists() and stamp.read_text() == contents:
        return
    folder.mkdir(parents=True, exist_ok=True)
    names = {catalogues.catalogue_of(key) for key in models}
    (folder / catalogues.FILE).write_text(catalogues.definitions(names))
    with bpy.data.temp_data() as data:
        assets = {_placeholder(data, key, model) for key, model in models.items()}
        data.libraries.write(str(blend), assets, fake_user=True, compress=True)
    stamp.write_text(contents)


def _placeholder(data: Any, key: str, model: Path) -> Any:
    material = data.materials.new(library.title(model))
    material[library.ASSET_KEY], material[library.ASSET_WAITS] = key, True
    material.diffuse_color = PLACEHOLDER_GREY
    material.asset_mark()
    about = material.asset_data
    about.catalog_id = catalogues.catalogue_id(catalogues.catalogue_of(key))
    about.description = f"{library.about(key)}. It is generated when you drop it on an object"
    about.tags.new(catalogues.catalogue_of(key))
    if icon := library.preview(library.picture_of(model)):
        own = material.preview_ensure()
        own.image_size = icon.image_size
        own.image_pixels.foreach_set(icon.image_pixels[:])
    return material
