"""Times the real training steps that `closed_loop` predicts: a GPT-2-like model in eager PyTorch, fp32, with Adam.

Under torchrun the ranks train together, with DistributedDataParallel over gloo. Rank 0 prints the times as JSON.
"""

import argparse
import json
import os
import time
from typing import Any

import torch
import torch.distributed as dist
from torch import nn
from torch.nn import functional

from stepsim.probe import keep_freed_memory

from .closed_loop import JOBS, Job

WARM_UP_STEPS = 3


class Block(nn.Module):  # type: ignore[misc]
    def __init__(self, job: Job) -> None:
        super().__init__()
        self.heads = job.heads
        self.attention_norm = nn.LayerNorm(job.hidden)
        self.qkv = nn.Linear(job.hidden, 3 * job.hidden)
        self.attention_output = nn.Linear(job.hidden, job.hidden)
        wide = 4 * job.hidden
        self.mlp = nn.Sequential(
            nn.LayerNorm(job.hidden), nn.Linear(job.hidden, wide), nn.GELU(), nn.Linear(wide, job.hidden)
        )

    def forward(self, x: Any) -> Any:
        qkv = self.qkv(self.attention_norm(x)).chunk(3, dim=-1)
        by_head = (each.unflatten(-1, (self.heads, -1)).transpose(1, 2) for each in qkv)
        attended = functional.scaled_dot_product_attention(*by_head, is_causal=True)
        x = x + self.attention_output(attended.transpose(1, 2).flatten(2))
        return x + self.mlp(x)


class Transformer(nn.Module):  # type: ignore[misc]
    def __init__(self, job: Job) -> None:
        super().__init__()
        self.tokens = nn.Embedding(job.vocab, job.hidden)
        self.positions = nn.Parameter(torch.randn(job.sequence, job.hidden))
        blocks = (Block(job) for _ in range(job.layers))
        self.rest = nn.Sequential(*blocks, nn.LayerNorm(job.hidden), nn.Linear(job.hidden, job.vocab, bias=False))

    def forward(self, tokens: Any) -> Any:
        return self.rest(self.tokens(tokens) + self.positions)


def step_times(job: Job, steps: int) -> list[float]:
    model = Transformer(job)
    if dist.is_initialized():
        model = nn.parallel.DistributedDataParallel(model)
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-4)
    times = []
    for _ in range(WARM_UP_STEPS + steps):
        tokens, targets = torch.randint(job.vocab, (2, job.batch, job.sequence))
        start = time.perf_counter()
        functional.cross_entropy(model(tokens).flatten(0, 1), targets.flatten()).backward()
        optimizer.step()
        optimizer.zero_grad()
        times.append(time.perf_counter() - start)
    return times[WARM_UP_STEPS:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--plain-malloc", action="store_true")
    options = parser.parse_args()
    if not options.plain_malloc:
        keep_freed_memory()
    if int(os.environ.get("WORLD_SIZE", "1")) > 1:
        dist.init_process_group("gloo")
    times = {job.name: step_times(job, options.steps) for job in JOBS}
    if os.environ.get("RANK", "0") == "0":
        print(json.dumps(times))
    if dist.is_initialized():
        dist.destroy_process_group()


if __name__ == "__main__":
    main()
