//! The CUDA toolkits, driver and GPUs of a system. Nothing of NVIDIA's is loaded into this process.

mod driver;
mod toolkit;

pub(crate) use driver::{Driver, Gpus, kernel_module};
pub(crate) use toolkit::{HOME_VARIABLES, Toolkit, headers_in, runtime_in};
