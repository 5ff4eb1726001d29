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
        let whole = demangled.as_deref().unwrap_or(c_name(symbol, image));
        let bare = pattern!(r"\[abi:\w+\]|__cxx11::|__1::|^.* __\w+(?:call|cdecl) |^.* __cdecl ")
            .replace_all(whole.split('(').next().unwrap_or(whole), "");
        Self {
            symbol: symbol.into(),
            shown: shorten(whole, 200),
            path: bare.into(),
            is_mangled: demangled.is_some(),
        }
    }

    /// How `found`, which `owner` defines, differs from this name, which `who` uses; and the remedy.
    pub(crate) fn difference(&self, found: &Name, who: &str, owner: &str) -> Option<(&'static str, String)> {
        let abi = |name: &Name| [name.symbol.contains("cxx11"), name.symbol.contains("St3__1")];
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
