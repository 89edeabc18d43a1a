"""The survey's rows for features, matching and motion."""

from functools import partial
from typing import Any, Callable

import cv2
import numpy as np

from filter_cases import opencv_corners
from flow_cases import deep_flow, dis, opencv_flow
from harness import Bench, read
from sift_cases import (corner_error, epipolar_error, opencv_epipolar, opencv_homography,
                        opencv_panorama, opencv_points, write_pairs)
from survey import Trial, filter_row, row
from survey_inputs import (FRAME, PHOTO, THUMBNAIL, cached, clip, color, gray, mosaic, moving_pair,
                           scaled)
from track_cases import (describe_sift, find_template, gray_frames, harris_laplace, match_blocks,
                         stable_regions, table, track_video)

filter_row("imgdescribe shape-context, 0.3 MP", partial(color, FRAME),
           "imgdescribe -d shape-context {} -o out.tsv")


def detector_row(title: str, size: tuple[int, int], command: str, name: str,
                 peer: Callable[[str], object]) -> None:
    @row(title)
    def setup(bench: Bench, scale: int) -> Trial:
        picture = color(size, bench, scale)
        return Trial(f"{command} {picture} -o out.tsv", {name: partial(peer, picture)})


detector_row("imgharris, 2 MP", PHOTO, "imgharris --max 2000", "OpenCV", opencv_corners)
detector_row("imgharris --laplace, 0.3 MP", FRAME, "imgharris -l -n 1000", "OpenCV's filters",
             harris_laplace)
detector_row("imgsift, 0.3 MP", FRAME, "imgsift", "OpenCV", opencv_points)
detector_row("imgmser, 0.3 MP", FRAME, "imgmser -d none", "OpenCV", stable_regions)


@row("imgdescribe dense SIFT, 0.3 MP")
def describe(bench: Bench, scale: int) -> Trial:
    picture = color(FRAME, bench, scale)
    grid = table(bench, f"imgdescribe -d histogram {picture}", "x y scale")
    return Trial(f"imgdescribe {picture} -o out.tsv",
                 {"OpenCV": lambda: np.save("out", describe_sift(picture, grid))})


@row("imgmatch and keyfit, 0.3 MP")
def match(bench: Bench, scale: int) -> Trial:
    first, size = color(FRAME, bench, scale), scaled(FRAME, scale)
    truth = np.array([[0.85, -0.2, size[0] / 7], [0.2, 0.9, -size[1] / 9], [0.1 / size[0], 0, 1]])
    second = cached(f"tilted-{first}", lambda: cv2.warpPerspective(read(first), truth, size))
    return Trial(f"imgmatch -f tsv {first} {second} | keyfit -o out.json",
                 {"OpenCV": partial(opencv_homography, first, second)},
                 partial(corner_error, first, truth))


def fit(model: str, options: str, bench: Bench, scale: int) -> Trial:
    views = write_pairs(1500 * scale, 0.65, 4)
    return Trial(f"keyfit -m {model} {options} pairs.tsv -o out.json",
                 {"OpenCV": partial(opencv_epipolar, model)}, partial(epipolar_error, views, model))


row("keyfit fundamental, 1,500 matches, 65% wrong")(partial(fit, "fundamental", ""))
row("keyfit essential, 1,500 matches, 65% wrong")(partial(fit, "essential", "-c camera.json"))


def pan(count: int, size: tuple[int, int], bench: Bench) -> list[str]:
    """A camera turns inside a cylinder of photos, so that half of each view is new."""
    width, height = size
    focal = max(3, count / 10) * width
    names = [f"pan{count}-{width}-{i:02}.ppm" for i in range(count)]
    wall = mosaic(bench, (width * (count + 2) // 2, height + 20), 2)
    x, y = np.meshgrid(np.arange(width, dtype="f4") - width / 2,
                       np.arange(height, dtype="f4") - height / 2)
    for i, name in enumerate(names):
        cv2.imwrite(name, cv2.remap(wall, focal * np.arctan(x / focal) + (i + 1.2) * width / 2,
                                    y * focal / np.hypot(x, focal) + height / 2 + 10,
                                    cv2.INTER_LINEAR))
    return names


@row("imgstitch 3 photos of 0.3 MP, then larger")
def stitch(bench: Bench, scale: int) -> Trial:
    names = pan(3, scaled(FRAME, scale), bench)
    return Trial(f"imgstitch {' '.join(names)} -o out.ppm",
                 {"OpenCV": partial(opencv_panorama, names)})


@row("imgstitch 8 photos of 0.06 MP, then more")
def stitch_many(bench: Bench, scale: int) -> Trial:
    return Trial(f"imgstitch {' '.join(pan(8 * scale, THUMBNAIL, bench))} -o out.ppm")


@row("imgfind 47x47, grey 2 MP")
def find(bench: Bench, scale: int) -> Trial:
    picture = gray(PHOTO, bench, scale)
    cv2.imwrite("template.pgm", read(picture)[620:667, 840:887])
    return Trial(f"imgfind template.pgm {picture} -o out.tsv",
                 {"OpenCV": partial(find_template, "template.pgm", picture)})


@row("imgfind --grid, 0.3 MP")
def blocks(bench: Bench, scale: int) -> Trial:
    pair = moving_pair(FRAME, bench, scale, (-8, 12))[0]
    return Trial(f"imgfind -g 16 {' '.join(pair)} -o out.tsv", {"OpenCV": lambda: match_blocks(
        *(cv2.imread(name, cv2.IMREAD_GRAYSCALE) for name in pair))})


@row("imgtrack, 12 frames")
def track(bench: Bench, scale: int) -> Trial:
    video = clip(12, bench, scale)
    return Trial(f"imgtrack {video} -o out.tsv",
                 {"OpenCV": lambda: np.save("out", track_video(gray_frames(video)))})


def flow_row(title: str, size: tuple[int, int], options: str,
             *peers: tuple[str, Callable[[], Any]]) -> None:
    @row(title)
    def setup(bench: Bench, scale: int) -> Trial:
        pair, truth = moving_pair(size, bench, scale, (-8, 12))
        return Trial(f"imgflow {options} {' '.join(pair)} -o out.flo",
                     {name: partial(opencv_flow, make, pair) for name, make in peers},
                     lambda: float(np.linalg.norm(cv2.readOpticalFlow("out.flo") - truth,
                                                  axis=2).mean()))


flow_row("imgflow fast, 0.3 MP", FRAME, "-p fast", ("DIS medium", dis))
flow_row("imgflow default, 0.06 MP", THUMBNAIL, "", ("DeepFlow", deep_flow))
flow_row("imgflow default, 0.3 MP", FRAME, "")
flow_row("imgflow best, 0.06 MP", THUMBNAIL, "-p best")
