#!/usr/bin/env python3
"""Runs the fault cases that are too slow for `cargo test`, each on a scratch copy of a repo. Linux only."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import interruptions
import limit_cases
import surroundings
from sandbox import EXAMPLE_APP, PROJECT, CaseError, Sandbox


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=PROJECT / "target" / "release" / "pairofcleats")
    parser.add_argument("--repo", type=Path, default=EXAMPLE_APP, help="the repo whose builds are interrupted")
    parser.add_argument("--only", nargs="+", default=[""], metavar="PREFIX", help="the cases whose names start so")
    parser.add_argument("--skip", nargs="+", default=[], metavar="PREFIX", help="not the cases whose names start so")
    parser.add_argument("--kill-points", type=int, default=200)
    parser.add_argument(
        "--small-disk", type=Path, help="a folder on a file system of its own, such as a tmpfs, to fill"
    )
    parser.add_argument("--install-flag", action="append", default=[], metavar="FLAG", help="for `cargo install`")
    arguments = parser.parse_args()
    groups = [
        (EXAMPLE_APP, limit_cases.cases()),
        (arguments.repo, interruptions.cases(arguments.kill_points, arguments.small_disk)),
        (EXAMPLE_APP, surroundings.cases(arguments.install_flag)),
    ]
    chosen = [
        (name, repo, case)
        for repo, cases in groups
        for name, case in cases.items()
        if name.startswith(tuple(arguments.only)) and not name.startswith(tuple(arguments.skip))
    ]
    if not chosen:
        parser.error("no case is left to run")
    if not arguments.binary.is_file():
        parser.error("run `cargo build --release`, or give --binary")

    failures = 0
    for name, repo, case in chosen:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                print(f"ok    {name}: {case(Sandbox.of(arguments.binary.resolve(), repo, Path(scratch)))}", flush=True)
            except (CaseError, subprocess.SubprocessError) as error:
                failures += 1
                print(f"FAIL  {name}: {error}", flush=True)
    print(f"{len(chosen) - failures} of {len(chosen)} cases passed")
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
