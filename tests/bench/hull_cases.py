"""imghull."""

import json
from pathlib import Path

import numpy as np
from skimage.measure import marching_cubes

from harness import Bench, case, read


def carve(cameras: str, cells: int, corner: list[float], sides: list[float]) -> None:
    """The usual script: each view removes voxels from those that are left. It is given the box."""
    step = max(sides) / cells
    shape = [round(side / step) for side in sides]
    left = np.indices(shape, np.int16).reshape(3, -1)
    for line in Path(cameras).read_text().splitlines():
        camera = json.loads(line)
        turn = np.array(camera["K"]) @ camera["R"]
        shift = np.array(camera["K"]) @ camera["t"] + turn @ corner
        seen = (turn * step).astype(np.float32) @ left + shift[:, None].astype(np.float32)
        mask = read(camera["name"])
        x, y = (np.clip(seen[i] / seen[2] + 0.5, 0, mask.shape[1 - i] - 1).astype(np.int32)
                for i in (0, 1))
        left = left[:, mask[y, x] > 127]
    solid = np.zeros(shape, np.float32)
    solid[tuple(left)] = 1
    vertices, faces = marching_cubes(solid, 0.5)[:2]
    np.savez("out.npz", vertices, faces)


@case
def hull(bench: Bench) -> None:
    folder = bench.data / "silhouettes/dinosaur"
    bench.shell(f"imgconvert '{folder}'/mask*.png -o mask%02d.pgm")
    bench.shell(f"camconvert -q '{folder}/projections.txt' | "
                "sed -E 's|\"[^\"]*(mask[0-9]+).png|\"\\1.pgm|' > dinosaur.json")
    bench.race_table()
    bench.race("hull of 36 silhouettes, 256 cells", "imghull dinosaur.json -o out.ply",
               {"NumPy and scikit-image": lambda: carve(
                   "dinosaur.json", 256, [-0.05, -0.09, 0.52], [0.1, 0.13, 0.22])}, 2)
    bench.shell("imghull dinosaur.json | objrender --camera dinosaur.json --samples 1 "
                "--aov id=id%02d.pgm -o out.ppm")
    pairs = [(read(f"id{i:02}.pgm") > 0, read(f"mask{i:02}.pgm") > 127) for i in range(36)]
    overlaps = [(ours & truth).sum() / (ours | truth).sum() for ours, truth in pairs]
    bench.table("Overlap with the silhouettes", "Mean", "Least", "Target")
    bench.report("dinosaur", f"{np.mean(overlaps):.3f}", f"{min(overlaps):.3f}", "0.9")
