//! The `buildwhy` program.

fn main() -> std::process::ExitCode {
    buildwhy::main()
}
