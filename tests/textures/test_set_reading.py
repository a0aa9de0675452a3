"""Each way of naming and packing a set gives the same material."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import as_bytes, clouds, gravel, load, save
from skimage import data

from texgen import TexgenError, read_material
from texgen.image.normals import flip_green, surface_normals
from texgen.textures.map_names import LAYOUTS, readings
from texgen.textures.texture_sets import find_photos

SIDE = 64
H = as_bytes(clouds((SIDE, SIDE), 1, 3) * 1.6 - 0.3)
C = as_bytes((clouds((SIDE, SIDE), 2) + H / 255)[..., None] * [0.6, 0.4, 0.3])
N = surface_normals(H[..., None], 8)
DX = flip_green(N)
R, AO = as_bytes(clouds((SIDE, SIDE), 3) / 3), as_bytes(H / 700 + 0.6)
M, O = ((clouds((SIDE, SIDE), seed) > 0.55) * np.uint8(255) for seed in (4, 5))  # noqa: E741
E = O[..., None] // 255 * np.uint8([255, 90, 0])
GLOSS, ZERO = 255 - R, 0 * R
TRUTH = {"C": ("color", C), "N": ("normal", N), "H": ("height", H), "R": ("roughness", R)}
TRUTH |= {"A": ("ao", AO), "M": ("metallic", M), "O": ("opacity", O), "E": ("emission", E)}

# The maps that it gives, the pattern of its names, its files, and those that are not used.
SCHEMES = {
    "ambientCG": (
        "CNHRAMOE",
        "Rock001_1K-PNG_{}",
        {"Color": C, "NormalGL": N, "NormalDX": DX, "Displacement": H, "Roughness": R}
        | {"AmbientOcclusion": AO, "Metalness": M, "Opacity": O, "Emission": E},
        "NormalDX",
    ),
    "Poly Haven": (
        "CNHRAM",
        "rusty_metal_{}_1k",
        {"diff": C, "nor_dx": DX, "disp": H, "bump": R, "rough": R, "metal": M, "arm": (AO, R, M)},
        "bump",
    ),
    "Poliigon": (
        "CNHRA",
        "Rock001_{}_3K",
        {"COL_VAR1": C, "NRM": N, "DISP16": H, "GLOSS": GLOSS, "AO": AO, "REFL": ZERO + 51},
        "REFL",
    ),
    "Poliigon metal": (
        "CNRM",
        "Rock001_{}_2K_METALNESS",
        {"COL": C, "NRM": N, "ROUGHNESS": R, "METALNESS": M},
        "",
    ),
    "Megascans": (
        "CNHRA",
        "Rusty_Metal_4K_{}",
        {"Albedo": C, "Normal_LOD0": DX, "ORD": (AO, R, H), "Cavity": AO, "Specular": R},
        "Cavity Specular",
    ),
    "Substance": (
        "CNHRAME",
        "Rock_{}",
        {"Base_Color": C, "Diffuse": C // 2, "Normal_DirectX": DX, "Height": H, "Roughness": R}
        | {"Mixed_AO": AO, "Metallic": M, "Emissive": E, "Glossiness": GLOSS},
        "Diffuse Glossiness",
    ),
    "Substance for Unreal": (
        "CNRAM",
        "Rock_{}",
        {"BaseColor": C, "Normal": DX, "OcclusionRoughnessMetallic": (AO, R, M)},
        "",
    ),
    "Substance for Unity": (
        "CNRMO",
        "Rock_{}",
        {"AlbedoTransparency": (C, O), "Normal": N, "MetallicSmoothness": (M, ZERO, ZERO, GLOSS)},
        "",
    ),
    "HDRP": ("CNRAM", "Rock_{}", {"BaseMap": C, "Normal": N, "MaskMap": (M, AO, ZERO, GLOSS)}, ""),
    "Unity": ("CNRM", "Rock{}", {"Albedo": C, "BumpMap": N, "Metallic": (M, M, M, GLOSS)}, ""),
    "Unreal": ("CNRAME", "T_Rock_{}", {"D": C, "N": DX, "RMA": (R, M, AO), "E": E}, ""),
    "glTF": ("CRM", "rock_{}", {"baseColor": C, "metallicRoughness": (ZERO, R, M)}, ""),
    "Material Maker": (
        "CNHRAM",
        "rock_{}",
        {"albedo": C, "normal": N, "depth": 255 - H, "orm": (AO, R, M)},
        "",
    ),
    "ArmorPaint": (
        "CNRAM",
        "rock_{}",
        {"base": C, "nor": N, "rough": R, "occ": AO, "metal": M},
        "",
    ),
    "Laigter": ("CNHA", "rock{}", {"": C, "_n": N, "_p": H, "_o": AO, "_s": ZERO + 51}, "_s"),
    "Terrain3D": ("CNHR", "rock_{}", {"alb_ht": (C, H), "nrm_rgh": (N, R)}, ""),
    "Fab": ("CNRAM", "T_vd3_2K_{}", {"B": C, "N": DX, "ORM": (AO, R, M)}, ""),
    "a version": ("CNR", "rock_{}_v2", {"albedo": C, "normal": N, "roughness": R}, ""),
    "a second download": ("CN", "rock_{} (1)", {"albedo": C, "normal": N}, ""),
    "any ending": ("CNH", "rock_{}_final", {"Base_Color": C, "NormalDX": DX, "height": H}, ""),
    "the role first": ("CNR", "{}_rock", {"albedo": C, "normal_gl": N, "roughness": R}, ""),
    "Materialize": (
        "CNR",
        "rock_{}",
        {"diffuseOriginal": C, "normal": N, "smoothness": GLOSS, "edge": H},
        "edge",
    ),
    "Substance with ACES": (
        "CNR",
        "rock_{}",
        {"BaseColor_Utility - sRGB - Texture": C, "Normal_Utility - Raw": N}
        | {"Roughness_Utility - Raw": R},
        "",
    ),
    "CryEngine": ("CNHR", "rock_{}", {"diff": C, "ddna": (DX, GLOSS), "displ": H}, ""),
    "bump": ("CH", "rock-{}", {"diffuse": C, "bump": H}, ""),
    "a folder": ("CNR", "{}", {"color": C, "normal": N, "gloss": GLOSS}, ""),
    "height in alpha": ("CNH", "rock_{}", {"albedo": (C, H), "normal": N}, ""),
}


def write(files, pattern="{}"):
    Path("set").mkdir(exist_ok=True)
    for word, pixels in files.items():
        stacked = np.dstack(pixels) if isinstance(pixels, tuple) else pixels
        save(f"set/{pattern.format(word)}.png", stacked)


def found():
    photos = find_photos([Path("set")])
    return {each.color.stem: {n: p.stem for n, p in list(each.maps.items())[1:]} for each in photos}


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_set_gives_one_material_with_all_its_maps_and_names_the_rest(scheme):
    letters, pattern, files, unused = SCHEMES[scheme]
    write(files, pattern)
    (photo,) = find_photos([Path("set")])
    assert {path.stem for path in photo.unused} == {pattern.format(w) for w in unused.split()}
    maps, wanted = read_material("set").maps, dict(map(TRUTH.get, letters))
    assert maps.keys() == wanted.keys()
    shown = O > 0 if "O" in letters else slice(None)
    for name, pixels in wanted.items():
        assert np.array_equal(maps[name][shown], np.atleast_3d(pixels)[shown]), name
    assert read_material(max(photo.maps.values())).maps.keys() == wanted.keys()


def test_tile_moves_all_eight_maps_together_and_names_what_it_leaves(cli):
    _, pattern, files, _ = SCHEMES["ambientCG"]
    write(files, pattern)
    save("set/Rock001.png", gravel(48))
    result = cli("tile", "set", "--maps", "--json")
    facts, notes = json.loads(result.out), " ".join(result.error)
    assert (facts["derived"], "NormalDX" in notes, "Rock001.png" in notes) == ([], True, True)
    made = {name: load(path) for name, path in facts["maps"].items()}
    shifts = np.ndindex(SIDE, SIDE)
    shift = next(
        each for each in shifts if np.array_equal(np.roll(R, each, (0, 1)), made["roughness"])
    )
    for name, pixels in dict(map(TRUTH.get, "NAMOE"), color=np.dstack([C, O])).items():
        assert np.array_equal(made[name], np.roll(pixels, shift, (0, 1))), name
    assert "Not used without --maps: its normal, height" in " ".join(cli("tile", "set").error)


@pytest.mark.parametrize("word", ["arm", "orm", "metal", "normal", "height", "glow", "e", "n"])
@pytest.mark.parametrize("company", [{}, {"robot_roughness": R}])
def test_a_photo_that_is_named_like_a_map_stays_a_photo(word, company):
    write({"robot": C, f"robot_{word}": data.astronaut()[:256:4, :256:4], **company})
    assert found() == {
        "robot": {"roughness": "robot_roughness"} if company else {},
        f"robot_{word}": {},
    }


def test_the_photo_that_is_no_map_is_named_with_the_reason(cli):
    write({"robot": C, "robot_arm": gravel(SIDE)})
    result = cli("tile", "set/robot.png", "--maps", "--json")
    assert "robot_arm.png, since it looks like a photo" in result.error[0]
    assert json.loads(result.out)["derived"] == ["normal", "height", "roughness", "ao"]


def test_grey_photos_in_a_lettered_series_are_all_photos():
    names = ["wall", *(f"wall_{word}" for word in [*"abcdehmnoprs", "rough", "smooth"])]
    write({name: data.gravel()[i * 30 :, i * 30 :][:SIDE, :SIDE] for i, name in enumerate(names)})
    assert found() == {name: {} for name in names}


def test_a_doubtful_word_is_enough_where_the_pixels_make_the_case():
    write({"a": C, "a_rough": R, "b": C, "b_h": H, "c": C, "c_arm": (AO, R, M)})
    packed = dict.fromkeys(["roughness", "ao", "metallic"], "c_arm")
    assert found() == {"a": {"roughness": "a_rough"}, "b": {"height": "b_h"}, "c": packed}


def test_a_materials_name_may_end_in_a_maps_word():
    write({"rusty": C, "rusty_normal": N, "rusty_metal": C, "rusty_metal_roughness": R})
    wanted = {"normal": "rusty_normal"}, {"roughness": "rusty_metal_roughness"}
    assert found() == dict(zip(["rusty", "rusty_metal"], wanted, strict=True))


def test_sizes_keep_their_own_maps_and_colour_variants_share_theirs():
    write({"diff_1k": C, "diff_2k": C, "nor_gl_1k": N, "nor_gl_2k": N, "ao_4k": AO}, "a_{}")
    write({"COL_VAR1": C, "COL_VAR2": C, "NRM": N}, "B_{}_3K")
    assert found() == {
        **{f"a_diff_{k}": {"normal": f"a_nor_gl_{k}", "ao": "a_ao_4k"} for k in ("1k", "2k")},
        **{f"B_COL_VAR{n}_3K": {"normal": "B_NRM_3K"} for n in (1, 2)},
    }
    assert len({photo.name for photo in find_photos([Path("set")])}) == 4


def test_a_set_keeps_its_maps_when_its_tile_is_written_beside_it(cli):
    _, pattern, files, _ = SCHEMES["Unreal"]
    write(files, pattern)
    before = found()["T_Rock_D"]
    assert cli("tile", "set/T_Rock_D.png", "--format", "godot", "-o", "set/T_Rock.png").status == 0
    assert found()["T_Rock_D"] == before
    assert found()["T_Rock"]["normal"] == "T_Rock_normal"


def test_a_map_that_is_not_what_its_set_calls_it_is_named_and_is_no_photo():
    write({"a_BaseColor": C, "a_Normal": gravel(SIDE)})
    (photo,) = find_photos([Path("set")])
    assert photo.unused == {Path("set/a_Normal.png"): "it holds no tangent-space normals"}


def test_two_channel_normals_a_small_constant_and_a_blank_opacity_are_understood():
    write({"color": C[:32], "normal": N[:32] * np.uint8([1, 1, 0]), "metallic": ZERO[:4, :4] + 255})
    write({"opacity": ZERO[:32] + 255})
    maps = read_material("set").maps
    assert np.abs(maps["normal"].astype(int) - N[:32]).max() <= 2
    assert (maps["metallic"].min(), "opacity" in maps) == (255, False)


@pytest.mark.parametrize("red", [ZERO + 255, N[..., 1]])
def test_dxt5nm_normals_are_unswizzled(red):
    write({"a_d": C, "a_n": (red, N[..., 1], N[..., 1], N[..., 0])})
    assert np.abs(read_material("set").maps["normal"].astype(int) - N).max() <= 2


@pytest.mark.parametrize(
    ("name", "pixels", "is_a_photo_too"),
    [
        ("NormalMap", N, False),
        ("rock_normal_v3", N, False),
        ("stone_height", H, False),
        ("Image_1", N, False),
        ("rock_hoehe", H, True),
    ],
)
def test_a_neighbour_that_looks_like_a_map_is_named_whatever_its_name(name, pixels, is_a_photo_too):
    write({"rock": C, name: pixels, "rock2": gravel(SIDE), "rock_red": C[..., ::-1]})
    (photo,) = find_photos([Path("set/rock.png")])
    assert ([path.stem for path in photo.unused], len(photo.maps)) == ([name], 1)
    assert (name in found()) == is_a_photo_too


def test_a_map_that_was_tiled_by_itself_is_not_the_tiles():
    write({"rock_tile": C, "rock_normal_tile": N})
    assert found()["rock_tile"] == {}


def test_a_folder_gives_its_only_subfolder_or_names_them():
    write({"a_diff_1k": C, "a_nor_gl_1k": N})
    assert list(read_material(".").maps) == ["color", "normal"]
    Path("more").mkdir()
    save("more/b.png", C)
    with pytest.raises(TexgenError, match="name one of its folders: more, set"):
        read_material(".")


@given(
    st.from_regex(r"[A-Za-z][a-z0-9 ]{0,6}[a-z]", fullmatch=True),
    st.sampled_from([(w, layout) for layout in LAYOUTS for w in layout.words.split()]),
    st.sampled_from("_- ."),
    st.sampled_from([str.lower, str.upper, str.title]),
    st.sampled_from(["", "_4K", "_2048"]),
)
def test_any_word_is_read_in_any_spelling(name, entry, separator, case, size):
    word, layout = entry
    stem = name + separator + case(word).replace("_", separator) + size
    assert (name.lower(), size[1:].lower(), layout) in [
        (each.set, each.size, each.layout) for each in readings(stem)
    ]
