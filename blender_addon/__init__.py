"""texgen in Blender: panels, operators and node wiring. The work is done in other processes."""

import atexit

import addon_utils
import bpy

from . import library, pool, preferences, tasks
from .assets import dropping, publishing
from .photo import gizmo, previews
from .photo import panels as photo_panels
from .photo.marks import Marks, Preview
from .sprites import panels as sprite_panels
from .sprites.settings import SpriteSettings
from .textures import gltf, layers, refitting
from .textures import panels as texture_panels
from .textures.settings import TextureSettings

_CLASSES = (preferences.Preferences, tasks.Cancel, *texture_panels.CLASSES, *sprite_panels.CLASSES)
_CLASSES += (*photo_panels.CLASSES, dropping.FillAssets)
_SETTINGS = (
    (bpy.types.Image, "texgen_marks", Marks),
    (bpy.types.Image, "texgen_preview", Preview),
    (bpy.types.Scene, "texgen_texture", TextureSettings),
    (bpy.types.Material, "texgen_texture", TextureSettings),
    (bpy.types.Scene, "texgen_layer", layers.LayerSettings),
    (bpy.types.Scene, "texgen_sprites", SpriteSettings),
)
_HANDLERS = (
    (bpy.app.handlers.depsgraph_update_post, dropping.after_update),
    (bpy.app.handlers.load_pre, tasks.before_loading),
    (bpy.app.handlers.load_pre, gltf.give_back),
    (bpy.app.handlers.depsgraph_update_post, refitting.after_update),
    (bpy.app.handlers.save_pre, gltf.give_back),
    (bpy.app.handlers.save_pre, layers.pack_masks),
)

# Blender's glTF exporter looks for these names in every add-on.
glTF2_pre_export_callback = gltf.before_export
glTF2_post_export_callback = gltf.give_back
glTF2ExportUserExtension = gltf.OriginalNames


def register() -> None:
    for each in _CLASSES:
        bpy.utils.register_class(each)
    for owner, name, settings in _SETTINGS:
        setattr(owner, name, bpy.props.PointerProperty(type=settings))
    for handlers, handler in _HANDLERS:
        handlers.append(handler)
    preferences.on_library_change[:] = [publishing.publish_soon]
    publishing.publish_soon()
    if bpy.app.module:
        atexit.register(_disable_at_exit)


def _disable_at_exit() -> None:
    """Blender as a Python module hangs at exit while any class is registered."""
    addon_utils.disable(__package__, refresh_handled=True)


def unregister() -> None:
    atexit.unregister(_disable_at_exit)
    tasks.stop_all("Stopped: the add-on was disabled.")
    pool.stop_warm()
    dropping.stop()
    publishing.withdraw()
    previews.stop()
    gizmo.mask_texture.cache_clear()
    gltf.give_back()
    for handlers, handler in _HANDLERS:
        handlers.remove(handler)
    for owner, name, _ in _SETTINGS:
        delattr(owner, name)
    for each in reversed(_CLASSES):
        bpy.utils.unregister_class(each)
    library.forget_thumbnails()
