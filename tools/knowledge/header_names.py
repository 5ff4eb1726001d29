"""List the names that a set of C or C++ headers declares.

This is a light tokenizer, not a compiler: it follows no #include and takes every branch of a conditional
that the caller does not decide, so that it needs neither a toolchain nor a library's own dependencies.

Usage:

    api = read_api({"a.h": "typedef struct tag { int x; } T;"}, lambda path, condition: None)
    api.members["T"]  # {"x"}
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

Decide = Callable[[str, str], bool | None]
"""Given a header's path and an #if expression: its value, or None to take every branch."""

COMMENT_OR_LITERAL = re.compile(
    r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n]){1,4}'""", re.DOTALL
)
DIRECTIVE = re.compile(r"\s*#\s*(\w*)\s*(.*)")
DEFINITION = re.compile(r"(\w+)(\([^)]*\))?\s*(.*)")
TOKEN = re.compile(r'\w+|""|::|->|\S')
IDENTIFIER = re.compile(r"\b[A-Za-z_]\w*")
# Macros whose argument is a declaration, or the type of one.
WRAPPER = re.compile(r"PyAPI_(FUNC|DATA)|(V8|NODE)_DEPRECATE(D|_SOON)|DEPRECATEDIN_\w+")
# Calls that annotate a declaration and declare nothing.
ANNOTATION = re.compile(
    r"_*[A-Z][A-Z0-9]*_[A-Z0-9_]+|__\w+|_?[Aa]lignas|decltype|noexcept|throw|static_assert"
)
# Macros that stand for a struct's members.
MEMBER_LIST = re.compile(r"\w+_(HEAD|DEF|FIELDS)")
CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
AGGREGATES = ("struct", "class", "union", "enum")
KEYWORDS = frozenset(
    {"bool", "char", "const", "double", "final", "float", "int", "long", "override", "short", "signed"}
    | {"unsigned", "void", "volatile", *AGGREGATES}
)


def _multimap() -> defaultdict[str, set[str]]:
    return defaultdict(set)


@dataclass
class Api:
    """What one release's headers declare. Types and namespaces go by their innermost name."""

    headers: set[str] = field(default_factory=set)
    globals: set[str] = field(default_factory=set)
    """Macros, and whatever is declared outside any namespace or class."""
    words: set[str] = field(default_factory=set)
    """Every identifier outside comments and dead branches."""
    members: defaultdict[str, set[str]] = field(default_factory=_multimap)
    """The public members of each defined type or namespace."""
    hidden: defaultdict[str, set[str]] = field(default_factory=_multimap)
    """The private and protected members."""
    bases: defaultdict[str, set[str]] = field(default_factory=_multimap)
    tags: dict[str, str] = field(default_factory=dict)
    """The struct tag behind each typedef name."""

    def has_member(self, owner: str, name: str) -> bool:
        """Tell whether `owner` declares or inherits `name`, with any access."""
        pending, seen = [owner], set[str]()
        while pending:
            scope = pending.pop()
            if name in self.members.get(scope, ()) or name in self.hidden.get(scope, ()):
                return True
            seen.add(scope)
            pending += self.bases.get(scope, set()) - seen
        return False


def read_api(headers: Mapping[str, str], decide: Decide) -> Api:
    """Read headers, given as text by the path that one would #include."""
    api = Api(headers=set(headers))
    macros: dict[str, _Macro] = {}
    sources = [_preprocess(path, text, decide, macros, api) for path, text in sorted(headers.items())]
    for source in sources:
        _Parser(list(_without_macros(TOKEN.findall(source), macros)), api).scope("", public=True)
    for alias, tag in api.tags.items():
        if tag in api.members:
            api.members[alias] |= api.members[tag]
    return api


@dataclass(frozen=True)
class _Macro:
    takes_arguments: bool
    parameters: tuple[str, ...]
    body: str

    def expand(self, arguments: list[str]) -> list[str]:
        """Return the body's tokens, given the tokens between the parentheses of a call."""
        values = dict(zip(self.parameters, " ".join(arguments).split(","), strict=False))
        text = IDENTIFIER.sub(lambda match: values.get(match[0], match[0]), self.body)
        return TOKEN.findall(re.sub(r"\s*##\s*", "", text))


