"""Data-parallel training under torchrun: all-reduce and broadcast, or no-ops in one process.

Rank 0 alone reads the data and writes files. Nothing that passes between ranks is pickled.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property

import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from texgen.errors import Option, TexgenError


@contextmanager
def process_group() -> Iterator[None]:
    """Join the processes that torchrun's environment names, if any."""
    if "RANK" not in os.environ:
        yield
        return
    has_nccl = torch.cuda.is_available() and distributed.is_nccl_available()
    distributed.init_process_group("cpu:gloo,cuda:nccl" if has_nccl else "gloo")
    try:
        lacks_a_gpu()
        yield
    finally:
        destroy_process_group()


def destroy_process_group() -> None:
    if distributed.is_available() and distributed.is_initialized():
        distributed.destroy_process_group()


def rank() -> int:
    return distributed.get_rank() if world_size() > 1 else 0


def world_size() -> int:
    has_joined = distributed.is_available() and distributed.is_initialized()
    return distributed.get_world_size() if has_joined else 1


def local_rank() -> int:
    """The index of this process's GPU."""
    return int(os.environ.get("LOCAL_RANK", 0))


@cache
def lacks_a_gpu() -> bool:
    """Whether any rank has no GPU of its own. All ask once, on joining, so rank 0 can ask alone."""
    return all_reduce_any(local_rank() >= torch.cuda.device_count())


def all_reduce_any(holds: bool) -> bool:
    """Whether it holds on any rank."""
    count = torch.tensor(int(holds))
    _collective(lambda: distributed.all_reduce(count))
    return bool(count)


def broadcast(*values: float) -> list[float]:
    """Rank 0's values, for decisions that rounding must not split."""
    tensor = torch.tensor(values, dtype=torch.float64)
    _collective(lambda: distributed.broadcast(tensor, 0))
    return tensor.tolist()


def broadcast_bytes(own: bytes = b"") -> bytes:
    if not (count := int(broadcast(len(own))[0])):
        return b""
    buffer = torch.frombuffer(bytearray(own.ljust(count)), dtype=torch.uint8)
    _collective(lambda: distributed.broadcast(buffer, 0))
    return buffer.numpy().tobytes()


class GradientAllReduce:
    """Backpropagation that averages these weights' gradients over the ranks."""

    def __init__(self, weights: Iterable[Tensor]) -> None:
        self._weights = list(weights)

    def backward(self, loss: Tensor) -> None:
        if world_size() == 1:
            loss.backward()
        else:
            _collective(lambda: self._ddp(loss).backward())

    @cached_property
    def _ddp(self) -> DistributedDataParallel:
        # A GAN's step is no one forward pass, so DDP is handed the finished loss. The ranks
        # start equal, from rank 0's checkpoint.
        return DistributedDataParallel(_LossModule(self._weights), init_sync=False)


class _LossModule(nn.Module):
    def __init__(self, weights: list[Tensor]) -> None:
        super().__init__()
        self.weights = nn.ParameterList(weights)

    def forward(self, loss: Tensor) -> Tensor:
        """DDP waits for every weight's gradient, and some steps leave some weights out."""
        return loss + 0 * torch.stack([weight.sum() for weight in self.weights]).sum()


def _collective(operation: Callable[[], object]) -> None:
    """Run an operation that all ranks take part in, if there is more than one."""
    try:
        if world_size() > 1:
            operation()
    except RuntimeError as error:  # gloo has no narrower one
        cause = " ".join(str(error).split())[:160]
        lost = f"the training processes lost their connection ({cause})"
        raise TexgenError(lost, "; continue with ", Option("resume")) from error
