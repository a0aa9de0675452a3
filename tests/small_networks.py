"""Narrow networks and small previews, for tests of what lies around a network."""

from dataclasses import replace

from texgen_training.dcgan import learner as dcgan
from texgen_training.pix2pix import learner as pix2pix
from texgen_training.pix2pix_maps import data as maps_data
from texgen_training.pix2pix_maps import learner as maps
from texgen_training.sgan import learner as sgan
from texgen_training.sgan import losses

WIDEST = 16  # channels


def shrink(monkeypatch):
    for learner in (sgan, dcgan, pix2pix, maps):
        monkeypatch.setattr(learner, "choose_preset", _narrowed(learner.choose_preset))
    monkeypatch.setattr(sgan, "PREVIEW_SIDE", 128)
    monkeypatch.setattr(losses, "REFERENCE_PIXELS", 0)
    monkeypatch.setattr(maps, "PREVIEWED", 2)
    monkeypatch.setattr(maps_data, "POOL", 2)


def _narrowed(choose_preset):
    def choose(*arguments):
        preset = choose_preset(*arguments)
        lists = {k: v for k, v in vars(preset).items() if k.endswith("widths")}
        changes = {name: [min(width, WIDEST) for width in own] for name, own in lists.items()}
        changes |= {"crop": 64} if hasattr(preset, "crop") else {}
        return replace(preset, batch=2, **changes)

    return choose
