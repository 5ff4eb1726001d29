//! Links, shims, shadowed copies and the compiler's own choice.

use crate::clinic::{Clinic, assert_has, steps, the};

const PATH: &str = "export PATH=$PWD/first:$PWD/second:$PATH";

#[test]
fn links_lead_to_the_program_whose_version_is_asked_and_later_copies_are_listed() {
    let clinic = Clinic::new();
    clinic.link("first/tool", "../etc/alternatives/tool");
    clinic.link("etc/alternatives/tool", &clinic.path("real/tool-2"));
    clinic.script("real/tool-2", "echo tool 2.1");
    clinic.script("second/tool", "echo tool 1.4");
    clinic.link("again", "second");
    let report = clinic.json(&format!("{PATH}:$PWD/again"), "which tool").report;
    assert_eq!(steps(&report["chain"]), ["symlink tool", "symlink tool", "script tool-2"]);
    assert_eq!(
        (&report["real_path"], &report["program_version"]),
        (&clinic.path("real/tool-2").into(), &"tool 2.1".into())
    );
    assert_eq!(
        (report["shadowed"].as_array().unwrap().len(), &report["shadowed"][0]["program_version"]),
        (1, &"tool 1.4".into())
    );
}

#[test]
fn what_leads_nowhere_is_an_error_that_says_where() {
    let clinic = Clinic::new();
    clinic.link("first/dangling", "gone");
    clinic.link("first/ring", "../first/ring");
    clinic.script("first/itself", "exec itself -x \"$@\"");
    clinic.lab.write("first/plain", "#!/bin/sh\n");
    clinic.executable("first/crlf", "#!/bin/sh\r\nexec cc \"$@\"\r\n");
    clinic.executable("first/orphan", "#!/gone/python3\n");
    for (name, kind, words) in [
        ("absent", "error missing-tool", "not on `PATH`"),
        ("dangling", "error missing-tool", "first/gone"),
        ("ring", "error missing-tool", "loop"),
        ("itself", "error missing-tool", "without end"),
        ("plain", "error permission", "chmod +x"),
        ("crlf", "error script-error", "line ends"),
        ("orphan", "error missing-tool", "/gone/python3"),
    ] {
        assert_has(&the(&clinic.json(PATH, &format!("which {name}")), kind), &[words]);
    }
}

#[test]
fn the_compilers_own_linker_and_assembler_are_shown() {
    let clinic = Clinic::new();
    assert_eq!(clinic.json("", "which ld").report["driver"]["same"], true);
    clinic.script("own/ld", "echo 'GNU ld 2.99'");
    let driver = &clinic.json("export LDFLAGS=-Bown", "which ld").report["driver"];
    assert_eq!((&driver["same"], &driver["program_version"]), (&false.into(), &"GNU ld 2.99".into()));
    assert_has(&clinic.json("", "which as").report["driver"], &["compiler"]);
}

#[test]
fn pyenv_chooses_by_variable_then_by_file_then_by_default() {
    let clinic = Clinic::new();
    let root = clinic.path("pyenv");
    clinic.script(
        "pyenv/shims/snake",
        &format!("export PYENV_ROOT=\"{root}\"\nexec \"{root}/libexec/pyenv\" exec \"${{0##*/}}\" \"$@\""),
    );
    for version in ["3.9.2", "3.11.9", "3.11.10"] {
        clinic.script(&format!("pyenv/versions/{version}/bin/snake"), &format!("echo {version}"));
    }
    clinic.script("second/snake", "echo 2.7");
    let version = |setup: &str| {
        clinic.json(&format!("export PATH={root}/shims:$PWD/second:$PATH {setup}"), "which snake").report["program_version"].clone()
    };
    assert_eq!(version(""), "2.7");
    clinic.lab.write("pyenv/version", "3.9.2\n");
    assert_eq!(version(""), "3.9.2");
    clinic.lab.write(".python-version", "3.11\r\n");
    assert_eq!(version(""), "3.11.10");
    assert_eq!(version("PYENV_VERSION=3.11.9"), "3.11.9");
}

#[test]
fn rustup_nix_conda_and_ccache_are_followed_by_their_files() {
    let clinic = Clinic::new();
    let follow = |name: &str, path: &str| {
        let report = clinic
            .json(
                "unset RUSTUP_HOME RUSTUP_TOOLCHAIN",
                &format!("which {name} --root root --env PATH={path}"),
            )
            .report;
        (steps(&report["chain"]).join(", "), report["real_path"].as_str().unwrap_or_default().to_owned())
    };
    for proxy in ["rustup", "cargo"] {
        clinic.foreign(&format!("root/home/a/.cargo/bin/{proxy}"), "rustup");
    }
    clinic.lab.write("root/home/a/.rustup/settings.toml", "default_toolchain = \"nightly\"\n");
    for toolchain in ["nightly-2024-01-01", "nightly"] {
        clinic.foreign(
            &format!("root/home/a/.rustup/toolchains/{toolchain}-x86_64-unknown-linux-gnu/bin/cargo"),
            "",
        );
    }
    let cargo = "/home/a/.rustup/toolchains/nightly-x86_64-unknown-linux-gnu/bin/cargo";
    assert_eq!(follow("cargo", "/home/a/.cargo/bin"), ("shim cargo, program cargo".into(), cargo.into()));

    clinic.script(
        "root/nix/store/a-gcc-wrapper/bin/gcc",
        "source x\nexec /nix/store/b-gcc/bin/gcc \\\n ${params+\"${params[@]}\"}",
    );
    clinic.link("root/nix/store/a-gcc-wrapper/bin/cc", "gcc");
    clinic.lab.write("root/nix/store/a-gcc-wrapper/nix-support/orig-cc", "/nix/store/b-gcc\n");
    clinic.foreign("root/nix/store/b-gcc/bin/gcc", "");
    assert_eq!(
        follow("cc", "/nix/store/a-gcc-wrapper/bin"),
        ("symlink cc, shim gcc, program gcc".into(), "/nix/store/b-gcc/bin/gcc".into())
    );

    clinic.script("root/bin/nvcc", "exec /conda/bin/conda run --no-capture-output -n gpu nvcc \"$@\"");
    clinic.executable("root/conda/bin/conda", "#!/conda/bin/python\n");
    clinic.foreign("root/conda/envs/gpu/bin/nvcc", "");
    assert_eq!(
        follow("nvcc", "/bin"),
        ("script nvcc, shim conda, program nvcc".into(), "/conda/envs/gpu/bin/nvcc".into())
    );

    clinic.foreign("root/bin/ccache", "");
    clinic.link("root/masks/gcc", "../bin/ccache");
    assert_eq!(follow("gcc", "/masks:/nix/store/b-gcc/bin").0, "symlink gcc, shim ccache, program gcc");
}

#[test]
#[ignore = "needs ccache and clang-19"]
fn the_real_ccache_and_clangs_built_in_assembler() {
    let clinic = Clinic::new();
    let report = clinic.json("export PATH=/usr/lib/ccache:$PATH", "which gcc").report;
    assert_eq!(steps(&report["chain"])[..2], ["symlink gcc", "shim ccache"]);
    assert_eq!(report["real_path"], clinic.lab.sh("readlink -f /usr/bin/gcc").trim());
    assert!(clinic.text("export CC=clang-19", "which as").contains("built-in assembler"));
}
