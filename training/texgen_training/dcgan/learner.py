"""A DCGAN in training: the decoder reconstructs frames, and the seam network splices them."""

from pathlib import Path
from typing import Any, Self, cast

import torch
from torch import Tensor

from texgen.plain import from_plain
from texgen.progress import Progress
from texgen.sprites.sampler import Learned
from texgen.sprites.sets import SpriteSet
from texgen_export.dcgan import premultiplied

from ..checkpoint import under
from ..gan_loss import REAL
from ..hardware import Hardware
from ..optimisers import inverse_sqrt_decay
from ..pretrained import RESNET, ResNetFeatures
from .config import DcganConfig, Settings, choose_preset
from .data import as_batch, diff_augment, first_latent_codes, prepare_set
from .legacy import BlendingDcgan
from .losses import adversarial_loss, palette_loss, reconstruction_loss, seam_loss
from .networks import Generator, hard
from .palettes import Palettes
from .planning import plan_characters, plan_sprites
from .splices import Splices
from .sprite_gan import VALIDATION_FRAMES, SpriteGan
from .validation import semantic_embeddings

STEADY_STEPS = 1000  # at the full learning rates
CODE_LR = 1e-2  # higher, since a sprite's own code is in few batches
PROJECTION_LR = 0.25  # of the decoder's first layer, over the root of its inputs
ADVERSARIAL_WEIGHT = 0.03  # against the seam loss: more follows the discriminator, less stably


class Dcgan(SpriteGan[Generator]):
    compared_frames = VALIDATION_FRAMES

    def __init__(
        self,
        sprites: dict[str, Tensor],
        latent_codes: Tensor,
        palettes: Palettes,
        splices: Splices,
        settings: Settings,
        hardware: Hardware,
    ) -> None:
        labels, size = sprites["labels"], tuple(sprites["pixels"].shape[1:3])
        generator = Generator(settings.preset, latent_codes, palettes, splices, labels, size)
        super().__init__(generator, sprites, settings, hardware)
        first_lr = PROJECTION_LR / latent_codes.shape[1] ** 0.5
        self._optimise_generator(
            ([generator.latent_codes], CODE_LR), ([generator.project.weight], first_lr)
        )

    @classmethod
    def start(
        cls, config: DcganConfig, data: SpriteSet, hardware: Hardware, seed: int, progress: Progress
    ) -> Self:
        learned = Learned.of(data)
        preset = choose_preset(max(learned.frame_size), hardware.is_gpu)
        frames, labels = prepare_set(data, preset.stride)
        mirrored = len(frames) > len(data.pixels)
        settings = Settings(preset, learned, mirrored, config.trained_on, config.credit)
        progress.advance("Studying the sprites", 0.0)
        if data.layout:
            plan = plan_characters(frames, labels, data.layout, not data.art.palette)
        else:
            embeddings = _embed(torch.tensor(frames[:, 0]), config.features, hardware, progress)
            plan = plan_sprites(frames[:, 0], labels, learned, embeddings, progress)
        sprites = {"pixels": torch.tensor(frames).flatten(0, 1), "labels": torch.tensor(labels)}
        torch.manual_seed(seed)
        return cls(sprites, first_latent_codes(frames), *plan, settings, hardware)

    @classmethod
    def restore(cls, facts: dict[str, Any], tensors: dict[str, Tensor], hardware: Hardware) -> Self:
        if under(tensors, "clusters"):
            return cast(Self, BlendingDcgan.restore(facts, tensors, hardware))
        settings, codes = from_plain(Settings, facts["settings"]), tensors["generator/latent_codes"]
        colours, fits = (
            {
                name.removeprefix(head): each
                for name, each in tensors.items()
                if name.startswith(head)
            }
            for head in ("generator/palettes.", "generator/splices.")
        )
        palettes = Palettes(colours, is_smooth=not settings.learned.art.palette)
        learner = cls(tensors, codes, palettes, Splices(fits), settings, hardware)
        learner.load(facts, tensors)
        return learner

    def _update(self, number: int) -> dict[str, Tensor]:
        count, lr_scale = self.settings.preset.batch, inverse_sqrt_decay(number, STEADY_STEPS)
        rows = torch.randint(len(self.pixels), (2 * count,))
        noise, classes = self._noise(count, torch.default_generator)
        upper, lower, distance = self._parts_to_splice(noise, classes)
        self.discriminator.requires_grad_(False)
        with self.hardware.autocast():
            reconstructed = self._reconstruct(self.generator, rows)
            is_upper = self.generator.seam(upper, lower, distance).sigmoid()
            above, below = premultiplied(upper), premultiplied(lower)
            # Forked, so that a fake and its real sprite are augmented alike, and differ in no more.
            with torch.random.fork_rng(devices=[]):
                fake = diff_augment(below.lerp(above, hard(is_upper)))
            adversarial = adversarial_loss(self.discriminator.logits(fake, classes), REAL)
        reconstruction = reconstruction_loss(reconstructed, real := self._real(rows))
        if not self.generator.is_smooth:
            palettes = self.generator.palettes.of(rows // self.generator.frames)
            reconstruction += palette_loss(reconstructed, real, palettes)
        seam = seam_loss(above, below, is_upper)
        loss = reconstruction + seam + ADVERSARIAL_WEIGHT * adversarial
        self._generator_optimisers.step(loss, lr_scale)
        # The real sprites wear the donors' colours too, so only the splice tells a fake.
        own = self._discriminator_step(lower, fake, classes.repeat(2), lr_scale)
        losses = {"reconstruction": reconstruction, "seam": seam, "adversarial": adversarial}
        return losses | {"discriminator": own}

    def _reconstruct(self, generator: Generator, rows: Tensor) -> Tensor:
        """The decoder's output for these rows of `pixels`."""
        features = generator.features(rows // generator.frames)
        return generator.decode(features[torch.arange(len(rows)), rows % generator.frames])

    def _parts_to_splice(self, noise: Tensor, classes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The seam network's inputs, for one frame of each sample.

        They are made from the real frames, which the decoder's approach, and which cost nothing.
        """
        generator = self.generator
        sprite, splice, donor = generator.pick(noise, classes)
        frame = torch.randint(generator.frames, sprite.shape).to(sprite.device)
        upper, lower = (
            generator.palettes(self._real(each * generator.frames + frame), each, donor)
            for each in (generator.splices.partners[splice], sprite)
        )
        upper, distance = generator.splices(upper, splice, frame)
        return upper, lower, distance

    def _as_in_training(self, generator: Generator) -> object:
        return self._reconstruct(generator, self._spread(16 * self.settings.preset.batch))

    def _validated(self, generator: Generator) -> Tensor:
        """Reconstructions: the distance of splices stops falling long before they are clean."""
        rows = self._spread(min(len(self.pixels), self.compared_frames))
        return generator.to_rgba(self._reconstruct(generator, rows))


def _embed(pixels: Tensor, features: Path | None, hardware: Hardware, progress: Progress) -> Tensor:
    resnet = ResNetFeatures(RESNET.find(features, progress), hardware.device)
    sprites = premultiplied(as_batch(pixels.to(hardware.device), is_smooth=True))
    return semantic_embeddings(resnet, sprites).cpu()
