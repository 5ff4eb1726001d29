"""Generate the symbols table: which library defines a symbol, and since which symbol version.

Usage, on an amd64 Debian system with binutils, whose apt sources list both suites:

    apt-get update
    python3 tools/knowledge/symbols.py [--suite trixie] [--toolchain-suite sid]

The script downloads the libraries into a temporary folder and installs nothing (set APT_CONFIG to use
other sources than the system's). glibc and GCC's runtimes come from the toolchain suite, so that the table
knows their newest symbols. Each row is `SYMBOL<TAB>LIB<TAB>VERSION`:

    SYMBOL   as a linker prints it; a libstdc++ symbol also has a row for its demangled name, without
             return type and parameter list
    LIB      the name after -l; for a function that later moved into libc, its old library
    VERSION  the lowest symbol version on x86-64 (of any overload, for a demangled name), or empty
"""

import argparse
import hashlib
import os
import re
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tables import write_table

# Most libraries keep a leading underscore for their internals, and C++ names have one too.
PUBLIC = r"[A-Za-z]\w+"


@dataclass(frozen=True)
class Library:
    """A shared library to index."""

    name: str
    package: str
    public: str = PUBLIC  # A pattern for the symbols worth a row.
    stem: str = ""  # The file is libSTEM.so*, where that is not libNAME.so*.


@dataclass
class Export:
    """The definitions of one symbol in one library."""

    versions: set[str] = field(default_factory=set)
    is_linkable: bool = False  # False if it is only kept for old binaries.


# Where several libraries export a symbol, the first one in these lists gets it.
TOOLCHAIN = [
    Library("c", "libc6", r"(?!_IO_|_nss_|_dl_|__nss_|__nptl_|__libc_(?!start_main|single_threaded))\w+"),
    Library("m", "libc6", r"\w+"),
    Library("mvec", "libc6", r"_ZGV\w+"),
    Library("resolv", "libc6", r"(?:__)?(?:res|ns|dn|b64|inet)_\w+"),
    Library("gcc_s", "libgcc-s1", r"_Unwind_\w+|__gcc_personality_v0|__emutls_\w+"),
    Library("stdc++", "libstdc++6", r"\w+"),
    Library("atomic", "libatomic1", r"__atomic_\w+"),
    Library("gomp", "libgomp1", r"(?:GOMP|GOACC|omp|acc)_(?!PLUGIN)\w+"),
    Library("gfortran", "libgfortran5", r"_gfortran_\w+|CFI_\w+"),
    Library("quadmath", "libquadmath0"),
]

