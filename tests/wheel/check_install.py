"""Installs envrack in a bare Debian 12, as docs/reference/installing.md says, and follows the
README there. `./dev test-install` runs this file, as root, and pytest alone does not."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from support import reader, venues
from support.cli import ROOT
from support.markdown import blocks

ROOTS = ROOT / "build" / "bare"
INSTALLING = ROOT / "docs/reference/installing.md"
COMPILERS = "cc c++ gcc g++ clang cmake make"


def output(*words):
    return subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True).stdout


def debian_sources():
    """This machine's mirrors, as lines of a sources.list. The main archive comes first."""
    line = "deb $(REPO_URI) $(CODENAME) main"
    found = output("apt-get", "indextargets", "--format", line, "Origin: Debian").splitlines()
    return sorted(set(found), key=lambda source: source.split()[2])


def pip_settings():
    """This machine's, as variables."""
    lines = output(sys.executable, "-m", "pip", "config", "list").splitlines()
    pairs = (re.fullmatch(r"[^.]+\.([^=]+)=(.*)", line).groups() for line in sorted(lines)[::-1])
    return {f"PIP_{key.upper().replace('-', '_')}": ast.literal_eval(text) for key, text in pairs}


@pytest.fixture(scope="module")
def base():
    """It is made once, and never entered. Delete build/bare to have it made again."""
    if not (ROOTS / "base").exists():
        shutil.rmtree(ROOTS, ignore_errors=True)
        ROOTS.mkdir(parents=True)
        options = ["--variant=minbase", "--include=python3,python3-venv"]
        mirror = debian_sources()[0].split()[1]
        # If it is killed, its mounts go with it, and are not left for a later deletion to meet.
        debootstrap = ["unshare", "--mount", "--propagation=private", "debootstrap"]
        subprocess.run([*debootstrap, *options, "bookworm", ROOTS / "new", mirror], check=True)
        (ROOTS / "new").rename(ROOTS / "base")
    return ROOTS / "base"


class Root:
    """A copy of the base, with `work` in it at the same path as outside.

    Folders are mounted only in the namespace of one command. Outside it they are empty, so
    deleting a root never reaches what was mounted in it.
    """

    def __init__(self, base, folder, work):
        subprocess.run(["cp", "--archive", base, folder], check=True)
        self.folder, self.work, self.mounts = folder, work, {}
        self.python = work / ".venv/bin/python"
        self.env = {"HOME": "/root", "LANG": "C.UTF-8", "DEBIAN_FRONTEND": "noninteractive"}
        self.env["PATH"] = f"{self.python.parent}:/usr/sbin:/usr/bin"
        self.share(work, "rw")
        self.share("/sys")
        self.inside("/etc/dpkg/dpkg.cfg.d/scratch").write_text("force-unsafe-io\n")  # No fsync.
        self.use_this_machines_mirrors()

    def share(self, path, mode="ro"):
        self.inside(path).mkdir(parents=True, exist_ok=True)
        self.mounts[path] = mode

    def inside(self, path):
        return self.folder / Path(path).relative_to("/")

    def use_this_machines_mirrors(self):
        for file in ("/etc/hosts", "/etc/resolv.conf"):
            shutil.copyfile(file, self.inside(file))
        self.inside("/etc/apt/sources.list").write_text("\n".join(debian_sources()) + "\n")
        apt = output("apt-config", "dump", "Acquire") + 'APT::Get::Assume-Yes "true";\n'
        self.inside("/etc/apt/apt.conf.d/outside").write_text(apt)

        pip = pip_settings()
        authorities = pip.get("PIP_CERT", "/etc/ssl/certs/ca-certificates.crt")
        shutil.copyfile(authorities, self.inside("/etc/pip-authorities.pem"))
        cache = Path(output(sys.executable, "-m", "pip", "cache", "dir").strip())
        cache.mkdir(parents=True, exist_ok=True)
        self.share(cache, "rw")
        self.env |= pip | {k: v for k, v in os.environ.items() if k.lower().endswith("_proxy")}
        self.env |= {"PIP_CERT": "/etc/pip-authorities.pem", "PIP_CACHE_DIR": str(cache)}
        self.env["PIP_COMPILE"] = "0"  # It would spend minutes on PyTorch.

    def words(self, command, folder):
        """What runs a command inside, in that folder."""
        mount = (
            'root=$0; while [ "$1" != -- ]; do mount --bind -o "$2" "$1" "$root$1"; shift 2; done; '
            'shift; mount -t tmpfs none "$root/dev/shm"; exec chroot "$root" "$@"'
        )
        private = ["--mount", "--propagation=private", "--pid", "--kill-child"]
        mounts = [word for pair in self.mounts.items() for word in pair]
        variables = [f"{name}={value}" for name, value in self.env.items()]
        return [
            *["unshare", *private, f"--mount-proc={self.inside('/proc')}"],
            *["sh", "-ec", mount, self.folder, *mounts, "--"],
            *["env", "--ignore-environment", f"--chdir={folder}", *variables, *command],
        ]

    def shell(self, script, code=0):
        words = self.words(["bash", "-eo", "pipefail", "-c", script], self.work)
        done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert done.returncode == code, done.stdout[-5000:] + done.stderr[-5000:]
        return done.stdout + done.stderr

    def install(self, placeholder, value):
        """Runs the block of the page on installing that has this placeholder."""
        (script,) = (block.text for block in blocks(INSTALLING) if placeholder in block.text)
        self.shell(script.replace(placeholder, value).replace("sudo ", ""))


