"""The product as it is installed and run: from a package, on a terminal, by a user with few rights."""

import contextlib
import fcntl
import json
import os
import pty
import shutil
import subprocess
import termios
import time
import tomllib
from collections.abc import Callable
from functools import partial
from pathlib import Path

from sandbox import PROJECT, Sandbox, expect

MAX_CRATE_BYTES = 10_000_000
NOBODY = 65534


def on_terminal(command: list[str], variables: dict[str, str], meanwhile: Callable[[], object] = int) -> str:
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 120))
    environment = {"PATH": os.environ["PATH"], "TERM": "xterm", **variables}
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        meanwhile()
        shown = b""
        # Reading fails once the other end is closed.
        with contextlib.suppress(OSError):
            while block := os.read(ours, 1 << 16):
                shown += block
    os.close(ours)
    return shown.decode()


def terminal(sandbox: Sandbox) -> str:
    sandbox.build()
    listing, red = sandbox.command("risk", "list"), "\x1b[31m"
    expect(red in on_terminal(listing, {}), "no colour on a terminal")
    expect(red not in on_terminal(listing, {"NO_COLOR": "1"}), "colour despite NO_COLOR")

    def long_build(*flags: str) -> str:
        """Holding the index's lock makes a build last."""
        with (sandbox.index / "index-code" / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)

            def release() -> None:
                time.sleep(2)
                fcntl.flock(lock, fcntl.LOCK_UN)

            return on_terminal(sandbox.command("index", "build", "--full", *flags), {}, release)

    expect("Waiting for another build" in long_build(), "a long build showed no progress")
    expect("Waiting" not in long_build("--quiet"), "progress despite --quiet")
    return "colour and progress"


def read_only_checkout(sandbox: Sandbox) -> str:
    """No folder is read-only to root, so root runs the case as `nobody`."""
    sandbox.binary = Path(shutil.copy(sandbox.binary, sandbox.scratch))
    sandbox.scratch.chmod(0o777)
    (sandbox.repo / "locked.py").touch(0o000)
    sandbox.repo.chmod(0o555)

    def build(index: Path) -> "subprocess.CompletedProcess[str]":
        command = sandbox.command("index", "build", "--json", index=index)
        return subprocess.run(command, capture_output=True, text=True, user=NOBODY if os.geteuid() == 0 else None)

    inside, outside = build(sandbox.repo / ".pairofcleats"), build(sandbox.index)
    expect(inside.returncode == 4 and "--index-root" in inside.stderr, f"no remedy is given: {inside.stderr}")
    expect(outside.returncode == 0, outside.stderr)
    report = json.loads(outside.stdout)
    expect(report["findings"] > 0 and "locked.py" in report["skippedFiles"], outside.stdout)
    return "builds with --index-root, and names the file that it cannot read"


def install(sandbox: Sandbox, *source: str) -> str:
    root = sandbox.scratch / "installed"
    subprocess.run(["cargo", "install", "--locked", "--root", str(root), *source], cwd=sandbox.scratch, check=True)
    sandbox.binary = root / "bin" / "pairofcleats"
    findings = len(sandbox.report("risk", "list")["findings"])
    expect(findings > 0, "the installed binary finds nothing in the example app")
    sandbox.report("index", "validate")
    return f"{findings} findings in the example app"


def install_from_git(flags: list[str], sandbox: Sandbox) -> str:
    return install(sandbox, *flags, "--git", PROJECT.as_uri(), "pairofcleats")


def install_from_crate(flags: list[str], sandbox: Sandbox) -> str:
    package = ["cargo", "package", "--locked", "--no-verify", "--target-dir", str(sandbox.scratch)]
    subprocess.run(package, cwd=PROJECT, check=True)
    name = "pairofcleats-" + tomllib.loads((PROJECT / "Cargo.toml").read_text())["package"]["version"]
    crate = sandbox.scratch / "package" / f"{name}.crate"
    expect(crate.stat().st_size <= MAX_CRATE_BYTES, "the crate is too large to publish")
    shutil.unpack_archive(crate, sandbox.scratch, "gztar")
    return install(sandbox, *flags, "--path", str(sandbox.scratch / name))


def cases(install_flags: list[str]) -> dict[str, Callable[[Sandbox], str]]:
    return {
        "terminal": terminal,
        "read-only-checkout": read_only_checkout,
        "install-from-git": partial(install_from_git, install_flags),
        "install-from-crate": partial(install_from_crate, install_flags),
    }
