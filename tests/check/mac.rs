//! Builds Mach-O files on Linux, with LLVM's linker or Apple's.

use crate::common::installed;
use crate::lab::{CALLS_LEAF, LEAF, Lab};

/// One of Apple's own tools, from the release whose linker corrupts export tries.
pub(crate) fn apple(tool: &str) -> String {
    format!("{}/bin/x86_64-apple-darwin13.4.0-{tool}", installed("ld530").display())
}

pub(crate) struct Mac {
    pub(crate) lab: Lab,
    pub(crate) arch: &'static str,
    /// The oldest macOS and the SDK.
    pub(crate) versions: &'static str,
    pub(crate) linker: String,
}

impl Mac {
    pub(crate) fn new(arch: &'static str) -> Self {
        let mac = Self { lab: Lab::new(), arch, versions: "11.0 14.0", linker: "ld64.lld-19".into() };
        mac.stub("libSystem.tbd", "dyld_stub_binder, _leaf");
        mac.stub("system.tbd", "dyld_stub_binder");
        mac
    }

    pub(crate) fn stub(&self, name: &str, symbols: &str) {
        let archs = "archs: [ x86_64, arm64 ]";
        let text = format!(
            "--- !tapi-tbd-v3\n{archs}\nplatform: macosx\ninstall-name: /usr/lib/libSystem.B.dylib\nexports:\n  - {archs}\n    symbols: [ {symbols} ]\n...\n"
        );
        self.lab.write(name, text);
    }

    pub(crate) fn link(&self, name: &str, source: &str, flags: &str) {
        let Self { lab, arch, versions, linker } = self;
        lab.write("source.c", source);
        lab.sh(&format!("clang-19 -target {arch}-apple-macos10.13 -c source.c"));
        lab.sh(&format!(
            "{linker} -arch {arch} -platform_version macos {versions} source.o -o {} {flags} system.tbd",
            lab.path(name).display()
        ));
    }

    pub(crate) fn dylib(&self, name: &str, source: &str, flags: &str) {
        self.link(
            name,
            source,
            &format!("-dylib -install_name @rpath/{} {flags}", name.rsplit('/').next().unwrap()),
        );
    }

    /// `app` calls `lib/libleaf.dylib`.
    pub(crate) fn pair(&self, library_flags: &str, app_flags: &str) {
        self.dylib("lib/libleaf.dylib", LEAF, library_flags);
        self.link("app", CALLS_LEAF, &format!("lib/libleaf.dylib {app_flags}"));
    }
}
