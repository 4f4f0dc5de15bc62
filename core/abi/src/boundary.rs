//! The stable ABI: a library hands over endpoints, and an endpoint answers calls by name.
//! abi_stable checks these layouts at load, so nothing here may change.

#![allow(unsafe_code, reason = "abi_stable's macros and its library header need it")]
#![allow(non_local_definitions, reason = "abi_stable's macros write impls inside constants")]

pub use abi_stable::library::{LibHeader, RootModuleResult as RootResult};
use abi_stable::{
    StableAbi,
    library::{CheckTypeLayout, RootModule},
    prefix_type::{PrefixRefTrait, PrefixTypeTrait},
    sabi_trait,
    sabi_types::VersionStrings,
    std_types::{RBox, ROk, RSlice, RStr, RVec},
};
pub use inventory;

pub use crate::adapter::Adapter;

/// The one symbol that [`export!`](crate::export) defines.
pub const SYMBOL: &str = "OPACERT_PLUGINS";

#[sabi_trait]
pub trait Endpoint {
    /// Takes and returns the messages of [`wire`](crate::wire).
    #[sabi(last_prefix_field)]
    fn call(&mut self, method: RStr<'_>, request: RSlice<'_, u8>) -> RVec<u8>;
}

pub type EndpointBox = Endpoint_TO<'static, RBox<()>>;
pub type Endpoints = RVec<EndpointBox>;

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
    const VERSION_STRINGS: VersionStrings = abi_stable::package_version_strings!();
}

pub fn root(endpoints: extern "C" fn() -> Endpoints) -> RootResult {
    let library = Library { endpoints }.leak_into_prefix().to_prefix_ref();
    // SAFETY: the header erases the module's type, and the loader restores it after a layout check.
    ROk(unsafe { library.cast() })
}

pub const fn header(root: extern "C" fn() -> RootResult) -> LibHeader {
    // SAFETY: the one caller is `export!`, whose constructor returns what `root` made: a `LibraryRef`.
    unsafe { LibHeader::from_constructor::<LibraryRef>(root, CheckTypeLayout::Yes) }
}

/// A plugin that is linked into the program.
pub struct BuiltIn(pub fn() -> EndpointBox);

inventory::collect!(BuiltIn);
