"""Generate the debian-files table: which Debian package ships a header, library, tool or module.

Usage, on an amd64 Debian system with apt-file installed:

    apt-file update
    python3 tools/knowledge/debian_files.py [--suite bookworm]

The script reads the Contents and Packages indices of the suite's main component from apt's own lists
(set APT_CONFIG to use other lists than the system's). Each row maps a lower-cased key to one package:

    header:zlib.h     a path as written in #include, or a Fortran module such as header:netcdf.mod
    header:boost/     every header below a folder; look up the exact path, then each shorter prefix
    lib:z             the name after -l
    soname:libz.so.1  a shared library needed at run time
    pc:zlib           a pkg-config module
    cmake:eigen3      a CMake config package
    tool:bison        a program on PATH
    perl:xml::parser  a Perl module
    m4:pkg.m4         an aclocal macro file
"""

import argparse
import hashlib
import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tables import write_table

MULTIARCH = "x86_64-linux-gnu"
LIB = rf"(?:usr/)?lib/(?:{MULTIARCH}/)?"

# These folders hold the real file behind a link that update-alternatives makes, which Contents omits.
ALTERNATIVES = r"(?:(?:blas|lapack|openblas-pthread|openmpi/lib|hdf5/serial)/)?"

# The kind of key and the paths that give one; the first group is the name.
FILE_KINDS = [
    (kind, re.compile(pattern))
    for kind, pattern in [
        ("lib", rf"{LIB}{ALTERNATIVES}lib([^/]+)\.(?:so|a)"),
        ("lib", rf"usr/lib/gcc/{MULTIARCH}/\d+/lib([^/]+)\.(?:so|a)"),
        ("soname", rf"{LIB}{ALTERNATIVES}(lib[^/]+\.so\.\d+(?:\.\d+)*)"),
        ("pc", rf"(?:{LIB}|usr/share/)pkgconfig/([^/]+)\.pc"),
        ("cmake", r"usr/(?:lib|share)/(?!doc/|.*/(?:examples?|tests?)/).*/([^/]+?)(?:Config|-config)\.cmake"),
        ("tool", r"(?:usr/)?s?bin/([^/]+)"),
        ("perl", rf"(?:usr/share/|{LIB})(?:perl5(?:/5[\d.]+)?|perl/5[\d.]+|perl-base)/([A-Za-z][\w/]*)\.pm"),
        ("m4", r"usr/share/aclocal/([^/]+\.m4)"),
        ("header", rf"(?:usr/include/|{LIB}(?:fortran|gfortran))(?:.*/)?([^/]+\.mod)"),
    ]
]

INCLUDE = re.compile(rf"usr/include/(?:{MULTIARCH}/)?(.+)")
HEADER_NAME = re.compile(
    r"[\w+.-]+\.(?:h|hh|hpp|hxx|h\+\+|cuh|inc|inl|ipp|tcc|f|f03|f90)|[\w+-]+", re.IGNORECASE
)

# Folders that builds put on the include path with -I, well enough known to trust even bare names.
SEARCHED_FOLDERS = [
    re.compile(rf"usr/include/(?:{MULTIARCH}/)?(?:{folder})/(.+)")
    for folder in [
        r"c\+\+/\d+|python3\.\d+|ruby-[\d.]+|lua5\.4|luajit-2\.1|tcl8\.6|R|node|php/\d+(?:/main)?",
        r"glib-2\.0|gio-unix-2\.0|gobject-introspection-1\.0|gtk-3\.0|cairo|harfbuzz|freetype2|pixman-1",
        r"libxml2|eigen3|hdf5/serial|suitesparse|superlu|gdal|geotiff|coin|openjpeg-[\d.]+|OpenEXR|Imath",
        r"postgresql|mariadb|SDL2|libusb-1\.0|libdrm|tirpc|nss|nspr|apr-1\.0|apache2|PCSC|opus|fribidi",
        r"qt[56]|opencv4|jsoncpp|libnl3|xmlsec1|ImageMagick-\d|llvm(?:-c)?-\d+|hidapi|poppler/cpp",
        r"qt[56]/Qt\w+(?=/[Qq][^/]+$)",
    ]
] + [
    re.compile(pattern)
    for pattern in [
        rf"{LIB}(?:glib-2\.0|dbus-1\.0|graphene-1\.0|openmpi|llvm-\d+)/include/(.+)",
        rf"usr/lib/gcc/{MULTIARCH}/\d+/include/(.+)",
        r"usr/share/R/include/(.+)",
    ]
]

