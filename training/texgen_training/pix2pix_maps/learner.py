"""The maps and de-lighting networks in training: generator and discriminator steps, and export."""

import copy
from abc import abstractmethod
from dataclasses import asdict
from functools import cached_property
from io import BytesIO
from typing import Any, ClassVar, Self

import numpy as np
import torch
from PIL import Image
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.optim import Adam

from texgen.image.arrays import Pixels, at_depth, to_depth
from texgen.models.description import KINDS
from texgen.plain import from_plain
from texgen.progress import Progress
from texgen.textures.delighting import BLACK, GAMMA
from texgen.textures.description import DelightDescription, MapsDescription
from texgen.textures.inference import OUTPUTS
from texgen.textures.material import MAPS, Material
from texgen_export.image_to_image import export_image_to_image

from ..checkpoint import Part, digest, load_state, prefixed, state_of, under
from ..ema import frozen_copy, is_finite, update_ema
from ..gan_loss import FAKE, REAL, logistic_loss
from ..hardware import Hardware
from ..learner import Learner, TrainConfig
from ..optimisers import Muon, Optimisers, scale_adversarial_gradient
from ..pretrained import Pretrained
from .config import STEPS, DelightConfig, MapsConfig, Settings, choose_preset
from .data import Examples
from .losses import MASK_GAIN, delight_losses, maps_losses, normal_xy, roughness_of
from .networks import PatchDiscriminator, UNetGenerator
from .surface import Surface

MOBILENET = Pretrained("timm/mobilenetv3_large_100.ra_in1k", 22)
GENERATOR_LR, DISCRIMINATOR_LR = 4e-3, 5e-4
WARMUP_STEPS, DECAY_STEPS = 40, 1000  # the rate falls as 1 / √(1 + step / DECAY_STEPS)
EMA_SPAN = 0.06  # share of the run so far that the EMA covers
DISCRIMINATOR_WIDTH = 16
PREVIEWED = 8  # examples

Scans = dict[str, Material]  # by name, each with a colour and a normal map


