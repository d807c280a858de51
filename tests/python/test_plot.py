import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex

import stepsim
from support import PLAIN_BY_RANK, PLAIN_MEAN, PLAIN_STEP_S, REDUCE_S, TERMS

COLOURS = ["#56b4e9", "#e69f00", "#cc79a7", "#009e73", "#d55e00", "#0072b2"]


@pytest.fixture
def plain(plain_file):
    with stepsim.load(plain_file) as result:
        yield result
    pyplot.close("all")


def test_bars_show_exposed_and_busy_time_in_fixed_colours(plain):
    axes = stepsim.plot_breakdown(plain)
    busy, exposed = axes.containers
    assert [label.get_text() for label in axes.get_yticklabels()] == TERMS
    assert [to_hex(bar.get_facecolor()) for bar in exposed] == COLOURS
    assert "(ms)" in axes.get_xlabel()
    assert [bar.get_width() for bar in exposed] == pytest.approx([PLAIN_MEAN[term] * 1e3 for term in TERMS])
    assert busy[TERMS.index("sync")].get_width() == pytest.approx(REDUCE_S * 1e3)


@pytest.mark.parametrize(("by", "count"), [("step", 3), ("rank", 2)])
def test_stack_reaches_the_step_time(plain, by, count):
    axes = stepsim.plot_breakdown(plain, by=by)
    assert [to_hex(layer.get_facecolor()[0]) for layer in axes.collections] == COLOURS
    assert axes.dataLim.intervaly == pytest.approx([0, PLAIN_STEP_S * 1e3])
    assert axes.get_xlim() == (-0.5, count - 0.5)


def test_stack_shows_which_rank_waits(plain):
    sync = stepsim.plot_breakdown(plain, by="rank").collections[TERMS.index("sync")].get_paths()[0]
    just_after_rank_0_computes = sum(PLAIN_BY_RANK[0][term] for term in TERMS[:4]) * 1e3 + 1
    assert [sync.contains_point((rank, just_after_rank_0_computes)) for rank in (0, 1)] == [True, False]


def test_draws_on_the_given_axes(plain):
    _, (left, right) = pyplot.subplots(ncols=2)
    assert stepsim.plot_breakdown(plain, ax=right) is right
    assert (left.has_data(), right.has_data()) == (False, True)


def test_unknown_view(plain):
    with pytest.raises(ValueError, match="'term', 'step' or 'rank'"):
        stepsim.plot_breakdown(plain, by="node")
