//! The page: one file, with no script and nothing fetched.

mod exhibit;
mod pictures;

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::news::News;
use crate::{Report, Standing};

/// Anything from a program, a compiler or a record goes through here. XML cannot hold most control characters at all.
pub(crate) fn text(raw: &str) -> String {
    let is_forbidden = |character: char| {
        character.is_control() && !matches!(character, '\n' | '\t')
            || matches!(character, '\u{fffe}' | '\u{ffff}')
    };
    html_escape::encode_quoted_attribute(&raw.replace(is_forbidden, "\u{fffd}")).into_owned()
}

fn anchor(subject: &str, target: &str) -> String {
    let mut hasher = DefaultHasher::new();
    (subject, target).hash(&mut hasher);
    format!("f{:x}", hasher.finish())
}

fn badge(tone: &str, label: &str) -> String {
    format!(r#"<span class="badge {tone}">{}</span>"#, text(label))
}

/// `heads` is text, and each row is its cells' markup.
fn table<S: AsRef<str>>(
    heads: impl IntoIterator<Item = S>,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    let heads: String =
        heads.into_iter().map(|head| format!("<th>{}</th>", text(head.as_ref()))).collect();
    let row = |cells: Vec<String>| format!("<tr><td>{}</td></tr>\n", cells.join("</td><td>"));
    let rows: String = rows.into_iter().map(row).collect();
    if rows.is_empty() {
        rows
    } else {
        format!("<div class=\"scroll\"><table><tr>{heads}</tr>\n{rows}</table></div>")
    }
}

fn section(id: &str, title: &str, body: String) -> String {
    if body.is_empty() {
        body
    } else {
        format!("<section id=\"{id}\"><h2>{title}</h2>\n{body}</section>\n")
    }
}

impl Report {
    pub fn html(&self) -> String {
        let damaged = table(
            ["Record", "Cause"],
            self.damaged.iter().map(|(name, cause)| vec![text(name), text(cause)]),
        );
        let sections = [
            section(
                "changes",
                if self.has_baseline() {
                    "What changed since the baseline"
                } else {
                    "What is new (no baseline was given)"
                },
                self.changes(),
            ),
            section("damaged", "Damaged records, left out of this report", damaged),
            section("findings", "Findings", self.exhibits().iter().map(exhibit::card).collect()),
            section("cases", "Cases by release", self.case_table()),
            section("coverage", "What the campaigns covered", self.coverage()),
            section("trends", "Trends", pictures::trends(&self.nights())),
            section("runs", "Runs", self.run_table()),
        ];
        format!(
            r#"<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>shardcheck report</title><style>{}</style></head>
<body><h1>shardcheck report <small>{}</small></h1><p class="quiet">{}</p>
{}</body></html>
"#,
            include_str!("style.css"),
            self.records().last().map(|latest| latest.day()).unwrap_or_default(),
            self.totals(),
            sections.concat(),
        )
    }

    fn changes(&self) -> String {
        let exhibited: BTreeSet<_> = self
            .exhibits()
            .iter()
            .map(|exhibit| anchor(exhibit.subject, &exhibit.target))
            .collect();
        let item = |news: News| {
            let id = anchor(&news.subject, &news.target);
            let subject = text(&news.subject);
            let subject = if exhibited.contains(&id) {
                format!("<a href=\"#{id}\">{subject}</a>")
            } else {
                subject
            };
            let badge =
                badge(if news.change.is_bad() { "bad" } else { "good" }, news.change.label());
            format!(
                "<li>{badge} <b>{subject}</b> on {} <span class=\"quiet\">{}</span></li>\n",
                text(&news.target),
                text(&news.detail)
            )
        };
        let items: String = self.news().into_iter().map(item).collect();
        if items.is_empty() {
            "<p>Nothing.</p>".into()
        } else {
            format!("<ul class=\"news\">\n{items}</ul>")
        }
    }

    fn case_table(&self) -> String {
        let cases = self.cases_with_baseline();
        let by_release = |label: &String| {
            label
                .split(['@', '.'])
                .map(|part| (part.parse::<u32>().ok(), part.to_owned()))
                .collect::<Vec<_>>()
        };
        let mut targets =
            Vec::from_iter(cases.keys().map(|(_, target)| target.clone()).collect::<BTreeSet<_>>());
        targets.sort_by_key(by_release);
        let names: BTreeMap<_, _> =
            cases.iter().map(|((name, _), (_, case))| (*name, &case.title)).collect();
        let row = |(name, title): (&str, &String)| {
            let cell = |target: &String| {
                let Some((_, case)) = cases.get(&(name, target.clone())) else {
                    return String::new();
                };
                let verdict = case.verdict.as_deref().unwrap_or("skipped");
                match case.standing {
                    Standing::Regressed => badge("bad", &format!("{verdict}, regressed")),
                    Standing::Mended => badge("good", "mended"),
                    _ if case.fails() => badge("known", verdict),
                    _ => badge("", verdict),
                }
            };
            [format!("<span title=\"{}\">{}</span>", text(title), text(name))]
                .into_iter()
                .chain(targets.iter().map(cell))
                .collect()
        };
        table(
            ["Case"].into_iter().chain(targets.iter().map(String::as_str)),
            names.into_iter().map(row),
        )
    }

    /// Op by kind of sharding, and op by collective, on a logarithmic scale.
    fn coverage(&self) -> String {
        let mut views = [BTreeMap::<(&str, &str), u64>::new(), BTreeMap::new()];
        for covered in self.records().flat_map(|record| &record.coverage) {
            for (view, column) in views.iter_mut().zip([&covered.sharding, &covered.collective]) {
                let count = view.entry((&covered.op, column)).or_default();
                *count = count.saturating_add(covered.programs);
            }
        }
        let columns: Vec<_> = views
            .iter()
            .flat_map(|view| {
                view.keys()
                    .map(|&(_, column)| column)
                    .collect::<BTreeSet<_>>()
                    .into_iter()
                    .map(move |column| (view, column))
            })
            .collect();
        let most = views
            .iter()
            .flat_map(BTreeMap::values)
            .max()
            .map_or(1.0, |&most| (most as f64).ln_1p());
        let row = |op: &str| {
            let cell = |&(view, column): &(&BTreeMap<_, u64>, &str)| match view.get(&(op, column)) {
                Some(&count) => format!(
                    "<span class=\"heat\" style=\"--heat:{:.0}%\">{count}</span>",
                    55.0 * (count as f64).ln_1p() / most
                ),
                None => String::new(),
            };
            [text(op)].into_iter().chain(columns.iter().map(cell)).collect()
        };
        let ops: BTreeSet<_> = views[0].keys().map(|&(op, _)| op).collect();
        let heads = ["Op".into()]
            .into_iter()
            .chain(columns.iter().map(|(_, column)| column.replace('_', " ")));
        let map = table(heads, ops.into_iter().map(row));
        let note = "<p class=\"quiet\">How often an op met each kind of sharding, and each collective. An empty cell was never tried.</p>";
        if map.is_empty() { map } else { note.to_owned() + &map }
    }

    fn run_table(&self) -> String {
        let row = |(name, record): &(String, crate::Record)| {
            let kind = record.campaign.as_ref().map_or("replay".into(), |campaign| {
                format!("seed {}, shard {}/{}", campaign.seed, campaign.shard, campaign.shards)
            });
            let causes = record
                .causes
                .iter()
                .map(|(cause, count)| format!("{count}: {cause}\n"))
                .collect::<String>();
            vec![
                text(name)
                    + &if record.finished { String::new() } else { badge("known", "cut short") },
                text(&record.label()),
                kind,
                record.programs.to_string(),
                format!("<span title=\"{}\">{}</span>", text(&causes), record.inconclusive),
                record
                    .known
                    .values()
                    .fold(0u64, |sum, &count| sum.saturating_add(count))
                    .to_string(),
                format!("{:.0} s", record.seconds),
                text(&record.shardcheck),
            ]
        };
        table(
            ["Run", "Target", "Kind", "Programs", "Inconclusive", "Known", "Time", "shardcheck"],
            self.runs.iter().map(row),
        )
    }
}
