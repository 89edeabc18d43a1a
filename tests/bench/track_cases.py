"""imgtrack, imgfind, imgmser, imgdescribe and imgharris --laplace."""

from functools import partial
from pathlib import Path
from typing import Callable, Iterable, Iterator

import cv2
import numpy as np

from harness import Array, Bench, case, read
from pictures import photo, variant, video
from raw_frames import frames_of


def gray(path: str | Path) -> Array:
    image = read(str(path))
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def gray_frames(path: str) -> Iterator[Array]:
    return (cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames_of(path))


def table(bench: Bench, command: str, names: str) -> Array:
    """The named columns; d stands for all of the descriptor's."""
    header, *lines = bench.shell(f"{command} -f tsv").splitlines()
    wanted = [i for name in names.split() for i, column in enumerate(header.split("\t"))
              if name == column or name == column[0] == "d"]
    return np.loadtxt(lines, usecols=wanted, delimiter="\t", ndmin=2, dtype=np.float32)


def follow(first: Array, second: Array, points: Array) -> Array:
    there, found, _ = cv2.calcOpticalFlowPyrLK(first, second, points, None)
    back, returned, _ = cv2.calcOpticalFlowPyrLK(second, first, there, None)
    good = (found & returned).ravel().astype(bool) & (np.linalg.norm(back - points, axis=1) < 1)
    good &= ((there >= 0) & (there < first.shape[::-1])).all(axis=1)
    return np.hstack([points, there])[good]


def track_video(frames: Iterable[Array]) -> Array:
    points, last, moves = np.zeros((0, 2), np.float32), None, []
    for frame in frames:
        if len(points):
            moves.append(follow(last, frame, points))
            points = moves[-1][:, 2:].copy()
        if len(points) < 500:
            taken = np.full_like(frame, 255)
            for x, y in points.astype(int).tolist():
                cv2.circle(taken, (x, y), 7, 0, -1)
            new = cv2.goodFeaturesToTrack(frame, 500 - len(points), 0.01, 7, mask=taken)
            points = points if new is None else np.vstack([points, new.reshape(-1, 2)])
        last = frame
    return np.vstack(moves)


def summit(scores: Array) -> tuple[float, float, float]:
    """The best score, and its place by a parabola each way."""
    _, best, _, (x, y) = cv2.minMaxLoc(scores)

    def offset(line: Array, at: int) -> float:
        if not 0 < at < len(line) - 1:
            return 0
        before, after = float(line[at - 1]), float(line[at + 1])
        return float(0.5 * (before - after) / (before - 2 * best + after - 1e-12))

    return best, x + offset(scores[y], x), y + offset(scores[:, x], y)


