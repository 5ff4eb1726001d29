//! A failure of NVIDIA's driver, tested against the driver, the GPU and the runtime that the program loads.

use super::case::Case;
use super::load;
use super::sort::{self, Sort};
use crate::binary::Version;
use crate::finding::{Cause, Finding, FixKind, Severity};
use crate::toolchain::cuda::{Driver, Gpus, kernel_module};
use crate::toolchain::doctor::driver::{Demand, too_old};

/// The CUDA runtime in the closure of the program that failed: its file and major version.
fn runtime(case: &Case) -> Option<(String, Version)> {
    load::suspects(case).iter().take(8).find_map(|file| {
        let checked = load::judge(case.site, file)?.files?.into_iter().next()?;
        let library =
            checked.libraries.into_iter().find(|library| library.name.starts_with("libcudart.so."))?;
        let major = pattern!(r"\.so\.(\d+)").extract(&library.name)?.parse().ok()?;
        Some((library.path?, Version(major, 0, 0)))
    })
}

pub(super) fn check_driver(case: &Case) -> Option<Finding> {
    let site = case.site;
    if !["cuda", "nvidia", "torch", "triton"].contains(&sort::family(case.finding)) {
        return None;
    }
    let Some(driver) = Driver::find(site) else {
        // The stub that a program met must have come by a way that we cannot see.
        let module = kernel_module(site).map(|version| {
            format!("the kernel module {version} is loaded, so only the libraries are missing")
        });
        let finding = case
            .proved(Cause::GpuDriver, "this machine has no NVIDIA driver".into())
            .because("CUDA's runtime says that the driver is too old when there is none at all.")
            .notes(["the loader finds no `libcuda.so.1`".into()].into_iter().chain(module))
            .fix(FixKind::Install, "install the NVIDIA driver, or run the program on a machine with a GPU; start a container with `--gpus all`", None);
        return (!case.is(Sort::StubDriver))
            .then_some(Finding { wont_help: vec!["another version of the CUDA toolkit".into()], ..finding });
    };
    let version = driver.version.as_ref()?;
    let seen = format!("the driver is `{}`, version {version}", site.show(&driver.file));
    if case.is(Sort::DriverInsufficient) {
        let (place, cuda) = runtime(case)?;
        let demand = Demand { place, cuda, is_toolkit: false };
        let misfit =
            too_old(version, Some(&driver), &demand).filter(|misfit| misfit.severity == Severity::Error);
        return Some(misfit.map_or_else(|| case.open(seen), |misfit| load::adopt(case, misfit)));
    }
    if !case.is(Sort::NoDevice) {
        return None;
    }
    let hidden =
        site.env.get("CUDA_VISIBLE_DEVICES").filter(|list| ["", "-1", "none"].contains(&list.as_str()));
    let has_card = !Gpus::find(site).cards.is_empty()
        || site.machine.exists("/dev/nvidia0")
        || site.machine.exists("/dev/dxg");
    match hidden {
        _ if !has_card => Some(
            case.proved(Cause::GpuDriver, "the driver's library is here, but this machine shows no GPU".into())
                .notes([seen, "there is no `/dev/nvidia0`, and neither the kernel module nor `nvidia-smi` lists a GPU".into()])
                .fix(FixKind::Environment, "run it on a machine with a GPU and the driver's kernel module; start a container with `--gpus all`", None),
        ),
        Some(list) => Some(
            case.proved(Cause::GpuDriver, format!("`CUDA_VISIBLE_DEVICES` is `{list}`, which hides every GPU"))
                .fix(FixKind::Environment, "unset it", Some("unset CUDA_VISIBLE_DEVICES".into())),
        ),
        None => None,
    }
}
