//! Programs that lend their symbols to the modules that they open.

use super::systems;
use crate::binary::{Format, Image, Kind, Lookup};
use crate::text::starts_with_any;

pub(crate) struct Host {
    pub(crate) name: &'static str,
    /// What the names of its API start with.
    prefixes: &'static [&'static str],
    /// The function by which it enters a module, with `*` for the module's name.
    entries: &'static [&'static str],
    /// What the names of its own files start with on Windows, where a module has to name them.
    files: &'static [&'static str],
    /// It also exports names that no prefix tells.
    pub(crate) is_open_ended: bool,
}

#[rustfmt::skip]
const HOSTS: &[Host] = &[
    Host { name: "Python", prefixes: &["Py", "_Py"], entries: &["PyInit_*", "PyModExport_*"], files: &["python2", "python3", "libpypy"], is_open_ended: false },
    Host {
        name: "Node.js",
        prefixes: &["napi_", "node_", "uv_", "_ZN2v8", "_ZNK2v8", "_ZTVN2v8", "_ZN4node", "_ZNK4node", "_ZN5cppgc"],
        entries: &["napi_register_module_v1", "_register_*"],
        files: &["node.exe"],
        is_open_ended: true,
    },
    Host { name: "R", prefixes: &["Rf_", "R_", "Rprintf", "REprintf"], entries: &["R_init_*"], files: &["r.dll", "rblas.", "rlapack."], is_open_ended: true },
    Host { name: "Ruby", prefixes: &["rb_", "ruby_", "rbimpl_", "st_", "onig"], entries: &["Init_*"], files: &["x64-ucrt-ruby", "x64-msvcrt-ruby"], is_open_ended: false },
    Host { name: "Perl", prefixes: &["Perl", "PL_", "perl"], entries: &["boot_*"], files: &["perl5"], is_open_ended: false },
    Host { name: "Lua", prefixes: &["lua_", "luaL_"], entries: &["luaopen_*"], files: &["lua5"], is_open_ended: false },
    Host { name: "Erlang", prefixes: &["enif_"], entries: &["nif_init"], files: &[], is_open_ended: false },
    Host { name: "PHP", prefixes: &["zend_", "_zend_", "php_"], entries: &["get_module"], files: &["php7", "php8"], is_open_ended: true },
    Host { name: "PostgreSQL", prefixes: &[], entries: &["Pg_magic_func"], files: &["postgres.exe"], is_open_ended: true },
];

/// The host whose module the file `name` is.
pub(crate) fn of_module(name: &str, image: &Image) -> Option<&'static Host> {
    if image.kind == Kind::Program {
        return None;
    }
    let named = |host| HOSTS.iter().find(|own| own.name == host);
    if name.ends_with(".pyd") || [".cpython-", ".abi3.", ".pypy"].iter().any(|tag| name.contains(tag)) {
        return named("Python");
    }
    if name.ends_with(".node") {
        return named("Node.js");
    }
    let module = name.split('.').next().unwrap_or(name);
    let defines = |entry: &&str| {
        let underscore = if image.format == Format::MachO { "_" } else { "" };
        image.lookup(&format!("{underscore}{}", entry.replace('*', module))) == Lookup::Defined
    };
    // Looking a name up would index every library's exports; most have no host, and their imports say so.
    let is_possible = |host: &&Host| {
        host.prefixes.is_empty() && !name.starts_with("lib")
            || image.imports.iter().any(|import| starts_with_any(c_name(&import.name, image), host.prefixes))
    };
    HOSTS.iter().filter(is_possible).find(|host| host.entries.iter().any(defines))
}

pub(crate) fn is_python_module(name: &str, image: &Image) -> bool {
    of_module(name, image).is_some_and(|host| host.name == "Python")
}

/// Whether `symbol`, as `image` imports it, belongs to some host's API.
pub(crate) fn lends(symbol: &str, image: &Image) -> bool {
    HOSTS.iter().any(|host| starts_with_any(c_name(symbol, image), host.prefixes))
}

/// Whether a host has the DLL `name` loaded before it opens any module.
pub(super) fn brings(name: &str, is_python: bool) -> bool {
    let lower = name.to_ascii_lowercase();
    HOSTS.iter().any(|host| starts_with_any(&lower, host.files))
        || is_python && ["vcruntime140", "vcruntime140_1"].contains(&systems::stem(name).as_str())
}

/// A symbol without the underscore that Mach-O puts before each.
pub(crate) fn c_name<'a>(symbol: &'a str, image: &Image) -> &'a str {
    symbol.strip_prefix('_').filter(|_| image.format == Format::MachO).unwrap_or(symbol)
}
