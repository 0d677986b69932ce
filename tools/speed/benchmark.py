#!/usr/bin/env python3
"""Runs the release binary beside Universal Ctags, and prints each speed and memory target with its ratio.

CodeGraph is measured too where it is installed. The corpora are only read. Exits with 1 if a
target is missed or could not be measured.
"""

import argparse
import itertools
import json
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import corpora
import shapes
from measure import CommandError, Cost, measure, medians

RELEASE_BINARY = Path(__file__).resolve().parents[2] / "target" / "release" / "pairofcleats"
CTAGS_LANGUAGES = {
    "python": "Python",
    "javascript": "JavaScript",
    "typescript": "TypeScript",
    "go": "Go",
    "java": "Java",
}

COLD_TARGETS = {("django",): 2.0, ("webpack", "effect"): 1.5, ("gostd", "jdk"): 5.0}
MEMORY_TARGETS = {"django": 350, "jdk": 900}
COPIES = 10
SHAPE_SECONDS = 5
SHAPE_TIME_LIMIT_SECONDS = 60
# Doubling a quadratic cost gives 4.
SHAPE_DOUBLING = 2.6

DJANGO_SEED = "url_has_allowed_host_and_scheme"
DJANGO_EDITED_FILE = "django/utils/http.py"
DJANGO_EDITED_LINE = "        allowed_hosts = set()\n"


@dataclass(frozen=True)
class Row:
    name: str
    result: str
    target: str = ""
    is_met: bool | None = None

    def __str__(self) -> str:
        verdict = {None: "", True: "met", False: "**missed**"}[self.is_met]
        return f"| {self.name} | {self.result} | {self.target} | {verdict} |"


def against_ctags(name: str, cost: Cost, ctags: Cost, most: float | None = None) -> Row:
    ratio = cost.wall / ctags.wall
    result = f"{ratio:.2f} x ctags ({cost.wall:.3f} s to {ctags.wall:.3f} s; CPU {cost.cpu / ctags.cpu:.2f} x)"
    return Row(name, result) if most is None else Row(name, result, f"{most:g} x", ratio <= most)


