//! The driver's two halves, the library and the kernel module, and the GPUs.

use crate::binary::Version;
use crate::knowledge::fact;
use crate::machine::path;
use crate::text::base_name;
use crate::toolchain::Site;
use crate::toolchain::probe::Ran;
use crate::toolchain::version::{number, text_from};

/// The library that programs would load as the driver.
#[derive(Clone, Debug)]
pub(crate) struct Driver {
    pub(crate) file: String,
    pub(crate) is_on_library_path: bool,
    /// Such as `575.57.08`.
    pub(crate) version: Option<String>,
    /// The toolkit's stand-in for linking, which can do nothing.
    pub(crate) is_stub: bool,
    /// From NVIDIA's forward-compatibility package, which may be newer than the kernel module.
    pub(crate) is_compat: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Gpus {
    /// Each one's name and, where `nvidia-smi` tells it, the number in its `sm_NN`.
    pub(crate) cards: Vec<(String, Option<u32>)>,
    pub(crate) driver_version: Option<String>,
    pub(crate) asked: Option<Ran>,
}

impl Driver {
    pub(crate) fn find(site: &Site) -> Option<Self> {
        let on_windows =
            Some(site.locate("C:/Windows/System32/nvcuda.dll")).filter(|file| site.machine.exists(file));
        let (file, is_on_library_path) =
            site.library("libcuda.so.1").or(on_windows.map(|file| (file, false)))?;
        Self::at(site, file, is_on_library_path)
    }

    pub(crate) fn at(site: &Site, file: String, is_on_library_path: bool) -> Option<Self> {
        let real = site.real(&file)?;
        let in_name = |name: &str| pattern!(r"\.so\.(\d{3}\.[\d.]*\d)").extract(name).map(str::to_owned);
        let version =
            in_name(base_name(&real)).or_else(|| in_name(&text_from(site, &real, "libnvidia-pkcs11.so.")?));
        let needs_nothing = || site.image(&real).is_some_and(|image| image.needs.is_empty());
        Some(Self {
            is_stub: version.is_none() && (base_name(path::parent(&real)) == "stubs" || needs_nothing()),
            is_compat: real.contains("compat/"),
            file,
            is_on_library_path,
            version,
        })
    }

    /// The newest CUDA that came with a driver of this branch or an older one, unless it is past the table's end.
    pub(crate) fn level(version: Version) -> Option<Version> {
        let releases = (7..20).flat_map(|major| (0..10).map(move |minor| Version(major, minor, 0)));
        let known: Vec<_> = releases.filter_map(|cuda| Some((cuda, Self::branch_for(cuda)?))).collect();
        known.last().filter(|(_, newest)| version.0 < newest + 5)?;
        known.into_iter().rfind(|(_, branch)| *branch <= version.0).map(|(cuda, _)| cuda)
    }

    /// The branch that came with a toolkit.
    pub(crate) fn branch_for(cuda: Version) -> Option<u32> {
        fact("shipped_driver", &cuda.to_string())?.parse().ok()
    }
}

/// The version of the loaded kernel module.
pub(crate) fn kernel_module(site: &Site) -> Option<String> {
    let text = site.machine.read_text("/proc/driver/nvidia/version")?;
    pattern!(r"^NVRM version:.*? (\d{3}\.[\d.]+)").extract(&text).map(Into::into)
}

impl Gpus {
    pub(crate) fn find(site: &Site) -> Self {
        let question = ["--query-gpu=name,compute_cap,driver_version", "--format=csv,noheader"];
        let mut gpus = Self {
            asked: site.find("nvidia-smi").and_then(|smi| site.ask(&smi, &question)),
            ..Self::default()
        };
        for line in gpus.asked.iter().filter(|ran| ran.is_success()).flat_map(|ran| ran.stdout.lines()) {
            if let [name, capability, driver] = line.split(',').map(str::trim).collect::<Vec<_>>()[..]
                && number(driver).is_some()
            {
                let architecture = capability.replace('.', "").parse().ok();
                gpus.cards.push((name.into(), architecture));
                gpus.driver_version = Some(driver.into());
            }
        }
        if gpus.cards.is_empty() {
            let folders = site.within("/proc/driver/nvidia/gpus");
            let texts =
                folders.iter().filter_map(|folder| site.machine.read_text(&format!("{folder}/information")));
            gpus.cards = texts
                .filter_map(|text| Some((pattern!(r"^Model:\s*(.+)").extract(&text)?.into(), None)))
                .collect();
        }
        gpus
    }
}
