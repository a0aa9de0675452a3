"""Each graph runs where it runs best. These tests need no GPU."""

from functools import partial
from unittest.mock import Mock

import onnx
import onnxruntime
import pytest

import texgen
from texgen.models import bundled
from texgen.textures.photo_tiles import _quilting_session
from texgen.textures.stones.laying import _graph

# Those of docs/OperatorKernels.md in ONNX Runtime that its CUDA provider runs at opset 18.
# Constant becomes an initialiser, and HardSwish is expanded into HardSigmoid and Mul.
ON_CUDA = """
    Abs Add And ArgMax ArgMin AveragePool BatchNormalization Cast Ceil Clip Concat Constant
    ConstantOfShape Conv ConvTranspose Cos CumSum DepthToSpace Div Equal Erf Exp Expand Flatten
    Floor Gather GatherElements GatherND Gemm GlobalAveragePool GlobalMaxPool Greater GreaterOrEqual
    GridSample HardSigmoid HardSwish Identity If InstanceNormalization LeakyRelu Less LessOrEqual
    Log LogSoftmax Loop MatMul Max MaxPool Min Mod Mul Neg NonZero Not OneHot Or Pad Pow Range
    Reciprocal ReduceMax ReduceMean ReduceMin ReduceSum ReduceSumSquare Relu Reshape Resize Round
    Scan ScatterElements ScatterND Shape Sigmoid Sign Sin Size Slice Softmax Softplus SpaceToDepth
    Split Sqrt Squeeze Sub Sum Tanh Tile TopK Transpose Unsqueeze Where
"""


def operators(graph):
    inner = (operators(attribute.g) for node in graph.node for attribute in node.attribute)
    return {node.op_type for node in graph.node}.union(*inner)


def without_cuda_kernels(path):
    return operators(onnx.load(path).graph) - set(ON_CUDA.split())


@pytest.mark.parametrize("name", ["network_model", "sprite_model", "paint_model"])
def test_an_exported_network_has_a_cuda_kernel_for_every_operator(name, request):
    assert not without_cuda_kernels(request.getfixturevalue(name).path)


def test_so_do_the_bundled_networks_and_the_graphs_that_draw():
    paths = [*map(bundled.network_path, bundled.NETWORKS), *bundled.SPRITES.glob("*.onnx")]
    paths += [bundled.QUILTING_GRAPH, bundled.STONE_GRAPHS / "draw.onnx"]
    assert not set().union(*map(without_cuda_kernels, paths))
    assert without_cuda_kernels(bundled.STONE_GRAPHS / "watershed.onnx") == {"Unique"}


def test_with_a_gpu_networks_take_it_and_loops_of_small_operations_only_if_told(monkeypatch):
    def session(graph, options, providers, **settings):
        names = [each if isinstance(each, str) else each[0] for each in providers]
        return Mock(get_providers=lambda: names)

    both = ["CUDAExecutionProvider", "CPUExecutionProvider"]
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: both)
    monkeypatch.setattr(onnxruntime, "preload_dlls", Mock())
    monkeypatch.setattr(onnxruntime, "InferenceSession", session)
    assert texgen.load_model(bundled.network_path("maps")).session.device == "cuda"
    for open_on in (
        lambda device: texgen.load_model(texgen.bundled_path(), device).session,
        _quilting_session.__wrapped__,
        partial(_graph.__wrapped__, "draw"),
    ):
        assert [open_on(device).device for device in ("auto", "cuda")] == ["cpu", "cuda"]
