"""The processes that torchrun started, as one team. A process on its own is a team of one.

Rank 0 leads: it alone reads the art and writes files. Nothing that passes between ranks is pickled.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property

import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from texgen.errors import TexgenError


@contextmanager
def joined() -> Iterator[None]:
    """With whatever processes torchrun's environment names."""
    if "RANK" not in os.environ:
        yield
        return
    has_gpu = torch.cuda.is_available() and distributed.is_nccl_available()
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
    distributed.init_process_group("cpu:gloo,cuda:nccl" if has_gpu else "gloo")
    try:
        yield
    finally:
        leave()


def leave() -> None:
    if distributed.is_available() and distributed.is_initialized():
        distributed.destroy_process_group()


def rank() -> int:
    return distributed.get_rank() if size() > 1 else 0


def size() -> int:
    has_joined = distributed.is_available() and distributed.is_initialized()
    return distributed.get_world_size() if has_joined else 1


def anyone(holds: bool) -> bool:
    votes = torch.tensor(int(holds))
    if size() > 1:
        with _in_touch():
            distributed.all_reduce(votes)
    return bool(votes)


def leaders(*values: float) -> list[float]:
    """Rank 0's, for decisions that rounding must not split."""
    return _shared(torch.tensor(values, dtype=torch.float64)).tolist()


def leaders_bytes(own: bytes = b"") -> bytes:
    count = int(leaders(len(own))[0])
    if not count:
        return b""
    buffer = torch.frombuffer(bytearray(own.ljust(count)), dtype=torch.uint8)
    return _shared(buffer).numpy().tobytes()


class Gradients:
    """Of some weights, averaged over the team."""

    def __init__(self, weights: Iterable[Tensor]) -> None:
        self._weights = list(weights)

    def backward(self, loss: Tensor) -> None:
        if size() == 1:
            loss.backward()
            return
        with _in_touch():
            self._parallel(loss).backward()

    @cached_property
    def _parallel(self) -> DistributedDataParallel:
        # A GAN's step is no one forward pass, so DDP is handed the finished loss. The ranks
        # start equal, from rank 0's checkpoint.
        return DistributedDataParallel(_Holder(self._weights), init_sync=False)


class _Holder(nn.Module):
    def __init__(self, weights: list[Tensor]) -> None:
        super().__init__()
        self.weights = nn.ParameterList(weights)

    def forward(self, loss: Tensor) -> Tensor:
        """DDP waits for every weight's gradient, and some steps leave some weights out."""
        return loss + 0 * torch.stack([weight.sum() for weight in self.weights]).sum()


def _shared(tensor: Tensor) -> Tensor:
    if size() > 1:
        with _in_touch():
            distributed.broadcast(tensor, 0)
    return tensor


@contextmanager
def _in_touch() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:  # gloo has no narrower one
        cause = " ".join(str(error).split())[:160]
        raise TexgenError(
            f"the training processes lost touch ({cause}); --resume goes on"
        ) from error
