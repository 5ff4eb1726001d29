//! CUDA: each toolkit's layout, its parts against each other, and against PyTorch's and JAX's CUDA.

use super::advice::{self, error_if, finding, placed};
use super::driver::{self, Demand};
use super::{Patient, Sheet, nvcc};
use crate::binary::Version;
use crate::finding::{Cause, Finding, FixKind};
use crate::log::Platform;
use crate::machine::path;
use crate::text::{base_name, shell_word};
use crate::toolchain::cuda::{Gpus, HOME_VARIABLES, Toolkit, headers_in, runtime_in};
use crate::toolchain::python::Framework;
use crate::toolchain::{Site, install};

pub(super) fn check(patient: &Patient, sheet: &mut Sheet) {
    let site = patient.site;
    let (toolkits, gpus) = rayon::join(
        || Toolkit::all(site, patient.python().map_or(&[], |python| &python.folders)),
        || Gpus::find(site),
    );
    let compiler = toolkits.iter().find(|toolkit| toolkit.is_in_use && toolkit.nvcc.is_some());
    if toolkits.is_empty() {
        sheet.absent("cuda toolkit", "not found");
    }
    for (index, toolkit) in toolkits.iter().enumerate() {
        describe(site, sheet, toolkit, index);
        sheet.report(no_lib64(site, toolkit));
        sheet.report(mixed_parts(site, toolkit));
        sheet.report(
            compiler
                .filter(|compiler| compiler.home == toolkit.home)
                .and_then(|own| other_headers(site, own)),
        );
        sheet.report(
            compiler.filter(|_| toolkit.is_in_use).and_then(|compiler| two_toolkits(site, compiler, toolkit)),
        );
    }
    stale_variables(site, sheet, &toolkits);
    let answer = compiler.and_then(|toolkit| nvcc::check(patient, sheet, toolkit, &gpus));

    let in_use = toolkits.iter().filter(|toolkit| toolkit.is_in_use);
    let mut demands: Vec<Demand> = in_use
        .filter_map(|toolkit| {
            Some(Demand { place: site.spell(&toolkit.home), cuda: toolkit.version()?, is_toolkit: true })
        })
        .collect();
    let frameworks = patient.python().map(|python| python.frameworks(site)).unwrap_or_default();
    for framework in &frameworks {
        sheet
            .fact(framework.name.to_lowercase(), format!("built for CUDA {}", cuda_of(framework)))
            .with("path", Some(site.spell(&framework.place)));
        sheet.report(compiler.and_then(|toolkit| other_cuda(site, framework, toolkit, &toolkits)));
        demands.push(Demand {
            place: site.spell(&framework.place),
            cuda: Version(framework.major, 0, 0),
            is_toolkit: false,
        });
    }
    let wheels = patient
        .python()
        .into_iter()
        .flat_map(|python| &python.folders)
        .flat_map(|folder| site.within(&format!("{folder}/nvidia")));
    let mut seen: Vec<_> = toolkits
        .iter()
        .filter(|toolkit| toolkit.is_in_use)
        .filter_map(|toolkit| site.real(&toolkit.runtime.as_ref()?.file))
        .collect();
    for folder in site.folders("LD_LIBRARY_PATH").into_iter().chain(wheels.map(|wheel| wheel + "/lib")) {
        let Some((runtime, real)) = runtime_in(site, &folder)
            .and_then(|own| Some((own.clone(), site.real(&own.file)?)))
            .filter(|(_, real)| !seen.contains(real))
        else {
            continue;
        };
        seen.push(real);
        let place = site.spell(&runtime.file);
        sheet.fact(format!("cuda runtime {}", runtime.major), base_name(&place)).with("path", Some(&place));
        demands.push(Demand { place, cuda: Version(runtime.major, 0, 0), is_toolkit: false });
    }
    driver::check(patient, sheet, &gpus, &demands, answer);
}

fn describe(site: &Site, sheet: &mut Sheet, toolkit: &Toolkit, index: usize) {
    let version = toolkit.version().map_or("of unknown version".into(), |version| version.to_string());
    let role = match (toolkit.is_in_use, toolkit.found_by) {
        (false, _) => ", not in use".into(),
        (true, Some(variable)) => format!(", from {variable}"),
        (true, None) => String::new(),
    };
    let name = if index == 0 { "cuda toolkit".into() } else { format!("cuda toolkit {}", index + 1) };
    sheet
        .fact(name, format!("CUDA {version} in {} layout{role}", toolkit.layout))
        .with("path", Some(site.spell(&toolkit.home)))
        .with("version", toolkit.version())
        .with("layout", Some(toolkit.layout))
        .with("include", toolkit.include.as_ref().map(|folder| site.spell(folder)))
        .with("lib", toolkit.lib.as_ref().map(|folder| site.spell(folder)));
}

