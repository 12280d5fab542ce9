//! JUnit XML: a test for each case on each target, and a failed one for each finding.

use crate::html::text;
use crate::{Report, Standing};

/// The element that says how a test ended, if not well, with its message and its body.
type Ending<'a> = Option<(&'static str, &'a str, &'a str)>;

impl Report {
    pub fn junit(&self) -> String {
        let mut tests: Vec<(String, &str, Ending)> = Vec::new();
        for ((name, target), (_, case)) in self.cases() {
            let element = [(Standing::Regressed, "failure"), (Standing::Skipped, "skipped")]
                .into_iter()
                .find(|(standing, _)| *standing == case.standing);
            tests.push((
                format!("replay {target}"),
                name,
                element.map(|(_, element)| (element, &*case.detail, &*case.command)),
            ));
        }
        let exhibits = self.exhibits();
        for finding in exhibits.iter().filter(|exhibit| exhibit.count.is_some()) {
            tests.push((
                format!("fuzz {}", finding.target),
                finding.subject,
                Some(("failure", finding.verdict, finding.program)),
            ));
        }
        for (name, _) in self
            .runs
            .iter()
            .filter(|(_, record)| record.campaign.is_some() && record.findings.is_empty())
        {
            tests.push(("fuzz".into(), name, None));
        }
        tests.extend(
            self.damaged
                .iter()
                .map(|(name, cause)| ("records".into(), &**name, Some(("error", &**cause, "")))),
        );

        let count = |wanted| {
            tests
                .iter()
                .filter(|(.., ending)| ending.is_some_and(|(element, ..)| element == wanted))
                .count()
        };
        let totals = format!(
            r#"tests="{}" failures="{}" errors="{}" skipped="{}""#,
            tests.len(),
            count("failure"),
            count("error"),
            count("skipped")
        );
        let test = |(class, name, ending): &(String, &str, Ending)| {
            let ending = ending.map(|(element, message, body)| {
                format!(r#"<{element} message="{}">{}</{element}>"#, text(message), text(body))
            });
            format!(
                "<testcase classname=\"{}\" name=\"{}\">{}</testcase>\n",
                text(class),
                text(name),
                ending.unwrap_or_default()
            )
        };
        let tests: String = tests.iter().map(test).collect();
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"shardcheck\" {totals}>\n{tests}</testsuite>\n</testsuites>\n"
        )
    }
}
