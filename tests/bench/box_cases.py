"""imgpropose, boxeval and imglocate."""

import contextlib
import csv
import io
import json
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from harness import Array, Bench, Job, case
from pictures import variant


def rows_of(path: str) -> list[dict[str, str]]:
    return list(csv.DictReader(Path(path).read_text().splitlines(), delimiter="\t"))


def true_boxes(picture: Path) -> list[Any]:
    """Pedestrians, a foreground, or the regions of 400 pixels or more that one person drew."""
    folder = picture.parent
    if (folder / "boxes.txt").exists():
        return list(np.loadtxt(folder / "boxes.txt", ndmin=2))
    if (folder / "truth.png").exists():
        masks = [cv2.imread(str(folder / "truth.png"), 0) > 127]
    else:
        labels = cv2.imread(str(folder / "truth1.png"), 0)
        masks = [labels == label for label in np.unique(labels)]
    return [cv2.boundingRect(mask.astype(np.uint8)) for mask in masks if mask.sum() >= 400]


def write_boxes(path: str, boxes: dict[str, Any]) -> None:
    Path(path).write_text("image x y width height\n" + "".join(
        f"{name} {x} {y} {w} {h}\n" for name in boxes for x, y, w, h in boxes[name]))


def selective_search(names: list[str]) -> None:
    boxes = {}
    for name in names:
        search = cv2.ximgproc.segmentation.createSelectiveSearchSegmentation()
        search.setBaseImage(cv2.imread(name))
        search.switchToSelectiveSearchFast()
        boxes[name] = search.process()
    write_boxes("out.tsv", boxes)


def recall(bench: Bench, options: str) -> str:
    bench.shell(f"boxeval --recall {options} truth.tsv out.tsv -o recall.tsv")
    last = rows_of("recall.tsv")[-1]
    return f"{float(last['recall50']):.2f}, {float(last['recall70']):.2f}"


@case
def propose(bench: Bench) -> None:
    bench.table("Proposals", "Ours, ms a picture", "Selective search", "Ratio", "Target",
                "Recall of 1000 at 0.5, 0.7: ours", "Peer", "Peer, all its boxes")
    for group, step in ("detection", 10), ("grabcut", 5), ("segmentation", 5):
        pictures = sorted(bench.data.glob(f"{group}/*/image.*"))[::step]
        names = [variant(bench, f"'{path}'", "", f"{path.parent.name}.ppm") for path in pictures]
        write_boxes("truth.tsv", {name: true_boxes(path) for name, path in zip(names, pictures)})
        ours = bench.medians([f"imgpropose {' '.join(names)} -o out.tsv"], 3)[0].seconds
        our_recall = recall(bench, "--max 1000")
        peer = bench.once(partial(selective_search, names)).seconds
        bench.report(f"{group}, {len(names)} pictures", f"{1000 * ours / len(names):.0f}",
                     f"{1000 * peer / len(names):.0f}", f"{peer / ours:.0f}x", "5x", our_recall,
                     recall(bench, "--max 1000"), recall(bench, ""))


def write_random_coco(images: int, labels: int, results_each: int, seed: int) -> None:
    """Coarse places and scores make ties, and some areas lie on the limits between sizes."""
    random = np.random.default_rng(seed)
    ids = [int(n) for n in random.permutation(3 * images)[:images] + 1]
    truths: list[dict[str, Any]] = []
    results = []
    for image in ids:
        count = int(random.integers(0, 15))
        sizes = 4 * random.choice([2, 4, 8, 12, 24, 40], (count + 3, 2))
        boxes = np.hstack([8 * random.integers(0, 12, (count + 3, 2)), sizes])
        kinds = 1 + random.choice(random.integers(0, labels, 3), count + 3)
        truths += [{"id": len(truths) + i + 1, "image_id": image, "category_id": int(kinds[i]),
                    "bbox": boxes[i].tolist(), "iscrowd": int(random.random() < 0.1),
                    "area": float(sizes[i].prod() * random.choice([1, 0.6]))} for i in range(count)]
        picks = random.integers(0, count + 3, results_each)
        steps = (boxes[picks][:, 2:].min(axis=1, keepdims=True) / 8).clip(0, 4)
        moved = boxes[picks] + random.integers(-1, 3, (results_each, 4)) * steps
        results += [{"image_id": image, "category_id": int(kinds[pick]), "bbox": box.tolist(),
                     "score": round(random.random(), 2)} for pick, box in zip(picks, moved)]
    Path("truth.json").write_text(json.dumps({
        "info": {}, "images": [{"id": n, "file_name": f"{n}.jpg"} for n in ids],
        "annotations": truths,
        "categories": [{"id": n + 1, "name": f"class {n}"} for n in range(labels + 1)]}))
    Path("results.json").write_text(json.dumps(results))


