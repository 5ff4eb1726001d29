//! nvcc's host compiler against the limits in the toolkit's own `crt/host_config.h`.

use super::advice::{self, error_if, finding};
use super::{Patient, nvcc};
use crate::finding::{Cause, Finding, FixKind};
use crate::log::Platform;
use crate::text::shell_word;
use crate::toolchain::compiler::{Compiler, Family, Language};
use crate::toolchain::cuda::Toolkit;
use crate::toolchain::{Site, flags};

const FLAG_VARIABLES: &[&str] = &["NVCC_PREPEND_FLAGS", "CUDAFLAGS", "NVCC_APPEND_FLAGS"];

pub(super) struct Hosts {
    /// The one that the probe uses.
    used: Option<Compiler>,
    /// Nothing names a host compiler, and some builds would hand nvcc this one.
    passed: Option<Compiler>,
    /// A variable names one that is not there.
    missing: Option<Finding>,
}

impl Hosts {
    pub(super) fn find(patient: &Patient) -> Self {
        let site = patient.site;
        let flags = flags::of(site, FLAG_VARIABLES);
        let in_flags = flags.iter().rev().find_map(|flag| {
            Some((flag.variable, flag.value_of("-ccbin").or(flag.value_of("--compiler-bindir"))?))
        });
        let named = in_flags
            .or(["NVCC_CCBIN", "CUDAHOSTCXX"].into_iter().find_map(|name| Some((name, site.var(name)?))));
        let usual = if site.platform == Platform::Windows { "cl" } else { "gcc" };
        let command = match named {
            Some((_, folder)) if site.is_folder(&site.locate(folder)) => format!("{folder}/{usual}"),
            Some((_, command)) => command.into(),
            None => usual.into(),
        };
        let used = Compiler::named(site, Language::Cxx, named.map(|(variable, _)| variable), &command);
        let missing = used
            .as_ref()
            .err()
            .zip(named)
            .map(|(program, (variable, _))| advice::not_found(site, program, Some(variable)));
        let used = used.ok();
        let mut passed =
            [Language::Cxx, Language::C].into_iter().filter_map(|language| patient.compiler(language));
        let passed = passed.find(|own| {
            named.is_none()
                && own.named_by.is_some()
                && used.as_ref().is_none_or(|used| super::compilers::is_same_target(used, own))
        });
        Self { used, passed: passed.cloned(), missing }
    }

    /// nvcc reads the other variables itself; `CUDAHOSTCXX` is CMake's, and old releases lack `NVCC_CCBIN`.
    pub(super) fn arguments(&self) -> Vec<String> {
        let is_ours = |used: &&Compiler| used.named_by.is_some_and(|name| !FLAG_VARIABLES.contains(&name));
        let host =
            self.used.as_ref().map_or(self.passed.as_ref().and_then(|own| own.chain.runnable()), |used| {
                Some(used).filter(is_ours).map(|used| used.chain.first.as_str())
            });
        host.map(|host| vec!["-ccbin".into(), host.into()]).unwrap_or_default()
    }

    /// `has_built` is the probe's outcome, where it could be tried.
    pub(super) fn unfit(
        &self,
        patient: &Patient,
        toolkit: &Toolkit,
        has_built: Option<bool>,
    ) -> Option<Finding> {
        let site = patient.site;
        let is_allowed = FLAG_VARIABLES
            .iter()
            .any(|name| site.var(name).is_some_and(|flags| flags.contains("allow-unsupported-compiler")));
        let used = self
            .used
            .as_ref()
            .and_then(|used| too_new(site, toolkit, used))
            .map(|finding| error_if(!has_built.unwrap_or(is_allowed), finding));
        let passed = || {
            let finding = too_new(site, toolkit, self.passed.as_ref()?)?;
            let note = "nvcc by itself uses `gcc`, but PyTorch's extensions and many makefiles hand it `CC` or `CXX`";
            Some(error_if(!is_allowed, finding.notes([note.into()])))
        };
        self.missing.clone().or(used).or_else(passed)
    }
}

/// The compiler's name, its version and the newest that nvcc accepts, in the terms of nvcc's test.
fn measure(site: &Site, toolkit: &Toolkit, host: &Compiler) -> Option<(&'static str, u32, u32)> {
    let version = host.version()?;
    let (name, maker, own) = match host.family {
        Family::Gcc => ("GCC", "GNU", version.0),
        Family::Clang => ("Clang", "clang", version.0),
        // Toolset 14.38 holds compiler 19.38.
        Family::Msvc if [14, 19].contains(&version.0) => {
            ("_MSC_VER", "Microsoft", version.1.checked_add(1900)?)
        }
        _ => return None,
    };
    Some((name, own, toolkit.newest_host(site, maker)?))
}

