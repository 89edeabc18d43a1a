"""The survey's rows for segmentation, morphology and objects."""

from functools import partial

import cv2
import numpy as np

from harness import Array, Bench, read
from segment_cases import (adaptive, expansion, fill, flood, grabcut, kmeans, list_labelled,
                           list_traced, scan_segment, split, spread, to_pgm, two_means, watershed,
                           wrong_share)
from survey import Trial, filter_row, row
from survey_inputs import FRAME, PHOTO, THUMBNAIL, color, enlarged, gray, mask, objects, scaled

discs = partial(mask, PHOTO)


def graph_regions(image: Array) -> Array:
    found = cv2.ximgproc.segmentation.createGraphSegmentation(0.8, 500, 500)
    return found.processImage(image).astype(np.uint16)


filter_row("imgseg merge, 0.3 MP", partial(color, FRAME), "imgseg {} -o out.pgm",
           ("OpenCV", graph_regions))
filter_row("imgseg grow, 2 MP", partial(objects, PHOTO),
           "imgseg -m grow --at 0,0 -t 30/255 {} -o out.pgm", ("OpenCV", flood))
filter_row("imgseg levelset, 0.3 MP", partial(objects, FRAME), "imgseg -m levelset {} -o out.pgm")
filter_row("imgmorph open 9x9, grey 2 MP", partial(gray, PHOTO),
           "imgmorph --op open -r 4 {} -o out.pgm",
           ("OpenCV", partial(cv2.morphologyEx, op=cv2.MORPH_OPEN, kernel=np.ones((9, 9)))))
filter_row("imgmorph fill, 2 MP", discs, "imgmorph --op fill {} -o out.pgm", ("OpenCV", fill))
filter_row("imgmorph distance, 2 MP", discs, "imgmorph --op distance {} -o out.pfm",
           ("OpenCV", partial(cv2.distanceTransform, distanceType=cv2.DIST_L2,
                              maskSize=cv2.DIST_MASK_PRECISE)))


@row("imgseg threshold, uneven light, 2 MP")
def threshold(bench: Bench, scale: int) -> Trial:
    picture = objects(PHOTO, bench, scale, 90)
    return Trial(f"imgseg -m threshold {picture} -o out.pgm", {"OpenCV": to_pgm(picture, adaptive)},
                 partial(wrong_share, read(discs(bench, scale))))


@row("imgseg kmeans, 0.3 MP")
def clusters(bench: Bench, scale: int) -> Trial:
    picture = color(FRAME, bench, scale)
    return Trial(f"imgseg -m kmeans -k 8 {picture} -o out.pgm", {"OpenCV": to_pgm(picture, kmeans)},
                 partial(spread, picture))


@row("imgseg superpixel, 0.3 MP")
def superpixels(bench: Bench, scale: int) -> Trial:
    picture = color(FRAME, bench, scale)
    return Trial(f"imgseg -m superpixel -n {600 * scale} {picture} -o out.pgm",
                 {"OpenCV": to_pgm(picture, partial(scan_segment, 600 * scale))},
                 partial(spread, picture))


@row("imgseg watershed, 0.3 MP")
def basins(bench: Bench, scale: int) -> Trial:
    picture, seeds = color(FRAME, bench, scale), np.zeros(scaled(FRAME, scale)[::-1], np.uint16)
    grid = seeds[30::61, 30::61]
    grid.flat = np.arange(1, grid.size + 1)
    cv2.imwrite("seeds.pgm", seeds)
    return Trial(f"imgseg -m watershed --markers seeds.pgm {picture} -o out.pgm",
                 {"OpenCV": to_pgm(picture, watershed)}, partial(spread, picture))


def middle(size: tuple[int, int]) -> list[int]:
    return [size[0] // 4, size[1] // 5, size[0] // 2, size[1] * 3 // 5]


@row("imgseg cut-out, 0.015 MP")
def cutout(bench: Bench, scale: int) -> Trial:
    picture, box = enlarged((151, 99), bench, scale), middle(scaled((151, 99), scale))
    return Trial("imgseg --box {2}x{3}+{0}+{1} ".format(*box) + f"{picture} -o out.pgm",
                 {"OpenCV": to_pgm(picture, partial(grabcut, box))})


def boxed(method: str, bench: Bench, scale: int) -> Trial:
    return Trial("imgseg --box {2}x{3}+{0}+{1} ".format(*middle(scaled(FRAME, scale)))
                 + f"-m {method} {enlarged(FRAME, bench, scale)} -o out.pgm")


row("imgseg cut-out, 0.3 MP")(partial(boxed, "graphcut"))
row("imgseg snake, 0.3 MP")(partial(boxed, "snake"))


@row("imgseg graphcut by two means, 0.3 MP")
def cut(bench: Bench, scale: int) -> Trial:
    picture = objects(FRAME, bench, scale)
    return Trial(f"imgseg -m graphcut --neighbors 4 --means 50/255,126/255 {picture} -o out.pgm",
                 {"PyMaxflow": to_pgm(picture, two_means)},
                 partial(wrong_share, read(mask(FRAME, bench, scale))))


@row("imgseg semantic, 8 classes, 0.06 MP")
def semantic(bench: Bench, scale: int) -> Trial:
    truth = cv2.connectedComponents(read(mask(THUMBNAIL, bench, scale)))[1] % 8
    noise = np.random.default_rng(4).standard_normal(truth.shape + (8,))
    np.save("scores.npy", (2 * np.eye(8)[truth] + noise).astype(np.float32))
    return Trial("imgseg -m semantic --neighbors 4 scores.npy -o out.pgm", {"PyMaxflow": expansion},
                 lambda: float(np.mean(read("out.pgm") != truth)))


@row("imgregions, 700 discs, 2 MP")
def regions(bench: Bench, scale: int) -> Trial:
    name = discs(bench, scale)
    return Trial(f"imgregions {name} -o out.tsv", {"OpenCV labels": partial(list_labelled, name),
                                                   "OpenCV contours": partial(list_traced, name)})


@row("imgregions --split, 2 MP")
def split_regions(bench: Bench, scale: int) -> Trial:
    cv2.imwrite("touching.pgm", read(discs(bench, scale)))
    return Trial("imgregions --split touching.pgm -o out.tsv", {"OpenCV": split})
