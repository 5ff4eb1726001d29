//! Builds and runs a tiny CUDA program, and holds nvcc against the GPUs that are present or asked for.

use super::advice::{self, finding, placed};
use super::{Patient, Sheet, failure, host_compiler, toolkits};
use crate::finding::{Cause, Finding, FixKind, Severity};
use crate::knowledge::fact;
use crate::toolchain::cuda::{Gpus, Toolkit};
use crate::toolchain::probe::Ran;
use crate::toolchain::{Site, flags};

const SOURCE: &str = r#"#include <cstdio>
__global__ void kernel() {}
int main() {
  int count = 0;
  cudaError_t error = cudaGetDeviceCount(&count);
  if (error == cudaSuccess) { kernel<<<1, 1>>>(); error = cudaGetLastError(); }
  if (error == cudaSuccess) error = cudaDeviceSynchronize();
  std::printf("CUDA error %d: %s\n", (int)error, cudaGetErrorString(error));
  return 0;
}
"#;
const ARCHITECTURE_VARIABLES: [&str; 2] = ["CUDAARCHS", "TORCH_CUDA_ARCH_LIST"];
/// nvcc runs a dozen programs where a C compiler runs three.
const SLOWER: u32 = 3;

/// What the probe's runtime says of the driver and the GPU.
pub(super) struct Answer {
    pub(super) code: u32,
    pub(super) ran: Ran,
}

/// The build and, if that succeeded, the run.
pub(super) fn probe(site: &Site, nvcc: &str, extra: &[String]) -> Option<(Ran, Option<Ran>)> {
    let mut scratch = site.scratch()?;
    scratch.write("probe.cu", SOURCE)?;
    scratch.limit *= SLOWER;
    let mut arguments = flags::arguments(site, &flags::of(site, &["CUDAFLAGS"]));
    arguments.extend(extra.iter().cloned().chain(["probe.cu", "-o", "probe.exe"].map(Into::into)));
    let built = scratch.run(nvcc, &arguments);
    let ran = (built.is_success() && scratch.path("probe.exe").exists())
        .then(|| scratch.run("./probe.exe", &[""; 0]));
    Some((built, ran))
}

pub(super) fn check(patient: &Patient, sheet: &mut Sheet, toolkit: &Toolkit, gpus: &Gpus) -> Option<Answer> {
    let (site, nvcc) = (patient.site, toolkit.nvcc.as_ref()?);
    let shown = site.spell(nvcc);
    let trouble = toolkit.banner.asked.as_ref().and_then(|ran| advice::misbehaviour(&shown, ran));
    let known = toolkit.architectures(site).filter(|_| trouble.is_none());
    let hosts = host_compiler::Hosts::find(patient);

    let mut extra = hosts.arguments();
    let present = gpus
        .cards
        .iter()
        .filter_map(|(_, number)| *number)
        .find(|own| known.as_ref().is_some_and(|known| known.contains(own)));
    let has_own = ["CUDAFLAGS", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"]
        .iter()
        .any(|name| site.var(name).is_some_and(|flags| flags.contains("arch")));
    extra.extend(present.filter(|_| !has_own).map(|number| format!("-arch=sm_{number}")));
    let outcome = trouble.is_none().then(|| probe(site, nvcc, &extra)).flatten();
    let failed = outcome.as_ref().map(|(built, _)| built).filter(|built| !built.is_success());
    let ran = outcome.as_ref().and_then(|(_, ran)| ran.clone());
    let answer = ran.clone().and_then(|ran| {
        Some(Answer { code: pattern!(r"CUDA error (\d+)").extract(&ran.stdout)?.parse().ok()?, ran })
    });
    let reached = outcome.as_ref().map(|_| match &answer {
        Some(Answer { code: 0, .. }) => "compiles, links and runs a kernel",
        _ if failed.is_some() => "fails to build",
        _ => "compiles and links; no kernel ran",
    });
    sheet
        .fact("nvcc", toolkit.banner.line.as_deref().unwrap_or("version unknown"))
        .with("path", Some(&shown))
        .with("version", toolkit.banner.number())
        .with("probe", reached);

    let unfit = hosts.unfit(patient, toolkit, outcome.as_ref().map(|(built, _)| built.is_success()));
    let is_explained = unfit.as_ref().is_some_and(|finding| {
        finding.cause == Cause::MissingTool || failed.is_some_and(|ran| ran.text.contains("unsupported"))
    });
    sheet.report(trouble.into_iter().chain(unfit));
    if let Some(failed) = failed.filter(|_| !is_explained) {
        let read = || failure::read(patient, &shown, failed, "nvcc cannot build a tiny CUDA program");
        let mixed = || {
            toolkits::mixed_parts(site, toolkit)
                .map(|finding| Finding { severity: Severity::Error, ..finding })
        };
        sheet.report([advice::misbehaviour(&shown, failed).or_else(mixed).unwrap_or_else(read)]);
    }
    if let Some(ran) = ran.filter(|_| answer.is_none()) {
        let read = || failure::read(patient, &shown, &ran, "a tiny CUDA program does not run");
        sheet.report((ran.ending.is_ok() && !ran.is_success()).then(|| read().warning()));
    }
    sheet.report(
        wanted(site, gpus)
            .into_iter()
            .filter_map(|(number, source)| unknown_architecture(toolkit, known.as_deref(), number, &source)),
    );
    answer
}

/// The architectures that are present or asked for, each with the GPU's or the variable's name.
fn wanted(site: &Site, gpus: &Gpus) -> Vec<(u32, String)> {
    let mut wanted: Vec<_> =
        gpus.cards.iter().filter_map(|(name, number)| Some(((*number)?, name.clone()))).collect();
    for variable in ARCHITECTURE_VARIABLES {
        let list = site.var(variable).unwrap_or_default().replace('.', "");
        wanted.extend(
            pattern!(r"(\d+)")
                .extract_all(&list)
                .filter_map(|number| Some((number.parse().ok()?, variable.into()))),
        );
    }
    wanted
}

fn unknown_architecture(
    toolkit: &Toolkit,
    known: Option<&[u32]>,
    number: u32,
    source: &str,
) -> Option<Finding> {
    let known = known.filter(|known| !known.contains(&number))?;
    let (version, key) = (toolkit.version()?, number.to_string());
    let is_variable = ARCHITECTURE_VARIABLES.contains(&source);
    let summary = format!(
        "nvcc {version} cannot compile for `sm_{number}`, which {source} {}",
        if is_variable { "asks for" } else { "has" }
    );
    let remedy = match (fact("last_cuda", &key), fact("first_cuda", &key)) {
        (Some(last), _) if number < known[0] => format!("use CUDA {last} or older"),
        (_, Some(first)) => format!("use CUDA {first} or newer"),
        _ => "use a toolkit that knows it".into(),
    };
    let names: Vec<String> = known.iter().map(u32::to_string).collect();
    let finding = finding(Cause::GpuArch, "nvcc-lacks-architecture", &format!("sm_{number}"), summary)
        .notes([format!("it knows {}", names.join(", "))])
        .fix(FixKind::Version, remedy, None);
    let finding = if is_variable {
        finding.fix(FixKind::Environment, format!("or take it out of `{source}`"), None)
    } else {
        finding
    };
    // A GPU also runs the code for an earlier one of its generation.
    let has_stand_in = !is_variable && known.iter().any(|own| own / 10 == number / 10 && *own < number);
    Some(advice::error_if(!has_stand_in, placed(finding, source)))
}
