"""Records rollout.py in each of py-spy's formats.

Usage: python py_spy_stacks.py SAMPLES
"""

import re
import subprocess
import sys
from pathlib import Path

from truth import write_truth

RATE_HZ = 100
CALLS = {"main": ["generate"], "generate": ["decode"], "decode": ["decode", "spin"], "score": ["spin"]}
# The sample's folder, py-spy's format, the file, and further options.
RECORDINGS: list[tuple[str, str, str, list[str]]] = [
    ("raw", "raw", "rollout.txt", []),
    ("raw_threads", "raw", "rollout.txt", ["--threads", "--subprocesses", "--idle"]),
    ("speedscope", "speedscope", "rollout.json", []),
    ("chrometrace", "chrometrace", "rollout.json", []),
    ("flamegraph", "flamegraph", "rollout.svg", []),
]


def py_spy(*arguments: str) -> str:
    # py-spy can exit with "No child processes" after it has written the whole file, so its report decides.
    return subprocess.run(["py-spy", *arguments], check=False, stdout=subprocess.PIPE, text=True).stdout


def main(samples: Path) -> None:
    producer = py_spy("--version").strip()
    for name, form, file, options in RECORDINGS:
        folder = samples / name
        folder.mkdir()
        report = py_spy("record", "--rate", str(RATE_HZ), "--format", form, "--output", str(folder / file), *options,
                        "--", "python", "rollout.py")
        taken = re.search(r"Samples: (\d+)", report)
        if not taken:
            sys.exit(f"py-spy did not say how many samples it took:\n{report}")
        write_truth(folder, f"py_spy_{form}", producer, file=file, samples=int(taken[1]), rate_hz=RATE_HZ, calls=CALLS)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
