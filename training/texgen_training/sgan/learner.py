"""An SGAN in training."""

import copy
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from texgen.image.arrays import Pixels, to_depth, to_float
from texgen.image.resampling import resize
from texgen.models.bundled import QUILTING_GRAPH
from texgen.models.session import Session, open_session
from texgen.plain import from_plain
from texgen.progress import Progress
from texgen.textures.exemplar import Exemplar
from texgen.textures.quilting import quilt
from texgen.textures.tiling import roomy_side
from texgen_export.sgan import export_sgan, whole_cycles

from ..averaging import blend_in, ready_to_settle
from ..checkpoint import Part, prefixed, restore, state_of, under
from ..features import Features
from ..hardware import Hardware
from ..team import Gradients
from .data import Crops
from .losses import Statistics
from .networks import Generator, discriminator
from .presets import Preset

CRITIC_RATE = 1e-3
STEADY_STEPS = 600  # at the full learning rate; it then falls as 1 / √steps
AVERAGE_SPAN = 0.1  # share of the run so far that the exported weights average over
TRAINING_CELLS = 256  # a side of the torus that crops are drawn on
PREVIEW_SIDE, PREVIEW_CELLS = 512, 4
WORST_CONTRAST = 8.0  # times the photo's, either way, past which the run has diverged


@dataclass(frozen=True)
class Settings:
    """What a run was asked for, and keeps when resumed."""

    preset: Preset
    detail: bool
    scale: float
    relight: bool
    trained_on: list[str]
    credit: str


