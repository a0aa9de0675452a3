import json
import plistlib
from pathlib import Path

import numpy as np
import pytest
from pictures import save

from texgen import TexgenError
from texgen.progress import Progress
from texgen.sheets.atlases import find_atlas
from texgen.sheets.reading import find_folders, read_atlas, read_sprites

W, H = 9, 12  # of a frame
LEFT, TOP, WIDE, HIGH = 1, 4, 5, 7  # of what shows in it


class Notes(Progress, list):
    def note(self, text):
        self.append(text)


def frame(seed):
    pixels = np.zeros((H, W, 4), np.uint8)
    part = pixels[TOP : TOP + HIGH, LEFT : LEFT + WIDE]
    part[:], part[..., 3] = np.random.default_rng(seed).integers(256, size=part.shape), 255
    return pixels


def page(name, turns, first=0):
    """Trimmed frames, one every 10 pixels, each turned anticlockwise by so many quarters."""
    pixels = np.zeros((10, 10 * len(turns), 4), np.uint8)
    for i, quarters in enumerate(turns):
        part = np.rot90(frame(first + i)[TOP : TOP + HIGH, LEFT : LEFT + WIDE], quarters)
        pixels[: len(part), 10 * i : 10 * i + part.shape[1]] = part
    save(name, pixels)


def read(name, notes=None):
    return read_atlas(find_atlas(Path(name)), Notes() if notes is None else notes)


def seeds(sprites):
    """Each animation, as the seeds that made its frames."""
    known = {frame(seed).tobytes(): seed for seed in range(12)}
    by_name = {each.name: known.get(each.pixels.tobytes()) for each in sprites.frames}
    return {each.name: [by_name[name] for name in each.frames] for each in sprites.animations}


def gdx_region(place, index, rotate, is_new):
    bottom = H - TOP - HIGH
    if is_new:
        text = f"bounds:{10 * place},0,{WIDE},{HIGH}\noffsets:{LEFT},{bottom},{W},{H}\n"
    else:
        text = f"  xy: {10 * place}, 0\n  size: {WIDE}, {HIGH}\n  orig: {W}, {H}\n"
        text += f"  offset: {LEFT}, {bottom}\n"
    return f"walk\n{text}rotate: {rotate}\nindex: {index}\n"


@pytest.mark.parametrize("is_new", [False, True])
@pytest.mark.parametrize("name", ["hero.atlas", "hero.atlas.txt", "skeleton.atlas"])
def test_a_libgdx_atlas_of_two_pages_is_read_by_any_of_its_files(is_new, name):
    page("hero.png", [0, 1, 2], first=1)
    page("hero2.png", [3])
    first = "".join(
        gdx_region(i, i + 9, turn, is_new) for i, turn in enumerate(["false", "true", 180])
    )
    text = (
        f"\nhero.png\nsize: 30,10\n{first}\nhero2.png\nsize:10,10\n{gdx_region(0, 2, 270, is_new)}"
    )
    Path(name).write_text(text, newline="\r\n")
    Path("hero.json").write_text('{"skeleton": {}, "bones": []}')
    for file in (name, "hero.png", "hero2.png"):
        assert seeds(read(file)) == {"walk": [0, 1, 2, 3]}
    sprites = read_sprites(find_folders([Path()]), False)[0]
    assert [each.name for each in sprites.frames] == ["walk_2", "walk_9", "walk_10", "walk_11"]


def test_a_premultiplied_page_gives_straight_alpha():
    save("a.png", np.full((2, 2, 4), (100, 50, 0, 100), np.uint8))
    Path("a.atlas").write_text("a.png\npma:true\nglow\nbounds:0,0,2,2\n")
    assert read("a.png").frames[0].pixels[0, 0].tolist() == [255, 128, 0, 100]


def triangles():
    """A red and a blue one, whose boxes overlap; and each by itself."""
    y, x = np.indices((32, 40))
    red = np.uint8((x + y < 32)[..., None] * (255, 0, 0, 255))
    blue = np.uint8((x + y >= 39)[..., None] * (0, 0, 255, 255))
    save("a.png", red + blue)
    return {"red": red[:, :32].tolist(), "blue": blue[:, 8:].tolist()}


