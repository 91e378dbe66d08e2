"""Speed beside the fastest peers, and accuracy on public corpora. See docs/results.md."""
