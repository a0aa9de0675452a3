"""The DCGAN's plans, tried on real frames so that nothing need be trained."""

from pathlib import Path

import numpy as np
import pytest
import torch
import villagers
from figures import armoury, robot

from texgen import Progress, SpriteSet
from texgen.sprites.casts.reading import read_cast
from texgen.sprites.sampler import Learned
from texgen_training.dcgan.data import as_batch
from texgen_training.dcgan.palettes import find_palettes
from texgen_training.dcgan.planning import plan_characters, plan_sprites
from texgen_training.dcgan.splices import PARTNERS


def planned(sprites):
    embeddings, learned = torch.ones(len(sprites.pixels), 1), Learned.of(sprites)
    return plan_sprites(sprites.pixels, sprites.labels, learned, embeddings, Progress())


def as_pixels(frames):
    pixels = torch.cat([frames[:, :3] / 2 + 0.5, frames[:, 3:]], 1).permute(0, 2, 3, 1)
    return (255 * pixels).round().byte().numpy()


def shows(pixels, colour):
    return (pixels == (*colour, 255)).all(-1)


def test_a_splice_takes_real_shares_from_two_sprites_of_one_class():
    art = armoury(10)
    sprites = SpriteSet.of(list(art.values()), [name.split("/")[0] for name in art])
    splices, every = planned(sprites)[1], torch.arange(20 * PARTNERS)
    lower, frames = every // PARTNERS, as_batch(torch.tensor(sprites.pixels), False)
    assert (splices.partners != lower).all()
    assert (sprites.labels[splices.partners] == sprites.labels[lower]).all()
    upper, distance = splices(frames[splices.partners], every, 0 * every)
    above = (upper[:, 3:] * (distance < 0)).sum((1, 2, 3))
    below = (frames[lower, 3:] * (distance > 0)).sum((1, 2, 3))
    assert 0.2 < (shares := above / (above + below)).min() < shares.max() < 0.75


def test_an_upper_part_is_moved_to_meet_the_lower():
    pixels = np.stack([robot(0), np.roll(robot(0), -2, 1)])
    art = SpriteSet.of([robot(i) for i in range(4)]).art
    splices = planned(SpriteSet(pixels, np.zeros(2, int), ["robot"], art))[1]
    assert splices.shifts[::PARTNERS].tolist() == [[0, 2], [0, -2]]


@pytest.mark.parametrize("is_smooth", [False, True])
def test_a_swap_takes_the_donors_hue_and_keeps_shading_and_other_colours(is_smooth):
    reds, blues = [[120, 20, 20], [220, 90, 90]], [[20, 40, 150], [110, 140, 240]]
    others = [[0, 0, 0], [250, 240, 60]]
    rgb = np.array([reds + others, blues + others], np.uint8)
    frames = np.pad(rgb, ((0, 0), (0, 0), (0, 1)), constant_values=255)[:, None, None]
    palettes = find_palettes(frames, list(rgb[:, :2]), is_smooth)
    smudged = as_batch(torch.tensor(frames[0]), False)
    smudged[:, :3] += 10 / 127.5
    dark, light, *rest = as_pixels(palettes(smudged, torch.tensor([0]), torch.tensor([1])))[
        0, 0, :, :3
    ]
    assert dark.argmax() == light.argmax() == 2
    assert (light > dark).all()
    assert np.array_equal(rest, np.minimum(np.add(others, 10 * is_smooth), 255))


def test_a_character_keeps_one_crown_on_one_face_and_body_in_every_frame():
    villagers.save_cast()
    cast = read_cast([Path("cast")])[0]
    real = cast.layout.frames(cast.pixels)
    splices, every = plan_characters(real, cast.labels, cast.layout, False)[1], torch.arange(12)
    for splice, partner in enumerate(splices.partners.tolist()):
        lower = splice // PARTNERS
        frames = as_batch(torch.tensor(real[partner]), False)
        upper, distance = splices(frames, torch.full((12,), splice), every)
        joined = np.where(distance[:, 0, ..., None] < 0, as_pixels(upper), real[lower])
        hat, own = villagers.colours(partner)["hat"], villagers.colours(lower)
        assert partner != lower
        assert not shows(joined, own["hat"]).any()
        assert np.array_equal(shows(joined, own["shirt"]), shows(real[lower], own["shirt"]))
        # The whole hat, which bobs as the body's own did.
        assert (shows(joined, hat).sum((1, 2)) == shows(real[partner], hat).sum((1, 2))).all()
        tops = shows(joined, hat).any(2).argmax(1) - shows(real[lower], own["hat"]).any(2).argmax(1)
        assert np.ptp(tops) == 0
