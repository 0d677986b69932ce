"""Scores one language of xAST, Ant Group's application security testing benchmark.

A case is a file or folder whose name ends in `_T` or `_F`. A `_T` case is right when a flow starts or
ends in it, and an `_F` case when none does. The set's made-up source and sink are in `xast_rules.json`.
Its Java cases use real libraries, so there the built-in rules' findings count too.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path, PurePosixPath

EXTENSIONS = {"js": ".js", "python3": ".py", "go": ".go", "java": ".java"}
CASE_NAME = re.compile(r".*_[TF](?=(_[a-z])?$)")
RULES = Path(__file__).with_name("xast_rules.json")


def case_of(file: str) -> PurePosixPath | None:
    """The outermost part of the path that is named like a case."""
    parts = PurePosixPath(file).with_suffix("").parts
    for depth, part in enumerate(parts):
        if name := CASE_NAME.match(part):
            return PurePosixPath(*parts[:depth], name[0])
    return None


def reported(binary: Path, root: Path, counts_built_in_rules: bool) -> set[PurePosixPath | None]:
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "config.json")
        rules = json.loads(RULES.read_text(encoding="utf-8"))
        config.write_text(json.dumps({"indexing": {"riskRules": {"rules": rules}}}), encoding="utf-8")
        command = [str(binary), "risk", "list", "--json", "--include-tests", "--max-flows", "10000"]
        places = ["--repo", str(root), "--index-root", f"{folder}/index", "--config", str(config)]
        finished = subprocess.run([*command, *places], capture_output=True, encoding="utf-8", check=False)
    if finished.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{finished.stderr}")
    findings = json.loads(finished.stdout)["findings"]
    return {
        case_of(end["file"])
        for finding in findings
        if counts_built_in_rules or finding["category"] == "xast"
        for end in [finding["sink"], *(flow["source"] for flow in finding["flows"])]
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmark", type=Path, help="a checkout of the benchmark")
    parser.add_argument("language", choices=EXTENSIONS)
    parser.add_argument("--binary", type=Path, default=Path("pairofcleats"))
    parser.add_argument("--misses", action="store_true", help="list each missed and each false case")
    arguments = parser.parse_args()

    root = arguments.benchmark / f"sast-{arguments.language}"
    files = root.rglob(f"*{EXTENSIONS[arguments.language]}")
    cases = sorted({case for file in files if (case := case_of(file.relative_to(root).as_posix()))})
    if not cases:
        sys.exit(f"there are no cases in {root}")
    found = reported(arguments.binary, root, arguments.language == "java")
    counts = Counter((case.name.endswith("T"), case in found) for case in cases)
    for case in cases:
        if arguments.misses and case.name.endswith("T") != (case in found):
            print("FALSE" if case in found else "MISSED", case, sep="\t")
    right = counts[True, True] + counts[False, False]
    print(f"found {counts[True, True]} of {counts[True, True] + counts[True, False]}")
    print(f"false {counts[False, True]} of {counts[False, True] + counts[False, False]}")
    print(f"right {right} of {len(cases)}: {100 * right / len(cases):.1f}%")


if __name__ == "__main__":
    main()
