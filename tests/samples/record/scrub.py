"""Takes this machine's paths and name out of the samples, and the script out of an SVG. Nothing else changes.

Usage: python scrub.py SAMPLES ENVIRONMENT WORK
"""

import getpass
import gzip
import re
import socket
import sys
from pathlib import Path


def scrubbed(text: bytes, environment: str, work: str) -> bytes:
    text = text.replace(f"{environment}/".encode(), b"env/").replace(f"{work}/".encode(), b"work/")
    # The script is the drawing library's code, under its own licence.
    text = re.sub(rb"(?s)(<script[^>]*>).*?(</script>)", rb"\1\2", text)
    return re.sub(rb'("host_name": ?")[^"]*', rb"\1host", text)


def main(samples: str, environment: str, work: str) -> None:
    # The user counts only as a folder, because "root" is also an ordinary word.
    private = [environment, work, str(Path.home()), socket.gethostname(), f"/{getpass.getuser()}"]
    for path in sorted(path for path in Path(samples).rglob("*") if path.is_file()):
        is_gzipped = path.suffix == ".gz"
        recorded = gzip.decompress(path.read_bytes()) if is_gzipped else path.read_bytes()
        # An edit would break the checksums of a .pt archive, so those are only searched.
        text = recorded if path.suffix == ".pt" else scrubbed(recorded, environment, work)
        for word in private:
            if re.search(rb"(?:\b|(?=/))" + re.escape(word.encode()) + rb"\b", text):
                sys.exit(f"{path} still holds '{word}'. Teach scrub.py where the profiler puts it.")
        if text != recorded and is_gzipped:
            with gzip.open(path, "wb") as file:  # as torch does, so that the header has the file's name
                file.write(text)
        elif text != recorded:
            path.write_bytes(text)


if __name__ == "__main__":
    main(*sys.argv[1:])
