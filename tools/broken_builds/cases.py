"""The cases' file format. cases.toml describes each field."""

import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

FORMAT = 1


@dataclass(frozen=True)
class Case:
    name: str
    tool: str
    way: str
    command: str
    pattern: str
    causes: list[str]
    subject: str
    source: str = ""
    parts: list[str] = field(default_factory=list)
    setup: str = ""
    broken: str = ""
    sound: str = ""
    sound_command: str = ""
    rest: str = ""
    load: str = ""

    def fails_in(self, output: str) -> bool:
        return re.search(self.pattern, output) is not None

    def is_answered_by(self, cause: str, subject: str | None) -> bool:
        return cause in self.causes and re.search(self.subject, subject or "", re.IGNORECASE) is not None

    def sound_steps(self) -> list[str]:
        return [step for step in (self.sound_command or self.command, self.rest) if step]


def read(path: Path) -> list[Case]:
    data = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    if data.get("format") != FORMAT:
        raise ValueError(f"it does not say `format = {FORMAT}`")
    return [Case(**case) for case in data.get("case", [])]
