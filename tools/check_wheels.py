"""Hold `buildwhy check` to published wheels, which are known to import.

    python3 tools/check_wheels.py [--program PATH] [--all] WHEEL...

Each wheel must give no error as it is, and `library-not-loaded` once a bundled library that it
needs is taken out. Needs `zip`.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any


def check(program: str, wheel: Path) -> Any:
    done = subprocess.run([program, "check", "--format", "json", wheel], capture_output=True, check=False)
    return json.loads(done.stdout)


def bundled_libraries(report: Any, wheel: Path) -> list[str]:
    paths = {library["path"] or "" for file in report["files"] for library in file["libraries"]}
    return sorted(path.removeprefix(f"{wheel}/") for path in paths if path.startswith(f"{wheel}/"))


def severity_without(program: str, wheel: Path, member: str) -> str:
    """How grave the first `library-not-loaded` that names the member is, once it is gone."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copy(wheel, folder))
        subprocess.run(["zip", "-q", "-nw", "-d", copy, member], check=True)
        for finding in check(program, copy)["findings"]:
            is_named = Path(finding["subject"] or "").name.lower() == Path(member).name.lower()
            if is_named and finding["cause"] == "library-not-loaded":
                return str(finding["severity"])
    return "unnoticed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("wheels", type=Path, nargs="+", metavar="WHEEL")
    parser.add_argument("--program", default="target/release/buildwhy")
    parser.add_argument("--all", action="store_true", help="take out each library in turn, not only one")
    options = parser.parse_args()

    failures = 0
    for wheel in options.wheels:
        report = check(options.program, wheel)
        errors = [finding["summary"] for finding in report["findings"] if finding["severity"] == "error"]
        members = bundled_libraries(report, wheel)[: None if options.all else 1]
        outcomes = {member: severity_without(options.program, wheel, member) for member in members}
        milder = {member: outcome for member, outcome in outcomes.items() if outcome != "error"}
        failures += bool(errors) or not report["files"] or "unnoticed" in milder.values()
        print(
            f"{wheel.name}: {len(report['files'])} binaries, {len(errors)} errors,",
            f"{len(report['findings']) - len(errors)} warnings;",
            f"{len(members) - len(milder)} of {len(members)} removals are errors",
        )
        for line in errors + [f"without {member}: {outcome}" for member, outcome in milder.items()]:
            print(f"    {line}")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
