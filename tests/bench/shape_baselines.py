"""What a user would script, for the jobs that no packaged program does on a processor."""

import cv2
import numpy as np
from scipy import fft, optimize, sparse
from scipy.sparse.linalg import splu

from harness import Array, read
from sfm_cases import read_cameras
from shading_cases import floats


def sweep(cameras: str, near: float, far: float, planes: int = 96) -> None:
    """A depth map for each view, by correlation with two neighbours on planes that face it. It is
    given the range, and neither checks the maps nor fuses them."""
    def mean(values: Array) -> Array:
        return cv2.blur(values, (7, 7))

    views = read_cameras(cameras)
    pictures = [read(view["name"]).astype(np.float32) for view in views]
    inverse_depths = np.linspace(1 / far, 1 / near, planes)
    with open("out.pfm", "wb") as out:
        for i, (view, own) in enumerate(zip(views, pictures)):
            k, own_mean = np.array(view["K"]), mean(own)
            own_variance = mean(own * own) - own_mean ** 2 + 1
            scores = np.zeros((planes, *own.shape), np.float32)
            for j in sorted(range(len(views)), key=lambda j: abs(j - i))[1:3]:
                turn = np.array(views[j]["R"]) @ np.transpose(view["R"])
                shift = views[j]["t"] - turn @ view["t"]
                for score, inverse_depth in zip(scores, inverse_depths):
                    move = k @ (turn + np.outer(shift, [0, 0, inverse_depth])) @ np.linalg.inv(k)
                    other = cv2.warpPerspective(pictures[j], move, own.shape[::-1],
                                                flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
                    other_mean = mean(other)
                    score += ((mean(own * other) - own_mean * other_mean)
                              / np.sqrt(own_variance * (mean(other * other) - other_mean ** 2 + 1)))
            depths = 1 / inverse_depths[scores.argmax(axis=0)]
            out.write(cv2.imencode(".pfm", depths.astype(np.float32))[1].data)


def split_and_inflate(picture: str, mask: str) -> None:
    """Shading from the small steps in log brightness, and shape from the outline alone."""
    inside = np.pad(read(mask)[1:-1, 1:-1] > 0, 1)
    number = np.cumsum(inside).reshape(inside.shape) - 1
    across, down = inside[:, 1:] & inside[:, :-1], inside[1:] & inside[:-1]
    ends = np.c_[np.r_[number[:, 1:][across], number[1:][down]],
                 np.r_[number[:, :-1][across], number[:-1][down]]]
    steps = sparse.csr_matrix((np.tile([1.0, -1.0], len(ends)), ends.ravel(),
                               np.arange(0, ends.size + 1, 2)))
    laplacian = (steps.T @ steps).tocsc()

    def solve(diagonal: Array, right: Array) -> Array:
        result = np.zeros(inside.shape, np.float32)
        result[inside] = splu(laplacian + sparse.diags(diagonal), "MMD_AT_PLUS_A").solve(right)
        return result

    changes = steps @ np.log(floats(picture)[inside] + 1e-3)
    degrees = laplacian.diagonal()
    shading = solve(degrees * 0 + 1e-8, steps.T @ np.where(abs(changes) < 0.1, changes, 0))
    height = np.sqrt(solve(4 - degrees, degrees * 0 + 4))
    normals = -np.dstack([np.ones_like(height), *np.gradient(height)])
    cv2.imwrite("out_normals.pfm", normals / np.linalg.norm(normals, axis=2, keepdims=True))
    cv2.imwrite("out_s.pfm", np.exp(shading))
    cv2.imwrite("out.pfm", -height)


def slant(picture: str, fov: float) -> None:
    """The plane on which the second moments of windows' spectra come out most alike."""
    image = read(picture).astype(np.float32)
    height, width = image.shape
    side, focal = height // 14 * 2, height / 2 / np.tan(np.radians(fov / 2))
    windows = np.lib.stride_tricks.sliding_window_view(image, (side, side))[::side // 2,
                                                                            ::side // 2]
    taper = np.outer(np.hanning(side), np.hanning(side)).astype(np.float32)
    power = abs(fft.rfft2((windows - windows.mean((2, 3), keepdims=True)) * taper, workers=-1)) ** 4
    waves = np.stack(np.meshgrid(fft.rfftfreq(side), fft.fftfreq(side)), 2)
    power[..., 0] /= 2  # the other columns stand for their mirror images too
    moments = np.tensordot(power / power.sum((2, 3), keepdims=True),
                           waves[..., None] * waves[..., None, :]).reshape(-1, 2, 2)
    rays = (np.stack(np.meshgrid(*(np.arange(n) + 1 for n in windows.shape[1::-1])), 2)
            .reshape(-1, 2) * side / 2 - [width / 2, height / 2]) / focal

    def unevenness(slopes: Array) -> Array:
        nearness = np.maximum(1 + rays @ slopes, 1e-3)[:, None, None]
        stretch = nearness * (np.eye(2) + rays[:, :, None] * slopes)
        frontal = stretch.transpose(0, 2, 1) @ moments @ stretch
        return (frontal / np.trace(frontal.mean(0)) - frontal.mean(0)
                / np.trace(frontal.mean(0))).ravel()

    normal = -np.r_[optimize.least_squares(unevenness, [0, 0]).x, 1]
    cv2.imwrite("out_normals.pfm", np.full((height, width, 3),
                                           normal[::-1] / np.linalg.norm(normal), np.float32))
