#![allow(non_camel_case_types, unsafe_code, reason = "these are bindings to C")]

include!(concat!(env!("OUT_DIR"), "/bindings.rs"));

#[test]
fn generated_bindings_link_and_run() {
    // SAFETY: the function takes any integer but the least.
    assert_eq!(unsafe { imaxabs(-7) }, 7);
}
