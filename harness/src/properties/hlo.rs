//! HLO text that is nearly right, which gets further into the reader than random bytes do.

use shardcheck_ir::{Layouts, PerDevice, hlo};
use shardcheck_oracle::{Options, Reference};
use shardcheck_smith::Unstructured;

const MODULES: [&str; 2] = [include_str!("tour.hlo"), include_str!("regions.hlo")];
const NUMBERS: [&str; 8] = ["0", "1", "2", "3", "-1", "64", "4294967296", "281474976710656"];

/// One of the modules, with a few of its words and signs replaced or dropped.
pub(super) fn program(bytes: &[u8]) -> String {
    let bytes = &mut Unstructured::new(bytes);
    let module = *bytes.choose(&MODULES).unwrap_or(&MODULES[0]);
    let class =
        |byte: &u8| (byte.is_ascii_alphabetic() || b"%_-".contains(byte), byte.is_ascii_digit());
    let joins = |a: &u8, b: &u8| class(a) == class(b) && class(a) != (false, false);
    let mut tokens: Vec<&[u8]> = module.as_bytes().chunk_by(joins).collect();
    for _ in 0..bytes.int_in_range(1..=3).unwrap_or(1) {
        let at = bytes.choose_index(tokens.len()).unwrap_or(0);
        let kind = tokens[at].first().map(class);
        let alike: Vec<_> =
            tokens.iter().copied().filter(|it| it.first().map(class) == kind).collect();
        tokens[at] = match bytes.int_in_range(0..=7).unwrap_or(0) {
            0 => &[],
            1..=3 if kind == Some((false, true)) => {
                bytes.choose(&NUMBERS).unwrap_or(&"").as_bytes()
            }
            _ => bytes.choose(&alike).copied().unwrap_or_default(),
        };
    }
    String::from_utf8_lossy(&tokens.concat()).into()
}

/// Whatever is read as a per-device program can be given to the oracle, which must not panic.
pub(super) fn run(text: &str) {
    let Ok(compiled) = hlo::parse_per_device(text) else { return };
    let mut options = Options::default();
    options.limits.memory = 1 << 24;
    options.limits.work = 1 << 20;
    options.limits.iterations = 100;
    if let (Ok(reference), Some(layouts)) =
        (Reference::new(&compiled.module, &options), Layouts::of(&compiled.module))
    {
        reference.judge(&PerDevice::new(compiled.module.clone(), layouts));
    }
}
