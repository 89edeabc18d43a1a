"""cloudmesh, cloudfilter and objcompare beside Open3D."""

import time
from importlib import import_module
from functools import partial
from pathlib import Path
from typing import Callable

import numpy as np

from harness import Bench, case


def bunny(bench: Bench) -> str:
    return f"{bench.data}/models/bunny/bunny.ply"


def make_cloud(bench: Bench, name: str, count: int, noise: float, mesh: str = "") -> None:
    """Points of the mesh, or else the bunny, in random order, without normals."""
    bench.shell(f"cloudfilter --sample {count} {mesh or bunny(bench)} | "
                f"objconvert --drop normals >{name}")
    header, body = Path(name).read_bytes().split(b"end_header\n", 1)
    points, random = np.frombuffer(body, "<f4").reshape(-1, 3), np.random.default_rng(1)
    noisy = random.permutation(points + random.normal(0, noise, points.shape))
    Path(name).write_bytes(header + b"end_header\n" + noisy.astype("<f4").tobytes())


def millimetres_off(bench: Bench) -> float:
    return 1000 * float(bench.shell(f"objcompare {bunny(bench)} out.ply").split()[11])


def mesh_with_open3d(depth: int = 8) -> None:
    open3d = import_module("open3d")
    cloud = open3d.io.read_point_cloud("noisy.ply")
    cloud.estimate_normals(open3d.geometry.KDTreeSearchParamKNN(30))
    cloud.orient_normals_consistent_tangent_plane(10)
    mesh, _ = open3d.geometry.TriangleMesh.create_from_point_cloud_poisson(cloud, depth=depth)
    open3d.io.write_triangle_mesh("out.ply", mesh)


def race_slow_peer(bench: Bench, work: str, ours: str, peer: Callable[[], None]) -> None:
    """The peer runs once."""
    mine = bench.medians([ours], 3)[0].seconds
    my_error = millimetres_off(bench)
    theirs = bench.once(peer).seconds
    errors = f"{my_error:.3g} / {millimetres_off(bench):.3g} mm"
    bench.report(work, f"{1000 * mine:.1f}", f"{bench.peak_megabytes(ours):.0f}",
                 f"Open3D {1000 * theirs:.1f}", f"{theirs / mine:.2f}x", "3x", errors)


@case
def poisson(bench: Bench) -> None:
    import_module("open3d")
    make_cloud(bench, "noisy.ply", 200000, 0.00025)
    bench.race_table()
    race_slow_peer(bench, "200,000 noisy points without normals to a mesh",
                   "cloudmesh noisy.ply -o out.ply", mesh_with_open3d)


def clean() -> None:
    open3d = import_module("open3d")
    cloud, _ = open3d.io.read_point_cloud("noisy.ply").remove_statistical_outlier(20, 4)
    open3d.io.write_point_cloud("out.ply", cloud)


def thin(cell: float) -> None:
    open3d = import_module("open3d")
    cloud = open3d.io.read_point_cloud("noisy.ply")
    open3d.io.write_point_cloud("out.ply", cloud.voxel_down_sample(cell))


def compare(samples: int) -> None:
    open3d = import_module("open3d")
    meshes = [open3d.io.read_triangle_mesh(name) for name in ("truth.ply", "mesh.ply")]
    for target, source in meshes, meshes[::-1]:
        scene = open3d.t.geometry.RaycastingScene()
        scene.add_triangles(open3d.t.geometry.TriangleMesh.from_legacy(target))
        points = np.vstack([source.sample_points_uniformly(samples).points, source.vertices])
        scene.compute_distance(open3d.core.Tensor(points.astype(np.float32)))


@case
def clouds(bench: Bench) -> None:
    make_cloud(bench, "noisy.ply", 200000, 0.00025)

    bench.shell(f"cloudmesh noisy.ply -o mesh.ply && objconvert {bunny(bench)} -o truth.ply")
    bench.race_table()
    bench.race("outliers of 200,000 points", "cloudfilter --outliers noisy.ply -o out.ply",
               {"Open3D": clean}, 2)
    bench.race("thinning them", "cloudfilter --thin 0.002 noisy.ply -o out.ply",
               {"Open3D": partial(thin, 0.002)}, 2)
    bench.race("distances between two bunnies", "objcompare truth.ply mesh.ply -o out.tsv",
               {"Open3D": partial(compare, 200000)}, 2)


@case
def cloud_scale(bench: Bench) -> None:
    bench.table("cloudmesh on", "Seconds", "Microseconds a point", "MB", "Error, mm")
    for count in 200000, 2000000:
        make_cloud(bench, "noisy.ply", count, 0.11 / count ** 0.5)
        start = time.perf_counter()
        megabytes = bench.peak_megabytes("cloudmesh noisy.ply -o out.ply")
        seconds = time.perf_counter() - start
        bench.report(f"{count:,} points", f"{seconds:.2f}", f"{1e6 * seconds / count:.1f}",
                     f"{megabytes:.0f}", f"{millimetres_off(bench):.3g}")
