//! Real package clients, and a real history that breaks twice.

use super::*;

/// Formats a protobuf `StringPiece` with `%s`, which needs its conversion to a string to be implicit.
const SOURCE: &str = r#"#include "absl/strings/str_format.h"
#include "google/protobuf/stubs/status.h"

template <typename... T> std::string Line(const absl::FormatSpec<T...>& format, const T&... values) {
  return absl::StrFormat(format, values...);
}
std::string Show(const google::protobuf::util::Status& status) { return Line("%s", status.message()); }
"#;

const COMPILE: &str = r#"get() {
  test -d "$2/include" || micromamba create -qy --no-deps --override-channels -c conda-forge -p "$2" "$1"
}
get libabseil==20211102.0 "$1/abseil" && get "libprotobuf==$2" "$1/protobuf-$2" &&
g++ -std=c++17 -fsyntax-only -I"$1/abseil/include" -I"$1/protobuf-$2/include" show.cc
"#;

#[test]
#[ignore = "needs micromamba, conda-forge and g++"]
fn protobuf_breaks_in_3_12_3_and_last_works_in_3_12_4() {
    let lab = Lab::new();
    lab.write("show.cc", SOURCE);
    lab.write("compile.sh", COMPILE);
    let versions =
        "3.9.2,3.10.1,3.11.4,3.12.3,3.12.4,3.13.0.1,3.14.0,3.15.8,3.16.0,3.17.2,3.18.1,3.19.4,3.20.3,3.21.12";
    let command = format!("--state state --format json --versions {versions} -- sh compile.sh \"$PWD\" {{}}");
    let ran = bisect(&lab, &command);
    assert_eq!(ran.report["newest_good"], "3.12.4", "{}", ran.stdout);
    assert_eq!(
        ran.report["boundaries"],
        json!([{"good": "3.11.4", "bad": "3.12.3"}, {"good": "3.12.4", "bad": "3.13.0.1"}])
    );
}

#[test]
#[ignore = "needs pip and PyPI"]
fn pip_lists_the_releases() {
    let script = r#"pip install -q --no-deps --target six-{} six=={} && cd six-{} && python3 -c "import six; six.moves.queue; assert not hasattr(six, \"ensure_str\")""#;
    let ran =
        bisect(&Lab::new(), &format!("--format json --pip six --from 1.9.0 --to 1.13.0 -- sh -c '{script}'"));
    assert_eq!(
        ran.report["versions"],
        json!(["1.9.0", "1.10.0", "1.11.0", "1.12.0", "1.13.0"]),
        "{}",
        ran.stderr
    );
    assert_eq!(ran.report["boundaries"], json!([{"good": "1.11.0", "bad": "1.12.0"}]), "{}", ran.stdout);
}

#[test]
#[ignore = "needs micromamba and conda-forge"]
fn micromamba_lists_the_releases() {
    let ran = bisect(&Lab::new(), "--format json --conda libprotobuf --channel conda-forge -- true {}");
    let versions = ran.report["versions"].as_array().unwrap_or_else(|| panic!("{}", ran.stderr));
    let places =
        ["3.9.2", "3.12.4", "3.13.0.1"].map(|version| versions.iter().position(|one| one == version));
    assert!(places[0].is_some() && places.is_sorted(), "{versions:?}");
}

#[test]
fn condas_own_listing_is_read_too() {
    let lab = Lab::new();
    let listing =
        json!({"dep": [{"version": "1.10"}, {"version": "1.9"}, {"version": "1.9"}, {"version": "1.10a"}]});
    lab.write("conda", format!("#!/bin/sh\necho '{listing}'"));
    lab.sh("chmod +x conda");
    let ran = bisect(&lab, "--format json --conda dep --client ./conda -- true {}");
    assert_eq!(ran.report["versions"], json!(["1.9", "1.10a", "1.10"]));
}
