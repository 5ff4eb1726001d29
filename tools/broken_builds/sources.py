"""Fetch a pinned source archive with its ecosystem's own client, once, and unpack copies of it.

A source is written `KIND:NAME=VERSION`. Archives lie in the cache under that name, and only whole.
"""

import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path


def client(command: list[str], folder: Path) -> str:
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout


def apt_with_sources(cache: Path) -> list[str]:
    """`apt-get` with a private state, which has a `deb-src` line for each of the system's archives."""
    state = cache / "apt"
    apt = ["apt-get", "-o", f"Dir::Etc::SourceList={state}/sources.list", "-o", "Dir::Etc::SourceParts=-"]
    apt += ["-o", f"Dir::State::Lists={state}/lists", "-o", f"Dir::Cache={state}"]
    if not any(state.glob("lists/*_Sources*")):
        (state / "lists/partial").mkdir(parents=True, exist_ok=True)
        targets = ["apt-get", "indextargets", "--format", "deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)"]
        lines = set(client([*targets, "Identifier: Packages"], state).splitlines(keepends=True))
        (state / "sources.list").write_text("".join(sorted(lines)))
        client([*apt, "update"], state)
    return apt


def from_debian(name: str, version: str, folder: Path) -> Path:
    """The upstream archive, without Debian's patches."""
    apt = apt_with_sources(folder.parent)
    client([*apt, "source", "--only-source", "--download-only", f"{name}={version}"], folder)
    return next(path for path in folder.glob("*.orig.tar.*") if path.suffix != ".asc")


def from_pypi(name: str, version: str, folder: Path) -> Path:
    pip = [sys.executable, "-m", "pip"]
    client([*pip, "download", "--no-deps", "--no-binary", name, f"{name}=={version}"], folder)
    return next(folder.iterdir())


def from_npm(name: str, version: str, folder: Path) -> Path:
    client(["npm", "pack", f"{name}@{version}"], folder)
    return next(folder.glob("*.tgz"))


FETCHERS: dict[str, Callable[[str, str, Path], Path]] = {
    "debian": from_debian,
    "pypi": from_pypi,
    "npm": from_npm,
}


def unpack(source: str, cache: Path, parent: Path) -> Path:
    """Make `parent/NAME`, with the archive's own times, which Autotools depends on."""
    kind, pin = source.split(":", 1)
    name, version = pin.split("=")
    archive = cache / f"{kind}-{name}-{version.replace(':', '_')}"
    if not archive.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as folder:
            FETCHERS[kind](name, version, Path(folder)).rename(archive)
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        extract = ["unzip"] if zipfile.is_zipfile(archive) else ["tar", "--no-same-owner", "-xf"]
        client([*extract, str(archive)], Path(folder))
        (top,) = Path(folder).iterdir()
        return top.rename(parent / name)