LIBRARIES = [
    Library("crypt", "libcrypt1", r"crypt\w*"),
    Library("tirpc", "libtirpc3t64", r"(?:xdr|clnt|svc|pmap_|rpcb_|auth)\w+"),
    Library("omp", "libomp5-19", r"__kmpc_\w+"),
    Library("z", "zlib1g"),
    Library("bz2", "libbz2-1.0", r"BZ2_bz\w+"),
    Library("lzma", "liblzma5"),
    Library("zstd", "libzstd1", r"(?:ZSTD|ZDICT)_\w+"),
    Library("lz4", "liblz4-1", r"LZ4F?_\w+"),
    Library("snappy", "libsnappy1v5", r"snappy_\w+"),
    Library("brotlidec", "libbrotli1", r"BrotliDecoder\w+"),
    Library("brotlienc", "libbrotli1", r"BrotliEncoder\w+"),
    Library("archive", "libarchive13t64", r"archive_\w+"),
    Library("zip", "libzip5", r"zip_\w+"),
    Library("crypto", "libssl3t64"),
    Library("ssl", "libssl3t64"),
    Library("gnutls", "libgnutls30t64", r"gnutls_\w+"),
    Library("gcrypt", "libgcrypt20", r"gcry_\w+"),
    Library("sodium", "libsodium23", r"(?:crypto_|sodium_|randombytes)\w*"),
    Library("gssapi_krb5", "libgssapi-krb5-2", r"(?:gss|GSS)_\w+"),
    Library("krb5", "libkrb5-3", r"krb5_\w+"),
    Library("ldap", "libldap2", r"ldap_(?!int_|pvt_)\w+"),
    Library("lber", "libldap2", r"ber_(?!int_|pvt_)\w+"),
    Library("sasl2", "libsasl2-2", r"sasl_\w+"),
    Library("pam", "libpam0g"),
    Library("curl", "libcurl4t64"),
    Library("ssh2", "libssh2-1t64"),
    Library("nghttp2", "libnghttp2-14"),
    Library("idn2", "libidn2-0", r"idn2_\w+"),
    Library("cares", "libcares2", r"ares_\w+"),
    Library("event", "libevent-2.1-7t64", r"(?:ev|bufferevent_)\w*[a-z\d]", "event-2.1"),
    Library("ev", "libev4t64", r"ev_\w+"),
    Library("uv", "libuv1t64", r"uv_[a-z]\w+"),
    Library("zmq", "libzmq5", r"zmq_\w+"),
    Library("pcap", "libpcap0.8t64", r"pcap_\w+"),
    Library("sqlite3", "libsqlite3-0", r"sqlite3[a-z]*_\w+"),
    Library("pq", "libpq5", r"PQ\w+|lo_\w+"),
    Library("mysqlclient", "libmariadb3", r"mysql_\w+", "mariadb"),
    Library("odbc", "libodbc2", r"SQL\w+"),
    Library("xml2", "libxml2", r"(?:__)?(?:xml|html)[A-Z]\w+"),
    Library("xslt", "libxslt1.1", r"xslt\w+"),
    Library("expat", "libexpat1", r"XML_\w+"),
    Library("yaml", "libyaml-0-2", r"yaml_\w+", "yaml-0"),
    Library("pcre2-8", "libpcre2-8-0", r"pcre2_\w+"),
    Library("ffi", "libffi8"),
    Library("ltdl", "libltdl7", r"lt_dl\w+"),
    Library("uuid", "libuuid1"),
    Library("elf", "libelf1t64"),
    Library("cap", "libcap2", r"cap_\w+"),
    Library("numa", "libnuma1", r"numa_\w+|mbind|[gs]et_mempolicy|(?:move|migrate)_pages"),
    Library("aio", "libaio1t64"),
    Library("uring", "liburing2", r"_*io_uring_\w+"),
    Library("udev", "libudev1"),
    Library("systemd", "libsystemd0"),
    Library("dbus-1", "libdbus-1-3", r"dbus_\w+"),
    Library("usb-1.0", "libusb-1.0-0"),
    Library("tinfo", "libtinfo6"),
    Library("ncurses", "libncurses6"),
    Library("ncursesw", "libncursesw6"),
    Library("readline", "libreadline8t64", r"readline|rl_\w+|history_\w+|\w+_history"),
    Library("gmp", "libgmp10", r"__gmp[zqfn]?_\w+"),
    Library("mpfr", "libmpfr6", r"mpfr_\w+"),
    Library("blas", "libblas3", r"[a-z][a-z\d]+_(?<!sub_)|cblas_\w+"),
    Library("lapack", "liblapack3", r"[a-z]\w+_(?<!_64_)"),
    Library("lapacke", "liblapacke", r"LAPACKE_\w+(?<!_64)"),
    Library("fftw3", "libfftw3-double3", r"d?fftw_(?:plan_|execute|destroy_|alloc_|malloc|free|cleanup)\w*"),
    Library("fftw3f", "libfftw3-single3", r"fftwf_(?:plan_|execute|destroy_|alloc_|malloc|free|cleanup)\w*"),
    Library("gsl", "libgsl28", r"gsl_\w+"),
    Library("mpi", "libopenmpi40", r"MPI_\w+|ompi_mpi_\w+"),
    Library("hdf5", "libhdf5-310", r"H5[A-Z]{0,2}[a-z]\w+|H5[A-Z]_[A-Z\d_]+_g", "hdf5_serial"),
    Library("netcdf", "libnetcdf22", r"nc_\w+"),
    Library("python3", "libpython3.13", r"_?Py\w+", "python3.13"),
    Library("lua", "liblua5.4-0", stem="lua5.4"),
    Library("glib-2.0", "libglib2.0-0t64", r"g_\w+"),
    Library("gobject-2.0", "libglib2.0-0t64", r"g_\w+"),
    Library("gio-2.0", "libglib2.0-0t64", r"g_\w+"),
    Library("X11", "libx11-6", r"X\w+"),
    Library("Xext", "libxext6", r"X\w+"),
    Library("Xrandr", "libxrandr2"),
    Library("Xi", "libxi6"),
    Library("xcb", "libxcb1"),
    Library("wayland-client", "libwayland-client0"),
    Library("GL", "libgl1", r"gl[A-Z]\w+"),
    Library("GLU", "libglu1-mesa", r"glu[A-Z]\w+"),
    Library("EGL", "libegl1"),
    Library("glut", "libglut3.12", r"glut[A-Z]\w+"),
    Library("glfw", "libglfw3"),
    Library("vulkan", "libvulkan1"),
    Library("OpenCL", "ocl-icd-libopencl1"),
    Library("SDL2", "libsdl2-2.0-0", r"SDL_\w+", "SDL2-2.0"),
    Library("freetype", "libfreetype6", r"FTC?_\w+"),
    Library("fontconfig", "libfontconfig1", r"Fc\w+"),
    Library("harfbuzz", "libharfbuzz0b"),
    Library("cairo", "libcairo2"),
    Library("png", "libpng16-16t64", stem="png16"),
    Library("jpeg", "libjpeg62-turbo", r"jpeg_\w+"),
    Library("tiff", "libtiff6", r"_?TIFF\w+"),
    Library("webp", "libwebp7", r"WebP\w+"),
    Library("asound", "libasound2t64", r"snd_\w+"),
    Library("sndfile", "libsndfile1"),
    Library("portaudio", "libportaudio2", r"Pa_\w+"),
    Library("ogg", "libogg0"),
    Library("opus", "libopus0"),
    Library("avutil", "libavutil59", r"av(?!priv)\w+"),
    Library("avcodec", "libavcodec61", r"av(?!priv)\w+"),
    Library("avformat", "libavformat61", r"av(?!priv)\w+"),
    Library("avfilter", "libavfilter10", r"av(?!priv)\w+"),
    Library("swscale", "libswscale8"),
    Library("swresample", "libswresample5"),
]

