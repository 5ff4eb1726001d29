//! Shell wrappers: the program that `which` reads out of each must be the one that the shell runs.

use crate::clinic::{Clinic, assert_has, steps, the};

const SETUP: &str = "export PATH=$PWD/bin:$PWD/real:$PATH TOP=$PWD CHOICE=b";

const WRAPPERS: &[&str] = &[
    r#"exec "$TOP/real/a" "$@""#,
    r#"if [ -x $TOP/real/gone ]; then exec gone "$@"; elif [ -x "$TOP/real/b" ]; then exec b "$@"; else exec a "$@"; fi"#,
    "if [[ -x $TOP/real/plain ]]\nthen\n  exec plain \"$@\"\nelif [[ ! -x $TOP/real/gone && -x $TOP/real/a ]] ; then\n  a \"$@\" # last\nfi",
    r#"[ -x "$TOP/real/gone" ] && exec gone "$@"; test -x $TOP/real/b || exec a "$@"; exec b "$@""#,
    r#"here="$(cd "$(dirname "$0")" && pwd)"; exec "$here/../real/a" "$@""#,
    r#"here=`dirname "$(readlink -f "${BASH_SOURCE[0]}")"`; exec env LC_ALL=C "${here%/bin}/real/b" ${1+"$@"}"#,
    r#": "${REAL:=a}"; exec -a tool "${OTHER:-$REAL}" -x "$@" 2>&1"#,
    r#"case "$CHOICE" in a|c) exec a "$@" ;; b*) exec b "$@" ;; *) exit 1 ;; esac"#,
    r#"case ${0##*/} in (tool) real=b;; *) real=a;; esac; $real "$@"; status=$?; echo "$@" >/dev/null; exit $status"#,
    r#"for own in gone plain b a; do if [ -x "$TOP/real/$own" ]; then break; fi; done; exec $own "$@""#,
    r#"if command -v gone >/dev/null 2>&1; then exec gone "$@"; fi; exec "$(command -v a)" "$@""#,
    "usage() {\n  cat <<'END'\nexec a \"$@\" isn't run\nEND\n}\nfunction main {\n  exec b \"$@\"\n}\n[ \"$1\" = --help ] && { usage; exit; }\nmain \"$@\"",
    "args=()\nwhile (( $# )); do\n  case \"$1\" in -W*) ;; *) args+=(\"$1\") ;; esac\n  shift\ndone\nexec a \\\n  \"${args[@]}\"",
    r#". "$TOP/settings"; export PATH="$TOP/other:$PATH"; exec $FROM_FILE "$@""#,
    r#"<"$TOP/settings" || exit; while :; do case "$1" in -W*) shift ;; *) break ;; esac; done; exec b "$@""#,
    r#"exec /bin/sh "$TOP/real/a" "$@""#,
    r#"REAL="nice -n 5 b"; exec $REAL "$@""#,
];

fn clinic() -> Clinic {
    let clinic = Clinic::new();
    for name in ["real/a", "real/b", "other/b"] {
        clinic.script(name, &format!("echo {name} 1.0"));
    }
    clinic.lab.write("real/plain", "");
    clinic.lab.write("settings", "FROM_FILE=b\n");
    clinic
}

#[test]
fn the_program_that_is_read_is_the_one_that_bash_runs() {
    let clinic = clinic();
    for wrapper in WRAPPERS {
        clinic.executable("bin/tool", format!("#!/usr/bin/env bash\n{wrapper}\n"));
        let report = clinic.json(SETUP, "which tool").report;
        assert_eq!(
            report["program_version"],
            clinic.lab.sh(&format!("{SETUP}; tool x.c")).trim(),
            "{wrapper}\n{report:#}"
        );
        assert_eq!(steps(&report["chain"]).len(), 2, "{wrapper}");
    }
}

#[test]
fn a_script_that_cannot_be_followed_says_where_and_is_not_run() {
    let clinic = clinic();
    for (wrapper, words) in [
        ("real=$(choose --for \"$1\")\nexec \"$real\" \"$@\"", "line 4"),
        (r#"if grep -q x "$1"; then exec a "$@"; else exec b "$@"; fi"#, "`a` and `b`"),
        (r#"case "$1" in *.c) real=a ;; *) real=b ;; esac; exec $real "$@""#, "line 3"),
        (r#"eval "$(settings)"; exec "$REAL" "$@""#, "line 3"),
        ("if [ -x a ]; then", "syntax"),
        ("again() { again; again; }; again", "too long"),
        (&"$(".repeat(10_000), "syntax"),
    ] {
        clinic.script("bin/tool", &format!("touch \"$TOP/ran\"\n{wrapper}"));
        let checked = clinic.json(SETUP, "which tool");
        assert_has(&the(&checked, "warning unknown"), &["bin/tool", "cannot be followed", words]);
        assert_eq!(
            (steps(&checked.report["chain"]), checked.report["real_path"].is_null()),
            (vec!["script tool".into()], true)
        );
    }
    assert!(!clinic.lab.path("ran").exists());
}

#[test]
fn a_script_that_does_its_own_work_is_the_program() {
    let clinic = clinic();
    clinic.script("bin/tool", "[ $# = 0 ] && exec /bin/sh \"$0\" --help\necho tool 6.4");
    let report = clinic.json(SETUP, "which tool").report;
    assert_eq!(
        (steps(&report["chain"]), &report["program_version"]),
        (vec!["script tool".into()], &"tool 6.4".into())
    );
}