fn no_lib64(site: &Site, toolkit: &Toolkit) -> Option<Finding> {
    let (lib, lib64) = (toolkit.lib.as_ref()?, path::join(&toolkit.home, "lib64"));
    if site.platform != Platform::Linux || toolkit.layout == "distribution" || *lib == lib64 {
        return None;
    }
    let relative = path::within(lib, &toolkit.home)?;
    let mut commands = match site.machine.exists(&lib64) {
        true => vec![format!("ln -s {}/libcud* {}/", shell_word(lib), shell_word(&lib64))],
        false => vec![format!("ln -s {} {}", shell_word(relative), shell_word(&lib64))],
    };
    let unversioned = path::join(lib, "libcudart.so");
    let runtime = toolkit.runtime.as_ref().filter(|_| !site.machine.exists(&unversioned));
    commands.extend(runtime.map(|runtime| {
        format!("ln -s {} {}", shell_word(base_name(&runtime.file)), shell_word(&unversioned))
    }));
    let summary =
        format!("the CUDA toolkit in `{}` has its libraries in `{relative}`, not in `lib64`", toolkit.home);
    let mut finding = finding(Cause::WrongPath, "cuda-library-folder", &lib64, summary)
        .because("nvcc and CMake cope. A makefile that assumes `$CUDA_HOME/lib64` finds no runtime, and may fail far from the cause.")
        .notes(runtime.map(|_| "there is no unversioned `libcudart.so` either, so `-lcudart` fails".into()))
        .fix(FixKind::Edit, format!("point such a build at `{lib}`, or give the toolkit the usual names"), Some(commands.join(" && ")));
    finding.wont_help.push("setting `CUDA_HOME`, since no folder has that layout".into());
    Some(finding.warning())
}

/// nvcc, headers and runtime of different releases in one toolkit.
pub(super) fn mixed_parts(site: &Site, toolkit: &Toolkit) -> Option<Finding> {
    let own = toolkit.version()?;
    let runtime = toolkit
        .runtime
        .iter()
        .map(|runtime| (runtime.file.clone(), Version(runtime.major, runtime.minor.unwrap_or(own.1), 0)));
    let (file, other) = toolkit
        .headers
        .iter()
        .cloned()
        .chain(runtime)
        .find(|(_, other)| (other.0, other.1) != (own.0, own.1))?;
    let (first, file) = (if toolkit.banner.line.is_some() { "nvcc" } else { "`cuda.h`" }, site.spell(&file));
    let command = match toolkit.layout {
        "conda" => Some(format!(
            "conda install -p {} -c conda-forge cuda-version={own} cuda-nvcc cuda-cudart-dev",
            shell_word(&toolkit.home)
        )),
        "PyPI" => Some(format!("pip install 'nvidia-cuda-runtime=={own}.*'")),
        _ => None,
    };
    let finding = finding(
        Cause::CudaVersion,
        "cuda-parts-differ",
        &file,
        format!("{first} is of CUDA {own}, and `{}` beside it of {other}", base_name(&file)),
    )
    .because("The code that nvcc generates is meant for the headers and runtime of its own release.")
    .fix(FixKind::Version, format!("install all parts of CUDA {own}"), command);
    Some(error_if(toolkit.is_in_use && other.0 != own.0, finding))
}

fn two_toolkits(site: &Site, compiler: &Toolkit, other: &Toolkit) -> Option<Finding> {
    let (own, version) = (compiler.version()?, other.version()?);
    let (one_way, other_way) = (compiler.found_by?, other.found_by?);
    let summary = format!("`{one_way}` leads to CUDA {own}, and `{other_way}` to CUDA {version}");
    let command = match other_way {
        "PATH" => advice::prepend("PATH", path::parent(compiler.nvcc.as_ref()?)),
        variable => advice::set(site, variable, &site.spell(&compiler.home)),
    };
    let finding = finding(Cause::CudaVersion, "two-cuda-toolkits", &site.spell(&other.home), summary)
        .because("A build that takes nvcc from one and headers or libraries from the other mixes them.")
        .fix(FixKind::Environment, format!("make both lead to CUDA {own}"), command);
    // Where the other has no nvcc of its own, a build cannot help mixing them.
    (own != version).then(|| error_if(other.nvcc.is_none() && own.0 != version.0, placed(finding, other_way)))
}

/// The headers of another CUDA on the include path.
fn other_headers(site: &Site, toolkit: &Toolkit) -> Option<Finding> {
    let own = toolkit.version()?;
    ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"].into_iter().find_map(|variable| {
        let (folder, (file, other)) = site
            .folders(variable)
            .into_iter()
            .find_map(|folder| Some((folder.clone(), headers_in(site, &folder).pop()?)))?;
        let summary = format!("nvcc is of CUDA {own}, and `{variable}` leads to the headers of CUDA {other}");
        let finding = finding(Cause::CudaVersion, "cuda-headers-elsewhere", &file, summary)
            .because("Host code would be compiled against one runtime and linked with another.")
            .fix(
                FixKind::Environment,
                format!("take `{folder}` out of `{variable}`"),
                advice::remove_folder(site, variable, &folder),
            );
        (own != other).then(|| placed(finding, variable).warning())
    })
}

