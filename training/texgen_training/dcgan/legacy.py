"""The generator of texgen 0.2, so that its runs still export and resume. No new run uses it.

Its latent space is a mixture: sprites of about one shape form a cluster, with its own mean and
axes. Noise picks two clusters, whose feature maps are blended along the long axis and decoded.
"""

from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from texgen.plain import from_plain
from texgen_export.dcgan import premultiplied
from texgen_export.graph import Value, constant, op
from texgen_export.layers import apply, weights

from ..checkpoint import Part, prefixed, under
from ..gan_loss import REAL
from ..hardware import Hardware
from ..optimisers import inverse_sqrt_decay, scale_adversarial_gradient
from .config import Settings
from .data import diff_augment
from .losses import adversarial_loss, reconstruction_loss
from .networks import Decoder, choice, choice_onnx
from .sprite_gan import VALIDATION_FRAMES, SpriteGan

LATENT_DIMS, PARTNERS = 4, 4
RESIDUAL_WEIGHT, INVERSE_TEMPERATURE, OFFSET_GAIN = 0.3, 2.0, 4.0  # of the attention to anchors
SPLICE_MEAN, SPLICE_STD, SPLICE_SHARPNESS = 0.2, 0.25, 6.0  # along the axis, in its deviations
STEADY_STEPS, PRETRAIN_EPOCHS, CODE_LR, ANCHOR_LR = 4000, 30, 5e-3, 2e-2
ADVERSARIAL_WEIGHT, LATENT_JITTER = 0.4, 0.45


class BlendingGenerator(Decoder):
    noise_dims = 4 + 2 * LATENT_DIMS  # cluster, partner, which end, position; two latent codes
    cluster_of: Tensor
    partners: Tensor
    axial_position: Tensor

    def __init__(self, settings: Settings, saved: dict[str, Tensor]) -> None:
        grid, is_smooth = (1, *saved["axial_position"].shape[1:]), not settings.learned.art.palette
        super().__init__(settings.preset, saved["means"].shape[1], grid, saved["counts"], is_smooth)
        for name in ("cluster_of", "partners", "axial_position"):
            self.register_buffer(name, saved[name].clone())
        self.means, self.axes, self.anchor_keys, self.anchor_offsets = (
            nn.Parameter(saved[name].clone())
            for name in ("means", "axes", "anchor_keys", "anchor_offsets")
        )

    def features(self, cluster: Tensor, latent: Tensor) -> Tensor:
        """(n,) clusters and (n, LATENT_DIMS) latent codes -> (n, rows, columns, depth)."""
        latent = functional.normalize(latent, dim=1)[:, None] * LATENT_DIMS**0.5
        keys = self.anchor_keys[cluster]
        attention = (INVERSE_TEMPERATURE * (latent * keys).sum(2, keepdim=True)).softmax(1)
        values = keys + OFFSET_GAIN * self.anchor_offsets[cluster]
        latent = RESIDUAL_WEIGHT * latent[:, 0] + (attention * values).sum(1)
        code = self.means[cluster] + (latent[..., None] * self.axes[cluster]).sum(1)
        flat: Tensor = self.project(code)
        return flat.view(-1, *self.shape)

    def sample_features(self, noise: Tensor, classes: Tensor) -> Tensor:
        cluster = self.cluster_of[self.member(noise[:, 0], classes)]
        partner = self.partners[cluster, choice(noise[:, 1], PARTNERS)]
        latents = torch.cat(noise[:, 4:].chunk(2, 1))
        first, second = self.features(torch.cat([cluster, partner]), latents).chunk(2)
        end, shift = noise[:, 2, None, None], noise[:, 3, None, None]
        position = self.axial_position[cluster] * end.sign()
        blend = torch.sigmoid(SPLICE_SHARPNESS * (position - SPLICE_MEAN - SPLICE_STD * shift))
        return first.lerp(second, blend[..., None].to(first.dtype))

    def forward(self, noise: Tensor, classes: Tensor) -> list[Tensor]:
        return [self.to_rgba(self.decode(self.sample_features(noise, classes)))]

    def to_onnx(self, noise: Value, classes: Value) -> list[Value]:
        cluster = constant(self.cluster_of).take(self.member_onnx(noise.take(0, 1), classes))
        partner = cluster * PARTNERS + choice_onnx(noise.take(1, 1), float(PARTNERS))
        partner_cluster = constant(self.partners.flatten()).take(partner)
        first = self._features_onnx(cluster, noise.slice(4, 4 + LATENT_DIMS, 1))
        second = self._features_onnx(partner_cluster, noise.slice(4 + LATENT_DIMS, None, 1))
        end, shift = (noise.take(column, 1).unsqueeze(1, 2) for column in (2, 3))
        position = weights(self.axial_position).take(cluster) * op("Sign", end)
        blend = op("Sigmoid", SPLICE_SHARPNESS * (position - SPLICE_MEAN - SPLICE_STD * shift))
        return [self.rgba_onnx(first + blend.unsqueeze(3) * (second - first))]

    def _features_onnx(self, cluster: Value, latent: Value) -> Value:
        norm = op("Max", (latent * latent).sum(1, keepdims=True).sqrt(), 1e-12)
        latent = latent * (LATENT_DIMS**0.5 / norm)
        tables = self.anchor_keys, self.anchor_offsets, self.means, self.axes
        keys, offsets, means, axes = (weights(each).take(cluster) for each in tables)
        similarity = (latent.unsqueeze(1) * keys).sum(2, keepdims=True)
        attention = op("Softmax", INVERSE_TEMPERATURE * similarity, axis=1)
        latent = RESIDUAL_WEIGHT * latent + (attention * (keys + OFFSET_GAIN * offsets)).sum(1)
        code = means + (latent.unsqueeze(2) * axes).sum(1)
        return apply(self.project, code).reshape(-1, *self.shape)


