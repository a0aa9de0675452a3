"""Training around a sprite generator: the discriminator's step, model selection and export."""

import math
from abc import abstractmethod
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import torch
from torch import Tensor, nn
from torch.optim import Adam

from texgen.image.arrays import Pixels
from texgen.image.contact_sheets import captioned, contact_sheet
from texgen.names import listed
from texgen.plain import from_plain
from texgen.progress import SILENT, Progress
from texgen.sprites.dcgan import SpriteDescription
from texgen.sprites.sampler import portraits
from texgen.sprites.sets import SpriteSet
from texgen_export.dcgan import export_dcgan, premultiplied, to_pixels

from .. import distributed
from ..checkpoint import Part, digest, load_state, state_of
from ..ema import frozen_copy, is_finite, recalibrate_batch_norm, update_ema
from ..hardware import Hardware
from ..learner import Learner
from ..optimisers import Muon, Optimisers
from ..pretrained import RESNET, ResNetFeatures
from .config import DcganConfig, Settings, default_steps
from .data import as_batch, diff_augment
from .losses import adversarial_loss
from .networks import Decoder, Discriminator
from .validation import Validator

MUON_LR, GENERATOR_LR, DISCRIMINATOR_LR = 3e-3, 2e-3, 1e-3
EMA_SPAN = 0.05  # share of the run so far that the EMA covers
VALIDATION_STEPS, VALIDATION_GROWTH = 50, 1.08  # validations lie at least this far apart
VALIDATION_FRAMES = 256
NEAR_TIE = 1.15  # times the best distance yet, within which the later weights are preferred
PATIENCE = 3  # validations in a row with mode collapse, after which the run rolls back to its best
SHOWN_WIDTH, SHOWN_ROWS = 1024, 64  # the most that the data's picture has, in pixels and sprites

Network = TypeVar("Network", bound=Decoder)


@dataclass
class ValidationState:
    next_step: int = VALIDATION_STEPS
    distance: float = 0.0  # the latest feature distance
    best_distance: float | None = None
    best_step: int | None = None  # whose weights `best_generator` holds
    collapses: int = 0


