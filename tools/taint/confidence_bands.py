#!/usr/bin/env python3
"""Prints the share of true alarms in each band of confidence, as the table in docs/findings.md.

LABELS is a JSON list of {"repo": "owner/name", "alarms": [{"file", "line", "category", "isTrue"}]}. APPLICATIONS has
each of them unpacked, in a folder called `name`, `owner` or `owner+name`. They are only ever read.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

BANDS = {"strong": "0.9 or more", "fair": "0.7 to 0.9", "weak": "Below 0.7"}

Alarm = tuple[str, int, str]


def folder_of(applications: Path, repo: str) -> Path:
    owner, _, name = repo.partition("/")
    folders = (applications / it for it in (f"{owner}+{name}", name, owner))
    return next((folder for folder in folders if folder.is_dir()), None) or sys.exit(f"{repo} is not in {applications}")


def findings_of(binary: str, folder: Path) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as index:
        command = [binary, "risk", "list", "--json", "--quiet", "--max-flows", "0"]
        command += ["--repo", str(folder), "--index-root", index]
        report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    findings: list[dict[str, Any]] = report["findings"]
    return findings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("applications", type=Path, metavar="APPLICATIONS")
    parser.add_argument("labels", type=Path, nargs="+", metavar="LABELS", help="a later file overrules an earlier one")
    arguments = parser.parse_args()
    labels: dict[str, dict[Alarm, bool]] = {}
    for path in arguments.labels:
        for application in json.loads(path.read_text()):
            own = {(it["file"], it["line"], it["category"]): it["isTrue"] for it in application["alarms"]}
            labels.setdefault(application["repo"], {}).update(own)
    counts: Counter[tuple[str, bool | None]] = Counter()
    for repo, own in labels.items():
        for finding in findings_of(arguments.binary, folder_of(arguments.applications, repo)):
            file, line, category = finding["sink"]["file"], finding["sink"]["startLine"], finding["category"]
            is_true = own.get((file, line, category))
            counts[finding["confidenceBand"], is_true] += 1
            if is_true is None:
                print(f"no label: {repo} {file}:{line} {category}", file=sys.stderr)
    print("| Band | Confidence | Alarms | Labelled | True |\n|---|---|--:|--:|--:|")
    for band, extent in BANDS.items():
        true, labelled = counts[band, True], counts[band, True] + counts[band, False]
        share = f"{true} ({true / labelled:.0%})" if labelled else "-"
        print(f"| `{band}` | {extent} | {labelled + counts[band, None]} | {labelled} | {share} |")


if __name__ == "__main__":
    main()
