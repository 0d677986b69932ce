"""Scores the call graph of a corpus against an oracle's answers.

Precision: of the `direct` and `value` targets on resolved calls that the oracle judges, the share
that it confirms. A call that it sends outside the repo counts against.
Recall: of the calls that the oracle sends to a definition in the repo, the share resolved to it.

`--misses` writes one call a line, for `cut`, `sort` and `uniq` to group. Its tab-separated columns:
FALSE, MISSED or UNJUDGED; the call's place; its callee; our status; our targets; the oracle's
verdict; the oracle's definitions; the source line.
"""

import argparse
import random
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from rows import CallRow, Definition, Index, OracleRow, Site, Target, parse_lines

JUDGED_VIAS = ("direct", "value")
# A class and its constructor are one definition.
REACHING_VIAS = (*JUDGED_VIAS, "constructor")
EXPLICIT_KINDS = ("call", "new")

SiteKey = tuple[str, int, int, int, int]


@dataclass
class Pair:
    oracle: OracleRow
    ours: CallRow | None

    def resolved_targets(self, vias: tuple[str, ...]) -> list[Target]:
        if not self.ours or self.ours["status"] != "resolved":
            return []
        return [target for target in self.ours["targets"] if target["via"] in vias]

    def confirms(self, target: Target) -> bool:
        return place(target) in map(place, self.oracle["definitions"])


@dataclass
class Score:
    targets: int = 0
    false_targets: int = 0
    calls_into_repo: int = 0
    with_false_target: list[Pair] = field(default_factory=list)
    missed: list[Pair] = field(default_factory=list)
    unjudged: list[Pair] = field(default_factory=list)

    def add(self, pair: Pair) -> None:
        if pair.oracle["verdict"] == "unjudged":
            self.unjudged.append(pair)
            return
        confirmed = [pair.confirms(target) for target in pair.resolved_targets(JUDGED_VIAS)]
        self.targets += len(confirmed)
        self.false_targets += confirmed.count(False)
        if not all(confirmed):
            self.with_false_target.append(pair)
        if pair.oracle["verdict"] == "repo":
            self.calls_into_repo += 1
            if not any(map(pair.confirms, pair.resolved_targets(REACHING_VIAS))):
                self.missed.append(pair)


def place(definition: Definition) -> str:
    return f"{definition['file']}:{definition['line']}"


def site_key(site: Site, on_end: bool) -> SiteKey:
    line, column = (0, 0) if on_end else (site["startLine"], site["startCol"])
    return site["file"], line, column, site["endLine"], site["endCol"]


def join(oracle: list[OracleRow], calls: list[CallRow], on_end: bool) -> list[Pair]:
    # `@route("/")` is both a written call and an implicit one; the oracle means the written one.
    by_site = {site_key(call, on_end): call for call in sorted(calls, key=lambda call: call["kind"] in EXPLICIT_KINDS)}
    return [Pair(row, by_site.get(site_key(row, on_end))) for row in oracle]


def share(part: int, whole: int) -> str:
    return f"{part / whole:.2%} ({part} of {whole})" if whole else "nothing to judge"


def tally(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.most_common())


def status(pair: Pair) -> str:
    return pair.ours["status"] if pair.ours else "absent"


def print_summary(score: Score) -> None:
    print(f"precision  {share(score.targets - score.false_targets, score.targets)}")
    print(f"recall     {share(score.calls_into_repo - len(score.missed), score.calls_into_repo)}")
    print(f"missed     {len(score.missed)}: {tally(Counter(map(status, score.missed)))}")
    reasons = Counter(pair.oracle["reason"] or "no reason given" for pair in score.unjudged)
    print(f"unjudged   {len(score.unjudged)}: {tally(reasons)}")


@cache
def source_lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8", errors="replace").split("\n")


def describe(heading: str, pair: Pair, corpus: Path) -> str:
    row = pair.oracle
    targets = pair.ours["targets"] if pair.ours else []
    columns = [
        heading,
        f"{row['file']}:{row['startLine']}:{row['startCol']}",
        pair.ours["calleeRaw"][-80:] if pair.ours else "",
        status(pair),
        ", ".join(f"{target['symbolId']}:{target['line']} ({target['via']})" for target in targets),
        row["verdict"] + (f" ({row['reason']})" if row["reason"] else ""),
        ", ".join(map(place, row["definitions"])),
        " ".join(source_lines(corpus / row["file"])[row["startLine"] - 1].split())[:200],
    ]
    return "\t".join(columns) + "\n"


def misses_report(score: Score, corpus: Path, sample_size: int, seed: int) -> str:
    sample = random.Random(seed).sample(score.unjudged, min(sample_size, len(score.unjudged)))
    groups = [("FALSE", score.with_false_target), ("MISSED", score.missed), ("UNJUDGED", sample)]
    return "".join(describe(heading, pair, corpus) for heading, pairs in groups for pair in pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("oracle", type=Path, help="the JSONL that an oracle wrote for the corpus")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--binary", default="pairofcleats")
    parser.add_argument("--misses", type=Path, help="write each false target and missed call to this file")
    parser.add_argument("--unjudged", type=int, default=50, help="how many unjudged calls go there too")
    parser.add_argument("--join-on-end", action="store_true", help="for an oracle that knows only where calls end")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        calls = Index(arguments.binary, arguments.corpus, Path(folder)).calls()
    score = Score()
    for pair in join(parse_lines(arguments.oracle.read_text(encoding="utf-8")), calls, arguments.join_on_end):
        score.add(pair)
    print_summary(score)
    if arguments.misses:
        report = misses_report(score, arguments.corpus, arguments.unjudged, arguments.seed)
        arguments.misses.write_text(report, encoding="utf-8")


if __name__ == "__main__":
    main()