class ReaderInRoot(reader.Reader):
    def __init__(self, root):
        super().__init__(root.work, pytorch=True)
        self.root = root

    def do(self, block):
        few_steps = re.sub(r"(envrack train .*--steps) \d+", r"\1 4096", block.text)
        super().do(block._replace(text=few_steps))

    def run(self, block, words, code=0):
        words = [str(word).replace(sys.executable, str(self.root.python)) for word in words]
        super().run(block, self.root.words(words, self.folder), code)


@pytest.fixture
def root(base, tmp_path, request):
    folder = ROOTS / request.node.name
    shutil.rmtree(folder, ignore_errors=True)
    yield Root(base, folder, tmp_path)
    for large in (folder, tmp_path / ".venv"):
        shutil.rmtree(large, ignore_errors=True)


def follow_the_readme(root):
    ReaderInRoot(root).follow(blocks(ROOT / "README.md"))
    assert (root.work / "examples/manifests").is_dir(), "the README copied no examples"
    assert list(root.work.rglob("policy.onnx")), "the README trained nothing"
    assert list(root.work.glob("*.html")), "the README judged nothing"


def test_the_wheel_needs_no_compiler(root, wheel):
    shutil.copy(wheel, root.work)
    root.install("WHEEL", f"./{wheel.name}")
    root.shell(f"command -v {COMPILERS}", code=1)
    follow_the_readme(root)


def test_the_wheel_finds_the_authorities_of_another_system(root, wheel, tmp_path):
    """The root loses all that Debian has for TLS, and gets a file where Red Hat keeps it."""
    shutil.copy(wheel, root.work)
    root.shell(f"/usr/bin/python3 -m venv .venv; .venv/bin/pip install {wheel.name}")
    root.shell("rm -r /etc/ssl /usr/lib/ssl /usr/lib/*/libssl.so*; mkdir -p /etc/pki/tls/certs")
    root.env |= venues.KEYS
    pem = venues.self_signed(tmp_path)
    with closing(venues.StandIn("binance", tmp_path, "--certificate", pem)) as venue:
        (tmp_path / "live.json").write_text(json.dumps(venue.manifest()))
        play = "envrack run live.json --policy constant:1 --steps 1"
        assert "set SSL_CERT_FILE" in root.shell(play, code=1)
        shutil.copy(pem, root.inside("/etc/pki/tls/certs/ca-bundle.crt"))
        root.shell(play)
        assert venue.position() > 0


def test_a_git_url_needs_only_the_packages_that_the_docs_name(root):
    """It installs the last commit."""
    # Not a shallow one: pip's partial clone of that makes git 2.39 start fetches without end.
    repository = root.work / "envrack.git"
    subprocess.run(["git", "clone", "-q", "--bare", ROOT, repository], check=True)
    # With these the compiler's commands are the dev preset's, so ccache has most of the work.
    cache = output("ccache", "--get-config", "cache_dir").strip()
    root.share(cache, "rw")
    root.env |= {"CCACHE_DIR": cache, "CC": "cc", "CXX": "c++", "SKBUILD_BUILD_DIR": "build/wheel"}
    root.env |= {"SKBUILD_CMAKE_DEFINE": "ENVRACK_WERROR=ON", "GIT_NO_LAZY_FETCH": "1"}

    root.install("URL", f"file://localhost{repository}")
    notes = list(root.work.glob(".venv/lib/*/site-packages/envrack/lib/envrack/plugins/*.absent"))
    assert notes and all(note.with_suffix(".so").exists() for note in notes)
    follow_the_readme(root)
