"""The survey's inputs, at scale 1 or 10. They come from photos and models that the other cases do
not time, in odd sizes, and are as detailed when large as when small."""

from functools import cache, partial
from pathlib import Path
from typing import Callable

import cv2
import numpy as np

from harness import Array, Bench, read
from pictures import made
from segment_cases import discs, photographed

Size = tuple[int, int]
PHOTO, FRAME, THUMBNAIL = (1733, 1153), (673, 449), (301, 199)  # 2, 0.3 and 0.06 MP
TILE = 251


def scaled(size: Size, scale: int) -> Size:
    return int(size[0] * scale ** 0.5) | 1, int(size[1] * scale ** 0.5) | 1


def cached(name: str, make: Callable[[], Array]) -> str:
    if not Path(name).exists():
        cv2.imwrite(name, make())
    return name


@cache
def street_photos(data: Path) -> list[Array]:
    photos = (cv2.imread(str(path)) for path in sorted(data.glob("detection/*/image.png")))
    return [photo for photo in photos if min(photo.shape[:2]) > TILE]


def mosaic(bench: Bench, size: Size, seed: int = 0) -> Array:
    """Crops of street photos, which are turned and mirrored once all have been used."""
    photos, random = street_photos(bench.data), np.random.default_rng(seed)
    width, height = size
    result = np.empty((height + TILE, width + TILE, 3), np.uint8)
    places = [(y, x) for y in range(0, height, TILE) for x in range(0, width, TILE)]
    for number, (y, x) in enumerate(places):
        lap = number // len(photos)
        photo = photos[(number + 17 * seed) % len(photos)]
        top, left = random.integers(np.subtract(photo.shape[:2], TILE))
        crop = photo[top:top + TILE, left:left + TILE]
        result[y:y + TILE, x:x + TILE] = np.rot90(crop[:, ::-1] if lap % 2 else crop, lap // 2)
    return np.ascontiguousarray(result[:height, :width])


def color(size: Size, bench: Bench, scale: int, seed: int = 0) -> str:
    size = scaled(size, scale)
    return cached(f"street{size[0]}-{seed}.ppm", partial(mosaic, bench, size, seed))


def gray(size: Size, bench: Bench, scale: int) -> str:
    name = color(size, bench, scale)
    return cached(f"{name[:-4]}.pgm", lambda: cv2.cvtColor(read(name), cv2.COLOR_BGR2GRAY))


def noisy(source: Callable[[Bench, int], str], bench: Bench, scale: int) -> str:
    name = source(bench, scale)
    return made(bench, f"imgnoise --sigma 20/255 {name}", f"noisy-{name}")


def mask(size: Size, bench: Bench, scale: int) -> str:
    size = scaled(size, scale)
    return cached(f"discs{size[0]}.pgm", partial(discs, *size, 53))


def objects(size: Size, bench: Bench, scale: int, ramp: float = 0) -> str:
    """The mask's discs, as a noisy photo."""
    name = f"objects{size[0]}-{scale}-{ramp}.pgm"
    return name if Path(name).exists() else photographed(read(mask(size, bench, scale)), name, ramp)


def enlarged(size: Size, bench: Bench, scale: int) -> str:
    """One object, which fills the picture at any size."""
    width, height = scaled(size, scale)
    return made(bench, f"imgresize --size {width}x{height} '{bench.data}/focus/pcb/slice03.jpg' | "
                "imgnoise --sigma 2/255", f"board{width}.ppm")


def clip(count: int, bench: Bench, scale: int) -> str:
    """Frames of 0.3 MP that sway over a mosaic."""
    name, (width, height) = f"sway{count * scale}.ppm", FRAME
    if not Path(name).exists():
        scene = mosaic(bench, (width + 400, height + 400), 3)
        with open(name, "wb") as stream:
            for i in range(count * scale):
                move = cv2.getRotationMatrix2D((width / 2, height / 2), 4 * np.sin(i / 11), 1)
                move[:, 2] -= 200 + 120 * np.sin(np.array([i / 19, i / 31]))
                stream.write(cv2.imencode(".ppm", cv2.warpAffine(scene, move, FRAME))[1].data)
    return name


def moving_pair(size: Size, bench: Bench, scale: int, reach: tuple[float, float],
                sideways: bool = False) -> tuple[list[str], Array]:
    """Two pictures and the flow between them: rolling, and stepping at the edges of discs."""
    second = color(size, bench, scale, 5)
    width, height = scaled(size, scale)
    x, y = np.meshgrid(np.arange(width, dtype="f4"), np.arange(height, dtype="f4"))
    level = (0.4 + 0.2 * np.sin(x / 170) + 0.2 * np.cos(y / 130)
             + discs(width, height, 210) * np.float32(0.2 / 255))
    u = reach[0] + (reach[1] - reach[0]) * level
    v = u * 0 if sideways else (reach[1] - reach[0]) * (0.5 - level[::-1]) / 2
    first = f"before{sideways:d}-{second}"
    if not Path(first).exists():
        cv2.imwrite(first, cv2.remap(read(second), x + u, y + v, cv2.INTER_CUBIC,
                                     borderMode=cv2.BORDER_REFLECT))
    return [made(bench, f"imgnoise --sigma 2/255 --seed {i} {name}", f"grainy-{name}")
            for i, name in enumerate((first, second))], np.dstack([u, v])


def torus(bench: Bench, scale: int, suffix: str = "ply") -> str:
    """Knobbly, with 50,000 triangles at scale 1."""
    ring = "(1 + (0.35 + 0.04 * sin(9*u) * sin(7*v)) * cos(v))"
    return made(bench, f"objgen parametric -n {round(158 * scale ** 0.5)} -u 0,2*pi -v 0,2*pi "
                f"'{ring} * cos(u), 0.35 * sin(v) + 0.2 * sin(3*u), {ring} * sin(u)' | "
                "objconvert --drop normals,uvs", f"torus{scale}.{suffix}")


def cow(bench: Bench) -> str:
    return made(bench, f"objxform --subdivide 1 --uv none '{bench.data}/models/spot/spot.obj'",
                "cow.ply")
