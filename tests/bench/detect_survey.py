"""The survey's row for imgdetect."""

from functools import partial
from pathlib import Path

from detect_cases import opencv_people, pedestrians, write_truth
from harness import Bench
from survey import Trial, row


@row("imgdetect, people by gradients, 0.2 MP")
def people(bench: Bench, scale: int) -> Trial:
    pictures = pedestrians(bench)
    first, *others = pictures
    if not Path("people.safetensors").exists():
        write_truth("lessons.tsv", pictures)
        some = " ".join(others[::4])
        bench.shell(f"imglearn -q --boxes lessons.tsv -o people.safetensors {some}")
    side = round(450 * scale ** 0.5)
    bench.shell(f"pnmtile {side} {side} {first} >crowd.ppm")
    return Trial("imgdetect --model people.safetensors crowd.ppm -o out.tsv",
                 {"OpenCV": partial(opencv_people, ["crowd.ppm"])})