# Below any other versioned folder (pango-1.0/pango/pango.h), only paths with a folder of their own count.
VERSIONED_FOLDER = re.compile(
    rf"(?:usr/include/(?:{MULTIARCH}/)?[^/]+-\d[\d.]*|{LIB}[^/]+-\d[\d.]*/include)/([^/]+/.+)"
)

# Copies of other projects, found below a package's own folder.
BUNDLED = re.compile(r"(?:blas|eispack|lapack|linalg|linpack|minpack|octree|opencl|smp)/", re.IGNORECASE)

# Cross toolchains, kernel trees, other systems' libraries, debug builds and namesakes: they would mislead.
SKIPPED_PACKAGE = re.compile(
    r"-cross$|-cross-|mingw|^linux-(?:headers|kbuild|source|image|support)|^lib(?:32|x32|64)|-dbg$"
    r"|^libc6(?:-dev)?-(?:i386|x32)$|^(?:musl|dietlibc|libklibc|libnewlib|picolibc|wasi-libc|libwine)"
    r"|^(?:gcc|g\+\+|cpp|gfortran|gobjc|gobjc\+\+|gccgo|gdc|gnat|gm2|binutils)-.*(?:linux|gnu)"
    r"|^android-|^freebsd-glue$|^golang-.*-dev$|^librust-|^libghc-|^busybox|^toybox"
    r"|^gnumach|^hurd|^graphicsmagick-.*-compat$|^libusb3380-dev$|^libomp-jonathonl-dev$"
    r"|arm-none-eabi-(?:dev|newlib)$|^libowfat-|^libdazzle-"
)

# A project's own header or folder is far more likely to be meant by these names than a package's.
GENERIC = re.compile(
    r"(?:config|configure|conf|version|utils?|utilities|common|types?|defs|defines|debug|errors?|log|logger"
    r"|logging|main|global|globals|misc|platform|port|compat|api|base|core|export|exports|lib|libs|src"
    r"|source|includes?|internal|private|public|detail|impl|tests?|tools|support|system|os|io|data|app"
    r"|parser|lexer|options|settings|constants|macros|helpers?|client|server|plugins?|modules?|generated"
    r"|build|proto|third_party|3rdparty|external|vendor|arch|drivers?|gui|ui|engine|model|interface"
    r"|actions|backend|canvas|files|image|math|nodes|object|panel|prefs|search|streams|struct|tree|widgets"
    r"|msg|file|hash|stdafx|pch|autoconf|sample|example|examples)(?:\.\w+)?"
)

# Their folders (sys/, linux/, net/) also exist on other systems, with headers that Debian does not have.
SYSTEM_HEADERS = {"libc6-dev", "linux-libc-dev"}

# Where the unversioned or canonical name cannot be derived from the dependencies.
CANONICAL = [
    (re.compile(pattern), name)
    for pattern, name in [
        (r"libstdc\+\+-\d+-dev", "g++"),
        (r"libgcc-\d+-dev", "gcc"),
        (r"libgfortran-\d+-dev", "gfortran"),
        (r"libobjc-\d+-dev", "gobjc"),
        (r"libpython3(?:\.\d+)?-dev", "python3-dev"),
        (r"perl-modules-[\d.]+|libperl5[\d.]+", "perl"),
        (r"libcurl4-\w+-dev", "libcurl4-openssl-dev"),
        (r"libopenblas-\w+-dev", "libopenblas-dev"),
        (r"libjpeg62-turbo-dev", "libjpeg-dev"),
        (r"r-base-core", "r-base-dev"),
    ]
]

# The usual choice among interchangeable implementations.
PREFERRED = {
    "golang-go",
    "libblas-dev",
    "libblas3",
    "libdbus-1-dev",
    "libhdf5-dev",
    "liblapack-dev",
    "liblapack3",
    "liblua5.4-dev",
    "libmetis-dev",
    "libopenmpi-dev",
    "libunwind-dev",
    "qtbase5-dev",
}

MAX_SOURCES = 2  # A key that more unrelated source packages claim says too little.
MAX_NAMESAKES = 5  # Likewise a bare header name that more source packages use, in whatever folder.
MIN_FOLDER = 4  # Smaller folders keep their exact paths.
MAX_PERL_DEPTH = 4  # Deeper modules are a distribution's internals.

