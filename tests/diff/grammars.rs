//! How each tool states a version, a setting or a command. `{a|b}` is `a` in the good log and `b` in the bad.

use super::differences;

fn of(template: &str) -> Vec<String> {
    let side = |bad: bool| {
        let mut parts = template.split('{');
        let start = parts.next().unwrap().to_owned();
        parts.fold(start, |log, part| {
            let (choice, rest) = part.split_once('}').unwrap();
            let (before, after) = choice.split_once('|').unwrap();
            log + if bad { after } else { before } + rest
        })
    };
    differences(side(false), side(true))
}

#[test]
fn each_statement_is_one_difference() {
    #[rustfmt::skip]
    let cases = [
        ("-- The C compiler identification is AppleClang {14.0.0.14000029|15.0.0.15000040}", "tool C compiler: AppleClang 14.0.0.14000029 => AppleClang 15.0.0.15000040"),
        ("C linker for the host machine: cc {ld.bfd 2.40|ld.lld 19.1.7}", "tool C linker: ld.bfd 2.40 => ld.lld 19.1.7"),
        ("gcc (Ubuntu {13.2.0-23ubuntu4) 13.2.0|14.1.0-1) 14.1.0}", "tool gcc: 13.2.0 => 14.1.0"),
        ("npm error gyp info using node@{18.1.0|20.2.0} | linux | x64", "tool Node.js: 18.1.0 => 20.2.0"),
        ("cmake version {3.31.2|4.0.0}", "tool CMake: 3.31.2 => 4.0.0"),
        ("The Meson build system\nVersion: {1.0.1|1.4.0}", "tool Meson: 1.0.1 => 1.4.0"),
        ("Successfully installed a-b-1.0 typing_extensions-{4.1|4.2rc1}", "dependency typing_extensions: 4.1 => 4.2rc1"),
        ("Successfully installed a-1.0{ wheel-0.4|}", "dependency wheel: 0.4 => "),
        ("  Using cached Cython-{0.29.37|3.0.1}-py2.py3-none-any.whl (1 MB)", "dependency Cython: 0.29.37 => 3.0.1"),
        ("$ pip install -q a==1.0 'numpy=={1.26.4|2.0.0}'", "dependency numpy: 1.26.4 => 2.0.0"),
        (" + numpy=={1.26.4|2.0.0}", "dependency numpy: 1.26.4 => 2.0.0"),
        ("   Compiling openssl-sys v0.9.{90|102}", "dependency openssl-sys: 0.9.90 => 0.9.102"),
        ("└── nan@2.{22|10}.0", "dependency nan: 2.22.0 => 2.10.0"),
        ("│ ├─┬ glob@{8|10}.1.0", "dependency glob: 8.1.0 => 10.1.0"),
        ("Setting up libssl-dev:amd64 ({1.1.1n-0|3.0.11-1}) ...", "dependency libssl-dev: 1.1.1n-0 => 3.0.11-1"),
        ("(3/9) Installing zlib-dev (1.{2|3}-r0)", "dependency zlib-dev: 1.2-r0 => 1.3-r0"),
        (" fmt-devel   x86_64   {9.1.0-2.fc38|10.0.0-3.fc39}   fedora   120 k", "dependency fmt-devel: 9.1.0-2 => 10.0.0-3"),
        ("  + libprotobuf  3.{12|13}.4  h8b12597_0  conda-forge  5MB", "dependency libprotobuf: 3.12.4 => 3.13.4"),
        ("==> Pouring boost--1.8{4|5}.0.arm64_sonoma.bottle.tar.gz", "dependency boost: 1.84.0 => 1.85.0"),
        ("Installing 2/4 fmt:x64-windows@{10.2.1|11.0.2}...", "dependency fmt: 10.2.1 => 11.0.2"),
        ("-- Found ZLIB: /usr/lib/libz.so (found version \"1.{2.13|3}\")", "dependency ZLIB: 1.2.13 => 1.3"),
        ("--   Found glib-2.0, version 2.{74|80}.6", "dependency glib-2.0: 2.74.6 => 2.80.6"),
        ("Run-time dependency zlib found: {YES 1.3|NO (tried pkgconfig)}", "dependency zlib: 1.3 => not found"),
        ("reading /opt/homebrew/Cellar/openssl@3/3.{1|2}.0/lib", "dependency openssl: 3.1.0 => 3.2.0"),
        ("checking for zlib.h... {yes|no}", "check zlib.h: yes => no"),
        ("checking host system type... {x86_64|aarch64}-pc-linux-gnu", "platform host system: x86_64-pc-linux-gnu => aarch64-pc-linux-gnu"),
        ("##[group]Runner Image\nImage: macos-{13|14}\n##[endgroup]", "platform image: macos-13 => macos-14"),
        ("#4 [1/5] FROM docker.io/library/alpine:3.{18|19}@sha256:{ab12cd34|ef56ab78}", "platform image: alpine:3.18 => alpine:3.19"),
        ("##[group]Run make\nmake\nenv:\n  A_B: 1{|\n  CC: clang}\n##[endgroup]", "environment CC:  => clang"),
        ("+ export 'CFLAGS=-O2{| -flto}'", "environment CFLAGS: -O2 => -O2 -flto"),
        ("$ {PKG_CONFIG_PATH=/opt/pc |}./configure", "environment PKG_CONFIG_PATH: /opt/pc => "),
        ("  OPENSSL_DIR = {None|Some(\"/opt/ssl\")}", "environment OPENSSL_DIR:  => /opt/ssl"),
        ("+ cmake -B build{1|2} \\\n  -DWITH_SSL={OFF|ON}", "flag -DWITH_SSL: -DWITH_SSL=OFF => -DWITH_SSL=ON"),
        ("clang -arch {x86_64|arm64} -c a.c -o a.o", "flag -arch: -arch x86_64 => -arch arm64"),
        ("cc -I{/opt/ssl|/usr/local}/include -c a.c", "flag -I: -I/opt/ssl/include => -I/usr/local/include"),
        ("cc -DLIMIT={1048576|2097152} -c a.c", "flag -DLIMIT: -DLIMIT=1048576 => -DLIMIT=2097152"),
    ];
    let misses = cases.iter().map(|(template, wanted)| (of(template), wanted));
    let misses: Vec<_> =
        misses.filter(|(found, wanted)| found.first().is_none_or(|first| first != *wanted)).collect();
    assert!(misses.is_empty(), "{misses:#?}");
}

