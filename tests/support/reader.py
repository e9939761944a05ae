"""Does what a page's fenced blocks say, as its reader would. CONTRIBUTING.md lists the marks."""

import os
import re
import shutil
import subprocess
import sys
import time

from support.cli import ENVRACK, STRICT_FLAGS

PATIENCE = 300  # seconds


def shows(printed, shown):
    """Whether these lines were printed, one after the other. `...` stands for any text."""
    pattern = "(?s:.*?)".join(map(re.escape, shown.split("...")))
    return re.search(f"(?m)^{pattern}", printed) is not None


class Reader:
    def __init__(self, folder, pytorch=False):
        self.folder = folder  # It follows each `cd`.
        self.notes = folder
        self.pytorch = pytorch
        self.printed = ""
        self.background = None
        self.env = os.environ | {
            "PATH": f"{ENVRACK.parent}{os.pathsep}{os.environ['PATH']}",
            "CXXFLAGS": STRICT_FLAGS,
        }
        if shutil.which("ccache"):
            self.env |= {"CMAKE_CXX_COMPILER_LAUNCHER": "ccache", "CCACHE_BASEDIR": str(folder)}

    def follow(self, blocks):
        try:
            for block in blocks:
                self.do(block)
        finally:
            if self.background:
                self.background.kill()
                self.background.wait()

    def do(self, block):
        match block.language, block.mark.split():
            case _, ["not", "run,", "as", "it", "needs", "PyTorch", *_] if self.pytorch:
                self.do(block._replace(mark=""))
            case _, ["not", "run,", "as", _, *_]:
                pass
            case _, ["save", "as", name]:
                (self.folder / name).write_text(block.text)
            case "diff", ["apply", "to", name]:
                self.edit(self.folder / name, block)
            case "python", []:
                self.run(block, [sys.executable, "-c", block.text])
            case "sh", []:
                self.shell(block)
            case "sh", ["exits", "with", code]:
                self.shell(block, int(code))
            case "sh", ["in", "the", "background"]:
                self.start(block)
            case "text", []:
                assert shows(self.printed, block.text), f"{block.place} is not in:\n{self.printed}"
            case "text", ["from", "the", "background"]:
                self.wait_for(block)
            case _:
                raise AssertionError(f"{block.place} is not run, and has no mark that says why")

    def run(self, block, words, code=0):
        done = subprocess.run(
            words,
            cwd=self.folder,
            env=self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=PATIENCE,
        )
        self.printed = done.stdout
        assert done.returncode == code, f"{block.place} gave {done.returncode}:\n{done.stdout}"

    def shell(self, block, code=0):
        record = self.notes / "folder.txt"
        script = f'trap \'pwd >"$0"\' EXIT\npython() {{ "{sys.executable}" "$@"; }}\n{block.text}'
        self.run(block, ["bash", "-euo", "pipefail", "-c", script, record], code)
        self.folder = self.folder / record.read_text().rstrip("\n")

    def edit(self, path, block):
        lines = [line if line != "\n" else " \n" for line in block.text.splitlines(keepends=True)]
        before, after = ("".join(x[1:] for x in lines if x[0] in kept) for kept in (" -", " +"))
        text = path.read_text()
        assert text.count(before) == 1, f"{block.place} does not fit {path.name}"
        path.write_text(text.replace(before, after))

    def start(self, block):
        with open(self.notes / "background.txt", "w") as log:
            words = ["bash", "-c", f"exec {block.text}"]
            self.background = subprocess.Popen(
                words, cwd=self.folder, env=self.env, stdout=log, stderr=log
            )

    def wait_for(self, block):
        deadline = time.monotonic() + PATIENCE
        while not shows(printed := (self.notes / "background.txt").read_text(), block.text):
            going = self.background.poll() is None and time.monotonic() < deadline
            assert going, f"{block.place} is not in:\n{printed}"
            time.sleep(0.1)
