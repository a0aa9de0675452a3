"""A Pix2Pix in training."""

import copy
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, ClassVar

import torch
from torch import Tensor
from torch.nn import functional
from torch.optim import Adam, Optimizer

from texgen.image.arrays import Pixels, to_float
from texgen.painting.character import LINE, Character, PaintDescription
from texgen.painting.key_frames import KeyFrames
from texgen.plain import from_plain
from texgen_export.pix2pix import export_pix2pix

from ..averaging import blend_in, ready_to_settle
from ..checkpoint import Part, prefixed, restore, state_of, under
from ..hardware import Hardware
from ..muon import Muon
from ..team import Gradients
from . import data, review
from .networks import UNet, patch_critic
from .presets import Preset

KERNEL_RATE, OTHER_RATE, CRITIC_RATE = 1e-2, 5e-3, 5e-4
WARM_STEPS, STEADY_STEPS = 30, 500  # the rates rise, hold, and then fall as 1 / √steps
AVERAGE_SPAN = 0.15  # share of the run so far that the exported weights average over


@dataclass(frozen=True)
class Settings:
    """What a run was asked for and found in its frames, and keeps when resumed."""

    preset: Preset
    character: Character
    held_out: list[int]
    seed: int
    trained_on: list[str]
    credit: str


class Pix2Pix:
    kind: ClassVar[str] = "pix2pix"

    def __init__(self, frames: KeyFrames, settings: Settings, hardware: Hardware) -> None:
        self.frames, self.settings, self.hardware = frames, settings, hardware
        preset, character = settings.preset, settings.character
        self.minutes, self._is_flat = preset.minutes, bool(character.paints)
        self._learned = [i for i in range(len(frames.lines)) if i not in settings.held_out]
        torch.manual_seed(settings.seed)
        self.generator = UNet(character, preset.widths)
        planes = (
            character.planes + 1 if self._is_flat else character.channels + character.planes - 1
        )
        self.critic = patch_critic(planes, preset.widths[0])
        for network in (self.generator, self.critic):
            network.to(hardware.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.average = copy.deepcopy(self.generator).requires_grad_(False)
        stages = [self.generator.down, self.generator.up]
        kernels = [each for stage in stages for each in stage.parameters() if each.ndim == 4]
        rest = [each for each in self.generator.parameters() if each not in set(kernels)]
        self._optimisers: dict[str, Optimizer] = {
            "muon": Muon([{"params": kernels}], 0.9, hardware.bfloat16),
            "adam": Adam(rest, betas=(0.9, 0.99), fused=True),
            "critic_adam": Adam(self.critic.parameters(), CRITIC_RATE, (0.5, 0.99), fused=True),
        }
        self._generator_gradients = Gradients(self.generator.parameters())
        self._critic_gradients = Gradients(self.critic.parameters())

    @cached_property
    def _batches(self) -> data.Batches:
        return data.Batches(self.frames, self._learned, self.settings.preset, self.settings.seed)

    @cached_property
    def _typical(self) -> Tensor:
        return self._batches.typical()

    def step(self, number: int) -> dict[str, float]:
        planes, paint = self._batches.batch(number)
        planes = planes if self.hardware.bfloat16 else planes.float()
        planes, paint = planes.to(self.hardware.device), paint.to(self.hardware.device)
        with self.hardware.autocast():
            drawn = self.generator(planes)
        losses = {"paint": (_choice_loss if self._is_flat else _colour_loss)(drawn.float(), paint)}
        (pull,) = torch.autograd.grad(losses["paint"], drawn)
        if weight := self.settings.preset.adversarial:
            real, fake = self._as_judged(planes, paint, drawn.float())
            losses["adversarial"] = functional.softplus(-self._verdicts(fake)).mean()
            (push,) = torch.autograd.grad(losses["adversarial"], drawn)
            # A discriminator soon knows a few frames by heart, and would push without bound.
            pull = pull + push * (weight * pull.norm() / (push.norm() + 1e-12))
            losses["discriminator"] = self._step_critic(real, fake.detach())
        self._step_generator(drawn, pull, number)
        return {name: loss.item() for name, loss in losses.items()}

    def _step_generator(self, drawn: Tensor, pull: Tensor, number: int) -> None:
        pace = min(1, (number + 1) / WARM_STEPS, (STEADY_STEPS / (number + 1)) ** 0.5)
        self.generator.zero_grad()
        self._generator_gradients.backward((drawn * pull).sum())
        for name, rate in (("muon", KERNEL_RATE), ("adam", OTHER_RATE)):
            self._optimisers[name].param_groups[0]["lr"] = rate * pace
            self._optimisers[name].step()
        blend_in(self.average, self.generator, number, AVERAGE_SPAN)

    def _step_critic(self, real: Tensor, fake: Tensor) -> Tensor:
        true, false = self._verdicts(torch.cat([real, fake])).chunk(2)
        loss = (functional.softplus(-true) + functional.softplus(false)).mean()
        self.critic.zero_grad()
        self._critic_gradients.backward(loss)
        self._optimisers["critic_adam"].step()
        return loss

    def _verdicts(self, pictures: Tensor) -> Tensor:
        with self.hardware.autocast():
            verdicts: Tensor = self.critic(pictures.contiguous(memory_format=torch.channels_last))
        return verdicts.float()

    def _as_judged(self, planes: Tensor, paint: Tensor, drawn: Tensor) -> tuple[Tensor, Tensor]:
        """The artist's paint and ours, each with its lines."""
        lines = planes[:, : self.settings.character.channels].float()
        if not self._is_flat:
            return torch.cat([lines, paint / 255], 1), torch.cat([lines, drawn[:, :-1]], 1)
        # Choices are hard, or softness alone would give ours away. The gradient is the soft one's.
        soft, blank = drawn.softmax(1), torch.zeros_like(drawn)
        fake = blank.scatter(1, soft.argmax(1, keepdim=True), 1) + soft - soft.detach()
        real = blank.scatter(1, paint.long(), 1)
        return torch.cat([lines, real * (1 - lines)], 1), torch.cat([lines, fake * (1 - lines)], 1)

    def is_sound(self) -> bool:
        return all(each.isfinite().all() for each in self.average.parameters())

    @cached_property
    def _exam(self) -> review.Exam:
        return review.Exam(self.frames, self._learned, self.settings.held_out)

    def _settled(self) -> UNet:
        """The averaged weights, with batch statistics of their own."""
        network = ready_to_settle(self.average)
        network(self._typical.float().to(self.hardware.device))
        return network.eval()

    def preview(self) -> Pixels:
        return self._exam.picture(self._settled())

    def export(self, training: dict[str, Any]) -> bytes:
        """The frames that were held out are marked first, and then become keys like the others."""
        settings, frames, network = self.settings, self.frames, self._settled()
        marks = {"held_out": len(settings.held_out), "right": self._exam.right(network)}
        training = training | {"frames": len(frames.lines), **marks}
        description = PaintDescription(
            self.kind,
            ["lines"],
            settings.trained_on,
            settings.credit,
            training | {"preset": asdict(settings.preset)},
            settings.character,
        )
        every = range(len(frames.lines))
        keys = data.keys_of(frames, data.voters(frames, every)) if self._is_flat else None
        sample = to_float(frames.lines[0].transpose(2, 0, 1))
        return export_pix2pix(network.cpu(), keys, description, sample)

    def _parts(self) -> dict[str, Part]:
        names = ("generator", "average", "critic")
        return {name: getattr(self, name) for name in names} | self._optimisers

    def state(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        tensors = state_of(self._parts())
        for name in ("lines", "paint"):
            own = {str(i): torch.tensor(p) for i, p in enumerate(getattr(self.frames, name))}
            tensors |= prefixed(name, own)
        return {"settings": asdict(self.settings)}, tensors

    @classmethod
    def restore(
        cls, facts: dict[str, Any], tensors: dict[str, Tensor], hardware: Hardware
    ) -> "Pix2Pix":
        settings = from_plain(Settings, facts["settings"])
        lines, paint = (
            [own[str(i)].numpy() for i in range(len(own))]
            for own in (under(tensors, "lines"), under(tensors, "paint"))
        )
        learner = cls(KeyFrames(settings.character, lines, paint), settings, hardware)
        restore(learner._parts(), tensors)
        return learner


def _choice_loss(logits: Tensor, paint: Tensor) -> Tensor:
    """Cross-entropy, but for the pixels under lines."""
    rows, wanted = logits.permute(0, 2, 3, 1).flatten(0, 2), paint.flatten().long()
    return functional.cross_entropy(rows, wanted, ignore_index=LINE)


def _colour_loss(drawn: Tensor, paint: Tensor) -> Tensor:
    """L1. The last plane learns how far off the others are."""
    error = (drawn[:, :-1] - paint / 255).abs()
    return error.mean() + (drawn[:, -1] - error.detach().amax(1)).square().mean()
