"""What the add-on asks a second Blender to render."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

Key = tuple[str, str | None]  # finds a data-block: its name, and its library's path


def key_of(block: Any) -> Key:
    return block.name, block.library.filepath if block.library else None


@dataclass(frozen=True)
class Binding:
    """What an action moves: an object, or its shape keys."""

    member: Key
    is_shape_keys: bool
    slot: str


@dataclass(frozen=True)
class Clip:
    """With no action, it shows the scene's own animation."""

    name: str
    frames: list[int]
    loops: bool
    action: Key | None = None
    parts: list[Binding] = field(default_factory=list)


@dataclass(frozen=True)
class Subject:
    """members: those of its objects that show in a render."""

    name: str
    root: Key
    members: list[Key]
    clips: list[Clip]


@dataclass(frozen=True)
class Shot:
    """facings: name -> share of a turn from the front."""

    FROM_THE_PANEL: ClassVar = (
        *("elevation", "pixels_per_unit", "in_place", "lighting"),
        *("renderer", "samples", "pixel", "normals"),
    )

    facings: dict[str, float]
    elevation: float
    pixels_per_unit: float
    in_place: bool
    lighting: str
    renderer: str
    samples: int
    pixel: bool
    normals: bool


@dataclass(frozen=True)
class Plan:
    """painted: images with unsaved paint, and a file with each. duration: of a frame, in ms."""

    blend: str
    scene: str
    view_layer: str
    runs_scripts: bool
    painted: list[tuple[Key, str]]
    lights: list[Key]
    duration: int
    shot: Shot
    subjects: list[Subject]

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> "Plan":
        def clip(own: dict[str, Any]) -> Clip:
            return replace(Clip(**own), parts=[Binding(**part) for part in own["parts"]])

        subjects = [
            replace(Subject(**s), clips=[*map(clip, s["clips"])]) for s in plain["subjects"]
        ]
        return replace(cls(**plain), shot=Shot(**plain["shot"]), subjects=subjects)


def find(blocks: Any, key: Key) -> Any:
    """In the copy, where a library's relative path is spelled otherwise."""
    name, library = key
    same = [each for each in blocks if each.name == name and bool(each.library) == bool(library)]
    return max(same, key=lambda each: _file(key_of(each)[1]) == _file(library))


def _file(path: str | None) -> str:
    return (path or "").replace("\\", "/").rpartition("/")[2]
