"""A photo's corners and mask. They are kept on an image of it, so every material shares them.

Points are (x, y) in the pixels of the photo as a viewer shows it, from its top left.
"""

import re
import zlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty, IntVectorProperty, PointerProperty, StringProperty

from ..paths import chosen_path, path_property
from ..worker.reporting import UserError
from . import masks
from .masks import Point

AUTOMATIC, NO_MASK = "auto", "none"  # what a script gives to take corners or a mask away
CORNERS_HELP = "Four points x,y of a rectangle on the surface, in pixels from the top left"
MASK_HELP = "A picture that is white on what to leave out"
INSET = 0.2  # of the photo, where the corners start if texgen has no guess


class Marks(bpy.types.PropertyGroup):
    path: StringProperty()  # the photo's file, as the user named it
    node_image: PointerProperty(type=bpy.types.Image)  # the photo, if it is a node's
    checksum: StringProperty()  # of that file, when it was last seen
    size: IntVectorProperty(size=2)  # zero until the photo has been opened
    guess: StringProperty()  # the corners that texgen finds by itself, if it finds any
    corners: StringProperty(name="Corners", description=CORNERS_HELP)
    mask_file: path_property("Mask", MASK_HELP)  # takes the place of the painted one
    painted: StringProperty()  # see `masks`
    tool: EnumProperty(
        name="Tool",
        items=[
            ("CORNERS", "Corners", "Drag them onto something that is rectangular in the world"),
            ("PAINT", "Mask", "Paint over what is to be left out. Ctrl erases"),
            ("ERASE", "Erase", "Take the mask off again"),
        ],
    )
    radius: IntProperty(name="Radius", default=25, min=1, max=300, subtype="PIXEL")

    def points(self) -> list[Point]:
        """Where the four handles are."""
        for text in (self.corners, self.guess):
            if len(found := re.findall(r"\d+\.?\d*|\.\d+", text)) == 8:
                return [(float(x), float(y)) for x, y in zip(found[::2], found[1::2], strict=True)]
        (width, height), near, far = self.size, INSET, 1 - INSET
        shares = (near, near), (far, near), (far, far), (near, far)
        return [(x * width, y * height) for x, y in shares]

    def move_corner(self, index: int, to: Point) -> None:
        points = self.points()
        x, y = (min(max(value, 0), side) for value, side in zip(to, self.size, strict=True))
        points[index] = x, y
        self.corners = corners_text(points)

    def paint(self, start: Point, end: Point, radius: float, erases: bool = False) -> None:
        mask = masks.decode(self.painted) if self.painted else masks.empty(self.size)
        zoom = mask.shape[1] / self.size[0]
        first, last = ((x * zoom, y * zoom) for x, y in (start, end))
        masks.stroke(mask, first, last, max(0.75, radius * zoom), not erases)
        self.painted = masks.encode(mask)

    def clear_mask(self) -> None:
        self.mask_file = self.painted = ""


class Preview(bpy.types.PropertyGroup):
    photo: PointerProperty(type=bpy.types.Image)  # the image with the `Marks`
    kind: StringProperty()
    made_from: StringProperty()


@dataclass(frozen=True)
class Photo:
    """Which photo it is: a file's path as Blender has it, or a node's image, which may have one."""

    path: str
    node_image: Any = None

    @property
    def file(self) -> Path:
        return Path(bpy.path.abspath(self.path)).expanduser().resolve()

    @property
    def checksum(self) -> str:
        """Empty if it has no file that can be read."""
        try:
            about = self.file.stat()
            return _checksum(self.file, about.st_mtime_ns, about.st_size)
        except OSError:
            return ""

    def marks(self) -> Any:
        """By its path, or else by its content, since it may have moved. None if it has none."""
        known = [image.texgen_marks for image in bpy.data.images if _holds_marks(image)]
        for marks in known:
            if marks.path and self.path and Photo(marks.path).file == self.file:
                return marks
            if not marks.path and marks.node_image == self.node_image:
                return marks
        return next((m for m in known if m.checksum and m.checksum == self.checksum), None)

    def ensure_marks(self) -> Any:
        """For when the user is looking at the photo, or marks it: so they fit it as it is now."""
        if not (marks := self.marks()):
            name = self.node_image.name if self.node_image else self.file.name
            image = bpy.data.images.new(f"{name} (marks)", 1, 1)
            image.use_fake_user, marks = True, image.texgen_marks
        marks.path, marks.node_image, marks.checksum = self.path, self.node_image, self.checksum
        return marks


def shown_marks(context: Any) -> Any:
    """Of the photo that this Image Editor shows, or shows a preview of. Else None."""
    image = getattr(context.space_data, "image", None)
    image = image and (image.texgen_preview.photo or image)
    return (
        image.texgen_marks
        if image and _holds_marks(image) and any(image.texgen_marks.size)
        else None
    )


def corners_text(points: list[Point]) -> str:
    return " ".join(f"{round(x, 1):g},{round(y, 1):g}" for x, y in points)


def job_options(photo: Photo | None, corners: str, mask: str, scratch: Path) -> dict[str, object]:
    """For `tile` and `train sgan`. Where `corners` or `mask` is empty, the photo's own serves."""
    painted = ""
    if photo and (marks := photo.marks()):
        is_marked = (marks.corners and not corners) or (marks.painted and not mask)
        if is_marked and photo.checksum not in ("", marks.checksum):
            advice = "open Edit Photo to check its corners and mask"
            raise UserError(f"{photo.file.name} has changed since it was marked; {advice}.")
        corners, mask, painted = corners or marks.corners, mask or marks.mask_file, marks.painted
    options: dict[str, object] = {}
    if corners not in ("", AUTOMATIC):
        options["corners"] = corners
    if mask not in ("", NO_MASK):
        options["mask"] = chosen_path(mask, "a mask")
    elif painted and not mask:
        options["mask"] = file = scratch / "the painted mask.pbm"
        file.write_bytes(masks.as_file(painted))
    return options


def _holds_marks(image: Any) -> bool:
    return not image.library and bool(image.texgen_marks.path or image.texgen_marks.node_image)


@lru_cache(64)
def _checksum(file: Path, *version: int) -> str:
    return f"{zlib.crc32(file.read_bytes()):08x}"
