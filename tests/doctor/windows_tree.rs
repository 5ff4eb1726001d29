//! A Windows drive under `--root`, and a script that answers as Microsoft's compiler does.

use crate::clinic::{Clinic, assert_has, the};
use crate::common::commands;
use crate::common::lab::Checked;

const MSVC: &str = r"C:\Program Files\Microsoft Visual Studio\2022\Community\VC\Tools\MSVC\14.38.33130";
const KIT: &str = r"C:\Program Files (x86)\Windows Kits\10";
const GIT: &str = r"C:\Program Files\Git\usr\bin";

fn put(clinic: &Clinic, file: &str) {
    clinic.lab.write(&file.replace("C:", "drive").replace('\\', "/"), "MZ\0");
}

fn windows() -> Clinic {
    let clinic = Clinic::new();
    for file in [r"x64\cl.exe", r"x64\link.exe", r"x86\cl.exe", r"x86\link.exe"] {
        put(&clinic, &format!(r"{MSVC}\bin\Hostx64\{file}"));
    }
    put(&clinic, &format!(r"{KIT}\Include\10.0.22621.0\um\Windows.h"));
    put(&clinic, &format!(r"{GIT}\link.exe"));
    put(&clinic, r"C:\Windows\System32\kernel32.dll");
    clinic
}

/// The variables as `vcvarsall.bat` leaves them, whose letter case need not be that on disk.
fn prompt(clinic: &Clinic, first: &str, compiler: &str, libraries: &str) -> Checked {
    let path = format!(r"Path={first};{MSVC}\bin\HostX64\{compiler};C:\WINDOWS\system32");
    let include = format!(r"INCLUDE={MSVC}\include;{KIT}\\include\10.0.22621.0\\um");
    let lib = format!(r"LIB={MSVC}\lib\{libraries}");
    clinic.json("", &format!("doctor --root drive --env '{path}' --env '{include}' --env '{lib}' --env PROCESSOR_ARCHITECTURE=AMD64"))
}

#[test]
fn a_sound_developer_prompt_has_no_finding() {
    let checked = prompt(&windows(), "", "x64", "x64");
    assert_eq!(checked.outline(), [""; 0]);
    assert_has(&checked.report["facts"], &["MSVC 14.38.33130", "10.0.22621.0", "C:/Program Files/"]);
}

#[test]
fn outside_a_developer_prompt_the_remedy_is_this_installations_script() {
    let clinic = windows();
    let finding = the(&clinic.json("", "doctor --root drive"), "warning missing-tool");
    let script = r"C:\Program Files\Microsoft Visual Studio\2022\Community\VC\Auxiliary\Build\vcvarsall.bat";
    assert_eq!(commands(&finding), [format!("call \"{script}\" x64")]);
    let only_path = clinic.json(&format!(r"export PATH='{MSVC}\bin\Hostx64\x64'"), "doctor --root drive");
    assert_has(&the(&only_path, "error wrong-path"), &["INCLUDE"]);
}

#[test]
fn gits_link_before_microsofts_is_an_error() {
    let clinic = windows();
    let finding = the(&prompt(&clinic, GIT, "x64", "x64"), "error wrong-path");
    assert_eq!(finding["subject"], "C:/Program Files/Git/usr/bin/link.exe");
    assert_eq!(commands(&finding), [format!(r#"set "PATH={MSVC}\bin\Hostx64\x64;%PATH%""#)]);
    let which = clinic
        .json(&format!(r"export PATH='{GIT};{MSVC}\bin\Hostx64\x64'"), "which link --root drive")
        .report;
    assert_has(&which["chain"], &["Git"]);
    assert_has(&which["shadowed"], &["14.38.33130"]);
}

#[test]
fn the_target_is_held_against_the_libraries_and_the_host() {
    assert_has(&the(&prompt(&windows(), "", "x64", "x86"), "error arch-mismatch"), &["LIB"]);
    assert_has(&the(&prompt(&windows(), "", "x86", "x86"), "warning arch-mismatch"), &["vcvarsall.bat"]);
}

#[test]
fn the_sdk_and_a_compiler_must_be_there_but_mingw_needs_neither_of_microsofts() {
    let clinic = windows();
    std::fs::remove_dir_all(clinic.path("drive/Program Files (x86)/Windows Kits")).unwrap();
    assert_eq!(the(&prompt(&clinic, "", "x64", "x64"), "error missing-header")["subject"], "windows.h");

    put(&clinic, r"C:\msys64\ucrt64\bin\gcc.exe");
    assert_eq!(
        clinic.json(&format!(r"export PATH='{GIT};C:\msys64\ucrt64\bin'"), "doctor --root drive").outline(),
        [""; 0]
    );
    std::fs::remove_dir_all(clinic.path("drive/Program Files/Microsoft Visual Studio")).unwrap();
    assert_has(&the(&clinic.json("", "doctor --root drive"), "error missing-tool"), &["winget"]);
}

#[test]
fn microsofts_compiler_gets_its_own_options_and_its_messages_are_read() {
    let clinic = Clinic::new();
    clinic.script(
        "cl",
        r#"case "$*" in
  "") echo 'Microsoft (R) C/C++ Optimizing Compiler Version 19.38.33133 for x64' >&2 ;;
  *"-c probe.c -Foprobe.o") : > probe.o ;;
  *"-Feprobe.exe -link") : > probe.exe; echo "$LINKER_SAYS" ;;
  *) exit 2 ;;
esac"#,
    );
    let sound = clinic.doctor("export CC=$PWD/cl");
    assert_has(&sound.report["facts"]["cc"], &["19.38.33133", "x64-windows-msvc", "compiles and links"]);
    let warning =
        "kernel32.lib : warning LNK4272: library machine type 'x86' conflicts with target machine type 'x64'";
    the(&clinic.doctor(&format!("export CC=$PWD/cl LINKER_SAYS=\"{warning}\"")), "error arch-mismatch");
}
