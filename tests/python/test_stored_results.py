"""A result of each format version, as that version wrote it. Never write these files again."""

from pathlib import Path

import pytest

import stepsim
from support import rows_in

STORED = Path(__file__).parent / "stored"
# They are runs of the bundled scenario `first`, whose comment does the sums.
FIRST_MS = {"load": 4, "host": 3, "transfer": 2, "compute": 10, "sync": 3, "save": 5}


@pytest.mark.parametrize("name", ["format-1.h5"])
def test_opens_whole(cli, name):
    result = stepsim.load(STORED / name)
    assert result.summary["step_time_s"] == pytest.approx(sum(FIRST_MS.values()) / 1000)
    for term, ms in FIRST_MS.items():
        assert list(result.breakdown.by_rank()[term]) == pytest.approx([ms / 1000] * 2)
    assert "timeline" in result.tables
    for table in result.tables:
        exported = cli("export", str(STORED / name), "--table", table).stdout
        assert len(rows_in(exported)) == len(result.table(table))
