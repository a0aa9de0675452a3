import numpy as np
import onnx
import pytest
import torch
from pictures import gravel

from texgen import Material, TexgenError
from texgen.textures.exemplar import prepare
from texgen_export import sgan
from texgen_training.sgan.config import choose_preset
from texgen_training.sgan.networks import Generator
from texgen_training.sgan.noise import noise


def export(network, quilting):
    return sgan.export_sgan(
        network.eval(),
        prepare([Material({"color": gravel()})]),
        quilting,
        sgan.Provenance([], "", {}),
    )


def nodes(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from nodes(attribute.g)


def test_a_model_is_one_file_of_standard_operators_with_no_paths(any_model):
    model = onnx.load(any_model.path, load_external_data=False)
    onnx.checker.check_model(model)
    assert {node.domain for node in nodes(model.graph)} == {""}
    assert not any(a.s == b"wrap" for node in nodes(model.graph) for a in node.attribute)
    assert str(any_model.path.parent).encode() not in any_model.path.read_bytes()
    assert any_model.model.description.inputs == [i.name for i in model.graph.input]


def test_only_a_model_that_says_so_holds_the_photo(wall_model, network_model):
    def holds_bytes(trained):
        tensors = [a.t for node in nodes(onnx.load(trained.path).graph) for a in node.attribute]
        return any(len(tensor.dims) == 3 and min(tensor.dims[1:]) > 300 for tensor in tensors)

    for trained, expected in ((wall_model, True), (network_model, False)):
        assert holds_bytes(trained) == trained.model.description.holds_photo == expected


@pytest.mark.parametrize("quilting", [True, False])
def test_the_gpu_presets_export_and_pass_the_check(quilting):
    preset = choose_preset(quilting, gpu=True)
    model = onnx.load_from_string(export(Generator(preset.widths, preset.depth, 3, 0), quilting))
    assert [output.name for output in model.graph.output] == ["pixels", "plan"]


def test_a_graph_that_differs_from_torch_is_refused():
    class Drifting(Generator):
        def to_onnx(self, *arguments):
            return super().to_onnx(*arguments) + 0.01

    with pytest.raises(TexgenError, match="differs from the network"):
        export(Drifting([8] * 5, 1, 3, 0), quilting=False)


def test_quilting_that_chooses_otherwise_is_refused(monkeypatch):
    honest = sgan.stage_inputs
    monkeypatch.setattr(
        sgan, "stage_inputs", lambda e: honest(e) | {"photo": honest(e)["photo"][:, ::-1]}
    )
    with pytest.raises(TexgenError, match="other patches"):
        export(Generator([8] * 5, 1, 3, 0), quilting=True)


def test_noise_is_white_and_unrelated_between_seeds_and_channels():
    run = torch.arange(256).expand(2, -1)
    planes = noise(torch.tensor([7, 8]), 0, 2, run, run).flatten(0, 1).numpy()
    assert planes.std() == pytest.approx(1, abs=0.01)
    spectra = np.fft.rfft2(planes)
    matches = np.fft.irfft2(spectra[:, None] * spectra.conj()) / 256**2
    matches[range(4), range(4), 0, 0] = 0
    assert np.abs(matches).max() < 0.03
