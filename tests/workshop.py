"""A folder with small inputs for every command, and a command of each kind that writes to out/."""

import shutil
from pathlib import Path

from figures import blob, grid
from pictures import save

FIXTURES = Path(__file__).parent / "fixtures" / "format_1"
COMMANDS = {
    "tile": "tile --onnx sgan.onnx --size 96 --seed 1 --maps --format godot -o out/a.png",
    "maps": "maps wall.png -o out",
    "check": "check sgan.png --preview out/a.png",
    "sprites": "sprites --onnx dcgan.onnx --count 4 --seed 1 -o out/a.png",
    "paint": "paint puppet/lines --onnx pix2pix.onnx --layers -o out",
    "slice": "slice strip.png -o out",
    "pack": "pack robots --format unity --gif -o out/a.png",
    "batch": "batch assets.toml",
    "export": "export pix2pix.safetensors -o out/a.onnx",
    "train": "train pix2pix puppet --steps 1 --seed 1 -o out/a.onnx",
}


def furnish():
    shutil.copytree(FIXTURES, ".", dirs_exist_ok=True)
    save("strip.png", grid([blob(i) for i in range(4)], 4))
    Path("assets.toml").write_text('output = "out"\npack.a.frames = "robots"')


def contents(folder):
    """Of everything in it, hidden or not. A folder's is None."""
    found = sorted(Path(folder).rglob("*"))
    return {
        p.relative_to(folder).as_posix(): p.read_bytes() if p.is_file() else None for p in found
    }


def litter():
    """Drafts and locks, anywhere below the current folder."""
    return [path for path in Path().rglob(".texgen-*") if path.suffix != ".json"]
