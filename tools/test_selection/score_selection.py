#!/usr/bin/env python3
"""Scores `suggest-tests` against a trace from record_trace.py.

A true pair is a function outside the tests and a test file that executes it. Recall is the share of
true pairs that are selected when the function is the seed. The share of the suite is the mean, over
those functions, of the traced test files that are selected. `runAll` earns nothing.
"""

import argparse
import json
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

# Python runs these as functions of their own, but they are parts of the chunk around them.
COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")

Trace = dict[str, list[tuple[str, int, str]]]


class Chunk(TypedDict):
    symbolId: str
    file: str
    name: str
    kind: str
    startLine: int
    endLine: int


@dataclass(frozen=True)
class Indexer:
    binary: str
    package: Path
    index_root: str

    def run(self, *words: str) -> str:
        command = [self.binary, "--repo", str(self.package), "--index-root", self.index_root, "--quiet", *words]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    def chunks_outside_tests(self) -> dict[str, list[Chunk]]:
        build = Path(json.loads(self.run("index", "build", "--json"))["buildDir"])
        files = map(json.loads, (build / "file_meta.jsonl").read_text().splitlines())
        chunks: dict[str, list[Chunk]] = {file["file"]: [] for file in files if not file["isTest"]}
        for chunk in map(json.loads, (build / "chunk_meta.jsonl").read_text().splitlines()):
            if chunk["file"] in chunks:
                chunks[chunk["file"]].append(chunk)
        return chunks

    def select(self, symbol: str, flags: list[str]) -> set[str]:
        report = json.loads(self.run("suggest-tests", "--seed-symbol", symbol, "--no-refresh", "--json", *flags))
        return {test["file"] for test in report["tests"]}


def function_at(chunks: list[Chunk], line: int, name: str) -> str | None:
    """Nothing, for a top level or the body of a class."""
    around = [chunk for chunk in chunks if chunk["startLine"] <= line <= chunk["endLine"]]
    if not around or name == "<module>" or name in COMPREHENSIONS:
        return None
    chunk = max(around, key=lambda chunk: (chunk["startLine"], chunk["name"] == name, -chunk["endLine"]))
    return chunk["symbolId"] if chunk["kind"] in ("function", "method") else None


def true_pairs(trace: Trace, chunks: dict[str, list[Chunk]]) -> dict[str, set[str]]:
    tests_of: dict[str, set[str]] = defaultdict(set)
    for test, places in trace.items():
        for file, line, name in places:
            if symbol := function_at(chunks.get(file, []), line, name):
                tests_of[symbol].add(test)
    return dict(sorted(tests_of.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", type=Path)
    parser.add_argument("trace", type=Path)
    parser.add_argument("--binary", default="pairofcleats")
    parser.add_argument("--misses", type=Path, help="write each missed pair here: mode, function and test file")
    arguments = parser.parse_args()
    trace: Trace = json.loads(arguments.trace.read_text())
    misses: list[str] = []
    with tempfile.TemporaryDirectory() as index_root:
        indexer = Indexer(arguments.binary, arguments.package, index_root)
        tests_of = true_pairs(trace, indexer.chunks_outside_tests())
        pairs, everything = sum(map(len, tests_of.values())), len(tests_of) * len(trace)
        print(f"{len(tests_of)} functions, {len(trace)} test files, {pairs} true pairs ({pairs / everything:.1%})")
        for mode, flags in (("default", []), ("safe", ["--safe"])):
            selected = {symbol: indexer.select(symbol, flags) & trace.keys() for symbol in tests_of}
            missed = [(symbol, test) for symbol, tests in tests_of.items() for test in sorted(tests - selected[symbol])]
            share = sum(map(len, selected.values())) / everything
            print(f"{mode}: recall {1 - len(missed) / pairs:.1%}, share of the suite {share:.1%}")
            misses += [f"{mode}\t{symbol}\t{test}\n" for symbol, test in missed]
    if arguments.misses:
        arguments.misses.write_text("".join(misses))


if __name__ == "__main__":
    main()
