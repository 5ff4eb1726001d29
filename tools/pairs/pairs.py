"""Make pairs of real builds that differ in one thing, and see where `buildwhy diff` ranks that thing.

    python3 tools/pairs/pairs.py [--program PATH] [--work DIR] SET.toml...

Each `[[pair]]` of a set has a `script` that is run twice, in two folders, with `$X` set to `good` and then
to `bad`; the first run must succeed and the second fail. `source` names a Debian source package to run it
in, and `thing` is a pattern that the right difference matches. The good build is then made again in the
second folder, and must show no difference. Logs that exist in DIR are not made again.

Needs Debian 12 with dpkg-dev, gcc, gcc-11, clang-19, lld, CMake, Meson, Ninja, Autotools, Python, Rust
and npm.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import Any

# The log, the value of `$X`, the folder and the number of jobs.
RUNS = [
    ("good", "good", "monday/checkout", 2),
    ("bad", "bad", "ci/job-4711/src", 3),
    ("again", "good", "ci/job-4711/src", 3),
]


def debian_source(package: str, work: Path) -> Path:
    """Unpacks a source package, through package lists of our own that leave the system's alone."""
    apt, unpacked = work / "apt", work / "sources" / package
    options = [
        f"-oDir::Etc::SourceList={apt}.list",
        f"-oDir::State::Lists={apt}",
        "-oDir::Etc::SourceParts=-",
    ]
    options += ["-oDir::Cache::pkgcache=", "-oDir::Cache::srcpkgcache=", "-qq"]
    if not apt.exists():
        query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Codename: bookworm", "Origin: Debian"]
        mirror = subprocess.check_output(query, text=True).split()[0]
        (apt / "partial").mkdir(parents=True)
        (work / "apt.list").write_text(f"deb-src {mirror} bookworm main\n")
        subprocess.run(["apt-get", *options, "update"], check=True)
    if not unpacked.exists():
        unpacked.mkdir(parents=True)
        subprocess.run(
            ["apt-get", *options, "source", package], cwd=unpacked, check=True, capture_output=True
        )
    return next(path for path in unpacked.iterdir() if path.is_dir())


def build(pair: dict[str, str], work: Path) -> bool:
    """Makes the pair's logs. Returns whether each run ended as it should."""
    for log, side, place, jobs in RUNS:
        kept, folder = work / "logs" / f"{pair['name']}.{log}.log", work / place / pair["name"]
        if kept.exists():
            continue
        shutil.rmtree(folder, ignore_errors=True)
        if "source" in pair:
            shutil.copytree(debian_source(pair["source"], work), folder, symlinks=True)
        folder.mkdir(parents=True, exist_ok=True)
        done = subprocess.run(
            ["bash", "-ec", pair["script"]],
            cwd=folder,
            env=os.environ | {"X": pair[side], "J": str(jobs)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        )
        shutil.rmtree(folder)
        if (done.returncode == 0) != (side == "good"):
            print(f"{pair['name']}: the {log} run gave {done.returncode}:\n{done.stdout.decode()[-700:]}")
            return False
        kept.write_bytes(done.stdout)
    return True


def differences(program: str, work: Path, name: str, other: str) -> list[str]:
    logs = [work / "logs" / f"{name}.{log}.log" for log in ("good", other)]
    report: Any = json.loads(subprocess.check_output([program, "diff", "--format", "json", *logs]))
    return [" | ".join(str(one[key]) for key in ("name", "good", "bad")) for one in report["differences"]]


def measure(program: str, work: Path, path: Path) -> bool:
    pairs = tomllib.loads(path.read_text())["pair"]
    ranks, quiet = [], 0
    for pair in [pair for pair in pairs if build(pair, work)]:
        found = differences(program, work, pair["name"], "bad")
        noise = differences(program, work, pair["name"], "again")
        rank = next((at for at, one in enumerate(found, 1) if re.search(pair["thing"], one)), None)
        print(f"{pair['name']:28} rank {rank} of {len(found)}: {''.join(found[:1])[:110]}")
        for one in noise:
            print(f"    false difference: {one[:200]}")
        ranks.append(rank)
        quiet += not noise
    first, top = ranks.count(1), sum(rank in (1, 2, 3) for rank in ranks)
    print(
        f"{path.name}: of {len(pairs)}, {first} first, {top} in the top three, {quiet} quiet when unchanged"
    )
    return first >= 0.85 * len(pairs) and top == quiet == len(pairs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--program", default="target/debug/buildwhy")
    parser.add_argument("--work", type=Path, default=Path("/tmp/buildwhy-pairs"))
    parser.add_argument("sets", nargs="+", type=Path)
    arguments = parser.parse_args()
    work = arguments.work.resolve()
    (work / "logs").mkdir(parents=True, exist_ok=True)
    met = [measure(arguments.program, work, path) for path in arguments.sets]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