def match_blocks(first: Array, second: Array) -> Array:
    height, width = first.shape
    moves = []
    for y in range(height % 16 // 2, height - 15, 16):
        for x in range(width % 16 // 2, width - 15, 16):
            left, top = max(x - 16, 0), max(y - 16, 0)
            best, u, v = summit(cv2.matchTemplate(second[top:y + 32, left:x + 32],
                                                  first[y:y + 16, x:x + 16], cv2.TM_CCOEFF_NORMED))
            if best >= 0.8:
                moves.append((x, y, left + u, top + v))
    return np.array(moves) + 7.5


def flow_errors(folder: Path, moves: Array) -> Array:
    truth = cv2.readOpticalFlow(str(folder / "truth.flo"))
    x, y = np.rint(moves[:, :2]).astype(int).T
    errors = np.linalg.norm(moves[:, 2:] - moves[:, :2] - truth[y, x], axis=1)
    return errors[errors < 1e8]


@case
def track(bench: Bench) -> None:
    frames = video(bench)
    bench.race_table()
    bench.race("track 500 points, 98 frames of 640x480", f"imgtrack {frames} -o out.tsv",
               {"OpenCV": lambda: np.save("out", track_video(gray_frames(frames)))}, 2)
    clip = variant(bench, f"'{bench.data}'/video/kitchen/frame00*.jpg", "", "clip.ppm")

    def peer() -> None:
        all_frames = list(gray_frames(clip))
        np.save("out", np.vstack([match_blocks(*pair) for pair in zip(all_frames, all_frames[1:])]))

    bench.race("16x16 blocks within 16, 10 frames of 640x480", f"imgfind -g 16 {clip} -o out.tsv",
               {"OpenCV": peer}, 2)


@case
def track_accuracy(bench: Bench) -> None:
    bench.table("Moves within 1 px / further off / median error", "imgtrack", "OpenCV, same points",
                "imgfind --grid", "OpenCV")
    for folder in sorted(bench.data.glob("flow/*")):
        pair = f"'{folder}'/frame[12].png"
        first, second = gray(folder / "frame1.png"), gray(folder / "frame2.png")
        points = table(bench, f"imgtrack '{folder}/frame1.png'", "x y")
        errors = [flow_errors(folder, moves) for moves in (
            table(bench, f"imgtrack --moves {pair}", "x1 y1 x2 y2"), follow(first, second, points),
            table(bench, f"imgfind -g 16 {pair}", "x1 y1 x2 y2"), match_blocks(first, second))]
        bench.report(folder.name, *(f"{sum(e < 1)} / {sum(e >= 1)} / {np.median(e):.3f}"
                                    for e in errors))


def find_template(template: str, picture: str) -> None:
    scores = cv2.matchTemplate(read(picture), read(template), cv2.TM_CCOEFF_NORMED)
    Path("out.tsv").write_text("image x y\n0 {1} {2}\n".format(*summit(scores)))


@case
def find(bench: Bench) -> None:
    color = photo(bench, 3000, 2000)
    truth = np.array([300.3, 200.6])

    def error() -> float:
        place = np.loadtxt("out.tsv", skiprows=1, usecols=(1, 2))
        return float(np.linalg.norm(place % (768, 512) - truth))  # the photographs repeat

    bench.race_table()
    for picture, side in (variant(bench, color, "-c gray", "gray6.pgm"), 64), (color, 64), \
                         ("gray6.pgm", 16), ("gray6.pgm", 200):
        template = f"template{picture[-4:]}"
        cv2.imwrite(template, cv2.warpAffine(read(picture), np.c_[np.eye(2), -truth], (side, side),
                                             flags=cv2.INTER_LANCZOS4))
        bench.race(f"find {side}x{side} in 6 MP {'RGB' if picture == color else 'grey'}",
                   f"imgfind {template} {picture} -o out.tsv",
                   {"OpenCV": partial(find_template, template, picture)}, 2, error)


def stable_regions(path: str | Path) -> Array:
    regions, _ = cv2.MSER_create().detectRegions(gray(path))
    ellipses = [cv2.fitEllipse(region) for region in regions]
    return np.array([(*center, np.sqrt(len(region) / np.pi))
                     for (center, _, _), region in zip(ellipses, regions)], np.float32)


def harris_laplace(path: str | Path, count: int = 1000) -> Array:
    """OpenCV's main modules lack it, so it is made of their filters, on the same scales."""
    level, size, found = gray(path).astype(np.float32), 1.0, []
    while min(level.shape) > 16:
        smooth = cv2.GaussianBlur(level, (0, 0), 0.65)
        score = cv2.cornerHarris(smooth, 5, 3, 0.04)
        y, x = np.nonzero((score == cv2.dilate(score, None)) & (score > 1e-4 * score.max()))
        below, here, above = (
            s * s * abs(cv2.Laplacian(cv2.GaussianBlur(level, (0, 0), s), -1)[y, x])
            for s in (1.19, 1.5, 1.89))
        points = np.c_[(x + 0.5) * size - 0.5, (y + 0.5) * size - 0.5, x * 0 + 1.5 * size,
                       score[y, x]]
        found.append(points[(here > below) & (here > above)])
        level, size = cv2.resize(smooth, None, fx=1 / 1.26, fy=1 / 1.26), size * 1.26
    points = np.vstack(found)
    return points[np.argsort(-points[:, 3])[:count], :3].astype(np.float32)


def describe_sift(path: str | Path, points: Array) -> Array:
    keypoints = [cv2.KeyPoint(x, y, 2 * scale, 0) for x, y, scale in points.tolist()]
    return cv2.SIFT_create().compute(gray(path), keypoints)[1]


@case
def regions(bench: Bench) -> None:
    picture, small = photo(bench, 3000, 2000), photo(bench, 1200, 800)
    bench.race_table()
    for name, size in (small, "1 MP"), (picture, "6 MP"):
        bench.race(f"MSER ellipses, {size}", f"imgmser -d none {name} -o out.tsv",
                   {"OpenCV": partial(stable_regions, name)}, 2)
    bench.race("1000 Harris-Laplace points, 6 MP", f"imgharris -l -n 1000 {picture} -o out.tsv",
               {"OpenCV's filters": partial(harris_laplace, picture)}, 2)
    grid = table(bench, f"imgdescribe -d histogram {small}", "x y scale")
    bench.race(f"dense SIFT, {len(grid)} points in 1 MP", f"imgdescribe {small} -o out.tsv",
               {"OpenCV": lambda: np.save("out", describe_sift(small, grid))}, 2)


def moved(points: Array, homography: Array) -> Array:
    """Rows of x, y and size."""
    places = cv2.perspectiveTransform(points[None, :, :2].astype(float), homography)[0]
    depth = points[:, :2] @ homography[2, :2] + homography[2, 2]
    return np.c_[places, points[:, 2] * np.sqrt(abs(np.linalg.det(homography) / depth ** 3))]


def alike(a: Array, b: Array, ratio: float) -> Array:
    return ((np.hypot(a[:, :1] - b[:, 0], a[:, 1:2] - b[:, 1]) < 2.5)
            & (abs(np.log(a[:, 2:] / b[:, 2])) < np.log(ratio)))


def repeated(folder: Path, detect: Callable[[Path], Array]) -> str:
    """Of the fewer points in the common view, those paired within 2.5 px and 25% in size."""
    def inside(points: Array) -> Array:
        return ((points[:, :2] >= 0) & (points[:, :2] < size)).all(axis=1)

    size, first, shares = gray(folder / "img1.png").shape[::-1], detect(folder / "img1.png"), []
    for n in 2, 4:
        homography, b = np.loadtxt(folder / f"H1to{n}.txt"), detect(folder / f"img{n}.png")
        a = moved(first, homography)
        a, b = a[inside(a)], b[inside(moved(b, np.linalg.inv(homography)))]
        near, pairs = alike(a, b, 1.25), 0
        for row in np.nonzero(near.any(axis=1))[0]:
            if near[row].any():
                near[:, near[row].argmax()] = False
                pairs += 1
        shares.append(pairs / min(near.shape))
    return f"{np.mean(shares):.0%} of {len(first)}"


@case
def region_accuracy(bench: Bench) -> None:
    def ellipses(path: Path) -> Array:
        x, y, area = table(bench, f"imgmser -d none '{path}'", "x y area").T
        return np.c_[x, y, np.sqrt(area / np.pi)]

    def distinct_regions(path: Path) -> Array:
        """OpenCV lists most regions several times, which would count as finding them again."""
        found = stable_regions(path)
        return found[~np.tril(alike(found, found, 1.12), -1).any(axis=1)]

    def corners(path: Path) -> Array:
        return table(bench, f"imgharris -l -n 1000 '{path}'", "x y scale")

    detectors: list[Callable[[Path], Array]] = [ellipses, distinct_regions, corners, harris_laplace]
    bench.table("Found again in images 2 and 4", "imgmser", "OpenCV", "imgharris -l",
                "OpenCV's filters")
    for folder in sorted(bench.data.glob("features/*")):
        bench.report(folder.name, *(repeated(folder, detect) for detect in detectors))


@case
def descriptor_accuracy(bench: Bench) -> None:
    kinds = ["sift", "patch", "histogram", "hog", "shape-context"]

    def ours(kind: str, path: Path, points: Array) -> Array:
        np.savetxt("points.tsv", points, header="x y scale", comments="")
        return table(bench, f"imgdescribe -d {kind} --orient upright -p points.tsv '{path}'", "d")

    describers: list[Callable[[Path, Array], Array]] = [partial(ours, kind) for kind in kinds]
    describers.append(describe_sift)
    bench.table("Grid points whose nearest descriptor in image 4 is right", *kinds, "OpenCV SIFT")
    for name in "bikes", "leuven":
        folder = bench.data / "features" / name
        first = np.array([(x, y, 2) for y in range(80, 520, 16) for x in range(80, 820, 16)], float)
        second = moved(first, np.loadtxt(folder / "H1to4.txt"))
        shares = []
        for describe in describers:
            matches = cv2.BFMatcher().match(describe(folder / "img1.png", first),
                                            describe(folder / "img4.png", second))
            shares.append(np.mean([match.queryIdx == match.trainIdx for match in matches]))
        bench.report(name, *(f"{share:.0%}" for share in shares))
