"""Profiles two toy jobs on two gloo ranks, each with and without a delay on one rank, and times their steps.

Usage: python torch_delay.py SAMPLES
"""

import json
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from torch.profiler import ProfilerActivity, profile, record_function, schedule

from torch_traces import KINETO, PRODUCER, RANKS, key_averages, profiler_steps
from truth import write_truth

WAIT, WARMUP, ACTIVE = 2, 2, 6  # DistributedDataParallel rebuilds its buckets in the second step
ATTEMPTS = 5
BATCH, HIDDEN, LAYERS = 8, 256, 4
LATE_RANK = 1
DELAYS_MS = {"plain": 0, "delayed": 50}


@contextmanager
def lasting(ms: int) -> Iterator[None]:
    """Pads the work inside with a sleep, so that its duration hardly depends on the machine's load."""
    end = time.perf_counter() + ms / 1000
    yield
    time.sleep(max(0, end - time.perf_counter()))


def sync_job(delay_ms: int) -> Callable[[], None]:
    """Each stage works, blocks in an all-reduce, and works again."""
    tokens, weight = torch.ones(BATCH, HIDDEN), torch.ones(HIDDEN, HIDDEN)
    buffer = torch.zeros(HIDDEN, HIDDEN)

    def work(ms: int) -> None:
        with record_function("work"), lasting(ms):
            torch.mm(tokens, weight)

    def stage(name: str, work_ms: int, late_ms: int = 0) -> None:
        with record_function(name):
            work(work_ms)
            if late_ms:
                time.sleep(late_ms / 1000)
            dist.all_reduce(buffer)
            work(10)

    def step() -> None:
        stage("generate_sequences", 30)
        stage("compute_log_prob", 20, delay_ms)
        stage("update_actor", 40)

    return step


def overlap_job(delay_ms: int) -> Callable[[], None]:
    """DistributedDataParallel with a bucket for each layer, which it reduces beside the next layer's backward."""
    layers = [torch.nn.Linear(HIDDEN, HIDDEN, bias=False) for _ in range(LAYERS)]

    def pad_backward(_module: torch.nn.Module, _inputs: Any, output: torch.Tensor) -> None:
        output.register_hook(lambda _gradient: time.sleep(0.015))

    for layer in layers:
        layer.register_forward_hook(pad_backward)
    model = torch.nn.parallel.DistributedDataParallel(
        torch.nn.Sequential(*layers), bucket_cap_mb=layers[0].weight.nbytes / 2**20)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)

    def step() -> None:
        with record_function("update_actor"):
            with record_function("load_batch"), lasting(10 + delay_ms):
                tokens = torch.ones(BATCH, HIDDEN)
            with record_function("forward"), lasting(30):
                loss = model(tokens).sum()
            with record_function("backward"):
                loss.backward()
            with record_function("optimizer"), lasting(20):
                optimizer.step()
                optimizer.zero_grad()

    return step


# A job's maker, its stages, and the stage that has the delay.
JOBS = {
    "sync": (sync_job, ["generate_sequences", "compute_log_prob", "update_actor"], "compute_log_prob"),
    "overlap": (overlap_job, ["update_actor"], "update_actor"),
}


def record_rank(rank: int, job: str, delay_ms: int, folder: Path) -> None:
    dist.init_process_group("gloo", init_method=folder.with_name("store").as_uri(), rank=rank, world_size=len(RANKS))
    make_step, stages, late_stage = JOBS[job]
    step = make_step(delay_ms if rank == LATE_RANK else 0)
    seconds = []
    with profile(activities=[ProfilerActivity.CPU],
                 schedule=schedule(wait=WAIT, warmup=WARMUP, active=ACTIVE, repeat=1)) as profiler:
        for _ in range(WAIT + WARMUP + ACTIVE):
            start = time.perf_counter()
            step()
            seconds.append(round(time.perf_counter() - start, 6))
            profiler.step()
    file = f"rank{rank}.pt.trace.json.gz"
    profiler.export_chrome_trace(str(folder / file))

    captures: list[Any] = [None for _ in RANKS]
    dist.all_gather_object(captures, {"file": file, "rank": rank, "step_seconds": seconds[-ACTIVE:],
                                      "key_averages": key_averages(profiler, stages)})
    if rank == 0:
        write_truth(
            folder, "torch_trace", PRODUCER, kineto=KINETO, captures=captures,
            profiler_steps=profiler_steps(profiler), stages=stages,
            late={"rank": LATE_RANK, "stage": late_stage, "ms": delay_ms} if delay_ms else None)
    dist.destroy_process_group()


def step_seconds(folder: Path) -> list[float]:
    captures = json.loads((folder / "truth.json").read_text())["captures"]
    return [seconds for capture in captures for seconds in capture["step_seconds"]]


def noise(folder: Path) -> float:
    return statistics.stdev(step_seconds(folder))


def attempt(job: str, variant: str) -> Path:
    """One run, in processes of its own."""
    folder = Path(tempfile.mkdtemp()) / variant
    folder.mkdir()
    torch.multiprocessing.spawn(record_rank, args=(job, DELAYS_MS[variant], folder), nprocs=len(RANKS))
    print(f"{job}/{variant}: {1000 * statistics.mean(step_seconds(folder)):.2f} ± {1000 * noise(folder):.2f} ms a step")
    return folder


def main(samples: Path) -> None:
    for job in JOBS:
        # The variants take turns, so that a busy minute hits both.
        rounds = [{variant: attempt(job, variant) for variant in DELAYS_MS} for _ in range(ATTEMPTS)]
        for variant in DELAYS_MS:
            shutil.copytree(min((runs[variant] for runs in rounds), key=noise), samples / job / variant)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
