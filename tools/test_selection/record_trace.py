#!/usr/bin/env python3
"""Records which functions each test file of a package executes, as JSON on standard output.

It RUNS the tests, each file in a process of its own, so what runs at import counts too. Python files
run under pytest, with this interpreter. JavaScript files run as `node FILE`, with V8's coverage.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

TIMEOUT_SECONDS = 300

# A file, the line where a function starts, and its name as the run time has it.
Executed = tuple[Path, int, str]


def run(command: list[str], root: Path, **environment: str) -> None:
    result = subprocess.run(
        command,
        cwd=root,
        env=os.environ | environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    if result.returncode != 0:
        print(f"{command[-1]} exits with {result.returncode}; its trace may be short", file=sys.stderr)


def trace_python(root: Path, test: Path, scratch: Path) -> Iterator[Executed]:
    output = scratch / "trace.json"
    search_path = os.pathsep.join(map(str, [Path(__file__).resolve().parent, root / "src", root]))
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "pytest_trace", "-p", "no:cacheprovider", str(test)]
    run(command, root, PYTHONPATH=search_path, TRACE_OUTPUT=str(output))
    for file, line, name in json.loads(output.read_text()):
        yield Path(file), line, name


@cache
def utf16(file: Path) -> bytes:
    return file.read_bytes().decode().encode("utf-16-le")


def trace_javascript(root: Path, test: Path, scratch: Path) -> Iterator[Executed]:
    run(["node", str(test)], root, NODE_V8_COVERAGE=str(scratch))
    for report in scratch.iterdir():
        for script in json.loads(report.read_text())["result"]:
            file = Path(url2pathname(urlparse(script["url"]).path))
            if not file.is_relative_to(root) or "node_modules" in file.parts:
                continue
            # The first is the script's top level.
            for function in script["functions"][1:]:
                extent = function["ranges"][0]
                if extent["count"] > 0:
                    before = utf16(file)[: 2 * extent["startOffset"]].decode("utf-16-le")
                    yield file, before.count("\n") + 1, function["functionName"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", type=Path)
    parser.add_argument("tests", nargs="+", metavar="GLOB", help="the test files, such as 'tests/test_*.py'")
    arguments = parser.parse_args()
    root = arguments.package.resolve()
    traces = {}
    for test in sorted({test for glob in arguments.tests for test in root.glob(glob)}):
        trace = trace_python if test.suffix == ".py" else trace_javascript
        with tempfile.TemporaryDirectory() as scratch:
            inside = (place for place in trace(root, test, Path(scratch)) if place[0].is_relative_to(root))
            places = {(file.relative_to(root).as_posix(), line, name) for file, line, name in inside}
        traces[test.relative_to(root).as_posix()] = sorted(places)
    json.dump(traces, sys.stdout)


if __name__ == "__main__":
    main()
