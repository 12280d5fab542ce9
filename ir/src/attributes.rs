//! The attributes that have no field of their own.

/// Each name with its value as written, which is empty for a unit attribute. They are printed
/// back unchanged.
pub type Attributes = Vec<(String, String)>;

/// The ops' own attributes that say how or where to run them, or repeat what is known already.
const HARMLESS: [&str; 21] = [
    "api_version",
    "arg_attrs",
    "backend_config",
    "composite_attributes",
    "execution_thread",
    "has_dynamic_root",
    "infeed_config",
    "kernel_name",
    "known_expanding_dimensions",
    "known_nonexpanding_dimensions",
    "layout",
    "minor_to_major",
    "no_inline",
    "outfeed_config",
    "output_operand_aliases",
    "res_attrs",
    "result_layout",
    "result_tilings",
    "source_layout",
    "version",
    "xla_shape",
];

/// By MLIR's rules an attribute with a dialect's prefix can be dropped, but XLA hides some of an
/// op's meaning among its frontend attributes.
pub(crate) fn may_change_meaning(name: &str, value: &str) -> bool {
    match name {
        "mhlo.frontend_attributes" => value.contains("_xla_send_recv_validation"),
        "mhlo.literal" => true,
        "result_accuracy" => !value.contains("<DEFAULT>"),
        _ => !name.contains('.') && !HARMLESS.contains(&name),
    }
}
