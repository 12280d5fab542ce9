//! The short form, for a pull request or a job's summary.

use askama::Template;

use crate::Report;
use crate::text::printable;

#[derive(Template)]
#[template(path = "summary.md", escape = "none")]
struct Summary<'a> {
    report: &'a Report,
}

/// Text that no Markdown reader takes for markup, a link, a mention or a table's border.
fn plain(text: impl ToString) -> String {
    let line = Vec::from_iter(text.to_string().split_whitespace()).join(" ").replace('|', "\\|");
    let fence = "`".repeat(1 + line.split(|other| other != '`').map(str::len).max().unwrap_or(0));
    if line.is_empty() { line } else { format!("{fence} {line} {fence}") }
}

impl Report {
    pub fn markdown(&self) -> String {
        printable(&Summary { report: self }.to_string()) + "\n"
    }
}
