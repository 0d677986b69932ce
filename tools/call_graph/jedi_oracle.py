"""Writes where jedi sends each call of a Python corpus, as JSONL for `score.py`."""

import argparse
import ast
import json
import random
import sys
import tokenize
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import jedi
from jedi.api.classes import Name
from jedi.inference.gradual import typeshed

from rows import Definition, OracleRow, Verdict

UNJUDGED_TYPES = {"param": "parameter", "statement": "variable", "instance": "variable"}


@dataclass(frozen=True, order=True)
class Call:
    """Lines count from 1 and columns are code points from 0, as jedi takes them."""

    file: str
    start: tuple[int, int]
    end: tuple[int, int]
    # The end of the callee's last name, if the callee ends in one.
    name_end: tuple[int, int] | None


def read_source(path: Path) -> str:
    with tokenize.open(path) as source:
        return source.read()


def calls_in(corpus: Path, path: Path) -> Iterator[Call]:
    try:
        text = read_source(path)
        tree = ast.parse(text)
    except (SyntaxError, UnicodeDecodeError) as error:
        print(f"skipped {path}: {error}", file=sys.stderr)
        return
    lines = text.split("\n")

    def position(line: int | None, byte: int | None) -> tuple[int, int]:
        assert line is not None
        return line, len(lines[line - 1].encode()[:byte].decode())

    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            is_named = isinstance(node.func, ast.Name | ast.Attribute)
            yield Call(
                path.relative_to(corpus).as_posix(),
                position(node.lineno, node.col_offset),
                position(node.end_lineno, node.end_col_offset),
                position(node.func.end_lineno, node.func.end_col_offset) if is_named else None,
            )


def judge(corpus: Path, own_packages: set[str], names: list[Name]) -> tuple[Verdict, list[Definition], str | None]:
    if not names:
        return "unjudged", [], "no definition"
    definitions: set[tuple[str, int]] = set()
    for name in names:
        if name.type not in ("function", "class"):
            return "unjudged", [], UNJUDGED_TYPES.get(name.type, name.type)
        if name.module_path and name.module_path.is_relative_to(corpus):
            definitions.add((name.module_path.relative_to(corpus).as_posix(), name.line))
        elif name.module_name.split(".")[0] in own_packages:
            return "unjudged", [], "jedi's own stub of the corpus"
    found = [Definition(file=file, line=line) for file, line in sorted(definitions)]
    return "repo" if found else "outside", found, None


def ask(script: jedi.Script, corpus: Path, own_packages: set[str], call: Call) -> OracleRow:
    answer: tuple[Verdict, list[Definition], str | None] = ("unjudged", [], "the callee is not a name")
    if call.name_end:
        try:
            answer = judge(corpus, own_packages, script.goto(*call.name_end, follow_imports=True))
        except Exception as error:  # noqa: BLE001 - jedi fails in many ways, and each costs one call
            answer = ("unjudged", [], f"jedi failed: {type(error).__name__}")
    return OracleRow(
        file=call.file,
        startLine=call.start[0],
        startCol=call.start[1] + 1,
        endLine=call.end[0],
        endCol=call.end[1] + 1,
        verdict=answer[0],
        definitions=answer[1],
        reason=answer[2],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--sample", type=int, help="ask about this many calls, not all")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    corpus: Path = arguments.corpus.resolve()

    calls = [call for path in sorted(corpus.rglob("*.py")) for call in calls_in(corpus, path)]
    if arguments.sample and arguments.sample < len(calls):
        calls = random.Random(arguments.seed).sample(calls, arguments.sample)
    calls.sort(key=lambda call: (call.file, call.start, call.end))

    # The corpus comes first, or an installed copy of the same package would answer.
    roots = [root for root in (corpus / "src", corpus) if root.is_dir()]
    own_packages = {marker.parent.name for root in roots for marker in root.glob("*/__init__.py")}
    # jedi bundles stubs of Django, which would answer in place of a corpus that is Django itself.
    if "django" in own_packages:
        typeshed.DJANGO_INIT_PATH = corpus / "no-stubs.pyi"
    project = jedi.Project(corpus, sys_path=[*map(str, roots), *sys.path[1:]])
    for file, calls_of_file in groupby(calls, key=lambda call: call.file):
        script = jedi.Script(read_source(corpus / file), path=corpus / file, project=project)
        for call in calls_of_file:
            print(json.dumps(ask(script, corpus, own_packages, call)))


if __name__ == "__main__":
    main()
