"""Which weights learn how fast."""

from typing import Any

from torch import Tensor
from torch.optim import Adam, Optimizer

from ..hardware import Hardware
from ..muon import Muon
from ..team import Gradients
from .networks import Discriminator, Generator

STEADY_STEPS = 4000  # at the full rates; they then fall as 1 / √steps
KERNEL_RATE, GENERATOR_RATE, CRITIC_RATE = 3e-3, 2e-3, 1e-3
# A family's own weights are in few batches, so they take longer steps.
CODE_RATE, ANCHOR_RATE = 5e-3, 2e-2


class Optimisers:
    """Muon for the kernels between hidden layers, and Adam for the rest."""

    def __init__(
        self, generator: Generator, critic: Discriminator, places: Tensor, hardware: Hardware
    ) -> None:
        codes, anchors = (
            [generator.means, generator.axes, places],
            [generator.keys, generator.moves],
        )
        apart = {*codes, *anchors}
        kernels, rest = _sorted([p for p in generator.parameters() if p not in apart])
        groups = [_at(GENERATOR_RATE, rest), _at(CODE_RATE, codes), _at(ANCHOR_RATE, anchors)]
        critic_kernels, critic_rest = _sorted(list(critic.parameters()))
        self.each: dict[str, Optimizer] = {
            "generator_adam": Adam(groups, betas=(0.5, 0.99), fused=True),
            "generator_muon": Muon([_at(KERNEL_RATE, kernels)], 0.8, hardware.bfloat16),
            "critic_adam": Adam([_at(CRITIC_RATE, critic_rest)], betas=(0.0, 0.99), fused=True),
            "critic_muon": Muon([_at(KERNEL_RATE, critic_kernels)], 0.5, hardware.bfloat16),
        }
        self._gradients = {
            "generator": Gradients([*generator.parameters(), places]),
            "critic": Gradients(critic.parameters()),
        }

    def restart(self) -> None:
        for optimiser in self.each.values():
            optimiser.state.clear()

    def pace(self, step: int) -> None:
        for optimiser in self.each.values():
            for group in optimiser.param_groups:
                group["lr"] = group["full"] * min(1.0, (STEADY_STEPS / (step + 1)) ** 0.5)

    def descend(self, network: str, loss: Tensor) -> None:
        """`network` is "generator" or "critic"."""
        optimisers = [self.each[f"{network}_{kind}"] for kind in ("adam", "muon")]
        for optimiser in optimisers:
            optimiser.zero_grad()
        self._gradients[network].backward(loss)
        for optimiser in optimisers:
            optimiser.step()


def _at(rate: float, weights: list[Any]) -> dict[str, Any]:
    return {"params": weights, "full": rate}


def _sorted(weights: list[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
    """The kernels that write more channels than a picture has, and the rest."""
    kernels = {each for each in weights if each.ndim == 4 and len(each) > 4}
    return [each for each in weights if each in kernels], [
        each for each in weights if each not in kernels
    ]
