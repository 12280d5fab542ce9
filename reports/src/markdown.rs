//! The short form, for a pull request or a job's summary.

use crate::Report;

/// Text that no Markdown reader takes for markup, a link, a mention or a table's border.
fn plain(text: &str) -> String {
    let line = text
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .replace(char::is_control, "\u{fffd}")
        .replace('|', "\\|");
    let fence = "`".repeat(1 + line.split(|other| other != '`').map(str::len).max().unwrap_or(0));
    if line.is_empty() { line } else { format!("{fence} {line} {fence}") }
}

fn table<const N: usize>(
    title: &str,
    heads: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let rows: String = rows.into_iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
    if rows.is_empty() {
        rows
    } else {
        format!("\n## {title}\n\n| {} |\n|{}\n{rows}", heads.join(" | "), "---|".repeat(N))
    }
}

impl Report {
    pub fn markdown(&self) -> String {
        let damaged = self.damaged.iter().map(|(name, cause)| [plain(name), plain(cause)]);
        let news = self.news().into_iter().map(|news| {
            [
                news.change.label().into(),
                plain(&news.subject),
                plain(&news.target),
                plain(&news.detail),
            ]
        });
        let findings = self.exhibits().into_iter().filter_map(|finding| {
            Some([plain(finding.subject), plain(&finding.target), finding.count?.to_string()])
        });
        [
            format!("# shardcheck report\n\n{}\n", self.totals()),
            table("Damaged records", ["Record", "Cause"], damaged),
            table("What changed", ["Change", "What", "Target", "Detail"], news),
            table("Findings", ["Signature", "Target", "Programs"], findings),
        ]
        .concat()
    }
}
