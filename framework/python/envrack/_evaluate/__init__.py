"""Plays policies beside baselines, and judges them. docs/reference/evaluation.md has the method."""
