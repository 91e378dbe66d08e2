"""Timings beside the fastest peers. `python -m benchmarks.speed DATA` runs them all."""
