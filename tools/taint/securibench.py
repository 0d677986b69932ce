"""Scores Securibench Micro, whose sink lines are marked `/* BAD */` and `/* OK */`.

A line is reported when the sink of a finding covers it. The set counts a servlet's settings as
untrusted, so `--threat-model local` finds more of it than the default does.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

MARK = re.compile(r"/\*\s*(BAD|OK)\s*\*/")


def reported(binary: Path, benchmark: Path, threat_models: list[str]) -> set[tuple[str, int]]:
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "config.json")
        config.write_text(json.dumps({"indexing": {"riskRules": {"threatModels": threat_models}}}), encoding="utf-8")
        command = [str(binary), "risk", "list", "--json", "--include-tests", "--max-flows", "1"]
        places = ["--repo", str(benchmark), "--index-root", f"{folder}/index", "--config", str(config)]
        finished = subprocess.run([*command, *places], capture_output=True, encoding="utf-8", check=False)
    if finished.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{finished.stderr}")
    sinks = [finding["sink"] for finding in json.loads(finished.stdout)["findings"]]
    return {(sink["file"], line) for sink in sinks for line in range(sink["startLine"], sink["endLine"] + 1)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmark", type=Path, help="a checkout of the benchmark")
    parser.add_argument("--binary", type=Path, default=Path("pairofcleats"))
    parser.add_argument("--threat-model", action="append", default=["remote"], help="one more to turn on")
    parser.add_argument("--misses", action="store_true", help="list each missed and each false line")
    arguments = parser.parse_args()

    found = reported(arguments.binary, arguments.benchmark, arguments.threat_model)
    counts: Counter[tuple[str, bool]] = Counter()
    for path in sorted(arguments.benchmark.rglob("*.java")):
        file = path.relative_to(arguments.benchmark).as_posix()
        for line, text in enumerate(path.read_text(encoding="latin-1").split("\n"), 1):
            if mark := MARK.search(text):
                is_reported = (file, line) in found
                counts[mark[1], is_reported] += 1
                if arguments.misses and is_reported != (mark[1] == "BAD"):
                    print("FALSE" if is_reported else "MISSED", f"{file}:{line}", sep="\t")
    if not counts:
        sys.exit(f"there are no marked lines in {arguments.benchmark}")
    for label in ("BAD", "OK"):
        total = counts[label, True] + counts[label, False]
        print(f"{label:<3} reported {counts[label, True]} of {total}: {counts[label, True] / max(total, 1):.1%}")


if __name__ == "__main__":
    main()
