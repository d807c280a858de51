"""Unequal flows on a two-level fat tree, which leave no symmetry to fold, written for stepsim and for SimGrid."""

import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

NODES_PER_LEAF = 16
SPINES = 8
LINK_GB_PER_S = 25

SCENARIO = """\
system:
  nics: {{nic: {{}}}}
  nodes: {nodes}
  network:
    topology: fat-tree
    nodes_per_leaf: {per_leaf}
    spines: {spines}
    routing: dmodk  # As SimGrid routes.
    link: {{bandwidth: {rate} GB/s}}
workload:
  flows: flows.csv
"""

# SimGrid's parser wants this very DOCTYPE, and does not fetch it.
PLATFORM = """\
<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="tree" prefix="node" suffix="" radical="0-{last}" speed="1Gf" bw="{rate}GBps" lat="0s"
           sharing_policy="SPLITDUPLEX" topology="FAT_TREE" topo_parameters="2;{per_leaf},{leaves};1,{spines};1,1"/>
</platform>
"""


class Flow(NamedTuple):
    source: int
    destination: int
    size: int
    start_s: float


@dataclass(frozen=True)
class Traffic:
    nodes: int
    arrivals: int | None = None
    """How many flows arrive at random. Without it, every node sends to every other at once."""

    def flows(self) -> Iterator[Flow]:
        return _all_to_all(self.nodes) if self.arrivals is None else _arrivals(self.nodes, self.arrivals)

    def write_for_stepsim(self, folder: Path) -> Path:
        with (folder / "flows.csv").open("w") as table:
            table.write("from,to,bytes,start_s\n")
            table.writelines(f"node{a}.nic,node{b}.nic,{size},{start:.9f}\n" for a, b, size, start in self.flows())
        return self._fill(SCENARIO, folder / "flows.yaml")

    def write_for_simgrid(self, folder: Path) -> tuple[Path, Path]:
        path = folder / "flows.txt"
        with path.open("w") as table:
            table.writelines(f"node{a} node{b} {size} {start:.9f}\n" for a, b, size, start in self.flows())
        return self._fill(PLATFORM, folder / "platform.xml"), path

    def _fill(self, template: str, path: Path) -> Path:
        shape = {"nodes": self.nodes, "last": self.nodes - 1, "leaves": self.nodes // NODES_PER_LEAF}
        path.write_text(template.format(per_leaf=NODES_PER_LEAF, spines=SPINES, rate=LINK_GB_PER_S, **shape))
        return path


def _all_to_all(nodes: int) -> Iterator[Flow]:
    generator = random.Random(nodes)
    for source, destination in itertools.permutations(range(nodes), 2):
        yield Flow(source, destination, generator.randrange(1_000_000, 16_000_000), 0)


def _arrivals(nodes: int, count: int) -> Iterator[Flow]:
    """A Poisson process between random pairs, which offers the spines 70% of what they can carry."""
    generator = random.Random(nodes)
    mean_size = 32e6
    spine_bytes_per_s = nodes // NODES_PER_LEAF * SPINES * LINK_GB_PER_S * 1e9
    gaps = (generator.expovariate(0.7 * spine_bytes_per_s / mean_size) for _ in range(count))
    for start in itertools.accumulate(gaps):
        source, destination = generator.sample(range(nodes), 2)
        yield Flow(source, destination, 10_000 + int(generator.expovariate(1 / mean_size)), start)
