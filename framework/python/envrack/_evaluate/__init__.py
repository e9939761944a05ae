"""Plays policies beside baselines, and judges them. docs/evaluation.md has the method."""
