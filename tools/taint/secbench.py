"""Scores findings against the labelled sinks of SecBench.js, for the packages from a to l.

A case is found when a finding's sink starts on the labelled line. The packages are
vulnerable: they are downloaded without their scripts, and only ever read.
"""

import argparse
import json
import subprocess
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

CATEGORIES = ("command-injection", "code-injection", "path-traversal")
TIMEOUT_SECONDS = 120
CONFIG = {"indexing": {"riskRules": {"threatModels": ["remote", "library"]}}}


@dataclass
class Case:
    category: str
    folder: Path
    package: str
    sink: str

    @property
    def source(self) -> Path:
        return self.folder / "package"


def cases(root: Path) -> list[Case]:
    found = []
    for category in CATEGORIES:
        for manifest in sorted((root / category).glob("[a-l]*/package.json")):
            label = json.loads(manifest.read_text())
            name, version = next(iter(label["dependencies"].items()))
            found.append(Case(category, manifest.parent, f"{name}@{version}", label.get("sink", "")))
    return found


def download(case: Case) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        command = ["npm", "pack", "--ignore-scripts", "--silent", case.package]
        if subprocess.run(command, cwd=scratch, capture_output=True, check=False).returncode != 0:
            print(f"{case.package} is not in the registry")
            return
        with tarfile.open(next(Path(scratch).glob("*.tgz"))) as archive:
            for member in archive:
                # The top folder's name varies, and modes or links must not come along.
                inside = Path(*Path(member.name).parts[1:])
                content = archive.extractfile(member) if member.isfile() and ".." not in inside.parts else None
                if content:
                    (case.source / inside).parent.mkdir(parents=True, exist_ok=True)
                    (case.source / inside).write_bytes(content.read())


def labelled_line(case: Case) -> tuple[str, int] | None:
    """The label's file and line, unless it names none in the package."""
    file, _, position = case.sink.partition(":")
    line = position.partition(":")[0]
    return (file, int(line)) if line.isdigit() and (case.source / file).is_file() else None


def is_found(case: Case, label: tuple[str, int], binary: str, config: Path) -> bool:
    with tempfile.TemporaryDirectory() as index:
        command = [binary, "risk", "list", "--json", "--include-tests", "--max-flows", "1"]
        command += ["--repo", str(case.source), "--index-root", index, "--config", str(config)]
        try:
            report = json.loads(
                subprocess.run(command, capture_output=True, check=True, timeout=TIMEOUT_SECONDS).stdout
            )
        except subprocess.TimeoutExpired:
            print(f"timed out\t{case.category}/{case.folder.name}")
            return False
    here = [found for found in report["findings"] if (found["sink"]["file"], found["sink"]["startLine"]) == label]
    categories = sorted({finding["category"] for finding in here})
    if categories and case.category not in categories:
        print(f"found as {', '.join(categories)}\t{case.category}/{case.folder.name}\t{case.sink}")
    return bool(here)


def score(selected: list[Case], binary: str, config: Path) -> None:
    for category in dict.fromkeys(case.category for case in selected):
        own = [case for case in selected if case.category == category]
        found = judged = 0
        for case in own:
            label = labelled_line(case)
            if label is None:
                reason = "its label names no line of the package" if case.source.is_dir() else "not downloaded"
                print(f"unjudged\t{category}/{case.folder.name}\t{case.sink}\t{reason}")
                continue
            judged += 1
            if is_found(case, label, binary, config):
                found += 1
            else:
                print(f"missed\t{category}/{case.folder.name}\t{case.sink}")
        print(f"{category}: {found} of {judged} found ({found / max(judged, 1):.1%}), {len(own) - judged} unjudged")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="a checkout of SecBench.js")
    parser.add_argument("--download", action="store_true", help="put each package beside its label, and score nothing")
    parser.add_argument("--binary", default="pairofcleats")
    parser.add_argument("--category", choices=CATEGORIES, help="only this one")
    arguments = parser.parse_args()
    selected = [case for case in cases(arguments.root) if arguments.category in (None, case.category)]
    if arguments.download:
        for case in selected:
            if not case.source.is_dir():
                download(case)
        return
    with tempfile.TemporaryDirectory() as scratch:
        config = Path(scratch) / "config.json"
        config.write_text(json.dumps(CONFIG))
        score(selected, arguments.binary, config)


if __name__ == "__main__":
    main()
