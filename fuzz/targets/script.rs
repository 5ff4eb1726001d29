#![no_main]
libfuzzer_sys::fuzz_target!(|data: &[u8]| buildwhy::fuzz("script", data));
