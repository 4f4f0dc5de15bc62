//! Names for what has been added to the first release's formats. A reader refuses what it does not
//! know, so a plugin is sent an addition only if it lists that name.

/// The key `model_note` of a problem.
pub(crate) const MODEL_NOTE: &str = "model-note";
/// The format `opacert-certificate/2`.
pub(crate) const CERTIFICATE_2: &str = "certificate-2";
/// A state whose range has `inf` or `-inf` for an end.
pub(crate) const UNBOUNDED_STATES: &str = "unbounded-states";
/// The keys of a network's layer besides `weights` and `bias`.
pub(crate) const LAYER_KINDS: &str = "layer-kinds";
/// The functions from `atan` to `interp`, which a file may also use as names.
pub(crate) const MORE_FUNCTIONS: &str = "more-functions";
/// `notion = "k-step"`, with the key `look_back`.
pub(crate) const K_STEP: &str = "k-step";
/// A name with an index, such as `x[0]`.
pub(crate) const INDEXED_NAMES: &str = "indexed-names";

/// All that this reader knows.
pub const FEATURES: &[&str] = &[
    MODEL_NOTE,
    CERTIFICATE_2,
    UNBOUNDED_STATES,
    LAYER_KINDS,
    MORE_FUNCTIONS,
    K_STEP,
    INDEXED_NAMES,
];
