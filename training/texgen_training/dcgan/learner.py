"""A DCGAN in training: the generator and discriminator steps, model selection and export."""

import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.optim import Adam

from texgen.image.arrays import Pixels
from texgen.image.contact_sheets import captioned, contact_sheet
from texgen.names import listed
from texgen.plain import from_plain
from texgen.progress import SILENT, Progress
from texgen.sprites.dcgan import SpriteDescription
from texgen.sprites.sampler import Learned
from texgen.sprites.sets import SpriteSet
from texgen_export.dcgan import export_dcgan, to_pixels, to_premultiplied

from .. import distributed
from ..checkpoint import Part, digest, load_state, prefixed, state_of, under
from ..ema import frozen_copy, is_finite, recalibrate_batch_norm, update_ema
from ..gan_loss import REAL
from ..hardware import Hardware
from ..learner import Learner
from ..optimisers import Muon, Optimisers, inverse_sqrt_decay, scale_adversarial_gradient
from ..pretrained import RESNET, ResNetFeatures
from .config import DcganConfig, Settings, choose_preset
from .data import LATENT_DIMS, Clusters, as_batch, diff_augment, premultiplied, prepare_set
from .losses import adversarial_loss, overshoot_loss, reconstruction_loss
from .networks import NOISE_DIMS, Discriminator, Generator
from .validation import Validator

STEADY_STEPS = 4000  # at the full learning rates
MUON_LR, GENERATOR_LR, DISCRIMINATOR_LR = 3e-3, 2e-3, 1e-3
CODE_LR, ANCHOR_LR = 5e-3, 2e-2  # higher, since a cluster's own weights are in few batches
PRETRAIN_EPOCHS = 30  # of reconstruction alone, before the discriminator joins
ADVERSARIAL_WEIGHT = 0.4  # gradient norm against reconstruction's: more is crisper, less stable
LATENT_JITTER = 0.45  # noise on a latent code: more cleans interpolations, and blurs the sprites
EMA_SPAN = 0.03  # share of the run so far that the EMA covers
VALIDATION_STEPS, VALIDATION_GROWTH = 50, 1.04  # validations lie at least this far apart
VALIDATION_SAMPLES = 256
NEAR_TIE = 1.15  # times the best distance yet, within which the later weights are preferred
PATIENCE = 3  # validations in a row with mode collapse, after which the run rolls back to its best
SHOWN_WIDTH, SHOWN_ROWS = 1024, 64  # the most that the data's picture has, in pixels and sprites


@dataclass
class ValidationState:
    next_step: int = VALIDATION_STEPS
    distance: float = 0.0  # the latest feature distance
    best_distance: float | None = None
    best_step: int | None = None  # whose weights `best_generator` holds
    collapses: int = 0