class Sgan:
    kind: ClassVar[str] = "sgan"

    def __init__(
        self, exemplar: Exemplar, settings: Settings, hardware: Hardware, seed: int
    ) -> None:
        self.exemplar, self.settings, self.hardware = exemplar, settings, hardware
        preset, self.minutes = settings.preset, settings.preset.minutes
        self.crops = crops = Crops(exemplar, settings.detail, preset.crop, hardware.device)
        torch.manual_seed(seed)
        channels, harmonics = len(crops.image), len(crops.orders)
        self.generator = Generator(preset.widths, preset.depth, channels, harmonics)
        self.generator.orders, self.generator.mean = crops.orders, crops.mean
        self.generator.colouring = crops.colouring
        self.critic = discriminator(channels + 2 * harmonics, preset.critic)
        for network in (self.generator, self.critic):
            network.to(hardware.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.average = copy.deepcopy(self.generator).requires_grad_(False)
        self.generator_adam, self.critic_adam = (
            torch.optim.Adam(network.parameters(), betas=(0.5, 0.99), fused=True)
            for network in (self.generator, self.critic)
        )
        self._generator_gradients = Gradients(self.generator.parameters())
        self._critic_gradients = Gradients(self.critic.parameters())

    def prepare(self, features: Path, progress: Progress) -> None:
        eye = Features(features, self.hardware.device)
        self.statistics = Statistics(self.crops, eye, self.settings.preset.stages)

    def step(self, number: int) -> dict[str, float]:
        pace = min(1.0, (STEADY_STEPS / (number + 1)) ** 0.5)
        self.generator_adam.param_groups[0]["lr"] = self.settings.preset.learning_rate * pace
        self.critic_adam.param_groups[0]["lr"] = CRITIC_RATE * pace
        fake, losses = self._step_generator(number)
        losses["discriminator"] = self._step_critic(fake)
        blend_in(self.average, self.generator, number, AVERAGE_SPAN)
        return {name: loss.item() for name, loss in losses.items()}

    def _step_generator(self, number: int) -> tuple[Tensor, dict[str, Tensor]]:
        preset = self.settings.preset
        self.critic.requires_grad_(False)
        with self.hardware.autocast():
            image, beat = self.generator.draw(*self._places(preset.batch, torch.default_generator))
            fake = _with_beat(image, beat)
            losses = {
                "features": self.statistics.feature_loss(image, number),
                "spectrum": self.statistics.spectrum_loss(image),
                "adversarial": -preset.adversarial * self.critic(fake).float().mean(),
            }
            if beat is not None:
                losses["pattern"] = self.statistics.pattern_loss(image, beat)
        _descend(
            self.generator_adam, self._generator_gradients, torch.stack(list(losses.values())).sum()
        )
        return fake.detach(), losses

    def _step_critic(self, fake: Tensor) -> Tensor:
        real = _with_beat(*self.crops.draw(len(fake)))
        self.critic.requires_grad_(True)
        with self.hardware.autocast():
            on_real, on_fake = self.critic(torch.cat([real, fake])).float().chunk(2)
        hinge: Tensor = (1 - on_real).relu().mean() + (1 + on_fake).relu().mean()
        _descend(self.critic_adam, self._critic_gradients, hinge)
        return hinge

    def _places(self, count: int, random: torch.Generator) -> list[Tensor]:
        """The generator's arguments for crops at random places, each with its own seed."""
        stride, halo = self.generator.stride, self.generator.halo
        run = torch.arange(self.crops.side // stride + 2 * halo)
        rows, columns = (
            torch.randint(TRAINING_CELLS - len(run), (2, count, 1), generator=random) + run
        )
        cycles = torch.tensor(self.exemplar.waves) * (self.crops.zoom * stride * TRAINING_CELLS)
        seeds = torch.randint(2**31 - 1, (count,), generator=random)
        values = [rows, columns, torch.tensor([TRAINING_CELLS] * 2), cycles, seeds]
        return [value.to(self.hardware.device) for value in values]

    def _settled(self) -> Generator:
        """The averaged weights, with batch statistics of their own, measured on fixed noise."""
        network = ready_to_settle(self.average)
        network(*self._places(4 * self.settings.preset.batch, torch.Generator().manual_seed(0)))
        return network.eval()

    def is_sound(self) -> bool:
        drawn = self._settled().draw(*self._places(8, torch.Generator().manual_seed(1)))[0]
        # Whitened, the photo has no mean and a spread of at most 1.
        loudness, spread = drawn.square().mean().sqrt(), drawn.std((0, 2, 3)).max()
        wanted = self.crops.image.std((1, 2)).max().clamp(max=1)
        lively = spread > wanted / WORST_CONTRAST or wanted < 0.5
        return bool(loudness < WORST_CONTRAST and lively)

    def preview(self) -> Pixels:
        """Side by side: the photo, what the network draws and, with detail, the finished tile."""
        network, exemplar = self._settled(), self.exemplar
        detail, size = self.settings.detail, (PREVIEW_SIDE, PREVIEW_SIDE)
        cell = exemplar.cell if detail else network.stride
        side = PREVIEW_CELLS * cell if detail else PREVIEW_SIDE
        stride = 1 if detail else cell
        h, w = (roomy_side(side, 2 * side, stride, exemplar.waves, axis) for axis in (0, 1))
        cells = round(h / cell), round(w / cell)
        drawn = network.whole(cells, whole_cycles(exemplar.waves, (h, w)), 0)[..., :3]
        photo = to_float(exemplar.pixels[:side, :side, :3]) * exemplar.usable[:side, :side, None]
        panels = [np.pad(photo, ((0, side), (0, side), (0, 0))), resize(drawn, (h, w), wrap=True)]
        if detail:
            panels.append(to_float(quilt(self._stage, exemplar, drawn, (h, w)).maps["color"]))
        return to_depth(np.hstack([resize(panel[:side, :side], size) for panel in panels]), 8)

    @cached_property
    def _stage(self) -> Session:
        return open_session(QUILTING_GRAPH.read_bytes(), "the detail stage", "cpu")

    def export(self, training: dict[str, Any]) -> bytes:
        settings = self.settings
        network = self._settled().to("cpu", memory_format=torch.contiguous_format)  # type: ignore[call-overload]
        training = training | {"scale": round(settings.scale, 4), "preset": asdict(settings.preset)}
        return export_sgan(
            network, self.exemplar, settings.detail, settings.trained_on, settings.credit, training
        )

    def _parts(self) -> dict[str, Part]:
        names = ("generator", "average", "critic", "generator_adam", "critic_adam")
        return {name: getattr(self, name) for name in names}

    def state(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        fields = vars(self.exemplar)
        arrays = {k: torch.tensor(v) for k, v in fields.items() if isinstance(v, np.ndarray)}
        plain = {k: v for k, v in fields.items() if k not in arrays}
        facts = {"settings": asdict(self.settings), "exemplar": plain}
        return facts, state_of(self._parts()) | prefixed("exemplar", arrays)

    @classmethod
    def restore(
        cls, facts: dict[str, Any], tensors: dict[str, Tensor], hardware: Hardware
    ) -> "Sgan":
        arrays = {name: tensor.numpy() for name, tensor in under(tensors, "exemplar").items()}
        exemplar = Exemplar(**(facts["exemplar"] | arrays))
        learner = cls(exemplar, from_plain(Settings, facts["settings"]), hardware, seed=0)
        restore(learner._parts(), tensors)
        return learner


def _with_beat(image: Tensor, beat: Tensor | None) -> Tensor:
    both = image if beat is None else torch.cat([image, beat], 1)
    return both.contiguous(memory_format=torch.channels_last)


def _descend(optimiser: torch.optim.Optimizer, gradients: Gradients, loss: Tensor) -> None:
    optimiser.zero_grad()
    gradients.backward(loss)
    optimiser.step()
