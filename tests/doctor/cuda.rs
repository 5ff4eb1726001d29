//! CUDA: trees for the logic, and NVIDIA's real compilers, runtimes and driver library.

use crate::clinic::{Clinic, all, assert_has, assert_no_error, the};
use crate::common::lab::Checked;
use crate::common::{commands, installed};

fn tool(name: &str) -> String {
    installed(name).display().to_string()
}

fn toolkit(clinic: &Clinic, major: u32, minor: u32) {
    let home = format!("root/usr/local/cuda-{major}.{minor}");
    clinic.foreign(
        &format!("{home}/bin/nvcc"),
        &format!("Cuda compilation tools, release {major}.{minor}, V{major}.{minor}.86"),
    );
    clinic.lab.write(
        &format!("{home}/include/cuda.h"),
        format!("#define CUDA_VERSION {}\n", major * 1000 + minor * 10),
    );
    clinic.lab.write(
        &format!("{home}/include/crt/host_config.h"),
        "#if __GNUC__ > 12\n\n#error -- unsupported GNU version!\n",
    );
    clinic.lab.write(&format!("{home}/lib64/libcudart.so.{major}.{minor}.79"), "");
}

fn driver(clinic: &Clinic, library: &str, module: &str) {
    clinic.lab.write(&format!("root/usr/lib64/libcuda.so.{library}"), "");
    clinic.link("root/usr/lib64/libcuda.so.1", &format!("libcuda.so.{library}"));
    clinic.lab.write(
        "root/proc/driver/nvidia/version",
        format!("NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  {module}  Release Build\n"),
    );
}

fn tree() -> Clinic {
    let clinic = Clinic::new();
    clinic.foreign("root/usr/bin/gcc-12", "");
    clinic.link("root/usr/bin/gcc", "gcc-12");
    toolkit(&clinic, 12, 4);
    toolkit(&clinic, 13, 0);
    clinic.link("root/usr/local/cuda", "cuda-12.4");
    driver(&clinic, "550.135", "550.135");
    clinic
}

fn doctor(clinic: &Clinic, variables: &str) -> Checked {
    clinic.json(&format!("export LC_ALL=C {variables}"), "doctor --root root")
}

#[test]
fn every_toolkit_is_listed_and_only_the_one_in_use_must_fit_the_driver() {
    let clinic = tree();
    let checked = doctor(&clinic, "");
    assert_eq!(checked.outline(), [""; 0]);
    assert_has(
        &checked.report["facts"],
        &["CUDA 12.4 in NVIDIA layout", "CUDA 13.0 in NVIDIA layout, not in use", "550.135, for CUDA 12.4"],
    );
    assert_has(&the(&doctor(&clinic, "CUDA_HOME=/usr/local/cuda-13.0"), "error gpu-driver"), &["580"]);
    the(
        &doctor(&clinic, "CUDA_HOME=/usr/local/cuda-12.4 PATH=/usr/local/cuda-13.0/bin:/usr/bin"),
        "error gpu-driver",
    );
    driver(&clinic, "535.54.03", "535.54.03");
    assert_has(&the(&doctor(&clinic, ""), "warning gpu-driver"), &["CUDA 12.2", "PTX"]);
}

#[test]
fn library_and_module_headers_and_nvcc_and_host_compiler_must_agree() {
    let clinic = tree();
    driver(&clinic, "550.163.01", "550.135");
    assert_has(&the(&doctor(&clinic, ""), "error gpu-driver"), &["550.163.01", "550.135", "reboot"]);

    let clinic = tree();
    assert_has(
        &the(&doctor(&clinic, "CPATH=/usr/local/cuda-13.0/include"), "warning cuda-version"),
        &["unset CPATH"],
    );
    clinic.foreign("root/usr/bin/g++-13", "");
    assert_has(
        &the(&doctor(&clinic, "CUDAHOSTCXX=g++-13"), "error cuda-host-compiler"),
        &["GCC 13", "GCC 12"],
    );
    clinic.lab.write("root/usr/local/cuda-12.4/include/cuda.h", "#define CUDA_VERSION 11080\n");
    assert_has(&the(&doctor(&clinic, ""), "error cuda-version"), &["12.4", "11.8"]);
}

#[test]
fn pytorch_and_jax_are_held_against_the_toolkit() {
    let clinic = tree();
    clinic.foreign("root/usr/bin/python3", "");
    let torch = |cuda: &str| {
        clinic.lab.write(
            "root/site/torch/version.py",
            format!("__version__ = '2.5.1'\ncuda: Optional[str] = {cuda}\n"),
        )
    };
    for fitting in ["None", "'12.4'"] {
        torch(fitting);
        assert_eq!(doctor(&clinic, "PYTHONPATH=/site").outline(), [""; 0]);
    }
    clinic.lab.write("root/site/jax_cuda11_plugin-0.4.25.dist-info/METADATA", "");
    assert_eq!(the(&doctor(&clinic, "PYTHONPATH=/site"), "warning cuda-version")["subject"], "jax");
    torch("'11.8'");
    toolkit(&clinic, 11, 8);
    let finding = the(&doctor(&clinic, "PYTHONPATH=/site"), "error cuda-version");
    assert_eq!(commands(&finding), ["export CUDA_HOME=/usr/local/cuda-11.8"]);
}

#[test]
fn a_cuda_home_that_does_not_exist_is_an_error() {
    let finding = Clinic::new().cure("export CUDA_HOME=$PWD/cuda-12.1", "error wrong-path");
    assert_has(&finding, &["CUDA_HOME", "cuda-12.1", "does not exist"]);
    let finding = the(&doctor(&tree(), "CUDA_HOME=/usr/local/cuda-12.4/bin"), "error wrong-path");
    assert_eq!(commands(&finding), ["export CUDA_HOME=/usr/local/cuda-12.4"]);
}