@pytest.mark.parametrize("kind", ["json", "xml", "plist", "atlas"])
def test_polygon_packed_frames_hold_nothing_of_their_neighbours(kind):
    expected = triangles()
    shapes = {"red": (0, "0 0 33 0 0 33"), "blue": (8, "40 -1 40 32 7 32")}
    entries, lines = {}, []
    for name, (x, corners) in shapes.items():
        if kind == "json":
            mesh = np.array(corners.split(), int).reshape(-1, 2).tolist()
            box = {"x": x, "y": 0, "w": 32, "h": 32}
            entries[name] = {"frame": box, "verticesUV": mesh, "triangles": [[0, 1, 2]]}
        elif kind == "plist":
            box = f"{{{{{x},0}},{{32,32}}}}"
            entries[name] = {"textureRect": box, "verticesUV": corners, "triangles": "2 1 0"}
        elif kind == "xml":
            mesh = f"<verticesUV>{corners}</verticesUV><triangles>0 1 2</triangles>"
            lines.append(f'<sprite n="{name}" x="{x}" y="0" w="32" h="32">{mesh}</sprite>')
        else:
            lines.append(f"{name}\nbounds:{x},0,32,32\n")
    text = {
        "json": json.dumps({"frames": entries}),
        "plist": plistlib.dumps({"frames": entries}).decode(),
        "xml": f"<TextureAtlas>{''.join(lines)}</TextureAtlas>",
        "atlas": f"a.png\n{''.join(lines)}",
    }
    Path(f"a.{kind}").write_text(text[kind])
    assert {each.name: each.pixels.tolist() for each in read("a.png").frames} == expected


@pytest.mark.parametrize("version", range(4))
@pytest.mark.parametrize("syntax", [plistlib.FMT_XML, plistlib.FMT_BINARY])
def test_every_format_of_cocos_plist_is_read(version, syntax):
    page("sheet.png", [0, -1 if version > 1 else 0])
    dx, dy = LEFT + WIDE / 2 - W / 2, H / 2 - TOP - HIGH / 2
    offset, source, frames = f"{{{dx},{dy}}}", f"{{{W}, {H}}}", {}
    for i in range(2):
        box, sizes = f"{{{{{10 * i},0}},{{{WIDE},{HIGH}}}}}", {"width": WIDE, "height": HIGH}
        sizes |= {"offsetX": dx, "offsetY": dy, "originalWidth": -W, "originalHeight": H}
        third = {"textureRect": box, "spriteOffset": offset, "spriteSourceSize": source}
        frames[f"run_{i + 9}.png"] = [
            {"x": 10 * i, "y": 0, **sizes},
            {"frame": box, "offset": offset, "sourceSize": source},
            {"frame": box, "offset": offset, "sourceSize": source, "rotated": bool(i)},
            third | {"textureRotated": bool(i), "aliases": ["run_11.png"][i:], "anchor": "{0.5,0}"},
        ][version]
    meta = {"format": version, "textureFileName": "sheet.png"}
    Path("hero.plist").write_bytes(plistlib.dumps({"frames": frames, "metadata": meta}, fmt=syntax))
    for file in ("hero.plist", "sheet.png"):
        assert seeds(read(file)) == {"run": [0, 1, 0] if version == 3 else [0, 1]}
    assert read("hero.plist").frames[0].pivot == (0.5, 1 if version == 3 else 0.5)


def test_animates_four_digits_are_told_from_those_of_the_name():
    names = [f"{action}{i:04}" for action in ("attack1", "attack2", "run") for i in range(2)]
    save("a.png", np.hstack([frame(i) for i in range(6)]))
    entries = (
        f'<SubTexture name="{n}" x="{W * i}" y="0" width="{W}" height="{H}"/>'
        for i, n in enumerate(names)
    )
    Path("a.xml").write_text(f"<TextureAtlas>{''.join(entries)}</TextureAtlas>", "utf-16")
    assert seeds(read("a.png")) == {"attack1": [0, 1], "attack2": [2, 3], "run": [4, 5]}


def export(entries, tags=(), is_hash=True, changes=None, **meta):
    """Aseprite's sheet and JSON, of (name, seed or pixels) and (name, from, to)."""
    save("a.png", np.hstack([frame(art) if isinstance(art, int) else art for _, art in entries]))
    items = []
    for i, (name, _) in enumerate(entries):
        entry = {"frame": {"x": W * i, "y": 0, "w": W, "h": H}, "duration": 50}
        entry |= {"sourceSize": {"w": W, "h": H}} | (changes(i) if changes else {})
        items.append(
            f'"{name}": {json.dumps(entry)}' if is_hash else json.dumps(entry | {"filename": name})
        )
    meta["frameTags"] = [dict(zip(("name", "from", "to"), tag, strict=True)) for tag in tags]
    frames = ("{%s}" if is_hash else "[%s]") % ",".join(items)
    Path("a.json").write_text(f'{{"frames": {frames}, "meta": {json.dumps(meta)}}}')


TAGS = [("idle", 0, 1), ("walk", 2, 5)]
BOTH = {"idle": [0, 1], "walk": [2, 3, 4, 5]}
ALL = range(6)