class SpriteGan(Learner[DcganConfig, SpriteSet], Generic[Network]):
    kind, config_type = "dcgan", DcganConfig
    compared_frames: int  # the most real ones that validation compares with
    _generator_optimisers: Optimisers

    def __init__(
        self, generator: Network, sprites: dict[str, Tensor], settings: Settings, hardware: Hardware
    ) -> None:
        """sprites: (n * frames, h, w, 4) uint8 `pixels`, and (n,) `labels`."""
        self.settings, self.hardware = settings, hardware
        self.credit = settings.credit
        self.default_steps = default_steps(len(sprites["pixels"]), settings.preset)
        self.pixels, self.labels = sprites["pixels"], sprites["labels"].to(hardware.device)
        self.validation, self._progress = ValidationState(), SILENT
        self.generator = generator
        self.discriminator = Discriminator(settings.preset, len(settings.learned.classes))
        hardware.place(self.generator, self.discriminator)
        self.generator_ema = frozen_copy(self.generator)
        self.best_generator = frozen_copy(self.generator)
        self.best_discriminator = frozen_copy(self.discriminator)
        kernels, rest = _split_kernels(self.discriminator, leave_out=set())
        adam = Adam(rest, DISCRIMINATOR_LR, (0.0, 0.99), fused=True)
        muon = Muon(kernels, MUON_LR, 0.5, hardware.bfloat16)
        self._discriminator_optimisers = Optimisers("discriminator", adam=adam, muon=muon)

    def _optimise_generator(self, *groups: tuple[list[Tensor], float]) -> None:
        """Muon for hidden kernels, and Adam for the rest. groups: weights with their own rate."""
        kernels, rest = _split_kernels(self.generator, {w for own, _ in groups for w in own})
        rates = [{"params": own, "lr": lr} for own, lr in ((rest, GENERATOR_LR), *groups)]
        adam = Adam(rates, betas=(0.5, 0.99), fused=True)
        muon = Muon(kernels, MUON_LR, 0.8, self.hardware.bfloat16)
        self._generator_optimisers = Optimisers("generator", adam=adam, muon=muon)

    @abstractmethod
    def _update(self, number: int) -> dict[str, Tensor]:
        """One step of the generator, and of the discriminator. Returns the losses by name."""

    @abstractmethod
    def _as_in_training(self, generator: Network) -> object:
        """Run it on one large, fixed batch, for batch normalisation's statistics."""

    @abstractmethod
    def _validated(self, generator: Network) -> Tensor:
        """The `as_batch` frames by which it is judged."""

    @staticmethod
    def data_digest(data: SpriteSet) -> str:
        pairs = zip(data.pixels, data.labels, strict=True)
        return digest(sprite.tobytes() + bytes(int(label)) for sprite, label in pairs)

    def prepare(self, features: Path | None, progress: Progress) -> None:
        resnet = ResNetFeatures(RESNET.find(features, progress), self.hardware.device)
        real = self._real(self._spread(min(len(self.pixels), self.compared_frames)))
        self._validator, self._progress = Validator(resnet, premultiplied(real)), progress

    def step(self, number: int) -> dict[str, float]:
        losses = self._update(number)
        update_ema(self.generator_ema, self.generator, number, EMA_SPAN)
        if number == 0 or number + 1 >= self.validation.next_step:
            self._validate(number + 1)
        shown = {"adversarial": 0.0, "discriminator": 0.0}  # while pretraining
        shown["feature_distance"] = self.validation.distance
        return shown | {name: loss.item() for name, loss in losses.items()}

    def _discriminator_step(
        self, real: Tensor, fake: Tensor, classes: Tensor, lr_scale: float
    ) -> Tensor:
        """real: `as_batch`. fake: as many, premultiplied and augmented. classes: of both."""
        self.discriminator.requires_grad_(True)
        sprites = torch.cat([diff_augment(premultiplied(real)), fake.detach()])
        target = torch.tensor([1.0, -1.0]).repeat_interleave(len(real)).to(real.device)
        with self.hardware.autocast():
            loss = adversarial_loss(self.discriminator.logits(sprites, classes), target[:, None])
        self._discriminator_optimisers.step(loss, lr_scale)
        return loss

    def _real(self, rows: Tensor) -> Tensor:
        return as_batch(self.pixels[rows.cpu()].to(self.hardware.device), self.generator.is_smooth)

    def _spread(self, count: int) -> Tensor:
        """Rows of `pixels`, from all over the set."""
        return torch.linspace(0, len(self.pixels) - 1, count).long()

    def _noise(self, count: int, random: torch.Generator) -> tuple[Tensor, Tensor]:
        classes = self.labels[torch.randint(len(self.labels), (count,), generator=random)]
        noise = torch.randn(count, self.generator.noise_dims, generator=random)
        return noise.to(self.hardware.device), classes

    def _fixed_noise(self, frames: int) -> tuple[Tensor, Tensor]:
        """For about that many frames."""
        count = max(2, frames // self.generator.frames)
        return self._noise(count, torch.Generator().manual_seed(0))

    def _eval_generator(self) -> Network:
        return recalibrate_batch_norm(self.generator_ema, self._as_in_training)

    def _validate(self, steps: int) -> None:
        """Keep the best weights so far, and roll back to them after lasting mode collapse."""
        state, generator = self.validation, self._eval_generator()
        with self.hardware.autocast():
            generated = self._validated(generator)
            measured = self._validator.measure(premultiplied(generated))
        state.distance, is_collapsed = distributed.broadcast(*measured)
        state.next_step = max(steps + VALIDATION_STEPS, round(steps * VALIDATION_GROWTH))
        if not is_collapsed:
            state.collapses, best = 0, state.best_distance or math.inf
            if steps > 1 and state.distance <= NEAR_TIE * best:
                state.best_distance, state.best_step = min(best, state.distance), steps
                self.best_generator.load_state_dict(generator.state_dict())
                self.best_discriminator.load_state_dict(self.discriminator.state_dict())
        elif state.best_step is not None:
            state.collapses += 1
            if state.collapses >= PATIENCE:
                self._roll_back()

    def _roll_back(self) -> None:
        cause = "The sprites all came to look alike (mode collapse)"
        self._progress.note(f"{cause}, so training goes back to step {self.validation.best_step}.")
        for network in (self.generator, self.generator_ema):
            network.load_state_dict(self.best_generator.state_dict())
        self.discriminator.load_state_dict(self.best_discriminator.state_dict())
        self._generator_optimisers.reset()
        self._discriminator_optimisers.reset()
        self.validation.collapses = 0

    def has_diverged(self) -> bool:
        return not is_finite(self.generator_ema)

    def data_summary(self) -> tuple[Pixels, str]:
        learned, labels = self.settings.learned, self.labels.cpu().numpy()
        pixels = self._shown(as_batch(self.pixels, self.generator.is_smooth))
        width = pixels.shape[2]
        columns, zoom = min(24, SHOWN_WIDTH // width), max(1, 64 // self.pixels.shape[2])
        nth = len(pixels) // (columns * SHOWN_ROWS) + 1
        sheets = [
            (f"{each.name}: {each.count}", contact_sheet(pixels[labels == i][::nth], columns, zoom))
            for i, each in enumerate(learned.classes)
        ]
        classes = listed([f"{each.count} {each.name}" for each in learned.classes])
        art = "pixel art" if learned.art.palette else "smooth art"
        way = "mirrored where it faces no one way" if self.settings.mirrored else "not mirrored"
        return captioned(sheets), f"{classes}; {learned.width}x{learned.height} {art}, {way}"

    def preview(self) -> Pixels:
        """The generator's raw output, before any selection or clean-up."""
        columns = min(16, max(4, 512 // self.pixels.shape[2]))
        noise, classes = self._fixed_noise(columns * columns // 2)
        pixels = self._shown(self._eval_generator()(noise, classes.sort().values)[0])
        return contact_sheet(pixels, min(columns, len(pixels)))

    def _shown(self, frames: Tensor) -> Pixels:
        """`as_batch` frames -> the (n, h, w, 4) uint8 `portraits` of their sprites."""
        learned = self.settings.learned
        pixels = (255 * to_pixels(frames, learned)).round().astype("uint8")
        return portraits(pixels, learned.layout)

    def export(self, training: dict[str, Any]) -> bytes:
        settings, best_step = self.settings, self.validation.best_step
        generator = frozen_copy(self.best_generator).eval() if best_step else self._eval_generator()
        discriminator = frozen_copy(self.best_discriminator if best_step else self.discriminator)
        noise, classes = self._fixed_noise(VALIDATION_FRAMES)
        fake = premultiplied(generator(noise, classes)[0])
        classes = classes.repeat_interleave(generator.frames)
        spreads = [head.mean(1).std() for head in discriminator.logits(fake, classes)]
        discriminator.score_weights = 1 / (torch.stack(spreads) + 1e-2)
        training = training | {"kept_step": best_step or training["steps"]}
        training |= {"mirrored": settings.mirrored, "preset": asdict(settings.preset)}
        about = ["noise", "classes"], settings.trained_on, settings.credit, training
        description = SpriteDescription(self.kind, *about, generator.noise_dims, settings.learned)
        return export_dcgan(generator.cpu(), discriminator.cpu(), description)

    def _parts(self) -> dict[str, Part]:
        names = (
            "generator",
            "generator_ema",
            "best_generator",
            "discriminator",
            "best_discriminator",
        )
        networks = {name: getattr(self, name) for name in names}
        return networks | self._generator_optimisers.parts | self._discriminator_optimisers.parts

    def state(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        facts = {"settings": asdict(self.settings), "validation": asdict(self.validation)}
        return facts, state_of(self._parts()) | {"pixels": self.pixels, "labels": self.labels}

    def load(self, facts: dict[str, Any], tensors: dict[str, Tensor]) -> None:
        """The inverse of `state`, for a learner of the same shape."""
        self.validation = from_plain(ValidationState, facts["validation"])
        load_state(self._parts(), tensors)


def _split_kernels(network: nn.Module, leave_out: set[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
    """The kernels that write more channels than a picture has, and the other weights."""
    kernels: list[Tensor] = [w for w in network.parameters() if w.ndim == 4 and len(w) > 4]
    taken = leave_out | set(kernels)
    return kernels, [each for each in network.parameters() if each not in taken]
