//! Folders, wheels, packages and environments.

use std::io::Write;

use crate::glibc::chain;
use crate::lab::{CALLS_LEAF, LEAF, Lab, MID};

const MODULE: &str =
    "int mid(void); void *PyLong_FromLong(long); void *PyInit_fast(void) { return PyLong_FromLong(mid()); }";

/// Packs the files below `folder`.
pub(crate) fn zip(lab: &Lab, folder: &str, name: &str) {
    let mut archive = zip::ZipWriter::new(std::fs::File::create(lab.path(name)).unwrap());
    for member in lab.sh(&format!("cd {folder}; find . -type f | sort")).lines() {
        archive.start_file(&member[2..], zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(&lab.read(&format!("{folder}/{member}"))).unwrap();
    }
    archive.finish().unwrap();
}

/// An unpacked wheel in `tree`, in which `libmid.so` finds `libleaf.so` only through the module's RPATH.
fn wheel(lab: &Lab) {
    lab.library("tree/shop.libs/libleaf.so", LEAF, "");
    lab.library("tree/shop.libs/libmid.so", MID, "-Ltree/shop.libs -lleaf");
    lab.library(
        "tree/shop/fast.so",
        MODULE,
        "-Ltree/shop.libs -lmid -Wl,--disable-new-dtags,-rpath,'$ORIGIN/../shop.libs'",
    );
    lab.write("tree/shop-1.dist-info/WHEEL", "Wheel-Version: 1.0\n");
}

#[test]
fn a_bundled_library_is_judged_where_it_is_loaded() {
    let lab = Lab::new();
    wheel(&lab);
    assert_eq!(lab.check("tree/shop.libs/libmid.so").loads(), Some(false));
    zip(&lab, "tree", "dist/shop.whl");
    for name in ["tree", "dist/shop.whl", "dist"] {
        let checked = lab.check(name);
        checked.assert_sound();
        assert!(checked.file()["loaded_by"].as_str().unwrap().ends_with("shop/fast.so"));
    }
}

#[test]
fn a_library_that_many_modules_miss_is_one_finding_on_any_number_of_threads() {
    let lab = Lab::new();
    wheel(&lab);
    lab.sh("rm tree/shop.libs/libleaf.so; for n in $(seq 30); do cp tree/shop/fast.so tree/shop/m$n.abi3.so; done");
    zip(&lab, "tree", "shop.whl");
    let checked = lab.check("shop.whl");
    assert_eq!(checked.outline(), ["error library-not-loaded libleaf.so"]);
    assert_eq!(checked.report["findings"][0]["knock_on"].as_array().unwrap().len(), 30);
    let on = |threads| {
        lab.attempt(&format!("RAYON_NUM_THREADS={threads} $BUILDWHY check --format json shop.whl")).stdout
    };
    assert_eq!(on(1), on(7));
}

#[test]
fn a_required_wheel_may_bring_a_library_that_the_record_does_not_list() {
    let lab = Lab::new();
    wheel(&lab);
    lab.sh("rm tree/shop.libs/libleaf.so; echo 'Requires-Dist: leaf-runtime>=2' > tree/shop-1.dist-info/METADATA");
    let checked = lab.check("tree");
    assert_eq!(
        (checked.outline(), checked.loads()),
        (vec!["warning library-not-loaded libleaf.so".into()], None)
    );
    lab.write("tree/shop-1.dist-info/RECORD", "shop.libs/libleaf.so,,\n");
    assert_eq!(lab.check("tree").outline(), ["error library-not-loaded libleaf.so"]);
}

#[test]
fn a_tag_is_held_to_its_promise() {
    let lab = Lab::new();
    wheel(&lab);
    lab.library(
        "tree/shop.libs/libleaf.so",
        "int getentropy(void *, long); int leaf(void) { return getentropy(0, 0); }",
        "",
    );
    let check_as = |tag: &str| {
        zip(&lab, "tree", &format!("shop-1-cp311-abi3-{tag}.whl"));
        lab.check(&format!("shop-1-cp311-abi3-{tag}.whl"))
    };
    let arch = std::env::consts::ARCH;
    check_as(&format!("manylinux_2_28_{arch}")).assert_sound();
    let checked = check_as(&format!("manylinux2014_{arch}"));
    assert_eq!(checked.outline(), [format!("warning runtime-too-old manylinux2014_{arch}")]);
    checked.assert_says("getentropy@GLIBC_2.25");
    assert_eq!(check_as("manylinux_2_28_s390x").outline()[0], "error arch-mismatch fast.so");
}

#[test]
fn libraries_that_clash_in_an_environment_are_warned_of() {
    let lab = Lab::new();
    lab.write("env/pyvenv.cfg", "");
    for (package, result, runtime) in [("a", 1, "gomp-1a2b3c4d"), ("b", 2, "iomp5")] {
        let folder = format!("env/lib/site-packages/{package}");
        lab.library(&format!("{folder}/libmid.so"), &format!("int mid(void) {{ return {result}; }}"), "");
        lab.library(&format!("{folder}/lib{runtime}.so"), LEAF, "");
        lab.library(
            &format!("{folder}/fast.so"),
            MODULE,
            &format!("-L{folder} -lmid -l{runtime} -Wl,-rpath,'$ORIGIN'"),
        );
    }
    let checked = lab.check("env");
    assert_eq!(checked.outline(), ["warning abi-mismatch libmid.so", "warning abi-mismatch OpenMP"]);
    lab.sh("cd env/lib/site-packages; cp a/libmid.so b");
    assert_eq!(lab.check("env").outline(), ["warning abi-mismatch OpenMP"]);
}

#[test]
fn an_environments_interpreter_is_the_host_of_its_modules() {
    let lab = Lab::new();
    lab.library("env/lib/libmid.so", "int mid(void) { return 0; }", "");
    lab.library("env/lib/python3.12/fast.so", MODULE, "-Lenv/lib -lmid");
    let python = |api| {
        lab.program(
            "env/bin/python3.12",
            &format!("void {api}(void) {{}} int main(void) {{}}"),
            "-rdynamic -Wl,--disable-new-dtags,-rpath,'$ORIGIN/../lib'",
        )
    };
    python("PyLong_FromLong");
    lab.check("env").assert_sound();
    python("PyOther");
    assert_eq!(lab.check("env").outline(), ["error symbol-not-found PyLong_FromLong"]);
}

#[test]
fn a_tarball_keeps_its_links_and_a_cut_one_is_still_checked() {
    let lab = Lab::new();
    chain(&lab, "-Wl,--disable-new-dtags,-rpath,'$ORIGIN/lib'");
    lab.sh("cd lib; ln libmid.so a-mid.so; mv libleaf.so leaf.1; ln -s leaf.1 libleaf.so; cd ..");
    lab.sh("head -c 200000 /dev/urandom > padding; tar czf all.tgz app lib padding; head -c 100000 all.tgz > cut.tgz");
    let checked = lab.check("all.tgz");
    assert_eq!((checked.status, checked.found("libleaf.so")), (0, "all.tgz/lib/libleaf.so"));
    let checked = lab.check("cut.tgz");
    assert_eq!(
        (checked.outline()[0].as_str(), checked.loads()),
        ("error corrupt-binary cut.tgz", Some(true))
    );
}

#[test]
fn a_member_that_climbs_out_is_left_out() {
    let lab = Lab::new();
    lab.library("deep/in/libleaf.so", LEAF, "");
    lab.sh("cd deep/in; cp libleaf.so ../libout.so; tar cPf ../../all.tar ../libout.so libleaf.so; rm ../libout.so");
    let checked = lab.check("all.tar");
    assert!(checked.stderr.contains("`../libout.so` climbs out"));
    assert_eq!(checked.report["files"].as_array().unwrap().len(), 1);
    assert_eq!(lab.sh("find . -name libout.so"), "");
}

/// Files in `tree` for a system package, whose program has no run path.
fn installed(lab: &Lab) {
    lab.library("tree/usr/lib/libleaf.so", LEAF, "");
    lab.program("tree/usr/bin/app", CALLS_LEAF, "-Ltree/usr/lib -lleaf");
}

#[test]
#[ignore = "needs dpkg-deb"]
fn a_debian_package_is_laid_over_the_system() {
    let lab = Lab::new();
    let pack = |depends: &str| {
        lab.write(
            "tree/DEBIAN/control",
            format!("Package: shop\nVersion: 1\nArchitecture: all\nDepends: {depends}\n"),
        );
        lab.sh("dpkg-deb --nocheck -b tree shop.deb");
        lab.check("shop.deb")
    };
    installed(&lab);
    assert_eq!(pack("libc6").found("libleaf.so"), "shop.deb/usr/lib/libleaf.so");
    lab.sh("rm tree/usr/lib/libleaf.so");
    assert_eq!(pack("libc6").outline(), ["error library-not-loaded libleaf.so"]);
    assert_eq!(pack("libc6, libleaf1").outline(), ["warning library-not-loaded libleaf.so"]);
}

#[test]
#[ignore = "needs rpmbuild"]
fn an_rpm_package_is_read_with_its_hard_links() {
    let lab = Lab::new();
    installed(&lab);
    lab.sh("ln tree/usr/bin/app tree/usr/bin/twin");
    let head = "Name: shop\nVersion: 1\nRelease: 1\nSummary: s\nLicense: MIT\n%description\n";
    lab.write(
        "shop.spec",
        format!("{head}%install\ncp -a {}/. %buildroot\n%files\n/usr/*/*\n", lab.path("tree").display()),
    );
    lab.sh("rpmbuild -bb --define \"_topdir $PWD/top\" shop.spec; mv top/RPMS/*/shop-1*.rpm shop.rpm");
    let checked = lab.check("shop.rpm");
    checked.assert_sound();
    assert_eq!(checked.report["files"].as_array().unwrap().len(), 3);
}

#[test]
#[ignore = "needs zstd and bzip2"]
fn a_conda_package_may_lack_only_what_its_dependencies_bring() {
    let lab = Lab::new();
    lab.library("lib/libleaf.so", LEAF, "");
    lab.program("bin/app", CALLS_LEAF, "-Llib -lleaf -Wl,-rpath,'$ORIGIN/../lib'");
    lab.write("info/index.json", r#"{"depends": ["leaf"]}"#);
    let outline = |folders: &str, manifest: &str| {
        lab.write("info/files", manifest);
        lab.sh(&format!("mkdir -p parts; tar caf parts/pkg-a.tar.zst {folders}; tar caf parts/info-a.tar.zst info; tar cjf a.tar.bz2 info {folders}"));
        zip(&lab, "parts", "a.conda");
        assert_eq!(lab.check("a.conda").outline(), lab.check("a.tar.bz2").outline());
        lab.check("a.conda").outline()
    };
    assert_eq!(outline("bin lib", "bin/app\nlib/libleaf.so\n"), [""; 0]);
    assert_eq!(outline("bin", "bin/app\n"), ["warning library-not-loaded libleaf.so"]);
    assert_eq!(outline("bin", "bin/app\nlib/libleaf.so\n"), ["error library-not-loaded libleaf.so"]);
}
