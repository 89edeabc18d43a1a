"""imglearn and imgclassify: classifiers on features, and per-pixel classifiers."""

import time
from pathlib import Path
from typing import Any, Callable

import numpy as np

from fashion import SIDE, fashion_accuracy, fashion_arrays, fashion_files
from harness import THREADS, Array, Bench, case, read
from weights import resnet

FOLDS = 3


def skimage_hog(pictures: Array) -> Array:
    from joblib import Parallel, delayed
    from skimage.feature import hog

    def some(part: Array) -> Array:
        return np.array([hog(p, pixels_per_cell=(4, 4), cells_per_block=(2, 2)) for p in part],
                        np.float32)

    return np.vstack(Parallel(THREADS)(delayed(some)(p) for p in np.array_split(pictures, 20)))


def levels(pictures: Array) -> Array:
    return pictures.reshape(len(pictures), -1).astype(np.float32) / 255


def fashion_row(bench: Bench, work: str, options: str, count: int, peer: str,
                features: Callable[[Array], Array] | None, model: Any, target: int) -> None:
    """Training on the first `count` pictures and labelling the 10,000 others, timed once."""
    fashion_files(bench.folder)
    frame = len(f"P5\n{SIDE} {SIDE}\n255\n") + SIDE * SIDE
    bench.shell(f"head -c {count * frame} train.pgm >some.pgm; head -{count} train.txt >some.txt")
    ours = bench.once(f"imglearn {options} --validation 0 --labels some.txt some.pgm -o model && "
                      "imgclassify --model model test.pgm -o out.tsv").seconds
    accuracy = f"{100 * fashion_accuracy(Path('out.tsv').read_text()):.1f}"
    if not features:
        bench.report(work, f"{ours:.2f}", "", "", "", accuracy)
        return
    (pictures, classes), (unseen, truth) = fashion_arrays("train"), fashion_arrays("test")
    start = time.perf_counter()
    found = model.fit(features(pictures[:count]), classes[:count]).predict(features(unseen))
    theirs = time.perf_counter() - start
    bench.report(work, f"{ours:.2f}", f"{peer} {theirs:.1f}", f"{theirs / ours:.1f}x", f"{target}x",
                 f"{accuracy} / {100 * np.mean(found == truth):.1f}")


def fashion_table(bench: Bench) -> None:
    bench.table("Work", "Ours, s", "Peer, s", "Ratio", "Target", "Accuracy %, ours / peer")


@case
def classifiers(bench: Bench) -> None:
    from sklearn.linear_model import LogisticRegression
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.svm import LinearSVC
    fashion_table(bench)
    fashion_row(bench, "HOG + SVM, 60,000", "-m svm --features hog", 60000, "", None, None, 0)
    fashion_row(bench, "pixels + SVM, cost 0.01, 10,000", "-m svm --features pixels -c 0.01", 10000,
                "LIBLINEAR", levels, LinearSVC(C=0.01, dual=True, tol=0.1), 2)
    fashion_row(bench, "pixels + logistic, cost 0.1, 10,000",
                "-m logistic --features pixels -c 0.1", 10000, "scikit-learn", levels,
                LogisticRegression(C=0.1, tol=1e-3, max_iter=500), 2)
    fashion_row(bench, "pixels + 5 neighbours, 20,000", "-m knn --features pixels", 20000,
                "scikit-learn", levels, KNeighborsClassifier(weights="distance"), 2)


@case
def hog_svm_peer(bench: Bench) -> None:
    from sklearn.svm import LinearSVC
    fashion_table(bench)
    fashion_row(bench, "HOG + SVM, 60,000", "-m svm --features hog", 60000,
                "scikit-image + scikit-learn", skimage_hog, LinearSVC(C=0.1, dual=True, tol=0.1), 5)


def person_row(bench: Bench, work: str, options: str, target: str) -> None:
    photos = sorted((bench.data / "detection").glob("*/image.png"))
    both, either, seconds = np.zeros(2), np.zeros(2), np.zeros(2)
    for fold in range(FOLDS):
        unseen = photos[fold::FOLDS]
        known = [photo for photo in photos if photo not in unseen]
        masks = " ".join(str(photo.with_name("mask.png")) for photo in known)
        seconds[0] += bench.once(f"imglearn {' '.join(map(str, known))} --masks {masks} "
                                 f"--foreground --validation 0 {options} -o model").seconds
        seconds[1] += bench.once(f"imgclassify --model model {' '.join(map(str, unseen))} "
                                 "-o scores%d.npy").seconds
        for number, photo in enumerate(unseen):
            bench.shell(f"imgseg --method semantic --scores scores{number}.npy {photo} -o out.pgm")
            truth = read(str(photo.with_name("mask.png"))) > 0
            found = np.array([np.load(f"scores{number}.npy").argmax(2), read("out.pgm")]) > 0
            both += (found & truth).sum((1, 2))
            either += (found | truth).sum((1, 2))
    overlap = both / either
    bench.report(work, f"{seconds[0] / FOLDS:.1f}", f"{1000 * seconds[1] / len(photos):.0f}",
                 f"{overlap[0]:.3f}", f"{overlap[1]:.3f}", target)


def person_table(bench: Bench) -> None:
    bench.table("Person masks, cross-validated", "Training, s", "A picture, ms", "Overlap",
                "After imgseg", "Target")


@case
def person_masks(bench: Bench) -> None:
    person_table(bench)
    person_row(bench, "on ResNet-18", f"--network {resnet(18)}", "0.7")


@case
def person_masks_untaught(bench: Bench) -> None:
    person_table(bench)
    person_row(bench, "a new network", "", "")
