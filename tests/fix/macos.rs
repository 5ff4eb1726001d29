//! The Mach-O editor. No dyld runs here; Apple's linker and two readers judge each file.

use sha2::{Digest, Sha256};

use crate::common::installed;
use crate::lab::{CALLS_LEAF, CALLS_MID, LEAF, Lab, MID};
use crate::mac::{Mac, apple};
use crate::{cure, refuse};

const ROOM: &str = "-headerpad 100";
const RPATH: &str = "-rpath @loader_path/lib";

/// What Apple's `otool` lists, once it, Apple's `install_name_tool` and LLVM have accepted the file.
fn listing(lab: &Lab, file: &str) -> String {
    let rewrite = format!("cp {file} copy; {} -id @rpath/a copy", apple("install_name_tool"));
    let said = lab.attempt(&format!(
        "{rewrite}; rm copy; llvm-objdump-19 --macho --arch all -p --exports-trie --bind -t {file}"
    ));
    assert!(said.status.success() && !String::from_utf8_lossy(&said.stderr).contains("error"), "{said:?}");
    lab.sh(&format!("{} -arch all -l {file}", apple("otool")))
}

fn word(bytes: &[u8], at: usize) -> usize {
    u32::from_be_bytes(bytes[at..at + 4].try_into().unwrap()) as usize
}

/// Where a thin file's signature lies, as `otool` has it, and where its directory does.
fn signature(lab: &Lab, file: &str) -> (usize, usize) {
    let listing = listing(lab, file);
    let mut words = listing.split_once("LC_CODE_SIGNATURE").expect("a signature").1.split_whitespace();
    let start = words.nth(3).unwrap().parse().unwrap();
    (start, start + word(&lab.read(file), start + 16))
}

/// Reads the signature by Apple's `cs_blobs.h`, sharing no code with the editor.
fn assert_signed(lab: &Lab, file: &str) {
    let (bytes, (start, directory)) = (lab.read(file), signature(lab, file));
    let field = |at| word(&bytes, directory + at);
    assert_eq!(
        (word(&bytes, start), field(0), field(12) & 2, field(32)),
        (0xfade_0cc0, 0xfade_0c02, 2, start)
    );
    let hashes: Vec<u8> =
        bytes[..start].chunks(1 << bytes[directory + 39]).flat_map(Sha256::digest).collect();
    assert_eq!(bytes[directory + field(16)..][..32 * field(28)], hashes);
}

#[test]
#[ignore = "needs clang-19, lld-19, llvm-19 and ld64 530"]
fn a_run_path_is_added_to_each_slice_and_the_signature_renewed() {
    let mut mac = Mac::new("x86_64");
    mac.pair("", ROOM);
    mac.lab.sh("mv app intel; mv lib/libleaf.dylib leaf");
    mac.arch = "arm64";
    mac.pair("", ROOM);
    let lab = &mac.lab;
    lab.sh("llvm-lipo-19 -create app intel -output app; llvm-lipo-19 -create leaf lib/* -output lib/libleaf.dylib");
    cure(lab, "app", &["app add-run-path"]);
    assert_eq!(listing(lab, "app").matches("path @loader_path/lib ").count(), 2);
    lab.sh(&format!("{} app -thin arm64 -output thin", apple("lipo")));
    assert_signed(lab, "thin");
}

#[test]
#[ignore = "needs clang-19, lld-19, llvm-19 and ld64 530"]
fn a_program_lends_its_run_path_to_a_vendors_library() {
    let mac = Mac::new("arm64");
    mac.dylib("deep/libleaf.dylib", LEAF, "");
    mac.dylib("lib/libmid.dylib", MID, &format!("deep/libleaf.dylib {ROOM}"));
    mac.link("app", CALLS_MID, &format!("lib/libmid.dylib {RPATH} {ROOM} -fixup_chains"));
    cure(&mac.lab, "app", &["app add-run-path"]);
    assert_signed(&mac.lab, "app");
}

#[test]
#[ignore = "needs clang-19, lld-19, llvm-19 and ld64 530"]
fn an_install_name_that_leads_nowhere_is_changed() {
    let mac = Mac::new("arm64");
    mac.pair("-install_name /build/libleaf.dylib", ROOM);
    cure(&mac.lab, "app", &["app change-needed"]);
    assert!(listing(&mac.lab, "app").contains("name @loader_path/lib/libleaf.dylib "));
    assert_signed(&mac.lab, "app");
}