def named(pattern, numbers=ALL, start=None):
    """The frames of TAGS under a name format. {frame} counts from the first that is exported."""
    tag = {n: (name, n - first) for name, first, last in TAGS for n in range(first, last + 1)}
    fields = (
        {"frame": n - (start or 0), "frame1": n + 1, "tag": tag[n][0], "tagframe": tag[n][1]}
        for n in numbers
    )
    return [(pattern.format(**each), n) for each, n in zip(fields, numbers, strict=True)]


EXPORTS = {
    "default": (named("hero {frame}.aseprite"), BOTH),
    "numbers": (named("{frame}"), BOTH),
    "from one": (named("hero_{frame1:03}.png"), BOTH),
    "equal keys": (named("hero.ase"), BOTH),
    "title is a tag": (named("walk_{frame}"), BOTH),
    "by tag": (named("{tag}{tagframe}"), BOTH),
    "split tags": (named("hero #{tag} {tagframe}.aseprite"), BOTH),
    "no empty": (named("hero {frame}.ase", [0, 2, 3, 5]), {"idle": [0], "walk": [2, 3, 5]}),
    "no first": (named("hero {frame}.ase", ALL[1:]), BOTH | {"idle": [1]}),
    "no first, bare": (named("{frame}", ALL[1:]), BOTH | {"idle": [1]}),
    "no empty, from one": (named("{frame1}", [0, 2, 3, 4, 5]), BOTH | {"idle": [0]}),
    "no last": (named("hero {frame}.ase", ALL[:5]), BOTH | {"walk": [2, 3, 4]}),
    "no empty, by tag": (named("{tag}_{tagframe}", [0, 2, 3, 4, 5]), BOTH | {"idle": [0]}),
    "one tag": (named("hero #{tag} {tagframe}.ase", ALL[2:]), {"walk": BOTH["walk"]}),
    "one tag, old": (named("hero {frame}.ase", ALL[2:]), {"walk": BOTH["walk"]}),
    "one tag, bare": (named("{frame}", ALL[2:], start=2), {"walk": BOTH["walk"]}),
}


@pytest.mark.parametrize("mode", EXPORTS)
@pytest.mark.parametrize("is_hash", [False, True])
def test_aseprites_tags_get_their_own_frames_in_every_export_mode(mode, is_hash):
    entries, expected = EXPORTS[mode]
    export(entries, TAGS, is_hash)
    sprites = read("a.png", notes := Notes())
    assert (seeds(sprites), len(sprites.frames)) == (expected, len(entries))
    assert ["idle" in note for note in notes] == [True] * ("idle" not in expected)


def test_a_range_that_no_tag_is_known_for_is_one_animation_and_says_so():
    export(named("{frame}", [3, 4], start=3), [("idle", 0, 2), ("walk", 3, 5)])
    assert seeds(read("a.png", notes := Notes())) == {"a": [3, 4]}
    assert "idle, walk" in notes[0]


@pytest.mark.parametrize("has_tags", [False, True])
def test_a_sheet_of_several_files_gives_each_its_own_tags(has_tags):
    entries = named("hero {frame}.aseprite") + [(f"bat {i}.aseprite", 6 + i) for i in range(3)]
    export([*entries, ("coin.aseprite", 9)], [*TAGS, ("idle", 0, 2)] if has_tags else [])
    tagged = {"hero/idle": [0, 1], "hero/walk": [2, 3, 4, 5], "bat/idle": [6, 7, 8]}
    assert seeds(read("a.png")) == (tagged if has_tags else {"hero": [*ALL], "bat": [6, 7, 8]})


@pytest.mark.parametrize(
    ("pattern", "lists_layers"),
    [
        ("hero (%s) {frame}.aseprite", True),
        ("hero (%s) {frame}.aseprite", False),
        ("hero (%s) #{tag} {tagframe}.aseprite", True),
        ("%s_{tag}_{tagframe}", True),
        ("{frame}%.0s", True),
    ],
)
def test_split_layers_are_joined_into_whole_frames(pattern, lists_layers):
    upper = np.arange(H)[:, None, None] < 7
    bodies = [(name, frame(n) * ~upper) for name, n in named(pattern % "body")]
    hats = [(name, frame(n) * upper) for name, n in named(pattern % "hat")]
    layers = [
        {"name": "all"},
        *({"name": n, "group": "all", "opacity": 255} for n in ("body", "hat")),
    ]
    export(bodies + hats, TAGS, layers=layers if lists_layers else [])
    sprites = read("a.png")
    assert (seeds(sprites), len(sprites.frames)) == (BOTH, 6)


