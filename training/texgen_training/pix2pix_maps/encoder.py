"""The frozen encoder: MobileNetV3-Large (Howard et al. 2019), pretrained on ImageNet."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

MEAN, SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's, in sRGB
# For each stage, its blocks: (kernel, expanded channels, channels, stride, squeezed channels).
STAGES = (
    ((3, 16, 16, 1, 0),),
    ((3, 64, 24, 2, 0), (3, 72, 24, 1, 0)),
    ((5, 72, 40, 2, 24), (5, 120, 40, 1, 32), (5, 120, 40, 1, 32)),
    ((3, 240, 80, 2, 0), (3, 200, 80, 1, 0), (3, 184, 80, 1, 0), (3, 184, 80, 1, 0)),
    ((3, 480, 112, 1, 120), (3, 672, 112, 1, 168)),
)
TAPS = {0: 16, 1: 24, 2: 40, 4: 112}  # stage: channels, at strides 2, 4, 8 and 16
FIRST_HARDSWISH = 3  # earlier stages use ReLU


class SqueezeExcite(nn.Module):
    def __init__(self, channels: int, squeezed: int) -> None:
        super().__init__()
        self.conv_reduce = nn.Conv2d(channels, squeezed, 1)
        self.conv_expand = nn.Conv2d(squeezed, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        gate = self.conv_expand(self.conv_reduce(x.mean((2, 3), keepdim=True)).relu())
        return x * nn.functional.hardsigmoid(gate)


class InvertedResidual(nn.Module):
    """With batch norm folded into its convolutions."""

    def __init__(self, inputs: int, shape: tuple[int, ...], activation: type[nn.Module]) -> None:
        super().__init__()
        kernel, wide, outputs, stride, squeezed = shape
        self.is_residual = stride == 1 and inputs == outputs
        expand = [nn.Conv2d(inputs, wide, 1), activation()] if wide != inputs else []
        excite = [SqueezeExcite(wide, squeezed)] if squeezed else []
        depthwise = nn.Conv2d(wide, wide, kernel, stride, kernel // 2, groups=wide)
        self.layers = nn.Sequential(
            *expand, depthwise, activation(), *excite, nn.Conv2d(wide, outputs, 1)
        )

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.layers(x)
        return x + y if self.is_residual else y


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 16, 3, 2, 1), nn.Hardswish())
        self.stages, channels = nn.ModuleList(), 16
        for number, shapes in enumerate(STAGES):
            activation, blocks = nn.ReLU if number < FIRST_HARDSWISH else nn.Hardswish, []
            for shape in shapes:
                blocks.append(InvertedResidual(channels, shape, activation))
                channels = shape[2]
            self.stages.append(nn.Sequential(*blocks))
        self.requires_grad_(False)

    def forward(self, srgb: Tensor) -> list[Tensor]:
        """(b, 3, h, w) in 0..1 -> the features of `TAPS`."""
        mean, spread = (srgb.new_tensor(each).view(3, 1, 1) for each in (MEAN, SPREAD))
        x, features = self.stem((srgb - mean) / spread), []
        for number, stage in enumerate(self.stages):
            x = stage(x)
            if number in TAPS:
                features.append(x)
        return features

    def load_pretrained(self, state: Mapping[str, Tensor]) -> None:
        """From timm's weights. Raises KeyError for those of another network."""
        _fold(self.stem[0], state, "conv_stem", "bn1")
        for number, stage in enumerate(self.stages):
            for index, block in enumerate(stage.children()):
                name = f"blocks.{number}.{index}"
                layers = list(block.get_submodule("layers").children())
                parts = ("conv_pw", "conv_dw", "conv_pwl") if number else ("conv_dw", "conv_pw")
                convolutions = (layer for layer in layers if isinstance(layer, nn.Conv2d))
                for order, (layer, part) in enumerate(zip(convolutions, parts, strict=True), 1):
                    _fold(layer, state, f"{name}.{part}", f"{name}.bn{order}")
                for gate in (each for each in layers if isinstance(each, SqueezeExcite)):
                    gate.load_state_dict({k: state[f"{name}.se.{k}"] for k in gate.state_dict()})


@torch.no_grad()
def _fold(layer: nn.Module, state: Mapping[str, Tensor], conv: str, norm: str) -> None:
    gain = state[f"{norm}.weight"] / (state[f"{norm}.running_var"] + 1e-5).sqrt()
    weight = state[f"{conv}.weight"] * gain[:, None, None, None]
    bias = state[f"{norm}.bias"] - gain * state[f"{norm}.running_mean"]
    layer.load_state_dict({"weight": weight.half(), "bias": bias.half()})  # as models store them
