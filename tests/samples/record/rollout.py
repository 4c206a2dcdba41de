"""The program that py-spy samples: a recursive function on the main thread, then work on a second thread."""

import threading
import time


def spin(seconds: float) -> None:
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(1000))


def decode(depth: int) -> None:
    if depth:
        decode(depth - 1)
    spin(0.1)


def generate() -> None:
    decode(2)


def score() -> None:
    spin(0.15)


def main() -> None:
    generate()
    reward = threading.Thread(target=score, name="reward")
    reward.start()
    reward.join()


if __name__ == "__main__":
    main()
