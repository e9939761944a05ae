"""Follows a run that watches its manifest."""

import os
import signal
import subprocess

from support.cli import ENVRACK, read_csv


class Watched:
    """A paced `run --watch`, whose log is followed."""

    def __init__(self, cli, manifest):
        self.cli = cli
        self.said = []
        words = [*cli.run_words(manifest), "--watch", "--pace", "5ms", "--steps", "20000"]
        self.process = subprocess.Popen(
            [ENVRACK, *words, "--swap", "3:description=running", "--trace", "t.csv"],
            cwd=cli.folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.expect("step 3: swapped")

    def expect(self, words):
        """Waits for a line with these words, and gives its step."""
        for line in self.process.stderr:
            self.said.append(line)
            if words in line:
                return int(line.split("step ")[1].split(":")[0])
        raise AssertionError(f"the run ended without saying {words!r}")

    def replace(self, name, content):
        os.replace(self.cli.write("draft", content), self.cli.folder / name)

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.communicate(timeout=60)
        return read_csv(self.cli.folder / "t.csv")
