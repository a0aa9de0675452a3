"""What an SGAN learns of a paving, and what its checkpoint keeps of the stones.

Of irregular stones it learns the distance-to-joint field, and so invents their shapes. Courses and
lattices are drawn more exactly from measurements, so there it learns how the colours are arranged.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from texgen.textures.exemplar import Exemplar
from texgen.textures.preprocessing import Preprocessed
from texgen.textures.quilting import SEARCH_SIDE
from texgen.textures.stones.bond import Courses, Irregular, Repeat
from texgen.textures.stones.fields import colour_field, distance_field, field_zoom
from texgen.textures.stones.paving import Paving, find_stones, measure_paving

from ..checkpoint import prefixed, under

BONDS = {"courses": Courses, "irregular": Irregular, "repeat": Repeat}


@dataclass(frozen=True)
class Stonework:
    """zoom: pixels of the paving in a sample of the field that the generator draws."""

    paving: Paving
    zoom: float

    def state(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        paving = self.paving
        kind = next(name for name, bond in BONDS.items() if isinstance(paving.bond, bond))
        plain = {"depths": paving.depths, "joint_width": paving.joint_width}
        tensors = prefixed("paving", _arrays(paving)) | prefixed("bond", _arrays(paving.bond))
        return {"zoom": self.zoom, "bond": kind, "paving": plain}, tensors

    @classmethod
    def restore(cls, facts: dict[str, Any], tensors: dict[str, Tensor]) -> Self:
        paving, bond = (
            {name: tensor.numpy() for name, tensor in under(tensors, part).items()}
            for part in ("paving", "bond")
        )
        fields = facts["paving"] | paving | {"bond": BONDS[facts["bond"]](**bond)}
        return cls(Paving(**fields), facts["zoom"])


def find_stonework(ready: Preprocessed) -> tuple[Exemplar, Stonework] | None:
    """The field to learn, and the stones. None unless all photos show stones that can be laid."""
    photos, found = [], []
    for number in range(len(ready.photos)):
        if not (stones := find_stones(ready, number)):
            return None
        photos.append(stones[0])
        found.append(stones[1])
    paving = measure_paving(photos, found)
    if not paving.bond:
        return None
    if isinstance(paving.bond, Irregular):
        field = distance_field(paving, found)
    else:
        field = colour_field(paving, found, photos)
    # With this cell, a sample of the field is a pixel of the generator.
    return replace(field, cell=SEARCH_SIDE), Stonework(paving, field_zoom(paving, found))


def _arrays(record: object) -> dict[str, Tensor]:
    return {k: torch.tensor(v) for k, v in vars(record).items() if isinstance(v, np.ndarray)}
