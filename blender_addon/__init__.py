"""texgen in Blender: panels, operators and node wiring. The work is done in other processes."""

import atexit

import addon_utils
import bpy

from . import library, preferences, sprites, tasks, textures

_CLASSES = (preferences.Preferences, tasks.Cancel, *textures.CLASSES, *sprites.CLASSES)
_SETTINGS = (
    (bpy.types.Scene, "texgen_texture", textures.TextureSettings),
    (bpy.types.Material, "texgen_texture", textures.TextureSettings),
    (bpy.types.Scene, "texgen_sprites", sprites.SpriteSettings),
)


def register() -> None:
    for each in _CLASSES:
        bpy.utils.register_class(each)
    for owner, name, settings in _SETTINGS:
        setattr(owner, name, bpy.props.PointerProperty(type=settings))
    bpy.app.handlers.load_pre.append(tasks.before_loading)
    if bpy.app.module:
        atexit.register(_leave)


def _leave() -> None:
    """Blender as a Python module hangs at exit while any class is registered."""
    addon_utils.disable(__package__, refresh_handled=True)


def unregister() -> None:
    atexit.unregister(_leave)
    tasks.stop_all("Stopped: the add-on was disabled.")
    bpy.app.handlers.load_pre.remove(tasks.before_loading)
    for owner, name, _ in _SETTINGS:
        delattr(owner, name)
    for each in reversed(_CLASSES):
        bpy.utils.unregister_class(each)
    library.forget_thumbnails()
