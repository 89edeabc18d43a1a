"""imgsift, imgmatch, keyfit and imgstitch."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from harness import Array, Bench, case, read
from pictures import photo, variant

CAMERA = np.array([[800, 0, 499.5], [0, 800, 374.5], [0, 0, 1]])


def textured(bench: Bench) -> str:
    """6 MP of the most detailed of the Oxford pictures."""
    tile = cv2.imread(str(bench.data / "features/boat/img1.png"))
    cv2.imwrite("textured.ppm", np.tile(tile, (3, 4, 1))[:2000, :3000])
    return "textured.ppm"


def opencv_points(path: str) -> tuple[Array, Array]:
    points, descriptors = cv2.SIFT.create().detectAndCompute(
        cv2.imread(path, cv2.IMREAD_GRAYSCALE), None)
    return cv2.KeyPoint.convert(points), descriptors


@case
def sift(bench: Bench) -> None:
    picture = textured(bench)
    ours = f"imgsift {picture} -o out.tsv"
    script = f"import cv2; print(len(cv2.SIFT.create().detect(cv2.imread('{picture}', 0))))"
    peer = subprocess.run(["time", "-f", "%M", sys.executable, "-c", script], check=True,
                          capture_output=True, text=True)
    bench.race_table()
    bench.race("SIFT, 6 MP", ours, {"OpenCV": partial(opencv_points, picture)}, 3)
    bench.table("SIFT, 6 MP", "Ours", "OpenCV")
    bench.report("MB", f"{bench.peak_megabytes(ours):.0f}", f"{int(peer.stderr) / 1024:.0f}")
    bench.report("points", bench.shell("tail -n +2 out.tsv | wc -l").strip(), peer.stdout.strip())


def opencv_homography(first: str, second: str) -> None:
    (a, a_descriptors), (b, b_descriptors) = opencv_points(first), opencv_points(second)
    nearest = cv2.FlannBasedMatcher({"algorithm": 1, "trees": 5}, {"checks": 50}).knnMatch(
        a_descriptors, b_descriptors, k=2)
    good = [best for best, rival in nearest if best.distance < 0.8 * rival.distance]
    matrix, _ = cv2.findHomography(a[[m.queryIdx for m in good]], b[[m.trainIdx for m in good]],
                                   cv2.USAC_MAGSAC, 3)
    Path("out.json").write_text("" if matrix is None else json.dumps({"matrix": matrix.tolist()}))


def corner_error(picture: str, truth: Array) -> float:
    """The mean over the corners, capped at 10 pixels, which is also what no answer costs."""
    text = Path("out.json").read_text()
    if not text:
        return 10
    height, width = read(picture).shape[:2]
    corners = np.array([[[0, 0], [width, 0], [width, height], [0, height]]], float)
    misses = (cv2.perspectiveTransform(corners, np.array(json.loads(text)["matrix"], float))
              - cv2.perspectiveTransform(corners, truth))
    return min(10, float(np.linalg.norm(misses, axis=2).mean()))


@case
def match(bench: Bench) -> None:
    bench.table("Pictures to homography, images 1 to 2-6", "Ours, ms", "OpenCV, ms", "Ratio",
                "Target", "Corner error, ours / peer")

    def report(name: str, rows: list[list[float]]) -> None:
        ours, our_error, peer, peer_error = np.mean(rows, axis=0)
        bench.report(name, f"{1000 * ours:.0f}", f"{1000 * peer:.0f}", f"{peer / ours:.2f}x", "3x",
                     f"{our_error:.2f} / {peer_error:.2f}")

    rows = []
    for folder in sorted(bench.data.glob("features/*")):
        first, *others = (variant(bench, f"'{folder}/img{n}.png'", "", f"{folder.name}{n}.pnm")
                          for n in range(1, 7))
        for n, second in enumerate(others, 2):
            error = partial(corner_error, first, np.loadtxt(folder / f"H1to{n}.txt"))
            ours = f"imgmatch -f tsv {first} {second} | keyfit >out.json 2>out.log || (($? == 3))"
            rows.append([bench.once(ours).seconds, error(),
                         bench.once(partial(opencv_homography, first, second)).seconds, error()])
        report(folder.name, rows[-5:])
    report("mean", rows)


def opencv_epipolar(model: str) -> None:
    a, b = np.hsplit(np.loadtxt("pairs.tsv", skiprows=1), 2)
    if model == "essential":
        matrix, _ = cv2.findEssentialMat(a, b, CAMERA, cv2.USAC_MAGSAC, 0.999, 1.5, 20000)
    else:
        matrix, _ = cv2.findFundamentalMat(a, b, cv2.USAC_MAGSAC, 1.5, 0.999, 200000)
    Path("out.json").write_text(json.dumps({"matrix": matrix.tolist()}))


def epipolar_error(views: list[Array], model: str) -> float:
    """How far exact points lie from their epipolar lines."""
    matrix = np.array(json.loads(Path("out.json").read_text())["matrix"])
    if model == "essential":
        matrix = np.linalg.inv(CAMERA).T @ matrix @ np.linalg.inv(CAMERA)
    lines = views[0] @ matrix.T
    misses = (lines * views[1]).sum(axis=1) / views[1][:, 2] / np.hypot(*lines.T[:2])
    return float(np.abs(misses).mean())


def write_pairs(count: int, share: float, seed: int) -> list[Array]:
    """Matches of which a share are wrong. Returns the exact points of both views."""
    random = np.random.default_rng(seed)
    scene = random.uniform([-2, -1.5, 4], [2, 1.5, 8], (count, 3))
    turn, _ = cv2.Rodrigues(np.array([0.05, -0.2, 0.1]))
    Path("camera.json").write_text(json.dumps({
        "width": 1000, "height": 750, "K": CAMERA.tolist(), "R": np.eye(3).tolist(), "t": [0] * 3}))
    views = [points @ CAMERA.T for points in (scene, scene @ turn.T + [1, 0.1, 0.2])]
    exact = np.hstack([view[:, :2] / view[:, 2:] for view in views])
    pairs = exact + random.normal(0, 0.4, exact.shape)
    wrong = random.random(len(pairs)) < share
    pairs[wrong, 2:] = random.uniform(0, [1000, 750], (wrong.sum(), 2))
    np.savetxt("pairs.tsv", pairs, "%.3f", "\t", header="x1\ty1\tx2\ty2", comments="")
    return views


@case
def fit(bench: Bench) -> None:
    views = write_pairs(3000, 0.7, 1)
    bench.race_table()
    for model, options in ("fundamental", ""), ("essential", "--camera camera.json"):
        bench.race(f"{model}, 3000 matches, 70% wrong",
                   f"keyfit -m {model} {options} pairs.tsv -o out.json",
                   {"OpenCV": partial(opencv_epipolar, model)}, 2,
                   partial(epipolar_error, views, model))


def opencv_panorama(paths: list[str]) -> None:
    status, panorama = cv2.Stitcher.create().stitch([read(path) for path in paths])
    if status != cv2.Stitcher_OK:
        raise RuntimeError("OpenCV could not stitch the photos")
    cv2.imwrite("out.ppm", panorama)


@case
def stitch(bench: Bench) -> None:
    fountain = [variant(bench, f"'{bench.data}/multiview/fountain/view0{n}.png'", "",
                        f"fountain{n}.ppm") for n in (5, 3, 4)]
    wall = cv2.resize(read(photo(bench, 1536, 1024)), (4608, 3072), interpolation=cv2.INTER_CUBIC)
    wall_camera = np.array([[2400, 0, 2304], [0, 2400, 1536], [0, 0, 1]])
    camera = np.array([[2400, 0, 1000], [0, 2400, 750], [0, 0, 1]])
    turned = [f"turned{n}.ppm" for n in range(3)]
    for name, yaw in zip(turned, (0.35, -0.35, 0)):
        turn, _ = cv2.Rodrigues(np.array([0.02, yaw, 0.01]))
        cv2.imwrite(name, cv2.warpPerspective(wall, camera @ turn @ np.linalg.inv(wall_camera),
                                              (2000, 1500)))
    bench.race_table()
    for work, paths in ("3 photos of 0.4 MP", fountain), ("3 photos of 3 MP", turned):
        bench.race(f"stitch {work}", f"imgstitch {' '.join(paths)} -o out.ppm",
                   {"OpenCV": partial(opencv_panorama, paths)}, 2)
