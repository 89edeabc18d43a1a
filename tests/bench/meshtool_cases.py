"""objgen beside scikit-image, objconvert and objxform beside Assimp, campath beside SciPy, and
radiosity beside path tracing."""

import json
from importlib import import_module
from pathlib import Path

import numpy as np

from harness import Array, Bench, case, read

GYROID = "sin(3*x)*cos(3*y) + sin(3*y)*cos(3*z) + sin(3*z)*cos(3*x)"


def gyroid(x: Array, y: Array, z: Array) -> Array:
    field: Array = (np.sin(3 * x) * np.cos(3 * y) + np.sin(3 * y) * np.cos(3 * z)
                    + np.sin(3 * z) * np.cos(3 * x))
    return field


def gyroid_with_skimage(cells: int = 256) -> None:
    steps = np.linspace(-2, 2, cells + 1, dtype=np.float32)
    field = gyroid(steps[:, None, None], steps[None, :, None], steps[None, None, :])
    points, triangles, _, _ = import_module("skimage.measure").marching_cubes(field, 0)
    faces = np.zeros(len(triangles), dtype=[("count", "u1"), ("corners", "<i4", 3)])
    faces["count"], faces["corners"] = 3, triangles
    header = (f"ply\nformat binary_little_endian 1.0\nelement vertex {len(points)}\n"
              "property float x\nproperty float y\nproperty float z\n"
              f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n")
    Path("out.ply").write_bytes(header.encode() + (points * (4 / cells) - 2).astype("<f4").tobytes()
                                + faces.tobytes())


def gyroid_error() -> float:
    """The mean size of the formula at the vertices."""
    header, body = Path("out.ply").read_bytes().split(b"end_header\n", 1)
    count = int(header.split(b"element vertex ")[1].split()[0])
    points = np.frombuffer(body, "<f4", 3 * count).reshape(-1, 3).astype(float)
    return float(np.abs(gyroid(*points.T)).mean())


def path_with_scipy(count: int = 10000) -> None:
    from scipy.interpolate import CubicSpline
    from scipy.spatial.transform import Rotation, RotationSpline
    keys = [json.loads(line) for line in Path("keys.json").read_text().splitlines()]
    turns = np.array([key["R"] for key in keys])
    eyes = -np.einsum("kji,kj->ki", turns, np.array([key["t"] for key in keys]))
    knots, times = np.arange(len(keys)), np.linspace(0, len(keys) - 1, count)
    rotations = RotationSpline(knots, Rotation.from_matrix(turns))(times).as_matrix()
    shifts = -np.einsum("kij,kj->ki", rotations, CubicSpline(knots, eyes)(times))
    Path("out.json").write_text("".join(
        json.dumps(keys[0] | {"R": rotation, "t": shift}) + "\n"
        for rotation, shift in zip(rotations.tolist(), shifts.tolist())))


@case
def meshtools(bench: Bench) -> None:
    bench.shell(f"objxform --subdivide 1 {bench.data}/models/bunny/bunny.ply -o fine.ply")
    bench.shell("objconvert fine.ply -o fine.obj && assimp export fine.ply fine.glb >log")
    bench.shell("campath --orbit 12 -o keys.json")
    bench.race_table()
    bench.race("objgen implicit, 256^3 cells",
               f"objgen implicit -n 256 --open '{GYROID}' -o out.ply",
               {"scikit-image": gyroid_with_skimage}, 2, gyroid_error)
    for source, result in ("ply", "obj"), ("obj", "ply"), ("glb", "stl"):
        flag = result if result == "obj" else result + "b"
        bench.race(f"objconvert {source} to {result}, 278 k triangles",
                   f"objconvert -q fine.{source} -o out.{result}",
                   {"Assimp": f"assimp export fine.{source} out.{result} -f{flag} >log"}, 2)
    bench.race("objxform, turn 278 k triangles", "objxform --rotate x,30 fine.ply -o out.ply",
               {"Assimp": "assimp export fine.ply out.ply -fplyb -rx=30 -ptv >log"}, 2)
    bench.race("campath, 10000 cameras on a spline", "campath -c keys.json -n 10000 -o out.json",
               {"SciPy": path_with_scipy}, 2)


@case
def radiosity_box(bench: Bench) -> None:
    box = f"{bench.data}/models/cornell-box/cornell-box.obj"
    view = "--camera view.json --filter box"
    bench.shell("campath --eye 0,1,3.4 --target 0,1,0 --fov 42 --size 480x480 -o view.json")
    bench.shell(f"raytrace {view} --size 120x120 --samples 512 --bounces 30 {box} -o truth.pfm")
    truth = np.minimum(read("truth.pfm"), 1)

    def error() -> float:
        """On blocks of 4x4 pixels, which hides three quarters of a path tracer's noise."""
        blocks = np.minimum(read("out.pfm").reshape(120, 4, 120, 4, 3).mean(axis=(1, 3)), 1)
        return float(np.abs(blocks - truth).mean() / truth.mean())

    bench.race_table()
    bench.race("Cornell box, solved and drawn at 480x480",
               f"radiosity {box} | objrender {view} -o out.pfm",
               {"raytrace": f"raytrace {view} --samples 64 --bounces 30 {box} -o out.pfm"},
               1, error)
