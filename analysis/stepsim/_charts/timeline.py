"""What ran when, with a lane for each stream or rank. It zooms from a whole step down to single kernels."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stepsim._charts.chart import Chart, Spec, amount, category, colour_by_term, data, tooltip
from stepsim._result import Result
from stepsim._terms import PARTS
from stepsim._units import duration, time_unit

_MOST_SPANS = 130_000  # In one result's first timelines together, at about 25 bytes each.
_MOST_NAMES = 5_000
_LONGEST_NAME = 100
_MOST_RANKS = 16
_MOST_LANES = 24
_FEW_SPANS = 400
_TICKS = 100_000_000  # In the whole width. Spans are stored as counts of them.
_COLUMNS = 1000
_THREAD = "launching thread"
_FROM_BOTTOM_TO_TOP = ["waiting", "host", "load", "save", "communication", "transfer", "compute"]


@dataclass(frozen=True)
class _View:
    spans: pd.DataFrame
    begin: float
    end: float
    notes: list[str]
    most_spans: int


def first_steps(result: Result) -> Chart | None:
    spans = _spans_of(result)
    if spans.empty:
        return None
    steps = _first_steps_of(spans)
    title = "Timeline of one step" if len(steps) == 1 else f"Timeline of {len(steps)} steps"
    return _chart(result, title, "zoom", _view_of(result, spans, steps, _MOST_SPANS))


def checkpoint_step(result: Result) -> Chart | None:
    """The first step that saves, unless `first_steps` has it."""
    spans = _spans_of(result)
    if spans.empty:
        return None
    saving = spans["step"][(spans["term"] == "save") & ~_is_background(spans)]
    if saving.empty or (step := saving.min()) in _first_steps_of(spans):
        return None
    view = _view_of(result, spans, [step], _MOST_SPANS // 4)
    return _chart(result, f"Timeline of step {step:,}, with its checkpoint", "checkpoint_zoom", view)


def _first_steps_of(spans: pd.DataFrame) -> list[int]:
    """As many consecutive steps as can be told apart."""
    counts = spans["step"].value_counts().sort_index()
    is_shown = (counts.index == counts.index[0] + np.arange(len(counts))) & (counts.cumsum() <= _FEW_SPANS)
    return list(counts.index[: max(1, is_shown.sum())])


def _is_background(spans: pd.DataFrame) -> "pd.Series[bool]":
    """Such work runs on across the ends of steps."""
    return spans["stream"].str.fullmatch(r"worker \d+|checkpoint writer").astype(bool)


def _spans_of(result: Result) -> pd.DataFrame:
    return result.table("timeline") if "timeline" in result.tables else pd.DataFrame()


def _view_of(result: Result, spans: pd.DataFrame, steps: list[int], most_spans: int) -> _View:
    own = spans[spans["step"].isin(steps) & ~_is_background(spans)]
    own = spans if own.empty else own
    end = own["end_s"].max()
    begin = min(own["start_s"].min(), end - result.step_times.reindex(steps).sum())  # A step may begin with a wait.
    spans = spans[(spans["end_s"] > begin) & (spans["start_s"] < end)]
    ranks = _ranks_to_show(spans, result.table("classes"))
    notes = []
    if len(ranks) < result.summary["simulated"]["classes"]:
        notes.append(f"It shows {len(ranks)} of {result.summary['ranks']:,} ranks, with the one that computes longest.")
    elif len(ranks) < result.summary["ranks"]:
        notes.append(f"Ranks that behave alike are shown once: {len(ranks)} for all {result.summary['ranks']:,}.")
    return _View(spans[spans["rank"].isin(ranks)], begin, end, notes, most_spans // result.jobs_in_file)


def _ranks_to_show(spans: pd.DataFrame, classes: pd.DataFrame) -> list[int]:
    """All, or else one for each stage of a pipeline, or else some from all over."""
    stored = np.unique(spans["rank"])
    stages = classes[classes["rank"].isin(stored)].drop_duplicates("stage")
    if len(stored) > _MOST_RANKS // 2 and len(stages) > 1:
        stored = np.unique(stages["rank"])
    ranks: list[int] = stored[np.linspace(0, len(stored) - 1, min(_MOST_RANKS, len(stored))).astype(int)].tolist()
    computing = (spans["end_s"] - spans["start_s"]).where(spans["term"] == "compute", 0)
    slowest = computing.groupby(spans["rank"]).sum().nlargest(1).index[0]
    ranks[int(np.abs(np.array(ranks) - slowest).argmin())] = slowest
    return ranks


def _lanes_of(result: Result, spans: pd.DataFrame) -> tuple["pd.Series[str]", bool]:
    """Each span's lane, in the order of the lanes, and whether streams share them. Spans without one are left out."""
    streams = spans["stream"].astype(str)
    place = np.select([_is_background(spans), streams == _THREAD, streams == "main"], [0, 1, 2], 3)
    keys = pd.DataFrame({"rank": spans["rank"], "place": place, "stream": streams})
    ranks = keys["rank"].nunique()
    merged = ranks > 3 or len(keys.drop_duplicates()) > _MOST_LANES
    if merged:
        keys["stream"] = np.where(place < 2, "host", "device")
        keys["place"] = place >= 2
        if result.terms.loc[["load", "host"], "share"].sum() < 0.05 and keys["place"].any():
            keys = keys[keys["place"]]
    keys = keys.sort_values(["rank", "place", "stream"])
    if ranks == 1:
        return keys["stream"], merged
    names = "rank " + keys["rank"].astype(str)
    return (names if keys["stream"].nunique() == 1 else names + " · " + keys["stream"]), merged


