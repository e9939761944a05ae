"""`envrack gap`: replays a journal through `simulated`, and explains where the two part."""
