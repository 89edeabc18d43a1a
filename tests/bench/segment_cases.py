"""imgseg, imgmorph and imgregions."""

import importlib
import time
from functools import partial
from pathlib import Path
from typing import Callable

import cv2
import numpy as np

from harness import Array, Bench, Job, case, opencv, read
from pictures import large, photo, variant


def overlap(truth: Array, result: Array) -> float:
    return float(((truth > 0) & (result > 0)).sum() / ((truth > 0) | (result > 0)).sum())


def joint_counts(truth: Array, result: Array) -> Array:
    size = int(result.max()) + 1
    pairs = truth.ravel().astype(np.int64) * size + result.ravel()
    return np.bincount(pairs, minlength=(int(truth.max()) + 1) * size).reshape(-1, size)


def covering(truth: Array, result: Array) -> float:
    both = joint_counts(truth, result)
    areas = both.sum(axis=1)
    unions = np.maximum(areas[:, None] + both.sum(axis=0) - both, 1)
    return float(((both / unions).max(axis=1) * areas).sum() / truth.size)


def purity(truth: Array, result: Array) -> float:
    """The accuracy that could be had by giving each region one true label."""
    return float(joint_counts(truth, result).max(axis=0).sum() / truth.size)


def contest(bench: Bench, work: str, folders: list[Path], options: Callable[[Path], str],
            peer: tuple[str, Callable[[Path, Array], Array]],
            score: Callable[[Array, Array], float], target: str) -> None:
    """One row of means over a data set. The peer runs once, as it may be slow."""
    rows = []
    for folder in folders:
        bench.shell(f"imgconvert '{folder}/image.jpg' -o in.ppm")
        truths = [read(str(path)) for path in folder.glob("truth*.png")]
        seconds = bench.medians([f"imgseg {options(folder)} in.ppm -o out.pgm"], 3)[0].seconds
        ours = read("out.pgm")
        start = time.perf_counter()
        theirs = peer[1](folder, read("in.ppm")).astype(np.uint16)
        cv2.imwrite("out.pgm", theirs)
        rows.append([1000 * seconds, 1000 * (time.perf_counter() - start)]
                    + [float(np.mean([score(truth, found) for truth in truths]))
                       for found in (ours, theirs)])
    mine, other, my_score, other_score = np.mean(rows, axis=0)
    bench.report(work, f"{mine:.1f}", f"{peer[0]} {other:.1f}", f"{other / mine:.1f}x",
                 f"{my_score:.3f} / {other_score:.3f}", target)


def contest_table(bench: Bench) -> None:
    bench.table("Work", "Ours, ms", "Peer, ms", "Ratio", "Score, ours / peer", "Target")


def grabcut(box: list[int], image: Array) -> Array:
    mask = np.zeros(image.shape[:2], np.uint8)
    cv2.grabCut(image, mask, box, np.zeros((1, 65)), np.zeros((1, 65)), 5,
                cv2.GC_INIT_WITH_RECT)
    return mask & 1


@case
def cutouts(bench: Bench) -> None:
    def box(folder: Path) -> list[int]:
        return [int(word) for word in (folder / "box.txt").read_text().split()]

    contest_table(bench)
    contest(bench, "--box: overlap", sorted(bench.data.glob("grabcut/*")),
            lambda folder: "--box {2}x{3}+{0}+{1}".format(*box(folder)),
            ("GrabCut", lambda folder, image: grabcut(box(folder), image)), overlap, "5x, no lower")


def scan_segment(count: int, image: Array) -> Array:
    found = cv2.ximgproc.createScanSegment(image.shape[1], image.shape[0], count)
    found.iterate(cv2.cvtColor(image, cv2.COLOR_BGR2Lab))
    return found.getLabels().astype(np.uint16)


@case
def segmentation(bench: Bench) -> None:
    from skimage.segmentation import felzenszwalb

    def slic(_: Path, image: Array) -> Array:
        lab = cv2.cvtColor(image, cv2.COLOR_BGR2Lab)
        found = cv2.ximgproc.createSuperpixelSLIC(lab, cv2.ximgproc.SLIC, 20, 20)
        found.iterate(6)
        found.enforceLabelConnectivity()
        return found.getLabels()

    folders = sorted(bench.data.glob("segmentation/*"))
    contest_table(bench)
    contest(bench, "merge: covering", folders, lambda _: "",
            ("Felzenszwalb", lambda _, image: felzenszwalb(image, 500, 0.8, 500)), covering,
            "2x, 0.03 higher")
    for peer in (("OpenCV SLIC", slic),
                 ("OpenCV ScanSegment", lambda _, image: scan_segment(400, image))):
        contest(bench, "400 superpixels: purity", folders, lambda _: "-m superpixel", peer, purity,
                "2x")


