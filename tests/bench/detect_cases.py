"""imgdetect, and its training by imglearn, cross-validated on the pedestrians."""

import csv
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from harness import Bench, case
from pictures import large, variant
from weights import resnet

FOLDS = 3
HEADER = "image\tx\ty\twidth\theight\tlabel"


def pedestrians(bench: Bench) -> dict[str, Path]:
    """Each picture's uncompressed copy, and its folder."""
    return {variant(bench, f"'{folder}/image.png'", "", f"{folder.name}.ppm"): folder
            for folder in sorted(bench.data.glob("detection/*"))}


def write_truth(path: str, pictures: dict[str, Path]) -> None:
    rows = ["\t".join([name, *line.split(), "person"]) for name, folder in pictures.items()
            for line in (folder / "boxes.txt").read_text().splitlines()]
    Path(path).write_text("\n".join([HEADER, *rows, ""]))


def masks_of(pictures: dict[str, Path]) -> str:
    return " ".join(f"'{folder}/mask.png'" for folder in pictures.values())


def opencv_people(names: list[str]) -> None:
    """Its window has a margin about the person, which is trimmed."""
    hog = cv2.HOGDescriptor()
    hog.setSVMDetector(np.array(cv2.HOGDescriptor.getDefaultPeopleDetector()))
    rows = [f"{HEADER}\tscore"]
    for name in names:
        boxes, scores = hog.detectMultiScale(cv2.imread(name), winStride=(8, 8), padding=(8, 8))
        rows += [f"{name}\t{x + 0.18 * w}\t{y + 0.09 * h}\t{0.64 * w}\t{0.82 * h}\tperson\t{score}"
                 for (x, y, w, h), score in zip(boxes, scores)]
    Path("out.tsv").write_text("\n".join([*rows, ""]))


def precision(bench: Bench, result: str, options: str = "") -> str:
    """At an overlap of 0.5, and over 0.5 to 0.95."""
    lines = bench.shell(f"boxeval {options} truth.tsv {result}").splitlines()
    mean = list(csv.DictReader(lines, delimiter="\t"))[-1]
    return f"{float(mean['ap50']):.3f}, {float(mean['ap']):.3f}"


def cross_validate(bench: Bench, title: str, options: str, masks: bool, target: str) -> None:
    """The last fold's model stays, as the file `model`."""
    everything = pedestrians(bench)
    names = list(everything)
    folds = [names[fold::FOLDS] for fold in range(FOLDS)]
    rows, seconds = [f"{HEADER}\tscore"], 0.0
    for number, held in enumerate(folds):
        lessons = {name: everything[name] for name in names if name not in held}
        write_truth("lessons.tsv", lessons)
        command = f"imglearn -q {options} --boxes lessons.tsv -o model {' '.join(lessons)}"
        command += f" --masks {masks_of(lessons)}" if masks else ""
        seconds += bench.once(command).seconds
        rows += bench.shell(f"imgdetect --model model --min-score 0.02 --masks masks{number}.pgm "
                            f"-f tsv {' '.join(held)}").splitlines()[1:]
    Path("found.tsv").write_text("\n".join([*rows, ""]))
    in_order = {name: everything[name] for held in folds for name in held}
    write_truth("truth.tsv", in_order)
    bench.shell(f"imgconvert {masks_of(in_order)} -o true.pgm; cat masks?.pgm >found.pgm")
    bench.report(title, f"{seconds / FOLDS:.1f}", precision(bench, "found.tsv"),
                 precision(bench, "found.tsv", "--true-masks true.pgm --masks found.pgm"), target)


def accuracy_table(bench: Bench) -> None:
    bench.table("Pedestrians, 3 folds", "Training on 40, s", "Box AP at 0.5, over 0.5 to 0.95",
                "Mask AP, the same", "Targets at 0.5")


@case
def detector(bench: Bench) -> None:
    accuracy_table(bench)
    cross_validate(bench, "detector, masks cut out", "--method detector", False, "0.50")
    cross_validate(bench, "detector, masks learnt", "--method detector", True, "0.50, 0.50")
    names = list(pedestrians(bench))[::FOLDS]
    opencv_people(list(pedestrians(bench)))
    bench.report("OpenCV's HOG people detector", "", precision(bench, "out.tsv"), "", "")
    bench.race_table()
    for work, some in (f"detector, {len(names)} pictures", names), ("one picture", names[:1]):
        bench.race(work, f"imgdetect --model model {' '.join(some)} -o out.tsv",
                   {"OpenCV": partial(opencv_people, some)}, 2)
    command = f"imgdetect --model model {large(bench)} -o out.tsv"
    bench.report("24 MP", f"{1000 * bench.once(command).seconds:.0f}",
                 f"{bench.peak_megabytes(command):.0f}", "", "", "", "")


@case
def rcnn(bench: Bench) -> None:
    accuracy_table(bench)
    cross_validate(bench, "rcnn on ResNet-18, masks learnt",
                   f"--method rcnn --network {resnet(18)}", True, "0.75, 0.50")
    names = list(pedestrians(bench))[::2 * FOLDS]
    command = f"imgdetect --model model {' '.join(names)} -o out.tsv"
    bench.table("Work", "Ours, ms a picture", "MB")
    bench.report("rcnn on ResNet-18", f"{1000 * bench.once(command).seconds / len(names):.0f}",
                 f"{bench.peak_megabytes(command):.0f}")
