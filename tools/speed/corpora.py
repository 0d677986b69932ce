#!/usr/bin/env python3
"""Downloads the repos of benchmarks/repos.json, each into a folder named by its id."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

REPOS = Path(__file__).resolve().parents[2] / "benchmarks" / "repos.json"


@dataclass(frozen=True)
class Source:
    registry: str
    package: str
    # Debian serves one version of a package, so it has none.
    version: str = ""
    # The folder or archive inside the package that holds the source.
    within: str = ""


@dataclass(frozen=True)
class Corpus:
    id: str
    language: str
    source: Source
    # The top-level entries that count. None stands for all of them.
    keep: list[str]
    # Globs of the folders that do not count.
    drop: list[str]


def load() -> dict[str, Corpus]:
    return {
        repo["id"]: Corpus(
            repo["id"], repo["language"], Source(**repo["source"]), repo.get("keep", []), repo.get("drop", [])
        )
        for repo in json.loads(REPOS.read_text())["repos"]
    }


def run(folder: Path, *command: str) -> str:
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def unpack_tarball(folder: Path) -> Path:
    (archive,) = folder.iterdir()
    unpacked = folder / "unpacked"
    unpacked.mkdir()
    run(unpacked, "tar", "--extract", "--no-same-owner", "--strip-components=1", "--file", str(archive))
    return unpacked


def from_pypi(source: Source, scratch: Path) -> Path:
    wanted = f"{source.package}=={source.version}"
    run(scratch, sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary", source.package, wanted)
    return unpack_tarball(scratch)


def from_npm(source: Source, scratch: Path) -> Path:
    run(scratch, "npm", "pack", "--silent", "--ignore-scripts", f"{source.package}@{source.version}")
    return unpack_tarball(scratch)


def from_crates(source: Source, scratch: Path) -> Path:
    (scratch / "Cargo.toml").write_text(
        '[package]\nname = "download"\nedition = "2024"\n[lib]\npath = "lib.rs"\n'
        f'[dependencies]\n{source.package} = "={source.version}"\n'
    )
    packages = json.loads(run(scratch, "cargo", "metadata", "--format-version=1"))["packages"]
    manifest = next(package["manifest_path"] for package in packages if package["name"] == source.package)
    return Path(shutil.copytree(Path(manifest).parent, scratch / "unpacked"))


def from_debian(source: Source, scratch: Path) -> Path:
    run(scratch, "apt-get", "download", source.package)
    (archive,) = scratch.iterdir()
    run(scratch, "dpkg-deb", "--extract", str(archive), "package")
    within = scratch / "package" / source.within
    if within.is_dir():
        return within
    shutil.unpack_archive(within, scratch / "unpacked")
    return scratch / "unpacked"


REGISTRIES: dict[str, Callable[[Source, Path], Path]] = {
    "pypi": from_pypi,
    "npm": from_npm,
    "crates": from_crates,
    "debian": from_debian,
}


def download(corpus: Corpus, folder: Path) -> None:
    """The corpus appears under its name only once it is whole."""
    with tempfile.TemporaryDirectory(dir=folder) as name:
        scratch = Path(name).resolve()
        tree = REGISTRIES[corpus.source.registry](corpus.source, scratch)
        for dropped in [path for glob in corpus.drop for path in tree.glob(glob)]:
            shutil.rmtree(dropped, ignore_errors=True)
        kept = scratch / "kept"
        kept.mkdir()
        for entry in corpus.keep or [path.name for path in tree.iterdir()]:
            (tree / entry).rename(kept / entry)
        kept.rename(folder / corpus.id)


def main() -> None:
    corpora = load()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=corpora, default=list(corpora), metavar="ID")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name in arguments.only:
        if not (arguments.folder / name).exists():
            download(corpora[name], arguments.folder)
        print(arguments.folder / name)


if __name__ == "__main__":
    main()