@dataclass
class Benchmark:
    binary: Path
    folder: Path
    scratch: Path
    runs: int
    # The `timingMs` of a typical run of each build.
    stages: dict[str, dict[str, int]] = field(default_factory=dict)

    def corpus(self, name: str) -> Path:
        if not (self.folder / name).is_dir():
            raise CommandError(f"there is no {self.folder / name}; tools/speed/corpora.py downloads it")
        return self.folder / name

    def copy(self, name: str, to: str) -> Path:
        return Path(shutil.copytree(self.corpus(name), self.scratch / to, symlinks=True, copy_function=shutil.copy))

    def ctags(self, name: str) -> Cost:
        language = CTAGS_LANGUAGES[corpora.load()[name].language]
        return measure(["ctags", "-R", f"--languages={language}", "-f", self.scratch / "tags"], self.corpus(name))

    def command(self, *words: str) -> list[str | Path]:
        return [self.binary, *words, "--repo", ".", "--index-root", self.scratch / "index", "--json"]

    def build(self, repo: Path, expect_parsed: int | None = None) -> Cost:
        cost = measure(self.command("index", "build"), repo)
        files = json.loads(cost.output)["files"]
        if files["total"] == 0 or expect_parsed not in (None, files["parsed"]):
            raise CommandError(f"the build of {repo.name} is not the one to be measured: {files}")
        return cost

    def remove_index(self) -> None:
        shutil.rmtree(self.scratch / "index", ignore_errors=True)

    def cold_build(self, repo: Path) -> Cost:
        self.remove_index()
        return self.build(repo)

    def impact(self, seed: str) -> list[str | Path]:
        return self.command("impact", "--seed", seed)

    def note_stages(self, name: str, build: Cost) -> None:
        self.stages[name] = json.loads(build.output)["timingMs"]

    def cold(self, names: tuple[str, ...]) -> Iterator[Row]:
        ours = theirs = Cost(0, 0, 0)
        for name in names:
            build, ctags = medians(self.runs, partial(self.cold_build, self.corpus(name)), partial(self.ctags, name))
            self.note_stages(f"{name}, cold", build)
            ours, theirs = ours + build, theirs + ctags
            if most := MEMORY_TARGETS.get(name):
                yield Row(
                    f"Peak memory, cold: {name}", f"{build.megabytes:.0f} MB", f"{most} MB", build.megabytes <= most
                )
        yield against_ctags(f"Cold build: {' and '.join(names)}", ours, theirs, COLD_TARGETS[names])

    def warm(self) -> Iterator[Row]:
        repo = self.copy("django", "django")
        edit = editor(repo)
        self.cold_build(repo)

        def edited() -> Cost:
            edit()
            return self.build(repo, expect_parsed=1)

        ctags, after_edit, query, unchanged = medians(
            self.runs,
            partial(self.ctags, "django"),
            edited,
            partial(measure, self.impact(DJANGO_SEED), repo),
            partial(self.build, repo, expect_parsed=0),
        )
        self.note_stages("django, no change", unchanged)
        self.note_stages("django, one line edited", after_edit)
        yield against_ctags("Build with no change: django", unchanged, ctags, 0.15)
        yield against_ctags("Build after a one-line edit: django", after_edit, ctags, 0.6)
        yield against_ctags("`impact`, with its freshness check: django", query, ctags, 0.2)
        # The build of the median run may have been pruned since.
        build_dir = Path(json.loads(self.build(repo, expect_parsed=0).output)["buildDir"])
        size = sum(file.stat().st_size for file in build_dir.iterdir()) / 2**20
        yield Row("Peak memory of that `impact`", f"{query.megabytes:.0f} MB, on a build of {size:.0f} MB")

        checkout = Path(shutil.copytree(repo, self.scratch / "checkout", copy_function=shutil.copy))
        shutil.move(self.scratch / "index", self.scratch / "saved")
        shutil.copytree(self.scratch / "saved", self.scratch / "index", copy_function=shutil.copy)
        restored = self.build(checkout)
        parsed = json.loads(restored.output)["files"]["parsed"]
        result = f"{parsed} files parsed, in {restored.wall:.3f} s"
        yield Row("Fresh checkout with a restored cache: django", result, "0 files", parsed == 0)

    def scale(self) -> Iterator[Row]:
        for number in range(COPIES):
            self.copy("django", f"copies/project{number}")
        builds = (partial(self.cold_build, repo) for repo in (self.corpus("django"), self.scratch / "copies"))
        one, many = medians(min(self.runs, 3), *builds)
        self.note_stages(f"{COPIES} copies of django, cold", many)
        time, memory = many.wall / one.wall, many.megabytes / one.megabytes
        name = f"{COPIES} copies of django"
        yield Row(
            f"{name}: time", f"{time:.1f} x one ({many.wall:.1f} s; CPU {many.cpu / one.cpu:.1f} x)", "12 x", time <= 12
        )
        yield Row(f"{name}: memory", f"{memory:.1f} x one ({many.megabytes:.0f} MB)", "12 x", memory <= 12)

    def shape(self, name: str, language: str) -> Iterator[Row]:
        def build_and_answer(repo: Path) -> Cost:
            self.remove_index()
            build = measure(self.command("index", "build"), repo, SHAPE_TIME_LIMIT_SECONDS)
            answer = measure(self.impact(shapes.SEED), repo, SHAPE_TIME_LIMIT_SECONDS)
            files = json.loads(build.output)["files"]
            if files["skipped"] or files["partial"] or not json.loads(answer.output)["paths"]:
                raise CommandError(f"the shape was not analysed whole: {files}")
            return build + answer

        shape, repos = shapes.SHAPES[name], [self.scratch / "single", self.scratch / "double"]
        for scale, repo in enumerate(repos, 1):
            shape.write(repo, language, scale)
        single, double = medians(min(self.runs, 3), *(partial(build_and_answer, repo) for repo in repos))
        growth = double.wall / single.wall
        yield Row(
            f"{shape.title}, in {language}",
            f"{single.wall:.2f} s; {growth:.1f} x doubled (CPU {single.cpu:.2f} s; {double.cpu / single.cpu:.1f} x)",
            f"{SHAPE_SECONDS} s; {SHAPE_DOUBLING} x",
            single.wall <= SHAPE_SECONDS and growth <= SHAPE_DOUBLING,
        )

    def codegraph(self, name: str) -> Iterator[Row]:
        repo = self.copy(name, name)
        (ctags,) = medians(self.runs, partial(self.ctags, name))
        cold = measure(["codegraph", "init"], repo)
        yield against_ctags(f"CodeGraph, cold: {name}", cold, ctags)
        yield Row(f"CodeGraph, peak memory: {name}", f"{cold.megabytes:.0f} MB")
        yield against_ctags(f"CodeGraph, no change: {name}", measure(["codegraph", "sync"], repo), ctags)
        if name == "django":
            editor(repo)()
            yield against_ctags("CodeGraph, one line edited: django", measure(["codegraph", "sync"], repo), ctags)
            yield against_ctags(
                "CodeGraph, `impact`: django", measure(["codegraph", "impact", DJANGO_SEED], repo), ctags
            )


