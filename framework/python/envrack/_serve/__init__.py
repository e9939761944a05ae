"""`envrack serve`: any manifest over OpenEnv."""
