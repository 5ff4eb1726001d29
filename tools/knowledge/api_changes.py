"""Generate data/generated/api-changes.tsv.gz by comparing the public headers of successive releases.

Usage: python3 tools/knowledge/api_changes.py [--cache DIR]

Needs micromamba and pip. The releases are pinned in api_releases.py.

A key is an identifier, `Type::member` (innermost type or namespace only), `header:PATH`, or `opaque:Type`
for a struct whose definition left the public headers. A value has four fields:

    DEPENDENCY
    ADDED     the first compared release with the name; empty if the oldest has it
    REMOVED   the first compared release without it; empty if the newest has it
    LAST      the last compared release with it; empty if the newest has it

A name that left and came back is described by its latest stay. A false attribution costs more than a miss,
so only names that could hardly belong to anything else are kept.
"""

import argparse
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import api_releases
from header_names import Api, Decide, read_api
from tables import write_table


@dataclass(frozen=True)
class Library:
    """A dependency, and regular expressions that pick out its public, distinctive names."""

    name: str
    releases: Mapping[str, str]
    public: str
    """Matches the path of a public header in the package; group 1 is the path to #include."""
    headers: str
    """Matches the include paths that are distinctive."""
    prefix: str
    """Matches the start of the library's own global names, types and namespaces."""
    cxx: bool = False
    """Whether it has classes whose names lack the prefix."""


LIBRARIES = (
    Library(
        "Python",
        api_releases.PYTHON,
        public=r"include/python[^/]+/(?!internal/)(.+)",
        headers=r"cpython/.+|py\w+\.h|\w+object\.h|longintrepr\.h|Python-ast\.h|graminit\.h|parsetok\.h",
        prefix=r"_?Py[A-Z_]|_?PY_(?!U?INT|L+ONG)|METH_|CO_FUTURE_",
    ),
    Library(
        "NumPy",
        api_releases.NUMPY,
        public=r".*/numpy/_?core/include/(numpy/.+)",
        headers=r".+",
        prefix=r"_?Py(Array|UFunc|DataType|DataMem|TypeNum)|NPY_|npy_|Npy[A-Z]",
    ),
    Library(
        "Node.js",
        api_releases.NODE,
        public=r"include/node/((?:node|v8|js_native_api|libplatform/|cppgc/).*)",
        headers=r"v8-.+|node_api.*|js_native_api.*|cppgc/(?!internal/).+",
        prefix=r"napi_|NAPI_|node_api_|NODE_(API|MODULE)_|V8_|v8$|cppgc$|Isolate$",
        cxx=True,
    ),
    Library(
        "OpenSSL",
        api_releases.OPENSSL,
        public=r"include/(?:node/)?(openssl/[^/]+)",
        headers=r"(?!.*(asm|md2|rc5)).+",  # Whether these are installed depends on the build's options.
        prefix=r"(ASN1|BIO|BN|CMAC|CMS|CRYPTO|DH|DSA|DTLS\w*|EC|ECDH|ECDSA|ENGINE|EVP|FIPS|HMAC|NID|OCSP"
        r"|OPENSSL|OpenSSL|OSSL|PEM|PKCS\d+|RAND|RSA|SSL\w*|TLS1|TLSv\w+|TLSEXT|X509\w*)_"
        r"|(ERR|TLS|CONF|OBJ)_[a-z]+_[a-z]|ERR_(R|LIB)_|TLS_method|SSLeay|SSLEAY_|(BIGNUM|BIO|DH|DSA|RSA|SSL|X509)$",
    ),
    Library(
        "FFmpeg",
        api_releases.FFMPEG,
        public=r"include/(lib(?:av(?!resample)|sw|postproc)\w*/.+)",
        headers=r".+",
        prefix=r"av(codec|format|filter|device|io|util|picture|subtitle)?_|AV[A-Z_]|sw[rs]_|SW[RS]_|Sw[rs][A-Z]"
        r"|FF_(?!API_)|CODEC_(ID|FLAG2?|CAP)_|PIX_FMT_",
    ),
    Library(
        "protobuf",
        api_releases.PROTOBUF,
        public=r"include/(google/protobuf/(?!compiler/\w+/).+)",
        headers=r".+",
        prefix=r"(GOOGLE_)?PROTOBUF_|GOOGLE_D?(CHECK|LOG)|protobuf$",
        cxx=True,
    ),
    Library(
        "CUDA",
        api_releases.CUDA,
        public=r"nvidia/\w+/include/(.+)",
        headers=r"cuda\w+\.h|cooperative_groups/\w+\.h|(texture|surface)_(fetch_)?functions\.h",
        prefix=r"cuda[A-Z]|cu[A-Z][a-z]|CU_|CU[a-z]|CUDA_|CUDART_|__nv_(fp|bf)",
    ),
)