Claims = dict[str, set[str]]


@dataclass(frozen=True)
class Package:
    """What the Packages index says about one binary package."""

    source: str
    depends: frozenset[str]
    is_transitional: bool


class Archive:
    """The packages of one suite, and the choice between those that ship the same file."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.packages = dict(parse_packages(lines))
        self.users: Counter[str] = Counter()
        self.unversioned: dict[str, str] = {}
        for name, package in sorted(self.packages.items()):
            for needed in package.depends & self.packages.keys():
                if self.source(needed) != package.source:
                    self.users[self.source(needed)] += 1
                if (
                    not package.is_transitional
                    and len(name) < len(needed)
                    and letters(name) == letters(needed)
                ):
                    self.unversioned.setdefault(needed, name)

    def source(self, name: str) -> str:
        """Return the source package, which tells related binary packages from unrelated ones."""
        return self.packages[name].source

    def canonical(self, name: str) -> str:
        """Return the name to install: libboost-dev for libboost1.74-dev."""
        for pattern, replacement in CANONICAL:
            if pattern.fullmatch(name):
                return replacement
        return self.unversioned.get(name, name)

    def best(self, key: str, names: set[str]) -> str | None:
        """Pick the package for a key, or none if too many unrelated ones claim it."""
        is_header = key.startswith("header:")
        if (is_header or key.startswith("cmake:")) and not names & PREFERRED:
            related = {letters(self.source(name)) for name in names}
            if len(related) > MAX_SOURCES and not any(named_after(key, name) for name in names):
                return None
        winner = min(
            names,
            key=lambda name: (
                name not in PREFERRED,
                -self.users[self.source(name)],
                name not in self.unversioned,
                len(name),
                name,
            ),
        )
        return winner if key.startswith("soname:") else self.canonical(winner)


def letters(name: str) -> str:
    """Strip a name of its version numbers and punctuation."""
    return re.sub(r"[^a-z+]", "", name)


def named_after(key: str, package: str) -> bool:
    """Tell whether the package's name contains the file's: zlib1g-dev for header:zlib.h."""
    stem = letters(re.split(r"[./]", key.partition(":")[2])[0])
    return len(stem) > 1 and stem in letters(package)


def parse_packages(lines: Iterable[str]) -> Iterator[tuple[str, Package]]:
    """Yield the entries of a Packages index."""
    for stanza in "\n".join(lines).split("\n\n"):
        fields = dict(re.findall(r"^(Package|Source|Depends|Description): (.*)", stanza, re.MULTILINE))
        if "Package" in fields:
            source = fields.get("Source", fields["Package"]).split()[0]
            depends = re.findall(r"(?:^|, )([\w.+-]+)", fields.get("Depends", ""))
            is_transitional = "transition" in fields.get("Description", "").lower()
            yield fields["Package"], Package(source, frozenset(depends), is_transitional)


def read_index(suite: str, name: str, inputs: list[str]) -> Iterator[str]:
    """Yield the lines of one of apt's indices, then record its release and checksum in `inputs`."""
    query = ["apt-get", "indextargets", "--format", "$(VERSION)\t$(FILENAME)"]
    query += ["Origin: Debian", f"Codename: {suite}", f"MetaKey: {name}"]
    found = subprocess.run(query, check=True, capture_output=True, text=True).stdout.splitlines()
    if not found:
        raise SystemExit(f"apt has no {name} for {suite}: run `apt-file update`")
    version, path = found[0].split("\t")
    digest = hashlib.sha256()
    with subprocess.Popen(["/usr/lib/apt/apt-helper", "cat-file", path], stdout=subprocess.PIPE) as helper:
        assert helper.stdout is not None
        for line in helper.stdout:
            digest.update(line)
            yield line.decode(errors="replace").rstrip("\n")
    if helper.returncode:
        raise SystemExit(f"cannot read {Path(path).name}")
    inputs.append(f"{suite}/{name} {version} {digest.hexdigest()}")


