"""One fixed call of each kind of model, as docs/model-format.md describes it."""

import numpy as np
from PIL import Image

import texgen


def drawn_by(path):
    """(h, w, channels) uint8. A painting model's lines are read from beside it."""
    model = texgen.load_model(path, "cpu")
    about = model.description
    if about.kind == "sgan":
        numbers = {"seed": 7, "size": [96, 96], "window": [0, 0, 96, 96], "known_plan": []}
        numbers["channels"] = about.maps[0].channels
        pixels = model.session.run(**{k: np.array(v, np.int64) for k, v in numbers.items()})[0]
    elif about.kind == "dcgan":
        noise = np.sin(np.arange(4 * about.noise, dtype=np.float32)).reshape(4, -1)
        pixels = np.hstack(model.session.run(noise=noise, classes=np.zeros(4, np.int64))[0])
    else:
        ink = np.asarray(Image.open(path.parent / "puppet/lines/run_0.png"))[..., 3] > 0
        pixels = np.hstack(model.session.run(lines=ink[None].astype(np.float32))[0][:4])
    return (pixels.clip(0, 1) * 255).round().astype(np.uint8)
