"""Long work as a generator: blocking from a script, and a modal operator from a button."""

import shutil
import tempfile
import textwrap
import time
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any, ClassVar

import bpy

from .worker.reporting import UserError

POLL_INTERVAL = 0.03  # seconds between polls of a worker
LETTER_WIDTH = 6.4  # pixels, for wrapping a message
_READING_THE_SCENE = ("RENDER", "OBJECT_BAKE")  # an image removed under these could crash them

Steps = Generator[None, None, str]  # yields while it waits, and returns what to tell the user

latest: dict[str, "Task"] = {}  # by lane; one task runs in each


class Task:
    """folder: scratch, gone when it ends. outcome: None until then, and then a report's type."""

    def __init__(self, lane: str, work: Callable[["Task"], Steps]) -> None:
        self.label, self.share = "Starting", 0.0
        self.outcome: str | None = None
        self.message = ""
        self.notes: list[str] = []
        self.picture: Path | None = None
        self.folder = Path(tempfile.mkdtemp(prefix="texgen-", dir=bpy.app.tempdir))
        self._steps = work(self)
        latest[lane] = self

    def step(self) -> bool:
        """Whether there is more to do."""
        if self.outcome:
            return False
        try:
            next(self._steps)
        except StopIteration as end:
            self.end(" ".join([end.value, *self.notes]), "INFO")
        except UserError as error:
            self.end(str(error), "ERROR")
        except OSError as error:
            self.end(f"{error.filename or 'A file'}: {error.strerror or error}", "ERROR")
        except BaseException as error:
            self.end(f"texgen failed: {error!r}", "ERROR")
            raise
        return not self.outcome

    def end(self, message: str, outcome: str = "WARNING") -> None:
        if not self.outcome:
            self.message, self.outcome = message, outcome
            self._steps.close()
            shutil.rmtree(self.folder, ignore_errors=True)


def counted(count: int, noun: str) -> str:
    """As the runtime's, which Blender's own process never loads."""
    return f"{count} {noun}{'' if count == 1 else 's'}"


def is_busy(lane: str) -> bool:
    return lane in latest and not latest[lane].outcome


def stop_all(message: str) -> None:
    for task in latest.values():
        task.end(message)


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def before_loading(*_: object) -> None:
    for lane in [lane for lane in latest if not is_busy(lane)]:
        del latest[lane]
    stop_all("Stopped: another file was opened.")


class TaskOperator:
    """An operator whose `work` is a `Task`."""

    bl_idname: ClassVar[str]
    lane: ClassVar[str]
    report: Callable[[set[str], str], None]

    def work(self, context: Any, task: Task) -> Steps:
        """`context` is good until the first yield."""
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Any) -> bool:
        return not is_busy(cls.lane)

    def execute(self, context: Any) -> set[str]:
        self._task = Task(self.lane, lambda task: self.work(context, task))
        try:
            while self._task.step():
                time.sleep(POLL_INTERVAL / 3)
        finally:
            self._task.end("Cancelled.")
        return self._outcome()

    def invoke(self, context: Any, event: Any) -> set[str]:
        return self.start(context)

    def start(self, context: Any) -> set[str]:
        if bpy.app.background:
            return TaskOperator.execute(self, context)
        self._task = Task(self.lane, lambda task: self.work(context, task))
        if not self._task.step():
            return self._outcome()
        self._timer = context.window_manager.event_timer_add(POLL_INTERVAL, window=context.window)
        self._shown: object = None
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[str]:
        task = self._task
        if event.type == "ESC" and event.value == "PRESS":
            task.end("Cancelled.")
        elif event.type != "TIMER" or any(map(bpy.app.is_job_running, _READING_THE_SCENE)):
            return {"PASS_THROUGH"}
        try:
            task.step()
        finally:
            if task.outcome:
                context.window_manager.event_timer_remove(self._timer)
            if (state := (task.label, round(task.share, 2), task.outcome)) != self._shown:
                self._shown = state
                redraw_panels(context)
        return self._outcome() if task.outcome else {"PASS_THROUGH"}

    def cancel(self, context: Any) -> None:
        """Blender calls this when the window closes."""
        self._task.end("Cancelled.")
        context.window_manager.event_timer_remove(self._timer)

    def _outcome(self) -> set[str]:
        self.report({self._task.outcome or "ERROR"}, self._task.message)
        return {"FINISHED" if self._task.outcome == "INFO" else "CANCELLED"}


class Cancel(bpy.types.Operator):
    """Stop this work, as Esc does"""

    bl_idname = "texgen.cancel"
    bl_label = "Cancel"
    bl_options = {"INTERNAL"}

    lane: bpy.props.StringProperty()

    def execute(self, context: Any) -> set[str]:
        if self.lane in latest:
            latest[self.lane].end("Cancelled.")
        return {"FINISHED"}


def draw_status(layout: Any, context: Any, lane: str) -> None:
    """The lane's progress, or how its last task ended."""
    if not (task := latest.get(lane)):
        return
    if not task.outcome:
        row = layout.row(align=True)
        row.progress(factor=task.share, text=f"{task.label}  (Esc cancels)", translate=False)
        row.operator(Cancel.bl_idname, text="", icon="X").lane = lane
        return
    column = layout.column(align=True)
    column.alert = task.outcome == "ERROR"
    draw_text(column, context, task.message)


def draw_text(layout: Any, context: Any, text: str) -> None:
    width = context.region.width / (context.preferences.system.ui_scale or 1) - 50
    for line in textwrap.wrap(text, max(16, int(width / LETTER_WIDTH))):
        layout.label(text=line, translate=False)


def redraw_panels(context: Any) -> None:
    for window in context.window_manager.windows:
        for region in (region for area in window.screen.areas for region in area.regions):
            if region.type == "UI":
                region.tag_redraw()