def test_split_layers_keep_their_blend_mode_z_index_and_order_where_cels_are_empty():
    grey, half = (
        np.full((H, W, 4), (200, 200, 200, 255), np.uint8),
        np.full((H, W, 4), 128, np.uint8),
    )
    half[..., 3] = 255
    entries = [(f"a (base) {n}.ase", grey) for n in (1, 2)] + [
        (f"a (ink) {n}.ase", half) for n in range(3)
    ]
    ink = {
        "name": "ink",
        "opacity": 255,
        "blendMode": "multiply",
        "cels": [{"frame": 2, "zIndex": -1}],
    }
    export(entries, layers=[{"name": "base", "opacity": 255}, ink])
    assert [each.pixels[0, 0, 0] for each in read("a.png").frames] == [128, 100, 200]


def test_layers_that_each_hold_one_tag_are_not_taken_for_split_layers():
    export(named("{tag}_{tagframe}"), TAGS, layers=[{"name": n, "opacity": 255} for n in BOTH])
    assert seeds(read("a.png")) == BOTH


def test_files_with_brackets_in_their_names_are_not_taken_for_split_layers():
    export([("gem (red).aseprite", 0), ("gem (blue).aseprite", 1)])
    assert [each.name for each in read("a.png").frames] == ["gem (red)", "gem (blue)"]


def test_entries_of_one_name_are_numbered():
    export(named("walk_.ase", [0, 1]))
    assert [each.name for each in read("a.png").frames] == ["walk_0", "walk_1"]


def test_inner_padding_is_cut_off():
    def padded(i):
        box = {"x": W * i + LEFT - 1, "y": TOP - 1, "w": WIDE + 2, "h": HIGH + 2}
        return {"frame": box, "spriteSourceSize": {"x": LEFT, "y": TOP, "w": WIDE, "h": HIGH}}

    export(named("{frame}"), TAGS, changes=padded)
    assert seeds(read("a.png")) == BOTH


def test_the_cells_of_a_split_grid_are_not_shifted_off_their_frames():
    export(named("map.ase"), changes=lambda i: {"spriteSourceSize": {"x": W * i, "y": 0}})
    assert [each.pixels.tolist() for each in read("a.png").frames] == [
        frame(n).tolist() for n in ALL
    ]


def test_a_stills_slices_are_its_sprites():
    def whole(_):
        return {"frame": {"x": 0, "y": 0, "w": 3 * W, "h": H}, "sourceSize": {"w": 3 * W, "h": H}}

    boxes = {name: {"x": W * i, "y": 0, "w": W, "h": H} for i, name in enumerate(["key", "gem"])}
    slices = [{"name": name, "keys": [{"frame": 0, "bounds": box}]} for name, box in boxes.items()]
    export([("a.ase", np.hstack([frame(n) for n in range(3)]))], changes=whole, slices=slices)
    sprites = read("a.png", notes := Notes())
    found = {each.name: each.pixels.tolist() for each in sprites.frames}
    assert found == {"key": frame(0).tolist(), "gem": frame(1).tolist()}
    assert notes == [f"a.json: {WIDE * HIGH} pixels lie in no slice, and are left out."]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.atlas", "a.png\nx\nbounds:0,0,9", "damaged"),
        ("a.atlas", "a.png\nx\nxy:0,0", "'size' is missing"),
        ("a.atlas", "a.png\nx\nbounds:0,0,2,2\nrotate:45", "45 degrees"),
        ("a.atlas", "a.png\nx\nbounds:0,0,2,2\noffsets:0,0,99999,99999", "limit"),
        ("a.atlas", "a.png\nx\nbounds:0,0,200,2", "outside"),
        (
            "a.json",
            '{"frames": [{"frame": {"x": 0, "y": 0, "w": 1, "h": 1}, '
            '"sourceSize": {"w": 0, "h": 1e12}}]}',
            "limit",
        ),
        ("a.atlas", "what else", "not an atlas"),
        ("b.atlas", "lost.png\nx\nbounds:0,0,2,2", "lost.png is not beside it"),
        ("a.plist", "<plist><dict><key>frames</key>", "damaged"),
        ("a.plist", "bplist00\x01", "damaged"),
        ("a.plist", plistlib.dumps({"frames": {"x": {"frame": "{1,2}"}}}).decode(), "damaged"),
        ("a.plist", plistlib.dumps({"maxParticles": 9}).decode(), "not an atlas"),
    ],
)
def test_a_bad_atlas_gets_one_line(name, text, cause):
    page("a.png", [0])
    Path(name).write_text(text)
    with pytest.raises(TexgenError, match=f"^{name}: [^\n]*{cause}[^\n]*$"):
        read(name)


def test_two_atlases_of_other_names_that_claim_one_picture_are_a_question():
    page("sheet.png", [0])
    for name in ("a.atlas", "b.atlas"):
        Path(name).write_text(f"sheet.png\n{gdx_region(0, 0, 'false', True)}")
    with pytest.raises(TexgenError, match=r"name one of a\.atlas, b\.atlas"):
        read("sheet.png")
    assert seeds(read("b.atlas")) == {"walk": [0]}
