//! An op as it is written, before its attributes are read.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::attribute::Unread;
use crate::{OpKind, Region, Type, Values};

/// An op as written, in either form.
pub(super) struct Syntax<'a> {
    pub name: Cow<'a, str>,
    pub operands: Values,
    pub attributes: Unread<'a>,
    pub regions: Vec<Region>,
    pub result_types: SmallVec<[Type; 1]>,
    /// Set by a pretty form whose attributes have a syntax of their own.
    pub kind: Option<OpKind>,
}
