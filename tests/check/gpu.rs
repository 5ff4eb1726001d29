//! GPU code, and the driver's libraries.

use crate::lab::{CALLS_LEAF, LEAF, Lab};

#[test]
#[ignore = "needs nvcc"]
fn the_gpus_are_those_that_nvcc_was_asked_for() {
    let lab = Lab::new();
    lab.write("kernel.cu", "__global__ void fill(int *p) { *p = 1; }");
    let codes = "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90a,code=sm_90a -gencode arch=compute_75,code=compute_75";
    lab.sh(&format!("nvcc {codes} -Xcompiler -fPIC -c kernel.cu; nvcc {codes} -fatbin kernel.cu; cc -shared kernel.o -o libkernel.so; ar rc libkernel.a kernel.o"));
    for name in ["libkernel.so", "libkernel.a", "kernel.o", "kernel.fatbin"] {
        assert_eq!(
            lab.check(name).file()["gpus"],
            serde_json::json!(["sm_80", "sm_90a", "compute_75"]),
            "{name}"
        );
    }
    assert!(lab.text("kernel.fatbin").contains("GPU code for sm_80, sm_90a, compute_75"));
}

#[test]
fn an_absent_driver_is_a_doubt_and_no_error() {
    let lab = Lab::new();
    lab.library("libnvidia-example.so.1", LEAF, "");
    lab.program("app", CALLS_LEAF, "libnvidia-example.so.1; rm libnvidia-example.so.1");
    let checked = lab.check("app");
    assert_eq!(
        (checked.outline(), checked.loads()),
        (vec!["warning gpu-driver libnvidia-example.so.1".into()], None)
    );
}