@dataclass
class _Conditional:
    live: bool
    settled: bool
    depth: int


def _preprocess(path: str, text: str, decide: Decide, macros: dict[str, _Macro], api: Api) -> str:
    """Return a header's live code, and record its macros and words."""
    text = COMMENT_OR_LITERAL.sub(lambda m: " " if m[0][0] == "/" else '""', text.replace("\\\n", " "))
    code: list[str] = []
    stack: list[_Conditional] = []
    depth = 0
    for line in text.split("\n"):
        directive = DIRECTIVE.match(line)
        word, rest = (directive[1], directive[2].strip()) if directive else ("", "")
        if word in ("if", "ifdef", "ifndef"):
            condition = {"if": rest, "ifdef": f"defined({rest})", "ifndef": f"!defined({rest})"}[word]
            value = {"0": False, "1": True}.get(condition, decide(path, condition))
            stack.append(_Conditional(value is not False, value is True, depth))
        elif word in ("else", "elif") and stack:
            # Two branches that each open or close a brace cannot both be taken.
            stack[-1].settled |= depth != stack[-1].depth
            stack[-1].live = not stack[-1].settled
        elif word == "endif" and stack:
            stack.pop()
        elif not all(conditional.live for conditional in stack):
            continue
        elif not directive:
            code.append(line)
            depth += line.count("{") - line.count("}")
        elif word == "define" and (definition := DEFINITION.match(rest)):
            parameters = tuple(IDENTIFIER.findall(definition[2] or ""))
            macros[definition[1]] = _Macro(definition[2] is not None, parameters, definition[3])
            api.globals.add(definition[1])
            api.words.update(IDENTIFIER.findall(rest))
    source = "\n".join(code)
    api.words.update(IDENTIFIER.findall(source))
    return source


def _group_end(tokens: list[str], start: int) -> int:
    """Return the index after the bracket that closes the one at `start`."""
    opener, depth = tokens[start], 0
    for index in range(start, len(tokens)):
        depth += (tokens[index] == opener) - (tokens[index] == CLOSERS[opener])
        if depth == 0:
            return index + 1
    return len(tokens)


def _without_macros(
    tokens: list[str], macros: Mapping[str, _Macro], expanding: frozenset[str] = frozenset()
) -> Iterator[str]:
    """Drop attributes and uses of macros, keeping the declarations that some macros hold."""
    index = 0
    while index < len(tokens):
        token, following = tokens[index], tokens[index + 1 : index + 2]
        macro = macros.get(token)
        called = following == ["("] and (macro.takes_arguments if macro else ANNOTATION.fullmatch(token))
        end = _group_end(tokens, index + 1) if called else index + 1
        if token == "[" and following == ["["]:
            end = _group_end(tokens, index)
        elif called and WRAPPER.fullmatch(token):
            inner = tokens[index + 2 : end - 1]
            while inner and inner[0] in ('""', ","):
                del inner[0]
            yield from _without_macros(inner, macros, expanding)
            if token.startswith("DEPRECATEDIN"):
                yield ";"
        elif macro and MEMBER_LIST.fullmatch(token) and token not in expanding:
            body = macro.expand(tokens[index + 2 : end - 1])
            yield from _without_macros(body, macros, expanding | {token})
        elif not called and (not macro or macro.takes_arguments or token in KEYWORDS):
            yield token
        index = end


def _is_name(token: str) -> bool:
    return token.isidentifier() and token not in KEYWORDS


def _without_template_arguments(tokens: list[str]) -> list[str]:
    kept: list[str] = []
    index = 0
    while index < len(tokens):
        if tokens[index] == "<" and kept and kept[-1].isidentifier() and kept[-1] != "operator":
            index = _group_end(tokens, index)
        else:
            kept.append(tokens[index])
            index += 1
    return [token for token in kept if token != "template"]


