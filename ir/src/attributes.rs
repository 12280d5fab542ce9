//! The attributes that have no field of their own.

/// Each name with its value as written, which is empty for a unit attribute. They are printed
/// back unchanged.
pub type Attributes = Vec<(String, String)>;
