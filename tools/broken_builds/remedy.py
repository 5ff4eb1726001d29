"""Follow a remedy to the letter, and say whether it gets the build past its failure.

The system is left as it was: packages are installed only on request and removed again, pip is held
to virtual environments, and a remedy that names a tool for reconfiguring the system is not run.
"""

import re
import shlex
import subprocess
from enum import StrEnum
from pathlib import Path

from bench import Bench, quoted
from cases import Case

INSTALLS = re.compile(r"\bapt(-get)?\b[^;&|]*\binstall\b")
RECONFIGURES = re.compile(r"\b(ldconfig|update-alternatives|swapon|sysctl|mount)\b|--add-architecture")


class Outcome(StrEnum):
    BUILT = "built"
    PAST = "past, then fails"
    STUCK = "still fails"
    NO_COMMAND = "no command"
    NEEDS_INSTALL = "needs --install"
    REFUSED = "changes the system"


def and_load(case: Case, command: str) -> str:
    return f"{command} && {case.load}" if case.load else command


def essential_words(command: str) -> list[str]:
    """The program and the operands of a script's last command, without options and assignments."""
    lexer = shlex.shlex(command.strip().splitlines()[-1], posix=True, punctuation_chars=";&|")
    lexer.whitespace_split = True
    words: list[str] = []
    for word in lexer:
        if word in (";", "&&", "||"):
            words = []
        elif not re.match(r"-|\w+\+?=", word):
            words.append(word)
    return words


def ends_in_the_build(remedy: str, command: str) -> bool:
    """True of `make LIBS=-lm` for `make`, and not of `make clean`, or `pip install X` for `pip install .`."""
    try:
        ours, theirs = essential_words(command), essential_words(remedy)
    except ValueError:
        return False
    return theirs[:1] == ours[:1] and set(ours) <= set(theirs) and "clean" not in theirs


def remove_installed(history: Path) -> None:
    """Going by this run's own apt history spares whatever else was installed meanwhile."""
    lines = re.findall(r"^Install: (.*)", history.read_text(), re.MULTILINE)
    if added := re.findall(r"(\S+) \(", " ".join(lines)):
        purge = ["apt-get", "-y", "-o", "DPkg::Lock::Timeout=300", "purge", *added]
        subprocess.run(purge, stdout=subprocess.DEVNULL, check=True)


def follow(remedy: str | None, case: Case, bench: Bench, may_install: bool) -> Outcome:
    if not remedy:
        return Outcome.NO_COMMAND
    if RECONFIGURES.search(remedy):
        return Outcome.REFUSED
    if INSTALLS.search(remedy) and not may_install:
        return Outcome.NEEDS_INSTALL

    history, settings = bench.reports / "apt-history.log", bench.folder / "apt.conf"
    history.touch()
    settings.write_text(
        f'APT::Get::Assume-Yes "true"; DPkg::Lock::Timeout "300"; Dir::Log::History "{history}";\n'
    )
    attempts = {"remedy": f"eval {shlex.quote(remedy)}", "again": and_load(case, case.command)}
    is_build = ends_in_the_build(remedy, case.command)
    if is_build:
        attempts["remedy"] = and_load(case, attempts["remedy"])
    script = [
        f"export APT_CONFIG={quoted(settings)} DEBIAN_FRONTEND=noninteractive PIP_REQUIRE_VIRTUALENV=1",
        'if [ "$EUID" = 0 ]; then sudo() { "$@"; }; fi',
        *(
            f'{{ {run}; }} >{quoted(bench.log(name))} 2>&1; echo "{name} $?"'
            for name, run in attempts.items()
        ),
    ]
    try:
        ended = bench.run("statuses", "\n".join(script)).output
    finally:
        remove_installed(history)

    statuses = dict(re.findall(r"^(remedy|again) (\d+)$", ended, re.MULTILINE))
    builds = [name for name in statuses if name == "again" or is_build]
    past = [name for name in builds if not case.fails_in(bench.read(name))]
    if any(statuses[name] == "0" for name in past):
        return Outcome.BUILT
    return Outcome.PAST if past else Outcome.STUCK
