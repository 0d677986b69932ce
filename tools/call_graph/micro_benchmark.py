"""Scores PyCG's micro-benchmark or SWARM-JS, and prints each failing case's missing and extra edges.

A case passes when the edges between its own functions match its `callgraph.json` exactly. Ours are
all the targets of resolved calls. A module's top level counts as a function, and a class does not.
"""

import argparse
import json
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path, PurePosixPath

from rows import ChunkRow, Index

Edge = tuple[str, str]

FUNCTION_KINDS = ("function", "method")
# How the sets write a function without a name of its own, and the text that gives one away.
ANONYMOUS = {".py": ("lambda", "lambda"), ".js": ("arrow", "=>")}
PACKAGE_FILES = ("__init__", "index")


def module_name(file: PurePosixPath) -> str:
    parts = file.with_suffix("").parts
    return ".".join(parts[:-1] if parts[-1] in PACKAGE_FILES else parts)


def normalize(label: str) -> str:
    """The sets write both `A[Symbol.iterator]` and `A.[Symbol.iterator]`."""
    return re.sub(r"\.?\[Symbol\.(\w+)\]|\.@@(\w+)", lambda found: f".Symbol.{found[1] or found[2]}", label)


class Labels:
    """What a case's `callgraph.json` would call each of our chunks."""

    def __init__(self, case: Path, chunks: list[ChunkRow], used: set[str]) -> None:
        self.functions: dict[str, str] = {}
        # Code in a class body or a variable's initializer runs as part of the function around it.
        self.callers: dict[str, str] = {}
        names: dict[str, str] = {}
        variables: set[str] = set()
        anonymous: Counter[str] = Counter()
        for chunk in sorted(chunks, key=lambda chunk: (chunk["startLine"], len(chunk["symbolId"]))):
            symbol, file = chunk["symbolId"], PurePosixPath(chunk["file"])
            module = module_name(file)
            owner = max((known for known in names if symbol.startswith(f"{known}.")), key=len, default=None)
            scope = self.callers[owner] if owner else module
            own_part = symbol[len(owner) + 1 :] if owner else symbol.partition("#")[2]
            name = normalize(f"{names[owner] if owner else module}.{re.sub(r'~[0-9]+$', '', own_part)}")
            is_function = chunk["kind"] in FUNCTION_KINDS
            word, marker = ANONYMOUS[".py" if file.suffix == ".py" else ".js"]
            if is_function and name not in used and marker in first_line(case, chunk):
                anonymous[scope] += 1
                name = f"{scope}.<{word}{anonymous[scope]}>"
            # The sets call the function in `const f = wrap(function () {})` by its variable's name.
            elif is_function and owner in variables and name not in used and names[owner] in used:
                name = names[owner]
            if chunk["kind"] == "variable":
                variables.add(symbol)
            names[symbol] = name
            self.callers[symbol] = name if is_function else scope
            if is_function:
                self.functions[symbol] = name


def first_line(case: Path, chunk: ChunkRow) -> str:
    return (case / chunk["file"]).read_text(encoding="utf-8").split("\n")[chunk["startLine"] - 1]


def expected_edges(case: Path, graph: dict[str, list[str]]) -> set[Edge]:
    files = (path.relative_to(case) for path in case.rglob("*") if path.suffix in ANONYMOUS)
    modules = {module_name(PurePosixPath(file.as_posix())) for file in files}

    def is_own(label: str) -> bool:
        return any(f"{label}.".startswith(f"{module}.") for module in modules)

    edges = ((caller, callee) for caller, callees in graph.items() for callee in callees)
    return {(normalize(caller), normalize(callee)) for caller, callee in edges if is_own(caller) and is_own(callee)}


def our_edges(binary: str, case: Path, used: set[str]) -> set[Edge]:
    with tempfile.TemporaryDirectory() as folder:
        index = Index(binary, case, Path(folder))
        labels = Labels(case, index.chunks(), used)
        return {
            (labels.callers[call["caller"]], labels.functions[target["symbolId"]])
            for call in index.calls()
            if call["status"] == "resolved"
            for target in call["targets"]
            if target["symbolId"] in labels.functions
        }


def differences(binary: str, case: Path) -> list[str]:
    graph: dict[str, list[str]] = json.loads((case / "callgraph.json").read_text(encoding="utf-8"))
    used = {normalize(label) for caller, callees in graph.items() for label in (caller, *callees)}
    expected, ours = expected_edges(case, graph), our_edges(binary, case, used)
    groups = (("missing", expected - ours), ("extra", ours - expected))
    return [f"{heading} {caller} -> {callee}" for heading, edges in groups for caller, callee in sorted(edges)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path, help="a folder with a `callgraph.json` in each case below it")
    parser.add_argument("--binary", default="pairofcleats")
    arguments = parser.parse_args()

    cases = sorted(path.parent for path in arguments.cases.rglob("callgraph.json"))
    if not cases:
        sys.exit(f"there is no callgraph.json under {arguments.cases}")
    failed = 0
    for case in cases:
        if found := differences(arguments.binary, case):
            failed += 1
            print(case.relative_to(arguments.cases), *found, sep="\n    ")
    print(f"passed {len(cases) - failed} of {len(cases)}")


if __name__ == "__main__":
    main()
