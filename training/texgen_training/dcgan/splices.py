"""A generator's table of splices, which says where each upper part goes. See planning.py."""

import numpy as np
import torch
from torch import Tensor

from texgen_export.graph import Value, op
from texgen_export.layers import Exportable, table, weights

PARTNERS = 5  # upper parts for each lower one: more is more varied, and fits worse
DONORS = 8  # sprites whose ramp a splice may wear


class Splices(Exportable):
    """PARTNERS splices for each of n sprites, in which it is the lower part and does not move.

    Vectors are (down, right), in pixels.
    """

    lowers: Tensor  # (n,): each sprite, or one that stands in for it where it has no close kin
    partners: Tensor  # (n * PARTNERS,): the sprites that give the upper part
    shifts: Tensor  # (n * PARTNERS, 2) of that part
    cuts: Tensor  # (n * PARTNERS,): the cut's position along the axis
    donors: Tensor  # (n * PARTNERS, DONORS)
    axes: Tensor  # (n, 2), of unit length, towards the lower part
    head_rows: Tensor  # (n, frames): the row that shifts and cuts count from, which bobs with it
    headrooms: Tensor  # (n, frames): the empty rows above it, past which it is not lifted

    def __init__(self, tables: dict[str, Tensor]) -> None:
        super().__init__()
        for name, each in tables.items():
            self.register_buffer(name, each.clone())

    def forward(self, upper: Tensor, splice: Tensor, frame: Tensor) -> tuple[Tensor, Tensor]:
        """The partners' (n, 4, h, w) frames, moved into place; and (n, 1, h, w) past the cut."""
        lower, partner, size = splice // PARTNERS, self.partners[splice], upper.shape[2:]
        row, (down, right) = self.head_rows[lower, frame], self.shifts[splice].T
        down = (down + row - self.head_rows[partner, frame]).maximum(
            -self.headrooms[partner, frame]
        )
        rows, columns = (
            (_shift_grid(side).to(move.device) == move[:, None, None, None]).float()
            for move, side in zip((down, right), size, strict=True)
        )
        along = self.axes[lower] @ pixel_grid(*size).to(upper.device)
        distance = along - (self.cuts[splice] + row)[:, None]
        return rows @ upper @ columns.mT, distance.view(-1, 1, *size)

    def to_onnx(
        self, upper: Value, splice: Value, frame: Value, size: tuple[int, ...]
    ) -> tuple[Value, Value]:
        def at_frame(values: Tensor, sprite: Value) -> Value:
            return weights(values.flatten()).take(sprite * values.shape[1] + frame)

        lower, partner = splice // PARTNERS, table(self.partners).take(splice)
        row = at_frame(self.head_rows, lower)
        down, right = (weights(each).take(splice) for each in self.shifts.T)
        down = down + row - at_frame(self.head_rows, partner)
        down = op("Max", down, at_frame(-self.headrooms, partner))
        rows, columns = (
            op("Equal", weights(_shift_grid(side)), move.unsqueeze(1, 2, 3)).to_float()
            for move, side in zip((down, right), size, strict=True)
        )
        along = weights(self.axes).take(lower) @ weights(pixel_grid(*size))
        distance = along - (weights(self.cuts).take(splice) + row).unsqueeze(1)
        return rows @ upper @ columns.transpose(0, 1, 3, 2), distance.reshape(-1, 1, *size)


def _shift_grid(side: int) -> Tensor:
    """(side, side): how far each column's pixel must move to reach each row's."""
    return (torch.arange(side)[:, None] - torch.arange(side)).float()


def pixel_grid(height: int, width: int) -> Tensor:
    """(2, h * w) coordinates."""
    return torch.tensor(np.indices((height, width), np.float32)).flatten(1)
