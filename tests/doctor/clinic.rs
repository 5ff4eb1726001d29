//! A lab with a shell's worth of settings, in which `doctor` and `which` are run and remedies tried.

use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::Value;

use crate::common::lab::{Checked, Lab};
use crate::common::{commands, text};

/// Whoever runs the tests may have set these.
const RESET: &str = "unset CC CXX FC CFLAGS CXXFLAGS FFLAGS CPPFLAGS LDFLAGS MAKEFLAGS CARGO_BUILD_JOBS SDKROOT \
    DEVELOPER_DIR CUDA_HOME CUDA_PATH CONDA_PREFIX PYENV_VERSION; export PATH=/usr/bin:/bin";

pub(crate) struct Clinic {
    pub(crate) lab: Lab,
}

impl Clinic {
    pub(crate) fn new() -> Self {
        Self { lab: Lab::new() }
    }

    pub(crate) fn path(&self, name: &str) -> String {
        self.lab.path(name).display().to_string()
    }

    pub(crate) fn executable(&self, name: &str, content: impl AsRef<[u8]>) {
        self.lab.write(name, content);
        std::fs::set_permissions(self.lab.path(name), PermissionsExt::from_mode(0o755)).unwrap();
    }

    pub(crate) fn script(&self, name: &str, body: &str) {
        self.executable(name, format!("#!/bin/sh\n{body}\n"));
    }

    /// A stand-in for another system's program, which holds `text` as the real one does.
    pub(crate) fn foreign(&self, name: &str, text: &str) {
        self.executable(name, format!("\0\0{text}\0"));
    }

    pub(crate) fn link(&self, name: &str, target: &str) {
        let _ = std::fs::remove_file(self.lab.path(name));
        symlink(target, self.lab.path(name)).unwrap();
    }

    pub(crate) fn output(&self, setup: &str, arguments: &str) -> std::process::Output {
        self.lab.attempt(&format!("{RESET}\n{setup}\nexec \"$BUILDWHY\" {arguments}"))
    }

    pub(crate) fn text(&self, setup: &str, arguments: &str) -> String {
        String::from_utf8(self.output(setup, arguments).stdout).unwrap()
    }

    pub(crate) fn json(&self, setup: &str, arguments: &str) -> Checked {
        let output = self.output(setup, &format!("{arguments} --format json"));
        Checked {
            status: output.status.code().expect("the program was not killed"),
            report: serde_json::from_slice(&output.stdout).unwrap_or_default(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// No test depends on how fast the machine is.
    pub(crate) fn doctor(&self, setup: &str) -> Checked {
        self.json(setup, "doctor --timeout 300")
    }

    /// Holds that `setup` gives the finding `severity cause`, and that its first command removes it
    /// and leaves no error.
    #[track_caller]
    pub(crate) fn cure(&self, setup: &str, kind: &str) -> Value {
        let finding = the(&self.doctor(setup), kind);
        let remedy =
            commands(&finding).first().copied().unwrap_or_else(|| panic!("no command in {finding:#}"));
        let after = self.doctor(&format!("{setup}\n{remedy}"));
        assert!(
            after.status == 0 && all(&after, kind).is_empty(),
            "after `{remedy}`: {:#}",
            after.report["findings"]
        );
        finding
    }
}

pub(crate) fn all(checked: &Checked, kind: &str) -> Vec<Value> {
    let findings =
        checked.report["findings"].as_array().unwrap_or_else(|| panic!("no report: {}", checked.stderr));
    let is_kind =
        |finding: &&Value| format!("{} {}", text(&finding["severity"]), text(&finding["cause"])) == kind;
    findings.iter().filter(is_kind).cloned().collect()
}

/// The only finding of a kind. An error must be the only error.
#[track_caller]
pub(crate) fn the(checked: &Checked, kind: &str) -> Value {
    let (mut found, is_error) = (all(checked, kind), kind.starts_with("error"));
    let errors = checked.outline().iter().filter(|line| line.starts_with("error")).count();
    assert_eq!(
        (found.len(), errors, checked.status),
        (1, is_error.into(), is_error.into()),
        "{kind}: {:#}",
        checked.report["findings"]
    );
    found.remove(0)
}

#[track_caller]
pub(crate) fn assert_no_error(checked: &Checked) {
    assert_eq!(checked.status, 0, "{}{:#}", checked.stderr, checked.report["findings"]);
}

#[track_caller]
pub(crate) fn assert_has(value: &Value, words: &[&str]) {
    let shown = value.to_string();
    assert!(words.iter().all(|word| shown.contains(word)), "not all of {words:?} in {value:#}");
}

/// Each step of a chain as `kind name`.
pub(crate) fn steps(chain: &Value) -> Vec<String> {
    let step =
        |step: &Value| format!("{} {}", text(&step["kind"]), text(&step["path"]).rsplit('/').next().unwrap());
    chain.as_array().unwrap().iter().map(step).collect()
}

/// MacPorts' `ld`, on a system whose `/usr/bin` is `usr_bin`: two links, and a script that prefers `xcrun`.
pub(crate) fn macports(clinic: &Clinic, top: &str, usr_bin: &str) {
    clinic.link(&format!("{top}/opt/local/bin/ld"), "ld-latest");
    clinic.link(&format!("{top}/opt/local/bin/ld-latest"), "../libexec/ld64/ld-xcode");
    let branch = |program: &str| format!("[[ -x {usr_bin}/{program} ]] ; then\n  exec {usr_bin}/{program}");
    clinic.executable(
        &format!("{top}/opt/local/libexec/ld64/ld-xcode"),
        format!(
            "#!/bin/bash\nif {} ld \"${{@}}\"\nelif {} \"${{@}}\"\nelse\n  exec ld \"${{@}}\"\nfi\n",
            branch("xcrun"),
            branch("ld")
        ),
    );
}

/// An SDK whose only file is the stub of the system's library.
pub(crate) fn sdk(clinic: &Clinic, folder: &str, format: u32) {
    let (name, symbols) = ("/usr/lib/libSystem.B.dylib", "symbols: [ dyld_stub_binder ]\n...\n");
    let stub = match format {
        3 => format!(
            "--- !tapi-tbd-v3\narchs: [ i386, x86_64 ]\nplatform: macosx\ninstall-name: {name}\nexports:\n  - archs: [ i386, x86_64 ]\n    {symbols}"
        ),
        4 => format!(
            "--- !tapi-tbd\ntbd-version: 4\ntargets: [ x86_64-macos ]\ninstall-name: {name}\nexports:\n  - targets: [ x86_64-macos ]\n    {symbols}"
        ),
        _ => serde_json::json!({
            "tapi_tbd_version": 5,
            "main_library": {
                "target_info": [{ "target": "x86_64-macos", "min_deployment": "10.13" }],
                "install_names": [{ "name": name }],
                "exported_symbols": [{ "text": { "global": ["dyld_stub_binder"] } }],
            },
        })
        .to_string(),
    };
    clinic.lab.write(&format!("{folder}/usr/lib/libSystem.tbd"), stub);
}
