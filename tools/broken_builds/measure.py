"""Hold `buildwhy run` to real packages, each broken in its own way.

    python3 tools/broken_builds/measure.py --cache DIR [--program PATH] [--install] [--sound] [--bare]

For each case: is the first finding verified, is it right, and does its first remedy, followed to the
letter, get the build past the failure? The status is 1 if a case does not behave as it states, a
finding is wrongly verified, or a sound build is faulted.

Needs Debian 12 on x86-64 with a C and C++ compiler, aarch64-linux-gnu-gcc, Autotools, CMake, Meson,
Ninja, pkg-config, unzip, uv, cargo, npm, and the headers of Python, Node, OpenSSL, readline and ncurses.
Some cases rely on what is not installed; --bare tells whether each still fails as it states.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import cases
from bench import Bench, CaseError, quoted
from cases import Case
from remedy import Outcome, and_load, follow

FAULTS = ("invalid cases", "wrongly verified", "sound builds faulted")


@dataclass(frozen=True)
class Row:
    text: str
    counts_as: list[str]


def confirm_failure(case: Case, bench: Bench) -> None:
    step = bench.run("broken", and_load(case, case.command))
    if step.status == 0 or not case.fails_in(step.output):
        raise CaseError("the broken build does not fail with its pattern")


def under_buildwhy(command: str, report: Path) -> str:
    return f"buildwhy run --quiet --format json --output {quoted(report)} -- {command}"


def try_broken(case: Case, bench: Bench, options: argparse.Namespace) -> Row:
    if options.bare:
        if case.load and bench.run("green", case.command).status != 0:
            raise CaseError("the build is not green")
        confirm_failure(case, bench)
        return Row("fails as stated", ["fail as stated"])

    report = bench.reports / "report.json"
    status = bench.run("run", under_buildwhy(case.command, report)).status
    # Afterwards, so that buildwhy sees a first build, and no remedy gets the credit for a mere retry.
    confirm_failure(case, bench)
    findings = json.loads(report.read_text())["findings"] if report.exists() else []
    if status == 0 or not findings:
        return Row(f"unnoticed (status {status}, {len(findings)} findings)", ["unnoticed"])

    first = findings[0]
    is_right = case.is_answered_by(first["cause"], first["subject"])
    remedy = first["fixes"][0]["command"] if first["fixes"] else None
    outcome = follow(remedy, case, bench, options.install)
    counts = {
        "right cause and subject": is_right,
        "verified": first["certainty"] == "verified",
        "wrongly verified": first["certainty"] == "verified" and not is_right,
        "past the failure": outcome in (Outcome.BUILT, Outcome.PAST),
        f"remedy: {outcome}": True,
    }
    verdict = f"{first['certainty']:8} {'right' if is_right else 'WRONG':5} {outcome:18}"
    return Row(f"{verdict} {first['cause']} {first['subject']}", [name for name in counts if counts[name]])


def try_sound(case: Case, bench: Bench, options: argparse.Namespace) -> Row:
    for number, command in enumerate(case.sound_steps(), 1):
        wrapped = under_buildwhy(command, bench.reports / f"report-{number}.json")
        if not options.bare and bench.run(f"run-{number}", wrapped).status == 0:
            continue
        if bench.run(f"sound-{number}", command).status != 0:
            raise CaseError("the sound build fails")
        if not options.bare:
            return Row(f"FAULTED: {command}", ["sound builds faulted"])
    if case.load and bench.run("load", case.load).status != 0:
        raise CaseError("the sound product does not load")
    return Row("status 0", ["status 0"])


def try_case(case: Case, options: argparse.Namespace) -> Row:
    reports = options.reports.resolve() / case.name / ("sound" if options.sound else "broken")
    shutil.rmtree(reports, ignore_errors=True)
    reports.mkdir(parents=True)
    bench = Bench(Path(tempfile.mkdtemp(prefix="broken-build-")), reports)
    variant, attempt = (case.sound, try_sound) if options.sound else (case.broken, try_broken)
    try:
        bench.prepare(case, options.cache.resolve(), None if options.bare else options.program, variant)
        return attempt(case, bench, options)
    except CaseError as error:
        return Row(f"INVALID: {error}; see {reports}", ["invalid cases"])
    except subprocess.CalledProcessError as error:
        return Row(f"INVALID: {error}\n{error.stderr or ''}", ["invalid cases"])
    finally:
        if options.keep:
            (reports / "folder").symlink_to(bench.folder)
        else:
            shutil.rmtree(bench.folder)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cache", type=Path, required=True, help="where fetched sources are kept")
    parser.add_argument("--program", type=Path, default="target/release/buildwhy")
    parser.add_argument("--cases", type=Path, default=Path(__file__).with_name("cases.toml"))
    parser.add_argument("--reports", type=Path, default="target/broken-builds", help="for reports and logs")
    parser.add_argument("--only", nargs="+", default=[], metavar="NAME", help="only these cases")
    parser.add_argument("--keep", action="store_true", help="keep each case's folder, linked from its report")
    parser.add_argument("--sound", action="store_true", help="build the packages unbroken")
    parser.add_argument("--bare", action="store_true", help="test the cases themselves, without buildwhy")
    parser.add_argument("--install", action="store_true", help="let remedies install system packages")
    options = parser.parse_args()

    options.program = options.program.resolve()
    if not options.bare and not options.program.is_file():
        parser.error(f"there is no program at {options.program}")
    try:
        known = cases.read(options.cases)
    except (OSError, TypeError, ValueError) as error:
        parser.error(f"cannot read {options.cases}: {error}")
    if unknown := set(options.only) - {case.name for case in known}:
        parser.error(f"no such case: {', '.join(sorted(unknown))}")

    chosen = [case for case in known if case.name in options.only or not options.only]
    totals: Counter[str] = Counter()
    if not options.bare and not options.sound:
        totals.update({"verified": 0, "wrongly verified": 0, "past the failure": 0})
    for case in chosen:
        row = try_case(case, options)
        totals.update(row.counts_as)
        print(f"{case.name:14} {case.tool:9} {row.text}", flush=True)
    print()
    for name, count in totals.items():
        print(f"{count:3} of {len(chosen)}  {name}")
    return int(any(totals[name] for name in FAULTS))


if __name__ == "__main__":
    sys.exit(main())