class ScanLearner(Learner[TrainConfig, Scans]):
    """What the two tasks share. stored: the scans as JPEG files, to keep checkpoints small."""

    judged_channels: ClassVar[int]

    def __init__(self, stored: dict[str, Tensor], settings: Settings, hardware: Hardware) -> None:
        self._stored, self.settings, self.hardware = stored, settings, hardware
        self.default_steps, self.credit = STEPS[self.kind], settings.credit
        torch.manual_seed(settings.seed)
        self.generator = UNetGenerator(settings.preset.widths, OUTPUTS)
        self.discriminator = PatchDiscriminator(self.judged_channels, DISCRIMINATOR_WIDTH)
        hardware.place(self.generator, self.discriminator)
        self.generator_ema = frozen_copy(self.generator)
        learned = [each for each in self.generator.parameters() if each.requires_grad]
        ends = {self.generator.stem.weight, self.generator.head.weight}
        kernels = [each for each in learned if each.ndim == 4 and each not in ends]
        rest = [each for each in learned if each.ndim < 4 or each in ends]
        self._generator_optimisers = Optimisers(
            "generator",
            muon=Muon(kernels, GENERATOR_LR, 0.9, hardware.bfloat16),
            adam=Adam(rest, GENERATOR_LR, (0.9, 0.99), fused=True),
        )
        adam = Adam(self.discriminator.parameters(), DISCRIMINATOR_LR, (0.5, 0.99), fused=True)
        self._discriminator_optimisers = Optimisers("discriminator", adam=adam)

    @abstractmethod
    def example(self, random: np.random.Generator, step: int) -> tuple[Pixels, Pixels]:
        """A (3, h, w) picture, and its target."""

    @abstractmethod
    def reconstruction_losses(self, output: Tensor, target: Tensor) -> dict[str, Tensor]: ...

    @staticmethod
    @abstractmethod
    def judged(output: Tensor) -> Tensor:
        """What the discriminator sees of an output or a target."""

    @staticmethod
    @abstractmethod
    def activated(output: Tensor) -> Tensor:
        """The generator's output, as the model file gives it."""

    @staticmethod
    @abstractmethod
    def shown(srgb: Tensor, output: Tensor) -> Tensor:
        """An output or a target, as a picture."""

    @classmethod
    def start(
        cls, config: TrainConfig, data: Scans, hardware: Hardware, seed: int, progress: Progress
    ) -> Self:
        stored = {
            f"{number}/{name}": _jpeg(pixels)
            for number, scan in enumerate(data.values())
            for name, pixels in scan.maps.items()
        }
        preset = choose_preset(cls.kind, hardware.is_gpu)
        settings = Settings(preset, seed, list(data), config.trained_on, config.credit)
        learner, weights = (
            cls(stored, settings, hardware),
            MOBILENET.find(config.features, progress),
        )
        try:
            for network in (learner.generator, learner.generator_ema):
                network.encoder.load_pretrained(load_file(weights))
        except (OSError, SafetensorError, KeyError, RuntimeError) as error:
            raise MOBILENET.wrong_weights(weights) from error
        return learner

    @staticmethod
    def data_digest(data: Scans) -> str:
        return digest(pixels.tobytes() for scan in data.values() for pixels in scan.maps.values())

    @cached_property
    def _examples(self) -> Examples:
        surfaces = []
        for number, name in enumerate(self.settings.names):
            maps = {
                role: _decoded(jpeg, role)
                for role, jpeg in under(self._stored, str(number)).items()
            }
            surfaces.append(Surface.scanned(name, Material(maps)))
        return Examples(surfaces, self.settings.preset.crop)

    def _batch(self, seed: int, step: int, count: int) -> tuple[Tensor, Tensor]:
        random = np.random.default_rng(seed)
        pairs = zip(*(self.example(random, step) for _ in range(count)), strict=True)
        srgb, target = (torch.from_numpy(np.stack(each)).to(self.hardware.device) for each in pairs)
        return srgb.contiguous(memory_format=torch.channels_last), target

    @cached_property
    def _preview_batch(self) -> tuple[Tensor, Tensor]:
        return self._batch(self.settings.seed, 0, PREVIEWED)

    def step(self, number: int) -> dict[str, float]:
        preset = self.settings.preset
        srgb, target = self._batch(int(torch.randint(2**31, ())), number, preset.batch)
        with self.hardware.autocast():
            output = self.generator(srgb)
        output = output.float().contiguous()
        losses = self.reconstruction_losses(output, target)
        (gradient,) = torch.autograd.grad(torch.stack([*losses.values()]).sum(), output)
        if preset.adversarial_weight and number >= preset.adversarial_start:
            fake = self.judged(output)
            losses["adversarial"] = logistic_loss(self.discriminator(srgb, fake), REAL)
            (adversarial,) = torch.autograd.grad(losses["adversarial"], output)
            weight = preset.adversarial_weight
            gradient = gradient + scale_adversarial_gradient(adversarial, gradient, weight)
            losses["discriminator"] = self._discriminator_step(
                srgb, self.judged(target), fake.detach()
            )
        lr_scale = min(1, (number + 1) / WARMUP_STEPS) / (1 + number / DECAY_STEPS) ** 0.5
        self._generator_optimisers.step((output * gradient).sum(), lr_scale)
        update_ema(self.generator_ema, self.generator, number, EMA_SPAN)
        return {name: loss.item() for name, loss in losses.items()}

    def _discriminator_step(self, srgb: Tensor, real: Tensor, fake: Tensor) -> Tensor:
        logits = self.discriminator(torch.cat([srgb, srgb]), torch.cat([real, fake]))
        real_logits, fake_logits = logits.chunk(2)
        loss = logistic_loss(real_logits, REAL) + logistic_loss(fake_logits, FAKE)
        self._discriminator_optimisers.step(loss)
        return loss

    def preview(self) -> Pixels:
        """Rows of pictures, of what the network makes of them, and of the truth."""
        srgb, target = self._preview_batch
        rows = srgb, self.shown(srgb, self.generator_ema(srgb)), self.shown(srgb, target)
        sheet = torch.cat([torch.cat([*row], 2) for row in rows], 1)
        return to_depth(sheet.permute(1, 2, 0).cpu().numpy(), 8)

    def has_diverged(self) -> bool:
        return not is_finite(self.generator_ema)

    def export(self, training: dict[str, Any]) -> bytes:
        settings = self.settings
        training = training | {
            "scans": len(settings.names),
            "encoder": f"{MOBILENET.repository} (Apache-2.0)",
            "preset": asdict(settings.preset),
        }
        description = KINDS[self.kind](
            self.kind, ["color"], settings.trained_on, settings.credit, training
        )
        generator = copy.deepcopy(self.generator_ema).to(
            "cpu", memory_format=torch.contiguous_format
        )  # type: ignore[call-overload]
        return export_image_to_image(_Exported(generator, type(self)), description)

    def _parts(self) -> dict[str, Part]:
        networks: dict[str, Part] = {
            "generator": self.generator,
            "generator_ema": self.generator_ema,
            "discriminator": self.discriminator,
        }
        return networks | self._generator_optimisers.parts | self._discriminator_optimisers.parts

    def state(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        tensors = state_of(self._parts()) | prefixed("scans", self._stored)
        return {"settings": asdict(self.settings)}, tensors

    @classmethod
    def restore(cls, facts: dict[str, Any], tensors: dict[str, Tensor], hardware: Hardware) -> Self:
        learner = cls(under(tensors, "scans"), from_plain(Settings, facts["settings"]), hardware)
        load_state(learner._parts(), tensors)
        return learner


class MapsLearner(ScanLearner):
    kind, config_type, judged_channels = MapsDescription.KIND, MapsConfig, 2

    def example(self, random: np.random.Generator, step: int) -> tuple[Pixels, Pixels]:
        return self._examples.maps(random, step)

    def reconstruction_losses(self, output: Tensor, target: Tensor) -> dict[str, Tensor]:
        return maps_losses(output, target)

    @staticmethod
    def judged(output: Tensor) -> Tensor:
        return 3 * normal_xy(output[:, :2])

    @staticmethod
    def activated(output: Tensor) -> Tensor:
        slopes, roughness, joints, shading = output.split([2, 1, 1, 1], 1)
        return torch.cat(
            [slopes, roughness_of(roughness).clamp(0, 1), joints.sigmoid(), shading], 1
        )

    @staticmethod
    def shown(srgb: Tensor, output: Tensor) -> Tensor:
        x, y = normal_xy(output[:, :2]).unbind(1)
        return torch.stack([-x, y, (1 - x * x - y * y).sqrt()], 1) / 2 + 0.5


class DelightLearner(ScanLearner):
    kind, config_type, judged_channels = DelightDescription.KIND, DelightConfig, 3

    def example(self, random: np.random.Generator, step: int) -> tuple[Pixels, Pixels]:
        return self._examples.delight(random, step)

    def reconstruction_losses(self, output: Tensor, target: Tensor) -> dict[str, Tensor]:
        return delight_losses(output, target)

    @staticmethod
    def judged(output: Tensor) -> Tensor:
        return output[:, :3] - output[:, :3].mean((2, 3), keepdim=True)

    @staticmethod
    def activated(output: Tensor) -> Tensor:
        return torch.cat([output[:, :4], (MASK_GAIN * output[:, 4:]).sigmoid()], 1)

    @staticmethod
    def shown(srgb: Tensor, output: Tensor) -> Tensor:
        return (srgb + BLACK) * (-DelightLearner.judged(output) / GAMMA).exp() - BLACK


class _Exported(nn.Module):
    def __init__(self, generator: UNetGenerator, task: type[ScanLearner]) -> None:
        super().__init__()
        self.generator, self._activated = generator, task.activated

    def forward(self, color: Tensor) -> Tensor:
        return self._activated(self.generator(color))


def _jpeg(pixels: Pixels) -> Tensor:
    image = Image.fromarray(at_depth(pixels if pixels.shape[2] == 3 else pixels[..., 0], 8))
    image.save(file := BytesIO(), "JPEG", quality=96, subsampling=0)
    return torch.frombuffer(bytearray(file.getvalue()), dtype=torch.uint8)


def _decoded(jpeg: Tensor, role: str) -> Pixels:
    pixels = np.asarray(Image.open(BytesIO(jpeg.numpy().tobytes())))
    return pixels.reshape(*pixels.shape[:2], MAPS[role])