def _sampled(spans: pd.DataFrame, view: _View) -> tuple[pd.DataFrame, list[str]]:
    """Keeps the middle of the step whole. Elsewhere a short span stays if it covers a cell's centre, and fills it."""
    half = view.most_spans // 2
    start, end = spans["start_s"] - view.begin, spans["end_s"] - view.begin
    first = (len(spans) - half) // 2
    low, high = np.sort(start)[[first, first + half]]
    is_whole = (start >= low) & (start < high)
    cell = (view.end - view.begin) / half
    while (is_kept := is_whole | ((end / cell).round() > (start / cell).round())).sum() > view.most_spans:
        cell *= 1.3
    stays = is_whole | (end - start >= cell)
    edges = {
        column: view.begin + times.where(stays, (times / cell).round() * cell)
        for column, times in (("start_s", start), ("end_s", end))
    }
    whole = f"all of them are there from {duration(low)} to {duration(high)}"
    return spans.assign(**edges)[is_kept], [f"Spans under {duration(cell)} are sampled; {whole}."]


def _chart(result: Result, title: str, zoom: str, view: _View) -> Chart:
    lane_of_span, merged = _lanes_of(result, view.spans)
    spans = view.spans.loc[lane_of_span.index]
    spans["lane"], lanes = pd.factorize(lane_of_span)
    spans, sampling = (spans, []) if len(spans) <= view.most_spans else _sampled(spans, view)
    name_numbers, names = pd.factorize(spans["name"].astype(str).str.slice(0, _LONGEST_NAME))
    tick = (view.end - view.begin) / _TICKS
    start, end = (((spans[edge] - view.begin) / tick).clip(0, _TICKS).round() for edge in ("start_s", "end_s"))
    part = pd.Categorical(spans["term"].astype(str), _FROM_BOTTOM_TO_TOP).codes
    # Lane, name, part, start and duration. Every span is a line of CSV, to keep the page small.
    numbers = {"l": spans["lane"], "n": np.minimum(name_numbers, _MOST_NAMES), "p": part, "s": start, "d": end - start}
    rows = pd.DataFrame(numbers).astype(int).sort_values("p", kind="stable")
    texts = {
        "l": ("lane", list(lanes)),
        "n": ("name", [*names[:_MOST_NAMES], "(one of many)"]),
        "p": ("term", [PARTS[part][0] for part in _FROM_BOTTOM_TO_TOP]),
    }
    size, unit = time_unit(view.end - view.begin)
    length = (view.end - view.begin) / size
    spec = {
        "data": {"values": rows.to_csv(index=False), "format": {"type": "csv", "parse": dict.fromkeys(rows, "number")}},
        "transform": [
            *_onto_columns(zoom, length, keep_all=len(rows) <= _FEW_SPANS),
            *(_look_up(key, *named) for key, named in texts.items()),
            {"calculate": f"format(datum.d * {tick}, '.3~s') + 's'", "as": "time"},
        ],
        "height": len(lanes) * (30 if len(lanes) <= 10 else 21),
        "encoding": {
            "x": amount(
                "left",
                f"Time ({unit})",
                scale={"domain": [0, length], "nice": False, "round": True},
                axis={"tickCount": 10},
            ),
            "y": category("lane", scale={"domain": list(lanes), "paddingInner": 0.15}),
        },
        "layer": _bars_and_names(zoom, colour_by_term(spans["term"]), named=not merged),
    }
    shared = ["A device's streams share its lane, with kernels on top."] if merged else []
    return Chart(
        title,
        " ".join([f"{duration(view.end - view.begin)} in all.", *view.notes, *shared, *sampling]),
        spec,
        wide=True,
    )


