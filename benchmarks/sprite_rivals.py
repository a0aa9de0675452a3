"""Our DCGAN and a plain one, each trained for the same time, beside the methods with none."""

import numpy as np

from texgen import describe_model, generate_sprites, read_set
from texgen.image.contact_sheets import captioned, contact_sheet
from texgen.image.reading import without_hidden_colour

from .harness import SHARED, publish, texgen
from .plain_dcgan import PlainDcgan
from .sprites import FIGURES, JUDGED, OUT, SEEDS, command_scores, drawn, save, scores

MINUTES, SHOWN = 15, 32


def _as_drawn(plain: PlainDcgan, seed: int) -> np.ndarray:
    noise = np.random.default_rng(seed).standard_normal((JUDGED, plain.noise), "f")
    pixels = plain.sample(noise)[0]
    pixels[..., 3] = 255 * (pixels[..., 3] > 127)
    return without_hidden_colour(pixels)


def main() -> None:
    real, model = SHARED / "data" / "monsters", OUT / "monsters.onnx"
    texgen(
        "train", "dcgan", real, "--minutes", MINUTES, "--seed", 0, "--device", "cpu", "-o", model
    )
    plain = PlainDcgan(read_set([real])[0], MINUTES)
    raw = [_as_drawn(plain, seed) for seed in SEEDS]
    finished = [
        np.stack([f.pixels for f in generate_sprites(plain, JUDGED, seed).frames]) for seed in SEEDS
    ]
    steps = describe_model(model).training["steps"]
    rows = [
        ["texgen's DCGAN", f"{steps:,}", *command_scores(real, "--onnx", model)],
        ["plain DCGAN", f"{plain.steps:,}", *scores(real, raw)],
        [
            "plain DCGAN, with our choosing and finishing",
            f"{plain.steps:,}",
            *scores(real, finished),
        ],
        *(
            [m, "", *command_scores(real, "--from", real, "--method", m)]
            for m in ("eigen", "markov")
        ),
    ]
    publish("sprite rivals", [["Method", "Steps", *FIGURES], *rows])
    shown = {"texgen": drawn("--onnx", model, count=SHOWN), "plain DCGAN": raw[0][:SHOWN]}
    save("rivals.png", captioned([(name, contact_sheet(s, 16, 2)) for name, s in shown.items()]))
