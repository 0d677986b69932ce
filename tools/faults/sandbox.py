"""A scratch repo, and the binary run on it."""

import hashlib
import itertools
import json
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

PROJECT = Path(__file__).resolve().parents[2]
EXAMPLE_APP = PROJECT / "fixtures" / "example-app"
# Only a hang reaches this. Cases with a promise about time check it themselves.
PATIENCE_SECONDS = 300


class CaseError(Exception):
    """The product did not do what the case expects."""


def expect(condition: object, problem: str) -> None:
    if not condition:
        raise CaseError(problem)


def copy_tree(source: Path, target: Path) -> Path:
    return Path(shutil.copytree(source, target, symlinks=True, ignore=shutil.ignore_patterns(".pairofcleats", ".git")))


@dataclass
class Sandbox:
    binary: Path
    scratch: Path
    repo: Path
    index: Path
    edits: "itertools.count[int]" = field(default_factory=itertools.count)

    @classmethod
    def of(cls, binary: Path, source: Path, scratch: Path) -> "Sandbox":
        return cls(binary, scratch, copy_tree(source, scratch / "repo"), scratch / "index")

    def command(self, *words: str, index: Path | None = None) -> list[str]:
        return [str(self.binary), *words, "--repo", str(self.repo), "--index-root", str(index or self.index)]

    def start(self, *words: str, prepare: Callable[[], object] | None = None) -> "subprocess.Popen[str]":
        return subprocess.Popen(
            self.command(*words, "--json"),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=prepare,
        )

    def report(self, *words: str, index: Path | None = None) -> dict[str, Any]:
        """The JSON of a command that must succeed."""
        command = self.command(*words, "--json", index=index)
        ended = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
        expect(
            ended.returncode == 0, f"`{' '.join(words)}` ended with {ended.returncode}: {ended.stderr}{ended.stdout}"
        )
        return dict(json.loads(ended.stdout))

    def edit(self) -> None:
        """Changes the tree to something that it has never been."""
        (self.repo / "edited.py").write_text(f"def edited():\n    return {next(self.edits):09}\n")

    def build(self, index: Path | None = None) -> dict[str, str]:
        """Builds, and returns the hash of each artifact."""
        folder = Path(self.report("index", "build", index=index)["buildDir"])
        return {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in folder.iterdir()}

    def expect_next_build_equals_a_cold_one(self) -> None:
        shutil.rmtree(self.scratch / "cold", ignore_errors=True)
        expect(self.build() == self.build(self.scratch / "cold"), "the next build differs from a cold one")


def finish(process: "subprocess.Popen[str]", patience: float = PATIENCE_SECONDS) -> tuple[int, str, str]:
    try:
        output, errors = process.communicate(timeout=patience)
    except subprocess.TimeoutExpired:
        process.kill()
        process.communicate()
        raise CaseError(f"still running after {patience:g} s") from None
    return process.returncode, output, errors
