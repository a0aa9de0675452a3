"""The sprite panel's settings, kept with the scene."""

import math

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from .. import library
from ..paths import path_property
from ..textures.settings import MAX_SEED

LANE = "sprites"
FORMATS = [
    ("godot", "Godot 4", "A sheet and a SpriteFrames resource"),
    ("godot3", "Godot 3", "A sheet and a SpriteFrames resource"),
    ("unity", "Unity", "A sheet, its import settings and animation clips"),
    ("unreal", "Unreal", "A sheet for Paper2D"),
    ("phaser", "Phaser", "A sheet and a JSON atlas"),
    ("pixi", "PixiJS", "A sheet and a JSON atlas"),
    ("aseprite", "Aseprite JSON", "A sheet and the JSON that many engines import"),
    ("tiled", "Tiled", "A tileset"),
    ("frames", "Loose Frames", "A folder with a PNG for each frame"),
]
# Which way the subject faces on the screen. Each is an eighth of a turn from the last.
FACINGS = [
    ("s", "Front (S)", ""),
    ("se", "Front Right (SE)", ""),
    ("e", "Right (E)", ""),
    ("ne", "Back Right (NE)", ""),
    ("n", "Back (N)", ""),
    ("nw", "Back Left (NW)", ""),
    ("w", "Left (W)", ""),
    ("sw", "Front Left (SW)", ""),
]


class SpriteSettings(bpy.types.PropertyGroup):
    task: EnumProperty(
        name="Task",
        items=[
            ("RENDER", "Render", "Render the selected objects' actions to sheets"),
            ("GENERATE", "Generate", "Draw new sprites with a model"),
            ("PAINT", "Paint", "Colour line art with a model"),
        ],
    )
    folder: path_property("Folder", "Where to write", folder=True, default="//sprites/")
    format: EnumProperty(name="Engine", items=FORMATS, default="phaser")
    replace: BoolProperty(
        name="Replace", description="Write over files of the same name. Otherwise they are kept"
    )
    palette: path_property("Palette", "A .gpl, .hex or picture with the colours to use")
    outline: BoolProperty(name="Outline", description="Close a dark line around each sprite")

    actions: EnumProperty(
        name="Actions",
        items=[
            ("OWN", "Its Own", "Its actions and NLA strips, and unassigned actions that fit it"),
            ("FIT", "All That Fit", "Also other armatures' actions, if it has their bones"),
            ("TIMELINE", "Timeline", "The scene's frame range, as it plays"),
            ("STILL", "Still", "The current frame alone"),
        ],
    )
    once: StringProperty(name="Play Once", description="Actions that do not loop, between commas")
    step: IntProperty(name="Frame Step", description="Render every Nth frame", default=2, min=1)
    in_place: BoolProperty(name="In Place", description="Keep a walking subject on the spot")
    directions: EnumProperty(
        name="Directions", items=[(n, n, "") for n in ("1", "4", "8")], default="8"
    )
    facing: EnumProperty(
        name="First Faces",
        description="The first direction. A subject's front is what Blender's Front view shows",
        items=FACINGS,
    )
    elevation: FloatProperty(
        name="Elevation",
        description="Of the camera: 0 is a side view, 30 suits 2:1 isometric tiles, 90 is top-down",
        subtype="ANGLE",
        default=math.radians(30),
        min=0,
        max=math.radians(90),
    )
    pixels_per_unit: FloatProperty(
        name="Pixels per Unit",
        description="The same for every frame and object",
        default=32,
        min=0.001,
        soft_min=1,
        soft_max=512,
    )
    lighting: EnumProperty(
        name="Lighting",
        items=[
            ("STUDIO", "Studio", "A sun from the upper left and an even sky, with true colours"),
            ("SCENE", "Scene", "The scene's world, view transform and lights, which turn too"),
        ],
    )
    renderer: EnumProperty(
        name="Renderer",
        items=[
            ("AUTO", "Automatic", "Cycles, unless a material uses Shader to RGB"),
            ("CYCLES", "Cycles", "Needs no graphics card"),
            ("EEVEE", "EEVEE", "Needs a graphics card"),
        ],
    )
    samples: IntProperty(
        name="Samples", description="More is slower, less grainy", default=64, min=1, soft_max=512
    )
    pixel: BoolProperty(name="Pixel Art", description="Hard edges, and one palette for all sheets")
    colours: IntProperty(
        name="Colors", description="Of the palette, if no file gives it", default=32, min=2, max=256
    )
    normals: BoolProperty(name="Normal Map", description="Also a matching sheet, for 2D lights")
    trim: BoolProperty(name="Pack Tightly", description="Without empty borders, and not in a grid")

    model: EnumProperty(
        name="Model", items=library.sprite_model_items, default=library.enum_value("items")
    )
    onnx: path_property("Own Model", "An .onnx file from texgen train dcgan")
    classes: StringProperty(name="Only", description="Classes of the model, between commas")
    count: IntProperty(name="Count", default=64, min=1, max=10_000, soft_max=256)
    seed: IntProperty(name="Seed", min=0, max=MAX_SEED)
    symmetry: BoolProperty(name="Symmetry", description="Mirror the left half of each sprite")

    lines: path_property("Line Art", "A picture, or a folder of them")
    painter: path_property("Model", "An .onnx file from texgen train pix2pix")
    hints: path_property(
        "Hints", "Under frames' names, transparent pictures with dabs of colour", folder=True
    )
    layers: BoolProperty(
        name="Layers", description="Also regions, shading and where it is unsure, and all as .ora"
    )


def names_in(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]
