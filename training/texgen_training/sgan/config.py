"""An SGAN's options, its size for each kind of hardware, and what a run keeps of both."""

from dataclasses import dataclass

from texgen.textures.material import Pattern

from ..learner import TrainConfig

# A run's default steps, by what the generator draws. More changes little, and takes longer.
COLOUR_STEPS = 100  # only the stones' colours, where the bond is measured
LAYOUT_STEPS = 600  # a layout, which irregular stones or quilting fill
TEXTURE_STEPS = 4000  # every pixel


@dataclass(frozen=True, kw_only=True)
class SganConfig(TrainConfig):
    """Its data is a list of `PhotoFiles`."""

    scale: float | None = None  # of the photos; by default what fits `Preset.pixels`
    width: float | None = None  # of the first photo, in metres
    quilting: bool = True  # the generator draws a layout, and quilting fills it from the photo
    delight: float = 1.0  # how much of the photos' light is removed


@dataclass(frozen=True)
class Preset:
    widths: list[int]  # the generator's channels at each scale, coarse to fine
    batch: int
    crop: int  # the side of a training sample, in pixels
    feature_stages: int  # of ResNet-18, for the Gram loss
    learning_rate: float
    discriminator_width: int  # its first layer's channels
    depth: int = 1  # the generator's convolutions at each scale
    adversarial_weight: float = 0.1
    pixels: int = 2048**2  # the most photo that the default steps learn well


@dataclass(frozen=True)
class RealSize:
    """What is known of the first photo. width: in metres. The rest are as in `Description`."""

    width: float | None = None
    texel_metres: float | None = None
    depth_metres: float | None = None
    pattern: Pattern | None = None


@dataclass(frozen=True)
class Settings:
    """Stored in the checkpoint."""

    preset: Preset
    quilting: bool
    scale: float
    relight: bool
    trained_on: list[str]
    credit: str
    delight: float = 1.0  # where `relight` is set
    size: RealSize = RealSize()


def choose_preset(quilting: bool, gpu: bool) -> Preset:
    """With quilting the generator draws only a layout, at 16 pixels a cell."""
    if quilting:
        return Preset(
            widths=[96, 96, 96, 48, 24] if gpu else [64, 64, 64, 32, 16],
            batch=32 if gpu else 4,
            crop=64,
            feature_stages=2,
            learning_rate=4e-3 if gpu else 6e-3,
            discriminator_width=64 if gpu else 32,
        )
    return Preset(
        widths=[256, 256, 192, 128, 64, 32] if gpu else [64, 64, 64, 48, 32, 16],
        batch=8 if gpu else 2,
        crop=256 if gpu else 128,
        feature_stages=3,
        learning_rate=2e-3 if gpu else 6e-3,
        discriminator_width=64 if gpu else 32,
        depth=2 if gpu else 1,
        pixels=2048**2 if gpu else 1024**2,
    )
