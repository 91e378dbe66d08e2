"""Accuracy on real corpora, beside baselines: one module for each section of docs/results.md."""
