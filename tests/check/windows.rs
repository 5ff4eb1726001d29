//! The Windows loader. Wine judges the search order; it cannot judge imports, since it binds a
//! missing one to a stub.

use crate::damage::survives_damage;
use crate::lab::{CALLS_LEAF, CALLS_MID, LEAF, Lab, MID};

fn link(lab: &Lab, name: &str, source: &str, flags: &str) {
    let target = if flags.contains("/machine:x86") { "i686" } else { "x86_64" };
    let kind = if name.ends_with(".exe") { "/entry:main /subsystem:console" } else { "/dll /noentry" };
    lab.write("source.c", source);
    lab.sh(&format!("clang-19 -target {target}-pc-windows-msvc -c source.c -o source.obj"));
    lab.sh(&format!("lld-link-19 /nodefaultlib {kind} source.obj /out:{} {flags}", lab.path(name).display()));
}

/// The Wine prefix of one lab, whose server ends with the test.
struct Wine<'a>(&'a Lab);

impl Wine<'_> {
    fn status(&self, script: &str) -> i32 {
        let settings = "export WINEPREFIX=$PWD/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' WINEPATH=Z:$PWD/path";
        self.0.attempt(&format!("{settings}; exec >/dev/null 2>&1; {script}")).status.code().unwrap()
    }
}

impl Drop for Wine<'_> {
    fn drop(&mut self) {
        self.status("wineserver -k");
    }
}

#[test]
#[ignore = "needs clang-19, lld-19 and Wine"]
fn the_search_order_is_wines() {
    /// The last byte of the status for a DLL that is not found.
    const NOT_FOUND: i32 = 0x35;
    let lab = Lab::new();
    let wine = Wine(&lab);
    assert_eq!(wine.status("wineboot --init"), 0);
    let places = ["bin", "wine/drive_c/windows/system32", "wine/drive_c/windows", "work", "path"];
    for (number, place) in (1..).zip(places) {
        link(
            &lab,
            &format!("{place}/LEAF.dll"),
            &format!("int leaf(void) {{ return {number}; }}"),
            "/export:leaf /implib:leaf.lib",
        );
    }
    link(&lab, "bin/app.exe", CALLS_LEAF, "leaf.lib");
    let both = || {
        let arguments = "../bin/app.exe --root ../wine/drive_c --env PATH='C:\\path'";
        let report = lab.attempt(&format!(
            "rm -rf wine/drive_c/path; cp -r path wine/drive_c; cd work; $BUILDWHY check --tree {arguments}"
        ));
        (wine.status("cd work; wine ../bin/app.exe"), String::from_utf8(report.stdout).unwrap())
    };
    for ((number, place), expected) in (1..).zip(places).zip([
        "bin/LEAF.dll",
        "system32/LEAF.dll",
        "windows/LEAF.dll",
        "=> LEAF.dll",
        "path/LEAF.dll",
    ]) {
        let (status, report) = both();
        assert!(status == number && report.contains(expected), "{place}: {status} {report}");
        lab.sh(&format!("mv {place}/LEAF.dll kept.dll"));
    }
    assert!(matches!(both(), (NOT_FOUND, report) if report.contains("error[library-not-loaded]")));

    // Another machine's DLL is passed over, and a file that is no DLL is not.
    lab.sh("cp kept.dll path/LEAF.dll");
    link(&lab, "bin/leaf.dll", LEAF, "/export:leaf /machine:x86 /implib:other.lib");
    assert!(matches!(both(), (5, report) if report.contains("path/LEAF.dll")));
    lab.write("bin/leaf.dll", "no DLL\n".repeat(99));
    assert!(matches!(both(), (6.., report) if report.contains("error[corrupt-binary]")));

    // The folder of the DLL that asks is not searched.
    lab.sh("rm bin/leaf.dll path/LEAF.dll");
    link(&lab, "plugins/mid.dll", MID, "/export:mid leaf.lib");
    let opener = "void *LoadLibraryA(const char *); int main(void) { return !LoadLibraryA(\"..\\\\plugins\\\\mid.dll\"); }";
    link(&lab, "stub/kernel32.dll", "void LoadLibraryA(void) {}", "/export:LoadLibraryA");
    link(&lab, "bin/app.exe", opener, "stub/kernel32.lib");
    for (place, status) in [("plugins", 1), ("bin", 0)] {
        lab.sh(&format!("cp kept.dll {place}/leaf.dll"));
        let checked = lab.check("plugins/mid.dll --loaded-by bin/app.exe --root wine/drive_c");
        assert_eq!((both().0, checked.status), (status, status), "{:#}", checked.report["findings"]);
    }
}

#[test]
#[ignore = "needs clang-19 and lld-19"]
fn imports_bind_by_name_by_number_and_through_forwarders() {
    let lab = Lab::new();
    link(&lab, "leaf.dll", LEAF, "/export:leaf,@7,NONAME");
    link(&lab, "app.exe", CALLS_LEAF, "leaf.lib");
    lab.check("app.exe").assert_sound();
    link(&lab, "leaf.dll", LEAF, "/export:leaf");
    assert_eq!(lab.check("app.exe").outline(), ["error symbol-not-found #7"]);

    link(&lab, "mid.dll", MID, "/export:mid leaf.lib");
    link(&lab, "app.exe", CALLS_MID, "mid.lib");
    link(&lab, "mid.dll", "int other;", "/export:mid=leaf.leaf");
    assert_eq!(lab.check("app.exe").found("leaf.dll"), "leaf.dll");
    survives_damage(&lab, "mid.dll");
    lab.sh("rm leaf.dll");
    assert_eq!(lab.check("app.exe").outline(), ["error library-not-loaded leaf.dll"]);
}

#[test]
#[ignore = "needs clang-19 and lld-19"]
fn a_missing_delay_loaded_dll_is_a_warning() {
    let lab = Lab::new();
    link(&lab, "away/leaf.dll", LEAF, "/export:leaf");
    link(
        &lab,
        "app.exe",
        &format!("void __delayLoadHelper2(void) {{}} {CALLS_LEAF}"),
        "away/leaf.lib /delayload:leaf.dll",
    );
    assert_eq!(lab.check("app.exe").outline(), ["warning library-not-loaded leaf.dll"]);
}

#[test]
#[ignore = "needs clang-19 and lld-19"]
fn python_searches_a_wheels_folders_and_not_path() {
    let lab = Lab::new();
    link(&lab, "tools/leaf.dll", LEAF, "/export:leaf");
    link(&lab, "site/shop/fast.pyd", MID, "/export:mid tools/leaf.lib");
    lab.write("site/shop/__init__.py", "");
    lab.check("site/shop/fast.pyd --env PATH=tools").assert_says("has not searched `PATH`");
    lab.sh("mv tools site/shop.libs");
    lab.check("site/shop/fast.pyd").assert_sound();
}
