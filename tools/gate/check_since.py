#!/usr/bin/env python3
"""Checks on a repo's own history that `risk list --since` reports exactly the difference between two cold analyses.

The clone is only read: the commits are checked out in a temporary folder. Renames are those that git finds.
"""

import argparse
import hashlib
import json
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Row = dict[str, Any]


@dataclass(frozen=True)
class Analysis:
    findings: list[Row]
    """As `risk list --json` gives them."""
    sink_text_hashes: dict[str, str]
    """By fingerprint. With `origin_rows`, they give the keys that a finding has after a rename."""
    origin_rows: list[Row]
    is_complete: bool


def run(*command: str | Path, folder: Path | None = None) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace", check=False)
    if done.returncode:
        sys.exit(f"`{' '.join(map(str, command))}` exited with {done.returncode}: {done.stderr.strip()}")
    return done.stdout


def check_out_sparsely(clone: Path, commits: list[str], tree: Path) -> None:
    """Leaves out each file of which the clone lacks a version."""
    git_dir = run("git", "rev-parse", "--absolute-git-dir", folder=clone).strip()
    run("git", "clone", "-q", "--shared", "--no-checkout", git_dir, tree)
    entries = (entry for commit in commits for entry in run("git", "ls-tree", "-rlz", commit, folder=tree).split("\0"))
    lacking = {entry.partition("\t")[2] for entry in entries if " BAD\t" in entry}
    patterns = ("!/" + re.sub(r"([*?\[\\])", r"\\\1", path) for path in sorted(lacking))
    run("git", "sparse-checkout", "set", "--no-cone", "/*", *patterns, folder=tree)


def analyse_cold(binary: Path, tree: Path) -> Analysis:
    with tempfile.TemporaryDirectory() as index:
        where: list[str | Path] = ["--repo", tree, "--index-root", index, "-q"]
        report = json.loads(run(binary, "risk", "list", "--json", *where))
        build = Path(run(binary, "index", "status", "--path", *where).strip())
        findings, origins = (
            [json.loads(line) for line in (build / name).read_bytes().splitlines()]
            for name in ("risk_findings.jsonl", "risk_origins.jsonl")
        )
    return Analysis(
        report["findings"],
        {row["fingerprint"]: row["sinkTextHash"] for row in findings},
        origins,
        all(record["cap"] not in ("derivations", "timeBudgetMs") for record in report["truncation"]),
    )


def renames(tree: Path, before: str, after: str) -> dict[str, str]:
    """Between the starts of `symbolId`s. Only the files on disk count, since the clone may lack the others."""
    fields = run("git", "diff-tree", "-r", "-z", "--no-renames", "--name-status", before, after, folder=tree).split(
        "\0"
    )
    absent = {entry[2:] for entry in run("git", "ls-files", "-tz", folder=tree).split("\0") if entry.startswith("S")}
    moved = [path for status, path in zip(fields[::2], fields[1::2], strict=False) if status in "AD"]
    paths = [f":(literal){path}" for path in moved if path not in absent]
    if not paths:
        return {}
    command = ["diff-tree", "-r", "-z", "-M", "-l0", "--name-status", "--diff-filter=R", before, after, "--", *paths]
    fields = run("git", *command, folder=tree).replace("%", "%25").replace("#", "%23").split("\0")
    return dict(zip(fields[1::3], fields[2::3], strict=False))


def key(prefix: str, *fields: str) -> str:
    """As docs/artifacts.md describes them."""
    encoded = (field.encode() for field in fields)
    return f"{prefix}:{hashlib.sha256(b''.join(len(it).to_bytes(8, 'little') + it for it in encoded)).hexdigest()[:24]}"


def known_after(before: Analysis, moved: dict[str, str]) -> dict[str, list[set[str]]]:
    """The origins of each earlier finding, by `sinkKey`, under the files' new names."""

    def renamed(symbol_id: str, paths: dict[str, str]) -> str:
        file, mark, symbol = symbol_id.partition("#")
        return paths.get(file, file) + mark + re.sub(r"~\d*|\([^)]*\)|\(", "", symbol)

    def origin(row: Row, ordinal: int, paths: dict[str, str]) -> str:
        source = row["source"] or {"symbolId": "", "ruleId": "", "textHash": ""}
        start, outermost = renamed(source["symbolId"], paths), renamed(row["outermostSymbolId"], paths)
        return key("origin", start, source["ruleId"], source["textHash"], outermost, str(ordinal))

    namesakes = Counter(row["origin"] for row in before.origin_rows)
    new_keys = {
        origin(row, ordinal, {}): origin(row, ordinal, moved)
        for row in before.origin_rows
        for ordinal in range(namesakes[row["origin"]])
    }
    known = defaultdict(list)
    for finding in before.findings:
        text_hash = before.sink_text_hashes[finding["fingerprint"]]
        sink_key = key("sink", renamed(finding["sink"]["symbolId"], moved), finding["category"], text_hash)
        known[sink_key].append({new_keys[it] for it in finding["origins"]})
    return known


