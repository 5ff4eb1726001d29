"""One case's scratch folder, and shells that start where its setup left off.

Variables, soft limits and the working folder pass from the setup to each later shell through a
script. Every cache that could carry a result from one case to the next lies in the folder.
"""

import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import sources
from cases import Case

PRELUDE = Path(__file__).with_name("prelude.sh")
SECONDS_A_STEP = 900
CACHES = [
    "XDG_CACHE_HOME",
    "XDG_STATE_HOME",
    "PIP_CACHE_DIR",
    "UV_CACHE_DIR",
    "npm_config_cache",
    "CCACHE_DIR",
]


class CaseError(Exception):
    """The case itself did not behave as it states, so that it says nothing about buildwhy."""


@dataclass(frozen=True)
class Step:
    status: int
    output: str


@dataclass(frozen=True)
class Bench:
    folder: Path
    reports: Path

    @property
    def state(self) -> Path:
        return self.folder / "state.sh"

    def prepare(self, case: Case, cache: Path, program: Path | None, variant: str) -> None:
        home, parts, tools = self.folder / "home", self.folder / "parts", self.folder / "tools"
        for folder in (home, parts, tools):
            folder.mkdir()
        if case.source:
            project = sources.unpack(case.source, cache, home)
        else:
            project = home / "project"
            project.mkdir()
        for part in case.parts:
            sources.unpack(part, cache, parts)
        if program:
            (tools / "buildwhy").symlink_to(program)

        variables = {name: self.folder / "caches" / name.lower() for name in CACHES}
        variables |= {"CASE": home, "PARTS": parts, "PYTHON": Path(sys.executable)}
        lines = [f"export {name}={quoted(value)}" for name, value in variables.items()]
        lines += [f"PATH={quoted(tools)}:$PATH", f"cd {quoted(project)}"]
        self.state.write_text("\n".join(lines))

        save = 'unset CASE PARTS PYTHON; export -p; echo "ulimit -Sv $(ulimit -Sv)"; echo "cd ${PWD@Q}"'
        script = ["set -e", f". {quoted(PRELUDE)}", case.setup, variant, f"({save}) >{quoted(self.state)}"]
        if self.run("setup", "\n".join(script)).status != 0:
            raise CaseError("its setup failed")
        shutil.rmtree(parts)

    def run(self, name: str, script: str) -> Step:
        """Run a script, keeping its output as `NAME.log` among the reports."""
        shell = ["bash", "-c", f". {quoted(self.state)}\n{script}"]
        with self.log(name).open("wb") as log:
            done = subprocess.run(
                ["timeout", "--kill-after=10", str(SECONDS_A_STEP), "nice", *shell],
                env=os.environ | {"LC_ALL": "C.UTF-8"},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                check=False,
            )
        return Step(done.returncode, self.read(name))

    def log(self, name: str) -> Path:
        return self.reports / f"{name}.log"

    def read(self, name: str) -> str:
        return self.log(name).read_text(errors="replace")


def quoted(path: Path) -> str:
    return shlex.quote(str(path))