#[test]
#[ignore = "needs clang-19, lld-19, llvm-19 and ld64 530"]
fn repeated_and_misleading_run_paths_are_removed() {
    let mac = Mac { versions: "11.0 15.4", ..Mac::new("x86_64") };
    mac.pair("-rpath /one -rpath /mid -rpath /two", RPATH);
    mac.lab.replace_bytes("lib/libleaf.dylib", b"/two", b"/one");
    cure(&mac.lab, "app --os-version 15.4", &["lib/libleaf.dylib remove-repeated-run-paths"]);
    let paths = listing(&mac.lab, "lib/libleaf.dylib");
    assert_eq!(paths.split(" path ").skip(1).map(|rest| &rest[..4]).collect::<Vec<_>>(), ["/one", "/mid"]);

    mac.pair("", &format!("-rpath @loader_path/old {RPATH}"));
    mac.dylib("old/libleaf.dylib", "int other;", "");
    cure(&mac.lab, "app", &["app remove-run-path"]);
    assert!(!listing(&mac.lab, "app").contains("/old"));
}

#[test]
#[ignore = "needs clang-19 and lld-19"]
fn a_full_header_is_refused() {
    let mac = Mac::new("arm64");
    mac.pair("", "-headerpad 0");
    refuse(
        &mac.lab,
        "app",
        "the edit needs 32 more bytes, and 0 are free. Link it again with `-Wl,-headerpad_max",
    );
}

#[test]
#[ignore = "needs clang-19, lld-19, llvm-19 and ld64 530"]
fn a_missing_or_stale_signature_is_made() {
    for flags in ["-no_adhoc_codesign", ""] {
        let mac = Mac::new("arm64");
        mac.dylib("libleaf.dylib", LEAF, &format!("-rpath /one {flags}"));
        mac.lab.replace_bytes("libleaf.dylib", b"/one", b"/two");
        cure(&mac.lab, "libleaf.dylib", &["libleaf.dylib sign"]);
        assert_signed(&mac.lab, "libleaf.dylib");
    }
}

#[test]
#[ignore = "needs clang-19, lld-19, llvm-19, and ld64 530 and 956"]
fn a_renewed_signature_is_the_one_that_another_signer_makes() {
    let mac = Mac::new("arm64");
    mac.pair("", ROOM);
    let lab = &mac.lab;
    lab.write("rights", "<plist><dict><key>com.apple.security.cs.allow-jit</key><true/></dict></plist>");
    let (allocate, signer) = (apple("codesign_allocate"), installed("ld956").join("bin/sigtool-codesign"));
    let sign =
        format!("CODESIGN_ALLOCATE={allocate} {} -f -s - -i shop --entitlements rights", signer.display());
    lab.sh(&format!("{sign} app"));
    cure(lab, "app", &["app add-run-path"]);
    assert_signed(lab, "app");
    lab.sh(&format!("cp app theirs; {sign} theirs"));
    // The first page holds the signature's size, and the other signer reserves more.
    let hashes = |file| {
        let (bytes, (_, directory)) = (lab.read(file), signature(lab, file));
        let [first, name, special, pages] = [16, 20, 24, 28].map(|at| word(&bytes, directory + at));
        let all = &bytes[directory + first - 32 * special..][..32 * (special + pages)];
        [&bytes[directory + name..][..5], &all[..32 * special], &all[32 * (special + 1)..]].concat()
    };
    assert_eq!(hashes("app"), hashes("theirs"));
    lab.sh("grep -q allow-jit app");
}

#[test]
#[ignore = "needs clang-19, lld-19, llvm-19 and ld64 530"]
fn a_certified_signature_is_broken_only_on_request() {
    let mac = Mac::new("arm64");
    mac.pair("", ROOM);
    let mut bytes = mac.lab.read("app");
    // The flags of a signature that is not ad hoc.
    bytes[signature(&mac.lab, "app").1 + 12..][..4].fill(0);
    mac.lab.write("app", bytes);
    refuse(&mac.lab, "app", "`--break-signature`");
    cure(&mac.lab, "app --break-signature", &["app add-run-path"]);
    assert_signed(&mac.lab, "app");
}

#[test]
#[ignore = "needs clang-19, llvm-19 and ld64 530"]
fn an_empty_slice_is_dropped() {
    let mac = Mac { linker: apple("ld"), ..Mac::new("x86_64") };
    mac.link("full", LEAF, "-bundle");
    let (lab, lipo) = (&mac.lab, apple("lipo"));
    lab.sh(&format!("{} -arch i386 -platform_version macos 10.13 10.13 -bundle -undefined dynamic_lookup source.o -o empty", mac.linker));
    lab.sh(&format!(
        "{lipo} -create full empty -output both.so; {lipo} both.so -remove i386 -output expected"
    ));
    cure(lab, "both.so", &["both.so drop-slice"]);
    assert!(lab.read("both.so") == lab.read("expected"));
}

