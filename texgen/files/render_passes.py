"""Read a pass from a renderer's multi-layer EXR."""

from contextlib import closing
from pathlib import Path

import numpy as np

from ..errors import TexgenError
from ..material import Image, Pixels, to_depth


def read_normal_pass(path: Path, view: Image) -> Pixels:
    """World-space normals, turned by the (3, 3) `view` -> (h, w, 3) in 8 bits, OpenGL."""
    normals = _read_pass(path, ("Normal.X", "Normal.Y", "Normal.Z")) @ view.T
    normals[..., 2] = normals[..., 2].clip(1e-4)  # so that where there is nothing, it is flat
    return to_depth(normals / np.linalg.norm(normals, axis=2, keepdims=True) / 2 + 0.5, 8)


def _read_pass(path: Path, endings: tuple[str, ...]) -> Image:
    import OpenImageIO as oiio

    if file := oiio.ImageInput.open(str(path)):
        with closing(file):
            part = 0
            while file.seek_subimage(part, 0):  # passes may share a part, or have one each
                names = file.spec().channelnames
                found = [i for end in endings for i, name in enumerate(names) if name.endswith(end)]
                if len(found) == len(endings):
                    pixels = file.read_image(part, 0, 0, len(names), "float")
                    return np.asarray(np.nan_to_num(pixels[..., found]), np.float32)
                part += 1
    oiio.geterror()  # left unread, it is printed at exit
    raise TexgenError(f"{path.name}: not a render with a {endings[0].split('.')[0]} pass")