def _onto_columns(zoom: str, length: float, keep_all: bool) -> list[Spec]:
    """Draws a span over the columns whose edges it covers.

    So the marks are few at any zoom, and each term gets its true share of the ink, however short its spans are.
    """
    low, high = (f"({zoom}.left ? {zoom}.left[{edge}] : {edge * length})" for edge in (0, 1))
    column = f"(({high} - {low}) / {_COLUMNS})"
    start, end = (f"({ticks} * {length / _TICKS})" for ticks in ("datum.s", "(datum.s + datum.d)"))
    left, right = (f"round({time} / {column}) * {column}" for time in (start, end))
    return [
        {"filter": f"{end} >= {low} && {start} <= {high}" + ("" if keep_all else f" && {right} > {left}")},
        {"calculate": f"max({left}, {low})", "as": "left"},
        {"calculate": f"min(max({right}, datum.left + {column}), {high})", "as": "right"},
        {"calculate": f"(datum.right - datum.left) / {column}", "as": "columns"},
    ]


def _look_up(key: str, field: str, texts: list[str]) -> Spec:
    table = data(pd.DataFrame({field: texts}).reset_index())
    return {"lookup": key, "from": {"data": table, "key": "index", "fields": [field]}}


def _bars_and_names(zoom: str, colour: Spec, named: bool) -> list[Spec]:
    bars = {
        "params": [{"name": zoom, "select": {"type": "interval", "encodings": ["x"]}, "bind": "scales"}],
        "mark": {"type": "rect", "clip": True, "stroke": "white", "strokeWidth": {"expr": "datum.columns > 6 ? 1 : 0"}},
        "encoding": {"x2": {"field": "right"}, "color": colour, "tooltip": tooltip("name", "term", "time", "lane")},
    }
    # In a shared lane a kernel may cover another span, whose name must not show through.
    visible = "" if named else " && datum.term == 'compute'"
    is_pale = f"datum.term == '{PARTS['waiting'][0]}'"
    ink = {"expr": f"{is_pale} ? '#7a3b06' : 'white'"}
    names = {
        "transform": [{"filter": f"datum.columns > 55{visible}"}],
        "mark": {"type": "text", "align": "left", "dx": 4, "color": ink, "limit": {"expr": "0.68 * datum.columns - 6"}},
        "encoding": {"text": {"field": "name"}, "tooltip": tooltip("name", "term", "time", "lane")},
    }
    return [bars, names]
