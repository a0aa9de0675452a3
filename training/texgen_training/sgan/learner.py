"""An SGAN in training: the generator and discriminator steps, previews and export."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.optim import Adam

from texgen.image.arrays import Pixels, to_depth, to_float
from texgen.image.resampling import resize
from texgen.models.bundled import QUILTING_GRAPH
from texgen.models.session import Session, open_session
from texgen.plain import from_plain
from texgen.progress import Progress
from texgen.textures.exemplar import Exemplar
from texgen.textures.preprocessing import Networks
from texgen.textures.quilting import quilt
from texgen.textures.stones.bond import Irregular
from texgen.textures.stones.laying import Mason
from texgen.textures.texture_sets import PhotoFiles
from texgen.textures.tiling import roomy_side
from texgen_export.layers import round_to_half
from texgen_export.sgan import Provenance, export_paving, export_sgan, integer_cycles

from ..checkpoint import Part, digest, load_state, prefixed, state_of, under
from ..ema import frozen_copy, recalibrate_batch_norm, update_ema
from ..hardware import Hardware
from ..learner import Learner
from ..optimisers import Optimisers, inverse_sqrt_decay
from ..pretrained import RESNET, ResNetFeatures
from .config import COLOUR_STEPS, LAYOUT_STEPS, TEXTURE_STEPS, Settings, SganConfig, choose_preset
from .data import Crops, choose_scale, read_exemplar
from .losses import TextureLosses, hinge_loss
from .networks import Generator, patch_discriminator
from .stones import Stonework

DISCRIMINATOR_LR, BETAS = 1e-3, (0.5, 0.99)
STEADY_STEPS = 600  # at the full learning rate
EMA_SPAN = 0.1  # share of the run so far that the EMA covers
TRAINING_CELLS = 256  # a side of the torus that crops are generated on
PREVIEW_SIDE, PREVIEW_CELLS = 512, 4
DIVERGED_CONTRAST = 8.0  # times the photo's, either way, past which the run has diverged


class Sgan(Learner[SganConfig, Sequence[PhotoFiles]]):
    kind, config_type = "sgan", SganConfig

    def __init__(
        self,
        exemplar: Exemplar,
        settings: Settings,
        hardware: Hardware,
        seed: int,
        stonework: Stonework | None = None,
    ) -> None:
        self.stonework = stonework
        self.exemplar, self.settings, self.hardware = exemplar, settings, hardware
        preset, self.credit = settings.preset, settings.credit
        self.default_steps = LAYOUT_STEPS if settings.quilting else TEXTURE_STEPS
        if stonework and not isinstance(stonework.paving.bond, Irregular):
            self.default_steps = COLOUR_STEPS
        self.crops = crops = Crops(
            exemplar, settings.quilting, preset.crop, hardware.device, flips=bool(stonework)
        )
        torch.manual_seed(seed)
        channels, harmonics = len(crops.image), len(crops.harmonics)
        self.generator = Generator(preset.widths, preset.depth, channels, harmonics)
        self.generator.harmonics, self.generator.mean = crops.harmonics, crops.mean
        self.generator.colouring = crops.colouring
        self.discriminator = patch_discriminator(
            channels + 2 * harmonics, preset.discriminator_width
        )
        hardware.place(self.generator, self.discriminator)
        self.generator_ema = frozen_copy(self.generator)
        adam = Adam(self.generator.parameters(), preset.learning_rate, BETAS, fused=True)
        self._generator_optimisers = Optimisers("generator", adam=adam)
        adam = Adam(self.discriminator.parameters(), DISCRIMINATOR_LR, BETAS, fused=True)
        self._discriminator_optimisers = Optimisers("discriminator", adam=adam)

    @classmethod
    def start(
        cls,
        config: SganConfig,
        data: Sequence[PhotoFiles],
        hardware: Hardware,
        seed: int,
        progress: Progress,
    ) -> Self:
        preset = choose_preset(config.quilting, hardware.is_gpu)
        scale = choose_scale(data, config.scale, preset.pixels, progress)
        delight = config.delight
        # Only quilting can carry estimated maps at no cost to the colour.
        networks = Networks(delight, with_maps=config.quilting)
        exemplar, stonework, size = read_exemplar(
            data, scale, config.width, networks, config.quilting, progress
        )
        source = config.trained_on, config.credit
        settings = Settings(preset, config.quilting, scale, delight > 0, *source, delight, size)
        return cls(exemplar, settings, hardware, seed, stonework)

    @staticmethod
    def data_digest(data: Sequence[PhotoFiles]) -> str:
        corners = (repr(photo.corners).encode() for photo in data if photo.corners)
        return digest(chain((path.read_bytes() for each in data for path in each.paths), corners))

    def conflicts(self, config: SganConfig) -> dict[str, bool]:
        return {
            "no_detail": self.settings.quilting and not config.quilting,
            "keep_lighting": self.settings.relight and not config.delight,
            "delight": config.delight not in (0, 1, self.settings.delight),
            "scale": config.scale not in (None, self.settings.scale),
            "width": config.width not in (None, self.settings.size.width),
        }

    def prepare(self, features: Path | None, progress: Progress) -> None:
        resnet = ResNetFeatures(RESNET.find(features, progress), self.hardware.device)
        self._losses = TextureLosses(self.crops, resnet, self.settings.preset.feature_stages)

    def step(self, number: int) -> dict[str, float]:
        lr_scale = inverse_sqrt_decay(number, STEADY_STEPS)
        fake, losses = self._generator_step(number, lr_scale)
        losses["discriminator"] = self._discriminator_step(fake, lr_scale)
        update_ema(self.generator_ema, self.generator, number, EMA_SPAN)
        return {name: loss.item() for name, loss in losses.items()}

    def _generator_step(self, number: int, lr_scale: float) -> tuple[Tensor, dict[str, Tensor]]:
        preset = self.settings.preset
        self.discriminator.requires_grad_(False)
        with self.hardware.autocast():
            inputs = self._random_inputs(preset.batch, torch.default_generator)
            image, encoding = self.generator.whitened(*inputs)
            fake = _conditioned(image, encoding)
            losses = {
                "gram": self._losses.gram_loss(image, number),
                "spectrum": self._losses.spectrum_loss(image),
                "adversarial": -preset.adversarial_weight * self.discriminator(fake).float().mean(),
            }
            if encoding is not None:
                losses["periodic"] = self._losses.periodic_loss(image, encoding)
        self._generator_optimisers.step(torch.stack(list(losses.values())).sum(), lr_scale)
        return fake.detach(), losses

    def _discriminator_step(self, fake: Tensor, lr_scale: float) -> Tensor:
        real = _conditioned(*self.crops.sample(len(fake)))
        self.discriminator.requires_grad_(True)
        with self.hardware.autocast():
            real_logits, fake_logits = self.discriminator(torch.cat([real, fake])).float().chunk(2)
        loss = hinge_loss(real_logits, fake_logits)
        self._discriminator_optimisers.step(loss, lr_scale)
        return loss

    def _random_inputs(self, count: int, random: torch.Generator) -> list[Tensor]:
        """The generator's arguments for crops at random positions, each with its own seed."""
        stride, halo = self.generator.stride, self.generator.halo
        span = torch.arange(self.crops.side // stride + 2 * halo)
        rows, columns = (
            torch.randint(TRAINING_CELLS - len(span), (2, count, 1), generator=random) + span
        )
        cycles = torch.tensor(self.exemplar.waves) * (self.crops.zoom * stride * TRAINING_CELLS)
        seeds = torch.randint(2**31 - 1, (count,), generator=random)
        values = [rows, columns, torch.tensor([TRAINING_CELLS] * 2), cycles, seeds]
        return [value.to(self.hardware.device) for value in values]

    def _eval_generator(self) -> Generator:
        inputs = self._random_inputs(
            4 * self.settings.preset.batch, torch.Generator().manual_seed(0)
        )
        return recalibrate_batch_norm(self.generator_ema, lambda network: network(*inputs))

    def has_diverged(self) -> bool:
        inputs = self._random_inputs(8, torch.Generator().manual_seed(1))
        fake = self._eval_generator().whitened(*inputs)[0]
        # Whitened, the photo has mean 0 and a standard deviation of at most 1.
        rms, std = fake.square().mean().sqrt(), fake.std((0, 2, 3)).max()
        real_std = self.crops.image.std((1, 2)).max().clamp(max=1)
        has_contrast = std > real_std / DIVERGED_CONTRAST or real_std < 0.5
        return not (rms < DIVERGED_CONTRAST and has_contrast)

    def preview(self) -> Pixels:
        """Side by side: what is learned, the generator's output, and any finished tile."""
        generator, exemplar = self._eval_generator(), self.exemplar
        quilting, size = self.settings.quilting, (PREVIEW_SIDE, PREVIEW_SIDE)
        cell = exemplar.cell if quilting else generator.stride
        side = PREVIEW_CELLS * cell if quilting else PREVIEW_SIDE
        stride = 1 if quilting else cell
        h, w = (roomy_side(side, 2 * side, stride, exemplar.waves, axis) for axis in (0, 1))
        cells = round(h / cell), round(w / cell)
        fake = generator.generate_torus(cells, integer_cycles(exemplar.waves, (h, w)), 0)[..., :3]
        photo = to_float(exemplar.pixels[:side, :side, :3]) * exemplar.usable[:side, :side, None]
        panels = [np.pad(photo, ((0, side), (0, side), (0, 0))), resize(fake, (h, w), wrap=True)]
        panels = [resize(panel[:side, :side], size) for panel in panels]
        if self.stonework:
            shape = round(h * self.stonework.zoom), round(w * self.stonework.zoom)
            mason = Mason(self.stonework.paving, "cpu")
            tile = mason.draw(mason.plan(shape, np.random.default_rng(0), lambda: fake), shape)[0]
            panels.append(to_float(resize(tile.maps["color"], size)))
        elif quilting:
            tile = quilt(self._quilting, exemplar, fake, (h, w))
            panels.append(resize(to_float(tile.maps["color"][:side, :side]), size))
        return to_depth(np.hstack(panels), 8)

    @cached_property
    def _quilting(self) -> Session:
        return open_session(
            QUILTING_GRAPH.read_bytes(), "the quilting graph", "cpu", small_ops=True
        )

    def export(self, training: dict[str, Any]) -> bytes:
        settings = self.settings
        generator = self._eval_generator().to("cpu", memory_format=torch.contiguous_format)  # type: ignore[call-overload]
        round_to_half(generator)
        training = training | {"scale": round(settings.scale, 4), "preset": asdict(settings.preset)}
        size = settings.size.texel_metres, settings.size.depth_metres, settings.size.pattern
        facts = Provenance(settings.trained_on, self.credit, training, *size)
        if stones := self.stonework:
            return export_paving(generator, self.exemplar, stones.zoom, stones.paving, facts)
        return export_sgan(generator, self.exemplar, settings.quilting, facts)

    def _parts(self) -> dict[str, Part]:
        networks = {n: getattr(self, n) for n in ("generator", "generator_ema", "discriminator")}
        return networks | self._generator_optimisers.parts | self._discriminator_optimisers.parts

    def state(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        fields = vars(self.exemplar)
        arrays = {k: torch.tensor(v) for k, v in fields.items() if isinstance(v, np.ndarray)}
        plain = {k: v for k, v in fields.items() if k not in arrays}
        facts = {"settings": asdict(self.settings), "exemplar": plain}
        tensors = state_of(self._parts()) | prefixed("exemplar", arrays)
        if self.stonework:
            facts["stonework"], stones = self.stonework.state()
            tensors |= stones
        return facts, tensors

    @classmethod
    def restore(cls, facts: dict[str, Any], tensors: dict[str, Tensor], hardware: Hardware) -> Self:
        arrays = {name: tensor.numpy() for name, tensor in under(tensors, "exemplar").items()}
        exemplar = Exemplar(**(facts["exemplar"] | arrays))
        stonework = Stonework.restore(facts["stonework"], tensors) if "stonework" in facts else None
        learner = cls(exemplar, from_plain(Settings, facts["settings"]), hardware, 0, stonework)
        load_state(learner._parts(), tensors)
        return learner


def _conditioned(image: Tensor, encoding: Tensor | None) -> Tensor:
    """The discriminator's input: the image, and its periodic encoding if it has one."""
    both = image if encoding is None else torch.cat([image, encoding], 1)
    return both.contiguous(memory_format=torch.channels_last)
