//! What a plugin that was built against the first interface looks like from outside.
//!
//! **Never edit this crate to make a test pass.** It shares no code with `core/abi`, so a change
//! there that breaks it would strand every plugin that users have built.

#![allow(non_local_definitions, reason = "abi_stable's macros write impls inside constants")]

mod messages;
mod plugins;

use abi_stable::{
    StableAbi,
    library::{CheckTypeLayout, LibHeader, RootModule, RootModuleResult},
    prefix_type::{PrefixRefTrait, PrefixTypeTrait},
    sabi_trait,
    sabi_trait::TD_Opaque,
    sabi_types::VersionStrings,
    std_types::{RBox, ROk, RSlice, RStr, RVec},
};
use messages::Kind;

#[sabi_trait]
pub trait Endpoint {
    #[sabi(last_prefix_field)]
    fn call(&mut self, method: RStr<'_>, request: RSlice<'_, u8>) -> RVec<u8>;
}

impl Endpoint for Kind {
    fn call(&mut self, method: RStr<'_>, request: RSlice<'_, u8>) -> RVec<u8> {
        plugins::answer(*self, &method, &request).into()
    }
}

type Endpoints = RVec<Endpoint_TO<'static, RBox<()>>>;

#[repr(C)]
#[derive(StableAbi)]
#[sabi(kind(Prefix(prefix_ref = LibraryRef)))]
pub struct Library {
    #[sabi(last_prefix_field)]
    pub endpoints: extern "C" fn() -> Endpoints,
}

impl RootModule for LibraryRef {
    abi_stable::declare_root_module_statics! {LibraryRef}
    const BASE_NAME: &'static str = "opacert";
    const NAME: &'static str = "opacert";
    const VERSION_STRINGS: VersionStrings = VersionStrings::new("1.0.0");
}

extern "C" fn endpoints() -> Endpoints {
    let kinds = [Kind::Dynamics, Kind::Learner, Kind::Pwl, Kind::Solver];
    kinds.into_iter().map(|kind| Endpoint_TO::from_value(kind, TD_Opaque)).collect()
}

extern "C" fn root() -> RootModuleResult {
    // SAFETY: the loader restores the module's type after it has checked the layout.
    ROk(unsafe { Library { endpoints }.leak_into_prefix().to_prefix_ref().cast() })
}

#[unsafe(no_mangle)]
// SAFETY: `root` returns a `LibraryRef`.
pub static OPACERT_PLUGINS: LibHeader =
    unsafe { LibHeader::from_constructor::<LibraryRef>(root, CheckTypeLayout::Yes) };
