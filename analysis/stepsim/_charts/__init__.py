"""Every plot is written once, in Vega-Lite. A page draws it live, and vl-convert draws it into a file."""

from collections.abc import Callable, Iterable

import pandas as pd

from stepsim._charts import memory, roofline, study, terms, timeline, topology
from stepsim._charts.chart import Chart
from stepsim._errors import InputError
from stepsim._result import Result

# Each returns None if the result has nothing for it to show.
OF_JOB: dict[str, Callable[[Result], Chart | None]] = {
    "terms": terms.exposed_and_busy,
    "timeline": timeline.first_steps,
    "checkpoint": timeline.checkpoint_step,
    "ranks": terms.by_rank,
    "steps": terms.by_step,
    "roofline": roofline.kernels_under_roofs,
    "memory": memory.over_time,
}
OF_SYSTEM: dict[str, Callable[[Result], Chart | None]] = {
    "network": topology.network,
    "node": topology.busiest_node,
}
OF_STUDY: dict[str, Callable[[pd.DataFrame], Chart | None]] = {
    "terms": study.stacked_terms,
    "differences": study.differences,
    "curves": study.curves,
    "grid": study.grid,
}


def charts(subject: Result | pd.DataFrame, names: Iterable[str] | None = None) -> dict[str, Chart]:
    """The plots of a run, a comparison or a sweep by name: those asked for, or all that have something to show."""
    known = list(OF_JOB | OF_SYSTEM if isinstance(subject, Result) else OF_STUDY)
    found = {}
    for name in known if names is None else names:
        if name not in known:
            raise InputError(f"this result has no plot called '{name}'; choose from {', '.join(known)}")
        chart = (OF_JOB | OF_SYSTEM)[name](subject) if isinstance(subject, Result) else OF_STUDY[name](subject)
        if chart is not None:
            found[name] = chart
        elif names is not None:
            raise InputError(f"this result has nothing to show in the plot '{name}'; leave it out")
    return found
