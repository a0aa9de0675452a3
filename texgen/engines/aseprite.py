"""The JSON that Aseprite exports, which Phaser and many engines' plug-ins read."""

from typing import Any

from ..errors import Option, TexgenError
from ..sheets.frames import DURATION, Animation
from ..sheets.sheet import Sheet
from .atlas_json import app_meta, frame_entry, json_text, page_meta
from .interface import Target


def sheet_files(sheet: Sheet, target: Target) -> dict[str, str]:
    if len(sheet.pages) > 1:
        raise TexgenError(
            "Aseprite's format has one page, and these frames need more; raise ", Option("max_size")
        )
    steps, tags = _timeline(sheet)
    # Phaser's createFromAseprite finds frames by these numbers alone.
    frames = {
        str(i): frame_entry(sheet.by_name[name]) | {"duration": ms}
        for i, (name, ms) in enumerate(steps)
    }
    numbers = {name: str(i) for i, (name, _) in reversed(list(enumerate(steps)))}
    keys: list[dict[str, Any]] = []
    for i, (name, _) in enumerate(steps):
        (width, height), (x, y) = sheet.by_name[name].frame.size, sheet.by_name[name].frame.pivot
        key = {
            "bounds": {"x": 0, "y": 0, "w": width, "h": height},
            "pivot": {"x": round(x * width), "y": round(y * height)},
        }
        if not keys or keys[-1] | key != keys[-1]:
            keys.append({"frame": i, **key})
    slices = [{"name": "pivot", "color": "#0000ffff", "keys": keys}]
    meta = page_meta(sheet, target, 0) | {"frameTags": tags, "layers": [], "slices": slices}
    meta |= app_meta(sheet, [numbers[name] for name in sheet.by_name])
    return {f"{target.stem}.json": json_text({"frames": frames, "meta": meta})}


def _timeline(sheet: Sheet) -> tuple[list[tuple[str, int]], list[dict[str, Any]]]:
    """Every frame and its duration, with each tag's in one run; a frame may come several times."""
    order = {name: i for i, name in enumerate(sheet.by_name)}
    played = {name for each in sheet.animations for name in each.frames}
    runs: list[tuple[int, Animation | str]] = [(order[a.frames[0]], a) for a in sheet.animations]
    runs += [(order[name], name) for name in order if name not in played]
    steps: list[tuple[str, int]] = []
    tags: dict[str, dict[str, Any]] = {}
    for _, run in sorted(runs, key=lambda pair: pair[0]):
        if isinstance(run, str):
            steps.append((run, DURATION))
            continue
        span = {"from": len(steps), "to": len(steps) + len(run.frames) - 1}
        tags[run.name] = {"name": run.name, **span, "direction": run.direction}
        passes = run.repeat * (2 if run.direction.startswith("pingpong") else 1)  # one each way
        tags[run.name] |= {"repeat": str(passes)} if passes else {}
        steps += zip(run.frames, run.durations, strict=True)
    return steps, [tags[each.name] for each in sheet.animations]
