#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| pairofcleats::fuzzing::artifacts(bytes, tempfile::tempdir().unwrap().path()));
