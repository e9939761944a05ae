"""Saves a policy's episodes as a Minari data set."""
