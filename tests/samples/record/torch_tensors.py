"""Saves synthetic expert loads with torch.save, under the names and keys that msprobe and SGLang use.

Usage: python torch_tensors.py SAMPLES
"""

import sys
from pathlib import Path
from typing import Any, Optional

import torch

from truth import write_truth

PRODUCER = f"torch {torch.__version__}"
LAYERS, EXPERTS, TOKENS, TOP_K = 2, 8, 64, 2
RECORDER = "expert_distribution_recorder_1767225600.5"


def route(experts: int) -> torch.Tensor:
    """The experts that each token chooses, as [layers, tokens, top k]. Expert 2 is hot and expert 5 is dead."""
    scores = torch.rand(LAYERS, TOKENS, experts)
    scores[..., 2] += 0.5
    scores[..., 5] = -1
    return scores.topk(TOP_K).indices


def count(choices: torch.Tensor, experts: int) -> torch.Tensor:
    return torch.stack([torch.bincount(layer[layer >= 0], minlength=experts) for layer in choices])


def rows(loads: torch.Tensor, step: Optional[int], role: str, rank: Optional[int]) -> list[dict[str, Any]]:
    return [{"step": step, "role": role, "rank": rank, "layer": layer, "loads": values}
            for layer, values in enumerate(loads.tolist())]


def save(value: Any, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    torch.save(value, path)


def save_group_lists(folder: Path) -> None:
    """One grouped matmul per layer, and a role for each type of group_list."""
    layers = []
    for role in ("actor_compute_log_prob", "ref_compute_log_prob", "compute_values"):
        loads = count(route(EXPERTS), EXPERTS)
        layers += rows(loads, 1, role, 0)
        group_lists = {
            # Rows of one tensor: each file holds the whole storage, and an offset into it.
            "actor_compute_log_prob": list(loads.cumsum(1)),
            # Columns, so the stride is not 1.
            "ref_compute_log_prob": list(loads.t().contiguous().to(torch.int32).t()),
            "compute_values": [torch.stack([torch.arange(EXPERTS), layer], dim=1) for layer in loads],
        }[role]
        for call, group_list in enumerate(group_lists):
            save(group_list, folder / f"step_1/{role}/step0/rank0/dump_tensor_data"
                 / f"NPU.npu_grouped_matmul.{call}.forward.kwargs.group_list.pt")
    write_truth(folder, "expert_loads", PRODUCER, layers=layers)


def save_stat(folder: Path) -> None:
    """A ring buffer of four passes, of which three were used."""
    buffer = torch.zeros(4, LAYERS, EXPERTS, dtype=torch.int32)
    for index in range(3):
        buffer[index] = count(route(EXPERTS), EXPERTS)
    save({"rank": 0, "logical_count": buffer, "average_utilization_rate_over_window": None}, folder / f"{RECORDER}.pt")
    write_truth(folder, "expert_loads", PRODUCER, layers=rows(buffer.sum(0), None, "sglang", None))


def save_passes(folder: Path) -> None:
    """Rank 0 has the counts of the mode per_pass, and rank 1 the choices of per_token. Two experts have a copy."""
    physical = EXPERTS + 2
    logical_of = torch.stack([torch.cat([torch.randperm(EXPERTS), torch.tensor([2, 3])]) for _ in range(LAYERS)])
    layers = []
    for rank in (0, 1):
        records = []
        loads = torch.zeros(LAYERS, EXPERTS, dtype=torch.int64)
        for index in range(2):
            choices = route(physical)
            choices[:, -3:] = -1  # padding
            counts = count(choices, physical)
            loads.scatter_add_(1, logical_of, counts)
            data = {"topk_ids_of_layer": choices.int()} if rank else {"global_physical_count": counts.int()}
            records.append({"forward_pass_id": index, "rank": rank, "gatherer_key": "primary", **data})
        save({"records": records, "last_physical_to_logical_map": logical_of}, folder / f"{RECORDER}_{rank}.pt")
        layers += rows(loads, None, "sglang", rank)
    write_truth(folder, "expert_loads", PRODUCER, layers=layers)


def main(samples: Path) -> None:
    torch.manual_seed(0)
    save_group_lists(samples / "group_lists")
    save_stat(samples / "sglang_stat")
    save_passes(samples / "sglang_passes")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
