"""Muon (Jordan et al. 2024): momentum whose every direction is given the same length.

torch has one, but only for matrices and only in bfloat16, which most laptops emulate slowly.
"""

from typing import Any

import torch
from torch import Tensor

DECAY = 0.05  # of the weights, for each unit of learning rate
ROUNDS = 4
QUINTIC = 3.4445, -4.775, 2.0315  # the paper's: steep at 0, so that few rounds are needed


class Muon(torch.optim.Optimizer):
    def __init__(self, groups: list[dict[str, Any]], momentum: float, bfloat16: bool) -> None:
        super().__init__(groups, {"lr": 0.0, "momentum": momentum})
        self._type = torch.bfloat16 if bfloat16 else torch.float32

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        rate, momentum = (self.param_groups[0][key] for key in ("lr", "momentum"))
        for kernel in self.param_groups[0]["params"]:
            if not (state := self.state[kernel]):
                state["mean"] = torch.zeros_like(kernel)
            ahead = kernel.grad.lerp(state["mean"].lerp_(kernel.grad, 1 - momentum), momentum)
            rows = _orthogonal(ahead.flatten(1).to(self._type))
            # This makes a step about as long as Adam's at the same rate.
            length = 0.2 * max(rows.shape) ** 0.5
            kernel.mul_(1 - rate * DECAY).add_(rows.reshape(kernel.shape), alpha=-rate * length)


def _orthogonal(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    a, b, c = QUINTIC
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(ROUNDS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
