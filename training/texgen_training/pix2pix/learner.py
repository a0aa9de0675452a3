"""Pix2Pix in training: the generator and discriminator steps, and export."""

from dataclasses import asdict
from functools import cached_property
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.optim import Adam

from texgen.image.arrays import Pixels, to_float
from texgen.names import counted, listed
from texgen.painting.character import PaintDescription
from texgen.painting.key_frames import KeyFrames
from texgen.painting.previews import as_learned
from texgen.plain import from_plain
from texgen.progress import Progress
from texgen_export.pix2pix import export_pix2pix

from ..checkpoint import Part, load_state, prefixed, state_of
from ..ema import frozen_copy, is_finite, recalibrate_batch_norm, update_ema
from ..gan_loss import FAKE, REAL, logistic_loss
from ..hardware import Hardware
from ..learner import Learner, TrainConfig
from ..optimisers import Muon, Optimisers, inverse_sqrt_decay, scale_adversarial_gradient
from .config import PALETTE_STEPS, SMOOTH_STEPS, Pix2PixConfig, Settings, choose_preset
from .data import Batches, frames_digest, held_out, index_of, reference_frames, stored_frames
from .losses import cross_entropy_loss, l1_loss
from .networks import PatchDiscriminator, UNetGenerator
from .validation import ValidationSet

MUON_LR, ADAM_LR, DISCRIMINATOR_LR = 1e-2, 5e-3, 5e-4
WARMUP_STEPS, STEADY_STEPS = 30, 500  # of the generator's learning rates
EMA_SPAN = 0.15  # share of the run so far that the EMA covers


