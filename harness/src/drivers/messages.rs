//! Turns what a failing compiler says into a name that is the same for every program that hits the
//! same fault.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::Failure;
use crate::Error;

const MAX_SIGNATURE_CHARACTERS: usize = 160;
const MAX_MESSAGE_LINES: usize = 12;
const MAX_LINE_CHARACTERS: usize = 400;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// Each gives a source file and a condition: absl's CHECK and LOG(FATAL), XLA's RET_CHECK, and C's
/// assert.
static CHECKS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    [
        r"(?m)(?:\bF\d{4} .*?|^[\d\-]+ [\d:.]+ F) (?:\S*/)?([\w.]+):\d+\] (?:Check failed: )?(.*?)(?: \([^()]* vs\. .*|  .*)?$",
        r"RET_CHECK failure \((?:\S*/)?([\w.]+):\d+\) (.*)",
        r"([\w.]+):\d+: .*Assertion [`'](.*)' failed",
        r"(?m)panicked at (?:\S*/)?([\w.]+):\d+:\d+:\n(.*)",
    ]
    .map(regex)
});

/// What varies with the program, in the order in which it is replaced.
static VARYING: LazyLock<[(Regex, &str); 6]> = LazyLock::new(|| {
    [
        (r"(?:(?:loc|callsite)\(.*?\)|\S+:\d+:\d+): ", ""),
        (r"%[\w.\-]+(?::\d+)? = .*", "<instruction>"),
        (r"\b(?:tensor<\S*>|(?:pred|bf16|[sufc]\d+\w*)\[[\d,<=]*\](?:\{[^}]*\})?)", "<type>"),
        (r#"\{.*\}|\[[^\]]*\d[^\]]*\]|[%@][\w.#\-]+|"\w+"|'\w+(?:, \w+)*'"#, "_"),
        (r"\b(?:0x[\da-fA-F]+|\d+(?:(?:, ?|[.x])\d+)*)\b", "#"),
        (r"\s+", " "),
    ]
    .map(|(pattern, stand_in)| (regex(pattern), stand_in))
});

/// A line without the numbers, shapes and names that vary.
pub(super) fn stable(line: &str) -> String {
    let start: String = line.chars().take(4 * MAX_LINE_CHARACTERS).collect();
    let replace = |line: String, (pattern, stand_in): &(Regex, &str)| {
        pattern.replace_all(&line, *stand_in).into_owned()
    };
    VARYING.iter().fold(start, replace).trim().chars().take(MAX_SIGNATURE_CHARACTERS).collect()
}

/// The line that names the fault: the first error, else the first line.
fn headline(text: &str) -> Option<&str> {
    let error = text.lines().find_map(|line| line.split_once("error: ")).map(|(_, rest)| rest);
    error.or_else(|| text.lines().find(|line| !line.trim().is_empty()))
}

fn failed_check(text: &str) -> Option<String> {
    let found = CHECKS.iter().find_map(|check| check.captures(text))?;
    Some(format!("{}: {}", &found[1], stable(&found[2])))
}

/// The start of a message, without a stack trace.
pub(super) fn excerpt(text: &str) -> String {
    let lines = text
        .lines()
        .take_while(|line| !line.contains("stack trace") && !line.contains("StackTrace"));
    // XLA's verifier names the pass last.
    let is_kept =
        |(at, line): &(usize, &str)| *at < MAX_MESSAGE_LINES || line.starts_with("Failed after ");
    let lines = lines.filter(|line| !line.trim().is_empty()).enumerate().filter(is_kept);
    let lines = lines.map(|(_, line)| line).take(2 * MAX_MESSAGE_LINES);
    let shorten =
        |line: &str| line.chars().filter(|c| !c.is_control()).take(MAX_LINE_CHARACTERS).collect();
    lines.map(shorten).collect::<Vec<String>>().join("\n")
}

/// How the system and the libraries say that the machine has run out of something.
static SHORTAGE: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        "(?m)^.*(?:No space left on device|Disk quota exceeded|Read-only file system|\
         Too many open files|Resource temporarily unavailable|pthread_create|\
         can't start new thread|failed to spawn thread|error while loading shared libraries).*$",
    )
});

/// How compilers say that a program is beyond them.
static ADMISSION: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        "(?i)unimplemented|unsupported|(?:not|n't) (?:yet |currently )?(?:implemented|support)|\
         only (?:\\w+ )?support|no support for|cannot have a single-device sharding|can(?:not|'t) be translated to XLA|\
         no (?:registered implementation|FFI handler)|custom emitter for \\S+ not found|\
         custom call target \\S+ (?:is|was) not (?:found|registered)|No such compile option|While setting option|\
         requires sharding along|amount must be entirely within|Amount ?must|Post elems per shard must|\
         Start index must be less than or equal to sharded|Limit index must occur",
    )
});

pub(super) fn setup(text: &str) -> Failure {
    Error::Setup { cause: excerpt(text) }.into()
}

pub(super) fn shortage(text: &str) -> Option<Failure> {
    SHORTAGE.find(text).map(|line| setup(line.as_str()))
}

