//! Whether the calls with side effects still happen, with the same operands.

use rustc_hash::FxHashMap;

use crate::machine::Effect;
use crate::number::Mode;
use crate::ops::Site;
use crate::taint;

/// In wide arithmetic, operands this close differ by no more than a constant folded in f32.
const ROUNDING: f64 = 1.0 / (1 << 20) as f64;

/// A call that the two programs do not make alike.
pub(super) struct Lapse<'m> {
    /// The source's call, or another one of the same function.
    pub(super) site: Site<'m>,
    pub(super) device: usize,
    pub(super) expected: &'static str,
    pub(super) actual: &'static str,
}

/// Gives whether `actual` on `device` has the operands of `expected`. Open elements count as equal.
fn same_operands(mode: Mode, expected: &Effect, actual: &Effect, device: usize) -> bool {
    let types = |effect: &Effect<'_>| {
        Vec::from_iter(
            effect.site.op.operands.iter().map(|&it| effect.site.function.ty(it).clone()),
        )
    };
    let wanted = types(expected);
    let pairs = wanted.iter().zip(expected.operands.iter().zip(&actual.operands));
    wanted == types(actual)
        && pairs.filter_map(|(ty, pair)| Some((mode.domain(ty.as_tensor()?.element), pair))).all(
            |(domain, (a, b))| {
                let sizes = a.on(device).elements().map(|element| domain.size(element));
                let scale = sizes.filter(|size| size.is_finite()).fold(0.0, f64::max);
                a.on(device).elements().zip(b.on(device).elements()).all(|(a, b)| {
                    a.taint & taint::OPEN != 0
                        || domain.gap(a, b) <= ROUNDING * scale
                        || !domain.is_finite(a) && !domain.is_finite(b)
                })
            },
        )
}

/// A call on whole tensors must happen on some device, and one in a manual computation on each.
/// No device may make a call that the source does not. `known` gives a source's call by its key.
pub(super) fn first_lapse<'m>(
    mode: Mode,
    expected: &[Effect<'m>],
    actual: &[Effect],
    devices: usize,
    known: impl Fn(u64) -> Option<Site<'m>>,
) -> Option<Lapse<'m>> {
    let mut waiting = FxHashMap::<(u64, usize), Vec<&Effect>>::default();
    for effect in actual {
        effect.devices.iter().for_each(|&device| {
            waiting.entry((effect.key, device as usize)).or_default().push(effect)
        });
    }
    for effect in expected {
        let mut made = Vec::new();
        let mut made_otherwise = None;
        for device in (0..devices)
            .filter(|&device| !effect.is_manual || effect.devices.contains(&(device as u32)))
        {
            let calls = waiting.entry((effect.key, device)).or_default();

            match calls.iter().position(|call| same_operands(mode, effect, call, device)) {
                Some(at) => {
                    calls.remove(at);
                    made.push(device);
                }
                None => made_otherwise = made_otherwise.or((!calls.is_empty()).then_some(device)),
            }
        }
        let mut missing =
            effect.devices.iter().map(|&it| it as usize).filter(|it| !made.contains(it));
        if let Some(device) = missing.next().filter(|_| effect.is_manual || made.is_empty()) {
            let actual =
                if made_otherwise.is_some() { "a call with other operands" } else { "no call" };
            return Some(Lapse {
                site: effect.site,
                device: made_otherwise.unwrap_or(device),
                expected: "a call",
                actual,
            });
        }
    }
    let (key, device) =
        waiting.iter().filter(|(_, calls)| !calls.is_empty()).map(|(at, _)| *at).min()?;
    let site = known(key)?;
    Some(Lapse { site, device, expected: "no further call", actual: "a call" })
}