/// The lines of LLVM's listing, without regard to their order.
fn exports(lab: &Lab, file: &str) -> String {
    lab.sh(&format!("llvm-objdump-19 --macho --exports-trie {file} > listed; tail -n +4 listed | sort"))
}

#[test]
#[ignore = "needs clang-19, llvm-19, and ld64 530 and 956"]
fn a_library_that_apples_linker_corrupted_links_again() {
    let mut mac = Mac::new("x86_64");
    let sound = installed("ld956").join("bin/x86_64-apple-darwin13.4.0-ld").display().to_string();
    for length in [124, 199, 299] {
        let name = "n".repeat(length);
        let many: String = (0..200).map(|number| format!("int call{number}(void) {{ return 0; }}")).collect();
        let flags = format!(
            "libbase.dylib -alias _{name} _call -exported_symbol '_call*' -exported_symbol _call -exported_symbol _leaf -rpath @loader_path"
        );
        for (linker, file) in [(sound.clone(), "sound.dylib"), (apple("ld"), "libleaf.dylib")] {
            mac.linker = linker;
            mac.dylib("libbase.dylib", &format!("int {name}(void) {{ return 0; }}"), "");
            mac.dylib(file, &(many.clone() + LEAF), &flags);
        }
        let (lab, next) = (
            &mac.lab,
            format!(
                "{sound} -arch x86_64 -platform_version macos 11.0 11.0 -dylib -u _call libleaf.dylib system.tbd -o next"
            ),
        );
        assert!(!lab.attempt(&next).status.success());
        cure(lab, "libleaf.dylib", &["libleaf.dylib rebuild-trie"]);
        lab.sh(&next);
        listing(lab, "libleaf.dylib");
        let names = |file| lab.sh(&format!("echo '{}' | sed 's/^0x[0-9A-F]*//' | sort", exports(lab, file)));
        assert_eq!(names("libleaf.dylib"), names("sound.dylib"));
        mac.link("app", CALLS_LEAF, "libleaf.dylib");
    }
}

#[test]
#[ignore = "needs clang-19, llvm-19 and ld64 530"]
fn a_name_that_is_reexported_from_the_flat_namespace_stays_so() {
    let mac = Mac { linker: apple("ld"), ..Mac::new("x86_64") };
    let (lab, file) = (&mac.lab, "libleaf.dylib");
    mac.dylib(file, LEAF, "-undefined dynamic_lookup -exported_symbol _leaf -exported_symbol _absent");
    let original = exports(lab, file);
    assert!(original.contains("[re-export] _absent"), "{original}");
    cut_trie(lab, file, 8);
    cure(lab, file, &["libleaf.dylib rebuild-trie"]);
    assert_eq!(exports(lab, file), original);
}

/// Cuts the trie down to its first `size` bytes.
fn cut_trie(lab: &Lab, file: &str, size: u32) {
    let listing = listing(lab, file);
    let after = listing.split_once("export_off").or(listing.split_once("LC_DYLD_EXPORTS_TRIE")).unwrap().1;
    let numbers: Vec<u32> = after
        .split_whitespace()
        .filter_map(|word| word.parse().ok())
        .skip_while(|number| *number == 16)
        .collect();
    let field = |size: u32| [numbers[0].to_le_bytes(), size.to_le_bytes()].concat();
    lab.replace_bytes(file, &field(numbers[1]), &field(size));
}

#[test]
#[ignore = "needs clang-19, lld-19, llvm-19 and ld64 530"]
fn a_rebuilt_trie_has_every_kind_of_export_and_makes_room_for_itself() {
    let source = "int leaf(void) { return 0; } __attribute__((weak)) int soft; _Thread_local int own = 1; int data = 2;
        __attribute__((visibility(\"hidden\"))) int inner; __asm__(\".globl _fixed; _fixed = 77\");";
    for fixups in ["-fixup_chains", "-no_fixup_chains"] {
        let mac = Mac::new("arm64");
        let (lab, file) = (&mac.lab, "libleaf.dylib");
        mac.dylib(file, source, &format!("-undefined dynamic_lookup {fixups}"));
        let original = exports(lab, file);
        lab.sh("llvm-strip-19 libleaf.dylib -o stripped.dylib");
        cut_trie(lab, file, 8);
        cure(lab, file, &["libleaf.dylib sign", "libleaf.dylib rebuild-trie"]);
        assert_eq!(exports(lab, file), original);
        lab.sh("llvm-nm-19 libleaf.dylib | grep -q _leaf");

        cut_trie(lab, "stripped.dylib", 8);
        let fixed = crate::fix(lab, "stripped.dylib");
        assert!(fixed.report["remaining"].to_string().contains("has been stripped"), "{:#}", fixed.report);
    }
}
