"""imgflow beside OpenCV's DIS and DeepFlow."""

from functools import partial
from pathlib import Path
from typing import Any, Callable

import cv2
import numpy as np

from harness import Array, Bench, Job, case, read
from pictures import photo, variant

MIDDLEBURY = ["RubberWhale", "Dimetrodon", "Grove2", "Urban2"]
SETS = {"4 Middlebury pairs": MIDDLEBURY, "Sintel": ["sintel-alley_1"], "KITTI": ["kitti"]}


def dis() -> Any:
    return cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)


def deep_flow() -> Any:
    return getattr(cv2, "optflow").createOptFlow_DeepFlow()


def opencv_flow(make: Callable[[], Any], pair: list[str]) -> None:
    grays = [cv2.cvtColor(read(path), cv2.COLOR_BGR2GRAY) for path in pair]
    cv2.writeOpticalFlow("out.flo", make().calc(*grays, None))


def endpoint_error(folder: Path) -> float:
    truth: Array = cv2.readOpticalFlow(str(folder / "truth.flo"))
    errors = np.linalg.norm(cv2.readOpticalFlow("out.flo") - truth, axis=2)
    return float(errors[np.abs(truth).max(axis=2) < 1e9].mean())


def race_flow(bench: Bench, targets: dict[str, str], peer: str, make: Callable[[], Any]) -> None:
    """Times and errors are means over a set's pairs."""
    bench.race_table()
    for title, names in SETS.items():
        seconds, errors = np.zeros((2, len(targets) + 1))
        for name in names:
            folder = bench.data / "flow" / name
            pair = [variant(bench, f"'{folder}/frame{i}.png'", "", f"{name}{i}.ppm") for i in "12"]
            ours = [f"imgflow -p {preset} {' '.join(pair)} -o out.flo" for preset in targets]
            jobs: list[Job] = [*ours, partial(opencv_flow, make, pair)]
            for i, job in enumerate(jobs):
                times = [bench.once(job).seconds]
                errors[i] += endpoint_error(folder) / len(names)
                if times[0] < 0.3:
                    times = [bench.once(job).seconds for _ in range(2 * bench.runs + 1)]
                seconds[i] += np.median(times) / len(names)
        for i, (preset, target) in enumerate(targets.items()):
            bench.report(f"imgflow {preset}, {title}", f"{1000 * seconds[i]:.1f}",
                         f"{bench.peak_megabytes(ours[i]):.0f}", f"{peer} {1000 * seconds[-1]:.1f}",
                         f"{seconds[-1] / seconds[i]:.2f}x", target,
                         f"{errors[i]:.3g} / {errors[-1]:.3g} px")


@case
def flow_fast(bench: Bench) -> None:
    race_flow(bench, {"fast": "2x"}, "DIS medium", dis)


@case
def flow(bench: Bench) -> None:
    race_flow(bench, {"default": "4x", "best": "0.25x"}, "DeepFlow", deep_flow)


@case
def flow_video(bench: Bench) -> None:
    """A pan and zoom over photographs, read from a pipe and drawn into one."""
    bench.table("imgflow through a pipe", "Preset", "Frames a second", "MB")
    for width, height, count in (1920, 1080, 9), (3840, 2160, 5):
        picture = read(photo(bench, width, height))
        with open("pan.ppm", "wb") as stream:
            for i in range(count):
                move = cv2.getRotationMatrix2D((0, 0), 0, 1 + 0.004 * i)
                frame = cv2.warpAffine(picture, move, (width, height))
                stream.write(cv2.imencode(".ppm", frame)[1].tobytes())
        for preset in "fast", "default":
            command = f"cat pan.ppm | imgflow -p {preset} | cat >/dev/null"
            rate = (count - 1) / min(bench.once(command).seconds for _ in range(2))
            bench.report(f"{width}x{height}", preset, f"{rate:.1f}",
                         f"{bench.peak_megabytes(command):.0f}")
    Path("pan.ppm").unlink()
