"""What the add-on asks a second Blender to render."""

from dataclasses import dataclass, field, replace
from typing import Any

Key = tuple[str, str | None]  # finds a data-block: its name, and its library's path


def key_of(block: Any) -> Key:
    return block.name, block.library.filepath if block.library else None


@dataclass(frozen=True)
class Binding:
    """What an action moves: a data-block, or the node tree that is embedded in it."""

    id_type: str
    owner: Key
    is_node_tree: bool
    slot: str


@dataclass(frozen=True)
class Clip:
    name: str
    frames: list[int]
    loops: bool
    action: Key | None = None  # with none, it shows the scene's own animation
    parts: list[Binding] = field(default_factory=list)


@dataclass(frozen=True)
class Subject:
    name: str
    root: Key
    members: list[Key]  # those of its objects whose collections show in a render
    clips: list[Clip]
    simulates: bool  # so no frame may be skipped
    scripted: list[str]  # the names of its data-blocks that have Python drivers
    notes: list[str]


@dataclass(frozen=True)
class Shot:
    facings: dict[str, float]  # name -> share of a turn from the front; the panel gives the rest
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
    blend: str
    scene: str
    view_layer: str
    runs_scripts: bool
    painted: list[tuple[Key, str]]  # images with unsaved paint, and a file with each
    lights: list[Key]
    duration: int  # of a frame, in milliseconds
    shot: Shot
    subjects: list[Subject]

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> "Plan":
        def clip(own: dict[str, Any]) -> Clip:
            action = own["action"] and tuple(own["action"])
            return replace(Clip(**own), action=action, parts=[Binding(**p) for p in own["parts"]])

        subjects = [Subject(**s | {"clips": [*map(clip, s["clips"])]}) for s in plain["subjects"]]
        return replace(cls(**plain), shot=Shot(**plain["shot"]), subjects=subjects)


def find(blocks: Any, key: Key) -> Any:
    """In the copy, where a library's relative path is spelled otherwise."""
    name, library = key
    same = [each for each in blocks if each.name == name and bool(each.library) == bool(library)]
    return max(same, key=lambda each: _file(key_of(each)[1]) == _file(library))


def _file(path: str | None) -> str:
    return (path or "").replace("\\", "/").rpartition("/")[2]
