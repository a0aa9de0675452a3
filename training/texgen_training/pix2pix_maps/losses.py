"""The reconstruction losses of the two tasks.

Pix2Pix's L1 alone is timid: where the relief is uncertain, the median slope is flat. So direction
and amplitude are learned apart, the first by cosines and the second by matching spreads.
"""

import torch
from torch import Tensor
from torch.nn import functional

FLAT_SLOPE = 0.06  # a surface with less spread than this says little about direction
LEAST_SPREAD = 0.015  # of slopes; differences far below it do not show
MASK_GAIN = 4.0  # logits for a unit of output, so that they need no larger weights than the rest
HEIGHT_DAMPING = 1.5e-3  # waves longer than a crop cannot be judged


def maps_losses(output: Tensor, target: Tensor) -> dict[str, Tensor]:
    """(b, 5, h, w): two slopes, roughness, joints and log shading. Negative labels are unknown."""
    ours, true = normal_xy(output[:, :2]), normal_xy(target[:, :2])
    weight = (spread := _rms(true)) ** 2 / (spread**2 + FLAT_SLOPE**2)
    heights = (_height_spectrum(each[:, :2]) for each in (output, target))
    pooled = (functional.avg_pool2d(each, 4) for each in (ours, true))
    ratio = (_rms(ours, 32) + LEAST_SPREAD) / (_rms(true, 32) + LEAST_SPREAD)
    roughness = (roughness_of(output[:, 2]) - target[:, 2]) * (target[:, 2] >= 0)
    joints = functional.binary_cross_entropy_with_logits(
        output[:, 3], target[:, 3].clip(0), (target[:, 3] >= 0).float()
    )
    return {
        "slope_cosine": (
            weight * (1 - 0.75 * _cosine(ours, true) - 0.25 * _cosine(*pooled))
        ).mean(),
        "height_cosine": 0.5 * (weight * (1 - _cosine(*heights))).mean(),
        "slope_l1": 0.5 * (ours - true).abs().mean(),
        "slope_spread": 0.25 * ratio.log().abs().mean(),
        "roughness_l1": 0.6 * roughness.abs().mean() + _centred(roughness).abs().mean(),
        "joint_cross_entropy": 0.7 * joints,
        "shading_l1": _centred(output[:, 4] - target[:, 4].clip(-2)).abs().mean(),
    }


def delight_losses(output: Tensor, target: Tensor) -> dict[str, Tensor]:
    """(b, 5, h, w): log light in three channels, washed-out contrast, and what is lost.

    Exposure and white balance cannot be told from the material's colour, so the error in the light
    is scale-invariant (Eigen et al. 2014). Its gradient is matched too, as in Li and Snavely 2018.
    """
    usable = 1 - target[:, 4:]
    error = output[:, :3] - target[:, :3]
    mean = (error * usable).sum((2, 3), keepdim=True) / (usable.sum((2, 3), keepdim=True) + 1)
    error = (error - mean) * usable
    grey, gradients = error.mean(1, keepdim=True), []
    for size in (1, 4):
        coarse = functional.avg_pool2d(grey, size)
        gradients += [coarse.diff(dim=axis).abs().mean() for axis in (2, 3)]
    return {
        "light_l1": grey.abs().mean() + 2 * (error - grey).abs().mean(),
        "light_gradient": 0.5 * torch.stack(gradients).sum(),
        "washout_l1": 0.6 * ((output[:, 3:4] - target[:, 3:4]) * usable).abs().mean(),
        "mask_cross_entropy": 0.3
        * functional.binary_cross_entropy_with_logits(MASK_GAIN * output[:, 4], target[:, 4]),
    }


def roughness_of(output: Tensor) -> Tensor:
    return 0.55 + 0.25 * output


def normal_xy(slopes: Tensor) -> Tensor:
    """(b, 2, h, w) slopes -> the same with the lengths that they have in a unit normal."""
    return slopes * (1 + slopes.square().sum(1, keepdim=True)).rsqrt()


def _height_spectrum(slopes: Tensor) -> Tensor:
    """Of the periodic surface that fits them best. By Parseval, cosines of it are the height's."""
    down = 2 * torch.pi * torch.fft.fftfreq(slopes.shape[2], device=slopes.device)[:, None]
    across = 2 * torch.pi * torch.fft.rfftfreq(slopes.shape[3], device=slopes.device)
    x, y = torch.fft.rfft2(slopes.contiguous(), norm="ortho").unbind(1)
    return torch.view_as_real((across * x + down * y) / (across**2 + down**2 + HEIGHT_DAMPING))


def _cosine(a: Tensor, b: Tensor) -> Tensor:
    return (a * b).mean((1, 2, 3)) / (_rms(a) * _rms(b))


def _rms(values: Tensor, window: int | None = None) -> Tensor:
    """Of each example, or of each window of it."""
    power = values.square().mean(1, keepdim=True)
    return (
        (functional.avg_pool2d(power, window) if window else power.mean((1, 2, 3))) + 1e-6
    ).sqrt()


def _centred(planes: Tensor) -> Tensor:
    return planes - planes.mean((-2, -1), keepdim=True)
