//! The GPU driver against the runtimes that would use it, and against its own kernel module.

use super::advice::{self, error_if, finding};
use super::nvcc::Answer;
use super::{Patient, Sheet, failure};
use crate::binary::Version;
use crate::finding::{Cause, Finding, FixKind, Severity};
use crate::knowledge::fact;
use crate::machine::path;
use crate::toolchain::Site;
use crate::toolchain::cuda::{Driver, Gpus, kernel_module};
use crate::toolchain::version::number;

/// The runtime's codes for no driver or an old one, and for no device.
const INSUFFICIENT_DRIVER: u32 = 35;
const NO_DEVICE: u32 = 100;
const UNSUPPORTED_PTX: u32 = 222;

/// Something that will ask the driver for a version of CUDA.
pub(crate) struct Demand {
    pub(crate) place: String,
    pub(crate) cuda: Version,
    /// It makes new code, where a library only runs what it brings.
    pub(crate) is_toolkit: bool,
}

pub(super) fn check(
    patient: &Patient,
    sheet: &mut Sheet,
    gpus: &Gpus,
    demands: &[Demand],
    answer: Option<Answer>,
) {
    let site = patient.site;
    let (driver, kernel) = (Driver::find(site), kernel_module(site).or(gpus.driver_version.clone()));
    let is_stub = driver.as_ref().is_some_and(|driver| driver.is_stub);
    let version =
        driver.as_ref().and_then(|driver| driver.version.as_ref()).or(kernel.as_ref()).filter(|_| !is_stub);
    let start = sheet.findings.len();

    if driver.is_some() || version.is_some() {
        let level = version.and_then(|version| Driver::level(number(version)?));
        let summary = match (version, level) {
            _ if is_stub => "the link-time stub".into(),
            (Some(version), Some(level)) => format!("{version}, for CUDA {level}"),
            (version, _) => version.cloned().unwrap_or("version unknown".into()),
        };
        sheet
            .fact("cuda driver", summary)
            .with("path", driver.as_ref().map(|driver| site.spell(&driver.file)))
            .with("version", version);
    } else if !demands.is_empty() {
        sheet.absent("cuda driver", "not found; CUDA programs can be built here, and not run");
    }
    sheet.report(driver.as_ref().filter(|_| is_stub).map(|stub| stub_loaded(site, stub)));
    if let Some(version) = version {
        let mut findings: Vec<Finding> =
            demands.iter().filter_map(|demand| too_old(version, driver.as_ref(), demand)).collect();
        findings.sort_by_key(|finding| finding.severity);
        sheet.report(findings.into_iter().next());
    }
    if !is_stub {
        stub_folder(site, sheet);
    }
    if let Some(kernel) = &kernel {
        sheet.fact("kernel module", kernel).with("version", Some(kernel));
        sheet.report(driver.as_ref().and_then(|driver| out_of_step(site, driver, kernel)));
    }

    let cards = gpus
        .cards
        .iter()
        .map(|(name, number)| number.map_or(name.clone(), |number| format!("{name} (sm_{number})")));
    match cards.collect::<Vec<_>>().join(", ") {
        cards if !cards.is_empty() => {
            sheet.fact("gpu", cards);
        }
        _ if driver.is_some() || gpus.asked.is_some() || !demands.is_empty() => {
            sheet.absent("gpu", "none found")
        }
        _ => {}
    }
    if sheet.findings[start..]
        .iter()
        .all(|finding| finding.severity != Severity::Error || finding.cause != Cause::GpuDriver)
    {
        let has_driver = driver.is_some() || !gpus.cards.is_empty();
        let refusal = answer.filter(|answer| {
            ![0, NO_DEVICE].contains(&answer.code) && (answer.code != INSUFFICIENT_DRIVER || has_driver)
        });
        sheet.report(
            refusal
                .map(|answer| refused(patient, &answer, driver.is_some()))
                .or_else(|| no_answer(patient, gpus)),
        );
    }
}

fn refused(patient: &Patient, answer: &Answer, has_library: bool) -> Finding {
    if !has_library && answer.code == INSUFFICIENT_DRIVER {
        return finding(Cause::GpuDriver, "no-driver-library", "libcuda.so.1", "there is a GPU, but the loader finds no `libcuda.so.1`".into())
 .because("CUDA programs can be built here, and fail with error 35 when they run.")
 .fix(FixKind::Install, "install the driver's libraries; in a container, start it with `--gpus all` and the `compute` capability", None)
 .warning();
    }
    let finding = failure::read(patient, "nvcc", &answer.ran, "a tiny CUDA program cannot use the GPU");
    error_if(
        [Cause::GpuDriver, Cause::GpuArch].contains(&finding.cause) && answer.code != UNSUPPORTED_PTX,
        finding,
    )
}

fn no_answer(patient: &Patient, gpus: &Gpus) -> Option<Finding> {
    let ran = gpus.asked.as_ref()?;
    let finding = match advice::misbehaviour("nvidia-smi", ran) {
        Some(finding) => finding.warning(),
        None if !ran.is_success()
            && crate::text::contains_any(&ran.text, &["Failed to initialize NVML", "has failed"]) =>
        {
            let finding = failure::read(patient, "nvidia-smi", ran, "`nvidia-smi` cannot reach the driver");
            error_if(ran.text.contains("mismatch"), Finding { cause: Cause::GpuDriver, ..finding })
        }
        None => return None,
    };
    Some(finding)
}