class BlendingDcgan(SpriteGan[BlendingGenerator]):
    compared_frames = 2048

    def __init__(self, settings: Settings, saved: dict[str, Tensor], hardware: Hardware) -> None:
        generator = BlendingGenerator(settings, under(saved, "generator"))
        super().__init__(generator, saved, settings, hardware)
        self._clusters = prefixed("clusters", under(saved, "clusters"))
        self.latent_codes = nn.ParameterList([saved["latent_codes/0"].clone()]).to(hardware.device)
        self._optimise_generator(
            ([generator.means, generator.axes, self.latent_codes[0]], CODE_LR),
            ([generator.anchor_keys, generator.anchor_offsets], ANCHOR_LR),
        )

    @classmethod
    def start(cls, *arguments: Any, **named: Any) -> Self:
        raise NotImplementedError("new runs are `Dcgan`s")

    @classmethod
    def restore(cls, facts: dict[str, Any], tensors: dict[str, Tensor], hardware: Hardware) -> Self:
        learner = cls(from_plain(Settings, facts["settings"]), tensors, hardware)
        learner.load(facts, tensors)
        return learner

    def _update(self, number: int) -> dict[str, Tensor]:
        count, lr_scale = self.settings.preset.batch, inverse_sqrt_decay(number, STEADY_STEPS)
        if 2 * count * number >= PRETRAIN_EPOCHS * min(len(self.pixels), 1024):
            return self._adversarial_step(count, lr_scale)
        count *= 2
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
            fake = diff_augment(premultiplied(self.generator.to_rgba(generated)))
            adversarial = adversarial_loss(self.discriminator.logits(fake, classes), REAL)
        reconstruction = reconstruction_loss(reconstructed, real)
        (pixel_grad,) = torch.autograd.grad(reconstruction, reconstructed)
        (gan_grad,) = torch.autograd.grad(adversarial, generated)
        gan_grad = scale_adversarial_gradient(gan_grad, pixel_grad, ADVERSARIAL_WEIGHT)
        # A surrogate loss, which has just those two gradients.
        surrogate = (reconstructed * pixel_grad + generated * gan_grad).sum()
        overshoot = ((generated[:, :3].abs() - 1).relu() * (generated[:, 3:] > 0)).mean()
        self._generator_optimisers.step(surrogate + overshoot, lr_scale)
        classes = torch.cat([self.labels[indices], classes])
        own = self._discriminator_step(real, fake, classes, lr_scale)
        return {"reconstruction": reconstruction, "adversarial": adversarial, "discriminator": own}

    def _features_of(self, indices: Tensor) -> Tensor:
        """The feature maps of these training sprites, from their jittered latent codes."""
        jitter = LATENT_JITTER * torch.randn(len(indices), LATENT_DIMS).to(self.hardware.device)
        latents = nn.functional.normalize(self.latent_codes[0][indices], dim=1) * LATENT_DIMS**0.5
        return self.generator.features(self.generator.cluster_of[indices], latents + jitter)

    def _as_in_training(self, generator: BlendingGenerator) -> object:
        indices = self._spread(8 * self.settings.preset.batch)
        real = generator.features(
            generator.cluster_of[indices], self.latent_codes[0].detach()[indices]
        )
        fake = generator.sample_features(*self._fixed_noise(len(indices)))
        return generator.decode(torch.cat([real, fake]))

    def _validated(self, generator: BlendingGenerator) -> Tensor:
        return generator.forward(*self._fixed_noise(VALIDATION_FRAMES))[0]

    def _parts(self) -> dict[str, Part]:
        return super()._parts() | {"latent_codes": self.latent_codes}

    def state(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        facts, tensors = super().state()
        return facts, tensors | self._clusters
