from pathlib import Path

import numpy as np
import pytest
from figures import grid, rgba, save_frames
from PIL import Image
from puppet import INK, RAMPS, on_paper, pose, save_poses
from scipy import ndimage

from texgen import Progress, TexgenError
from texgen.image.resampling import enlarged
from texgen.painting.key_frames import Drawing, KeyFrames
from texgen.painting.previews import as_painted
from texgen.painting.reading import read_key_frames

POSES = [pose(seed) for seed in range(6)]


def read(folder):
    return read_key_frames(folder)[0]


def named(pictures):
    return {f"run_{i}": each for i, each in enumerate(pictures)}


def close(pixels):
    return pixels[ndimage.find_objects((pixels[..., 3] > 0) * 1)[0]]


def assert_learns_the_poses(frames):
    assert frames.character.is_crisp
    assert len(frames.paint) == len(POSES)
    for lines, paint, drawn in zip(frames.lines, frames.paint, POSES, strict=True):
        assert np.array_equal(lines[..., 0], close(drawn["lines"])[..., 3])
        assert np.array_equal(as_painted(paint, frames.character), close(drawn["painted"]))


def test_folders_are_paired_by_name_whatever_the_case_type_or_layer_word():
    for i, drawn in enumerate(POSES):
        save_frames({f"Run {i}_lines": on_paper(drawn["lines"])}, "art/Lines")
        Path("art/painted").mkdir(exist_ok=True)
        Image.fromarray(drawn["painted"]).save(f"art/painted/run {i}.TGA")
    Path("art/painted/.DS_Store").write_bytes(b"x")
    assert_learns_the_poses(read("art"))


@pytest.mark.parametrize(
    "saved",
    [
        lambda drawn: drawn["painted"],
        lambda drawn: enlarged(drawn["painted"], 3),
        lambda drawn: on_paper(drawn["painted"], (255, 0, 255)),
        lambda drawn: np.hstack([drawn["lines"], drawn["painted"]]),
        lambda drawn: on_paper(np.hstack([drawn["painted"], drawn["lines"]])),
    ],
    ids=["finished", "enlarged", "on magenta", "A|B", "B|A on white"],
)
def test_frames_teach_the_same_however_they_come(saved):
    save_frames(named(map(saved, POSES)), "art")
    frames = read("art")
    assert_learns_the_poses(frames)


def test_a_sheet_is_learned_as_its_frames():
    save_frames({"run": grid([each["painted"] for each in POSES], 6)}, "art")
    assert sorted(p.shape for p in read("art").lines) == sorted(
        (*close(each["painted"]).shape[:2], 1) for each in POSES
    )


def test_frames_that_touch_in_a_strip_are_parted():
    save_frames({"run": np.hstack([each["painted"][:, 22:54] for each in POSES * 2])}, "art")
    assert [max(p.shape[1] for p in read("art").lines), len(read("art").lines)] == [32, 6]


def test_art_with_no_outline_gets_its_edges_for_lines():
    frames = KeyFrames.of_finished([each["regions"] for each in POSES])
    drawn = close(POSES[0]["lines"])[..., 3] > 0
    assert ndimage.binary_dilation(drawn)[frames.lines[0][..., 0] > 0].all()
    assert not frames.character.shows_lines


def test_a_strip_of_two_finished_frames_is_no_pair():
    save_frames(named(np.hstack([each["painted"]] * 2) for each in POSES), "art")
    assert len(read("art").character.paints["painted"]) > 15


def test_a_map_of_areas_beside_a_photo_is_learned_as_a_picture():
    rng = np.random.default_rng(0)
    maps = [enlarged(rng.integers(0, 3, (4, 4, 3)) * 120, 16) for _ in range(4)]
    photos = [(255 - each) * 0.8 + rng.uniform(0, 40, each.shape) for each in maps]
    save_frames(
        named(np.hstack(pair).astype("u1") for pair in zip(photos, maps, strict=True)), "art"
    )
    frames = read("art")
    assert (frames.character.channels, frames.character.paints) == (3, {})
    assert np.array_equal(255 - frames.lines[0], maps[0])


def test_derived_regions_are_the_ramps_that_the_artist_used():
    character = KeyFrames.of_finished([each["painted"] for each in POSES]).character
    region_of = {colour: name for name, ramp in RAMPS.items() for colour in ramp}
    painted, regions = (character.colours(n)[2:, :3].tolist() for n in ("painted", "regions"))
    assert [region_of[tuple(c)] for c in painted] == [region_of[tuple(c)] for c in regions]
    assert len({*map(tuple, regions)}) <= len(RAMPS) + 2
    assert character.under_lines == {"painted": bytes([*INK, 255]).hex()}


def test_gradients_are_smooth_art_and_soft_edges_are_not():
    smooth = [pose(seed, is_smooth=True) for seed in range(4)]
    assert not KeyFrames.of_finished([each["painted"] for each in smooth]).character.paints

    def soft(pixels):
        return np.array(Image.fromarray(pixels).reduce(2))

    cels = [pose(seed, zoom=6) for seed in range(4)]
    frames = KeyFrames.of(
        [Drawing(soft(c["lines"]), {"painted": soft(c["painted"])}) for c in cels]
    )
    assert not frames.character.is_crisp
    assert 15 <= frames.character.planes - 2 <= 24


def test_every_unpaired_or_mismatched_file_is_named(cli):
    art = save_poses(Path("art"), range(6), ["lines", "regions", "shading"])
    (art / "lines/run_1.png").unlink()
    (art / "shading/run_2.png").unlink()
    save_frames({"run_3": rgba(art / "regions/run_3.png")[:70]}, art / "regions")
    result = cli("train", "pix2pix", art)
    (line,) = result.error
    assert result.status == 1
    assert f"{Path('art/regions/run_1.png')} has no lines" in line
    assert f"{Path('art/lines/run_2.png')} has no shading" in line
    assert "run_3.png is 80x70, but its lines are 80x80" in line
    assert not Path("pix2pix.run").exists()


def test_lines_that_wait_for_paint_are_named_and_left_out():
    save_poses(save_poses(Path("art"), range(6)), [7], ["lines"])
    progress, notes = Progress(), []
    progress.note = notes.append
    assert_learns_the_poses(read_key_frames("art", progress)[0])
    assert "run_7.png" in notes[0]


def test_copies_of_a_frame_count_once():
    save_frames(named([POSES[0]["painted"], np.roll(POSES[0]["painted"], 3, 1)] * 2), "art")
    with pytest.raises(TexgenError, match=r"at least 3 frames .* 1 was found"):
        read("art")


@pytest.mark.parametrize("layers", [["lines"], ["regions", "shading"]])
def test_half_a_set_is_refused(layers):
    with pytest.raises(TexgenError, match="it needs lines, and one of"):
        read(save_poses(Path("art"), range(4), layers))


def test_frames_with_nothing_drawn_are_refused():
    save_frames(named(np.zeros((4, 32, 32, 4), np.uint8)), "art")
    with pytest.raises(TexgenError, match="show no lines"):
        read("art")
