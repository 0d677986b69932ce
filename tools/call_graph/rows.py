"""The rows that oracles and `pairofcleats` write, and how to get them."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any, Literal, TypedDict

Verdict = Literal["repo", "outside", "unjudged"]

# The call graph does not depend on the risk analysis.
WITHOUT_RISK = {"analysisPolicy": {"risk": {"enabled": False}}}


class Site(TypedDict):
    """A whole call expression. Lines and columns count from 1, and columns are code points."""

    file: str
    startLine: int
    startCol: int
    endLine: int
    endCol: int


class Definition(TypedDict):
    """`line` is that of the definition's name."""

    file: str
    line: int


class OracleRow(Site):
    verdict: Verdict
    definitions: list[Definition]
    reason: str | None


class Target(Definition):
    symbolId: str
    via: str


class CallRow(Site):
    kind: str
    calleeRaw: str
    caller: str
    status: str
    targets: list[Target]


class ChunkRow(TypedDict):
    symbolId: str
    file: str
    name: str
    kind: str
    startLine: int
    endLine: int


def parse_lines(text: str) -> list[Any]:
    return [json.loads(line) for line in text.split("\n") if line]


class Index:
    """An index of `repo`, built under `folder` when it is first asked for something."""

    def __init__(self, binary: str, repo: Path, folder: Path) -> None:
        self._binary = binary
        config = folder / "config.json"
        config.write_text(json.dumps(WITHOUT_RISK), encoding="utf-8")
        self._flags = ["--repo", str(repo), "--index-root", str(folder / "index"), "--config", str(config), "--quiet"]

    def calls(self) -> list[CallRow]:
        return parse_lines(self._run("export", "calls"))

    def chunks(self) -> list[ChunkRow]:
        self._run("build")
        build = Path(self._run("status", "--path").strip())
        return parse_lines((build / "chunk_meta.jsonl").read_text(encoding="utf-8"))

    def _run(self, *command: str) -> str:
        arguments = [self._binary, "index", *command, *self._flags]
        finished = subprocess.run(arguments, capture_output=True, encoding="utf-8", check=False)
        if finished.returncode != 0:
            sys.exit(f"{' '.join(arguments)} failed:\n{finished.stderr}")
        return finished.stdout
