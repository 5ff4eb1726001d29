//! Finds CUDA toolkits in NVIDIA's, conda's, PyPI's and Debian's layouts, and reads their versions.

use crate::binary::Version;
use crate::machine::path;
use crate::text::base_name;
use crate::toolchain::Site;
use crate::toolchain::version::{Banner, number};
use crate::toolchain::which::Chain;

pub(crate) const HOME_VARIABLES: &[&str] = &["CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CUDAToolkit_ROOT"];

#[derive(Clone, Debug)]
pub(crate) struct Toolkit {
    pub(crate) home: String,
    /// A variable's name, or `None` for a usual place.
    pub(crate) found_by: Option<&'static str>,
    /// A build would use it: a variable names it, its nvcc is first on `PATH`, or there is no other.
    pub(crate) is_in_use: bool,
    pub(crate) layout: &'static str,
    pub(crate) nvcc: Option<String>,
    pub(crate) banner: Banner,
    /// The folder of `cuda_runtime_api.h`.
    pub(crate) include: Option<String>,
    /// `cuda.h` and `cuda_runtime_api.h`, each with the version that it states.
    pub(crate) headers: Vec<(String, Version)>,
    /// The folder of the runtime library.
    pub(crate) lib: Option<String>,
    pub(crate) runtime: Option<Runtime>,
}

#[derive(Clone, Debug)]
pub(crate) struct Runtime {
    pub(crate) file: String,
    pub(crate) major: u32,
    /// Where the file's name has it.
    pub(crate) minor: Option<u32>,
}

impl Toolkit {
    /// Those in use come first. `python` are the folders that Python imports from.
    pub(crate) fn all(site: &Site, python: &[String]) -> Vec<Self> {
        let of_nvcc = |nvcc: &str, found_by| {
            Some((home_of(&Chain::of(site, nvcc, &[])?), site.find(nvcc), Some(found_by)))
        };
        let named =
            HOME_VARIABLES.iter().filter_map(|name| Some((site.locate(site.var(name)?), None, Some(*name))));
        let on_path = site.copies("nvcc", &site.folders("PATH"));
        let compiler = site
            .var("CUDACXX")
            .and_then(|value| site.find(value).or_else(|| site.find(value.split(' ').next()?)));

        let mut places: Vec<_> =
            compiler.and_then(|nvcc| of_nvcc(&nvcc, "CUDACXX")).into_iter().chain(named).collect();
        places.extend(on_path.first().and_then(|nvcc| of_nvcc(nvcc, "PATH")));
        let chosen = places.len();
        places.extend(on_path.iter().skip(1).filter_map(|nvcc| of_nvcc(nvcc, "PATH")));
        places.extend(usual_homes(site, python).into_iter().map(|home| (home, None, None)));

        let (mut toolkits, mut seen) = (Vec::<Self>::new(), Vec::new());
        for (index, (home, nvcc, found_by)) in places.into_iter().enumerate() {
            let own = site.find(&path::join(&home, "bin/nvcc"));
            let identity = site.real(own.as_ref().unwrap_or(&home));
            let nvcc = nvcc.or(own);
            if seen.contains(&identity) || nvcc.is_none() && found_by.is_none() {
                continue;
            }
            seen.push(identity);
            let is_in_use = index < chosen || toolkits.is_empty() && chosen == 0;
            let toolkit = Self::read(site, home, nvcc, found_by, is_in_use);
            if toolkit.nvcc.is_some() || toolkit.version().is_some() {
                toolkits.push(toolkit);
            }
        }
        toolkits
    }

    fn read(
        site: &Site,
        home: String,
        nvcc: Option<String>,
        found_by: Option<&'static str>,
        is_in_use: bool,
    ) -> Self {
        let mut bases = site.within(&path::join(&home, "targets"));
        bases.sort_by_key(|target| !target.contains(std::env::consts::ARCH));
        bases.insert(0, home.clone());
        bases.push(path::join(&home, "Library"));
        let under = |names: &[&str]| -> Vec<String> {
            bases.iter().flat_map(|base| names.iter().map(|name| path::join(base, name))).collect()
        };
        let has_header = |folder: &String| {
            ["cuda_runtime_api.h", "cuda.h"].iter().any(|name| site.machine.exists(&path::join(folder, name)))
        };
        let include = under(&["include"]).into_iter().find(has_header);
        let folders = under(&["lib64", "lib", "lib/x64", "lib/x86_64-linux-gnu", "lib/aarch64-linux-gnu"]);
        let lib = folders
            .into_iter()
            .find(|folder| !site.entries(folder, |name| name.contains("cudart")).is_empty());
        let layout = match home.as_str() {
            _ if site.conda_prefix(&path::join(&home, "bin")).is_some() && !home.contains("/nvidia/") => {
                "conda"
            }
            _ if base_name(path::parent(&home)) == "nvidia" => "PyPI",
            "/usr" => "distribution",
            _ => "NVIDIA",
        };
        Self {
            banner: nvcc.as_ref().map(|nvcc| Banner::of(site, nvcc)).unwrap_or_default(),
            runtime: lib
                .iter()
                .chain(&under(&["bin", "bin/x64"]))
                .find_map(|folder| runtime_in(site, folder)),
            headers: include.as_ref().map(|folder| headers_in(site, folder)).unwrap_or_default(),
            home,
            found_by,
            is_in_use,
            layout,
            nvcc,
            include,
            lib,
        }
    }

