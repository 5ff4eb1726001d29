//! The Python on `PATH`, its headers, and the CUDA versions of its packages. No package is imported.

use super::Site;
use super::probe::Ran;
use super::version::number;
use super::which::Chain;
use crate::binary::Version;
use crate::machine::path;
use crate::text::base_name;

const QUESTION: &str = "import sys, sysconfig
print('%d.%d.%d' % sys.version_info[:3]); print(sysconfig.get_paths()['include'])
print('\\n'.join(p for p in sys.path if p))";

#[derive(Clone, Debug)]
pub(super) struct Python {
    pub(super) chain: Chain,
    pub(super) version: Option<Version>,
    /// Where its headers belong.
    pub(super) include: Option<String>,
    /// The folders that it imports from.
    pub(super) folders: Vec<String>,
    pub(super) asked: Option<Ran>,
}

/// An installed package that is built for one version of CUDA.
pub(super) struct Framework {
    pub(super) name: &'static str,
    pub(super) place: String,
    pub(super) major: u32,
    pub(super) minor: Option<u32>,
}

impl Python {
    pub(super) fn find(site: &Site) -> Option<Self> {
        let chain = ["python3", "python"].iter().find_map(|name| Chain::of(site, name, &[]))?;
        // A virtual environment is known by the link that Python is started through.
        let asked = chain.runnable().and_then(|program| site.ask(program, &["-c", QUESTION]));
        let mut python =
            Self { chain, version: None, include: None, folders: site.folders("PYTHONPATH"), asked };
        match python.asked.as_ref().filter(|ran| ran.is_success()) {
            Some(ran) => {
                let mut lines = ran.stdout.lines();
                python.version = lines.next().and_then(number);
                python.include = lines.next().map(|folder| site.locate(folder));
                python.folders.extend(lines.map(|folder| site.locate(folder)));
            }
            None => python.read_layout(site),
        }
        Some(python)
    }

    fn read_layout(&mut self, site: &Site) {
        let (name, prefix) = (base_name(&self.chain.real), path::parent(path::parent(&self.chain.real)));
        if name.contains('.') && !name.ends_with(".exe") {
            self.version = number(name);
            self.include = Some(path::join(prefix, &format!("include/{name}")));
        }
        let entry = self.chain.runnable().unwrap_or(&self.chain.first);
        for prefix in [path::parent(path::parent(entry)), path::parent(entry), prefix, "/usr/local"] {
            let libraries =
                site.entries(&path::join(prefix, "lib"), |own| own.starts_with(name) || own == "python3");
            for library in libraries.into_iter().chain([path::join(prefix, "Lib")]) {
                self.folders.extend(site.entries(&library, |own| own.ends_with("-packages")));
            }
        }
    }

    pub(super) fn frameworks(&self, site: &Site) -> Vec<Framework> {
        let torch = self.folders.iter().find_map(|folder| {
            Some((site.machine.read_text(&format!("{folder}/torch/version.py"))?, format!("{folder}/torch")))
        });
        let torch = torch.and_then(|(text, place)| {
            let Version(major, minor, _) =
                number(pattern!(r#"^cuda\b[^=\n]*= *['"]([\d.]+)"#).extract(&text)?)?;
            Some(Framework { name: "PyTorch", place, major, minor: Some(minor) })
        });
        let mut entries =
            self.folders.iter().flat_map(|folder| site.entries(folder, |name| name.starts_with("jax")));
        let jax = entries.find_map(|place| {
            let major = pattern!(r"^jax_cuda(\d\d)_p|^jaxlib-.*\+cuda(\d\d)")
                .extract(base_name(&place))?
                .parse()
                .ok()?;
            Some(Framework { name: "JAX", place, major, minor: None })
        });
        torch.into_iter().chain(jax).collect()
    }
}