# Include guards, build configuration, and OpenSSL's thousands of unused function codes.
NOT_API = re.compile(
    r"_(H|HPP|INC)_*$|_INCLUDED|_2f|^OPENSSL_(NO|SYS)_|_(HAVE|HAS|SIZEOF)_|^V8_(OS|CC|HOST|TARGET)_"
    r"|^(?!NPY)[A-Z0-9]+_F_"
)
# Conditions that are false for code built against a library with its default settings.
NEVER = re.compile(
    r"defined\((Py_BUILD_CORE|NPY_INTERNAL_BUILD|_MULTIARRAYMODULE|_UMATHMODULE|__CUDA_API_VERSION_INTERNAL"
    r"|OPENSSL_ENGINE_STUBS|Py_TARGET_ABI3T|_Py_OPAQUE_PYOBJECT)\)( && [^|]*)?"
)
# The line in protoc's output that comes after the forward declarations and before the message classes,
# whose names (`Timestamp`, `FileOptions`) and generated members could be any project's.
PROTOC_CLASSES = "\n// ======"
GENERIC_TAGS = frozenset({"_node", "_mod", "_expr", "_stmt", "_arena", "_slice", "_object", "_stats"})
# The one-word classes and namespaces of V8 and protobuf that code commonly names.
ONE_WORD_OWNERS = frozenset(
    {"Array", "Context", "Function", "Message", "Module", "Object", "Promise", "Script", "String", "Template"}
    | {"V8", "Value", "node", "Arena", "Descriptor", "Reflection", "internal", "io"}
)
WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def decider(headers: Mapping[str, str]) -> Decide:
    """Decide the conditionals that keep a declaration in a header but away from its users."""
    text = "\n".join(body for path, body in headers.items() if "version" in path)
    majors = dict(re.findall(r"#define (\w+_VERSION_MAJOR) +(\d+)", text))
    ffmpeg_switches = {
        switch: int(majors[major]) < int(limit)
        for switch, major, limit in re.findall(r"#define (FF_API_\w+) +\((\w+) *< *(\d+)\)", text)
        if major in majors
    }

    def decide(path: str, condition: str) -> bool | None:
        if NEVER.fullmatch(condition):
            return False
        if condition.startswith("!") and "&&" not in condition and NEVER.fullmatch(condition[1:]):
            return True
        # The full PyArray_Descr is only for code that gives up NumPy 1.x.
        if path == "numpy/ndarraytypes.h" and condition == "NPY_FEATURE_VERSION >= NPY_2_0_API_VERSION":
            return False
        return ffmpeg_switches.get(condition)

    return decide


def pasted_names(headers: Mapping[str, str]) -> Iterator[str]:
    """Yield the functions that OpenSSL may declare by token pasting, as in DECLARE_ASN1_FUNCTIONS(X509)."""
    for text in headers.values():
        for kind, arguments in re.findall(r"^\s*DECLARE_(ASN1|PEM)_\w+\(([^)]*)\)", text, re.MULTILINE):
            for name in re.findall(r"\w+", arguments):
                if kind == "ASN1":
                    yield from (f"{name}_{verb}" for verb in ("new", "free", "dup", "it", "print_ctx"))
                else:
                    yield from (f"PEM_{verb}_{name}" for verb in ("read", "write", "read_bio", "write_bio"))


def read_release(library: Library, package: api_releases.Package) -> Api:
    """Read the public headers of one release."""
    headers = {
        match[1]: text.partition(PROTOC_CLASSES)[0] if path.endswith(".pb.h") else text
        for path, text in package.headers.items()
        if (match := re.fullmatch(library.public, path))
    }
    if not headers:
        raise ValueError(f"no public headers of {library.name} in {package.identity}")
    api = read_api(headers, decider(headers))
    api.words.update(pasted_names(headers))
    return api


@dataclass(frozen=True)
class Span:
    """The latest unbroken run of releases that have a name."""

    added: str
    removed: str
    last: str


