"""Times everything: each job on each input, then the kernels beside their peers."""

from benchmarks import harness
from benchmarks.speed import align, intrinsic, jobs, python_api

harness.main(lambda data: (row for part in (jobs, python_api, intrinsic, align) for row in part.rows(data)))