def editor(django: Path) -> Callable[[], object]:
    """Each call changes one line in a function to something new."""
    file, numbers = django / DJANGO_EDITED_FILE, itertools.count()
    before, after = file.read_text().split(DJANGO_EDITED_LINE)
    return lambda: file.write_text(f"{before}        allowed_hosts = set(range({next(numbers)}))\n{after}")


def parts() -> dict[str, Callable[[Benchmark], Iterator[Row]]]:
    found: dict[str, Callable[[Benchmark], Iterator[Row]]] = {}
    found |= {f"cold-{names[0]}": partial(Benchmark.cold, names=names) for names in COLD_TARGETS}
    found |= {"warm": Benchmark.warm, "scale": Benchmark.scale}
    for name, language in itertools.product(shapes.SHAPES, shapes.SYNTAXES):
        found[f"shape-{name}-{language}"] = partial(Benchmark.shape, name=name, language=language)
    if shutil.which("codegraph"):
        found |= {
            f"codegraph-{name}": partial(Benchmark.codegraph, name=name) for name in ("django", "webpack", "effect")
        }
    return found


def print_stages(stages: dict[str, dict[str, int]]) -> None:
    columns = list(next(iter(stages.values())))
    print(f"\n| Build, in ms | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name, timings in stages.items():
        print(f"| {name} | {' | '.join(str(timings[column]) for column in columns)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"The parts: {', '.join(parts())}.")
    parser.add_argument("folder", type=Path, help="where tools/speed/corpora.py put the corpora")
    parser.add_argument("--binary", type=Path, default=RELEASE_BINARY)
    parser.add_argument("--runs", type=int, default=5, help="how many runs each median is taken from")
    parser.add_argument("--only", nargs="+", default=[""], metavar="PREFIX", help="the parts whose names start so")
    arguments = parser.parse_args()
    chosen = {name: part for name, part in parts().items() if name.startswith(tuple(arguments.only))}
    if not chosen:
        parser.error("--only matches no part")
    if not arguments.binary.is_file() or not shutil.which("ctags"):
        parser.error("run `cargo build --release`, and install Universal Ctags")

    stages: dict[str, dict[str, int]] = {}
    all_met = True
    print("| Measure | Result | Target | |\n|---|---|---|---|")
    for name, part in chosen.items():
        with tempfile.TemporaryDirectory() as scratch:
            benchmark = Benchmark(
                arguments.binary.resolve(), arguments.folder.resolve(), Path(scratch), arguments.runs, stages
            )
            try:
                rows = list(part(benchmark))
            except CommandError as error:
                rows = [Row(name, f"not measured: {' '.join(str(error).split())}", is_met=False)]
        print(*rows, sep="\n", flush=True)
        all_met &= all(row.is_met is not False for row in rows)
    if stages:
        print_stages(stages)
    sys.exit(0 if all_met else 1)


if __name__ == "__main__":
    main()