def shipped_files(lines: Iterable[str], archive: Archive) -> Iterator[tuple[str, set[str]]]:
    """Yield each path of a Contents index that could matter to a build, with its packages."""
    wanted = {name for name in archive.packages if not SKIPPED_PACKAGE.search(name)}
    for line in lines:
        if line.startswith("usr/share/") and not re.search(r"perl|cmake|/pkgconfig/|/aclocal/|/R/", line):
            continue
        path, owners = line.rsplit(None, 1)
        names = {owner.rpartition("/")[2] for owner in owners.split(",")} & wanted
        if names and path.isascii() and " " not in path:
            yield path, names


def header_paths(path: str) -> Iterator[tuple[int, str]]:
    """Yield the ways to #include a file, each with a tier: the lower, the more direct."""
    if "include/" not in path or not HEADER_NAME.fullmatch(path.rpartition("/")[2]):
        return
    for tier, patterns in enumerate([[INCLUDE], SEARCHED_FOLDERS, [VERSIONED_FOLDER]]):
        for pattern in patterns:
            if (match := pattern.fullmatch(path)) and not (tier and BUNDLED.match(match[1])):
                yield tier, match[1].lower()


def collect(files: Iterable[tuple[str, set[str]]], archive: Archive) -> Claims:
    """Map every key to the packages that claim it."""
    claims: Claims = defaultdict(set)
    tiers: list[Claims] = [defaultdict(set) for _ in range(3)]
    namesakes: Claims = defaultdict(set)
    for path, names in files:
        for kind, pattern in FILE_KINDS:
            if match := pattern.fullmatch(path):
                claims[f"{kind}:{match[1].lower().replace('/', '::')}"] |= names
        for tier, header in header_paths(path):
            tiers[tier][header] |= names
            namesakes[header.rpartition("/")[2]] |= {letters(archive.source(name)) for name in names}
    for headers in tiers:
        for header, names in headers.items():
            key = f"header:{header}"
            common = "." in header and len(namesakes.get(header, ())) > MAX_NAMESAKES
            if not common or names & SYSTEM_HEADERS or any(named_after(key, name) for name in names):
                claims.setdefault(key, names)
    return claims


def is_useful(key: str, claims: Claims) -> bool:
    """Tell whether a build could ask for this key and mean the package."""
    kind, _, name = key.partition(":")
    if kind in ("header", "cmake"):
        return not GENERIC.fullmatch(name.partition("/")[0])
    if kind == "perl":
        return name.count("::") < MAX_PERL_DEPTH
    if kind == "soname":
        # libz.so.1.2.13 is the file behind the soname libz.so.1; libssl.so.1.1 has no shorter form.
        parts = key.split(".")
        shorter = (".".join(parts[:end]) for end in range(1, len(parts)))
        return not any(prefix in claims for prefix in shorter)
    return True


def fold(headers: dict[str, str], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Replace the headers of each folder that one package owns by a single row for the folder."""
    folders: dict[str, dict[str, str]] = defaultdict(dict)
    for path, package in headers.items():
        folder, slash, rest = path.partition("/")
        if slash:
            folders[folder][rest] = package
        else:
            yield prefix + path, package
    for folder, content in folders.items():
        owners = set(content.values())
        is_system_top = not prefix and bool(owners & SYSTEM_HEADERS)
        if len(owners) == 1 and len(content) >= MIN_FOLDER and not is_system_top:
            yield f"{prefix}{folder}/", owners.pop()
        else:
            yield from fold(content, f"{prefix}{folder}/")


def main() -> None:
    """Read the indices and write the table."""
    parser = argparse.ArgumentParser(description="Generate the debian-files table.")
    parser.add_argument("--suite", default="bookworm", help="Debian codename (default: %(default)s)")
    suite = parser.parse_args().suite

    inputs: list[str] = []
    archive = Archive(read_index(suite, "main/binary-amd64/Packages", inputs))
    lines = (line for arch in ("amd64", "all") for line in read_index(suite, f"main/Contents-{arch}", inputs))
    claims = collect(shipped_files(lines, archive), archive)

    rows: dict[str, str] = {}
    headers: dict[str, str] = {}
    for key, names in claims.items():
        if is_useful(key, claims) and (package := archive.best(key, names)):
            if key.startswith("header:"):
                headers[key.removeprefix("header:")] = package
            else:
                rows[key] = package
    rows |= {f"header:{path}": package for path, package in fold(headers)}
    write_table("debian-files", rows, inputs)
    print(f"debian-files: {len(rows)} rows", dict(Counter(key.partition(":")[0] for key in rows)))


if __name__ == "__main__":
    main()
