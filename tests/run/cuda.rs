//! The founding failures of CUDA, with NVIDIA's real compiler, runtimes and driver, and no GPU.

use crate::common::installed;
use crate::{Runs, assert_verified, project};

#[test]
#[ignore = "needs nvcc"]
fn an_empty_macro_is_traced_to_lib64() {
    let makefile = "LIBS ?= $(CUDA_HOME)/lib64\nMAJOR = $(word 3,$(subst ., ,$(notdir $(shell ls $(LIBS)/libcudart.so.*.*))))\n\
        a.o: a.cu\n\t@$(CUDA_HOME)/bin/nvcc -arch=sm_75 -DMAJOR=$(MAJOR) -c a.cu\n";
    let lab = project(&[
        ("Makefile", makefile),
        ("a.cu", "int show(int, int);\nint major() { return show(0, MAJOR); }\n"),
    ]);
    std::os::unix::fs::symlink(installed("cu129"), lab.path("project/cuda")).unwrap();
    let ran = lab.run("make CUDA_HOME=cuda");
    assert_verified(&ran, "wrong-path", &["`cuda/lib`", "Makefile:1"]);
    lab.follow(&ran);
}

#[test]
#[ignore = "needs CUDA's runtimes and driver"]
fn the_drivers_faults_are_told_apart() {
    let source = "#include <stdio.h>\nint cudaFree(void *); const char *cudaGetErrorString(int);\n\
        int main(void) { int e = cudaFree(0); printf(\"error %d: %s\\n\", e, cudaGetErrorString(e)); return e != 0; }";
    let lab = project(&[("probe.c", source)]);
    let (runtimes, driver) =
        (installed("runtimes").join("nvidia"), installed("driver575").join("cuda-compat"));
    for (major, folder) in [(12, "cuda_runtime"), (13, "cu13")] {
        let folder = runtimes.join(folder).join("lib");
        lab.sh(&format!(
            "cd project; cc probe.c -L{0} -l:libcudart.so.{major} -Wl,-rpath,{0} -o probe{major}",
            folder.display()
        ));
    }
    let stub = installed("driverstub").join("targets/x86_64-linux/lib/stubs/libcuda.so");
    std::os::unix::fs::symlink(stub, lab.path("project/stub/libcuda.so.1")).unwrap();
    let with = |folder: &str, program: &str| lab.run(&format!("env LD_LIBRARY_PATH={folder} ./{program}"));
    let driver = driver.to_str().unwrap();
    assert_verified(&with("", "probe12"), "gpu-driver", &["no NVIDIA driver"]);
    assert_verified(&with(driver, "probe13"), "gpu-driver", &["575", "580"]);
    assert_verified(&with(driver, "probe12"), "gpu-driver", &["no GPU"]);
    assert_verified(&with("stub", "probe12"), "gpu-driver", &["stub", "LD_LIBRARY_PATH"]);
}
