//! A scratch folder in which a test builds binaries and checks them.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;

pub(crate) const LEAF: &str = "int leaf(void) { return 0; }";
pub(crate) const MID: &str = "int leaf(void); int mid(void) { return leaf(); }";
pub(crate) const CALLS_LEAF: &str = "int leaf(void); int main(void) { return leaf(); }";
pub(crate) const CALLS_MID: &str = "int mid(void); int main(void) { return mid(); }";

pub(crate) struct Lab {
    folder: tempfile::TempDir,
    compiler: &'static str,
}

#[derive(Debug)]
pub(crate) struct Checked {
    pub(crate) status: i32,
    pub(crate) report: Value,
    pub(crate) stderr: String,
}

impl Lab {
    pub(crate) fn new() -> Self {
        Self::with("cc")
    }

    pub(crate) fn with(compiler: &'static str) -> Self {
        Self { folder: tempfile::tempdir().unwrap(), compiler }
    }

    /// The place of a file, whose folder exists.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub(crate) fn replace_bytes(&self, name: &str, old: &[u8], new: &[u8]) {
        let mut content = self.read(name);
        let at = memchr::memmem::find(&content, old).expect("the bytes to replace");
        content[at..at + new.len()].copy_from_slice(new);
        self.write(name, content);
    }

    /// Runs a shell command in the folder, with none of the loader's variables that cargo sets.
    pub(crate) fn attempt(&self, script: &str) -> Output {
        let mut shell = Command::new("sh");
        shell
            .args(["-ec", script])
            .current_dir(self.folder.path())
            .env_remove("LD_LIBRARY_PATH")
            .env_remove("CLICOLOR_FORCE");
        shell.env("BUILDWHY", env!("CARGO_BIN_EXE_buildwhy")).output().unwrap()
    }

    pub(crate) fn sh(&self, script: &str) -> String {
        let output = self.attempt(script);
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub(crate) fn program(&self, name: &str, source: &str, flags: &str) {
        self.write("source.c", source);
        self.sh(&format!(
            "{} source.c -o '{}' -Wl,--no-as-needed,--allow-shlib-undefined {flags}",
            self.compiler,
            self.path(name).display()
        ));
    }

    /// Its soname is its file's name.
    pub(crate) fn library(&self, name: &str, source: &str, flags: &str) {
        self.program(
            name,
            source,
            &format!("-shared -fPIC -Wl,-soname,{} {flags}", name.rsplit('/').next().unwrap()),
        );
    }

    pub(crate) fn check(&self, arguments: &str) -> Checked {
        let output = self.attempt(&format!("exec \"$BUILDWHY\" check --format json {arguments}"));
        Checked {
            status: output.status.code().expect("the program was not killed"),
            report: serde_json::from_slice(&output.stdout).unwrap_or_default(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    pub(crate) fn text(&self, arguments: &str) -> String {
        String::from_utf8(self.attempt(&format!("\"$BUILDWHY\" check {arguments}")).stdout).unwrap()
    }

    /// Checks `./app`, and holds the verdict to that of running it with every symbol bound.
    pub(crate) fn agree(&self, variable: &str) -> Checked {
        let checked =
            self.check(&if variable.is_empty() { "app".into() } else { format!("app --env {variable}") });
        let ran = self.attempt(&format!("LD_BIND_NOW=1 {variable} ./app"));
        assert_eq!(checked.loads(), Some(ran.status.success()), "{ran:?}\n{:#}", checked.report);
        checked
    }

    /// Checks a library, and holds the verdict to that of `dlopen`.
    pub(crate) fn agree_on_library(&self, name: &str) -> Checked {
        self.program(
            "opener",
            "#include <dlfcn.h>\nint main(int n, char **a) { return !dlopen(a[1], RTLD_NOW); }",
            "-ldl",
        );
        let checked = self.check(name);
        assert_eq!(
            checked.loads(),
            Some(self.attempt(&format!("./opener ./{name}")).status.success()),
            "{:#}",
            checked.report
        );
        checked
    }
}

impl Checked {
    pub(crate) fn file(&self) -> &Value {
        &self.report["files"][0]
    }

    pub(crate) fn loads(&self) -> Option<bool> {
        self.file()["loads"].as_bool()
    }

    /// Each finding as `severity cause subject`.
    pub(crate) fn outline(&self) -> Vec<String> {
        let findings =
            self.report["findings"].as_array().unwrap_or_else(|| panic!("no report: {}", self.stderr));
        findings
            .iter()
            .map(|finding| {
                ["severity", "cause", "subject"].map(|key| finding[key].as_str().unwrap()).join(" ")
            })
            .collect()
    }

    #[track_caller]
    pub(crate) fn assert_sound(&self) {
        assert_eq!(
            (self.outline(), self.status, self.loads()),
            (Vec::new(), 0, Some(true)),
            "{:#}",
            self.report
        );
    }

    #[track_caller]
    pub(crate) fn assert_says(&self, words: &str) {
        assert!(
            self.report["findings"][0].to_string().contains(words),
            "no `{words}` in {:#}",
            self.report["findings"]
        );
    }

    /// Where the first file finds a library.
    pub(crate) fn found(&self, name: &str) -> &str {
        let library =
            self.file()["libraries"].as_array().unwrap().iter().find(|library| library["name"] == name);
        library.and_then(|library| library["path"].as_str()).unwrap_or_default()
    }
}
