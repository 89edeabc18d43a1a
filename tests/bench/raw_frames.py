"""OpenCV reads no PNM stream, so it is handed the raw frames of a video."""

from typing import Callable, Iterator

import numpy as np

from harness import Array, Job


def frames_of(path: str, channels: int = 3) -> Iterator[Array]:
    with open(path, "rb") as stream:
        while stream.readline():
            width, height = map(int, stream.readline().split())
            stream.readline()
            samples = np.fromfile(stream, np.uint8, height * width * channels)
            yield samples.reshape(height, width, channels)


def each_frame(path: str, operation: Callable[[Array], Array], writes: bool = True) -> Job:
    def job() -> None:
        with open("out.ppm", "wb") as out:
            for frame in frames_of(path):
                result = operation(frame)
                if writes:
                    out.write(b"P6\n%d %d\n255\n" % result.shape[1::-1])
                    out.write(np.ascontiguousarray(result).data)
    return job