#[test]
fn what_differs_between_any_two_runs_is_left_out() {
    for template in [
        "cc -I/tmp/pip-build-env-{ab12_xyz|q9w8e7r6}/overlay/include -c a.c -o /tmp/cc{Xa12bC|99zzYY}.o",
        "cc -I/nix/store/{0c7f1zqj5w9m2x8h4k6b3n1v7d5s9a2p|z9y8x7w6v5s4r3q2p1n0m9l8k7j6i5h4}-zlib-1.3/include -c a.c",
        "cc -DVERSION=\\\"1.2-4-g{1a2b3c4|9f8e7d6}\\\" -DWHEN=\"{Mar  1 2025 10:11:12|Apr 12 2025 01:02:03}\" -c a.c",
        "cc -I/{home/ana/one|srv/ci/two}/include -c a.c -o a.o",
        "cwd: /tmp/pip-install-{ab12_xyz|q9w8e7r6}/m\ncc -I/w/{one|two}/venv/include -c a.c -o a.o",
        "Build dir: /w/{a|b}\ncc a.o -o a -Wl,-rpath-link,/w/{a|b}/lib",
        "{cc -c a.c -DA\ncc -c b.c -DB|cc -c b.c -DB\ncc -c a.c -DA}",
        "The Meson build system\nVersion: 1.0.1\nBuild type: native\n{Build targets in project: 1\nUser defined options\n  tests: false\n\n|}cc -c a.c",
        "{   Compiling a v1.0.0\n   Compiling b v1.0.0|   Compiling b v1.0.0}",
        "GITHUB_RUN_NUMBER={1|2}\nHOSTNAME={a|b}\nAPI_TOKEN={x|y}\nPWD=/w/{a|b}\nOUT=/w/{a|b}/out\nMAKEFLAGS=-j{2|8}",
        "-- Configuring done ({0.3|1.2}s)\n-- Build files have been written to: /w/{a|b}\n-- Prefix: /w/{a|b}/out",
        "/w/{a|b}/x.c:{1|9}:2: warning: unused variable 'n' [-Wunused-variable]",
    ] {
        assert_eq!(of(template), [""; 0], "{template}");
    }
}

#[test]
fn msbuild_in_another_folder_shows_the_one_changed_option() {
    let found = of(r#"Build started {5/7/2025 2:59:04|6/1/2025 9:10:11} AM.
     1>Project "{D:\a\app\app|C:\agent\_work\7\s}\app.vcxproj" on node {1|2} (default targets).
     1>ClCompile:
         C:\Program Files\Microsoft Visual Studio\2022\VC\Tools\MSVC\14.38.33130\bin\HostX64\x64\CL.exe /c /I"{D:\a\app\app|C:\agent\_work\7\s}\include" /nologo /W3 /D NDEBUG /MD /std:c++{17|14} /Fo"app.dir\Release\\" /TP "{D:\a\app\app|C:\agent\_work\7\s}\main.cpp"
{|     1>C:\agent\_work\7\s\main.cpp(4,10): error C2039: 'optional': is not a member of 'std' [C:\agent\_work\7\s\app.vcxproj]}
"#);
    assert_eq!(found, ["flag /std: /std:c++17 => /std:c++14"]);
}

#[test]
fn the_dependency_that_the_failure_names_comes_first_among_many() {
    let found = of("Successfully installed attrs-{22.1|24.2} numpy-{1.26.4|2.0.0} packaging-{23.2|24.1}\n\
                    {done|src/m.c:9:20: error: 'PyArray_Descr' has no member named 'elsize'}\n");
    assert_eq!(found[0], "dependency numpy: 1.26.4 => 2.0.0");
}

#[test]
fn a_flag_that_only_the_error_shows_is_offered_unless_the_compiler_changed() {
    let log = "[ 50%] Building C object a.o\n{done|a.c:1:5: error: unused variable 'n' [-Werror=unused-variable]}\n";
    assert_eq!(of(log), ["?flag -Werror:  => -Werror"]);
    let found = of(&format!("-- The C compiler identification is GNU {{12|14}}.1\n{log}"));
    assert_eq!(found, ["tool C compiler: GNU 12.1 => GNU 14.1"]);
}

#[test]
fn a_command_that_only_the_bad_log_shows_gives_only_what_bears_on_the_failure() {
    let found = of("[1/2] Building C object a.o\n{[2/2] Linking C executable a|FAILED: a.o\n\
                    cc -Iinclude -O2 -mfpu=neon -o a.o -c a.c\ncc: error: unrecognized command-line option '-mfpu=neon'}\n");
    assert_eq!(found, ["?flag -mfpu:  => -mfpu=neon"]);
}
