//! A symbol's name, taken apart so that a near miss can be recognised.

use crate::binary::Image;
use crate::knowledge::symbols::demangle_any;
use crate::loader::hosts::c_name;
use crate::text::shorten;

pub(crate) struct Name {
    pub(crate) symbol: String,
    pub(crate) shown: String,
    /// The qualified name, without parameters, ABI tags and the standard library's inline namespaces.
    pub(crate) path: String,
    pub(crate) is_mangled: bool,
}

impl Name {
    pub(crate) fn new(symbol: &str, image: &Image) -> Self {
        let demangled = demangle_any(symbol);
        Self::of(symbol, demangled.as_deref().unwrap_or(c_name(symbol, image)), demangled.is_some())
    }

    /// A name as a linker prints it, which has most likely demangled it.
    pub(crate) fn from_message(text: &str) -> Self {
        let demangled = demangle_any(text);
        Self::of(
            text,
            demangled.as_deref().unwrap_or(text),
            demangled.is_some() || text.contains(['(', ':', ' ']),
        )
    }

    fn of(symbol: &str, whole: &str, is_mangled: bool) -> Self {
        let bare = pattern!(r"\[abi:\w+\]|__cxx11::|__1::|^.* __\w+(?:call|cdecl) |^.* __cdecl ")
            .replace_all(whole.split('(').next().unwrap_or(whole), "");
        Self { symbol: symbol.into(), shown: shorten(whole, 400), path: bare.into(), is_mangled }
    }

    /// Whether both are one symbol, although two demanglers may space and abbreviate it differently.
    pub(crate) fn is_same(&self, other: &Name) -> bool {
        let plain = |name: &Name| {
            let tight = name.shown.replace(' ', "");
            pattern!(
                r"std::basic_(string|[io]+stream)<char,std::char_traits<char>(?:,std::allocator<char>)?>"
            )
            .replace_all(&tight, "std::${1}")
            .into_owned()
        };
        self.is_mangled == other.is_mangled && (self.symbol == other.symbol || plain(self) == plain(other))
    }

    /// How `found`, which `owner` defines, differs from this name, which `who` uses; and the remedy.
    pub(crate) fn difference(&self, found: &Name, who: &str, owner: &str) -> Option<(&'static str, String)> {
        let abi = |name: &Name| {
            [
                name.symbol.contains("cxx11"),
                name.symbol.contains("St3__1") || name.symbol.contains("std::__1"),
            ]
        };
        Some(match (self.is_mangled, found.is_mangled) {
            (false, false) => return None,
            (false, true) => ("as C++", format!("declare it `extern \"C\"` where `{owner}` defines it")),
            (true, false) => ("as C", format!("declare it `extern \"C\"` where `{who}` uses it")),
            _ if abi(self)[1] != abi(found)[1] => {
                ("with the other C++ library", "build both with libc++, or both with libstdc++".into())
            }
            _ if abi(self) != abi(found) => (
                "with the other string ABI",
                format!("compile `{who}` with `-D_GLIBCXX_USE_CXX11_ABI={}`", u8::from(abi(found)[0])),
            ),
            _ => ("with another signature", format!("compile `{who}` against the headers of this `{owner}`")),
        })
    }
}