def latest_span(versions: Sequence[str], present: Sequence[bool | None]) -> Span | None:
    """Return the span, or None if it shows no change. A release marked None says nothing either way."""
    first = last = max(index for index, here in enumerate(present) if here)
    while first > 0 and present[first - 1]:
        first -= 1
    added = versions[first] if first > 0 and present[first - 1] is False else ""
    if last + 1 < len(present) and present[last + 1] is False:
        return Span(added, versions[last + 1], versions[last])
    # A name that went along with its type must not read as still there.
    return Span(added, "", "") if added and last + 1 == len(present) else None


def distinctive_member(library: Library, owner: str, member: str, *, removed: bool) -> bool:
    """Tell whether `owner::member` identifies a C++ library although `owner` has no library prefix."""
    words = len(WORD.findall(member))
    if not library.cxx or words < 2 or member == owner or member.endswith("_"):
        return False
    if owner not in ONE_WORD_OWNERS:
        return "_" not in owner and len(WORD.findall(owner)) > 1 and len(owner) + len(member) >= 22
    # `Object`, `Value`, `internal`: the member has to carry the distinction alone.
    if removed and owner != "internal":
        return len(member) >= 14
    return words >= 3 and len(member) >= 18


def changes(library: Library, apis: Sequence[Api]) -> Iterator[tuple[str, Span]]:
    """Yield the distinctive keys that appear or disappear between releases, oldest release first."""
    versions = list(library.releases)
    prefixed = re.compile(library.prefix).match

    for path in {path for api in apis for path in api.headers if re.fullmatch(library.headers, path)}:
        if span := latest_span(versions, [path in api.headers for api in apis]):
            yield f"header:{path}", span

    # Any mention counts as presence, so a declaration that the tokenizer misreads is not a change.
    for name in {name for api in apis for name in api.globals if prefixed(name)}:
        distinctive = len(name) >= 8 and not NOT_API.search(name)
        if distinctive and (span := latest_span(versions, [name in api.words for api in apis])):
            yield name, span

    # A tag like `_ts` or `rsa_st` is as distinctive as its typedef; one like `token` is not.
    tags = {
        tag
        for api in apis
        for alias, tag in api.tags.items()
        if prefixed(alias) and re.fullmatch(r"_\w+|\w+_st", tag) and tag not in GENERIC_TAGS
    }
    for owner in {owner for api in apis for owner in api.members}:
        own = bool(prefixed(owner)) or owner in tags
        for member in {member for api in apis for member in api.members.get(owner, ())}:
            if library.cxx and (member.startswith("_") or "_2f" in member):
                continue
            present = [api.has_member(owner, member) if owner in api.members else None for api in apis]
            span = latest_span(versions, present)
            if span and (own or distinctive_member(library, owner, member, removed=bool(span.removed))):
                yield f"{owner}::{member}", span
        if own and not library.cxx:
            yield from opaque_keys(owner, versions, apis, tags)


def opaque_keys(
    name: str, versions: Sequence[str], apis: Sequence[Api], tags: set[str]
) -> Iterator[tuple[str, Span]]:
    """Yield keys for a struct that outlived its public definition."""
    span = latest_span(versions, [name in api.members for api in apis])
    if not span or not span.removed:
        return
    after = apis[versions.index(span.removed)]
    if name in after.tags or name in after.tags.values():
        span = Span("", span.removed, span.last)
        yield f"opaque:{name}", span
        # The tag may have been renamed in the same release.
        if (tag := after.tags.get(name)) in tags:
            yield f"opaque:{tag}", span


def main() -> None:
    """Fetch every release, compare, and write the table."""
    parser = argparse.ArgumentParser(description="Generate the table of API changes.")
    parser.add_argument("--cache", type=Path, help="keep downloaded headers here for the next run")
    cache: Path | None = parser.parse_args().cache
    inputs: set[str] = set()
    claims: Counter[str] = Counter()
    rows: dict[str, str] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for library in LIBRARIES:
            apis = []
            for pin in library.releases.values():
                package = api_releases.fetch(pin, cache or Path(scratch))
                inputs.add(package.identity)
                apis.append(read_release(library, package))
            found = dict(changes(library, apis))
            claims.update(found.keys())
            for key, span in found.items():
                rows[key] = f"{library.name}\t{span.added}\t{span.removed}\t{span.last}"
            print(f"{library.name}: {len(found)} keys from {len(apis)} releases", flush=True)
    write_table("api-changes", {key: row for key, row in rows.items() if claims[key] == 1}, inputs)


if __name__ == "__main__":
    main()
