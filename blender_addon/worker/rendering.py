"""In a second Blender: render a plan's frames, and describe them for the runtime's `renders`."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np

from .animation import Player, ignore_viewport_switches
from .plan import Plan, Subject, find
from .reporting import Reporter, UserError
from .studio import Canvas, Framing, Studio, frame_subject, view_rotation

MAX_FRAME_SIDE = 4096  # pixels a side: a sheet's page
MAX_PIXELS, MAX_FRAMES = 500_000_000, 50_000  # in all, as the runtime has them


def run(plan: dict[str, Any], reporter: Reporter) -> list[dict[str, Any]]:
    return _Renderer(Plan.from_plain(plan), reporter).subjects()


class _Renderer:
    def __init__(self, plan: Plan, reporter: Reporter) -> None:
        reporter.advance("Opening the scene", 0.0)
        bpy.ops.wm.open_mainfile(filepath=plan.blend, load_ui=False, use_scripts=plan.runs_scripts)
        for key, path in plan.painted:
            image, painted = find(bpy.data.images, key), bpy.data.images.load(path)
            if not painted.is_float or image.colorspace_settings.is_data:
                painted.colorspace_settings.name = image.colorspace_settings.name
            image.user_remap(painted)
        ignore_viewport_switches()
        scene = bpy.data.scenes[plan.scene]
        lights = [find(bpy.data.objects, key) for key in plan.lights]
        self._studio = Studio(scene, scene.view_layers[plan.view_layer], lights, plan.shot)
        self._plan, self._reporter, self._folder = plan, reporter, Path(plan.blend).parent
        self._total = sum(self._count(subject) for subject in plan.subjects)
        self._done = 0

    def subjects(self) -> list[dict[str, Any]]:
        """All are measured first, so that one that is too large fails before any rendering."""
        if self._total > MAX_FRAMES:
            raise UserError(f"{self._total:,} frames is too many; the limit is {MAX_FRAMES:,}.")
        subjects, framings = self._plan.subjects, []
        players = [Player(subject.clips) for subject in subjects]
        for subject, player in zip(subjects, players, strict=True):
            self._reporter.advance(f"Measuring {subject.name}", 0.0)
            self._show(subject)
            framings.append(frame_subject(self._studio, player, subject, self._plan.shot))
        areas = [_area(s, framing.canvas) for s, framing in zip(subjects, framings, strict=True)]
        if sum(a * self._count(s) for a, s in zip(areas, subjects, strict=True)) > MAX_PIXELS:
            raise UserError("Too many pixels in all; lower Pixels per Unit, or select less.")
        return [self._subject(*each) for each in zip(subjects, players, framings, strict=True)]

    def _count(self, subject: Subject) -> int:
        return sum(len(clip.frames) for clip in subject.clips) * len(self._plan.shot.facings)

    def _show(self, subject: Subject) -> None:
        self._studio.show([find(bpy.data.objects, key) for key in subject.members])

    def _subject(self, subject: Subject, player: Player, framing: Framing) -> dict[str, Any]:
        self._show(subject)
        done = self._done
        # Hair and displacement reach past an object's bounds.
        while not (actions := self._actions(subject, player, framing)):
            half, above, below, depth = framing.canvas
            more = max(half, (above + below) // 2) // 2
            canvas = Canvas(half + more, above + more, below + more, depth * 1.5)
            _area(subject, canvas)
            framing, self._done = framing._replace(canvas=canvas), done
        return {"name": subject.name, "pivot": framing.canvas[:2], "actions": actions}

    def _actions(self, subject: Subject, player: Player, framing: Framing) -> list[Any] | None:
        """None if a frame is cut off."""
        shot, actions = self._plan.shot, []
        for clip, pivots in zip(subject.clips, framing.pivots, strict=True):
            takes: dict[float, dict[str, Any]] = {}
            for facing, turn in shot.facings.items():
                name = f"{clip.name}_{facing}" if len(shot.facings) > 1 else clip.name
                view = [list(row) for row in view_rotation(turn, shot.elevation).transposed()]
                takes[turn] = {"name": name, "view": view, "frames": [], "normals": []}
            with player.playing(clip):
                for _, pivot in zip(self._studio.frames(subject, clip), pivots, strict=True):
                    for turn, take in takes.items():
                        self._reporter.advance(subject.name, self._done / self._total)
                        self._studio.aim(pivot, pivots[0], turn, framing.canvas)
                        if not self._render(take):
                            return None
            timing = {"duration": self._plan.duration, "loops": clip.loops}
            actions.append({"takes": list(takes.values()), **timing})
        return actions

    def _render(self, take: dict[str, Any]) -> bool:
        """Whether all of the subject is in the frame."""
        picture, passes = (str(self._folder / f"{self._done}.{kind}") for kind in ("png", "exr"))
        self._studio.render(picture, passes if self._plan.shot.normals else None)
        take["frames"].append(picture)
        if self._plan.shot.normals:
            take["normals"].append(passes)
        self._done += 1
        image = bpy.data.images.load(picture)
        pixels = np.empty((image.size[1], image.size[0], 4), np.float32)
        image.pixels.foreach_get(pixels.ravel())
        bpy.data.images.remove(image)
        return not (pixels[[0, -1], :, 3].any() or pixels[:, [0, -1], 3].any())


def _area(subject: Subject, canvas: Canvas) -> int:
    width, height = 2 * canvas.half, canvas.above + canvas.below
    if max(width, height) > MAX_FRAME_SIDE:
        needs = f"{subject.name} needs frames of {width}×{height} pixels"
        raise UserError(f"{needs}, and the limit is {MAX_FRAME_SIDE}; lower Pixels per Unit.")
    return width * height