fn stale_variables(site: &Site, sheet: &mut Sheet, toolkits: &[Toolkit]) {
    if let Some(value) =
        site.var("CUDACXX").filter(|_| toolkits.iter().all(|toolkit| toolkit.found_by != Some("CUDACXX")))
    {
        sheet.absent("CUDACXX's nvcc", "not found");
        sheet.report([advice::not_found(site, value, Some("CUDACXX"))]);
    }
    let compiler = toolkits.iter().find(|toolkit| toolkit.nvcc.is_some());
    for (variable, value) in HOME_VARIABLES.iter().filter_map(|name| Some((*name, site.var(name)?))) {
        let home = site.locate(value);
        let has_parts = toolkits.iter().any(|toolkit| site.real(&toolkit.home) == site.real(&home));
        let (cause, fault) = match site.is_folder(&home) {
            true if site.find(&path::join(&home, "bin/nvcc")).is_some() => continue,
            true if has_parts => (Cause::MissingTool, "has CUDA's runtime but no nvcc"),
            true if site.machine.exists(&path::join(&home, "bin/ptxas")) => {
                (Cause::WrongPath, "has `ptxas` but no nvcc, like PyPI's packages before CUDA 13")
            }
            true => (Cause::WrongPath, "holds no CUDA toolkit"),
            false => (Cause::WrongPath, "does not exist"),
        };
        sheet.absent(format!("{variable}'s nvcc"), format!("{value} {fault}"));
        let subject = if has_parts { "nvcc" } else { value };
        let mut finding = finding(
            cause,
            "cuda-home",
            subject,
            format!("`{variable}` is `{value}`, which {fault}"),
        )
        .because(
            "PyTorch and most makefiles take nvcc, headers and libraries from there, whatever is on `PATH`.",
        );
        let above = path::ancestors(&home).find(|folder| site.find(&format!("{folder}/bin/nvcc")).is_some());
        match above.or(compiler.map(|toolkit| toolkit.home.as_str())).map(|other| site.spell(other)) {
            Some(other) => {
                finding = finding.fix(
                    FixKind::Environment,
                    format!("point it at the toolkit in `{other}`"),
                    advice::set(site, variable, &other),
                )
            }
            None if home.contains("/nvidia/cu13") => {
                finding = finding.fix(
                    FixKind::Install,
                    "install nvcc beside it",
                    Some("pip install nvidia-cuda-nvcc".into()),
                )
            }
            None => {
                finding = finding.fix(
                    FixKind::Environment,
                    "no toolkit with nvcc was found: unset it, or install one and point it there",
                    advice::set(site, variable, ""),
                );
                finding.fixes.extend(install(site, "tool:nvcc"));
            }
        }
        sheet.report([error_if(!has_parts, placed(finding, variable))]);
    }
}

fn cuda_of(framework: &Framework) -> String {
    framework.minor.map_or(framework.major.to_string(), |minor| format!("{}.{minor}", framework.major))
}

fn other_cuda(site: &Site, framework: &Framework, toolkit: &Toolkit, all: &[Toolkit]) -> Option<Finding> {
    let fits = |toolkit: &Toolkit| {
        toolkit
            .version()
            .is_none_or(|own| own.0 == framework.major && framework.minor.is_none_or(|minor| minor == own.1))
    };
    let own = toolkit.version().filter(|_| !fits(toolkit))?;
    let (name, wanted, is_torch) = (framework.name, cuda_of(framework), framework.minor.is_some());
    let summary = format!("{name} is built for CUDA {wanted}, and the toolkit is CUDA {own}");
    let mut finding = placed(
        finding(
            Cause::CudaVersion,
            "framework-cuda",
            base_name(&framework.place).split(['_', '-']).next()?,
            summary,
        ),
        &site.spell(&framework.place),
    );
    finding = finding.because(match (is_torch, own.0 == framework.major) {
        (true, false) => "PyTorch itself runs, but refuses to build an extension with another major version.",
        (true, true) => "PyTorch builds extensions with it, after a warning. Most work.",
        (false, _) => "JAX itself runs on its own libraries, but code built with this toolkit needs others.",
    });
    let same_major = || {
        all.iter().find(|other| {
            own.0 != framework.major && other.version().is_some_and(|own| own.0 == framework.major)
        })
    };
    finding = match all.iter().find(|other| other.version().is_some() && fits(other)).or_else(same_major) {
        Some(other) => finding.fix(
            FixKind::Environment,
            format!("use the toolkit in `{}`", other.home),
            advice::set(site, "CUDA_HOME", &site.spell(&other.home)),
        ),
        None => finding.fix(
            FixKind::Version,
            format!("install CUDA {wanted}, and point `CUDA_HOME` at it"),
            Some(format!("conda install -c conda-forge cuda-version={wanted} cuda-nvcc")),
        ),
    };
    let command = (!is_torch).then(|| format!("pip install --upgrade 'jax[cuda{}]'", own.0));
    let finding =
        finding.fix(FixKind::Version, format!("or install the build of {name} for CUDA {own}"), command);
    Some(error_if(is_torch && own.0 != framework.major, finding))
}
