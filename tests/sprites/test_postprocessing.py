import numpy as np
import pytest
from figures import robot, smooth, sword
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from texgen.image.palettes import distinct_colours
from texgen.sprites.perceptual_hash import PerceptualHashes
from texgen.sprites.postprocessing import add_outline, clean_alpha, quantise_sprite

SEEDS = st.integers(0, 10**6)


def noisy(seed):
    noise = np.random.default_rng(seed).normal(0, [12, 12, 12, 55], (32, 32, 4))
    return (robot(seed) + noise).clip(0, 255).astype(np.uint8)


@given(SEEDS)
def test_pixel_art_gets_hard_alpha_no_specks_and_no_hidden_colour(seed):
    (sprite,) = clean_alpha(noisy(seed)[None], is_smooth=False, symmetry=False)
    parts = ndimage.label(sprite[..., 3], np.ones((3, 3)))[0]
    assert set(np.unique(sprite[..., 3])) == {0, 255}
    assert np.bincount(parts.ravel()).min() > 2
    assert not sprite[sprite[..., 3] == 0].any()
    assert np.mean(sprite[..., 3] == robot(seed)[..., 3]) > 0.97


def test_smooth_art_keeps_soft_edges_and_loses_loose_haze():
    sprite = smooth(robot(0), 64)
    sprite[1, 1] = 90
    (clean,) = clean_alpha(sprite[None], is_smooth=True, symmetry=False)
    assert len(np.unique(clean[..., 3])) > 8
    assert not clean[1, 1].any()


@given(SEEDS, st.integers(1, 12))
def test_a_sprite_gets_few_colours_all_from_the_palette(seed, most):
    palette = np.random.default_rng(seed).integers(256, size=(20, 3), dtype=np.uint8)
    sprite = quantise_sprite(clean_alpha(noisy(seed)[None], False, False)[0], palette, most)
    used = distinct_colours(sprite[sprite[..., 3] > 0, :3])
    assert len(used) <= most
    assert {*map(bytes, used)} <= {*map(bytes, palette)}


@given(SEEDS)
def test_a_sprite_that_is_clean_already_stays_as_it_is(seed):
    sprite = robot(seed)
    palette = distinct_colours(sprite.reshape(-1, 4)[:, :3])
    assert np.array_equal(
        quantise_sprite(clean_alpha(sprite[None], False, False)[0], palette, 8), sprite
    )
    assert np.array_equal(add_outline(sprite, np.uint8([20, 12, 28])), sprite)


def test_an_outline_closes_even_at_the_canvas_edge():
    sprite = np.zeros((8, 8, 4), np.uint8)
    sprite[3:, 2:6] = 255
    lined = add_outline(sprite, np.uint8([1, 2, 3]))
    solid = lined[..., 3] > 0
    assert (lined[solid & ~ndimage.binary_erosion(solid)] == [1, 2, 3, 255]).all()
    assert (lined[3:7, 2:6] == 255).all()


@pytest.mark.parametrize("width", [32, 35])
def test_symmetry_is_exact_and_about_the_sprites_own_middle(width):
    sprites = np.pad([sword(0), np.roll(robot(1), 3, 1)], ((0, 0), (0, 0), (0, width - 32), (0, 0)))
    mirrored = clean_alpha(sprites, is_smooth=False, symmetry=True)
    assert np.array_equal(mirrored, mirrored[:, :, ::-1])
    assert mirrored[1, ..., 3].sum() == pytest.approx(sprites[1, ..., 3].sum(), rel=0.1)


@pytest.mark.parametrize(
    "change",
    [
        lambda s: s,
        lambda s: np.roll(s, (-2, 1), (1, 2)),
        lambda s: s[:, :, ::-1],
        lambda s: s[..., [1, 2, 0, 3]],
    ],
    ids=["same", "moved", "mirrored", "recoloured"],
)
def test_stored_hashes_detect_a_copy_and_pass_what_is_new(change):
    swords, robots = (np.stack([kind(i) for i in range(20)]) for kind in (sword, robot))
    prints = PerceptualHashes.from_text(PerceptualHashes.of(swords).to_text(), 20, 32 * 32)
    assert prints.copied_by(change(swords), np.zeros(20)).all()
    assert not prints.copied_by(change(robots), np.zeros(20)).any()
