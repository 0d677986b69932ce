"""Writes what rust-analyzer says about each call in a corpus, as the rows that score.py reads.

    rust-analyzer scip CORPUS --output index.scip
    python3 scip_oracle.py index.scip CORPUS > oracle.jsonl

The index marks names and not calls, so a call is a name that is followed by arguments. A row starts
at that name: score with `--join-on-end`. Tuple structs and variants are no functions, and get no row.
"""

import argparse
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from rows import Definition, OracleRow, Verdict

# Field numbers in SCIP's protocol buffers.
DOCUMENTS, PATH, OCCURRENCES, RANGE, SYMBOL, ROLES = 2, 1, 2, 1, 2, 3
DEFINITION_ROLE = 1

ARGUMENTS = re.compile(rb"(::<[^()]*?>)?\(")
# Comments, raw strings, strings and characters hide brackets.
TOKEN = re.compile(rb"""//[^\n]*|/\*.*?\*/|\bb?r(\#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|[()]""", re.DOTALL)


def varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


def fields(message: bytes) -> dict[int, list[bytes]]:
    """Each field's values, undecoded. SCIP has only varints and values with a length."""
    found: dict[int, list[bytes]] = defaultdict(list)
    at = 0
    while at < len(message):
        tag, start = varint(message, at)
        value, at = varint(message, start)
        if tag & 7:
            start, at = at, at + value
        found[tag >> 3].append(message[start:at])
    return found


def numbers(packed: bytes) -> Iterator[int]:
    at = 0
    while at < len(packed):
        value, at = varint(packed, at)
        yield value


@dataclass
class Occurrence:
    symbol: str
    start: int
    end: int
    is_definition: bool


class Document:
    def __init__(self, message: bytes, corpus: Path) -> None:
        document = fields(message)
        self.file = document[PATH][0].decode()
        self.text = (corpus / self.file).read_bytes()
        line_starts = [0, *accumulate(map(len, self.text.splitlines(keepends=True)))]
        self.occurrences = []
        for occurrence in map(fields, document[OCCURRENCES]):
            line, column, *_, end = numbers(occurrence[RANGE][0])
            symbol = b"".join(occurrence[SYMBOL]).decode()
            symbol = f"{symbol} {self.file}" if symbol.startswith("local ") else symbol
            is_definition = any(role & DEFINITION_ROLE for role in numbers(b"".join(occurrence[ROLES])))
            start = line_starts[line]
            self.occurrences.append(Occurrence(symbol, start + column, start + end, is_definition))

    def position(self, offset: int) -> tuple[int, int]:
        line_start = self.text.rfind(b"\n", 0, offset) + 1
        return self.text.count(b"\n", 0, offset) + 1, len(self.text[line_start:offset].decode()) + 1

    def declares_function(self, occurrence: Occurrence) -> bool:
        return self.text.endswith(b"fn ", 0, occurrence.start)

    def end_of_call(self, name: Occurrence) -> int | None:
        arguments = ARGUMENTS.match(self.text, name.end)
        if not arguments or self.declares_function(name):
            return None
        depth = 0
        for token in TOKEN.finditer(self.text, arguments.end() - 1):
            depth += {b"(": 1, b")": -1}.get(token[0], 0)
            if depth == 0:
                return token.end()
        return None


def rows(document: Document, functions: dict[str, list[Definition]]) -> Iterator[OracleRow]:
    for name in {occurrence.start: occurrence for occurrence in document.occurrences}.values():
        end = document.end_of_call(name)
        is_variable = name.symbol.startswith("local ") and name.symbol not in functions
        if end is None or not (name.symbol.endswith("().") or name.symbol.startswith("local ")):
            continue
        verdict: Verdict = "unjudged" if is_variable else "repo" if name.symbol in functions else "outside"
        (start_line, start_column), (end_line, end_column) = document.position(name.start), document.position(end)
        yield {
            "file": document.file,
            "startLine": start_line,
            "startCol": start_column,
            "endLine": end_line,
            "endCol": end_column,
            "verdict": verdict,
            "definitions": functions.get(name.symbol, []),
            "reason": "variable or parameter" if is_variable else None,
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("index", type=Path)
    parser.add_argument("corpus", type=Path)
    arguments = parser.parse_args()

    documents = [Document(message, arguments.corpus) for message in fields(arguments.index.read_bytes())[DOCUMENTS]]
    functions: dict[str, list[Definition]] = {}
    for document in documents:
        for name in document.occurrences:
            if name.is_definition and document.declares_function(name):
                line, _ = document.position(name.start)
                functions.setdefault(name.symbol, []).append({"file": document.file, "line": line})
    for document in documents:
        for row in rows(document, functions):
            print(json.dumps(row))


if __name__ == "__main__":
    main()
