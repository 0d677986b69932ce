#!/usr/bin/env python3
"""Writes repos in the shapes that make graph algorithms quadratic or overflow a stack.

In each, request data enters at `entry` and can reach a shell command in `target`, so that the
taint analysis has to cross the whole shape too.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

FUNCTIONS_PER_FILE = 500
SEED = "target"

Files = Iterator[tuple[str, str]]


@dataclass(frozen=True)
class Syntax:
    """Format strings for the few constructs that the shapes use."""

    extension: str
    import_: str
    export_from: str
    function: str
    statement: str
    declaration: str
    branch: str
    check: str
    field_branch: str
    subclass: str
    instance: str
    target: str
    entry: str

    def define(self, name: str, statements: list[str]) -> str:
        return self.function.format(name=name, body="".join(self.statement.format(line) for line in statements))

    def ends(self, module: str, name: str) -> Files:
        """The source, which calls `name`, and the sink."""
        yield "entry", self.import_.format(module=module, name=name) + self.entry.format(name=name)
        yield "sink", self.target


SYNTAXES = {
    "python": Syntax(
        extension="py",
        import_="from {module} import {name}\n",
        export_from="from {module} import *\n",
        function="def {name}(value):\n{body}\n",
        statement="    {}\n",
        declaration="{name} = {value}",
        branch="if len(value) > {number}: {name} = {name} + value",
        check="if not {name}.isalnum(): return",
        field_branch="if len(value) > {number}: box.f{number} = value; return",
        subclass="class {name}({base}):\n    def run(self, value):\n        {call}(value)\n",
        instance="{name}()",
        target="import os\n\ndef target(value):\n    os.system(value)\n",
        entry='from flask import request\n\ndef entry():\n    {name}(request.args["q"])\n',
    ),
    "javascript": Syntax(
        extension="js",
        import_='import {{ {name} }} from "./{module}.js";\n',
        export_from='export * from "./{module}.js";\n',
        function="export function {name}(value) {{\n{body}}}\n",
        statement="  {};\n",
        declaration="let {name} = {value}",
        branch="if (value.length > {number}) {name} = {name} + value",
        check="if (!/^[a-z]+$/.test({name})) return",
        field_branch="if (value.length > {number}) {{ box.f{number} = value; return; }}",
        subclass="class {name} extends {base} {{\n  run(value) {{ {call}(value); }}\n}}\n",
        instance="new {name}()",
        target='import { exec } from "node:child_process";\nexport function target(value) {\n  exec(value);\n}\n',
        entry='import express from "express";\nexpress().get("/", (req) => {name}(req.query.q));\n',
    ),
}


def call_graph(syntax: Syntax, count: int, callees: Callable[[int], list[int]]) -> Files:
    """Functions numbered from 0, each calling its `callees`. A number past the last is the target."""

    def place(number: int) -> tuple[str, str]:
        return (f"part{number // FUNCTIONS_PER_FILE}", f"f{number}") if number < count else ("sink", SEED)

    yield from syntax.ends(*place(0))
    for first in range(0, count, FUNCTIONS_PER_FILE):
        numbers, own_module = range(first, min(first + FUNCTIONS_PER_FILE, count)), place(first)[0]
        used = sorted({place(callee) for number in numbers for callee in callees(number)})
        imports = [syntax.import_.format(module=module, name=name) for module, name in used if module != own_module]
        functions = [
            syntax.define(place(number)[1], [f"{place(callee)[1]}(value)" for callee in callees(number)])
            for number in numbers
        ]
        yield own_module, "".join(imports + functions)


def callers(syntax: Syntax, size: int) -> Files:
    return call_graph(syntax, size, lambda _: [size])


def cycle(syntax: Syntax, size: int) -> Files:
    return call_graph(syntax, size, lambda number: [number + 1] if number + 1 < size else [0, size])


def chain(syntax: Syntax, size: int) -> Files:
    return call_graph(syntax, size, lambda number: [number + 1])


def diamonds(syntax: Syntax, size: int) -> Files:
    """Each layer is a top that calls two sides, which both call the next top."""
    return call_graph(
        syntax, 3 * size, lambda number: [number + 3 - number % 3] if number % 3 else [number + 1, number + 2]
    )


def one_function(syntax: Syntax, lines: list[str], before: str = "") -> Files:
    yield from syntax.ends("lengthy", "lengthy")
    yield "lengthy", syntax.import_.format(module="sink", name=SEED) + before + syntax.define("lengthy", lines)


def long_function(syntax: Syntax, size: int) -> Files:
    lines = [syntax.declaration.format(name="v0", value="value")]
    for number in range(1, size // 2):
        lines.append(syntax.declaration.format(name=f"v{number}", value=f'v{number - 1} + "x"'))
        lines.append(syntax.branch.format(name=f"v{number}", number=number))
    return one_function(syntax, [*lines, f"{SEED}(v{size // 2 - 1})"])


def checks(syntax: Syntax, size: int) -> Files:
    lines = []
    for number in range(size):
        lines.append(syntax.declaration.format(name=f"v{number}", value=f'value + "{number}"'))
        lines.append(syntax.check.format(name=f"v{number}"))
    return one_function(syntax, [*lines, f"{SEED}(value)"])


def fields(syntax: Syntax, size: int) -> Files:
    box = syntax.declaration.format(name="box", value=syntax.instance.format(name="Object"))
    branches = [syntax.field_branch.format(number=number) for number in range(size)]
    return one_function(syntax, [box, *branches, f"{SEED}(value)"])


def lineage(syntax: Syntax, size: int) -> Files:
    classes = [syntax.subclass.format(name=f"C{number + 1}", base=f"C{number}", call=SEED) for number in range(size)]
    return one_function(syntax, [syntax.instance.format(name=f"C{size}") + ".run(value)"], before="".join(classes))


def barrels(syntax: Syntax, size: int) -> Files:
    yield from syntax.ends("barrel0", SEED)
    for number in range(size):
        below = f"barrel{number + 1}" if number + 1 < size else "sink"
        yield f"barrel{number}", syntax.export_from.format(module=below) + syntax.define(f"f{number}", ["return value"])


@dataclass(frozen=True)
class Shape:
    title: str
    size: int
    files: Callable[[Syntax, int], Files]

    def write(self, folder: Path, language: str, scale: int = 1) -> None:
        syntax = SYNTAXES[language]
        folder.mkdir(parents=True)
        for module, text in self.files(syntax, self.size * scale):
            (folder / f"{module}.{syntax.extension}").write_text(text)


SHAPES = {
    "callers": Shape("A function with 50,000 callers", 50_000, callers),
    "cycle": Shape("A cycle of 5,000 functions", 5_000, cycle),
    "chain": Shape("A call chain 10,000 deep", 10_000, chain),
    "diamonds": Shape("40 layers of diamonds", 40, diamonds),
    "long-function": Shape("A function of 20,000 lines", 20_000, long_function),
    "barrels": Shape("1,000 chained barrels", 1_000, barrels),
    "checks": Shape("A function with 5,000 checks that each return", 5_000, checks),
    "fields": Shape("5,000 branches that each write a field", 5_000, fields),
    "lineage": Shape("1,000 classes in one line of descent", 1_000, lineage),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape", choices=SHAPES)
    parser.add_argument("language", choices=SYNTAXES)
    parser.add_argument("folder", type=Path, help="a folder that does not exist yet")
    parser.add_argument("--scale", type=int, default=1, help="multiplies the shape's size")
    arguments = parser.parse_args()
    SHAPES[arguments.shape].write(arguments.folder, arguments.language, arguments.scale)


if __name__ == "__main__":
    main()
