"""The survey's rows for learning, classifying, boxes and locating."""

from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np

from box_cases import (corner_errors, opencv_locate, outline, pycocotools_figures,
                       selective_search, write_random_coco)
from fashion import SIDE, fashion_arrays
from harness import Array, Bench, read
from learn_cases import levels
from net_cases import onnx_file, onnx_label, onnx_session
from raw_frames import frames_of
from survey import Trial, filter_row, row
from survey_inputs import FRAME, THUMBNAIL, clip, color, scaled
from weights import resnet

garments = cache(partial(fashion_arrays, "train"))


def lessons(count: int, name: str = "lessons", skip: int = 0) -> tuple[Array, Array]:
    """The last of Fashion-MNIST's training pictures, mirrored, as NAME.pgm and NAME.txt."""
    pictures, classes = (values[::-1][skip:skip + count] for values in garments())
    pictures = pictures[..., ::-1]
    Path(f"{name}.pgm").write_bytes(b"".join(
        b"P5\n%d %d\n255\n" % (SIDE, SIDE) + picture.tobytes() for picture in pictures))
    np.savetxt(f"{name}.txt", classes, "%d")
    return pictures, classes


LEARN = "imglearn -q --validation 0 --labels lessons.txt lessons.pgm"


@row("imglearn svm on pixels, 600 pictures")
def svm(bench: Bench, scale: int) -> Trial:
    from sklearn.svm import LinearSVC
    pictures, classes = lessons(600 * scale)
    return Trial(f"{LEARN} -m svm --features pixels -c 0.01 -o out.model", {
        "LIBLINEAR": lambda: LinearSVC(C=0.01, dual=True, tol=0.1).fit(levels(pictures), classes)})


@row("imglearn cnn, 400 pictures")
def network(bench: Bench, scale: int) -> Trial:
    lessons(400 * scale)
    return Trial(f"{LEARN} -m cnn --epochs 2 -o out.model")


@row("imgclassify by 5,000 neighbours, 500 pictures")
def neighbors(bench: Bench, scale: int) -> Trial:
    from sklearn.neighbors import KNeighborsClassifier

    def peer() -> None:
        np.savetxt("out.tsv", np.c_[truth, model.predict(levels(unseen))], "%d", header="label")

    (pictures, classes), (unseen, truth) = lessons(5000), lessons(500 * scale, "unseen", 5000)
    bench.shell(f"{LEARN} -m knn --features pixels -o neighbors.model")
    model = KNeighborsClassifier(weights="distance").fit(levels(pictures), classes)
    return Trial("imgclassify --model neighbors.model unseen.pgm -o out.tsv",
                 {"scikit-learn": peer},
                 lambda: float(np.mean(np.loadtxt("out.tsv", skiprows=1, usecols=1) != truth)))


@row("imgclassify by ResNet-18, 2 frames")
def published_network(bench: Bench, scale: int) -> Trial:
    def peer() -> object:
        session = onnx_session(model)
        return [onnx_label(session, frame[..., ::-1]) for frame in frames_of(video)]

    video, model = clip(2, bench, scale), onnx_file(18)
    return Trial(f"imgclassify --model {resnet(18)} {video} -o out.tsv", {"ONNX Runtime": peer})


@row("imgpropose, 0.015 MP")
def proposals(bench: Bench, scale: int) -> Trial:
    picture = color((151, 99), bench, scale)
    return Trial(f"imgpropose {picture} -o out.tsv",
                 {"selective search": partial(selective_search, [picture])})


filter_row("imgpropose, 0.3 MP", partial(color, FRAME), "imgpropose {} -o out.tsv")


@row("boxeval, 30 images of 50 results")
def evaluation(bench: Bench, scale: int) -> Trial:
    write_random_coco(30 * scale, 11, 50, 4)
    return Trial("boxeval truth.json results.json -o out.tsv", {"pycocotools": pycocotools_figures})


@row("imglocate in 0.3 MP")
def locating(bench: Bench, scale: int) -> Trial:
    scene, (width, height) = color(FRAME, bench, scale), scaled(FRAME, scale)
    truth = np.array([[0.9, -0.3, width / 2 - 90], [0.3, 0.9, height / 2 - 130], [0, 0, 1]])
    cv2.imwrite("thing.ppm", cv2.warpPerspective(read(scene), truth, THUMBNAIL,
                                                 flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP))
    return Trial(f"imglocate thing.ppm {scene} -o out.tsv",
                 {"OpenCV": partial(opencv_locate, "thing.ppm", scene)},
                 lambda: min(corner_errors(outline(*THUMBNAIL, truth)), default=np.inf))