def _declarators(tokens: list[str]) -> Iterator[str]:
    """Yield the names that a statement declares, such as `a` and `b` for `int a[2], (*b)(int c)`."""
    name, done, index = "", False, 0
    while index < len(tokens):
        token, end = tokens[index], index + 1
        if token in ("(", "["):
            end = _group_end(tokens, index)
            if not done and token == "(" and tokens[index + 1 : index + 2] == ["*"]:
                name = next(filter(_is_name, tokens[index:end]), "")
            elif not done and token == "(":
                break  # A function: what follows is qualifiers or member initializers.
            done = True
        elif token in ("=", ":"):
            done = True
        elif token == ",":
            if name:
                yield name
            name, done = "", False
        elif not done and _is_name(token):
            defined_elsewhere = index > 0 and tokens[index - 1] in ("::", "~") and tokens[0] != "using"
            name = "" if defined_elsewhere else token
        index = end
    if name:
        yield name


class _Parser:
    def __init__(self, tokens: list[str], api: Api) -> None:
        self.tokens = tokens
        self.index = 0
        self.api = api

    def scope(self, owner: str, *, public: bool, visible: bool = True) -> None:
        """Read declarations up to the closing brace. `visible` is false inside a private type."""
        while self.index < len(self.tokens):
            head, end = self._statement()
            if end == ":":
                public = head[-1] == "public"
            elif end == "{":
                self._block(owner, head, public and visible)
            else:
                self._simple(owner, head, public and visible)
                if end == "}":
                    return

    def _statement(self) -> tuple[list[str], str]:
        """Read up to a semicolon, brace or access label; return the tokens before it, and it."""
        start = self.index
        while self.index < len(self.tokens):
            token = self.tokens[self.index]
            label = token == ":" and self.tokens[self.index - 1] in ("public", "protected", "private")
            self.index = _group_end(self.tokens, self.index) if token == "(" else self.index + 1
            if label or token in (";", "{", "}"):
                head = self.tokens[start : self.index - 1]
                return head if label else _without_template_arguments(head), token
        return [], "}"

    def _declare(self, owner: str, name: str, public: bool) -> None:
        if not owner:
            self.api.globals.add(name)
        else:
            (self.api.members if public else self.api.hidden)[owner].add(name)

    def _simple(self, owner: str, head: list[str], public: bool) -> None:
        if "friend" in head or "operator" in head or "namespace" in head:
            return
        for name in _declarators(head):
            self._declare(owner, name, public)
        if not owner and len(head) == 4 and head[:2] == ["typedef", "struct"]:
            self.api.tags[head[3]] = head[2]

    def _block(self, owner: str, head: list[str], public: bool) -> None:
        kind = next((token for token in head if token in AGGREGATES), "")
        if head[-2:] == ["extern", '""'] or head[:2] == ["inline", "namespace"]:
            self.scope(owner, public=True)
        elif "namespace" in head:
            self.scope(head[-1] if head[-1] != "namespace" else owner, public=True)
        elif kind and "(" not in head and "=" not in head:
            self._aggregate(owner, kind, head, public)
        else:
            self._simple(owner, head, public)
            self.index = _group_end(self.tokens, self.index - 1)

    def _aggregate(self, owner: str, kind: str, head: list[str], public: bool) -> None:
        colon = head.index(":") if ":" in head else len(head)
        tag = next(filter(_is_name, reversed(head[head.index(kind) : colon])), "")
        body = self.index
        body_end = self.index = _group_end(self.tokens, body - 1)
        variables = list(_declarators(self._statement()[0]))
        after = self.index
        aliases = variables[:1] if "typedef" in head else []
        for name in filter(None, (tag, *variables)):
            self._declare(owner, name, public)
        if kind == "enum":
            scoped = "class" in head or "struct" in head
            for name in _declarators(self.tokens[body : body_end - 1]):
                self._declare(tag if scoped else owner, name, public)
            return
        if tag and aliases:
            self.api.tags[aliases[0]] = tag
        # The members of an anonymous struct or union belong to the enclosing type.
        inner = tag or next(iter(aliases), "") or ("" if variables else owner)
        if inner:
            self.api.members.setdefault(inner, set())
            self.api.bases[inner].update(filter(_is_name, head[colon:]))
            self.index = body
            self.scope(inner, public=kind != "class", visible=public)
            self.index = after
