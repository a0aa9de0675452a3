"""What holds for every method of drawing, and what is particular to each."""

from itertools import combinations

import numpy as np
import pytest
from figures import armoury, robot, smooth

from texgen import Eigen, Markov, ModelDrawer, Progress, SpriteSet, generate_sprites, redraw_sprites
from texgen.sprites.eigen import principal_components

ART = armoury()
SET = SpriteSet.of(list(ART.values()), [name.split("/")[0] for name in ART])


@pytest.fixture(params=["dcgan", Eigen, Markov])
def generator(request):
    if request.param == "dcgan":
        return ModelDrawer(request.getfixturevalue("sprite_model").model)
    return request.param(SET)


def stack(sprites):
    return np.stack([frame.pixels for frame in sprites.frames])


def apart(these, those):
    """(n, m): the share of the pixels that either shows in which two sprites plainly differ."""
    these, those = these[:, None].astype(int), those[None].astype(int)
    shown = ((these[..., 3] > 0) | (those[..., 3] > 0)).sum((2, 3))
    return (np.abs(these - those).max(4) > 40).sum((2, 3)) / shown


def test_sprites_are_new_differ_and_have_the_shape_of_their_class(generator):
    sprites = generate_sprites(generator, 16, seed=3)
    drawn = stack(sprites)
    assert apart(drawn, SET.pixels).min() > 0.03
    assert min(apart(drawn, drawn)[pair] for pair in combinations(range(16), 2)) > 0.03
    solid, theirs = drawn[:, None, ..., 3] > 0, SET.pixels[..., 3] > 0
    overlap = (solid & theirs).sum((2, 3)) / (solid | theirs).sum((2, 3))
    assert overlap.max(1).min() > 0.65
    nearest = [SET.classes[label] for label in SET.labels[overlap.argmax(1)]]
    assert [frame.name.split("_")[0] for frame in sprites.frames] == nearest
    assert {*nearest} == {"robot", "sword"}
    assert {bytes(c).hex() for c in drawn[drawn[..., 3] > 0, :3]} <= {*SET.art.palette}


def test_a_seed_repeats_and_a_name_alone_draws_its_sprite_again(generator):
    first, again, other = (generate_sprites(generator, 6, seed) for seed in (1, 1, 2))
    assert np.array_equal(stack(first), stack(again))
    assert not {f.name for f in first.frames} & {f.name for f in other.frames}
    child = generate_sprites(generator, 1, like=first.frames[0].name).frames[0]
    for frame in (*first.frames[::5], child):
        (redrawn,) = redraw_sprites(generator, [frame.name]).frames
        assert redrawn.name == frame.name
        assert np.array_equal(redrawn.pixels, frame.pixels)


def test_like_stays_nearer_to_its_sprite_than_the_class_does(generator):
    robots = generate_sprites(generator, 8, classes=["robot"])
    parents = stack(robots)
    near = [
        apart(frame.pixels[None], stack(generate_sprites(generator, 4, like=frame.name))).mean()
        for frame in robots.frames[:4]
    ]
    assert 0 < np.mean(near) < 0.85 * apart(parents, parents).sum() / (8 * 7)


class Scripted:
    """Draws originals and newcomers by turns, and scores the originals highest."""

    noise, device, learned = 2, "cpu", Eigen(SpriteSet.of(SET.pixels[35:])).learned

    def __init__(self, newcomers):
        self.sprites = np.concatenate([SET.pixels[35:43], newcomers])

    def sample(self, noise, classes):
        chosen = (np.abs(noise[:, 0]) * 1000).astype(int) % len(self.sprites)
        return self.sprites[chosen], -chosen.astype(np.float32)


def test_the_best_scored_are_kept_but_for_copies_and_duplicates():
    robots = np.stack([robot(i) for i in range(4)])
    kept = stack(generate_sprites(Scripted(robots.repeat(2, 0)), 3, seed=1))
    assert np.array_equal(kept[..., 3], robots[:3, ..., 3])


def test_where_too_few_differ_duplicates_fill_up_and_the_user_is_told():
    notes, progress = [], Progress()
    progress.note = notes.append
    kept = stack(generate_sprites(Scripted(robot(0)[None].repeat(8, 0)), 5, progress=progress))
    assert (kept[..., 3] == robot(0)[..., 3]).all()
    assert notes[0].startswith("4 of the 5")


@pytest.mark.parametrize("method", [Eigen, Markov])
def test_grey_sprites_stay_grey_and_smooth_ones_smooth(method):
    grey = SET.pixels[..., [1, 1, 1, 3]]
    drawn = stack(generate_sprites(method(SpriteSet.of(grey)), 8))
    assert np.ptp(drawn[..., :3], axis=3).max() == 0
    painted = SpriteSet.of([smooth(each, 40) for each in SET.pixels[:20]])
    for sprite in stack(generate_sprites(method(painted), 4)):
        assert len(np.unique(sprite[..., 3])) > 8
        assert len(np.unique(sprite.reshape(-1, 4)[:, :3], axis=0)) > 64


def test_more_components_rebuild_a_sprite_better_and_all_rebuild_it_whole():
    eigen = Eigen(SET)
    errors = [apart(eigen.rebuilt(eigen.weights[:1, :k]), SET.pixels[:1]) for k in (1, 10, 69)]
    assert errors[0] > errors[1] > errors[2] == 0
    assert eigen.explained.sum() == pytest.approx(1, abs=1e-3)
    assert (np.diff(eigen.explained) <= 1e-6).all()


@pytest.mark.parametrize("shape", [(12, 30), (30, 12), (60, 50)])
def test_principal_components_are_those_of_a_full_decomposition(shape):
    rows = np.random.default_rng(0).standard_normal(shape, np.float32)
    rows -= rows.mean(0)
    weights, axes = principal_components(rows, 4)
    left, sizes, right = np.linalg.svd(rows)
    assert np.allclose(weights @ axes, left[:, :4] * sizes[:4] @ right[:4], atol=1e-3)
    assert np.allclose(np.linalg.norm(weights, axis=0), sizes[:4], atol=1e-3)


def test_each_markov_pixel_was_seen_at_its_place_in_its_class():
    noise = np.random.default_rng(0).standard_normal((8, Markov.noise), np.float32)
    drawn = Markov(SET).sample(noise, np.ones(8, int))[0]
    seen_there = (drawn[:, None] == SET.pixels[SET.labels == 1]).all(4)
    assert seen_there.any(1).all()
    assert not seen_there.all((2, 3)).any()


@pytest.mark.parametrize("method", [Eigen, Markov])
def test_a_mixed_set_joins_no_unlike_things_and_names_those_that_are_alone(method):
    ball = (np.hypot(*(np.indices((32, 32)) - 15.5)) < 11)[..., None] * np.uint8([9, 250, 9, 255])
    sprites = [*SET.pixels[:6], *SET.pixels[-6:], ball]
    mixed = SpriteSet.of(sprites, files=[*"rrrrrrssssss", "ball.png"])
    sampler, notes, progress = method(mixed), [], Progress()
    progress.note = notes.append
    sampler.kin.note_unused(mixed.files, progress)
    assert notes == ["Left out as the only ones of their kind: ball.png."]
    kinds = np.array([*mixed.files])[sampler.kin.nearest]
    assert (kinds == kinds[:, :1]).all()
    drawn = stack(generate_sprites(sampler, 8))
    assert not (drawn == ball[16, 16]).all(3).any()