# An undefined reference to one of these far more likely means the project's own function or variable.
GENERIC = re.compile(
    r"main|init|fini|_init|_fini|_end|_edata|__bss_start|error|debug|step|advance|loc[12s]|index|err|warn"
    r"|filter|timeout|meta|raw|nl|echo|move|clear|erase|refresh|border|box|scroll|lines|BC|PC|UP|SP"
    r"|beep|flash|overlay|overwrite|keypad|hline|vline|inch|instr|login|logout|nlist|randombytes"
    r"|\w*_(?:internal|private)(?:_\w*)?"
)

# The functions that glibc moved into libc, by old library. The move gave each one a second version.
MOVED = [
    (library, re.compile(names), versions)
    for library, names, versions in [
        ("rt", r"clock_\w+", {"GLIBC_2.17"}),
        ("rt", r"(?:aio|lio|mq|timer|shm)_\w+|__mq_open_2", {"GLIBC_2.34"}),
        ("dl", r"dl\w+", {"GLIBC_2.34"}),
        ("util", r"openpty|forkpty|login|login_tty|logout|logwtmp", {"GLIBC_2.34"}),
        ("anl", r"getaddrinfo_a|gai_\w+", {"GLIBC_2.34"}),
        ("resolv", r"ns_\w+", {"GLIBC_2.34"}),
        ("pthread", r"_*pthread_\w+|(?:sem|thrd|mtx|cnd|tss)_\w+|call_once", {"GLIBC_2.32", "GLIBC_2.34"}),
    ]
]

