//! The types of buffer programs.

use std::fmt;
use std::sync::Arc;

use super::Commas;
use crate::ElementType;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    Index,
    Scalar(ElementType),
    /// `!air.async.token`
    Token,
    MemRef(Arc<MemRef>),
    /// Any other type, such as a vector or a tensor, as written.
    Other(Arc<str>),
    /// The type of a result of an op whose syntax is not known.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct MemRef {
    /// `None` if unranked; a size is `None` if dynamic.
    pub shape: Option<Vec<Option<i64>>>,
    pub element: Type,
    /// `None` for the row-major layout.
    pub layout: Option<Strided>,
    /// The memory space as written.
    pub space: Option<String>,
}

/// `strided<[..], offset: ..>`, with `None` for `?`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Strided {
    pub strides: Vec<Option<i64>>,
    pub offset: Option<i64>,
}

impl Type {
    /// A row-major memref of a static shape.
    pub fn memref(shape: &[i64], element: ElementType) -> Self {
        Self::memref_of(shape, Type::Scalar(element), None)
    }

    /// A memref of a static shape, with any element type and layout.
    pub fn memref_of(shape: &[i64], element: Type, layout: Option<Strided>) -> Self {
        let shape = Some(shape.iter().copied().map(Some).collect());
        Type::MemRef(Arc::new(MemRef { shape, element, layout, space: None }))
    }

    pub fn as_memref(&self) -> Option<&MemRef> {
        match self {
            Type::MemRef(memref) => Some(memref),
            _ => None,
        }
    }
}

struct Extent(Option<i64>);

impl fmt::Display for Extent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(extent) => write!(f, "{extent}"),
            None => f.write_str("?"),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Index => f.write_str("index"),
            Type::Scalar(element) => write!(f, "{element}"),
            Type::Token => f.write_str("!air.async.token"),
            Type::MemRef(memref) => write!(f, "{memref}"),
            Type::Other(text) => f.write_str(text),
            Type::Unknown => f.write_str("none"),
        }
    }
}

impl fmt::Display for MemRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("memref<")?;
        match &self.shape {
            Some(shape) => shape.iter().try_for_each(|&size| write!(f, "{}x", Extent(size)))?,
            None => f.write_str("*x")?,
        }
        write!(f, "{}", self.element)?;
        if let Some(Strided { strides, offset }) = &self.layout {
            write!(f, ", strided<[{}]", Commas(strides.iter().map(|&stride| Extent(stride))))?;
            if *offset != Some(0) {
                write!(f, ", offset: {}", Extent(*offset))?;
            }
            f.write_str(">")?;
        }
        if let Some(space) = &self.space {
            write!(f, ", {space}")?;
        }
        f.write_str(">")
    }
}
