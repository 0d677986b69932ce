"""Files past every limit: each must end quickly under a cap on memory, and cost no other file."""

import json
import os
import random
import resource
from collections.abc import Callable
from functools import partial
from pathlib import Path

from sandbox import Sandbox, expect, finish

MEMORY_BYTES = 4 << 30
SECONDS = 10

# How each language holds an expression.
HOLDERS = {
    "py": "x = {}\n",
    "js": "const x = {};\n",
    "ts": "const x: number = {};\n",
    "tsx": "const x = <a b={{{}}} />;\n",
    "go": "package p\n\nvar x = {}\n",
    "java": "class A {{ int x = {}; }}\n",
    "rs": "fn f() {{ let x = {}; }}\n",
}
EXPRESSIONS = {
    "parentheses": "(" * 50_000 + "1" + ")" * 50_000,
    "sum": "(a" + " +\n a" * 100_000 + ")",
    "nested-calls": "f(" * 50_000 + "1" + ")" * 50_000,
    "method-chain": "(a" + ".\nf()" * 100_000 + ")",
    "negations": "- " * 200_000 + "1",
    "unclosed": "[(" * 50_000,
}
TEXTS = {
    "generics.ts": "f<(a = " * 40,
    "arrows.ts": "(a = " * 40 + "1" + ")" * 40,
    "minified.js": "".join(f"function f{n}(a,b){{return a?f{n + 1}(b,a):g(a+b)}};" for n in range(66_000)),
    "minified.py": "".join(f"é{n + 1}=f(é{n},{n});" for n in range(120_000)),
    "branches.js": "if (a) f();\n" + "else if (b) g();\n" * 50_000,
    "branches.py": "if a: f()\n" + "elif b: g()\n" * 50_000,
    "inheritance.py": "class A(B): pass\nclass B(A): pass\nclass C(C): pass\nA().f(); C().f()\n",
    "inheritance.ts": "class A extends B {}\nclass B extends A {}\ninterface I extends I {}\nnew A().f();\n",
    "inheritance.java": "class A extends B { void f() { g(); } }\nclass B extends A {}\n",
}


def gigabyte(folder: Path) -> None:
    with (folder / "huge.py").open("wb") as file:
        file.truncate(1 << 30)


def binary_data(folder: Path) -> None:
    (folder / "data.py").write_bytes(random.Random(1).randbytes(3 << 20))


def fifo(folder: Path) -> None:
    for name in ("pipe.py", "script", "package.json", ".gitignore"):
        os.mkfifo(folder / name)


def symlink_loop(folder: Path) -> None:
    for name, target in {"a.py": "b.py", "b.py": "a.py", "again": ".."}.items():
        (folder / name).symlink_to(target)


def cyclic_extends(folder: Path) -> None:
    (folder / "tsconfig.json").write_text('{"extends": "./base.json"}')
    (folder / "base.json").write_text('{"extends": "./tsconfig.json"}')
    (folder / "a.ts").write_text('import { b } from "b";\nb();\n')


def deep_manifests(folder: Path) -> None:
    for name in ("package.json", "tsconfig.json"):
        (folder / name).write_text('{"a": ' + "[" * 1_000_000)
    (folder / "pyproject.toml").write_text("a = " + "[" * 1_000_000)
    (folder / "a.ts").write_text('import { b } from "b";\nb();\n')


def write(name: str, text: str, folder: Path) -> None:
    (folder / name).write_text(text)


def check(fill: Callable[[Path], None], sandbox: Sandbox) -> str:
    before = sandbox.report("index", "build")
    (sandbox.repo / "case").mkdir()
    fill(sandbox.repo / "case")
    cap_memory = partial(resource.setrlimit, resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    code, output, errors = finish(sandbox.start("index", "build", prepare=cap_memory), SECONDS)
    expect(code == 0, f"the build ended with {code}: {errors[-300:]}")
    after = json.loads(output)
    gaps = {**after["partialFiles"], **after["skippedFiles"]}
    expect(after["files"]["total"] > before["files"]["total"], "the case's files were not seen")
    expect(after["findings"] == before["findings"] > 0, "the other files' findings changed")
    expect("panicked" not in errors, errors)
    sandbox.report("index", "validate")
    return f"{after['timingMs']['total']} ms; {'; '.join(sorted(set(gaps.values()))) or 'analysed whole'}"


def cases() -> dict[str, Callable[[Sandbox], str]]:
    texts = TEXTS | {
        f"{name}.{extension}": holder.format(expression)
        for name, expression in EXPRESSIONS.items()
        for extension, holder in HOLDERS.items()
    }
    fills: dict[str, Callable[[Path], None]] = {name: partial(write, name, text) for name, text in texts.items()}
    others = (gigabyte, binary_data, fifo, symlink_loop, cyclic_extends, deep_manifests)
    fills |= {fill.__name__.replace("_", "-"): fill for fill in others}
    return {f"limit-{name}": partial(check, fill) for name, fill in fills.items()}