# The resolver's functions lost their leading underscores in the same move; both spellings need libresolv.
RESOLVER = re.compile(
    r"(?:__)?(?:dn_(?:comp|expand|skipname)|res_n?(?:query|querydomain|search|send|mkquery))"
)

# libstdc++ symbols are kept from these versions on: older ones are in every toolchain still in use.
RECENT_CXX = {"GLIBCXX": (3, 4, 21), "CXXABI": (1, 3, 9)}

# What nearly every C++ program needs, and so misses when it is linked as C.
BASIC_CXX = re.compile(
    r"__cxa_|__gxx_personality|__dynamic_cast|__once_proxy|operator (?:new|delete)|vtable for __cxxabiv1"
    r"|std::(?:w?(?:cout|cerr|cin|clog)$|terminate|__throw_|ios_base::|_Rb_tree_|__detail::|__once_call"
    r"|allocator<char>|ostream::|istream::|endl<char|flush<char|operator<< ?<|__ostream_insert<char"
    r"|ctype<char>::_M_widen_init|locale::~?locale|thread::|chrono::|_Hash_bytes|condition_variable::)"
    r"|(?:(?:typeinfo|vtable) for )?std::(?:exception|bad_\w+|\w+_error|out_of_range|invalid_argument)\b"
)

# A defined symbol in the output of `readelf --dyn-syms --wide`: name, "@@" if default, version.
DEFINITION = re.compile(
    r"^ *\d+: \w+ +\w+ (?:FUNC|IFUNC|OBJECT|TLS) +(?:GLOBAL|WEAK|UNIQUE) +\w+ +\d+ (\w+)(?:(@@?)(\S+))?$",
    re.MULTILINE,
)

Row = tuple[str, str, str]


