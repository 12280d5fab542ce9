//! A read or a write of part of a buffer.

use std::sync::Arc;

use super::region::Region;
use super::views::Root;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Mode {
    Read,
    Write,
    Free,
    /// A put or a get, which keeps its order among its like.
    Channel,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Access {
    pub root: Root,
    pub region: Arc<Region>,
    pub mode: Mode,
}

impl Access {
    pub fn whole(root: Root, mode: Mode) -> Self {
        Self { root, region: Region::whole().into(), mode }
    }
}
