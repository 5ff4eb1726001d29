//! What this processor tells glibc's loader, which picks optimised copies of a library by it.

#[derive(Debug, Default)]
pub(crate) struct Processor {
    /// The folders under `glibc-hwcaps` that it can use, best first.
    pub(crate) levels: Vec<&'static str>,
    /// `$PLATFORM`, where that is not the architecture's name.
    pub(crate) platform: Option<&'static str>,
}

impl Processor {
    /// This processor if it has the architecture `arch`, and otherwise the plainest that does.
    pub(crate) fn running(arch: &str) -> Self {
        if arch == "x86_64" { Self::x86_64() } else { Self::default() }
    }

    #[cfg(target_arch = "x86_64")]
    fn x86_64() -> Self {
        macro_rules! has {
            ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
        }
        let v2 = has!("cmpxchg16b" "popcnt" "sse3" "sse4.1" "sse4.2" "ssse3");
        let v3 = v2 && has!("avx" "avx2" "bmi1" "bmi2" "f16c" "fma" "lzcnt" "movbe");
        let v4 = v3 && has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl");
        let levels = [(v4, "x86-64-v4"), (v3, "x86-64-v3"), (v2, "x86-64-v2")];
        let is_intel = std::arch::x86_64::__cpuid(0).ebx.to_le_bytes() == *b"Genu";
        Self {
            levels: levels.into_iter().filter_map(|(is_met, level)| is_met.then_some(level)).collect(),
            platform: (is_intel && v3).then_some("haswell"),
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn x86_64() -> Self {
        Self::default()
    }
}