def discs(width: int, height: int, spacing: int) -> Array:
    """A mask of discs of several sizes, some of which touch."""
    mask = np.zeros((height, width), np.uint8)
    random = np.random.default_rng(1)
    for y in range(spacing // 2, height, spacing):
        for x in range(spacing // 2, width, spacing):
            shift = random.integers(-spacing // 6, spacing // 6 + 1, 2)
            cv2.circle(mask, (x + int(shift[0]), y + int(shift[1])),
                       int(spacing * random.uniform(0.25, 0.42)), (255,), -1)
    return mask


def photographed(mask: Array, name: str, ramp: float = 0) -> str:
    """As grey objects on a darker ground, with noise and perhaps uneven light."""
    noise = np.random.default_rng(2).standard_normal(mask.shape, np.float32)
    light = np.linspace(0, ramp, mask.shape[1], dtype=np.float32)
    cv2.imwrite(name, np.clip(50 + light + mask * np.float32(0.3) + 6 * noise, 0, 255)
                .astype(np.uint8))
    return name


def wrong_share(truth: Array) -> float:
    return float(np.mean((read("out.pgm") > 0) != (truth > 0)))


def to_pgm(source: str, operation: Callable[[Array], Array]) -> Job:
    return opencv(source, operation, "out.pgm")


def adaptive(image: Array) -> Array:
    return cv2.adaptiveThreshold(image, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY,
                                 241, -8)


def flood(image: Array) -> Array:
    mask = np.zeros((image.shape[0] + 2, image.shape[1] + 2), np.uint8)
    flags = 4 | 255 << 8 | cv2.FLOODFILL_FIXED_RANGE | cv2.FLOODFILL_MASK_ONLY
    cv2.floodFill(image, mask, (0, 0), (0,), (30,), (30,), flags)
    return mask[1:-1, 1:-1]


@case
def thresholds(bench: Bench) -> None:
    truth = discs(6000, 4000, 120)
    even, uneven = photographed(truth, "even.pgm"), photographed(truth, "uneven.pgm", 110)
    error = partial(wrong_share, truth)

    bench.race_table()
    bench.race("threshold, uneven light, 24 MP", f"imgseg -m threshold {uneven} -o out.pgm",
               {"OpenCV": to_pgm(uneven, adaptive)}, 2, error)
    bench.race("the same, not tidied", f"imgseg -m threshold --min-area 0 {uneven} -o out.pgm",
               {"OpenCV": to_pgm(uneven, adaptive)}, 2, error)
    bench.race("Otsu, 24 MP", f"imgseg -m threshold --lighting even {even} -o out.pgm",
               {"OpenCV": to_pgm(even, lambda image: cv2.threshold(
                   image, 0, 255, cv2.THRESH_OTSU)[1])}, 2, error)
    bench.race("given threshold, 24 MP", f"imgseg -m threshold -t 88/255 {even} -o out.pgm",
               {"OpenCV": to_pgm(even, lambda image: cv2.threshold(
                   image, 88, 255, cv2.THRESH_BINARY)[1])}, 2, error)
    bench.race("the same, beside a copy", f"imgseg -m threshold -t 88/255 {even} -o out.pgm",
               {"dd": f"dd if={even} of=out.pgm bs=512k status=none"}, 0.8)
    bench.race("grow, 24 MP", f"imgseg -m grow --at 0,0 -t 30/255 {even} -o out.pgm",
               {"OpenCV": to_pgm(even, flood)}, 2, partial(wrong_share, 255 - truth))


def lab(image: Array) -> Array:
    return cv2.cvtColor(image.astype(np.float32) / 255, cv2.COLOR_BGR2Lab).reshape(-1, 3)


def spread(source: str) -> float:
    """The RMS distance in Lab from each pixel to the mean of its region."""
    labels, colors = read("out.pgm").ravel(), lab(read(source))
    counts = np.maximum(np.bincount(labels), 1)
    return float(np.sqrt(sum(np.mean((plane - (np.bincount(labels, plane) / counts)[labels])
                                     ** 2) for plane in colors.T)))


def kmeans(image: Array) -> Array:
    stop = (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 10, 1.0)
    labels = cv2.kmeans(lab(image), 8, np.empty(0), stop, 1, cv2.KMEANS_PP_CENTERS)[1]
    return labels.reshape(image.shape[:2]).astype(np.uint8)


def watershed(image: Array) -> Array:
    labels = cv2.watershed(cv2.GaussianBlur(image, (0, 0), 1.5),
                           read("seeds.pgm").astype(np.int32))
    return np.maximum(labels, 0).astype(np.uint16)


@case
def clusters(bench: Bench) -> None:
    picture, small = photo(bench, 3000, 2000), photo(bench, 1024, 768)
    seeds = np.zeros((2000, 3000), np.uint16)
    seeds[50::100, 50::100] = np.arange(1, 601).reshape(20, 30)
    cv2.imwrite("seeds.pgm", seeds)

    bench.race_table()
    bench.race("2400 superpixels, 6 MP", f"imgseg -m superpixel -n 2400 {picture} -o out.pgm",
               {"OpenCV ScanSegment": to_pgm(picture, partial(scan_segment, 2400))}, 2,
               partial(spread, picture))
    bench.race("k-means, 8 classes, 0.8 MP", f"imgseg -m kmeans -k 8 {small} -o out.pgm",
               {"OpenCV": to_pgm(small, kmeans)}, 2, partial(spread, small))
    bench.race("watershed, 600 markers, 6 MP",
               f"imgseg -m watershed --markers seeds.pgm {picture} -o out.pgm",
               {"OpenCV": to_pgm(picture, watershed)}, 2, partial(spread, picture))


@case
def contours(bench: Bench) -> None:
    from skimage import filters, segmentation

    truth = np.zeros((300, 400), np.uint8)
    cv2.ellipse(truth, (200, 150), (120, 80), 20, 0, 360, (255,), -1)
    picture, error = photographed(truth, "oval.pgm"), partial(wrong_share, truth)
    start = np.zeros_like(truth)
    start[45:255, 65:335] = 1

    def snake(image: Array) -> Array:
        turn = np.linspace(0, 2 * np.pi, 200, endpoint=False)
        ring = np.stack([150 + 110 * np.sin(turn), 200 + 140 * np.cos(turn)], axis=1)
        found = segmentation.active_contour(filters.gaussian(image, 3), ring, 0.015, 10,
                                            gamma=0.001, w_edge=5, max_num_iter=300)
        return cv2.fillPoly(np.zeros_like(image), [np.rint(found[:, ::-1]).astype(np.int32)], (1,))

    def by_means(image: Array) -> Array:
        return segmentation.morphological_chan_vese(image, 60, start).astype(np.uint8)

    def by_contrast(image: Array) -> Array:
        stopping = segmentation.inverse_gaussian_gradient(image / 255, 200, 1.5)
        return segmentation.morphological_geodesic_active_contour(
            stopping, 80, start, threshold=0.5, balloon=-1).astype(np.uint8)

    bench.race_table()
    for method, peer in (("snake", snake), ("levelset", by_means),
                         ("levelset --by contrast", by_contrast)):
        bench.race(f"{method}, 400x300",
                   f"imgseg -m {method} --box 270x210+65+45 {picture} -o out.pgm",
                   {"scikit-image": to_pgm(picture, peer)}, 2, error)


def expansion() -> None:
    import maxflow
    labels = maxflow.fastmin.aexpansion_grid(-np.load("scores.npy").astype(float),
                                             2 * (1 - np.eye(8)), max_cycles=2)
    cv2.imwrite("out.pgm", labels.astype(np.uint8))


def two_means(image: Array) -> Array:
    import maxflow
    graph = maxflow.Graph[int]()
    nodes = graph.add_grid_nodes(image.shape)
    graph.add_grid_edges(nodes, 3000)
    graph.add_grid_tedges(nodes, (image - 126.0) ** 2, (image - 50.0) ** 2)
    graph.maxflow()
    return graph.get_grid_segments(nodes).astype(np.uint8)


@case
def cuts(bench: Bench) -> None:
    truth = read(str(bench.data / "segmentation/100075/truth1.png")) % 8
    scores = 2 * np.eye(8)[truth] + np.random.default_rng(3).standard_normal(truth.shape + (8,))
    np.save("scores.npy", scores.astype(np.float32))
    mask = discs(1500, 1000, 120)
    picture = photographed(mask, "discs.pgm")

    bench.race_table()
    bench.race("semantic, 8 classes, 481x321", "imgseg -m semantic --neighbors 4 scores.npy "
               "-o out.pgm", {"PyMaxflow": expansion}, 2,
               lambda: float(np.mean(read("out.pgm") != truth)))
    bench.race("graphcut by two means, 1.5 MP",
               f"imgseg -m graphcut --neighbors 4 --means 50/255,126/255 {picture} -o out.pgm",
               {"PyMaxflow": to_pgm(picture, two_means)}, 2, partial(wrong_share, mask))


def fill(mask: Array) -> Array:
    padded = cv2.copyMakeBorder(mask, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    cv2.floodFill(padded, np.empty(0), (0, 0), (255,))
    return mask | ~padded[1:-1, 1:-1]


@case
def morphology(bench: Bench) -> None:
    gray = variant(bench, large(bench), "--channels gray", "gray24.pgm")
    cv2.imwrite("mask.pgm", discs(6000, 4000, 120))

    bench.race_table()
    for op, shape, radius, source in (("erode", "square", 1, gray), ("erode", "square", 10, gray),
                                      ("erode", "square", 100, gray), ("open", "square", 5, gray),
                                      ("dilate", "disc", 10, "mask.pgm")):
        span = np.arange(-radius, radius + 1)
        kernel = (np.hypot(span, span[:, None]) <= radius) | (shape == "square")
        peer = partial(cv2.morphologyEx, op=getattr(cv2, f"MORPH_{op.upper()}"),
                       kernel=kernel.astype(np.uint8))
        bench.race(f"{op}, {shape} of radius {radius}, 24 MP",
                   f"imgmorph --op {op} -s {shape} -r {radius} {source} -o out.pgm",
                   {"OpenCV": to_pgm(source, peer)}, 2,
                   partial(lambda exact: float(np.mean(read("out.pgm") != exact)),
                           peer(read(source))))
    bench.race("fill holes, 24 MP", "imgmorph --op fill mask.pgm -o out.pgm",
               {"OpenCV": to_pgm("mask.pgm", fill)}, 2,
               partial(wrong_share, fill(read("mask.pgm"))))
    bench.race("exact distances, 24 MP", "imgmorph --op distance mask.pgm -o out.npy",
               {"OpenCV": lambda: np.save("out.npy", cv2.distanceTransform(
                   read("mask.pgm"), cv2.DIST_L2, cv2.DIST_MASK_PRECISE))}, 2)


def list_labelled(name: str) -> None:
    _, _, boxes, centers = cv2.connectedComponentsWithStats(read(name))
    np.savetxt("out.tsv", np.hstack([boxes, centers])[1:], fmt="%g")


def list_traced(name: str) -> None:
    found = cv2.findContours(read(name), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    np.savetxt("out.tsv", [[*cv2.boundingRect(outline), cv2.contourArea(outline),
                            cv2.arcLength(outline, True)] for outline in found], fmt="%g")


def split() -> None:
    mask = read("touching.pgm")
    distances = cv2.distanceTransform(mask, cv2.DIST_L2, 5)
    peaks = (distances >= cv2.dilate(distances, np.ones((21, 21)))) & (mask > 0)
    markers = cv2.connectedComponents(peaks.astype(np.uint8))[1] + 1
    markers[(mask > 0) & ~peaks] = 0
    labels = cv2.watershed(cv2.cvtColor(mask, cv2.COLOR_GRAY2BGR), markers)
    np.savetxt("out.tsv", np.bincount(labels.ravel() + 1), fmt="%d")


@case
def object_tables(bench: Bench) -> None:
    bench.race_table()
    for spacing, count in (120, "1,600"), (15, "100,000"):
        cv2.imwrite("objects.pgm", discs(6000, 4000, spacing))
        bench.race(f"{count} discs, 24 MP", "imgregions objects.pgm -o out.tsv",
                   {"OpenCV labels": partial(list_labelled, "objects.pgm"),
                    "OpenCV contours": partial(list_traced, "objects.pgm")}, 2)
    cv2.imwrite("touching.pgm", discs(3000, 2000, 60))
    bench.race("--split, 6 MP", "imgregions --split touching.pgm -o out.tsv", {"OpenCV": split}, 2)
    cv2.imwrite("coins.pgm", importlib.import_module("skimage.data").coins())
    rows = bench.shell("imgseg -m threshold coins.pgm | imgregions -f tsv").splitlines()[1:]
    print(f"\nObjects found among scikit-image's 24 coins: {len(rows)}")


@case
def segment_growth(bench: Bench) -> None:
    """One photo, enlarged."""
    sizes = [(1500, 1000), (3000, 2000), (6000, 4000)]
    for width, height in sizes:
        bench.shell(f"imgresize --size {width}x{height} '{bench.data}/grabcut/flower/image.jpg' |"
                    f" imgnoise --sigma 2/255 -o flower{width}.ppm")
    bench.table("imgseg: ms and MB for each megapixel", "1.5 MP", "6 MP", "24 MP")
    for method in ("merge", "threshold", "kmeans", "watershed", "superpixel", "snake", "levelset",
                   "graphcut"):
        cells = []
        for width, height in sizes:
            box = f"--box {width * 3 // 5}x{height * 4 // 5}+{width // 5}+{height // 8}"
            start = time.perf_counter()
            peak = bench.peak_megabytes(f"imgseg -m {method} flower{width}.ppm -o out.pgm "
                                        + box * (method in ("snake", "graphcut")))
            seconds, pixels = time.perf_counter() - start, width * height / 1e6
            cells.append(f"{1000 * seconds / pixels:.0f}, {peak / pixels:.0f}")
        bench.report(method, *cells)
