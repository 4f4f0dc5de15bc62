//! A library whose root module is not the one that the host expects.

#![allow(unsafe_code, reason = "it writes out by hand what `export!` would")]

use abi_stable::{
    StableAbi,
    library::{CheckTypeLayout, LibHeader, RootModule, RootModuleResult},
    sabi_types::VersionStrings,
};

#[repr(C)]
#[derive(StableAbi)]
#[sabi(kind(Prefix(prefix_ref = LibraryRef)))]
pub struct Library {
    #[sabi(last_prefix_field)]
    pub endpoints: u8,
}

impl RootModule for LibraryRef {
    abi_stable::declare_root_module_statics! {LibraryRef}
    const BASE_NAME: &'static str = "opacert";
    const NAME: &'static str = "opacert";
    const VERSION_STRINGS: VersionStrings = VersionStrings::new("1.0.0");
}

extern "C" fn root() -> RootModuleResult {
    unreachable!("the layout check comes first")
}

#[unsafe(no_mangle)]
// SAFETY: the constructor never returns, so it cannot return a module of the wrong type.
pub static OPACERT_PLUGINS: LibHeader =
    unsafe { LibHeader::from_constructor::<LibraryRef>(root, CheckTypeLayout::Yes) };
