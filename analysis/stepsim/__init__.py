"""Reads the HDF5 files that `stepsim run` writes. It simulates nothing.

>>> result = stepsim.load("demo.h5")
>>> result.summary["step_time_s"]
>>> result.breakdown.by_rank()
>>> stepsim.plot_breakdown(result, "demo.png")
"""

from stepsim._errors import ResultError
from stepsim._plot import COLOURS, plot_breakdown
from stepsim._result import Result, load
from stepsim._times import Times

__all__ = ["COLOURS", "Result", "ResultError", "Times", "load", "plot_breakdown"]
