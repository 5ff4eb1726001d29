"""Measure `buildwhy fix` against real loaders and tools.

linkers        Eight programs (four linkers, PIE or not) get a run path of 250 bytes from
               buildwhy and from patchelf, and are run before and after `strip`.
graphs FILE    Each line of FILE is a JSON object with `file`, `cwd`, `env`, `loads` and `cause`: a
               program or library whose libraries lie below the parent of `cwd`. Each is repaired,
               loaded by the real loader, and put back.
system DIR...  A copy of each ELF file in DIR is made to need a library that it cannot find,
               repaired and stripped. The real loader must then bind it as it binds the original.
trie FILE...   The export trie of each thin Mach-O library is overwritten with noise and rebuilt.
               LLVM must then list the same exports as before. The file is put back.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

Json = dict[str, Any]

OPENER = "#include <dlfcn.h>\nint main(int n, char **a) { return !dlopen(a[1], RTLD_NOW); }"
LOADER = "/lib64/ld-linux-x86-64.so.2"


def succeeds(*command: str | Path, env: dict[str, str] | None = None, cwd: Path | None = None) -> bool:
    try:
        return subprocess.run(command, env=env, cwd=cwd, capture_output=True, check=False).returncode == 0
    except OSError:
        return False


def compile_c(source: str, output: Path, *flags: str) -> None:
    subprocess.run(["cc", "-o", output, "-xc", "-", *flags], input=source, text=True, check=True)


def fix(program: str, *arguments: str | Path, cwd: Path | None = None) -> tuple[int, Json]:
    command = [program, "fix", "--format", "json", *arguments]
    done = subprocess.run(command, cwd=cwd, env={}, capture_output=True, check=False)
    return done.returncode, json.loads(done.stdout)


def linkers(program: str, scratch: Path) -> bool:
    run_path = "$ORIGIN/".ljust(250, "x")
    folder = scratch / run_path.removeprefix("$ORIGIN/")
    folder.mkdir()
    compile_c("int leaf(void) { return 0; }", folder / "libleaf.so", "-shared", "-fPIC")
    editors = {"buildwhy": [program, "fix", "--apply"], "patchelf": ["patchelf", "--set-rpath", run_path]}
    tally: Counter[tuple[str, str]] = Counter()
    for linker in ["bfd", "gold", "lld", "mold"]:
        for kind in ["-pie", "-no-pie"]:
            for editor, command in editors.items():
                app = scratch / f"{linker}{kind}-{editor}"
                source = "int leaf(void); int main(void) { return leaf(); }"
                compile_c(source, app, f"-fuse-ld={linker}", kind, f"-L{folder}", "-lleaf")
                runs = succeeds(*command, app) and succeeds(app)
                survives = succeeds("strip", app) and succeeds(app)
                print(f"{linker} {kind} {editor}: runs {runs}, after strip {survives}")
                tally.update({(editor, "runs"): runs, (editor, "stripped"): survives})
    for editor in editors:
        print(f"{editor}: {tally[editor, 'runs']}/8 run, {tally[editor, 'stripped']}/8 after strip")
    return tally["buildwhy", "stripped"] == 8


def loads(case: Json, opener: Path, more_folders: list[str]) -> bool:
    env = {**case["env"], "LD_BIND_NOW": "1"}
    if more_folders:
        env["LD_LIBRARY_PATH"] = ":".join(filter(None, [env.get("LD_LIBRARY_PATH"), *more_folders]))
    command = [opener, case["file"]] if "dlopen" in case["twists"] else [case["file"]]
    return succeeds(*command, env=env, cwd=case["cwd"])


def graphs(program: str, scratch: Path, cases: Path) -> bool:
    opener = scratch / "opener"
    compile_c(OPENER, opener)
    tally: Counter[str] = Counter()
    for case in map(json.loads, cases.read_text().splitlines()):
        cwd = Path(case["cwd"])
        # The real loader says whether finding the libraries is all that the case lacks.
        folders = sorted(folder for folder, _, _ in os.walk(cwd.parent) if "glibc-hwcaps" not in folder)
        is_only_lost = case["cause"] == "library-not-loaded" and loads(case, opener, folders)

        arguments = [
            case["file"],
            "--apply",
            *(f"--env={name}={value}" for name, value in case["env"].items()),
        ]
        status, report = fix(program, *arguments, cwd=cwd)
        is_claimed, is_loaded = status == 0, loads(case, opener, [])
        faults = {
            "false claims": is_claimed and not is_loaded,
            "sound cases edited": case["loads"] and bool(report["plan"]),
            "changed by a second run": bool(fix(program, *arguments, cwd=cwd)[1]["plan"]),
            "only lost, and not repaired": is_only_lost and not is_claimed,
        }
        for repair in report["plan"]:
            (cwd / repair["backup"]).replace(cwd / repair["path"])
        tally.update({"cases": 1, "failing": not case["loads"], "only lost": is_only_lost, **faults})
        tally.update({"repaired": is_claimed and not case["loads"], "claimed": is_claimed})
        for fault in filter(faults.__getitem__, faults):
            print(f"{case['file']}: {fault}")
    print(", ".join(f"{name} {count}" for name, count in tally.items()))
    return not tally["false claims"] and tally["only lost, and not repaired"] * 10 <= tally["only lost"]


def binds(file: Path) -> bool:
    env = {"LD_TRACE_LOADED_OBJECTS": "1", "LD_BIND_NOW": "1", "LD_WARN": "1"}
    done = subprocess.run([LOADER, file], env=env, capture_output=True, check=False)
    return done.returncode == 0 and not done.stderr and b"not found" not in done.stdout


def system(program: str, scratch: Path, folders: list[Path]) -> bool:
    (scratch / "work/lib").mkdir(parents=True)
    (scratch / "work/lib/libC.so.6").symlink_to("/lib/x86_64-linux-gnu/libc.so.6")
    file, tally = scratch / "work/file", Counter[str]()
    for original in sorted(path for folder in folders for path in folder.iterdir()):
        content = original.read_bytes() if original.is_file() and not original.is_symlink() else b""
        file.write_bytes(content)
        if not content.startswith(b"\x7fELF") or b"\0libc.so.6\0" not in content or not binds(file):
            continue
        file.write_bytes(content.replace(b"\0libc.so.6\0", b"\0libC.so.6\0", 1))
        if binds(file):
            continue
        status, report = fix(program, file, "--apply")
        results = {"repaired": status == 0 and binds(file)}
        for tool in ["strip", "llvm-strip-19"]:
            stripped = file.with_name(tool)
            results[f"after {tool}"] = succeeds(tool, file, "-o", stripped) and binds(stripped)
        for repair in report["plan"]:
            Path(repair["backup"]).unlink()
        tally.update({"files": 1, **results})
        if not all(results.values()):
            print(f"{original}: {results} {[left['reason'] for left in report['remaining']]}")
    print(", ".join(f"{name} {count}" for name, count in tally.items()))
    return len(set(tally.values())) == 1


def exports(file: Path) -> list[bytes]:
    """A re-export may name its original even where that is the same, which makes no difference."""
    listing = subprocess.check_output(["llvm-objdump-19", "--macho", "--exports-trie", file])
    lines = listing.splitlines()[3:]
    return sorted(line.replace(b"(%s from " % line.split()[1], b"(from ") for line in lines)


def trie(program: str, file: Path) -> bool:
    original, before = file.read_bytes(), exports(file)
    headers = subprocess.check_output(["llvm-objdump-19", "--macho", "--private-headers", file], text=True)
    place = re.findall(r"(?:EXPORTS_TRIE.*?dataoff|export_off) (\d+)\s+\w+ (\d+)", headers, re.DOTALL)[0]
    offset, size = map(int, place)
    try:
        file.write_bytes(original[:offset] + b"\xff" * size + original[offset + size :])
        _, report = fix(program, file, "--apply")
        for repair in report["plan"]:
            Path(repair["backup"]).unlink()
        if not report["plan"]:
            sys.exit(f"{file}: {[left['reason'] for left in report['remaining']]}")
        after, growth = exports(file), file.stat().st_size - len(original)
    finally:
        file.write_bytes(original)
    print(f"{file.name}: {len(before)} exports, {len(set(before) ^ set(after))} differ, {growth} bytes more")
    return before == after


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--program", default="target/release/buildwhy", type=os.path.abspath)
    parser.add_argument("measure", choices=["linkers", "graphs", "system", "trie"])
    parser.add_argument("paths", nargs="*", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if options.measure == "linkers":
            return int(not linkers(options.program, scratch))
        if options.measure == "graphs":
            return int(not all(graphs(options.program, scratch, cases) for cases in options.paths))
        if options.measure == "trie":
            return int(not min(trie(options.program, file) for file in options.paths))
        return int(not system(options.program, scratch, options.paths))


if __name__ == "__main__":
    sys.exit(main())
