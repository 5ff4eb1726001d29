//! Remedies fit the system that the log shows, and can be pasted.

mod common;

use common::{SAMPLE, commands, first};

const HEADER: &str = "a.c:1:10: fatal error: openssl/ssl.h: No such file or directory\n";

#[test]
fn the_install_command_is_for_the_package_manager_in_the_log() {
    for (sign, command) in [
        ("dh_auto_build", "sudo apt-get install libssl-dev"),
        ("cd /builddir/build/BUILD/shop", "sudo dnf install openssl-devel"),
        ("==> Starting makepkg", "sudo pacman -S openssl"),
        ("/usr/lib/gcc/x86_64-alpine-linux-musl/13/cc1", "apk add openssl-dev"),
        ("/opt/homebrew/bin/make", "brew install openssl@3"),
        (":info:build make", "sudo port install openssl"),
        ("/opt/conda/conda-bld/shop_1/work", "conda install -c conda-forge openssl"),
        ("/nix/store/abc-gcc-13/bin/cc", "nix-shell -p openssl"),
        ("C:\\vcpkg\\scripts\\buildsystems", "vcpkg install openssl"),
    ] {
        assert_eq!(commands(&first(format!("{sign}\n{HEADER}")))[0], command);
    }
}

#[test]
fn an_image_build_gets_a_dockerfile_line() {
    let finding = first(format!("#8 [3/4] RUN make\n#8 0.412 {HEADER}"));
    assert_eq!(commands(&finding)[0], "RUN apt-get update && apt-get install -y libssl-dev");
}

#[test]
fn one_command_installs_all_that_a_link_lacks() {
    let finding = first("/usr/bin/ld: cannot find -lssl\n/usr/bin/ld: cannot find -lz\n");
    assert_eq!(commands(&finding)[0], "sudo apt-get install libssl-dev zlib1g-dev");
}

#[test]
fn a_source_build_by_pip_or_uv_is_offered_a_wheel() {
    assert!(commands(&first(SAMPLE)).contains(&"pip install --upgrade --only-binary shopcrypt shopcrypt"));
    let uv =
        format!("  × Failed to build `shop==1.0`\n  ├─▶ The build backend returned an error\n      {HEADER}");
    assert!(commands(&first(uv)).contains(&"uv pip install --upgrade --only-binary shop shop"));
    assert!(!commands(&first(HEADER)).concat().contains("only-binary"));
}

#[test]
fn a_bad_binary_is_rebuilt_past_the_cache_that_holds_it() {
    let python = first("ImportError: /env/site-packages/shop/_till.so: undefined symbol: till_open\n");
    assert!(
        commands(&python).contains(&"pip cache remove shop && pip install --force-reinstall --no-deps shop")
    );
    let node = first("Error: /app/node_modules/shop/build/Release/shop.node: undefined symbol: till_open\n");
    assert!(commands(&node).contains(&"npm rebuild shop"));
}

#[test]
fn a_new_flag_comes_with_a_fresh_configuration() {
    let log = "/usr/bin/ld: CMakeFiles/shop.dir/b.o:(.bss+0x0): multiple definition of `total'\n";
    assert!(commands(&first(log)).contains(&"cmake --fresh -B build"));
}

#[test]
fn text_from_the_log_is_quoted_in_a_command() {
    let finding =
        first("dyld: Library not loaded: @rpath/liba.dylib\n  Referenced from: /tmp/a b;$(reboot)\n");
    assert_eq!(commands(&finding)[0], "install_name_tool -add_rpath FOLDER '/tmp/a b;$(reboot)'");
}

#[test]
fn the_tables_name_a_library_and_a_version() {
    let finding = first("a.c:(.text+0x9): undefined reference to `pow'\n");
    assert!(common::text(&finding["fixes"][0]["summary"]).contains("`-lm`"), "{finding}");
    let finding = first("a.c:5:9: error: 'AVCodecContext' has no member named 'channels'\n");
    assert!(common::text(&finding["explanation"]).contains("6.1"), "{finding}");
}
