//! Names what a program's text picks up on its way from a terminal, a chat or a notebook.

use std::sync::LazyLock;

use regex_lite::Regex;
use shardcheck_ir::Position;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

static START: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"^\s*(?:module\b.*\{|func\.func |sdy\.mesh |HloModule |#\w+ = |"(?:builtin\.module|func\.func|sdy\.mesh)")"#,
    )
});
/// Python's `repr`, or a JSON string.
static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"^\s*(?:Out\[\d+\]: *)?b?['"]+\s*(?:module|func\.func |sdy\.mesh |HloModule|#loc|$)"#)
});
/// As absl and Python's `logging` start one.
static LOGGED: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"^\W*(?:[IWEF]\d{4} |\d{4}-\d\d-\d\d[ T]|(?:DEBUG|INFO|WARNING|ERROR)\b)|\wWarning: ")
});

/// What to take away, if that is why `text` cannot be read at `error`.
pub(super) fn advice(text: &str, error: Position) -> Option<String> {
    let at = (error.line as usize).checked_sub(1)?;
    let line = text.lines().nth(at)?;
    let start = text.lines().position(|line| START.is_match(line));
    let before = start.filter(|&start| at < start).map(|start| {
        format!("the program starts at line {}; remove what stands before it", start + 1)
    });
    if ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence)) {
        Some("this is a Markdown fence; remove it, and its partner".into())
    } else if QUOTED.is_match(line) {
        Some("the program is in quotes; save the string itself, as `print` shows it, and not its `repr`".into())
    } else if LOGGED.is_match(line) {
        Some(format!(
            "this looks like a log line; {}",
            before.unwrap_or("remove what the logger added".into())
        ))
    } else {
        before.filter(|_| !line.trim_start().starts_with(['#', '!']))
    }
}

#[cfg(test)]
mod tests {
    use crate::Source;

    #[test]
    fn what_surrounds_a_program_is_named() {
        let program = "module {\n  func.func @main() {\n    return\n  }\n}\n";
        for (text, named) in [
            (format!("WARNING:jax:no GPU\n{program}"), "log line; the program starts at line 2"),
            (format!("{program}I0101 10:00:00.1 7 x.cc:1] done\n"), "log line"),
            (format!("I0101 10:00:00.1 7 x.cc:1] {program}"), "log line"),
            (format!("step 1 of 3\n\n{program}"), "starts at line 3"),
            (format!("```mlir\n{program}```\n"), "fence"),
            (format!("{program:?}"), "quotes"),
            (format!("'{}'", program.escape_debug()), "quotes"),
            (format!("\"\"\"\n{program}\"\"\""), "quotes"),
        ] {
            let message = Source::new("p", &text).program().unwrap_err().to_string();
            assert!(message.contains(named), "{text}: {message}");
        }
        let broken = Source::new("p", program.replace("return", "retur")).program().unwrap_err();
        assert!(!broken.to_string().contains("remove"), "{broken}");
    }
}