fn stub_loaded(site: &Site, stub: &Driver) -> Finding {
    let folder = path::parent(&stub.file);
    let finding = finding(Cause::GpuDriver, "cuda-stub-as-driver", &stub.file, "programs would load CUDA's link-time stub as the driver".into())
        .because("The stub has the driver's name and no code, so every CUDA call fails with error 34, `CUDA driver is a stub library`.");
    if stub.is_on_library_path {
        let summary =
            format!("take `{folder}` out of `LD_LIBRARY_PATH`; stubs belong only in `-L` or `LIBRARY_PATH`");
        finding.fix(FixKind::Environment, summary, advice::remove_folder(site, "LD_LIBRARY_PATH", folder))
    } else {
        finding.fix(
            FixKind::Other,
            format!("remove `{}`, or its folder from `/etc/ld.so.conf.d`, and run", stub.file),
            Some("sudo ldconfig".into()),
        )
    }
}

/// A folder of stubs that has only the unversioned name, which the runtime does not ask for.
fn stub_folder(site: &Site, sheet: &mut Sheet) {
    let first = site
        .folders("LD_LIBRARY_PATH")
        .into_iter()
        .find_map(|folder| Driver::at(site, path::join(&folder, "libcuda.so"), true));
    let Some(stub) = first.filter(|driver| driver.is_stub) else { return };
    let folder = path::parent(&stub.file);
    sheet.fact("cuda stubs", "on LD_LIBRARY_PATH").with("path", Some(folder));
    let finding = finding(Cause::GpuDriver, "cuda-stubs-on-library-path", &stub.file, "CUDA's link-time stub is on `LD_LIBRARY_PATH`".into())
        .because("A program that opens `libcuda.so` by that name gets the stub in place of the driver, and fails with error 34.")
        .fix(FixKind::Environment, format!("take `{folder}` out of `LD_LIBRARY_PATH`"), advice::remove_folder(site, "LD_LIBRARY_PATH", folder));
    sheet.report([finding.warning()]);
}

pub(crate) fn too_old(version: &str, driver: Option<&Driver>, demand: &Demand) -> Option<Finding> {
    let (own, Demand { place, cuda, is_toolkit }) = (number(version)?, demand);
    let shipped = Driver::branch_for(*cuda).map(|branch| branch.to_string());
    let least = fact("least_driver", &cuda.0.to_string()).or(shipped.as_deref())?;
    let level = Driver::level(own);
    let is_too_old = own < number(least)?;
    let wanted = if *is_toolkit { cuda.to_string() } else { cuda.0.to_string() };
    let (summary, reason, needed) = if is_too_old {
        let reason = "Programs build, and then fail with error 35, `CUDA driver version is insufficient for CUDA runtime version`.";
        (
            format!(
                "driver {version} is too old for the CUDA {wanted} runtime, which needs {least} or newer"
            ),
            reason,
            least.to_owned(),
        )
    } else {
        let level = level.filter(|level| level < cuda)?;
        let reason = "Machine code runs, but PTX from the newer toolkit (error 222) and its newer calls (error 36) do not.";
        (
            format!("driver {version} is for CUDA {level}, and the toolkit is CUDA {wanted}"),
            reason,
            shipped.clone().unwrap_or(format!("that of CUDA {wanted}")),
        )
    };
    let file = driver.map_or("libcuda.so.1", |driver| &driver.file);
    let mut finding = finding(Cause::GpuDriver, "driver-too-old", file, summary)
        .because(reason)
        .notes([format!("the runtime is that of `{place}`")])
        .fix(FixKind::Version, format!("update the NVIDIA driver to {needed} or newer"), None);
    if let Some(level) = level {
        finding = finding.fix(
            FixKind::Version,
            format!("or use CUDA {level} or older, and packages built for it"),
            None,
        );
    }
    if driver.is_some_and(|driver| driver.is_compat) {
        finding.evidence.push("this driver library is a forward-compatibility copy, so a newer `cuda-compat` package updates it".into());
    }
    Some(error_if(is_too_old, finding))
}

fn out_of_step(site: &Site, driver: &Driver, kernel: &str) -> Option<Finding> {
    let version = driver.version.as_ref().filter(|version| number(version) != number(kernel))?;
    if driver.is_compat && number(version) > number(kernel) {
        return None;
    }
    let summary = format!("the driver library is {version}, and the loaded kernel module {kernel}");
    let finding = finding(Cause::GpuDriver, "driver-out-of-step", &driver.file, summary)
        .because("The two must be of one release, or CUDA calls fail with error 803.");
    let folder = path::parent(&driver.file);
    Some(match driver.is_on_library_path {
        true => finding.fix(
            FixKind::Environment,
            format!("take `{folder}` out of `LD_LIBRARY_PATH`"),
            advice::remove_folder(site, "LD_LIBRARY_PATH", folder),
        ),
        false => finding.fix(
            FixKind::Other,
            "if the driver was just updated, restart to load its module; otherwise install it again",
            Some("sudo reboot".into()),
        ),
    })
}
