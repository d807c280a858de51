"""What `stepsim.run` of a small scenario costs, as when an optimiser calls it in a loop."""

import time
import timeit
from typing import Any

Scenario = str | dict[str, Any]

SCENARIOS: dict[str, Scenario] = {
    "Python: the bundled scenario `first`": "first",
    "Python: a dict with one kernel on an H100": {
        "system": {"devices": {"gpu": "h100-sxm"}},
        "workload": {"ops": [{"op": "kernel", "flops": 1e12, "bytes": 1e9}]},
    },
}
_CALLS = 200


def cpu_s_of_run(scenario: Scenario, repeats: int) -> float:
    import stepsim  # Only now, since each program that is started afterwards counts this one's memory as its own.

    timer = timeit.Timer(lambda: stepsim.run(scenario).summary["step_time_s"], timer=time.process_time)
    timer.timeit(1)  # The first call imports the package.
    return min(timer.repeat(repeats, _CALLS)) / _CALLS
