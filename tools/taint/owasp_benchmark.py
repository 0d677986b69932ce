"""Scores the OWASP Benchmark for Python or for Java.

A case is reported when a finding with its CWE has its sink in the case's file. J is the true-positive
rate minus the false-positive rate, in points, averaged over the categories that are about taint.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from statistics import mean

NOT_TAINT = ("crypto", "hash", "weakrand", "securecookie")


@dataclass(frozen=True)
class Case:
    name: str
    category: str
    is_real: bool
    is_reported: bool


def reported(binary: Path, benchmark: Path) -> set[tuple[str, int]]:
    """Each file's name without its extension, with each CWE that is reported for it."""
    with tempfile.TemporaryDirectory() as folder:
        command = [str(binary), "risk", "list", "--json", "--include-tests", "--max-flows", "1"]
        places = ["--repo", str(benchmark), "--index-root", f"{folder}/index"]
        finished = subprocess.run([*command, *places], capture_output=True, encoding="utf-8", check=False)
    if finished.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{finished.stderr}")
    return {
        (PurePosixPath(finding["sink"]["file"]).stem, finding["cwe"])
        for finding in json.loads(finished.stdout)["findings"]
    }


def read_cases(binary: Path, benchmark: Path) -> list[Case]:
    labels = max(benchmark.glob("expectedresults-*.csv"), default=None)
    if not labels:
        sys.exit(f"there is no expectedresults-*.csv in {benchmark}")
    found = reported(binary, benchmark)
    rows = csv.reader(line for line in labels.read_text(encoding="utf-8").splitlines() if line and line[0] != "#")
    return [
        Case(name, category, is_real == "true", (name, int(cwe)) in found)
        for name, category, is_real, cwe, *_ in rows
        if category not in NOT_TAINT
    ]


def print_category(category: str, cases: list[Case]) -> float:
    """Prints one row of the table, and returns its J."""
    real = [case.is_reported for case in cases if case.is_real]
    safe = [case.is_reported for case in cases if not case.is_real]
    score = 100 * (sum(real) / max(len(real), 1) - sum(safe) / max(len(safe), 1))
    print(
        f"{category:<16} found {sum(real):>3} of {len(real):<3}  false {sum(safe):>3} of {len(safe):<3}  J {score:.1f}"
    )
    return score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmark", type=Path, help="a checkout of BenchmarkPython or BenchmarkJava")
    parser.add_argument("--binary", type=Path, default=Path("pairofcleats"))
    parser.add_argument("--misses", action="store_true", help="list each missed and each false case")
    arguments = parser.parse_args()

    cases = read_cases(arguments.binary, arguments.benchmark)
    for case in cases:
        if arguments.misses and case.is_real != case.is_reported:
            print("MISSED" if case.is_real else "FALSE", case.category, case.name, sep="\t")
    categories = sorted({case.category for case in cases})
    scores = [print_category(name, [case for case in cases if case.category == name]) for name in categories]
    print(f"J {mean(scores):.1f}")


if __name__ == "__main__":
    main()
