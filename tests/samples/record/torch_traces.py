"""Profiles a toy training loop on two gloo ranks.

Usage: python torch_traces.py SAMPLES
"""

import sys
import time
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from torch.profiler import ProfilerActivity, profile, record_function, schedule

from truth import write_truth

PRODUCER = f"torch {torch.__version__}"
KINETO = torch.profiler.kineto_available()
RANKS = [0, 1]
WAIT, WARMUP, ACTIVE = 1, 1, 3
STAGES = ["generate_sequences", "compute_log_prob", "update_actor"]
BATCH, HIDDEN, VOCABULARY = 8, 32, 48
SCRATCH_BYTES = 1 << 20
LATE_RANK, LATE_MS = 1, 20


def collective(stage: str, kind: str, group: str, elements: int, dtype: str, **peers: int) -> dict[str, Any]:
    return {"stage": stage, "kind": kind, "group": group, "elements": elements, "dtype": dtype, **peers}


# In order of creation. "pair" has the members of "world", so only a group's name tells the two apart.
GROUPS = {"world": [0, 1], "pair": [0, 1], "solo": [1]}
# Each step makes these calls in this order. No two have the same size; `elements` is what one rank puts in.
COLLECTIVES = [
    collective("generate_sequences", "broadcast", "world", 300, "float32", source=0),
    collective("generate_sequences", "send_recv", "world", 70, "int64", source=0, destination=1),
    collective("compute_log_prob", "all_gather", "world", 128, "float32"),
    collective("compute_log_prob", "all_reduce", "solo", 5, "int32"),
    collective("update_actor", "all_reduce", "world", 1536, "float32"),
    collective("update_actor", "all_reduce", "pair", 11, "float64"),
]


class Worker:
    def __init__(self, rank: int) -> None:
        self.rank = rank
        self.groups = {name: None if name == "world" else dist.new_group(ranks) for name, ranks in GROUPS.items()}
        self.tokens = torch.ones(BATCH, HIDDEN)
        self.weight = torch.ones(HIDDEN, VOCABULARY, requires_grad=True)
        self.logit_gradient = torch.ones(BATCH, VOCABULARY)
        self.buffers = [torch.zeros(call["elements"], dtype=getattr(torch, call["dtype"])) for call in COLLECTIVES]

    def communicate(self, stage: str) -> None:
        for call, buffer in zip(COLLECTIVES, self.buffers):
            if call["stage"] != stage or self.rank not in GROUPS[call["group"]]:
                continue
            group = self.groups[call["group"]]
            if call["kind"] == "broadcast":
                dist.broadcast(buffer, call["source"], group)
            elif call["kind"] == "all_reduce":
                dist.all_reduce(buffer, group=group)
            elif call["kind"] == "all_gather":
                dist.all_gather([torch.empty_like(buffer) for _ in RANKS], buffer, group)
            elif self.rank == call["source"]:
                dist.send(buffer, call["destination"], group)
            else:
                dist.recv(buffer, call["source"], group)

    def step(self) -> None:
        with record_function("generate_sequences"):
            scratch = torch.empty(SCRATCH_BYTES, dtype=torch.uint8)
            self.communicate("generate_sequences")
            del scratch
        with record_function("compute_log_prob"):
            logits = torch.mm(self.tokens, self.weight)
            self.communicate("compute_log_prob")
        with record_function("update_actor"):
            with record_function("micro_batch0"):
                torch.autograd.grad(logits, self.weight, self.logit_gradient)
            if self.rank == LATE_RANK:
                time.sleep(LATE_MS / 1000)
            self.communicate("update_actor")


def key_averages(profiler: profile, names: list[str]) -> dict[str, Any]:
    """torch's own count and total time of the events with these names."""
    return {row.key: {"calls": row.count, "total_us": round(row.cpu_time_total, 3)}
            for row in profiler.key_averages() if row.key in names}


def profiler_steps(profiler: profile) -> list[int]:
    """The N of each ProfilerStep#N. Versions of torch number the same steps differently."""
    names = (event.trace_name for event in profiler.events())
    return sorted(int(name.partition("#")[2]) for name in names if name.startswith("ProfilerStep#"))