fn admission(text: &str) -> Option<Failure> {
    let line = headline(text).filter(|line| ADMISSION.is_match(line))?;
    // A status may stand alone, with its reason below.
    let below = text.lines().map(str::trim).filter(|it| !it.is_empty()).nth(1);
    let line = below.filter(|_| line.trim_end().ends_with(':')).unwrap_or(line);
    Some(Failure::unsupported(format!("the target does not support this: {}", excerpt(line))))
}

/// A compiler reported an error and lived.
pub(super) fn refusal(text: &str) -> Failure {
    shortage(text).or_else(|| admission(text)).unwrap_or_else(|| Failure::Crash {
        signature: failed_check(text).unwrap_or_else(|| stable(headline(text).unwrap_or_default())),
        message: excerpt(text),
    })
}

/// How a process ended.
#[derive(serde::Deserialize)]
#[serde(untagged)]
pub(super) enum Ending {
    Code(i32),
    Signal(String),
}

/// A compiler's process ended, after printing `log`.
pub(super) fn death(ending: Ending, log: &str) -> Failure {
    // An abort or a panic is no plain refusal, whatever it says.
    let is_plain = matches!(ending, Ending::Code(_)) && failed_check(log).is_none();
    if let Some(failure) = shortage(log).or_else(|| admission(log).filter(|_| is_plain)) {
        return failure;
    }
    // What came before a failed check is only warnings.
    let start = CHECKS[0].find(log).map_or(0, |found| found.start());
    let (cause, is_signal) = match ending {
        Ending::Code(code) => (format!("exit code {code}"), false),
        Ending::Signal(signal) => (signal, true),
    };
    let message = format!("the compiler ended with {cause}\n{}", excerpt(&log[start..]));
    let said = headline(log).filter(|_| !is_signal || log.contains("ERROR"));
    match failed_check(log).or(said.map(stable)) {
        None if is_signal => Failure::Killed { signal: cause, message },
        said => Failure::Crash { signature: said.unwrap_or(cause), message },
    }
}

#[cfg(test)]
mod tests {
    use super::{Ending, Failure, death, refusal};

    fn signature(failure: Failure) -> String {
        let Failure::Crash { signature, .. } = failure else { panic!("{failure:?}") };
        signature
    }

    #[test]
    fn a_failed_check_is_named_by_its_file_and_condition() {
        let log = "W0101 a warning\nF0101 10:00:00.1 77 tile.cc:52] Check failed: a.size() == n (4 vs. 6) for s32[2,3]\n*** Check failure stack trace: ***";
        assert_eq!(
            signature(death(Ending::Signal("SIGABRT".into()), log)),
            "tile.cc: a.size() == n"
        );
        let older =
            "2025-01-01 10:00:00.1: F xla/spmd/fft.cc:116] Check failed: a % n == 0 (1 vs. 0)";
        assert_eq!(signature(death(Ending::Signal("SIGABRT".into()), older)), "fft.cc: a % n == #");
        let refused = "INTERNAL: RET_CHECK failure (xla/spmd/util.cc:90) dim < rank %pad.3 = s32[4]{0} pad(%x)";
        assert_eq!(signature(refusal(refused)), "util.cc: dim < rank <instruction>");
    }

    #[test]
    fn a_signature_holds_no_place_shape_or_number() {
        let refused = |text| signature(refusal(text));
        assert_eq!(
            refused("Failure:\nerror: \"-\":4:10: 'x.pad' op got tensor<2x3xf32> for 12"),
            refused("Failure:\nerror: \"-\":9:1: 'x.pad' op got tensor<i1> for 7"),
        );
        let inlined = "error: callsite(\"-\":4:10 at \"-\":9:1): shapes differ";
        assert_eq!(refused(inlined), "shapes differ");
        assert_eq!(refused("error: illegal: %3:2 = \"x.top\"(%a)"), "illegal: <instruction>");
        let silent = death(Ending::Signal("SIGSEGV".into()), "W0101 a warning");
        assert!(matches!(silent, Failure::Killed { signal, .. } if signal == "SIGSEGV"));
    }

    #[test]
    fn an_admitted_gap_is_no_crash() {
        for text in
            ["UNIMPLEMENTED: no such thing", "error: we only support 2 axes", "x isn't supported"]
        {
            assert!(matches!(refusal(text), Failure::Unsupported(_)), "{text}");
            assert!(matches!(death(Ending::Code(1), text), Failure::Unsupported(_)), "{text}");
        }
        let failed = "F0101 10:00:00.1 77 tile.cc:52] Check failed: ok unsupported rank";
        assert!(matches!(death(Ending::Signal("SIGABRT".into()), failed), Failure::Crash { .. }));
    }

    #[test]
    fn a_machine_that_runs_short_is_no_crash() {
        let threads = "F0101 10:00:00.1 77 env.cc:93] Check failed: ret == 0 (11 vs. 0) Thread tf_ creation via pthread_create() failed.";
        assert!(matches!(
            death(Ending::Signal("SIGABRT".into()), threads),
            Failure::Unavailable(_)
        ));
        assert!(matches!(refusal("[Errno 28] No space left on device"), Failure::Unavailable(_)));
    }
}