def most_covered(findings: Iterable[Row], known: list[set[str]]) -> int:
    """How many can each be given an earlier finding of their own that has all their origins."""
    holders: dict[int, set[str]] = {}

    def place(origins: set[str], tried: set[int]) -> bool:
        for number, old in enumerate(known):
            if origins <= old and number not in tried:
                tried.add(number)
                if number not in holders or place(holders[number], tried):
                    holders[number] = origins
                    return True
        return False

    return sum(place(set(finding["origins"]), set()) for finding in findings)


def faults(reported: list[Row], after: Analysis, known: dict[str, list[set[str]]]) -> list[str]:
    listed = {finding["fingerprint"]: finding for finding in reported}
    groups = defaultdict(list)
    for finding in after.findings:
        groups[finding["sinkKey"]].append(finding)
    found = [f"no cold analysis has {it}" for it in listed.keys() - {it["fingerprint"] for it in after.findings}]
    for sink_key, group in groups.items():
        old = known.get(sink_key, [])
        place = "{category} at {sink[file]}:{sink[startLine]}".format(**group[0])
        hidden = [finding for finding in group if finding["fingerprint"] not in listed]
        if most_covered(hidden, old) < len(hidden):
            found.append(f"hides the new {place}")
        elif most_covered(group, old) > len(hidden):
            found.append(f"shows the old {place}")
        for finding in (it for it in group if it["fingerprint"] in listed):
            shown = listed[finding["fingerprint"]]
            new = set(shown["newOrigins"])
            if new not in (
                set(finding["origins"]) - origins for origins in (old if len(group) == 1 and old else [*old, set()])
            ):
                found.append(f"has the wrong new origins for {place}")
            if new.isdisjoint(shown["flows"][0]["origins"]):
                found.append(f"leads with an old flow for {place}")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=lambda path: Path(path).resolve())
    parser.add_argument("clone", type=Path, help="a git repository, with or without a work tree")
    parser.add_argument("commits", type=int, help="how many to check, along first parents")
    parser.add_argument("--head", default="HEAD", help="the last of them")
    args = parser.parse_args()
    listing = run("git", "rev-list", "--first-parent", f"-{args.commits + 1}", args.head, "--", folder=args.clone)
    history = listing.split()[::-1]
    if args.commits < 1 or len(history) <= args.commits:
        parser.error(f"give from 1 to {len(history) - 1} commits")

    wrong = new = 0
    with tempfile.TemporaryDirectory() as scratch:
        tree, index = Path(scratch, "tree"), Path(scratch, "index")
        check_out_sparsely(args.clone, history, tree)
        before = None
        for commit in history:
            run("git", "checkout", "-q", "--detach", commit, folder=tree)
            after = analyse_cold(args.binary, tree)
            if before:
                started = time.monotonic()
                since: list[str | Path] = ["--since", f"{commit}^", "--repo", tree, "--index-root", index]
                reported = json.loads(run(args.binary, "risk", "list", "--json", "-q", *since))["findings"]
                seconds, moved = time.monotonic() - started, renames(tree, f"{commit}^", commit)
                found = faults(reported, after, known_after(before, moved))
                wrong, new = wrong + bool(found), new + len(reported)
                counts = f"{len(reported)} new of {len(after.findings)}, {len(moved)} renames, {seconds:.1f} s"
                cut = "" if before.is_complete and after.is_complete else ", an analysis was cut short"
                print(f"{commit[:10]} {'WRONG' if found else 'exact'}: {counts}{cut}", *found, sep="\n  ", flush=True)
            before = after
    print(f"{args.commits - wrong} of {args.commits} commits are exact, with {new} new findings in all")
    sys.exit(wrong > 0)


if __name__ == "__main__":
    main()
