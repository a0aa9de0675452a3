"""Drive a Blender window by mouse and keys, and ask addon_window_probe.py inside it."""

import json
import os
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import run

WIDTH, HEIGHT = 1500, 1000
PATIENCE = 240  # seconds; without a graphics card, a material takes long to show
NODES, VIEW, IMAGE, FILES = "'NODE_EDITOR'", "'VIEW_3D'", "'IMAGE_EDITOR'", "'FILE_BROWSER'"
HEADER = 26  # pixels, of a closed panel
ROW = 18  # pixels between looks at a side bar; a button is 20 high
_SCREENSHOT = """import sys, PIL.ImageGrab
display, path, *box = sys.argv[1:]
PIL.ImageGrab.grab(tuple(map(int, box)), xdisplay=display).save(path, quality=88)"""

Point = tuple[float, float]  # on the screen, from its top left


class Window:
    def __init__(self, blender: "subprocess.Popen[bytes]", display: str, post: Path) -> None:
        self.blender, self.display, self.post = blender, display, post
        self._rows: dict[tuple[str, str], int] = {}  # where a search ended, to start the next

    def ask(self, *lines: str) -> Any:
        """Run these in Blender -> the value of the last."""
        (self.post / "asking").write_text("\n".join(lines), "utf-8")
        (self.post / "asking").replace(self.post / "question")
        answer, end = self.post / "answer", time.monotonic() + PATIENCE
        while not answer.exists():
            assert self.blender.poll() is None, "Blender has stopped; see blender.log"
            assert time.monotonic() < end, f"no answer to {lines}"
            time.sleep(0.02)
        reply = json.loads(answer.read_text())
        answer.unlink()
        assert "error" not in reply, reply["error"]
        return reply["value"]

    def wait_for(self, condition: str) -> None:
        end = time.monotonic() + PATIENCE
        while not self.ask(f"bool({condition})"):
            assert time.monotonic() < end, f"never true: {condition}"
            time.sleep(0.1)

    def do(self, *words: object) -> None:
        command = ["xdotool", *map(str, words)]
        subprocess.run(command, env=os.environ | {"DISPLAY": self.display}, check=True)
        self.ask("None")
        self.ask("None")  # by now it has had a turn with the event

    def open_tab(self, editor: str) -> None:
        self.ask(f"area({editor}).spaces.active.show_region_ui = True", "None")
        time.sleep(2)  # tabs exist once they have been drawn
        self.ask(
            f"side_bar({editor}).active_panel_category = 'texgen'", f"area({editor}).tag_redraw()"
        )

    def start_anew(self) -> None:
        """With the default scene, and texgen's tab open in the 3D Viewport."""
        self.ask("bpy.ops.wm.read_homefile()", "None")
        self.open_tab(VIEW)

    def find(self, editor: str, text: str, across: float = 0.3) -> None:
        """Go down the side bar until the mouse is over a button whose Python holds `text`."""
        x, y, width, height = self.ask(f"place(side_bar({editor}))")
        rows = range(y + 30, y + height, ROW)
        last = self._rows.get((editor, text), self._rows.get((editor, ""), 0))
        for row in sorted(rows, key=lambda row: (row < last, row)):
            self.do("mousemove", x + round(width * across), row)
            if text in self.ask(f"hovered({editor})"):
                self._rows[editor, text] = self._rows[editor, ""] = row
                return
        raise AssertionError(f"no button for {text}")

    def press(self, editor: str, text: str, across: float = 0.3) -> None:
        self.find(editor, text, across)
        self.do("click", 1)

    def click(self, editor: str, operator: str, across: float = 0.3) -> None:
        self.press(editor, f"bpy.ops.texgen.{operator}(", across)

    def enter(self, editor: str, text: str, value: float, across: float = 0.3) -> None:
        """Type into a number field."""
        self.press(editor, text, across)
        self.do("type", "--", value)
        self.do("key", "Return")

    def unfold(self, editor: str, text: str, number: int) -> None:
        """Open or close a panel: that many closed ones below the button that `find` finds."""
        self.find(editor, text)
        self.do("mousemove_relative", 0, 2 * ROW + number * HEADER - 4)
        self.do("click", 1)
        time.sleep(1)

    def scroll(self, editor: str, notches: int) -> None:
        x, y, _, height = self.ask(f"place(side_bar({editor}))")
        self.do("mousemove", x + 8, y + height // 3, "click", "--repeat", notches, 5)
        self._rows.clear()

    def view(self) -> bytes:
        """The pixels of the 3D Viewport's middle, once it has settled."""
        x, y, width, height = self.ask(f"place(area({VIEW}))")
        box = x + 60, y + 130, x + width - 330, y + height - 120  # clear of all overlays
        self.wait_for("not bpy.app.is_job_running('SHADER_COMPILATION')")
        self.ask(f"area({VIEW}).tag_redraw()", "None")
        self.ask("None")
        self.ask("None")
        self._grab(self.post / "view.ppm", box)
        return (self.post / "view.ppm").read_bytes()

    def drag(self, points: Sequence[Point], *before_release: object) -> None:
        (x, y), *rest = points
        self.do("mousemove", round(x), round(y))
        self.do("mousedown", 1)
        for x, y in rest:
            self.do("mousemove", round(x), round(y))
        if before_release:
            self.do(*before_release)
        self.do("mouseup", 1)

    def outcome(self, lane: str) -> str:
        self.wait_for(f"task({lane!r}) and task({lane!r})['outcome']")
        self.wait_for("not window().modal_operators")
        return str(self.ask(f"task({lane!r})['message']"))

    def screenshot(self, path: Path, pause: float, editor: str = "") -> None:
        """Of that editor, or of all the window."""
        self.do("mousemove", WIDTH // 2, HEIGHT - 10)
        time.sleep(pause)
        x, y, width, height = (
            self.ask(f"place(area({editor}))") if editor else (0, 0, WIDTH, HEIGHT)
        )
        self._grab(path, (x, y, x + width, y + height))

    def portrait(self, path: Path) -> None:
        """A screenshot of the 3D Viewport, anti-aliased for the while."""
        self.ask("bpy.context.scene.eevee.taa_samples = 6", "None")
        for _ in range(3):
            self.view()
        self.screenshot(path, 2, VIEW)
        self.ask("bpy.context.scene.eevee.taa_samples = 1", "None")

    def _grab(self, path: Path, box: Sequence[int]) -> None:
        command = [run.PYTHON, "-c", _SCREENSHOT, self.display, path, *map(str, box)]
        subprocess.run(command, check=True)
