"""The asset library. scripts/try_addon_window.py drags from a real Asset Browser."""

import shutil
import sys
from pathlib import Path

import bpy
import pytest
from scenes import MODULE, ROOT, node


def listed():
    return [each.path for each in bpy.context.preferences.filepaths.asset_libraries]


@pytest.fixture
def published(addon, preferences):
    """With one learned material -> the library's .blend."""
    Path("mine").mkdir()
    shutil.copy(ROOT / "texgen/models/materials/sand.onnx", "mine/my dune.onnx")
    preferences.library = str(Path("mine").resolve())
    addon("assets.publishing").publish()
    yield str(Path(listed()[-1], "materials.blend"))
    addon("assets.publishing").withdraw()


def drop(blend, name, link=False):
    """As the Asset Browser does it, onto the active object's last slot."""
    with bpy.data.libraries.load(blend, link=link, assets_only=True) as (_, wanted):
        wanted.materials = [name]
    materials = bpy.context.object.data.materials
    materials.append(wanted.materials[0])
    assert bpy.ops.texgen.fill_assets() == {"FINISHED"}
    return materials[-1]


def test_every_material_is_an_asset_in_a_catalogue_with_its_thumbnail(addon, published):
    with bpy.data.libraries.load(published, assets_only=True) as (held, wanted):
        wanted.materials = held.materials
    lines = Path(published).with_name("blender_assets.cats.txt").read_text().splitlines()[1:]
    catalogues = dict(line.split(":")[:2] for line in lines)
    found = {each["texgen_asset"]: each for each in wanted.materials}
    assert found.keys() == addon("library").materials().keys()
    assert catalogues[found.pop("learned/my dune").asset_data.catalog_id] == "texgen/Learned"
    for material in found.values():
        assert catalogues[material.asset_data.catalog_id] != "texgen/Other"
        assert len(set(material.preview.image_pixels[:])) > 100


def test_a_dropped_asset_becomes_the_real_material_once_whether_linked_or_appended(published):
    bpy.context.scene.texgen_texture.size = "64"  # which is for the panel's next material
    made = drop(published, "My Dune", link=True)
    assert node("color", made).image.size[:] == (1024, 1024)
    assert (made.texgen_texture.material, made.library) == ("learned/my dune", None)
    assert not made.asset_data
    assert "texgen material" not in bpy.data.materials["Material"].node_tree.nodes
    images = len(bpy.data.images)
    bpy.ops.mesh.primitive_plane_add()
    assert drop(published, "My Dune") == made
    assert len(bpy.data.images) == images


def test_an_asset_whose_model_is_gone_says_so_once(published):
    shutil.rmtree("mine")
    with pytest.raises(RuntimeError, match="not on this computer"):
        drop(published, "My Dune")
    assert bpy.ops.texgen.fill_assets() == {"FINISHED"}


def test_the_preferences_list_it_once_and_only_while_it_is_wanted(addon, preferences, published):
    publish, (*others, own) = addon("assets.publishing").publish, listed()
    publish()
    assert listed() == [*others, own]
    preferences.lists_assets = False
    publish()
    assert listed() == others


def test_disabling_leaves_the_preferences_as_they_were(addon):
    before = listed()
    addon("assets.publishing").publish()
    assert listed() != before
    sys.modules[MODULE].unregister()
    after = listed()
    sys.modules[MODULE].register()
    assert after == before
