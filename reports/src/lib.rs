//! The record that a campaign or a replay leaves in its directory.
//!
//! ```
//! use shardcheck_reports::Record;
//!
//! let directory = tempfile::tempdir()?;
//! let mut record = Record::new("0.1.0", "xla");
//! record.programs = 100;
//! record.write(directory.path())?;
//! assert_eq!(Record::read(directory.path())?, record);
//! # Ok::<(), std::io::Error>(())
//! ```

mod record;

pub use record::{Campaign, Covered, Finding, Record, write_atomically};
