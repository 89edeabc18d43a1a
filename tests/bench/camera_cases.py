"""camcalib, camconvert and camproject."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from harness import Bench, case


def calibrate(paths: list[str]) -> None:
    board = np.array([(x, y, 0) for y in range(6) for x in range(9)], np.float32)
    views = []
    for path in paths:
        gray = cv2.imread(path, cv2.IMREAD_GRAYSCALE)
        found, corners = cv2.findChessboardCorners(gray, (9, 6))
        if found:
            views.append(cv2.cornerSubPix(gray, corners, (5, 5), (-1, -1), (3, 30, 0.001)))
    rms = cv2.calibrateCamera([board] * len(views), views, gray.shape[::-1], None, None)[0]
    Path("out.json").write_text(json.dumps({"rms": rms}))


def calibration_rms() -> float:
    return float(json.loads(Path("out.json").read_text())["rms"])


@case
def calibration(bench: Bench) -> None:
    paths = sorted(map(str, bench.data.glob("calibration/stereo-rig/left*.jpg")))

    bench.race_table()
    bench.race("calibration, 13 left views", f"camcalib --board 9x6 {' '.join(paths)} -o out.json",
               {"OpenCV": partial(calibrate, paths)}, 2, calibration_rms)


def largest_miss(bench: Bench, model: Any, cameras: str) -> float:
    """Between COLMAP's projection of points near the middle of its first view, and ours."""
    first = model.images[min(model.images)]
    rng = np.random.default_rng(0)
    points = first.cam_from_world().inverse() * (rng.uniform(-1, 1, (50, 3)) + (0, 0, 6))
    np.savetxt("points.tsv", points, header="x\ty\tz", comments="", delimiter="\t")
    rows = bench.shell(f"camproject --camera {cameras} --visible points.tsv").splitlines()[1:]
    images = {image.name: image for image in model.images.values()}
    return max(float(np.abs(images[name].project_point(points[int(point)]) - 0.5
                            - (float(x), float(y))).max())
               for name, point, x, y, *_ in (row.split("\t") for row in rows))


@case
def colmap_files(bench: Bench) -> None:
    import pycolmap

    bench.table("COLMAP's models", "Largest difference of projections, px")
    model = pycolmap.synthesize_dataset(pycolmap.SyntheticDatasetOptions())
    for kind, write in ("text", model.write_text), ("binary", model.write_binary):
        Path(kind).mkdir()
        write(kind)
        bench.shell(f"camconvert {kind} --points cloud.ply -o theirs.json")
        bench.report(f"we read its {kind}", f"{largest_miss(bench, model, 'theirs.json'):.1g}")
    bench.shell("camconvert theirs.json --to colmap --points cloud.ply -o ours")
    ours = pycolmap.Reconstruction("ours")
    bench.report(f"it reads ours, with {ours.num_points3D()} of {model.num_points3D()} points",
                 f"{largest_miss(bench, ours, 'theirs.json'):.1g}")