def pycocotools_figures(kind: str = "bbox") -> None:
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO("truth.json")
        evaluation = COCOeval(truth, truth.loadRes("results.json"), kind)
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    np.save("figures.npy", evaluation.stats)


def write_random_masks(images: int) -> None:
    """Discs that hide one another, and the same moved a little: as label maps, and as COCO's."""
    from pycocotools import mask
    random = np.random.default_rng(1)
    items: list[list[dict[str, Any]]] = [[], []]
    streams = [b"", b""]
    for image in range(1, images + 1):
        discs = np.hstack([random.integers(0, 300, (8, 2)), random.integers(8, 80, (8, 1))])
        for side in 0, 1:
            labels = np.zeros((300, 300), np.uint8)
            for n, (x, y, radius) in enumerate(discs + side * random.integers(-5, 6, (8, 3)), 1):
                cv2.circle(labels, (int(x), int(y)), int(radius), n, -1)
            labels = np.searchsorted(np.union1d(0, labels), labels).astype(np.uint8)
            streams[side] += b"P5\n# lightpipe labels\n300 300\n255\n" + labels.tobytes()
            for n in range(1, int(labels.max()) + 1):
                code = mask.encode(np.asfortranarray((labels == n).astype(np.uint8)))
                items[side].append({
                    "id": len(items[side]) + 1, "image_id": image, "category_id": 1, "iscrowd": 0,
                    "segmentation": {**code, "counts": code["counts"].decode()},
                    "area": float(mask.area(code)), "bbox": mask.toBbox(code).tolist(),
                    "score": random.random()})
    Path("true.pgm").write_bytes(streams[0])
    Path("found.pgm").write_bytes(streams[1])
    Path("truth.json").write_text(json.dumps({
        "info": {}, "annotations": items[0], "categories": [{"id": 1, "name": "disc"}],
        "images": [{"id": n + 1, "width": 300, "height": 300} for n in range(images)]}))
    Path("boxes.json").write_text(json.dumps(items[1]))
    # Given a box, pycocotools would take its area for the mask's.
    Path("results.json").write_text(json.dumps(
        [{key: item[key] for key in item if key != "bbox"} for item in items[1]]))


def race_pycocotools(bench: Bench, work: str, operands: str, kind: str) -> None:
    ours = f"boxeval {operands} -o out.tsv"
    peer = bench.once(partial(pycocotools_figures, kind)).seconds
    mine = bench.medians([ours], 3)[0].seconds
    cells = list(rows_of("out.tsv")[-1].values())[3:]
    figures = np.nan_to_num(np.array(cells, float), nan=-1)
    bench.report(work, f"{1000 * mine:.0f}", f"{bench.peak_megabytes(ours):.0f}",
                 f"{1000 * peer:.0f}", f"{peer / mine:.0f}x", "2x",
                 f"{np.abs(figures - np.load('figures.npy')).max():.1e}")


