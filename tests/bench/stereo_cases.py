"""imgstereo beside OpenCV's SGBM, and imgrectify, imgcloud and sceneflow."""

import json
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from flow_cases import dis, opencv_flow
from harness import Array, Bench, Job, case, read
from pictures import variant

TARGETS = {"fast": "2x", "default": "1x", "best": "2 s"}
LENS, SHIFT = np.array([-0.1, 0.02, 0, 0, 0]), np.array([-1, 0.02, 0])
TURN = cv2.Rodrigues(np.array([0.01, 0.02, 0.03]))[0]


def views(bench: Bench, folder: Path) -> list[str]:
    return [variant(bench, f"'{folder}/{side}.png'", "", f"{folder.name}-{side}.ppm")
            for side in ("left", "right")]


def sgbm(pair: list[str], largest: float) -> None:
    """It is told the range. Its border is padded and its gaps are filled, the latter untimed."""
    count = int(largest // 16 + 1) * 16
    left, right = (cv2.copyMakeBorder(read(path), 0, 0, count, 0, cv2.BORDER_REPLICATE)
                   for path in pair)
    matcher = cv2.StereoSGBM.create(0, count, 3, 8 * 27, 32 * 27, 1, 63, 10, 100, 2,
                                    cv2.STEREO_SGBM_MODE_SGBM_3WAY)
    cv2.imwrite("out.pfm", matcher.compute(left, right)[:, count:].astype(np.float32) / 16)


def filled(disparity: Array) -> Array:
    def from_left(rows: Array) -> Array:
        last = np.maximum.accumulate((rows >= 0) * np.arange(rows.shape[1]), axis=1)
        taken = np.take_along_axis(rows, last, axis=1)
        return np.where(taken < 0, np.inf, taken)

    return np.minimum(from_left(disparity), from_left(disparity[:, ::-1])[:, ::-1])


@case
def stereo(bench: Bench) -> None:
    """Means over the pairs; the error is the share of visible pixels off by over 1 px."""
    folders = sorted((bench.data / "stereo").iterdir())
    seconds, errors = np.zeros((2, len(TARGETS) + 1))
    for folder in folders:
        pair, truth = views(bench, folder), read(str(folder / "truth.pfm"))
        visible = read(str(folder / "visible.png")) > 0
        ours = [f"imgstereo -p {preset} {' '.join(pair)} -o out.pfm" for preset in TARGETS]
        largest = float(truth[visible].max())
        jobs: list[Job] = [*ours, lambda: sgbm(pair, largest)]
        for i, job in enumerate(jobs):
            times = [bench.once(job).seconds]
            result = read("out.pfm") if isinstance(job, str) else filled(read("out.pfm"))
            errors[i] += 100 * np.mean(np.abs(result[visible] - truth[visible]) > 1) / len(folders)
            if times[0] < 0.15:
                times = [bench.once(job).seconds for _ in range(2 * bench.runs + 1)]
            seconds[i] += np.median(times) / len(folders)
    bench.race_table()
    for i, (preset, target) in enumerate(TARGETS.items()):
        bench.report(f"imgstereo {preset}, {len(folders)} pairs", f"{1000 * seconds[i]:.1f}",
                     f"{bench.peak_megabytes(ours[i]):.0f}", f"SGBM 3-way {1000 * seconds[-1]:.1f}",
                     f"{seconds[-1] / seconds[i]:.2f}x", target,
                     f"{errors[i]:.2f}% / {errors[-1]:.2f}%")


def write_rig(width: int, height: int) -> Array:
    """Returns the intrinsics that its two cameras share."""
    k = np.array([[1.35 * width, 0, width / 2], [0, 1.35 * width, height / 2], [0, 0, 1]])
    Path("rig.json").write_text("\n".join(
        json.dumps({"width": width, "height": height, "K": k.tolist(), "dist": LENS.tolist(),
                    "R": r.tolist(), "t": t.tolist()})
        for r, t in ((np.eye(3), np.zeros(3)), (TURN, SHIFT))))
    return k


def rectify(pair: list[str], k: Array) -> None:
    size = round(2 * k[0, 2]), round(2 * k[1, 2])
    plan = cv2.stereoRectify(k, LENS, k, LENS, size, TURN, SHIFT.reshape(3, 1))
    for i, path in enumerate(pair):
        maps = cv2.initUndistortRectifyMap(k, LENS, plan[i], plan[2 + i], size, cv2.CV_16SC2)
        cv2.imwrite(f"out{i}.ppm", cv2.remap(read(path), *maps, cv2.INTER_LINEAR))


def cloud(disparities: str, picture: str) -> None:
    disparity = read(disparities)
    height, width = disparity.shape
    q = np.array([[1, 0, 0, -width / 2], [0, 1, 0, -height / 2], [0, 0, 0, 1e3], [0, 0, 1, 0]])
    known = np.isfinite(disparity)
    points = cv2.reprojectImageTo3D(disparity, q)[known]
    np.hstack([points.view(np.uint8), read(picture)[known]]).tofile("out.ply")


def shifted(pair: list[str]) -> list[str]:
    for path in pair:
        cv2.imwrite(f"moved-{path}", np.roll(read(path), (3, 5), axis=(0, 1)))
    return [f"moved-{path}" for path in pair]


def scene_flow(before: list[str], after: list[str]) -> None:
    sgbm(before, 60)
    sgbm(after, 60)
    opencv_flow(dis, [before[0], after[0]])


@case
def stereo_steps(bench: Bench) -> None:
    """The steps around imgstereo, on the motorcycle with a made-up rig."""
    folder = bench.data / "stereo" / "Motorcycle"
    left, right = pair = views(bench, folder)
    k, moved = write_rig(*read(left).shape[1::-1]), shifted(pair)
    bench.race_table()
    bench.race("imgrectify, 741x497", f"imgrectify --stored -c rig.json {left} {right} -o out.ppm",
               {"OpenCV": partial(rectify, pair, k)}, 2)
    bench.race("imgcloud, 741x497",
               f"imgcloud -d --fov 28 --baseline 1 {folder}/truth.pfm {left} -o out.ply",
               {"OpenCV and NumPy": partial(cloud, f"{folder}/truth.pfm", left)}, 2)
    bench.race("sceneflow fast, 741x497",
               f"sceneflow -p fast {left} {right} {' '.join(moved)} -o out.pfm",
               {"SGBM twice and DIS": partial(scene_flow, pair, moved)}, 2)