def record_rank(rank: int, folder: Path, store: Path) -> None:
    dist.init_process_group("gloo", init_method=store.as_uri(), rank=rank, world_size=len(RANKS))
    worker = Worker(rank)
    file = f"rank{rank}.pt.trace.json" + (".gz" if rank else "")
    with profile(activities=[ProfilerActivity.CPU], record_shapes=True, profile_memory=True,
                 schedule=schedule(wait=WAIT, warmup=WARMUP, active=ACTIVE, repeat=1)) as profiler:
        for _ in range(WAIT + WARMUP + ACTIVE):
            worker.step()
            profiler.step()
    profiler.export_chrome_trace(str(folder / file))

    captures: list[Any] = [None for _ in RANKS]
    averages = key_averages(profiler, [*STAGES, "aten::mm"])
    dist.all_gather_object(captures, {"file": file, "rank": rank, "key_averages": averages})
    if rank == 0:
        write_truth(
            folder, "torch_trace", PRODUCER, kineto=KINETO, captures=captures,
            profiler_steps=profiler_steps(profiler), stages=STAGES,
            groups=GROUPS, collectives=COLLECTIVES,
            late={"rank": LATE_RANK, "stage": "update_actor", "ms": LATE_MS},
            matmuls=[{"stage": "compute_log_prob", "dims": [[BATCH, HIDDEN], [HIDDEN, VOCABULARY]]},
                     {"stage": "update_actor", "dims": [[HIDDEN, BATCH], [BATCH, VOCABULARY]]}],
            allocation={"stage": "generate_sequences", "bytes": SCRATCH_BYTES})
    dist.destroy_process_group()


def descend(depth: int, model: torch.nn.Module, tokens: torch.Tensor) -> torch.Tensor:
    return descend(depth - 1, model, tokens) if depth else model(tokens)


def update_policy(model: torch.nn.Module, tokens: torch.Tensor) -> None:
    with record_function("actor_update"):
        descend(2, model, tokens).sum().backward()


def record_stacks(traced: Path, exported: Path) -> None:
    """One recording with Python stacks, as a trace under verl's name for it and through export_stacks."""
    model = torch.nn.Sequential(torch.nn.Linear(HIDDEN, HIDDEN), torch.nn.ReLU(), torch.nn.Linear(HIDDEN, 1))
    tokens = torch.ones(BATCH, HIDDEN)
    update_policy(model, tokens)
    verbose = torch._C._profiler._ExperimentalConfig(verbose=True)  # without it, export_stacks writes nothing
    with profile(activities=[ProfilerActivity.CPU], with_stack=True, experimental_config=verbose) as profiler:
        update_policy(model, tokens)

    file = "actor_actor-update_step7_rank3-of-4_pid100_20260101000000000.json.gz"
    profiler.export_chrome_trace(str(traced / file))
    capture = {"file": file, "rank": 3, "key_averages": key_averages(profiler, ["actor_update", "aten::addmm"])}
    calls = {"update_policy": ["descend"], "descend": ["descend"]}
    write_truth(traced, "torch_trace", PRODUCER, kineto=KINETO, captures=[capture], step=7,
                stages=["actor_update"], calls=calls)

    profiler.export_stacks(str(exported / "stacks.txt"))
    # torch writes whole microseconds, and leaves out the events whose self time it reckons as negative.
    total = sum(max(0, int(event.self_cpu_time_total)) for event in profiler.events() if event.stack)
    write_truth(exported, "torch_stacks", PRODUCER, file="stacks.txt", total_us=total, calls=calls)


def main(samples: Path) -> None:
    steps, traced, exported = (samples / name for name in ("steps", "with_stack", "export_stacks"))
    for folder in (steps, traced, exported):
        folder.mkdir()
    torch.multiprocessing.spawn(record_rank, args=(steps, Path("store").resolve()), nprocs=len(RANKS))
    record_stacks(traced, exported)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