fn too_new(site: &Site, toolkit: &Toolkit, host: &Compiler) -> Option<Finding> {
    let (name, own, newest) = measure(site, toolkit, host).filter(|(_, own, newest)| own > newest)?;
    let (shown, cuda) = (site.spell(&host.chain.first), toolkit.version()?);
    let summary = format!(
        "the host compiler is too new for nvcc {cuda}: it is {name} {own}, and the limit is {name} {newest}"
    );
    let finding = finding(Cause::CudaHostCompiler, "nvcc-host-too-new", &shown, summary)
        .notes([format!("it comes from `{}`", host.named_by.unwrap_or("PATH"))]);
    let mut finding = match older_host(site, toolkit) {
        Some(other) => {
            let variables =
                ["NVCC_CCBIN", "CUDAHOSTCXX"].map(|name| format!("{name}={}", shell_word(&other)));
            let mut commands = vec![format!("export {}", variables.join(" "))];
            if host.named_by.is_some_and(|name| FLAG_VARIABLES.contains(&name))
                || cuda < crate::binary::Version(12, 6, 0)
            {
                commands.extend(advice::append("NVCC_APPEND_FLAGS", &format!("-ccbin={other}")));
            }
            if let Some(variable @ ("CC" | "CXX")) = host.named_by {
                let c = other.replace("clang++", "clang").replace("g++", "gcc");
                commands.extend(advice::set(site, variable, if variable == "CC" { &c } else { &other }));
            }
            let proof = if site.machine.is_host() { ", with which the probe builds" } else { "" };
            finding.fix(
                FixKind::Environment,
                format!("have nvcc use `{other}`{proof}"),
                Some(commands.join("; ")),
            )
        }
        None => {
            let command = (host.family == Family::Gcc).then(|| match site.conda_prefix(&shown).is_none() && site.machine.exists("/etc/debian_version") {
                true => format!("sudo apt-get install g++-{newest} && export NVCC_CCBIN=g++-{newest} CUDAHOSTCXX=g++-{newest}"),
                false => format!("conda install -c conda-forge gxx_linux-64={newest}"),
            });
            finding.fix(
                FixKind::Version,
                format!("install {name} {newest} or older, and have nvcc use it"),
                command,
            )
        }
    };
    finding = finding.fix(FixKind::Version, "or use a newer CUDA toolkit", None);
    finding.wont_help.push(
        "`-allow-unsupported-compiler`, which only removes the test; the headers often fail next".into(),
    );
    Some(finding)
}

/// The newest C++ compiler on `PATH` that nvcc accepts and builds the probe with.
fn older_host(site: &Site, toolkit: &Toolkit) -> Option<String> {
    let is_compiler = |name: &str| pattern!(r"^(?:g|clang)\+\+(?:-\d+)?$").is_match(name);
    let mut seen = std::collections::HashSet::new();
    let paths = site
        .folders("PATH")
        .into_iter()
        .flat_map(|folder| site.entries(&folder, is_compiler))
        .filter(|path| seen.insert(site.real(path)));
    let mut fitting: Vec<Compiler> =
        paths.filter_map(|path| Compiler::named(site, Language::Cxx, None, &path).ok()).collect();
    fitting.retain(|own| measure(site, toolkit, own).is_some_and(|(_, own, newest)| own <= newest));
    fitting.sort_by_key(|own| std::cmp::Reverse((own.family == Family::Gcc, own.version())));

    let builds = |path: &String| {
        let mut env = site.env.clone();
        env.insert(
            "NVCC_APPEND_FLAGS".into(),
            format!("{} -ccbin={path}", site.var("NVCC_APPEND_FLAGS").unwrap_or_default()),
        );
        let outcome = Site::new(None, env, &[])
            .ok()
            .filter(|_| site.machine.is_host())
            .and_then(|site| nvcc::probe(&site, toolkit.nvcc.as_ref()?, &[]));
        outcome.is_none_or(|(built, _)| built.is_success())
    };
    fitting.into_iter().map(|own| own.chain.first).take(2).find(builds)
}
