"""How often `tile` names a material's pattern rightly, on scans that chose no constant."""

from collections import Counter

from texgen.jobs import run_job

from .harness import SHARED, WORK, publish

# Model-labelled from the colour maps, before any was run.
LABELS = {
    "stochastic": "Concrete032 Concrete_Wall_002 Gravel035 Ground001 Ground003 Ground026 Ground034 "
    "Ground080 Marble017 Metal012 Rock048 Rock053 Snow004",
    "directional": "Bark006 Bark012 Concrete002 Concrete004 Concrete028 Fabric069 Marble006 "
    "Onyx003 PaintedWood001 Wood047 Wood048",
    "structured": "Bricks001 Bricks006 Bricks037 Bricks038 Fabric032 Marble_Tiles_001 "
    "MetalPlates006 PavingStones010 Wall_Stone_015 pavement_01 whitewashed_brick",
}


def main() -> None:
    rows = [["It is", *(f"Called {pattern}" for pattern in LABELS)]]
    for label, names in LABELS.items():
        found = Counter()
        for name in names.split():
            photo = SHARED / "data" / "scans" / "test" / name / "color.jpg"
            tile = run_job(
                "tile", {"photo": photo, "seed": 0, "output": WORK / "pattern.png"}
            ).facts
            print(name, label, tile["pattern"], f"{tile['metres'][0]:.2f} m", flush=True)
            found[tile["pattern"]] += 1
        rows.append([label, *(found[pattern] for pattern in LABELS)])
    publish("patterns", rows)
