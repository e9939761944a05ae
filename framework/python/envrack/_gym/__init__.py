"""Signals and errors in the forms that Gymnasium and the trainers expect."""
