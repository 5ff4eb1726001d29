//! What glibc's and musl's loaders share: the interpreter, the walk level by level, and one
//! namespace for all symbols.

mod bind;
mod glibc;
mod ld_so;
mod musl;

use std::sync::Arc;

pub(crate) use bind::newer_symbols;
pub(crate) use ld_so::configured_folders;
#[cfg(any(test, fuzzing))]
pub(crate) use ld_so::read_cache;

use super::search::{Failure, Route};
use super::{Flaw, Load, Object, Outcome, Rejection, Request, Session, hosts, systems};
use crate::binary::{Image, Kind};
use crate::finding::{Cause, Finding, FixKind};
use crate::knowledge::packages;
use crate::machine::Memo;
use crate::text::{base_name, shell_word};

/// Each architecture's glibc loader, and its name in musl's.
const LOADERS: &[(&str, &str, &str)] = &[
    ("x86_64", "/lib64/ld-linux-x86-64.so.2", "x86_64"),
    ("aarch64", "/lib/ld-linux-aarch64.so.1", "aarch64"),
    ("i386", "/lib/ld-linux.so.2", "i386"),
    ("arm", "/lib/ld-linux-armhf.so.3", "armhf"),
    ("x32", "/libx32/ld-linux-x32.so.2", "x32"),
    ("ppc64le", "/lib64/ld64.so.2", "powerpc64le"),
    ("ppc64", "/lib64/ld64.so.1", "powerpc64"),
    ("s390x", "/lib/ld64.so.1", "s390x"),
    ("riscv64", "/lib/ld-linux-riscv64-lp64d.so.1", "riscv64"),
    ("loongarch64", "/lib64/ld-linux-loongarch-lp64d.so.1", "loongarch64"),
    ("mips64el", "/lib64/ld.so.1", "mips64el"),
    ("mipsel", "/lib/ld.so.1", "mipsel"),
];

/// What one simulation learns for the next.
#[derive(Default)]
pub(super) struct Memory {
    /// By architecture and interpreter.
    glibcs: Memo<(String, String), Arc<ld_so::Glibc>>,
    /// The subfolders for this processor that a folder has, by architecture and folder.
    subfolders: Memo<(String, String), Arc<[String]>>,
    /// The imports that an image's own libraries leave open, by the addresses of all those images.
    open_imports: Memo<Vec<usize>, Arc<[usize]>>,
}

impl Memory {
    /// An image that has been dropped may leave its address to another.
    pub(super) fn forget_images(&mut self) {
        self.open_imports = Memo::default();
    }
}

struct Process<'a> {
    session: &'a Session<'a>,
    request: &'a Request,
    load: Load,
    /// `None` for musl.
    glibc: Option<Arc<ld_so::Glibc>>,
    interpreter_path: String,
    /// `None` if the system's files are not at hand.
    interpreter: Option<usize>,
    /// How many objects have had their libraries loaded.
    walked: usize,
}

pub(super) fn load(session: &Session, request: &Request) -> Load {
    let image = &request.file.image;
    let program = request.program();
    let mut load = Load::default();
    if let Some(program) = program {
        load.program = Some(load.add(program.clone(), None));
    }
    if image.kind == Kind::Program && image.elf.interpreter.is_none() {
        return load;
    }
    let named = program.and_then(|program| program.image.elf.interpreter.clone());
    let interpreter_path = named.unwrap_or_else(|| usual_interpreter(session, image));
    let opened = session.open_library(&interpreter_path, image);
    let real = opened.as_ref().ok().map(|interpreter| interpreter.real.as_str());
    let glibc = (!base_name(&interpreter_path).starts_with("ld-musl-")).then(|| {
        let key = (image.arch.clone(), interpreter_path.clone());
        session.linux.glibcs.get(&key, || Arc::new(ld_so::Glibc::read(&session.machine, real, &image.arch)))
    });

    let mut process =
        Process { session, request, load, glibc, interpreter_path, interpreter: None, walked: 0 };
    if let Some(system) = image.elf.other_system {
        return process.give_up(system);
    }
    let preloaded = process.start(opened);
    if image.kind != Kind::Program {
        process.open();
    }
    process.link_unasked(&preloaded);
    process.load
}