class Dcgan(Learner[DcganConfig, SpriteSet]):
    kind, config_type = "dcgan", DcganConfig

    def __init__(
        self, sprites: dict[str, Tensor], clusters: Clusters, settings: Settings, hardware: Hardware
    ) -> None:
        """sprites, clusters: from `prepare_set`."""
        self.settings, self.hardware = settings, hardware
        self.minutes, self.credit = settings.preset.minutes, settings.credit
        self.pixels, self.labels = sprites["pixels"], sprites["labels"].to(hardware.device)
        self.validation, self._progress, self._clusters = ValidationState(), SILENT, clusters
        self._is_smooth = not settings.learned.art.palette
        self.generator = Generator(settings.preset, clusters, sprites["labels"].bincount())
        self.discriminator = Discriminator(settings.preset, len(settings.learned.classes))
        # One for each sprite. They stay in the run, and out of the model.
        self.latent_codes = nn.ParameterList([clusters.latent_codes.clone()])
        hardware.place(self.generator, self.discriminator, self.latent_codes)
        self.generator_ema = frozen_copy(self.generator)
        self.best_generator = frozen_copy(self.generator)
        self.best_discriminator = frozen_copy(self.discriminator)
        self._generator_optimisers, self._discriminator_optimisers = self._new_optimisers()

    def _new_optimisers(self) -> tuple[Optimisers, Optimisers]:
        """Muon for the kernels between hidden layers, and Adam for the rest."""
        generator, bfloat16 = self.generator, self.hardware.bfloat16
        codes = [generator.means, generator.axes, self.latent_codes[0]]
        anchors = [generator.anchor_keys, generator.anchor_offsets]
        kernels, rest = _split_kernels(generator, leave_out={*codes, *anchors})
        rates = (rest, GENERATOR_LR), (codes, CODE_LR), (anchors, ANCHOR_LR)
        adam = Adam([{"params": p, "lr": lr} for p, lr in rates], betas=(0.5, 0.99), fused=True)
        first = Optimisers("generator", adam=adam, muon=Muon(kernels, MUON_LR, 0.8, bfloat16))
        kernels, rest = _split_kernels(self.discriminator, leave_out=set())
        adam = Adam(rest, DISCRIMINATOR_LR, (0.0, 0.99), fused=True)
        muon = Muon(kernels, MUON_LR, 0.5, bfloat16)
        return first, Optimisers("discriminator", adam=adam, muon=muon)

    @classmethod
    def start(
        cls, config: DcganConfig, data: SpriteSet, hardware: Hardware, seed: int, progress: Progress
    ) -> Self:
        preset = choose_preset(max(data.pixels.shape[1:3]), hardware.is_gpu)
        sprites, clusters = prepare_set(data, preset.stride)
        mirrored = len(sprites["pixels"]) > len(data.pixels)
        settings = Settings(preset, Learned.of(data), mirrored, config.trained_on, config.credit)
        torch.manual_seed(seed)
        return cls(sprites, clusters, settings, hardware)

    @staticmethod
    def data_digest(data: SpriteSet) -> str:
        pairs = zip(data.pixels, data.labels, strict=True)
        return digest(sprite.tobytes() + bytes(int(label)) for sprite, label in pairs)

    def prepare(self, features: Path | None, progress: Progress) -> None:
        resnet = ResNetFeatures(RESNET.find(features, progress), self.hardware.device)
        real = self._real(torch.arange(0, len(self.pixels), len(self.pixels) // 2048 + 1))
        self._validator, self._progress = Validator(resnet, premultiplied(real)), progress

    def step(self, number: int) -> dict[str, float]:
        batch, lr_scale = self.settings.preset.batch, inverse_sqrt_decay(number, STEADY_STEPS)
        if 2 * batch * number < PRETRAIN_EPOCHS * min(len(self.pixels), 1024):
            losses = self._reconstruction_step(2 * batch, lr_scale)
        else:
            losses = self._adversarial_step(batch, lr_scale)
        update_ema(self.generator_ema, self.generator, number, EMA_SPAN)
        if number == 0 or number + 1 >= self.validation.next_step:
            self._validate(number + 1)
        shown = {"adversarial": 0.0, "discriminator": 0.0}  # while pretraining
        shown["feature_distance"] = self.validation.distance
        return shown | {name: loss.item() for name, loss in losses.items()}

    def _reconstruction_step(self, count: int, lr_scale: float) -> dict[str, Tensor]:
        indices = torch.randint(len(self.pixels), (count,))
        with self.hardware.autocast():
            reconstructed = self.generator.decode(self._features_of(indices))
        loss = reconstruction_loss(reconstructed, self._real(indices))
        self._generator_optimisers.step(loss, lr_scale)
        return {"reconstruction": loss}

    def _adversarial_step(self, count: int, lr_scale: float) -> dict[str, Tensor]:
        indices = torch.randint(len(self.pixels), (count,))
        real, (noise, classes) = self._real(indices), self._noise(count, torch.default_generator)
        self.discriminator.requires_grad_(False)
        with self.hardware.autocast():
            features = [self._features_of(indices), self.generator.sample_features(noise, classes)]
            reconstructed, generated = self.generator.decode(torch.cat(features)).chunk(2)
            fake = diff_augment(to_premultiplied(generated, self._is_smooth))
            adversarial = adversarial_loss(self.discriminator.logits(fake, classes), REAL)
        reconstruction = reconstruction_loss(reconstructed, real)
        (pixel_grad,) = torch.autograd.grad(reconstruction, reconstructed)
        (gan_grad,) = torch.autograd.grad(adversarial, generated)
        gan_grad = scale_adversarial_gradient(gan_grad, pixel_grad, ADVERSARIAL_WEIGHT)
        # A surrogate loss, which has just those two gradients.
        surrogate = (reconstructed * pixel_grad + generated * gan_grad).sum()
        self._generator_optimisers.step(surrogate + overshoot_loss(generated), lr_scale)
        pairs = torch.cat([diff_augment(premultiplied(real)), fake.detach()])
        own = self._discriminator_step(pairs, torch.cat([self.labels[indices], classes]), lr_scale)
        return {"reconstruction": reconstruction, "adversarial": adversarial, "discriminator": own}

    def _discriminator_step(self, sprites: Tensor, classes: Tensor, lr_scale: float) -> Tensor:
        """sprites: the real ones, and then as many fakes."""
        self.discriminator.requires_grad_(True)
        target = torch.tensor([1.0, -1.0]).repeat_interleave(len(sprites) // 2).to(sprites.device)
        with self.hardware.autocast():
            loss = adversarial_loss(self.discriminator.logits(sprites, classes), target[:, None])
        self._discriminator_optimisers.step(loss, lr_scale)
        return loss

    def _real(self, indices: Tensor) -> Tensor:
        return as_batch(self.pixels[indices].to(self.hardware.device), self._is_smooth)

    def _features_of(self, indices: Tensor) -> Tensor:
        """The feature maps of these training sprites, from their jittered latent codes."""
        jitter = LATENT_JITTER * torch.randn(len(indices), LATENT_DIMS).to(self.hardware.device)
        latents = nn.functional.normalize(self.latent_codes[0][indices], dim=1) * LATENT_DIMS**0.5
        return self.generator.features(self.generator.cluster_of[indices], latents + jitter)

    def _noise(self, count: int, random: torch.Generator) -> tuple[Tensor, Tensor]:
        classes = self.labels[torch.randint(len(self.labels), (count,), generator=random)]
        return torch.randn(count, NOISE_DIMS, generator=random).to(self.hardware.device), classes

    def _fixed_noise(self, count: int) -> tuple[Tensor, Tensor]:
        return self._noise(count, torch.Generator().manual_seed(0))

    def _eval_generator(self) -> Generator:
        count = 8 * self.settings.preset.batch
        indices = torch.linspace(0, len(self.pixels) - 1, count).long()
        codes = self.latent_codes[0].detach()[indices]

        def as_in_training(network: Generator) -> Tensor:
            real = network.features(network.cluster_of[indices], codes)
            fake = network.sample_features(*self._fixed_noise(count))
            return network.decode(torch.cat([real, fake]))

        return recalibrate_batch_norm(self.generator_ema, as_in_training)

    def _validate(self, steps: int) -> None:
        """Keep the best weights so far, and roll back to them after lasting mode collapse."""
        state, generator = self.validation, self._eval_generator()
        with self.hardware.autocast():
            generated = generator(*self._fixed_noise(VALIDATION_SAMPLES))
            measured = self._validator.measure(to_premultiplied(generated, self._is_smooth))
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
        pixels = self.pixels.numpy()[:, : learned.height, : learned.width].copy()
        if learned.art.palette:
            pixels[..., 3] = 255 * (pixels[..., 3] > 127)
        columns, zoom = min(24, SHOWN_WIDTH // learned.width), max(1, 64 // learned.width)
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
        learned = self.settings.learned
        columns = min(16, max(4, 512 // learned.width))
        noise, classes = self._fixed_noise(columns * columns // 2)
        pixels = to_pixels(self._eval_generator()(noise, classes.sort().values), learned)
        return contact_sheet((255 * pixels).round().byte().cpu().numpy(), columns)

    def export(self, training: dict[str, Any]) -> bytes:
        settings, best_step = self.settings, self.validation.best_step
        generator = frozen_copy(self.best_generator).eval() if best_step else self._eval_generator()
        discriminator = frozen_copy(self.best_discriminator if best_step else self.discriminator)
        noise, classes = self._fixed_noise(VALIDATION_SAMPLES)
        fake = to_premultiplied(generator(noise, classes), self._is_smooth)
        spreads = [head.mean(1).std() for head in discriminator.logits(fake, classes)]
        discriminator.score_weights = 1 / (torch.stack(spreads) + 1e-2)
        training = training | {"kept_step": best_step or training["steps"]}
        training |= {"mirrored": settings.mirrored, "preset": asdict(settings.preset)}
        about = ["noise", "classes"], settings.trained_on, settings.credit, training
        description = SpriteDescription(self.kind, *about, NOISE_DIMS, settings.learned)
        return export_dcgan(generator.cpu(), discriminator.cpu(), description)

    def _parts(self) -> dict[str, Part]:
        names = ["generator", "generator_ema", "discriminator", "latent_codes"]
        networks = {n: getattr(self, n) for n in [*names, "best_generator", "best_discriminator"]}
        return networks | self._generator_optimisers.parts | self._discriminator_optimisers.parts

    def state(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        facts = {"settings": asdict(self.settings), "validation": asdict(self.validation)}
        sprites = {"pixels": self.pixels, "labels": self.labels}
        return facts, state_of(self._parts()) | sprites | prefixed("clusters", vars(self._clusters))

    @classmethod
    def restore(cls, facts: dict[str, Any], tensors: dict[str, Tensor], hardware: Hardware) -> Self:
        settings = from_plain(Settings, facts["settings"])
        learner = cls(tensors, Clusters(**under(tensors, "clusters")), settings, hardware)
        learner.validation = from_plain(ValidationState, facts["validation"])
        load_state(learner._parts(), tensors)
        return learner


def _split_kernels(network: nn.Module, leave_out: set[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
    """The kernels that write more channels than a picture has, and the other weights."""
    kernels: list[Tensor] = [w for w in network.parameters() if w.ndim == 4 and len(w) > 4]
    taken = leave_out | set(kernels)
    return kernels, [each for each in network.parameters() if each not in taken]
