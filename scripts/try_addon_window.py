"""Use the add-on in a real Blender window, by mouse and keys, and take the manual's screenshots.

For Debian on x86-64. It fetches Debian's newest Blender (2 GB in build/), Xvfb and xdotool.
"""

import math
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import build_addon
import debian_blender
import run
from addon_window import FILES, HEIGHT, IMAGE, NODES, VIEW, WIDTH, Window

PICTURES = run.ROOT / "docs" / "pictures"
WALL, COVER = "red_bricks", "moss"
VISIBLE = 0.02  # mean change of the viewport, in levels of 255
# In the pixels of example_photo.py's picture.
WALL_CORNERS = (60, 62), (950, 118), (950, 478), (60, 700)
LEAVES = [(560 + r * math.cos(r / 4), 500 + r * math.sin(r / 4)) for r in range(72, 0, -3)]
_IN_THE_BACKGROUND = """import bpy
assert bpy.ops.texgen.generate_texture("INVOKE_DEFAULT", size="128") == {"FINISHED"}
bpy.context.scene.texgen_sprites.folder = bpy.app.tempdir
assert bpy.ops.texgen.render_sheets() == {"FINISHED"}"""


@contextmanager
def started(*command: object, **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    process = subprocess.Popen([*map(str, command)], **options)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


def texture_panel(window: Window) -> None:
    window.ask("window().workspace = bpy.data.workspaces['Shading']", "None")
    window.wait_for("any(each.type == 'NODE_EDITOR' for each in window().screen.areas)")
    window.open_tab(NODES)
    window.ask(
        f"bpy.context.scene.texgen_texture.material = {WALL!r}",
        "bpy.context.scene.eevee.taa_samples = 4",
        "bpy.ops.ed.undo_push()",
        f"view = area({VIEW}).spaces.active.region_3d",
        "view.view_distance, view.view_location = 7, (0, 0, 0)",
        "bpy.context.preferences.system.use_region_overlap = False",
        "None",
    )
    window.click(NODES, "generate_texture")
    print("Click:", window.outcome("texture"))
    assert len(window.ask("packed()")) >= 5
    with_nodes = (
        f"with bpy.context.temp_override(area=area({NODES}), region=area({NODES}).regions[-1]):"
    )
    window.ask(f"{with_nodes} bpy.ops.node.view_all()", "None")
    window.view()
    window.screenshot(PICTURES / "blender_texture.jpg", 10)

    window.do("mousemove", WIDTH // 2, HEIGHT - 100, "key", "ctrl+z")
    window.wait_for("not packed()")
    assert window.ask("len(bpy.data.materials['Material'].node_tree.nodes)") == 2
    assert not window.ask("len(bpy.data.node_groups)")
    print("One Ctrl+Z took the images and the nodes back.")

    window.ask("bpy.context.scene.texgen_texture.size = '8192'", "None")
    window.click(NODES, "generate_texture")
    window.wait_for("task('texture')['share'] > 0 and not task('texture')['outcome']")
    window.ask("beats.clear()")
    window.screenshot(window.post.parent / "progress.jpg", 2)
    pause = window.ask("max(b - a for a, b in zip(beats, beats[1:]))")
    window.do("key", "Escape")
    assert window.outcome("texture") == "Cancelled."
    assert window.ask("packed()") == []
    print(f"Esc cancelled a run, during which the interface paused for at most {pause:.2f} s.")

    window.click(NODES, "generate_texture")
    window.ask("bpy.ops.wm.read_homefile(load_ui=False)", "None")
    assert window.outcome("texture") == "Stopped: another file was opened."
    print("Opening another file stopped a run.")


def editing_a_photo(window: Window) -> None:
    photo = window.post / "wall.jpg"
    subprocess.run([run.PYTHON, Path(__file__).with_name("example_photo.py"), photo], check=True)
    before = photo.read_bytes()
    window.start_anew()
    window.ask(
        "own = bpy.context.scene.texgen_texture",
        f"own.source, own.photo, own.size = 'PHOTO', {str(photo)!r}, '512'",
        "None",
    )
    window.click(VIEW, "edit_photo")
    assert window.outcome("photo") == "Opened wall."
    window.wait_for("previews_are_fresh()")
    assert window.ask("marks().guess and not marks().corners")

    def on_screen(*points: Any) -> Any:
        return [window.ask(f"on_screen({point})") for point in points]

    for start, end in zip(window.ask("marks().points()"), WALL_CORNERS, strict=True):
        window.drag(on_screen(start, end))
    reached = window.ask("marks().points()")
    assert max(map(math.dist, reached, WALL_CORNERS)) < 3, reached
    window.drag(on_screen(WALL_CORNERS[0], (300, 300)), "key", "Escape")
    assert window.ask("marks().points()") == reached

    window.press(IMAGE, ".tool", 0.5)
    window.drag(on_screen(*LEAVES))
    painted = window.ask("marks().painted")
    window.drag(on_screen((200, 200), (300, 200)))
    assert "" != painted != window.ask("marks().painted")
    window.do("key", "ctrl+z")
    assert window.ask("marks().painted") == painted
    window.drag(on_screen((200, 200), (300, 200)))
    window.do("keydown", "ctrl")
    for y in (190, 210):
        window.drag(on_screen((180, y), (320, y)))
    window.do("keyup", "ctrl")
    assert window.ask("marks().painted") == painted
    print("Dragged four corners, and painted a mask. Esc, Ctrl+Z and the eraser took changes back.")

    window.press(IMAGE, ".tool", 0.2)
    window.wait_for("previews_are_fresh()")
    window.screenshot(PICTURES / "blender_photo.jpg", 3, IMAGE)
    window.enter(IMAGE, ".delight", 0.9)
    assert not window.ask("previews_are_fresh()")
    window.wait_for("previews_are_fresh()")
    for kind, across in (("delit", 0.45), ("tiles", 0.7)):
        window.click(IMAGE, "show_view", across)
        assert window.ask(f"area({IMAGE}).spaces.active.image.texgen_preview.kind") == kind
        window.screenshot(window.post.parent / f"{kind}.jpg", 1, IMAGE)
    window.click(IMAGE, "generate_texture", 0.7)
    print("Photo:", message := window.outcome("texture"))
    assert "The mask leaves out" in message
    window.click(IMAGE, "close_photo")
    assert window.ask(f"bool(area({VIEW}))")
    assert photo.read_bytes() == before


def dropping_an_asset(window: Window) -> None:
    window.start_anew()
    window.ask(
        f"area({VIEW}).spaces.active.show_region_ui = False",
        f"view = area({VIEW}).spaces.active.region_3d",
        "view.view_distance, view.view_location = 11, (0, 0, 0)",
        "bpy.context.scene.eevee.taa_samples = 4",
        f"with bpy.context.temp_override(area=area({VIEW})):",
        "    bpy.ops.screen.area_split(direction='HORIZONTAL', factor=0.62)",
        "None",
    )
    window.ask(
        "views = [each for each in window().screen.areas if each.type == 'VIEW_3D']",
        "min(views, key=lambda each: each.y).ui_type = 'ASSETS'",
        "None",
    )
    window.wait_for(f"area({FILES}).spaces.active.params")
    window.ask(
        f"browser = area({FILES}).spaces.active.params",
        "browser.asset_library_reference, browser.display_size = 'texgen', 88",
        "None",
    )
    left, top, *_ = window.ask(f"place(area({FILES}).regions[-1])")
    x, y, width, height = window.ask(f"place(area({VIEW}))")
    asset, cube = (left + 160, top + 180), (x + width / 2, y + height / 2)
    time.sleep(5)  # the list is read in the background
    window.do("mousemove", left - 212, top + 79, "click", 1)  # unfolds the catalogues
    window.drag([asset, (asset[0], asset[1] - 30), (cube[0], cube[1] + 20), cube])
    print("Drop:", message := window.outcome("texture"))
    assert message.startswith("Made ")
    images = window.ask("packed()")
    window.view()
    window.screenshot(PICTURES / "blender_assets.jpg", 10)
    window.do("mousemove", *map(round, cube), "key", "ctrl+z")
    assert window.ask("bpy.data.objects['Cube'].active_material.name") == "Material"
    assert window.ask("packed()") == []
    window.do("key", "ctrl+shift+z")
    window.wait_for(f"packed() == {images}")
    print("One Ctrl+Z took the drop back, and redoing it generated the material again.")


def try_controls(window: Window, controls: dict[str, Any], role: str = "material") -> None:
    """Each must change the viewport. A label is a group's input, and `.name` a setting.

    Its value is a number to type, a menu's key, or None for a tick box.
    """
    before = window.view()
    assert difference(before, window.view()) < VISIBLE
    for name, value in controls.items():
        path = name if name[0] == "." else window.ask(f"control({name!r}, {role!r})")
        if isinstance(value, float | int):
            window.enter(VIEW, path, value)
        else:
            window.press(VIEW, path, 0.5 if value else 0.2)
            if value:
                window.do("key", value)
        change = difference(before, before := window.view())
        print(f"{name}: the view changed by {change:.2f} levels.")
        assert change > VISIBLE


def difference(first: bytes, second: bytes) -> float:
    return statistics.fmean(abs(a - b) for a, b in zip(first[::7], second[::7], strict=True))


def several_objects(window: Window) -> None:
    window.start_anew()
    window.ask("add_yard()", f"bpy.context.scene.texgen_texture.material = {WALL!r}", "None")
    window.click(VIEW, "generate_texture")
    print("Three objects:", window.outcome("texture"))
    assert window.ask("len({each.active_material for each in bpy.data.objects} - {None})") == 1
    assert window.ask("all(each.active_material for each in bpy.data.objects)")
    repeats = window.ask("control('No Repeats')")
    window.unfold(VIEW, repeats, 1)
    window.unfold(VIEW, repeats, 0)
    window.portrait(PICTURES / "blender_controls.jpg")


def live_controls(window: Window) -> None:
    size = {".width": 3, "Tiling": 0.7, "No Repeats": None}
    look = {"Exposure": -0.7, "Hue": 120, "Saturation": 2, "Normal Strength": 0.3, "Metallic": 1}
    try_controls(window, size | look)


def placement(window: Window) -> None:
    window.press(VIEW, ".set_roughness", 0.2)
    try_controls(window, {"Glossiest": 0.1, "Dullest": 0.2, ".relief": "b"})
    window.press(VIEW, ".relief", 0.5)
    window.do("key", "d")
    try_controls(window, {"Depth": 0.04})
    window.press(VIEW, ".relief", 0.5)
    window.do("key", "n")
    window.unfold(VIEW, window.ask("control('No Repeats')"), 0)
    window.ask("bpy.data.objects['Wall'].rotation_euler.y = 1.4", "None")
    moves = {"Rotation": 20, "Scale X": 2, "Scale Y": 2, "Offset X": 0.1, "Offset Y": 0.1}
    try_controls(window, {".projection": "t", **moves, "Keep Level": None, "World Space": None})


def layers(window: Window) -> None:
    window.start_anew()
    window.ask("add_yard()", f"bpy.ops.texgen.generate_texture(material={WALL!r})", "None")
    window.unfold(VIEW, window.ask("control('No Repeats')"), 2)
    window.ask(f"bpy.context.scene.texgen_layer.material = {COVER!r}", "None")
    window.scroll(VIEW, 9)
    window.click(VIEW, "add_layer")
    print("Layer:", window.outcome("layer"))
    window.portrait(PICTURES / "blender_layers.jpg")


def layer_controls(window: Window) -> None:
    edge = {"Coverage": 0.7, "Fill Joints": -1, "Patchiness": 0.8, "Patch Size": 2, "Softness": 0.3}
    try_controls(window, edge | {"By Slope": None, "Steepest": 100}, "mix 1")
    try_controls(window, {"By Ground": None, "Ground Level": 0.5, "Reach": 2}, "mix 1")


def painting_a_layer(window: Window) -> None:
    window.click(VIEW, "paint_mask")
    window.wait_for("bpy.context.view_layer.objects.active.mode == 'TEXTURE_PAINT'")
    bare, (x, y, width, height) = window.view(), window.ask(f"place(area({VIEW}))")
    window.drag([(x + width * across, y + height * 0.52) for across in (0.4, 0.5, 0.6)])
    window.do("mousemove", WIDTH // 2, HEIGHT - 10)
    assert difference(bare, window.view()) > VISIBLE
    try_controls(window, {"Invert": None}, "mix 1")
    window.click(VIEW, "remove_layer", 0.83)
    assert window.ask("'texgen mix 1' not in active_nodes()")


def in_japanese(window: Window) -> None:
    window.ask(
        "view = bpy.context.preferences.view",
        "view.language, view.use_translate_new_dataname = 'ja_JP', True",
        "bpy.context.scene.texgen_texture.size = '256'",
        "bpy.context.view_layer.objects.active.data.materials.clear()",
        "None",
    )
    for _ in range(2):
        window.click(NODES, "generate_texture")
        assert window.outcome("texture").startswith("Made")
    (shader,) = window.ask(
        "shaders = [each for each in active_nodes() if each.type == 'BSDF_PRINCIPLED']",
        "[(each.name, sum(socket.is_linked for socket in each.inputs)) for each in shaders]",
    )
    assert not shader[0].isascii()
    assert shader[1] == 4
    window.ask("view.language = 'en_US'", "None")
    print(f"In Japanese it wired {shader[0]}.")


def exporting(window: Window) -> None:
    folder = window.post / "maps"
    window.open_tab(VIEW)
    window.ask(
        f"with bpy.context.temp_override(area=area({VIEW})): bpy.ops.screen.screen_full_area()",
        "None",
    )
    window.unfold(VIEW, window.ask("control('No Repeats')"), 3)
    window.click(VIEW, "export_maps")
    browser = "bpy.context.window_manager.windows[-1].screen.areas[0]"
    window.wait_for(f"{browser}.type == 'FILE_BROWSER' and {browser}.spaces.active.params")
    folder.mkdir()
    window.ask(f"{browser}.spaces.active.params.directory = {bytes(folder)!r}", "None")
    window.screenshot(window.post.parent / "export.jpg", 2)
    window.do("mousemove", WIDTH // 2, HEIGHT // 2, "key", "Return")
    print("Export:", window.outcome("export"))
    assert len(list(folder.glob("*.png"))) >= 5
    window.click(VIEW, "make_plain")
    assert window.ask("'texgen material' not in active_nodes()")


def sprite_panel(window: Window) -> None:
    window.start_anew()
    window.ask(
        f"import runpy; runpy.run_path({str(run.ROOT / 'scripts' / 'example_knight.py')!r})",
        "own = bpy.context.scene.texgen_sprites",
        "own.directions, own.facing = '4', 'se'",
        "own.folder, own.pixel, own.outline, own.normals = '/game/sprites', True, True, True",
        f"view = area({VIEW}).spaces.active.region_3d",
        "view.view_distance, view.view_location = 3.2, (0, 0, 0.9)",
        "None",
    )
    window.open_tab(VIEW)
    x, top = window.ask(f"r = side_bar({VIEW})", "r.x + 60, r.y + r.height")
    window.do("mousemove", x, HEIGHT - top + 16, "click", 1)  # folds the texture panel
    window.click(VIEW, "render_sheets")
    print("Render:", message := window.outcome("sprites"))
    assert message.startswith("Wrote Knight.png")
    window.screenshot(PICTURES / "blender_sprites.jpg", 5)
    shutil.copy(window.post / "sprites" / "Knight.png", PICTURES / "blender_sheet.png")

    window.ask("own.renderer, own.actions, own.directions = 'EEVEE', 'STILL', '1'", "None")
    window.click(VIEW, "render_sheets")
    print("EEVEE:", message := window.outcome("sprites"))
    assert message.startswith("Wrote Knight-2.png")


# Each goes on from where the last one left the window.
PARTS = [texture_panel, in_japanese, exporting, editing_a_photo, dropping_an_asset]
PARTS += [several_objects, live_controls, placement, layers, layer_controls, painting_a_layer]
PARTS += [sprite_panel]


def main() -> None:
    home = run.ROOT / "build" / "window"
    home.mkdir(parents=True, exist_ok=True)
    run.apt_install(
        [deb for deb, own in (("xvfb", "Xvfb"), ("xdotool",) * 2) if not shutil.which(own)]
    )
    with ExitStack() as stack:
        post = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=home)))
        inside = debian_blender.sandbox(
            run.ROOT / "build" / "blender", [run.ROOT / "scripts", home]
        )
        (post / "sprites").mkdir()
        inside += ["--bind", str(post / "sprites"), "/game/sprites"]
        inside += ["--setenv", "BLENDER_USER_RESOURCES", str(post)]
        # Debian builds Blender for its own Python, so the zip needs that one's wheels.
        asking = "import sys; print('\\npython {}.{}'.format(*sys.version_info))"
        said = subprocess.check_output(
            [*inside, "blender", "-b", "--python-expr", asking], text=True
        )
        package = build_addon.build("linux-x64", post, said.split("\npython ")[1].split()[0])
        install = ["--command", "extension", "install-file", "-r", "user_default", "-e", package]
        subprocess.run([*inside, "blender", *install], check=True)
        unseen = ["--background", "--python-exit-code", "1", "--python-expr", _IN_THE_BACKGROUND]
        subprocess.run([*inside, "blender", *unseen], check=True)

        screen = ["-displayfd", 1, "-nolisten", "tcp", "-screen", 0, f"{WIDTH}x{HEIGHT}x24"]
        server = stack.enter_context(started("Xvfb", *screen, stdout=subprocess.PIPE))
        assert server.stdout
        display = f":{int(server.stdout.readline())}"
        probe = [
            "--python",
            Path(__file__).resolve().with_name("addon_window_probe.py"),
            "--",
            post,
        ]
        place = ["--window-geometry", 0, 0, WIDTH, HEIGHT]
        log = stack.enter_context((home / "blender.log").open("w"))
        command = [*inside, "--setenv", "DISPLAY", display, "blender", *place, *probe]
        blender = stack.enter_context(started(*command, stdout=log, stderr=log))
        window = Window(blender, display, post)
        print("Blender", window.ask("bpy.app.version_string"))
        try:
            for part in PARTS:
                part(window)
        finally:
            window.screenshot(home / "last.jpg", 0)
    if "Traceback" in (home / "blender.log").read_text("utf-8", "replace"):
        sys.exit(f"Something raised an error: see {home / 'blender.log'}.")


if __name__ == "__main__":
    main()
