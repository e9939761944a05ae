"""Self-contained HTML pages: those of `envrack report` and of `envrack evaluate --out`."""
