#!/usr/bin/env python3
"""Checks both gates on real applications, which it only reads.

For each application, `--since HEAD` must pass on the unchanged tree, and so must its own baseline once the gaps that
the report prints are accepted. Then bugs are planted, and each one that a plain `risk list` finds must fail both gates.

LABELS is a JSON list. Each item has `repo` (OWNER/NAME), `commit`, `edits` and `planted`. An edit replaces `remove`
lines of `file`, from `line` on, by the lines in `insert`. A planted bug has a `category`, and the `file` and `line`
that its flow passes once the edits are made.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Json = dict[str, Any]
PASSED, FAILED = 0, 1


@dataclass(frozen=True)
class Lines:
    file: str
    first: int
    last: int

    def hold(self, place: Json) -> bool:
        return bool(place["file"] == self.file and place["startLine"] <= self.last and self.first <= place["endLine"])


@dataclass
class Outcome:
    gaps: list[Json] = field(default_factory=list)
    found: int = 0
    faults: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Checkout:
    binary: Path
    tree: Path

    def git(self, *arguments: str, given: str = "") -> str:
        identity = ["-c", "user.name=Gate", "-c", "user.email=gate@example.com"]
        command = ["git", "-C", str(self.tree), *identity, *arguments]
        return subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, check=True).stdout

    def fill(self, clone: Path, commit: str) -> None:
        """Commits the tree anew, without the files whose blobs the clone lacks."""
        self.tree.mkdir()
        self.git("clone", "--quiet", "--shared", "--no-checkout", str(clone), ".")
        self.git("read-tree", commit)
        entries = (entry.partition("\t") for entry in self.git("ls-tree", "-rlz", commit).split("\0"))
        lacking = "".join(f"{path}\0" for head, _, path in entries if head.endswith(" BAD"))
        self.git("update-index", "--force-remove", "-z", "--stdin", given=lacking)
        base = self.git("commit-tree", "-m", "Base", self.git("write-tree").strip()).strip()
        self.git("update-ref", "--no-deref", "HEAD", base)
        self.git("checkout-index", "--all", "--index")

    def list_findings(self, *flags: str) -> tuple[int, Json]:
        command = [str(self.binary), "risk", "list", "--repo", str(self.tree), "--json", "--quiet", *flags]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        report: Json = json.loads(done.stdout or "{}")
        if "findings" not in report:
            raise RuntimeError(f"`risk list {' '.join(flags)}` exited with {done.returncode}: {done.stderr.strip()}")
        return done.returncode, report

    def accept(self, acceptance: Json) -> None:
        config = self.tree / acceptance["configFile"]
        if config.exists():
            raise RuntimeError(f"the application has its own {config.name}")
        config.write_text(acceptance["line"])
        self.git("add", "--force", config.name)
        self.git("commit", "--quiet", "--no-verify", "--message", "Accept the gaps")

    def plant(self, edits: list[Json]) -> list[Lines]:
        """Returns the lines of each edit afterwards. For a deletion, that is the line after it."""
        edited = []
        for file in sorted({edit["file"] for edit in edits}):
            path = self.tree / file
            lines = path.read_bytes().split(b"\n") if path.exists() else [b""]
            shift = 0
            for edit in sorted((edit for edit in edits if edit["file"] == file), key=lambda edit: edit["line"]):
                start, added = edit["line"] + shift, [line.encode() for line in edit["insert"]]
                lines[start - 1 : start - 1 + edit["remove"]] = added
                edited.append(Lines(file, start, start + max(len(added) - 1, 0)))
                shift += len(added) - edit["remove"]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(b"\n".join(lines))
        return edited


def flows(report: Json) -> Iterator[tuple[Json, list[Json]]]:
    """Each flow's finding and places."""
    for finding in report["findings"]:
        for flow in finding["flows"]:
            yield finding, [*flow["steps"], finding["sink"]]


def findings_of(bug: Json, report: Json, edited: list[Lines]) -> set[str]:
    """The fingerprints with a flow through the bug's line and an edited function. An older flow alone is no find."""
    places = (place for _, places in flows(report) for place in places)
    functions = {place["symbolId"] for place in places if any(lines.hold(place) for lines in edited)}
    line = Lines(bug["file"], bug["line"], bug["line"])
    return {
        finding["fingerprint"]
        for finding, places in flows(report)
        if finding["category"] == bug["category"]
        and any(map(line.hold, places))
        and any(place["symbolId"] in functions for place in places)
    }


def check(checkout: Checkout, app: Json, baseline: Path) -> Outcome:
    outcome = Outcome()
    gates = {"--since": "HEAD", "--baseline": str(baseline)}

    def gate(flag: str) -> tuple[int, Json]:
        return checkout.list_findings(flag, gates[flag], "--fail-on", "low")

    def expect_pass(flag: str) -> None:
        code, report = gate(flag)
        if code != PASSED:
            why = "; ".join([f"{len(report['findings'])} new findings", *report["incomplete"]])
            outcome.faults.append(f"unchanged, {flag} exits with {code}: {why}")

    expect_pass("--since")
    _, report = checkout.list_findings("--max-flows", "0")
    outcome.gaps = report["gaps"]
    if report["acceptGaps"]:
        checkout.accept(report["acceptGaps"])
        _, report = checkout.list_findings("--max-flows", "0")
    baseline.write_text(json.dumps(report))
    expect_pass("--baseline")

    edited = checkout.plant(app["edits"])
    _, report = checkout.list_findings()
    verdicts = {flag: gate(flag) for flag in gates}
    for bug in app["planted"]:
        if fingerprints := findings_of(bug, report, edited):
            outcome.found += 1
            outcome.faults += [
                f"{flag} lets {bug['category']} at {bug['file']}:{bug['line']} pass"
                for flag, (code, new) in verdicts.items()
                if code != FAILED or fingerprints.isdisjoint(finding["fingerprint"] for finding in new["findings"])
            ]
    return outcome


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("clones", type=Path, help="holds each clone as OWNER+NAME, or OWNER+NAME/repo")
    parser.add_argument("labels", type=Path)
    parser.add_argument("--only", default="", help="a pattern for the repos to check")
    arguments = parser.parse_args()
    apps = [app for app in json.loads(arguments.labels.read_text()) if re.search(arguments.only, app["repo"])]
    if not apps:
        parser.error("no application matches --only")

    outcomes = []
    for app in apps:
        clone = arguments.clones.resolve() / app["repo"].replace("/", "+")
        with tempfile.TemporaryDirectory() as scratch:
            checkout = Checkout(arguments.binary.resolve(), Path(scratch, "tree"))
            try:
                checkout.fill(clone / "repo" if (clone / "repo").is_dir() else clone, app["commit"])
                outcome = check(checkout, app, Path(scratch, "baseline.json"))
            except (RuntimeError, subprocess.CalledProcessError) as error:
                outcome = Outcome(faults=[str(error)])
        outcomes.append(outcome)
        details = [f"gap {gap['path']}: {gap['reason']}" for gap in outcome.gaps]
        details += [f"FAULT {fault}" for fault in outcome.faults]
        print(f"{app['repo']}: {outcome.found} of {len(app['planted'])} bugs found", *details, sep="\n  ", flush=True)
    sound = sum(not outcome.faults for outcome in outcomes)
    print(
        f"Both gates hold on {sound} of {len(apps)} applications, with {sum(it.found for it in outcomes)} bugs found."
    )
    return int(sound < len(apps))


if __name__ == "__main__":
    sys.exit(main())
