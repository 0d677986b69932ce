"""Builds that are killed, starved of space or crowded: the index must always be whole."""

import json
import random
import resource
import shutil
import signal
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from sandbox import Sandbox, expect, finish

SEED = 1
QUERY = ("risk", "list", "--include-tests", "--now", "2026-02-01")
# The script fills the disk that it is given, so it refuses one that may hold anything else.
MAX_SMALL_DISK_BYTES = 256 << 20


def seconds_to_build(sandbox: Sandbox, *flags: str) -> float:
    sandbox.edit()
    started = time.perf_counter()
    sandbox.report("index", "build", *flags)
    return time.perf_counter() - started


def interrupt(sent: signal.Signals, points: int, sandbox: Sandbox) -> str:
    """Half of the builds rewrite the whole cache, and half follow an edit."""
    generator, stopped = random.Random(SEED), 0
    kinds = [(flags, seconds_to_build(sandbox, *flags)) for flags in (("--full",), ())]
    # A shell starts background jobs with Ctrl-C ignored, and children inherit that.
    allow_interrupts = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    for point in range(points):
        flags, seconds = kinds[point % 2]
        sandbox.edit()
        process = sandbox.start("index", "build", *flags, prepare=allow_interrupts)
        time.sleep(generator.uniform(0, seconds))
        process.send_signal(sent)
        code, _, errors = finish(process)
        expect(code in (0, -sent), f"point {point} ended with {code}: {errors}")
        stopped += code != 0
        sandbox.report("index", "validate")
        sandbox.expect_next_build_equals_a_cold_one()
    expect(stopped > points / 4, f"only {stopped} of {points} builds were stopped; use a larger repo")
    leftovers = [*sandbox.index.rglob(".unfinished-*"), *sorted(sandbox.index.glob("*/builds/*"))[2:]]
    expect(not leftovers, f"left behind: {leftovers}")
    return f"{stopped} of {points} builds were stopped before their end"


def expect_failure_keeps_the_index(sandbox: Sandbox, prepare: Callable[[], object] | None = None) -> bool:
    """Returns whether the build did fail."""
    before = sandbox.report("index", "status")["indexSignature"]
    code, _, errors = finish(sandbox.start("index", "build", "--full", prepare=prepare))
    if code != 0:
        expect(code == 4 and "--index-root" in errors, f"the build ended with {code}: {errors}")
        expect(sandbox.report("index", "status")["indexSignature"] == before, "a failed build was published")
    sandbox.report("index", "validate")
    return code != 0


def failing_writes(sandbox: Sandbox) -> str:
    """A cap on the size of files fails a write as a full disk does, and needs no privileges."""

    def cap(size: int) -> None:
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    sandbox.build()
    failures, sizes = 0, [0, *(4**power for power in range(4, 13))]
    for size in sizes:
        sandbox.edit()
        failures += expect_failure_keeps_the_index(sandbox, partial(cap, size))
        sandbox.expect_next_build_equals_a_cold_one()
    expect(failures, "no build failed")
    return f"{failures} of {len(sizes)} builds failed"


def full_disk(disk: Path, sandbox: Sandbox) -> str:
    expect(shutil.disk_usage(disk).total <= MAX_SMALL_DISK_BYTES, f"{disk} is on a file system of over 256 MB")
    folder = disk / sandbox.scratch.name
    sandbox.index, ballast = folder / "index", folder / "ballast"
    try:
        build_dir = Path(sandbox.report("index", "build")["buildDir"])
        needed, failures, levels = sum(file.stat().st_size for file in build_dir.iterdir()), 0, 10
        for level in range(levels):
            sandbox.edit()
            sandbox.build()
            # The build before the last is pruned first, which would make room.
            shutil.rmtree(min(build_dir.parent.iterdir()))
            sandbox.edit()
            ballast.write_bytes(bytes(max(0, shutil.disk_usage(disk).free - needed * level // levels)))
            failures += expect_failure_keeps_the_index(sandbox)
            ballast.unlink()
            sandbox.expect_next_build_equals_a_cold_one()
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    expect(failures, "no build failed")
    return f"{failures} of {levels} builds failed"


def crowd(sandbox: Sandbox) -> str:
    for _ in range(3):
        sandbox.edit()
        expected = sandbox.report(*QUERY, index=sandbox.scratch / "alone")
        builds = [sandbox.start("index", "build", "--full") for _ in range(8)]
        queries = [sandbox.start(*QUERY) for _ in range(8)]
        endings = [finish(process) for process in builds + queries]
        expect(all(code == 0 for code, _, _ in endings), "".join(errors for _, _, errors in endings))
        expect(all(json.loads(output) == expected for _, output, _ in endings[8:]), "an answer was not whole")
        sandbox.report("index", "validate")
    return "3 rounds of 8 builds and 8 queries"


def edits_during_a_build(sandbox: Sandbox) -> str:
    """Every edit keeps the file's size, and they come faster than its time can tell them apart."""
    generator, seconds, rounds = random.Random(SEED), seconds_to_build(sandbox, "--full"), 20
    for round_ in range(rounds):
        process = sandbox.start("index", "build", *(["--full"] if round_ % 2 else []))
        deadline = time.perf_counter() + generator.uniform(0, seconds)
        while time.perf_counter() < deadline:
            sandbox.edit()
            time.sleep(0.0005)
        code, _, errors = finish(process)
        expect(code == 0, errors)
        sandbox.report("index", "validate")
        sandbox.expect_next_build_equals_a_cold_one()
    return f"{rounds} builds, with {next(sandbox.edits)} edits"


def cases(kill_points: int, small_disk: Path | None) -> dict[str, Callable[[Sandbox], str]]:
    found: dict[str, Callable[[Sandbox], str]] = {
        "kill": partial(interrupt, signal.SIGKILL, kill_points),
        "ctrl-c": partial(interrupt, signal.SIGINT, 20),
        "failing-writes": failing_writes,
        "crowd": crowd,
        "edits-during-a-build": edits_during_a_build,
    }
    return found | ({"full-disk": partial(full_disk, small_disk)} if small_disk else {})
