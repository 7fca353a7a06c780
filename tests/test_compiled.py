import os
import subprocess
import sys

import pytest

SCRIPT = """
import numpy as np
from spotwise.cluster.cityblock import cityblock
rows = np.arange(6, dtype=np.{kind}).reshape(2, 3)
print(cityblock(rows, rows, False)[0, 1], sum(cityblock.stats.cache_misses.values()))
"""


@pytest.mark.slow
def test_jobs_that_start_together_compile_each_loop_once(tmp_path):
    def start(kinds):
        jobs = [
            subprocess.Popen(
                [sys.executable, "-c", SCRIPT.format(kind=kind)],
                env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)},
                stdout=subprocess.PIPE,
                text=True,
            )
            for kind in kinds
        ]
        return sorted(job.communicate()[0].strip() for job in jobs)

    # Two types, whose code shares one index.
    assert start(["float32", "float64"] * 3) == ["9.0 0"] * 4 + ["9.0 1"] * 2
    assert start(["float32", "float64"]) == ["9.0 0"] * 2
