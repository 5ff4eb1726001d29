//! Where the Python of a build keeps its packages. This is read from the disk; no Python is run.

use super::inquiry::Inquiry;
use super::invocation;
use crate::machine::path;
use crate::text::{base_name, starts_with_any};

fn is_python(program: &str) -> bool {
    starts_with_any(base_name(program), &["python", "pip", "pypy"])
}

/// The `site-packages` folders, those named by the command first.
pub(super) fn folders(site: &Inquiry) -> Vec<String> {
    let words = site.steps.words();
    let option = |name: &str| {
        let values: Vec<&str> = invocation::values(&words, name).collect();
        values.into_iter().map(|value| site.locate(value.trim_start_matches('='))).collect::<Vec<_>>()
    };
    let above_bin = |program: &str| {
        let folder = path::parent(program);
        if ["bin", "Scripts"].contains(&base_name(folder)) { path::parent(folder) } else { folder }.to_owned()
    };

    // In `uv pip`, `pip` is no program.
    let is_uv = words.iter().any(|word| base_name(word) == "uv");
    let typed =
        words.iter().filter(|word| is_python(word) && !is_uv).filter_map(|program| site.find(program));
    // A shim leads nowhere, but the process that it starts has the real program's name.
    let seen = site.scene.sightings().into_iter().flat_map(|seen| &seen.programs);
    let seen = seen.filter(|program| {
        is_python(program) && program.starts_with('/') && !site.is_temporary(program)
            || is_python(program) && site.machine.exists(program)
    });
    let mut homes: Vec<String> = [
        option("--prefix"),
        option("--python").iter().flat_map(|python| [python.clone(), above_bin(python)]).collect(),
    ]
    .concat();
    homes.extend(typed.map(|program| above_bin(&program)));
    homes.extend(["UV_PROJECT_ENVIRONMENT", "VIRTUAL_ENV"].iter().flat_map(|name| site.folders(name)));
    homes.extend(is_uv.then(|| site.locate(".venv")));
    homes.extend(seen.map(|program| above_bin(&site.locate(program))));
    homes.extend(site.folders("CONDA_PREFIX"));
    homes
        .extend(site.find("python3").map(|program| above_bin(&super::toolbox::real_program(site, &program))));

    let of_home = |home: &str| {
        let versions = site.within(&path::join(home, "lib")).into_iter().filter(|folder| is_python(folder));
        let folders = versions.chain([path::join(home, "Lib")]);
        let folders = folders
            .flat_map(|folder| ["site-packages", "dist-packages"].map(|name| path::join(&folder, name)));
        folders.filter(|folder| site.is_folder(folder)).map(|folder| site.tidy(&folder)).collect::<Vec<_>>()
    };
    let mut folders = option("--target");
    if let Some(home) = homes.iter().find(|home| !of_home(home).is_empty()) {
        folders.extend(of_home(home));
        if !site.machine.exists(&path::join(home, "pyvenv.cfg")) {
            folders
                .extend(site.var("HOME").into_iter().flat_map(|home| of_home(&path::join(home, ".local"))));
            folders.extend(of_home("/usr/local").into_iter().filter(|_| home == "/usr"));
        }
    }
    folders
}
