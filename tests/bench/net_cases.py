"""Running networks: published ResNets, the matrix product under them, and layers as descriptors."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from harness import THREADS, Array, Bench, case, read
from pictures import photo, variant
from sift_cases import corner_error
from weights import resnet

MEAN, STD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


def timm_resnet(depth: int) -> Any:
    import timm
    from safetensors.torch import load_file
    network = timm.create_model(f"resnet{depth}").eval().requires_grad_(False)
    network.load_state_dict(load_file(resnet(depth)))
    return network


def onnx_file(depth: int) -> str:
    import torch
    name = f"resnet{depth}.onnx"
    if not Path(name).exists():
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            torch.onnx.export(timm_resnet(depth), (torch.zeros(1, 3, 224, 224),), name,
                              input_names=["input"], dynamo=False)
    return name


def onnx_session(path: str, threads: int = THREADS, save_as: str = "") -> Any:
    import onnxruntime
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.optimized_model_filepath = save_as
    options.log_severity_level = 3  # a saved graph suits only this machine, and it says so
    if path.startswith("optimized"):
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(path, options)


def normalized(rgb: Array) -> Array:
    return np.ascontiguousarray(((rgb / np.float32(255) - MEAN) / STD).transpose(2, 0, 1)[None])


def onnx_label(session: Any, bgr: Array) -> int:
    """With OpenCV's quick resizing, which is rougher than timm's."""
    side = round(min(bgr.shape[:2]) * 224 / 235)
    top, left = (bgr.shape[0] - side) // 2, (bgr.shape[1] - side) // 2
    middle = cv2.resize(bgr[top:top + side, left:left + side], (224, 224))
    return int(session.run(None, {"input": normalized(middle[..., ::-1])})[0].argmax())


def onnx_one_photo(model: str, picture: str) -> int:
    return onnx_label(onnx_session(model), read(picture))


def onnx_frames(session: Any, pictures: list[str], at_once: int) -> list[int]:
    with ThreadPoolExecutor(at_once) as pool:
        return list(pool.map(lambda name: onnx_label(session, read(name)), pictures))


def race_resnet(bench: Bench, depth: int, frames: int) -> None:
    """The peer may also load a graph that it has optimised before, and take a frame a thread."""
    picture, model = photo(bench, 768, 512), onnx_file(depth)
    ours = f"imgclassify --model {resnet(depth)} -o out.tsv"
    sources = sorted(bench.data.glob("video/kitchen/frame*.jpg"))[:frames]
    pictures = [variant(bench, f"'{path}'", "", f"{path.stem}.ppm") for path in sources]
    bench.shell(f"cat {' '.join(pictures)} >frames.ppm")
    optimized = f"optimized{depth}.onnx"
    shared, single = onnx_session(model, save_as=optimized), onnx_session(model, 1)
    bench.race_table()
    bench.race(f"ResNet-{depth}, one photo, from loading the weights", f"{ours} {picture}",
               {"ONNX Runtime": partial(onnx_one_photo, model, picture),
                "ONNX Runtime, saved graph": partial(onnx_one_photo, optimized, picture)}, 2)
    bench.race(f"ResNet-{depth}, {frames} frames of 640x480, the peer already loaded",
               f"{ours} frames.ppm",
               {"ONNX Runtime": partial(onnx_frames, shared, pictures, 1),
                "ONNX Runtime, a frame a thread": partial(onnx_frames, single, pictures, THREADS)},
               1)


@case
def resnet18(bench: Bench) -> None:
    race_resnet(bench, 18, 98)


@case
def resnet50(bench: Bench) -> None:
    race_resnet(bench, 50, 40)


@case
def resnet_outputs(bench: Bench) -> None:
    import timm
    import torch
    from PIL import Image
    prepare = timm.data.create_transform(224, interpolation="bicubic", crop_pct=0.95)
    photos = sorted(bench.data.glob("denoising/kodak-*/clean.png"))
    crops = [variant(bench, f"<(imgcrop --region 224x224+140+140 '{path}')", "", f"crop{n}.ppm")
             for n, path in enumerate(photos)]
    bench.table("Largest difference from PyTorch, 4 photos", "Logits, from the same input",
                "Target", "Probabilities, after each side's own resizing")
    for depth in 18, 50:
        network = timm_resnet(depth)

        def ours(options: str, paths: list[str]) -> Array:
            command = f"imgclassify --model {resnet(depth)} {options} -o out.npy"
            return np.array([(bench.shell(f"{command} '{path}'"), np.load("out.npy").ravel())[1]
                             for path in paths])

        logits = network(torch.cat([torch.from_numpy(normalized(read(name)[..., ::-1]))
                                    for name in crops]))
        scores = network(torch.stack([prepare(Image.open(path)) for path in photos])).softmax(1)
        bench.report(f"ResNet-{depth}",
                     f"{np.abs(ours('--layer fc', crops) - logits.numpy()).max():.1e}", "1e-3",
                     f"{np.abs(ours('', list(map(str, photos))) - scores.numpy()).max():.1e}")


def blas_chain(first: Array, weights: list[Array], frames: int) -> None:
    for _ in range(frames):
        values = first
        for matrix in weights:
            values = values @ matrix.T


@case
def matrix_product(bench: Bench) -> None:
    """A chain of 1x1 convolutions is a chain of matrix products, with a row for each pixel."""
    from safetensors.numpy import save_file
    random, depth = np.random.default_rng(1), 8
    bench.race_table()
    for side, channels, frames in (56, 64, 200), (14, 256, 200), (7, 1024, 50), (32, 1024, 6):
        weights = [np.linalg.qr(random.normal(size=(channels, channels)))[0].astype(np.float32)
                   for _ in range(depth)]
        tensors = {f"conv{n}.weight": np.ascontiguousarray(matrix)[..., None, None]
                   for n, matrix in enumerate([weights[0][:, :1], *weights], 1)}
        layers = f"conv outputs={channels} size=1 bias=no\n" * (depth + 1)
        save_file(tensors, "chain.safetensors", {
            "lightpipe": "1", "kind": "cnn",
            "architecture": f"input size={side} channels=1\n{layers}avgpool\n"})
        Path("chain.pgm").write_bytes(
            (f"P5\n{side} {side}\n255\n".encode() + random.bytes(side * side)) * frames)
        first = random.normal(size=(side * side, channels)).astype(np.float32)
        bench.race(f"{depth * frames} products, {side * side}x{channels} by {channels}x{channels}",
                   "imgclassify --model chain.safetensors --features chain.pgm -o out.npy",
                   {"OpenBLAS sgemm": partial(blas_chain, first, weights, frames)}, 1)


@case
def net_match(bench: Bench) -> None:
    """The surrogate model is trained on other photos than those that are matched."""
    bench.shell(f"imglearn -q --method surrogate '{bench.data}'/segmentation/*/image.jpg -o own")
    bench.table("imgmatch on 1500 points, images 1 to 3 and 5", "ms a pair", "Right matches",
                "Of all matches", "Corner error")
    for name, options in (("SIFT", ""), ("ResNet-18, layer2", f"--model {resnet(18)}"),
                          ("surrogate", "--model own")):
        rows = []
        for folder, view in product(sorted(bench.data.glob("features/*")), (3, 5)):
            first, second = (variant(bench, f"'{folder}/img{n}.png'", "", f"{folder.name}{n}.pnm")
                             for n in (1, view))
            truth = np.loadtxt(folder / f"H1to{view}.txt")
            timing = bench.once(f"imgmatch {options} --points 1500 {first} {second} -o out.tsv")
            pairs = np.loadtxt("out.tsv", skiprows=1, usecols=range(1, 5), ndmin=2)
            misses = cv2.perspectiveTransform(pairs[None, :, :2], truth)[0] - pairs[:, 2:]
            bench.shell("keyfit out.tsv >out.json 2>out.log || (($? == 3))")
            rows.append([timing.seconds, np.sum(np.hypot(*misses.T) < 3), len(pairs),
                         corner_error(first, truth)])
        seconds, right, matches, error = np.mean(rows, axis=0)
        bench.report(name, f"{1000 * seconds:.0f}", f"{right:.0f}", f"{right / matches:.1%}",
                     f"{error:.2f}")
