"""Choosing a device, with a stand-in for CUDA."""

from unittest.mock import Mock

import pytest
import torch
from safetensors.torch import load_file

from texgen.errors import TexgenError
from texgen.progress import SILENT
from texgen_training import distributed, hardware, pretrained
from texgen_training.hardware import choose_hardware


@pytest.fixture
def two_gpus(monkeypatch):
    cuda = Mock(is_available=lambda: True, device_count=lambda: 2)
    monkeypatch.setattr(torch, "cuda", cuda)
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
    monkeypatch.setattr(torch, "use_deterministic_algorithms", Mock())
    monkeypatch.setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    distributed.lacks_a_gpu.cache_clear()
    yield cuda
    distributed.lacks_a_gpu.cache_clear()


def test_each_rank_loads_resnet_onto_its_own_gpu(two_gpus, monkeypatch):
    monkeypatch.setenv("LOCAL_RANK", "1")
    load = Mock(side_effect=lambda path, device: load_file(path))
    monkeypatch.setattr(pretrained, "load_file", load)
    pretrained.ResNetFeatures(pretrained.RESNET.find(None, SILENT), choose_hardware().device)
    assert load.call_args.args[1] == "cuda:1"
    two_gpus.set_device.assert_called_once_with(1)


def test_more_ranks_than_gpus_are_refused_unless_the_cpu_is_chosen(two_gpus, monkeypatch):
    monkeypatch.setenv("LOCAL_RANK", "2")
    with pytest.raises(TexgenError, match="more processes than GPUs"):
        choose_hardware()
    assert choose_hardware("cpu").device.type == "cpu"
    two_gpus.set_device.assert_not_called()


def test_a_torch_without_cuda_is_pointed_to_pytorchs_own_build(monkeypatch):
    for backend, name in ((torch.cuda, "is_available"), (torch.mps, "is_available")):
        monkeypatch.setattr(backend, name, lambda: False)
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: False)
    with pytest.raises(TexgenError, match="PyTorch's own CUDA build"):
        choose_hardware("cuda")
    monkeypatch.setattr(hardware.shutil, "which", lambda name: f"C:/Windows/{name}.exe")
    with pytest.warns(UserWarning, match="The CPU is used.*PyTorch's own CUDA build"):
        assert choose_hardware().device.type == "cpu"


@pytest.mark.parametrize(
    ("abilities", "mixed"),
    [({"avx2": True}, False), ({"amx_bf16": True}, True), ({"avx512_bf16": True}, True)],
)
def test_mixed_precision_is_used_only_where_it_is_native(monkeypatch, abilities, mixed):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: abilities)
    assert choose_hardware("cpu").bfloat16 == mixed