@case
def boxeval(bench: Bench) -> None:
    bench.table("COCO's 12 figures on random sets", "Ours, ms", "MB", "pycocotools, ms", "Ratio",
                "Target", "Largest difference")
    for images, labels, each in (40, 1, 150), (100, 5, 20), (1000, 80, 100):
        write_random_coco(images, labels, each, images)
        race_pycocotools(bench, f"{images} images, {labels} labels, {each} results each",
                         "truth.json results.json", "bbox")
    write_random_masks(100)
    race_pycocotools(bench, "masks, 100 images",
                     "--true-masks true.pgm --masks found.pgm truth.json boxes.json", "segm")


def outline(width: int, height: int, matrix: Array) -> Array:
    corners = np.array([[[0, 0], [width, 0], [width, height], [0, height]]], float) - 0.5
    return cv2.perspectiveTransform(corners, matrix)[0]


def opencv_locate(thing: str, scene: str) -> None:
    """As OpenCV's tutorial does it, with MAGSAC."""
    pictures = [cv2.imread(name, cv2.IMREAD_GRAYSCALE) for name in (thing, scene)]
    (a, a_descriptors), (b, b_descriptors) = (
        cv2.SIFT.create().detectAndCompute(picture, None) for picture in pictures)
    nearest = cv2.BFMatcher().knnMatch(a_descriptors, b_descriptors, k=2)
    good = [best for best, rival in nearest if best.distance < 0.75 * rival.distance]
    text = "\t".join(f"{axis}{n}" for n in "1234" for axis in "xy")
    if len(good) >= 10:
        matrix, inliers = cv2.findHomography(np.array([a[m.queryIdx].pt for m in good]),
                                             np.array([b[m.trainIdx].pt for m in good]),
                                             cv2.USAC_MAGSAC, 3)
        if matrix is not None and inliers.sum() >= 10:
            height, width = pictures[0].shape
            text += "\n" + "\t".join(map(str, outline(width, height, matrix).flat))
    Path("out.tsv").write_text(text)


def corner_errors(truth: Array) -> list[float]:
    rows = rows_of("out.tsv")
    found = [[[float(row[axis + n]) for axis in "xy"] for n in "1234"] for row in rows]
    return [float(np.linalg.norm(corners - truth, axis=1).mean()) for corners in np.array(found)]


@case
def locate(bench: Bench) -> None:
    """The middle of each first picture is sought in the other five, and in another scene."""
    bench.table("Locate", "Ours, ms", "OpenCV, ms", "Ratio", "Target", "Found of 5, ours / peer",
                "Median corner error", "False finds")
    folders = sorted(bench.data.glob("features/*"))
    for folder, other in zip(folders, folders[1:] + folders[:1]):
        cv2.imwrite("thing.ppm", cv2.imread(str(folder / "img1.png"))[150:450, 200:600])
        shift = np.array([[1, 0, 200], [0, 1, 150], [0, 0, 1]])
        seconds, false = np.zeros(2), [0, 0]
        errors: list[list[float]] = [[], []]
        for place, n in [(folder, n) for n in range(2, 7)] + [(other, 2)]:
            scene = variant(bench, f"'{place}/img{n}.png'", "", f"{place.name}{n}.pnm")
            truth = outline(400, 300, np.loadtxt(folder / f"H1to{n}.txt") @ shift)
            ours = f"imglocate thing.ppm {scene} -o out.tsv" + (
                "" if place == folder else " 2>out.log || (($? == 3))")
            for side in 0, 1:
                job: Job = partial(opencv_locate, "thing.ppm", scene) if side else ours
                seconds[side] += min(bench.once(job).seconds for _ in range(2)) / 6
                right = [e for e in corner_errors(truth) if e < 10 and place == folder][:1]
                errors[side] += right
                false[side] += len(corner_errors(truth)) - len(right)
        bench.report(folder.name, *(f"{1000 * s:.0f}" for s in seconds),
                     f"{seconds[1] / seconds[0]:.2f}x", "2x",
                     " / ".join(str(len(e)) for e in errors),
                     " / ".join(f"{np.median(e):.2f}" for e in errors), f"{false[0]} / {false[1]}")
