"""Which device trains, and at what precision."""

import os
import shutil
from dataclasses import dataclass

import torch
from torch import nn

from texgen.errors import Option, TexgenError
from texgen.progress import warn

from . import distributed

_NO_CUDA_BUILD = (
    "This torch was built without CUDA, as PyPI's is on Windows. For an NVIDIA card, uninstall it "
    "and install PyTorch's own CUDA build, from https://pytorch.org/get-started/locally"
)


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    bfloat16: bool

    @property
    def is_gpu(self) -> bool:
        return self.device.type != "cpu"

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16)

    def place(self, *networks: nn.Module) -> None:
        """Move them to the device, in the layout in which convolutions are quickest."""
        for network in networks:
            network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]


def choose_hardware(name: str = "auto") -> Hardware:
    """`name` is "auto", "cpu", "cuda" or "mps". bfloat16 is only quick where it is native."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    present["mps"] &= distributed.world_size() == 1  # it cannot share gradients
    if name == "auto":
        name = next(kind for kind, there in present.items() if there)
        if name == "cpu" and not torch.backends.cuda.is_built() and shutil.which("nvidia-smi"):
            warn(f"The CPU is used. {_NO_CUDA_BUILD}")
    if name == "cuda" and not torch.backends.cuda.is_built():
        raise TexgenError(f"{_NO_CUDA_BUILD} or leave out ", Option("device"))
    if not present[name]:
        raise TexgenError(f"torch finds no {name} device here; leave out ", Option("device"))
    if name == "cuda":
        # Both are needed for a run to repeat.
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.use_deterministic_algorithms(True, warn_only=True)
        return Hardware(_own_gpu(), torch.cuda.is_bf16_supported(including_emulation=False))
    abilities = torch.cpu.get_capabilities()
    native = any(abilities.get(flag) for flag in ("amx_bf16", "avx512_bf16"))
    return Hardware(torch.device(name), name == "cpu" and native)


def _own_gpu() -> torch.device:
    """This process's, made current. It has an index, since safetensors takes none for GPU 0."""
    if distributed.lacks_a_gpu():
        raise TexgenError(
            "a machine has more processes than GPUs; start one for each GPU, or choose cpu as the ",
            Option("device"),
        )
    torch.cuda.set_device(index := distributed.local_rank())
    return torch.device("cuda", index)