def run(*command: str | Path, cwd: Path | None = None, stdin: str | None = None) -> str:
    """Return a command's output, or stop with its error message."""
    env = os.environ | {"LC_ALL": "C"}
    done = subprocess.run(command, cwd=cwd, env=env, input=stdin, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{command[0]} failed: {done.stderr.strip()}")
    return done.stdout


def unpack(libraries: Iterable[Library], suite: str, folder: Path) -> list[str]:
    """Download the libraries' packages and unpack each into folder/PACKAGE; describe them as inputs."""
    folder.mkdir()
    run("apt-get", "download", *sorted({f"{library.package}/{suite}" for library in libraries}), cwd=folder)
    inputs = []
    for deb in sorted(folder.glob("*.deb")):
        package, version = run("dpkg-deb", "--show", deb).split()
        run("dpkg-deb", "--extract", deb, folder / package)
        inputs.append(f"{package} {version} {hashlib.sha256(deb.read_bytes()).hexdigest()}")
    return inputs


def read_exports(library: Library, folder: Path) -> dict[str, Export]:
    """Return the public symbols that an unpacked library defines."""
    files = (folder / library.package).rglob(f"lib{library.stem or library.name}.so*")
    file = min((path for path in files if path.is_file() and path.suffix != ".py"), default=None)
    if file is None:
        raise SystemExit(f"{library.package} does not have the library {library.name}")
    exports: dict[str, Export] = defaultdict(Export)
    for name, marker, version in DEFINITION.findall(run("readelf", "--dyn-syms", "--wide", file)):
        if re.fullmatch(library.public, name) and not GENERIC.fullmatch(name) and "PRIVATE" not in version:
            exports[name].versions.add(version)
            exports[name].is_linkable |= marker != "@"
    if not exports:
        raise SystemExit(f"the library {library.name} has no symbol that matches {library.public}")
    return exports


def numbers(version: str) -> tuple[int, ...]:
    """Return the sort key of a symbol version: (2, 34) for GLIBC_2.34."""
    return tuple(int(number) for number in re.findall(r"\d+", version))


def lowest(versions: Iterable[str]) -> str:
    """Return the earliest symbol version."""
    # The numbers of CXXABI and GLIBCXX do not compare, and `operator new` has overloads in both.
    return min(versions, key=lambda version: (is_recent_cxx(version), numbers(version), version))


def plain_rows(library: str, exports: dict[str, Export]) -> Iterator[Row]:
    """Yield a row for each symbol that a new program can link to."""
    for name, export in exports.items():
        if export.is_linkable:
            yield name, library, lowest(export.versions)


def libc_rows(exports: dict[str, Export]) -> Iterator[Row]:
    """Yield libc's rows, crediting a moved function to the library that older systems have it in."""
    for name, export in exports.items():
        first = lowest(export.versions)
        if RESOLVER.fullmatch(name):
            yield name, "resolv", first
        elif name == "pthread_atfork":  # Now linked statically; only old binaries use this copy.
            yield name, "pthread", first
        elif export.is_linkable:
            later = export.versions - {first}
            homes = (old for old, names, moves in MOVED if later & moves and names.fullmatch(name))
            yield name, next(homes, "c"), first


def is_recent_cxx(version: str) -> bool:
    """Tell whether a libstdc++ symbol version is new enough for a toolchain in use to lack it."""
    threshold = RECENT_CXX.get(version.partition("_")[0])
    return threshold is not None and numbers(version) >= threshold and version != "CXXABI_FLOAT128"


def libstdcxx_rows(exports: dict[str, Export]) -> Iterator[Row]:
    """Yield the recent and the basic symbols of libstdc++, by mangled and by demangled name."""
    demangled = run("c++filt", "--no-params", "--no-verbose", stdin="\n".join(exports)).splitlines()
    overloads: dict[str, set[str]] = defaultdict(set)
    kept = set()
    for (name, export), readable in zip(exports.items(), demangled, strict=True):
        overloads[readable] |= export.versions
        is_wanted = BASIC_CXX.match(readable) or any(map(is_recent_cxx, export.versions))
        if export.is_linkable and is_wanted and not name.startswith("_ZGTt"):  # No transactional clones.
            kept.add(readable)
            yield name, "stdc++", lowest(export.versions)
    for readable in kept:
        yield readable, "stdc++", lowest(overloads[readable])


def library_rows(library: Library, folder: Path) -> Iterator[Row]:
    """Yield the rows of one unpacked library."""
    exports = read_exports(library, folder)
    if library.name == "c":
        return libc_rows(exports)
    if library.name == "stdc++":
        return libstdcxx_rows(exports)
    return plain_rows(library.name, exports)


def main() -> None:
    """Download the libraries and write the table."""
    parser = argparse.ArgumentParser(description="Generate the symbols table.")
    parser.add_argument("--suite", default="trixie", help="suite of the libraries (default: %(default)s)")
    parser.add_argument(
        "--toolchain-suite", default="sid", help="suite of glibc and GCC (default: %(default)s)"
    )
    options = parser.parse_args()

    rows: dict[str, str] = {}
    inputs: list[str] = []
    for libraries, suite in [(TOOLCHAIN, options.toolchain_suite), (LIBRARIES, options.suite)]:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch) / "packages"
            inputs += unpack(libraries, suite, folder)
            for library in libraries:
                for symbol, name, version in library_rows(library, folder):
                    rows.setdefault(symbol, f"{name}\t{version}")
    write_table("symbols", rows, inputs)
    print(f"symbols: {len(rows)} rows")


if __name__ == "__main__":
    main()
