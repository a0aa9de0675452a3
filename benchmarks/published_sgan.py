"""The peer for speed: the generator of Jetchev et al. (2016), tiled the usual way."""

from itertools import pairwise

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

WIDTHS = (100, 512, 256, 128, 64, 3)
STRIDE = 2 ** (len(WIDTHS) - 1)


def graph() -> bytes:
    """Five 5x5 transposed convolutions, batch norm folded in. Weights do not change its speed."""
    rng = np.random.default_rng(0)
    nodes, weights = [], []
    for i, (ins, outs) in enumerate(pairwise(WIDTHS)):
        kernel = rng.normal(0, 0.02, (ins, outs, 5, 5)).astype(np.float32)
        weights += [
            numpy_helper.from_array(kernel, f"w{i}"),
            numpy_helper.from_array(np.zeros(outs, np.float32), f"b{i}"),
        ]
        geometry = {"strides": [2, 2], "pads": [2] * 4, "output_padding": [1, 1]}
        nodes += [
            helper.make_node("ConvTranspose", [f"x{i}", f"w{i}", f"b{i}"], [f"y{i}"], **geometry),
            helper.make_node("Tanh" if outs == 3 else "Relu", [f"y{i}"], [f"x{i + 1}"]),
        ]
    noise = helper.make_tensor_value_info("x0", TensorProto.FLOAT, [1, WIDTHS[0], "h", "w"])
    image = helper.make_tensor_value_info("x5", TensorProto.FLOAT, [1, 3, "H", "W"])
    model = helper.make_model(
        helper.make_graph(nodes, "sgan", [noise], [image], weights),
        opset_imports=[onnx.helper.make_opsetid("", 18)],
        ir_version=9,
    )
    return model.SerializeToString()


def tile(session, side: int) -> np.ndarray:
    """Repeat the noise 2x2 and keep the middle."""
    cells = side // STRIDE
    noise = np.random.default_rng(0).uniform(-1, 1, (1, WIDTHS[0], cells, cells)).astype(np.float32)
    image = session.run(None, {"x0": np.tile(noise, (1, 1, 2, 2))})[0]
    middle = slice(side // 2, side // 2 + side)
    return ((image[0, :, middle, middle].transpose(1, 2, 0) + 1) * 127.5).astype(np.uint8)