/// The loader of the C library that a library was linked against or, if none, of the system.
fn usual_interpreter(session: &Session, image: &Image) -> String {
    let Some((_, glibc, musl)) = LOADERS.iter().find(|(arch, ..)| *arch == image.arch) else {
        return "/lib/ld.so.1".into();
    };
    let musl = format!("/lib/ld-musl-{musl}.so.1");
    let needs = |test: fn(&str) -> bool| image.needs.iter().any(|need| test(&need.name));
    let is_musl = needs(|name| name == "libc.so" || name.contains("musl-"))
        || !session.machine.exists(glibc) && session.machine.exists(&musl);
    if is_musl { musl } else { (*glibc).into() }
}

impl Process<'_> {
    fn give_up(mut self, system: &str) -> Load {
        let file = &self.request.file;
        self.load.top = self.load.add(file.clone(), None);
        self.load.is_uncertain = true;
        let summary = format!("cannot tell whether `{}` loads: it is built for {system}", file.name());
        let finding = Finding::verified(Cause::Unknown, "other-loader", system, summary);
        self.load.settle(
            self.load.top,
            finding.warning().because("Only glibc's and musl's loaders are simulated for ELF."),
        );
        self.load
    }

    /// Brings up the program or, if that is unknown, what every program has loaded. Returns the
    /// preloaded libraries.
    fn start(&mut self, interpreter: Result<Object, Rejection>) -> Vec<usize> {
        match interpreter {
            Ok(interpreter) => {
                let interpreter = Object { route: Route::Interpreter, ..interpreter };
                self.interpreter =
                    Some(self.load.add_as(base_name(&self.interpreter_path), interpreter, None));
            }
            Err(rejection) => self.lack_interpreter(&rejection),
        }
        let preloaded = self.preload();
        if self.load.program.is_none() {
            // Its absence shows when the library asks for it.
            let _ = self.find("libc.so.6", None);
            let file = &self.request.file;
            if hosts::of_module(file.name(), &file.image).is_some() {
                // Every interpreter has this too, and many modules count on that.
                let _ = self.find("libm.so.6", None);
            }
        }
        self.walk();
        self.bind(0, false);
        preloaded
    }

    /// Does what `dlopen` would with `RTLD_NOW`.
    fn open(&mut self) {
        let first = self.load.objects.len();
        self.load.top = self.load.add(self.request.file.clone(), self.load.program);
        if let Some((cause, text)) = self.objection(&self.request.file.image) {
            let name = self.request.file.name();
            self.load.settle(self.load.top, super::advice::unfit(name, cause, &text));
        }
        self.walk();
        self.bind(first, true);
    }

    /// Puts into the file's closure what is loaded though nothing names it.
    fn link_unasked(&mut self, preloaded: &[usize]) {
        let interpreter = self.interpreter.filter(|_| self.load.program == Some(self.load.top));
        for &library in preloaded.iter().chain(&interpreter) {
            let name = self.load.objects[library].name().to_owned();
            self.load.link(self.load.top, &name, Outcome::Loaded(library));
        }
    }

    fn lack_interpreter(&mut self, rejection: &Rejection) {
        let (session, image, path) = (self.session, &self.request.file.image, &self.interpreter_path);
        let other = LOADERS.iter().find(|(arch, glibc, musl)| {
            *arch != image.arch
                && (session.machine.exists(glibc)
                    || session.machine.exists(&format!("/lib/ld-musl-{musl}.so.1")))
        });
        let name = self.request.file.name();
        let finding = match (self.load.program, other) {
            _ if session.machine.is_host() && (self.request.is_packaged || !session.runs_natively(image)) => {
                return;
            }
            (_, Some((arch, ..))) if !session.machine.is_host() => super::advice::unfit(
                name,
                Cause::ArchMismatch,
                &format!("is for {}, and the system is {arch}", image.arch),
            ),
            (None, _) => return,
            (Some(program), _) => {
                let program = &self.load.objects[program];
                let (cause, problem) = match rejection {
                    Rejection::Unfit(cause, text) => (*cause, text.as_str()),
                    Rejection::Miss(_) => (Cause::LibraryNotLoaded, "is not there"),
                };
                let summary = format!("`{}` cannot start: its loader `{path}` {problem}", program.name());
                let finding = Finding::verified(cause, "interpreter", path, summary).because(
                    "The shell reports \"No such file or directory\" for the program, which does exist.",
                );
                let usual = usual_interpreter(session, image);
                if usual != *path && session.machine.exists(&usual) {
                    let file = session.machine.show(&program.path);
                    let command = format!("patchelf --set-interpreter {usual} {}", shell_word(&file));
                    let finding = finding.fix(FixKind::Edit, "give it this system's loader", Some(command));
                    return self.load.blame(0, finding, Some(Flaw::Interpreter(usual)));
                }
                let libc = if self.glibc.is_some() { "glibc" } else { "musl" };
                finding.fix(
                    FixKind::Install,
                    format!("install {libc} for {}, or use a build for this system", image.arch),
                    None,
                )
            }
        };
        self.load.settle(0, finding);
    }

    fn preload(&mut self) -> Vec<usize> {
        let listed = self.glibc.as_ref().map(|glibc| glibc.preloads.clone()).unwrap_or_default();
        let names = format!("{} {listed}", self.variable("LD_PRELOAD").unwrap_or_default());
        let mut loaded = Vec::new();
        for name in names.split([' ', ':', '\n', '\t']).filter(|name| !name.is_empty()) {
            match self.find(name, self.load.program) {
                Ok(Outcome::Loaded(index)) => {
                    self.load.objects[index].route = Route::Preload;
                    loaded.push(index);
                }
                Ok(_) => {}
                Err(_) => {
                    let summary = format!("`{name}` cannot be preloaded, and the loader goes on without it");
                    self.load.settle(
                        0,
                        Finding::verified(Cause::LibraryNotLoaded, "preload", name, summary).warning(),
                    );
                }
            }
        }
        loaded
    }

    /// A set-id program is started without the loader's variables.
    fn variable(&self, name: &str) -> Option<&str> {
        let is_secure = || {
            self.load
                .program
                .is_some_and(|program| self.session.machine.is_set_id(&self.load.objects[program].real))
        };
        self.session
            .variable(name, &self.request.file.image)
            .filter(|value| !value.is_empty() && !is_secure())
    }

    fn walk(&mut self) {
        while let Some(object) = self.load.objects.get(self.walked) {
            let (asker, image) = (self.walked, object.image.clone());
            for need in &image.needs {
                let outcome = match (!self.load.is_hopeless()).then(|| self.find(&need.name, Some(asker))) {
                    None => return,
                    Some(Ok(outcome)) => outcome,
                    Some(Err(_)) if need.is_optional => Outcome::Absent,
                    Some(Err(failure)) => self.load.miss(asker, failure),
                };
                self.load.link(asker, &need.name, outcome);
            }
            self.walked += 1;
        }
    }

    fn find(&mut self, name: &str, asker: Option<usize>) -> Result<Outcome, Failure> {
        let found = match self.glibc.clone() {
            Some(glibc) => self.find_as_glibc(&glibc, name, asker),
            None => self.find_as_musl(name, asker),
        };
        found.or_else(|failure| if self.may_assume(&failure) { Ok(Outcome::Assumed) } else { Err(failure) })
    }

    /// Whether the library belongs to a system whose files are not at hand.
    fn may_assume(&self, failure: &Failure) -> bool {
        let is_distributed = || {
            !self.request.is_self_contained && packages::find(&format!("soname:{}", failure.name)).is_some()
        };
        self.interpreter.is_none()
            && !failure.is_fatal
            && (systems::is_in_every_linux(&failure.name) || is_distributed())
    }

    /// Why the loader refuses a sound ELF file of the right architecture as a library.
    fn objection(&self, image: &Image) -> Option<(Cause, String)> {
        if image.elf.is_misaligned {
            let text = "has a misaligned segment, as `strip` after `patchelf` can leave";
            Some((Cause::CorruptBinary, text.into()))
        } else if image.kind == Kind::Program && self.glibc.is_some() {
            Some((Cause::LoadRefused, "is a program, not a library".into()))
        } else {
            None
        }
    }

    /// The folder that `$ORIGIN` stands for: a program's real one, but a library's as it was opened.
    fn origin(&self, index: usize) -> &str {
        let object = &self.load.objects[index];
        crate::machine::path::parent(if Some(index) == self.load.program {
            &object.real
        } else {
            &object.path
        })
    }
}
