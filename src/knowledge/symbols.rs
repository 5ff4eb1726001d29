//! Which library defines a symbol, and from which version.

use super::Table;

static SYMBOLS: Table = table!("symbols");

pub(crate) struct Origin {
    /// The name after `-l`.
    pub(crate) library: &'static str,
    /// The first symbol version, such as `GLIBC_2.34`.
    pub(crate) version: Option<&'static str>,
}

/// The origin of a symbol as any linker or loader prints it.
pub(crate) fn origin(symbol: &str) -> Option<Origin> {
    let name = symbol.split(['@', '(']).next()?;
    let name = name.strip_prefix("__imp_").unwrap_or(name);
    let row = SYMBOLS.get(name).or_else(|| SYMBOLS.get(name.strip_prefix('_')?))?;
    let (library, version) = row.split_once('\t').unwrap_or((row, ""));
    Some(Origin { library, version: (!version.is_empty()).then_some(version) })
}

/// The C++ name behind an Itanium-mangled symbol, with or without Mach-O's extra underscore.
pub(crate) fn demangle(symbol: &str) -> Option<String> {
    let name = symbol.split('@').next().filter(|name| name.trim_start_matches('_').starts_with('Z'))?;
    cpp_demangle::Symbol::new(name).ok()?.demangle().ok()
}

/// The source name behind a symbol of Rust, or of C++ in either mangling.
pub(crate) fn demangle_any(symbol: &str) -> Option<String> {
    /// The demanglers recurse on their input.
    const LONGEST: usize = 2000;
    if symbol.len() > LONGEST {
        return None;
    }
    if symbol.starts_with('?') {
        return msvc_demangler::demangle(symbol, msvc_demangler::DemangleFlags::llvm()).ok();
    }
    let is_rust =
        symbol.trim_start_matches('_').starts_with('R') || pattern!(r"17h[0-9a-f]{16}E$").is_match(symbol);
    rustc_demangle::try_demangle(symbol)
        .ok()
        .filter(|_| is_rust)
        .map(|name| format!("{name:#}"))
        .or_else(|| demangle(symbol))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decorations_do_not_hide_a_symbol() {
        for symbol in ["deflateEnd", "_deflateEnd", "__imp_deflateEnd", "deflateEnd@ZLIB_1.2"] {
            assert_eq!(origin(symbol).unwrap().library, "z");
        }
    }

    #[test]
    fn mach_o_names_are_demangled() {
        assert_eq!(demangle("__ZN4shop4openEi").as_deref(), Some("shop::open(int)"));
        assert_eq!(demangle("i"), None);
    }

    #[test]
    fn microsofts_and_rusts_names_are_demangled() {
        assert_eq!(demangle_any("?open@shop@@YAHH@Z").as_deref(), Some("int __cdecl shop::open(int)"));
        assert_eq!(demangle_any("_ZN4shop4open17h0123456789abcdefE").as_deref(), Some("shop::open"));
    }
}
