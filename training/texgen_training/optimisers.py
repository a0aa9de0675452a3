"""From a loss to new weights: optimiser steps, learning-rate decay, gradient scaling, and Muon."""

from typing import Any

import torch
from torch import Tensor
from torch.optim import Optimizer

from .distributed import GradientAllReduce

MUON_WEIGHT_DECAY = 0.05  # for each unit of learning rate
NEWTON_SCHULZ_STEPS = 4  # more orthogonalises better, and more slowly
NEWTON_SCHULZ_COEFFICIENTS = 3.4445, -4.775, 2.0315  # Muon's: steep at 0, so few steps are needed


class Optimisers:
    """Those of one network, stepped as one. parts: each by its name in a checkpoint."""

    def __init__(self, network: str, **optimisers: Optimizer) -> None:
        self.parts = {f"{network}_{name}": each for name, each in optimisers.items()}
        groups = [group for each in optimisers.values() for group in each.param_groups]
        for group in groups:
            group["initial_lr"] = group["lr"]
        self._all_reduce = GradientAllReduce(w for group in groups for w in group["params"])

    def step(self, loss: Tensor, lr_scale: float = 1.0) -> None:
        """Backpropagate, average the gradients over the ranks, and update the weights."""
        for optimiser in self.parts.values():
            optimiser.zero_grad()
        self._all_reduce.backward(loss)
        for optimiser in self.parts.values():
            for group in optimiser.param_groups:
                group["lr"] = group["initial_lr"] * lr_scale
            optimiser.step()

    def reset(self) -> None:
        for optimiser in self.parts.values():
            optimiser.state.clear()


def inverse_sqrt_decay(step: int, steady_steps: int, warmup_steps: int = 1) -> float:
    """A factor for the learning rate: it rises to 1, holds, and then falls as 1 / √step."""
    return float(min(1.0, (step + 1) / warmup_steps, (steady_steps / (step + 1)) ** 0.5))


def scale_adversarial_gradient(adversarial: Tensor, reference: Tensor, weight: float) -> Tensor:
    """The adversarial gradient, at `weight` times the norm of a reconstruction loss's `reference`.

    A discriminator soon memorises a small set, and its gradient would then grow without bound.
    This is VQGAN's adaptive weight (Esser et al. 2021), taken at the generator's output.
    """
    scaled: Tensor = adversarial * (weight * reference.norm() / (adversarial.norm() + 1e-12))
    return scaled


class Muon(Optimizer):
    """Muon (Jordan et al. 2024): Nesterov momentum, orthogonalised by Newton-Schulz iteration.

    torch has one, but only for matrices and only in bfloat16, which most laptops emulate slowly.
    """

    def __init__(self, kernels: list[Any], lr: float, momentum: float, bfloat16: bool) -> None:
        super().__init__([{"params": kernels}], {"lr": lr, "momentum": momentum})
        self._dtype = torch.bfloat16 if bfloat16 else torch.float32

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        lr, momentum = (self.param_groups[0][key] for key in ("lr", "momentum"))
        for kernel in self.param_groups[0]["params"]:
            if not (state := self.state[kernel]):
                state["momentum_buffer"] = torch.zeros_like(kernel)
            buffer = state["momentum_buffer"].lerp_(kernel.grad, 1 - momentum)
            update = _orthogonalise(kernel.grad.lerp(buffer, momentum).flatten(1).to(self._dtype))
            # This makes a step about as long as Adam's at the same rate.
            length = 0.2 * max(update.shape) ** 0.5
            kernel.mul_(1 - lr * MUON_WEIGHT_DECAY)
            kernel.add_(update.reshape(kernel.shape), alpha=-lr * length)


def _orthogonalise(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonalise(matrix.T).T
    a, b, c = NEWTON_SCHULZ_COEFFICIENTS
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