    /// That of its nvcc or, failing that, of its headers or runtime.
    pub(crate) fn version(&self) -> Option<Version> {
        let of_runtime =
            self.runtime.as_ref().map(|runtime| Version(runtime.major, runtime.minor.unwrap_or(0), 0));
        self.banner.number().or(self.headers.first().map(|(_, version)| *version)).or(of_runtime)
    }

    /// The newest major version of `GNU`, `clang` or `Microsoft` that its nvcc accepts; for the last, of `_MSC_VER`.
    pub(crate) fn newest_host(&self, site: &Site, maker: &str) -> Option<u32> {
        let text = site.machine.read_text(&path::join(self.include.as_ref()?, "crt/host_config.h"))?;
        let before = &text[..text.find(&format!("#error -- unsupported {maker} "))?];
        let condition = before.lines().rfind(|line| line.starts_with("#if"))?;
        let bound = pattern!(r"(?:__GNUC__|__clang_major__|_MSC_VER) *>(?<equal>=?) *(?<number>\d+)")
            .captures(condition)?;
        bound.name("number")?.parse::<u32>().ok()?.checked_sub(u32::from(bound.name("equal") == Some("=")))
    }

    /// The numbers of the GPU architectures that its nvcc compiles for.
    pub(crate) fn architectures(&self, site: &Site) -> Option<Vec<u32>> {
        self.banner.line.as_ref()?;
        let ran = site.ask(self.nvcc.as_ref()?, &["--list-gpu-arch"]).filter(|ran| ran.is_success())?;
        let mut all: Vec<u32> =
            pattern!(r"^compute_(\d+)").extract_all(&ran.stdout).flat_map(str::parse).collect();
        all.sort_unstable();
        Some(all).filter(|all| !all.is_empty())
    }
}

fn home_of(nvcc: &Chain) -> String {
    // Debian keeps nvcc apart, and the rest among the system's files.
    if nvcc.real.contains("/nvidia-cuda-toolkit/") { "/usr" } else { path::parent(path::parent(&nvcc.real)) }
        .into()
}

fn usual_homes(site: &Site, python: &[String]) -> Vec<String> {
    let mut homes: Vec<String> =
        site.var("CONDA_PREFIX").map(|prefix| site.locate(prefix)).into_iter().collect();
    for folder in ["/usr/local", "/opt", "/usr/lib"] {
        homes.extend(site.entries(folder, |name| name.starts_with("cuda")));
    }
    let windows = site.locate("C:/Program Files/NVIDIA GPU Computing Toolkit/CUDA");
    homes.extend(site.within(&windows).into_iter().rev());
    homes.extend(
        python
            .iter()
            .flat_map(|folder| site.entries(&format!("{folder}/nvidia"), |name| name.starts_with("cu"))),
    );
    homes
}

/// CUDA's two main headers in a folder, each with the version that it states: 12090 is 12.9.
pub(crate) fn headers_in(site: &Site, folder: &str) -> Vec<(String, Version)> {
    let read = |name| {
        let file = path::join(folder, name);
        let text = site.machine.read_text(&file)?;
        let value: u32 = pattern!(r"^#define\s+CUDA(?:RT)?_VERSION\s+(\d+)").extract(&text)?.parse().ok()?;
        Some((file, Version(value / 1000, value % 1000 / 10, 0)))
    };
    ["cuda.h", "cuda_runtime_api.h"].into_iter().filter_map(read).collect()
}

/// The newest runtime library in a folder, or the one that the linker would take.
pub(crate) fn runtime_in(site: &Site, folder: &str) -> Option<Runtime> {
    let read = |file: String| {
        let real = site.real(&file)?;
        let digits =
            pattern!(r"^libcudart\.(?:so\.)?(\d[\d.]*\d)|^cudart64_(\d\d)").extract(base_name(&real))?;
        let Version(major, minor, _) = number(digits)?;
        // All of CUDA 11 has the soname `libcudart.so.11.0`.
        Some(Runtime { file, major, minor: (digits.matches('.').count() > 1).then_some(minor) })
    };
    let all = site.entries(folder, |name| name.contains("cudart")).into_iter().filter_map(read);
    all.max_by_key(|runtime| (runtime.file.ends_with(".so"), runtime.major, runtime.minor))
}
