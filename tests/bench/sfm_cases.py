"""imgsfm and imgmvs."""

import csv
import json
import tempfile
from pathlib import Path
from typing import Any, Iterator

import cv2
import numpy as np

from harness import THREADS, Array, Bench, case

Centers = dict[Any, Array]


def read_cameras(path: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def found_centers(path: str) -> Centers:
    """By file name, or else by place in the stream."""
    return {Path(c["name"]).name if "name" in c else c.get("frame", i): -np.array(c["t"]) @ c["R"]
            for i, c in enumerate(read_cameras(path))}


def true_centers(folder: Path) -> Centers:
    rows = [line.split() for line in (folder / "cameras.txt").read_text().splitlines()]
    return {row[0]: -np.array(row[19:], float) @ np.array(row[10:19], float).reshape(3, 3)
            for row in rows if len(row) == 22}


def center_misses(found: Centers, truth: Centers) -> Array:
    """After the best similarity."""
    a, b = (np.array([centers[key] for key in found]) for centers in (found, truth))
    a, b = a - a.mean(axis=0), b - b.mean(axis=0)
    u, s, v = np.linalg.svd(b.T @ a)
    signs = np.array([1, 1, np.linalg.det(u @ v)])
    return np.linalg.norm(s @ signs / (a * a).sum() * a @ (u * signs @ v).T - b, axis=1)


def rms(values: Array) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def colmap(folder: Path, centers: Centers, matcher: str = "match_exhaustive") -> None:
    import pycolmap
    pycolmap.logging.minloglevel = 2
    with tempfile.TemporaryDirectory(dir=".") as work:
        database = f"{work}/database.db"
        pycolmap.extract_features(
            database, folder, sorted(path.name for path in folder.glob("*.png")),
            pycolmap.CameraMode.SINGLE,
            extraction_options=pycolmap.FeatureExtractionOptions(num_threads=THREADS))
        getattr(pycolmap, matcher)(database, pycolmap.FeatureMatchingOptions(num_threads=THREADS))
        models = pycolmap.incremental_mapping(
            database, folder, work, pycolmap.IncrementalPipelineOptions(num_threads=THREADS))
    model = max(models.values(), key=lambda found: int(found.num_reg_images()))
    centers.update({image.name: image.projection_center() for image in model.images.values()})


@case
def sfm_colmap(bench: Bench) -> None:
    """COLMAP runs once, with one camera for all views and otherwise its defaults."""
    folder = bench.data / "multiview/fountain"
    truth = true_centers(folder)
    theirs: Centers = {}
    command = f"imgsfm {folder}/view*.png -o out.json"
    peer = bench.once(lambda: colmap(folder, theirs)).seconds
    ours = bench.medians([command], 3)[0].seconds
    found = found_centers("out.json")
    bench.table("Work", "Ours, s", "COLMAP, s", "Ratio", "Target", "Placed, ours / peer",
                "Mean centre error, mm, ours / peer")
    bench.report("imgsfm fountain, intrinsics unknown", f"{ours:.2f}", f"{peer:.1f}",
                 f"{peer / ours:.1f}x", "5x", f"{len(found)} / {len(theirs)} of {len(truth)}",
                 " / ".join(f"{1000 * center_misses(centers, truth).mean():.1f}"
                            for centers in (found, theirs)))


def report_run(bench: Bench, work: str, arguments: str, truth: Centers,
               unit: float) -> tuple[float, float]:
    seconds = bench.once(f"imgsfm {arguments} -o out.json").seconds
    found = found_centers("out.json")
    miss = unit * rms(center_misses(found, truth))
    bench.report(work, f"{seconds:.2f}", f"{len(found)} of {len(truth)}", f"{miss:.3g}")
    return seconds, miss


@case
def sfm_kitchen(bench: Bench) -> None:
    kitchen, temple = bench.data / "video/kitchen", bench.data / "multiview/temple"
    bench.table("Work", "Seconds", "Placed", "Centre error, mm RMS")
    for options in "", " --no-loops":
        report_run(bench, f"imgsfm kitchen{options}", f"{kitchen}/frame*.jpg{options}",
                   true_centers(kitchen), 1000)
    report_run(bench, "imgsfm temple", f"{temple}/view*.png", true_centers(temple), 1000)


STEP = 0.25  # between the views of a rendered loop; the wall is 8 steps away


def blotches(width: int, height: int, sizes: list[int], seed: int) -> Array:
    random = np.random.default_rng(seed)
    return sum(cv2.resize(random.normal(size=(height // size + 2, width // size + 2)),
                          (width, height), interpolation=cv2.INTER_CUBIC)
               for size in sizes) / np.sqrt(len(sizes))


def write_wall(radius: float) -> None:
    """A rough ring whose texture nowhere repeats."""
    length = 2 * np.pi * radius
    texture = 128 + 40 * blotches(int(100 * length), 400, [4, 9, 20], 1)
    cv2.imwrite("wall.png", texture.clip(0, 255).astype(np.uint8))
    columns, rows = int(6 * length), 25
    u, v = np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows))
    reach = radius + 0.2 * blotches(columns, rows, [4], 2)
    reach[:, -1] = reach[:, 0]
    places = np.stack([reach * np.cos(2 * np.pi * u), 4 * v - 2, reach * np.sin(2 * np.pi * u)], 2)
    lines = ["mtllib wall.mtl", "usemtl wall"]
    lines += [f"v {x:.5f} {y:.5f} {z:.5f}" for x, y, z in places.reshape(-1, 3)]
    lines += [f"vt {a:.7f} {b:.7f}" for a, b in zip(u.ravel(), v.ravel())]
    lines += ["f " + " ".join(f"{i + k}/{i + k}" for k in (0, 1, columns + 1, columns))
              for i in range(1, columns * (rows - 1)) if i % columns]
    Path("wall.obj").write_text("\n".join(lines) + "\n")
    Path("wall.mtl").write_text("newmtl wall\nKd 1 1 1\nmap_Kd wall.png\n")


def render_loop(bench: Bench, count: int) -> Centers:
    """Once round, looking outwards and swaying. More views make a longer loop, not a denser one."""
    radius = count * STEP / (2 * np.pi)
    write_wall(radius + 8 * STEP)
    with open("loop.json", "w") as cameras:
        for i in range(count):
            angle = 2 * np.pi * i / count
            eye = np.array([radius * np.cos(angle), 0.2 * np.sin(0.4 * i), radius * np.sin(angle)])
            heading = angle + 0.1 * np.sin(0.3 * i)
            ahead = np.array([np.cos(heading), 0.1 * np.sin(0.5 * i), np.sin(heading)])
            right = np.cross(ahead, [0, 1, 0])
            turn = np.array([right, np.cross(ahead, right), ahead])
            turn /= np.linalg.norm(turn, axis=1, keepdims=True)
            print(json.dumps({"width": 320, "height": 240,
                              "K": [[280, 0, 159.5], [0, 280, 119.5], [0, 0, 1]],
                              "R": turn.tolist(), "t": (-turn @ eye).tolist()}), file=cameras)
    bench.shell("objrender --unlit --camera loop.json wall.obj | imgconvert --channels gray | "
                "imgnoise --sigma 4/255 >loop.pgm")
    return found_centers("loop.json")


@case
def sfm_loop(bench: Bench) -> None:
    bench.table("Work", "Seconds", "Placed", "Centre error, steps RMS")
    short, _ = report_run(bench, "imgsfm rendered loop of 50", "loop.pgm", render_loop(bench, 50),
                          1 / STEP)
    truth = render_loop(bench, 500)
    long, closed = report_run(bench, "imgsfm rendered loop of 500", "loop.pgm", truth, 1 / STEP)
    _, drift = report_run(bench, "the same, --no-loops", "--no-loops loop.pgm", truth, 1 / STEP)
    bench.table("Work", "Ratio", "Target")
    bench.report("time of 500 views to that of 50", f"{long / short:.1f}", "20 at most")
    bench.report("error with loop closing to that without", f"{closed / drift:.3f}", "0.2 at most")


def depth_maps(path: str) -> Iterator[Array]:
    with open(path, "rb") as file:
        while file.readline():
            width, height = map(int, file.readline().split())
            file.readline()
            yield np.fromfile(file, "<f4", width * height).reshape(height, width)[::-1]


@case
def mvs(bench: Bench) -> None:
    """Each sighting of a sparse point is checked; one at a pixel without a depth is a miss."""
    bench.table("Work", "Seconds a view", "MB", "Pixels filled",
                "Sparse sightings within 1%", "Of those filled")
    for name in "fountain", "temple":
        bench.shell(f"imgsfm {bench.data}/multiview/{name}/view*.png --tracks seen.tsv >views.json")
        seconds = bench.once("time -f %M -o peak imgmvs views.json -d out.pfm -o out.ply").seconds
        with open("seen.tsv") as table:
            seen = list(csv.DictReader(table, delimiter="\t"))
        maps = dict(zip((c["name"] for c in read_cameras("views.json")), depth_maps("out.pfm")))
        misses = np.abs([maps[s["image"]][round(float(s["y"])), round(float(s["x"]))]
                         / float(s["depth"]) - 1 for s in seen])
        bench.report(f"imgmvs {name}", f"{seconds / len(maps):.2f}",
                     f"{int(Path('peak').read_text()) / 1024:.0f}",
                     f"{np.isfinite(list(maps.values())).mean():.1%}",
                     f"{np.mean(misses < 0.01):.1%}",
                     f"{np.mean(misses[np.isfinite(misses)] < 0.01):.1%}")
