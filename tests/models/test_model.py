import json
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import onnx
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import numpy_helper
from pictures import gravel, save

import texgen
from texgen import TexgenError
from texgen.jobs import map_options, run_job
from texgen.models.bundled import QUILTING_GRAPH, STONE_GRAPHS, network_path
from texgen.models.description import read_description
from texgen.models.protobuf import metadata_props
from texgen_export.quilting import standalone_graph
from texgen_export.stones import standalone_graphs

HAS_CUDA = "CUDAExecutionProvider" in onnxruntime.get_available_providers()
PLAIN = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3)
    ),
    max_leaves=5,
)


def rewritten(trained, **changes):
    model = onnx.load(trained.path)
    model.metadata_props[0].value = json.dumps(json.loads(model.metadata_props[0].value) | changes)
    onnx.save(model, "other.onnx")
    return "other.onnx"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format": 2, "new": 1}, "format 2.*upgrade"),
        ({"kind": "dcgan", "classes": []}, "a dcgan model"),
        ({"stride": 0}, "damaged"),
        ({"maps": [{"name": "../x", "channels": [0], "depth": 8}]}, "damaged"),
    ],
)
def test_a_model_that_cannot_be_used_says_why(gravel_model, changes, cause):
    with pytest.raises(TexgenError, match=rf"^other\.onnx: .*{cause}"):
        texgen.load_model(rewritten(gravel_model, **changes), kind="sgan")


@given(PLAIN)
def test_any_damage_to_a_description_is_read_or_refused(gravel_model, value):
    fields = json.loads(gravel_model.model.description.to_json())
    for key in fields:
        try:
            description = read_description(json.dumps(fields | {key: value}))
        except TexgenError:
            continue
        assert description.stride >= 1
        assert description.maps[0].name == "color"


def test_foreign_and_damaged_files_are_told_apart(gravel_model):
    Path("short.onnx").write_bytes(gravel_model.path.read_bytes()[:50_000])
    Path("empty.onnx").touch()
    causes = {
        QUILTING_GRAPH: "not one that texgen made",
        "short.onnx": "damaged",
        "empty.onnx": "damaged",
        gravel_model.photo: "not an ONNX model",
        "absent.onnx": "No such file",
    }
    for path, cause in causes.items():
        with pytest.raises(TexgenError, match=cause):
            texgen.load_model(path)


@given(st.dictionaries(st.text(max_size=200), st.text(max_size=200), max_size=3), st.binary())
def test_metadata_is_read_as_onnx_writes_it_and_other_bytes_are_read_or_refused(props, junk):
    model = onnx.load(STONE_GRAPHS / "lattice.onnx")
    onnx.helper.set_model_props(model, props)
    assert metadata_props(BytesIO(model.SerializeToString())) == props
    with suppress(ValueError):
        metadata_props(BytesIO(junk))


@pytest.mark.parametrize("as_initializer", [True, False])
def test_a_model_cannot_read_other_files(gravel_model, as_initializer):
    model = onnx.load(gravel_model.path)
    node = max((n for n in model.graph.node if n.op_type == "Constant"), key=lambda n: n.ByteSize())
    photo = node.attribute[0].t
    Path("secret").write_bytes(numpy_helper.to_array(photo).tobytes())
    onnx.external_data_helper.set_external_data(photo, "secret")
    photo.ClearField("raw_data")
    if as_initializer:
        photo.name = node.output[0]
        model.graph.initializer.append(photo)
        model.graph.node.remove(node)
    Path("nosy.onnx").write_bytes(model.SerializeToString())
    onnxruntime.InferenceSession("nosy.onnx")  # left to itself, it reads the file
    for open_it in (texgen.load_model, texgen.describe_model):
        with pytest.raises(TexgenError, match="other files"):
            open_it("nosy.onnx")


@pytest.mark.skipif(HAS_CUDA, reason="CUDA is present")
def test_asking_for_absent_cuda_fails_and_auto_reports_the_cpu(gravel_model):
    assert texgen.load_model(gravel_model.path).session.device == "cpu"
    with pytest.raises(TexgenError, match="onnxruntime-gpu"):
        texgen.load_model(gravel_model.path, "cuda")
    with pytest.raises(TexgenError, match="onnxruntime-gpu"):
        texgen.PhotoTiler(texgen.read_material(gravel_model.photo), "native", device="cuda")


@pytest.mark.skipif(not HAS_CUDA, reason="needs onnxruntime-gpu and an NVIDIA card")
def test_cuda_draws_what_the_cpu_draws(network_model):
    on_gpu = texgen.load_model(network_model.path, "cuda")
    gpu, cpu = (texgen.generate_tile(m, 256).maps["color"] for m in (on_gpu, network_model.model))
    assert np.abs(gpu.astype(int) - cpu).max() <= 1


def test_the_shipped_weightless_graphs_are_built_from_their_source():
    def parts(graph):
        for node in graph.node:
            yield node.op_type, list(node.input), None
            for attribute in node.attribute:
                yield from parts(attribute.g)
                if attribute.HasField("t"):
                    yield "", [], numpy_helper.to_array(attribute.t)

    graphs = {STONE_GRAPHS / f"{name}.onnx": graph for name, graph in standalone_graphs().items()}
    for path, model in (graphs | {QUILTING_GRAPH: standalone_graph()}).items():
        for shipped, built in zip(parts(onnx.load(path).graph), parts(model.graph), strict=True):
            assert shipped[:2] == built[:2], "run scripts/build_graphs.py"
            assert built[2] is None or np.allclose(shipped[2], built[2], atol=1e-6)


def test_a_photos_own_maps_model_is_loaded_once(monkeypatch):
    loads = Mock(wraps=map_options.load_model)
    monkeypatch.setattr(map_options, "load_model", loads)
    photo = save(Path("gravel.png"), gravel(96))
    run_job("tile", {"photo": photo, "maps_onnx": network_path("maps"), "keep_lighting": True})
    assert loads.call_count == 1
