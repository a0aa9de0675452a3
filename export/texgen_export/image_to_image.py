"""A fully convolutional network as a checked model file, by `torch.onnx.export`."""

import logging
import warnings

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper

from texgen.errors import TexgenError
from texgen.models.description import Metadata
from texgen.models.session import open_session
from texgen.textures.inference import STRIDE

from .graph import IR_VERSION, OPSET, serialise
from .layers import round_to_half

TOLERANCE = 5e-3
CHECKED_SIZES = (64, 96), (160, 128)


def export_image_to_image(network: torch.nn.Module, description: Metadata) -> bytes:
    """network: on the CPU, from (1, 3, h, w) sRGB. Its output is named for the model's kind."""
    round_to_half(network.eval())
    sides = {axis: STRIDE * torch.export.Dim(name, min=2) for axis, name in ((2, "h"), (3, "w"))}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network,
            (torch.rand(1, 3, *CHECKED_SIZES[1]),),
            input_names=description.inputs,
            output_names=[description.kind],
            opset_version=OPSET,
            dynamic_shapes=(sides,),
            verbose=False,
        )
    assert program
    model = serialise(_compacted(program.model_proto), description)
    _check(model, network)
    return model


def _compacted(model: onnx.ModelProto) -> onnx.ModelProto:
    """With weights in 16 bits, and without the exporter's notes, which hold local paths."""
    graph, casts = model.graph, []
    for tensor in graph.initializer:
        full = numpy_helper.to_array(tensor)
        if full.dtype == np.float32 and full.ndim == 4 and (full.astype(np.float16) == full).all():
            name, stored = tensor.name, f"{tensor.name}.half"
            casts.append(helper.make_node("Cast", [stored], [name], to=TensorProto.FLOAT))
            tensor.CopyFrom(numpy_helper.from_array(full.astype(np.float16), stored))
    bare = helper.make_graph(
        [*casts, *graph.node], "texgen", graph.input, graph.output, graph.initializer
    )
    for part in (*bare.node, *bare.input, *bare.output, *bare.initializer):
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    return helper.make_model(
        bare,
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="texgen",
    )


@torch.no_grad()
def _check(model: bytes, network: torch.nn.Module) -> None:
    session, random = open_session(model, "the exported model", "cpu"), np.random.default_rng(0)
    for size in CHECKED_SIZES:
        color = random.random((1, 3, *size), np.float32)
        expected = network(torch.from_numpy(color)).numpy()
        if not np.abs(session.run(color=color)[0] - expected).max() <= TOLERANCE:
            raise TexgenError("export refused: the graph differs from the network")
