"""imglearn's networks: --method cnn beside PyTorch, and the descriptors of --method surrogate."""

import time
from pathlib import Path

import cv2
import numpy as np

from fashion import fashion_accuracy, fashion_arrays, fashion_files
from harness import THREADS, Array, Bench, Timing, case
from track_cases import table


def pytorch_fashion() -> tuple[Timing, float]:
    """Two convolution layers for 3 epochs: the time of training, and the accuracy."""
    import torch
    from torch import nn

    def inputs(pictures: Array) -> Array:
        return torch.from_numpy(pictures[:, None].astype(np.float32) / 90 - 0.81)

    torch.manual_seed(0)
    torch.set_num_threads(THREADS)
    pictures, classes = fashion_arrays("train")
    start, cpu_start, epochs, batch = time.perf_counter(), time.process_time(), 3, 128
    x, y = inputs(pictures), torch.from_numpy(classes.astype(np.int64))
    net: Array = nn.Sequential(
        nn.Conv2d(1, 32, 3, padding=1), nn.BatchNorm2d(32), nn.ReLU(True), nn.MaxPool2d(2),
        nn.Conv2d(32, 64, 3, padding=1), nn.BatchNorm2d(64), nn.ReLU(True), nn.MaxPool2d(2),
        nn.Flatten(), nn.Linear(64 * 7 * 7, 128), nn.ReLU(True), nn.Linear(128, 10))
    net = net.to(memory_format=torch.channels_last)
    optimizer = torch.optim.Adam(net.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, epochs * -(-len(y) // batch))
    for _ in range(epochs):
        for chosen in torch.randperm(len(y)).split(batch):
            optimizer.zero_grad()
            loss: Array = nn.functional.cross_entropy(net(x[chosen]), y[chosen])
            loss.backward()
            optimizer.step()
            schedule.step()
    timing = Timing(time.perf_counter() - start, time.process_time() - cpu_start)
    pictures, classes = fashion_arrays("test")
    with torch.no_grad():
        found = torch.cat([net.eval()(part).argmax(1) for part in inputs(pictures).split(500)])
    return timing, float(np.mean(found.numpy() == classes))


def our_fashion(bench: Bench) -> tuple[Timing, float]:
    fashion_files(bench.folder)
    timing = bench.once("imglearn -q --labels train.txt train.pgm -o out.model")
    return timing, fashion_accuracy(bench.shell("imgclassify --model out.model test.pgm"))


def both_times(timing: Timing) -> str:
    return f"{timing.seconds:.1f} ({timing.cpu_seconds:.0f})"


@case
def cnn(bench: Bench) -> None:
    timing, accuracy = our_fashion(bench)
    bench.table("Work", "Ours, s (processor)", "Accuracy")
    bench.report("default network, Fashion-MNIST", both_times(timing), f"{accuracy:.2%}")


@case
def cnn_pytorch(bench: Bench) -> None:
    """One run of each, since they take a minute."""
    (mine, my_accuracy), (theirs, their_accuracy) = our_fashion(bench), pytorch_fashion()
    bench.table("Work", "Ours, s (processor)", "PyTorch", "Ratio", "Target",
                "Accuracy, ours / peer")
    bench.report("default network, Fashion-MNIST", both_times(mine), both_times(theirs),
                 f"{theirs.seconds / mine.seconds:.2f}x", "2x",
                 f"{my_accuracy:.2%} / {their_accuracy:.2%}")


def paired_points(bench: Bench, folder: Path, view: int) -> tuple[Array, Array]:
    """SIFT points of image 1 and of another, in rows that the true homography pairs."""
    first, second = (table(bench, f"imgsift '{folder}/img{n}.png'", "x y scale angle")
                     for n in (1, view))
    truth = np.loadtxt(folder / f"H1to{view}.txt")
    turn = np.radians(first[:, 3])
    rims = first[:, :2] + first[:, 2:3] * np.stack([np.cos(turn), -np.sin(turn)], 1)
    there, rims = (cv2.perspectiveTransform(p[None], truth)[0] for p in (first[:, :2], rims))
    pairs = []
    for i, (centre, rim) in enumerate(zip(there, rims)):
        near = np.flatnonzero(np.hypot(*(second[:, :2] - centre).T) < 2.5)
        theirs = second[near, 2] * np.exp(-1j * np.radians(second[near, 3]))
        pairs += [(i, k) for k in near[np.abs(np.log(theirs / complex(*rim - centre))) < 0.5][:1]]
    chosen = np.array(pairs)[::len(pairs) // 1000 + 1]
    return first[chosen[:, 0]], second[chosen[:, 1]]


def matched_share(bench: Bench, descriptor: str, paths: list[Path], points: list[Array]) -> float:
    described = []
    for path, rows in zip(paths, points):
        np.savetxt("points.tsv", rows, header="x y scale angle", comments="")
        described.append(table(bench, f"imgdescribe {descriptor} -p points.tsv '{path}'", "d"))
    found = [match.trainIdx for match in cv2.BFMatcher().match(*described)]
    return float(np.mean(np.hypot(*(points[1][found] - points[1])[:, :2].T) < 2.5))


def compare_descriptors(bench: Bench, descriptors: dict[str, str]) -> None:
    bench.table("Points whose nearest descriptor is right", *descriptors)
    rows = []
    for folder in sorted(bench.data.glob("features/*")):
        view = 3 if folder.name == "graf" else 5
        paths = [folder / "img1.png", folder / f"img{view}.png"]
        points = list(paired_points(bench, folder, view))
        rows.append([matched_share(bench, kind, paths, points) for kind in descriptors.values()])
        bench.report(f"{folder.name}, 1 to {view}", *(f"{share:.1%}" for share in rows[-1]))
    bench.report("mean", *(f"{share:.1%}" for share in np.mean(rows, axis=0)))


@case
def surrogate(bench: Bench) -> None:
    """Trained on other photos than those that are matched."""
    learn = f"imglearn -q --method surrogate '{bench.data}'/segmentation/*/image.jpg"
    bench.shell(f"{learn} --epochs 1 --rate 1e-9 -o untrained.model")
    seconds = bench.once(f"{learn} -o learned.model").seconds
    compare_descriptors(bench, {f"surrogate, {seconds:.0f} s": "--model learned.model",
                                "untrained": "--model untrained.model",
                                "patch": "-d patch", "SIFT": "-d sift"})
