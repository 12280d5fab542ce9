//! The record that a campaign or a replay leaves in its directory, and the report made of many.
//!
//! ```
//! use shardcheck_reports::{Record, Report};
//!
//! let directory = tempfile::tempdir()?;
//! let mut record = Record::new("0.1.0", "xla");
//! record.programs = 100;
//! record.write(directory.path())?;
//! assert_eq!(Record::read(directory.path())?, record);
//! let report = Report::new(vec![("night".into(), record)], Vec::new());
//! assert!(report.html().contains("<td>100</td>"));
//! # Ok::<(), std::io::Error>(())
//! ```

mod html;
mod junit;
mod markdown;
mod news;
mod record;
mod report;

pub use record::{Campaign, Case, Covered, Finding, Record, Standing, write_atomically};
pub use report::Report;
