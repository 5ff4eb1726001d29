//! Wheels are repaired inside.

use std::io::{Read, Write};

use base64::Engine;
use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;

use crate::lab::{LEAF, Lab};
use crate::{cure, refuse};

const WHEEL: &str = "shop-1-py3-none-linux_x86_64.whl";
const RECORD: &str = "shop-1.dist-info/RECORD";

fn row(name: &str, content: &[u8]) -> String {
    let hash = base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(Sha256::digest(content));
    format!("{name},sha256={hash},{}\r\n", content.len())
}

/// Its module needs `libleaf.so`, which it holds as `library`, and has no run path.
fn wheel(module: &str, library: &str) -> Lab {
    let lab = Lab::new();
    lab.library("libleaf.so", LEAF, "");
    lab.library("module", "int leaf(void); void *PyInit_fast(void) { leaf(); return 0; }", "-L. -lleaf");
    lab.library("bundled", LEAF, &format!("-Wl,-soname,{}", library.rsplit('/').next().unwrap()));
    let mut members = vec![
        (module, lab.read("module")),
        (library, lab.read("bundled")),
        ("shop-1.dist-info/WHEEL", b"Wheel-Version: 1.0\n".to_vec()),
    ];
    let rows: String = members.iter().map(|(name, content)| row(name, content)).collect();
    members.insert(0, (RECORD, format!("{rows}{RECORD},,\r\n").into()));
    let mut archive = zip::ZipWriter::new(std::fs::File::create(lab.path(WHEEL)).unwrap());
    for (name, content) in members {
        archive.start_file(name, SimpleFileOptions::default().unix_permissions(0o751)).unwrap();
        archive.write_all(&content).unwrap();
    }
    archive.finish().unwrap();
    lab
}

/// Unpacks it into `site` as an installer would, and holds it to its `RECORD`.
fn install(lab: &Lab) {
    let mut archive = zip::ZipArchive::new(std::fs::File::open(lab.path(WHEEL)).unwrap()).unwrap();
    let mut rows = String::new();
    for index in 0..archive.len() {
        let (mut member, mut content) = (archive.by_index(index).unwrap(), Vec::new());
        member.read_to_end(&mut content).unwrap();
        let name = member.name().unwrap().into_owned();
        assert_eq!(member.unix_mode().unwrap() & 0o777, 0o751);
        rows += &if name == RECORD { format!("{RECORD},,\r\n") } else { row(&name, &content) };
        lab.write(&format!("site/{}", name.trim_start_matches("shop-1.data/platlib/")), content);
    }
    assert_eq!(String::from_utf8(lab.read(&format!("site/{RECORD}"))).unwrap(), rows);
}

#[test]
fn a_module_is_led_to_its_bundled_library() {
    for module in ["shop/a/b/c/fast.so", "shop-1.data/platlib/shop/a/b/c/fast.so"] {
        let lab = wheel(module, "shop.libs/libleaf.so");
        let original = lab.read(WHEEL);
        cure(&lab, WHEEL, &[&format!("{WHEEL}/shop/a/b/c/fast.so set-run-path")]);
        assert_eq!(lab.read(&format!("{WHEEL}.buildwhy-backup")), original);
        install(&lab);
        lab.agree_on_library("site/shop/a/b/c/fast.so").assert_sound();
    }
}

#[test]
fn a_module_learns_the_name_that_its_library_was_given() {
    let lab = wheel("shop/fast.so", "shop.libs/libleaf-0123abcd.so");
    let module = format!("{WHEEL}/shop/fast.so");
    cure(&lab, WHEEL, &[&format!("{module} change-needed"), &format!("{module} set-run-path")]);
    install(&lab);
    lab.agree_on_library("site/shop/fast.so").assert_sound();
}

#[test]
fn a_wheel_counts_on_a_library_outside_it_only_if_told_to() {
    let lab = wheel("shop/fast.so", "shop.libs/libother.so");
    refuse(&lab, WHEEL, "no fit `libleaf.so` lies in the archive");
    lab.check(WHEEL).assert_says("`auditwheel repair` bundles");
    let fixed = cure(&lab, &format!("{WHEEL} --search ."), &[&format!("{WHEEL}/shop/fast.so set-run-path")]);
    assert!(fixed.report["plan"][0]["notes"].to_string().contains("counts on a folder of this machine"));
    install(&lab);
    lab.agree_on_library("site/shop/fast.so").assert_sound();
}

#[test]
fn another_archive_is_not_rewritten() {
    let lab = crate::stranded();
    lab.sh("tar cf app.tar app lib");
    refuse(&lab, "app.tar", "Unpack that, and name the folder");
}
