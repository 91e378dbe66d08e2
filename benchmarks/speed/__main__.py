"""Times everything: each job on each input, the kernels beside their peers, and their share of the peak."""

import subprocess

from benchmarks import harness
from benchmarks.speed import intrinsic, jobs, python_api, serve

harness.main(lambda data: (row for part in (jobs, python_api, intrinsic, serve) for row in part.rows(data)))
print(flush=True)
subprocess.run(["cargo", "bench", "-q", "--workspace", "--bench", "peak"], cwd=harness.REPOSITORY, check=True)