#[test]
#[ignore = "needs g++ 14 or older, and nvcc 12.9 from conda-forge and 13 from PyPI"]
fn real_toolkits_are_found_with_their_missing_lib64() {
    for (home, facts) in [(tool("cu129"), ["12.9", "conda"]), (tool("nvcc13/nvidia/cu13"), ["13.5", "PyPI"])]
    {
        let clinic = Clinic::new();
        // The remedy makes links, so it gets a copy of the toolkit's folders.
        clinic.lab.sh(&format!("mkdir nvidia; cp -al {home} nvidia/ 2>/dev/null || cp -a {home} nvidia/"));
        let setup = if facts[1] == "conda" {
            "mv nvidia/cu129 . 2>/dev/null || :; export PATH=$PWD/cu129/bin:$PATH"
        } else {
            "export CUDA_HOME=$PWD/nvidia/cu13"
        };
        let checked = clinic.doctor(setup);
        assert_has(&checked.report["facts"]["cuda toolkit"], &facts);
        assert_has(&checked.report["facts"]["nvcc"], &["compiles and links"]);
        assert_has(&clinic.cure(setup, "warning wrong-path")["subject"], &["lib64"]);
    }
    let finding = Clinic::new()
        .cure(&format!("export CUDA_HOME=/nowhere PATH={}/bin:$PATH", tool("cu129")), "error wrong-path");
    assert_eq!(commands(&finding), [format!("export CUDA_HOME={}", tool("cu129"))]);
}

#[test]
#[ignore = "needs NVIDIA's stub and driver library 575"]
fn the_real_stub_is_told_from_the_real_driver() {
    let clinic = Clinic::new();
    let (stubs, real) = (tool("driverstub/targets/x86_64-linux/lib/stubs"), tool("driver575/cuda-compat"));
    clinic.lab.sh(&format!("mkdir copy; cp {stubs}/libcuda.so copy/libcuda.so.1"));
    let finding = clinic.cure(&format!("export LD_LIBRARY_PATH=$PWD/copy:{real}"), "error gpu-driver");
    assert_eq!(commands(&finding), [format!("export LD_LIBRARY_PATH={real}")]);
    clinic.cure(&format!("export LD_LIBRARY_PATH={stubs}"), "warning gpu-driver");
    let behind = clinic.doctor(&format!("export LD_LIBRARY_PATH={real}:$PWD/copy:{stubs}"));
    assert_eq!((all(&behind, "warning gpu-driver").len(), behind.status), (0, 0));
}

#[test]
#[ignore = "needs Python 3, NVIDIA's runtimes 12 and 13, nvcc 13 and driver library 575"]
fn runtime_13_is_too_new_for_driver_575_and_12_is_not() {
    let clinic = Clinic::new();
    let (driver, wheels) =
        (format!("export LD_LIBRARY_PATH={}", tool("driver575/cuda-compat")), tool("runtimes"));
    for way in [
        format!(":{wheels}/nvidia/cu13/lib"),
        format!(" CUDA_HOME={wheels}/nvidia/cu13"),
        format!(" PYTHONPATH={wheels}"),
        format!(" PATH={}:$PATH", tool("nvcc13/nvidia/cu13/bin")),
    ] {
        assert_has(
            &the(&clinic.doctor(&format!("{driver}{way}")), "error gpu-driver"),
            &["575.57.08", "CUDA 13", "580", "CUDA 12.9"],
        );
    }
    assert_no_error(
        &clinic.doctor(&format!("{driver}:{wheels}/nvidia/cuda_runtime/lib CUDA_HOME={}", tool("cu129"))),
    );
}

#[test]
#[ignore = "needs g++ 14 or older, nvcc 12.9 and conda-forge's GCC 15"]
fn gcc_15_is_too_new_for_nvcc_12_9_however_it_is_chosen() {
    let clinic = Clinic::new();
    let gcc = tool("gcc15/bin") + "/x86_64-conda-linux-gnu-g++";
    clinic.link("new/gcc", &gcc.replace("g++", "gcc"));
    for way in [
        "PATH=$PWD/new:$PATH".into(),
        format!("CUDAHOSTCXX={gcc}"),
        format!("CXX={gcc}"),
        format!("NVCC_PREPEND_FLAGS='-ccbin {gcc}'"),
    ] {
        let finding =
            clinic.cure(&format!("export CUDA_HOME={} {way}", tool("cu129")), "error cuda-host-compiler");
        assert_has(&finding, &["GCC 15", "GCC 14", "nvcc 12.9"]);
    }
}

#[test]
#[ignore = "needs g++ and nvcc 13"]
fn the_gpu_that_nvidia_smi_names_must_be_one_that_nvcc_knows() {
    let clinic = Clinic::new();
    let setup = format!("export CUDA_HOME={} PATH=$PWD:$PATH", tool("nvcc13/nvidia/cu13"));
    clinic.script("nvidia-smi", "echo 'NVIDIA A100-SXM4-80GB, 8.0, 615.20.01'");
    assert_no_error(&clinic.doctor(&setup));
    clinic.script("nvidia-smi", "echo 'Tesla V100-SXM2-16GB, 7.0, 615.20.01'");
    assert_has(
        &the(&clinic.doctor(&setup), "error gpu-arch"),
        &["sm_70", "Tesla V100", "CUDA 12.9 or older"],
    );
    clinic.script("nvidia-smi", "echo 'Failed to initialize NVML: Driver/library version mismatch'; exit 18");
    the(&clinic.doctor("export PATH=$PWD:$PATH"), "error gpu-driver");
}