class Pix2Pix(Learner[Pix2PixConfig, KeyFrames]):
    kind, config_type = "pix2pix", Pix2PixConfig

    def __init__(self, frames: KeyFrames, settings: Settings, hardware: Hardware) -> None:
        self.frames, self.settings, self.hardware = frames, settings, hardware
        preset, character = settings.preset, settings.character
        self.credit, self._has_palette = settings.credit, bool(character.paints)
        self.default_steps = PALETTE_STEPS if self._has_palette else SMOOTH_STEPS
        self._training_set = [i for i in range(len(frames.lines)) if i not in settings.held_out]
        torch.manual_seed(settings.seed)
        self.generator = UNetGenerator(character, preset.widths)
        hardware.place(self.generator)
        self.generator_ema = frozen_copy(self.generator)
        stages = [self.generator.down, self.generator.up]
        kernels = [each for stage in stages for each in stage.parameters() if each.ndim == 4]
        rest = [each for each in self.generator.parameters() if each not in set(kernels)]
        muon = Muon(kernels, MUON_LR, 0.9, hardware.bfloat16)
        adam = Adam(rest, ADAM_LR, (0.9, 0.99), fused=True)
        self._generator_optimisers = Optimisers("generator", muon=muon, adam=adam)
        self.discriminator: nn.Module | None = None
        if not self._has_palette:
            channels = character.channels + character.planes - 1
            self.discriminator = PatchDiscriminator(channels, preset.widths[0])
            hardware.place(self.discriminator)
            adam = Adam(self.discriminator.parameters(), DISCRIMINATOR_LR, (0.5, 0.99), fused=True)
            self._discriminator_optimisers = Optimisers("discriminator", adam=adam)

    @classmethod
    def start(
        cls, config: TrainConfig, data: KeyFrames, hardware: Hardware, seed: int, progress: Progress
    ) -> Self:
        preset = choose_preset(not data.character.paints, hardware.is_gpu)
        held = held_out(len(data.lines))
        settings = Settings(preset, data.character, held, seed, config.trained_on, config.credit)
        return cls(data, settings, hardware)

    @staticmethod
    def data_digest(data: KeyFrames) -> str:
        return frames_digest(asdict(data.character), data.lines, data.paint)

    @cached_property
    def _batches(self) -> Batches:
        return Batches(self.frames, self._training_set, self.settings.preset, self.settings.seed)

    @cached_property
    def _validation_set(self) -> ValidationSet:
        return ValidationSet(self.frames, self._training_set, self.settings.held_out)

    def step(self, number: int) -> dict[str, float]:
        inputs, target = self._batches.batch(number)
        inputs = inputs if self.hardware.bfloat16 else inputs.float()
        inputs, target = inputs.to(self.hardware.device), target.to(self.hardware.device)
        with self.hardware.autocast():
            output = self.generator(inputs)
        if self._has_palette:
            name, reconstruction = "cross_entropy", cross_entropy_loss(output.float(), target)
        else:
            name, reconstruction = "l1", l1_loss(output.float(), target)
        losses = {name: reconstruction}
        (gradient,) = torch.autograd.grad(reconstruction, output)
        if self.discriminator is not None:
            lines = inputs.float()  # the discriminator is conditional
            real = torch.cat([lines, target / 255], 1)
            fake = torch.cat([lines, output.float()[:, :-1]], 1)
            losses["adversarial"] = logistic_loss(self._logits(fake), REAL)
            (adversarial,) = torch.autograd.grad(losses["adversarial"], output)
            weight = self.settings.preset.adversarial_weight
            gradient = gradient + scale_adversarial_gradient(adversarial, gradient, weight)
            losses["discriminator"] = self._discriminator_step(real, fake.detach())
        lr_scale = inverse_sqrt_decay(number, STEADY_STEPS, WARMUP_STEPS)
        self._generator_optimisers.step((output * gradient).sum(), lr_scale)
        update_ema(self.generator_ema, self.generator, number, EMA_SPAN)
        return {name: loss.item() for name, loss in losses.items()}

    def _discriminator_step(self, real: Tensor, fake: Tensor) -> Tensor:
        real_logits, fake_logits = self._logits(torch.cat([real, fake])).chunk(2)
        loss = logistic_loss(real_logits, REAL) + logistic_loss(fake_logits, FAKE)
        self._discriminator_optimisers.step(loss)
        return loss

    def _logits(self, pairs: Tensor) -> Tensor:
        assert self.discriminator is not None
        with self.hardware.autocast():
            logits: Tensor = self.discriminator(pairs.contiguous(memory_format=torch.channels_last))
        return logits.float()

    def has_diverged(self) -> bool:
        return not is_finite(self.generator_ema)

    def _eval_generator(self) -> UNetGenerator:
        batch = self._batches.calibration_batch.float().to(self.hardware.device)
        return recalibrate_batch_norm(self.generator_ema, lambda network: network(batch))

    def data_summary(self) -> tuple[Pixels, str]:
        character, held = self.frames.character, len(self.settings.held_out)
        art = counted(character.planes - 2, "colour") if character.paints else "smooth art"
        if character.shrink > 1:
            art += f", at 1/{character.shrink} size"
        frames = f"{len(self.frames.lines)} frames, {held} of them held out"
        return as_learned(self.frames), f"{frames}; {listed(character.layers)}; {art}"

    def preview(self) -> Pixels:
        return self._validation_set.picture(self._eval_generator())

    def export(self, training: dict[str, Any]) -> bytes:
        """The validation frames are scored first, and then join the k-NN prior's index."""
        settings, frames, generator = self.settings, self.frames, self._eval_generator()
        training = training | {"frames": len(frames.lines), "held_out": len(settings.held_out)}
        training["right"] = self._validation_set.accuracy(generator)
        training["preset"] = asdict(settings.preset)
        about = ["lines"], settings.trained_on, settings.credit, training
        description = PaintDescription(self.kind, *about, settings.character)
        every = range(len(frames.lines))
        index = index_of(frames, reference_frames(frames, every)) if self._has_palette else None
        sample = to_float(frames.lines[0].transpose(2, 0, 1))
        return export_pix2pix(generator.cpu(), index, description, sample)

    def _parts(self) -> dict[str, Part]:
        parts: dict[str, Part] = {"generator": self.generator, "generator_ema": self.generator_ema}
        if self.discriminator is not None:
            parts["discriminator"] = self.discriminator
            parts |= self._discriminator_optimisers.parts
        return parts | self._generator_optimisers.parts

    def state(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        tensors = state_of(self._parts())
        for name in ("lines", "paint"):
            own = {str(i): torch.tensor(p) for i, p in enumerate(getattr(self.frames, name))}
            tensors |= prefixed(name, own)
        return {"settings": asdict(self.settings)}, tensors

    @classmethod
    def restore(cls, facts: dict[str, Any], tensors: dict[str, Tensor], hardware: Hardware) -> Self:
        settings = from_plain(Settings, facts["settings"])
        learner = cls(KeyFrames(settings.character, *stored_frames(tensors)), settings, hardware)
        load_state(learner._parts(), tensors)
        return learner
