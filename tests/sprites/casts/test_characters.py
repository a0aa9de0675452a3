"""Both methods draw new characters that stay the same from every side and in every step."""

from dataclasses import replace

import numpy as np
import pytest
from figures import smooth
from villagers import INK, SIDES, SKINS, frames

from texgen import (
    CastEigen,
    CastMarkov,
    Finish,
    Markov,
    SheetLayout,
    SpriteSet,
    UsageError,
    generate_sprites,
    redraw_sprites,
)
from texgen.sprites.casts.anatomy import find_figures, grown
from texgen.sprites.casts.layout import Clip
from texgen.sprites.casts.measures import difference, flicker, redrawn

FRAMES = np.array([frames(number) for number in range(9)])
WALKS = [Clip.of(f"walk_{s}", [3 * i + n for n in (1, 0, 1, 2)]) for i, s in enumerate(SIDES)]
LAYOUT = SheetLayout(16, 24, 3, 5, [*range(12)], WALKS)
CAST = SpriteSet.of_cast(LAYOUT.sheets(FRAMES), LAYOUT)


def stack(sprites):
    return np.stack([each.pixels for each in sprites.frames])


def colours(pixels):
    return {tuple(each) for each in pixels[pixels[..., 3] > 0, :3].tolist()}


@pytest.fixture(scope="module", params=[CastMarkov, CastEigen])
def drawn(request):
    sampler = request.param(CAST)
    sprites = generate_sprites(sampler, 8, seed=1)
    return sampler, sprites, LAYOUT.frames(stack(sprites))


def test_the_neck_is_tracked_as_the_head_bobs_and_the_skin_is_found():
    for number, figure in enumerate(find_figures(FRAMES, LAYOUT)):
        assert figure.necks.tolist() == [13, 12, 13] * 4
        assert figure.face_height == 5
        assert figure.colours[figure.skin].tolist() == [list(SKINS[number % 3])]


def test_the_measures_tell_a_recolouring_and_a_flickering_sheet():
    recoloured, blinking = FRAMES[0][..., [2, 0, 1, 3]], FRAMES[0].copy()
    assert difference(recoloured, FRAMES[:1]) > 0.5
    assert redrawn(recoloured, FRAMES[:2]) == pytest.approx([0, 0.3], abs=0.15)
    assert redrawn(recoloured, FRAMES[:1]) == 0
    blinking[::3] = recoloured[::3]
    assert flicker(FRAMES[0], LAYOUT.cycles)[1] == 0
    assert min(flicker(blinking, LAYOUT.cycles)) > 0.3


def test_they_are_new_and_flicker_no_more_than_the_artists(drawn):
    assert min(difference(each, FRAMES).min() for each in drawn[2]) >= 0.1
    # The villagers are much alike, so the yardstick is how far each is from the others.
    apart = np.median([np.sort(redrawn(each, FRAMES))[1] for each in FRAMES])
    assert min(redrawn(each, FRAMES).min() for each in drawn[2]) >= max(0.03, apart / 2)
    ours, artists = ([flicker(f, LAYOUT.cycles) for f in each] for each in (drawn[2], FRAMES))
    assert (np.mean(ours, 0) <= np.mean(artists, 0)).all()
    assert not stack(drawn[1])[:, 96:].any()


def test_head_and_clothes_are_the_same_in_every_step_and_from_every_side(drawn):
    for own in drawn[2]:
        for first in range(0, 12, 3):
            assert np.array_equal(own[first, 1:17], own[first + 1, :16])
            assert np.array_equal(own[first + 2, 1:17], own[first + 1, :16])
        assert np.array_equal(own[3:6], own[6:9, :, ::-1])
        assert np.array_equal(own[1, :6], own[10, :6])
        assert colours(own[10]) <= colours(own[1]) == colours(own[4])


def test_hands_have_the_faces_skin_and_the_outline_is_closed(drawn):
    for own in drawn[2]:
        (skin,) = colours(own) & set(SKINS)
        assert skin in colours(own[1, 7:12]) & colours(own[1, 15:17])
        assert colours(own[grown(own[..., 3] == 0)]) == {INK}


def test_a_name_draws_its_character_again_and_like_keeps_its_face(drawn):
    sampler, sprites, own = drawn
    first = sprites.frames[0]
    assert np.array_equal(stack(redraw_sprites(sampler, [first.name]))[0], first.pixels)
    for alike in LAYOUT.frames(stack(generate_sprites(sampler, 3, like=first.name))):
        assert np.array_equal(alike[1, 7:11, 5:11], own[0, 1, 7:11, 5:11])


def test_a_palette_holds_for_a_whole_sheet_and_an_outline_stays_in_its_cell(drawn):
    sampler, sprites, _ = drawn
    palette = np.uint8([[0, 0, 0], [90, 90, 90], [170, 170, 170], [255, 255, 255]])
    sheet = stack(redraw_sprites(sampler, [sprites.frames[0].name], Finish(palette, 3, True)))[0]
    assert len(colours(sheet)) <= 3
    assert colours(sheet) <= set(map(tuple, palette.tolist()))
    assert not sheet[96:].any()


def test_classes_lend_each_other_no_parts():
    tagged = FRAMES.copy()
    tagged[5:, ..., :3] = np.where(tagged[5:, ..., 3:], tagged[5:, ..., 1:2], 0)
    cast = SpriteSet.of_cast(LAYOUT.sheets(tagged), LAYOUT, ["folk"] * 5 + ["ghost"] * 4)
    ghosts = stack(generate_sprites(CastMarkov(cast), 3, classes=["ghost"]))
    assert np.ptp(ghosts[..., :3], axis=3).max() == 0


@pytest.mark.parametrize("method", [CastMarkov, CastEigen])
@pytest.mark.parametrize("kind", ["smooth", "silhouettes", "one row"])
def test_casts_with_no_pixel_art_faces_or_directions_still_give_whole_sheets(method, kind):
    layout, own = LAYOUT, FRAMES[:4]
    if kind == "smooth":
        layout = replace(LAYOUT, cell_width=32, cell_height=32)
        own = np.array([[smooth(frame, 32) for frame in each] for each in own])
    elif kind == "silhouettes":
        own = own * np.uint8([0, 0, 0, 1])
    else:
        layout, own = SheetLayout(16, 24, 3, 1, [0, 1, 2], []), own[:, 3:6]
    cast = SpriteSet.of_cast(layout.sheets(own), layout)
    sprites = layout.frames(stack(redraw_sprites(method(cast), ["1", "2"])))
    areas, theirs = ((each[..., 3] > 0).sum((2, 3)) for each in (sprites, own))
    assert 0.9 * theirs.min() < areas.min() <= areas.max() < 1.1 * theirs.max()


def test_the_methods_for_single_sprites_name_the_one_for_sheets():
    with pytest.raises(UsageError, match="CastMarkov"):
        Markov(CAST)
