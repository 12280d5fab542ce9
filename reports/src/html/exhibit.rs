//! One finding's card.

use serde_json::Value;

use super::{anchor, badge, pictures, table, text};
use crate::report::Exhibit;

/// Longer programs start folded.
const OPEN_LINES: usize = 25;

fn shown(value: &Value) -> String {
    text(&value.as_str().map_or_else(|| value.to_string(), Into::into))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn card(exhibit: &Exhibit) -> String {
    let Exhibit {
        subject,
        title,
        target,
        verdict,
        count,
        program,
        outcome,
        graph,
        command,
        directory,
    } = exhibit;
    let about =
        count.map_or(text(title), |count| format!("Generated programs that showed it: {count}"));
    let causes: String = list(&outcome["causes"])
        .iter()
        .map(|cause| format!("<pre>{}</pre>", shown(&cause["message"])))
        .collect();
    let directory = directory
        .map(|directory| format!("<p class=\"quiet\">To reproduce it, in {}:</p>", text(directory)))
        .unwrap_or_default();
    format!(
        "<article id=\"{}\"><h3>{} {} <small>on {}</small></h3><p class=\"quiet\">{about}</p>\n{}{}{causes}\
         <details{}><summary>Program</summary><pre class=\"program\">{}</pre></details>{directory}<pre class=\"command\">{}</pre></article>\n",
        anchor(subject, target),
        badge("bad", verdict),
        text(subject),
        text(target),
        outcome.get("witness").map(witness).unwrap_or_default(),
        list(&outcome["findings"]).iter().map(|finding| race(finding, graph)).collect::<String>(),
        if program.lines().count() <= OPEN_LINES { " open" } else { "" },
        text(program),
        text(command),
    )
}

fn witness(witness: &Value) -> String {
    let field = |name: &str| shown(&witness[name]);
    let place =
        format!("result {}{} on device {}", field("result"), field("index"), field("device"));
    let values = table(
        ["Element", "Expected", "Actual"],
        [vec![place, field("expected"), format!("<b class=\"wrong\">{}</b>", field("actual"))]],
    );
    let first = &witness["first_divergence"];
    let first = first.is_object().then(|| {
        format!(
            " The first op that diverges is {}, on line {}.",
            shown(&first["op"]),
            shown(&first["line"])
        )
    });
    format!(
        "<div class=\"witness\">{}<div>{values}<p class=\"quiet\">{} of {} elements differ. Inputs: {}.{}</p></div></div>\n",
        pictures::mesh(&witness["mesh"], list(&witness["wrong_devices"])),
        field("differing"),
        field("elements"),
        field("round"),
        first.unwrap_or_default(),
    )
}

fn race(finding: &Value, graph: &Value) -> String {
    let sites = [&finding["first"], &finding["second"]];
    let row = |site: &Value| {
        let views: Vec<_> = list(&site["views"]).iter().map(|view| shown(&view["op"])).collect();
        vec![shown(&site["line"]), shown(&site["op"]), shown(&site["action"]), views.join(", ")]
    };
    format!(
        "<p>{} on {}, at element {}</p>{}{}",
        shown(&finding["fault"]),
        shown(&finding["buffer"]),
        shown(&finding["element"]),
        table(["Line", "Op", "Does", "Through"], sites.map(row)),
        pictures::graph(graph, sites.map(|site| site["line"].as_u64().unwrap_or(0))),
    )
}
