"""What happens while a worker runs. bpy has no event loop, so these take the steps themselves."""

import time

import bpy
import pytest
from scenes import finish, generate, node, of_type


@pytest.fixture
def start(addon):
    def started(size="128"):
        work = addon("textures.generating").generate
        task = addon("tasks").Task("texture", lambda own: work(bpy.context, own, {"size": size}))
        assert task.step()
        return task

    return started


def assert_left_nothing(task, workers=None):
    if workers is not None:
        assert [worker.poll() is not None for worker in workers] == [True]
    assert not task.folder.exists()
    assert not [image for image in bpy.data.images if image.packed_file]


def test_it_reports_progress_and_can_be_cancelled(start, workers):
    task = start("2048")
    while task.share == 0:
        assert task.step()
        time.sleep(0.01)
    assert task.label in ("Drawing", "Deriving maps")
    assert not bpy.ops.texgen.generate_texture.poll()
    bpy.ops.texgen.cancel(lane="texture")
    assert (task.step(), task.message) == (False, "Cancelled.")
    assert_left_nothing(task, workers)
    assert bpy.ops.texgen.generate_texture.poll()


def test_a_dead_worker_gets_a_plain_message(start, workers):
    task = start()
    workers[0].kill()
    assert finish(task).message.startswith("The worker process stopped unexpectedly")
    assert_left_nothing(task, workers)


def test_a_worker_stops_by_itself_when_blender_is_gone(start, workers):
    task = start("2048")
    workers[0].stdin.close()
    assert workers[0].wait() != 0
    assert finish(task).outcome == "ERROR"


def test_a_deleted_object_gets_a_plain_message(start):
    task = start()
    bpy.ops.object.delete()
    assert finish(task).message == "Cube was deleted, so the texture was not applied."
    assert_left_nothing(task)


def test_another_file_gets_a_plain_message(start, workers):
    task = start()
    bpy.ops.wm.read_homefile()
    assert finish(task).message == "Stopped: another file was opened."
    assert_left_nothing(task, workers)


def test_it_follows_its_object_through_an_undo_a_new_name_and_another_selection(start):
    bpy.ops.ed.undo_push()
    bpy.context.object.location.x = 1
    bpy.ops.ed.undo_push()
    task = start()
    bpy.ops.ed.undo()
    bpy.data.objects["Cube"].name = "Wall"
    bpy.ops.mesh.primitive_plane_add()
    assert finish(task).outcome == "INFO"
    assert bpy.context.object.active_material is None
    assert node("color", bpy.data.objects["Wall"].active_material).image


def test_another_material_in_the_slot_is_left_alone(start):
    task = start()
    bpy.context.object.active_material = bpy.context.object.active_material.copy()
    assert "material was changed" in finish(task).message
    assert not of_type("GROUP")


def test_a_button_press_runs_to_the_end_in_the_background():
    assert bpy.ops.texgen.generate_texture("INVOKE_DEFAULT", size="64") == {"FINISHED"}
    assert generate(size="64").texgen_texture.size == "64"
