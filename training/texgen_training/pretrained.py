"""Pretrained networks: finding their weights, and ResNet-18 as a frozen feature extractor."""

import logging
from pathlib import Path
from typing import NamedTuple

import huggingface_hub as hub
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from texgen.errors import Option, TexgenError
from texgen.progress import Progress

FILE = "model.safetensors"


class Pretrained(NamedTuple):
    repository: str
    megabytes: int

    def find(self, folder: Path | None, progress: Progress) -> Path:
        """From the user's folder, else the cache (asking the hub nothing), else downloaded."""
        if folder:
            return folder / FILE
        if isinstance(cached := hub.try_to_load_from_cache(self.repository, FILE), str):
            return Path(cached)
        progress.note(f"Downloading {self.repository} ({self.megabytes} MB, once).")
        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
        try:
            # Fails at once with no network, where the download would try for half a minute.
            hub.get_hf_file_metadata(hub.hf_hub_url(self.repository, FILE))
            return Path(hub.hf_hub_download(self.repository, FILE))
        except Exception as error:  # the hub, its HTTP client and the disk each have their own
            cause = f"could not download {self.repository} from huggingface.co"
            advice = f"go online once, or put its {FILE} in a folder and name that with "
            raise TexgenError(f"{cause}; {advice}", Option("features")) from error

    def wrong_weights(self, weights: Path) -> TexgenError:
        return TexgenError(f"{weights}: missing, or not the weights of {self.repository}")


RESNET = Pretrained("timm/resnet18.a1_in1k", 47)
RESNET_STAGES = 3


class ResNetFeatures:
    """Its first stages (He et al. 2016), with batch norm folded into the convolutions."""

    def __init__(self, weights: Path, device: torch.device) -> None:
        norms = {"conv1": "bn1"}  # each convolution's batch norm
        for stage in range(1, RESNET_STAGES + 1):
            for block in (f"layer{stage}.0", f"layer{stage}.1"):
                norms |= {f"{block}.conv{n}": f"{block}.bn{n}" for n in (1, 2)}
            if stage > 1:
                norms[f"layer{stage}.0.downsample.0"] = f"layer{stage}.0.downsample.1"
        try:
            state = load_file(weights, str(device))
            self._layers = {conv: _fold_batch_norm(state, conv, bn) for conv, bn in norms.items()}
        except (OSError, SafetensorError, KeyError) as error:
            raise RESNET.wrong_weights(weights) from error

    def __call__(self, images: Tensor, stages: int) -> list[Tensor]:
        """(b, 3, h, w) of about unit spread -> the stem's activations, then each stage's."""
        x = self._convolve("conv1", images, 2).relu()
        found = [x]
        # Averaging, where the network was trained with a maximum, gives smoother gradients.
        x = functional.avg_pool2d(x, 3, 2, 1)
        for stage in range(1, stages + 1):
            for block in (0, 1):
                name, halves = f"layer{stage}.{block}", stage > 1 and block == 0
                y = self._convolve(f"{name}.conv1", x, 1 + halves).relu()
                x = self._convolve(f"{name}.downsample.0", x, 2) if halves else x
                x = (x + self._convolve(f"{name}.conv2", y, 1)).relu()
            found.append(x)
        return found

    def _convolve(self, name: str, x: Tensor, stride: int) -> Tensor:
        weight, bias = self._layers[name]
        return functional.conv2d(x, weight, bias, stride, weight.shape[-1] // 2)


def _fold_batch_norm(state: dict[str, Tensor], conv: str, norm: str) -> tuple[Tensor, Tensor]:
    gain = state[f"{norm}.weight"] / (state[f"{norm}.running_var"] + 1e-5).sqrt()
    weight = state[f"{conv}.weight"] * gain[:, None, None, None]
    bias = state[f"{norm}.bias"] - gain * state[f"{norm}.running_mean"]
    return weight.contiguous(memory_format=torch.channels_last), bias
