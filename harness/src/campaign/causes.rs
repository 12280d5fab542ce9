//! The causes that a campaign knows of, each with a program that shows it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use super::census::Census;
use super::footprint::Footprint;
use super::lock::lock;
use crate::check::{Signature, Verdict};
use crate::locate::Suspects;
use crate::reduce::Reduced;

pub(super) struct Cause {
    pub signature: Signature,
    pub found: Reduced,
    /// Whether it shows only in some checks.
    pub is_flaky: bool,
    /// Both are looked for when a finding is first compared with them.
    pub footprint: OnceLock<Footprint>,
    pub suspects: OnceLock<Suspects>,
    /// How many programs were taken for it before any reduction.
    guesses: AtomicU32,
}

impl Cause {
    /// Counts a guess. The 4th, 16th, 64th and so on are doubted, so that another fault which
    /// needs the same ops and code can show.
    pub(super) fn is_believed(&self) -> bool {
        let count = self.guesses.fetch_add(1, Ordering::Relaxed) + 1;
        count == 1 || 4u32.pow(count.ilog(4)) != count
    }
}

/// Those of the corpus, of earlier campaigns, and of this one so far.
#[derive(Default)]
pub(super) struct Causes {
    all: Mutex<Vec<Arc<Cause>>>,
    pub census: Mutex<Census>,
    /// For each message of the compiler's, the name of its cause.
    messages: Mutex<BTreeMap<Signature, Signature>>,
}

pub(super) fn message(found: &Reduced) -> Option<&Signature> {
    found.outcome.signature.as_ref().filter(|it| !it.is_bare())
}

pub(super) fn is_signal(found: &Reduced) -> bool {
    found.outcome.verdict == Verdict::Crash && message(found).is_none()
}

impl Causes {
    pub(super) fn add(&self, signature: &Signature, found: &Reduced, is_flaky: bool) {
        self.note_message(found, signature);
        lock(&self.all).push(Arc::new(Cause {
            signature: signature.clone(),
            found: found.clone(),
            is_flaky,
            footprint: OnceLock::new(),
            suspects: OnceLock::new(),
            guesses: AtomicU32::new(0),
        }));
    }

    pub(super) fn all(&self) -> Vec<Arc<Cause>> {
        lock(&self.all).clone()
    }

    /// The name of the cause that has given this finding's message before.
    pub(super) fn by_message(&self, found: &Reduced) -> Option<Signature> {
        lock(&self.messages).get(message(found)?).cloned()
    }

    pub(super) fn note_message(&self, found: &Reduced, name: &Signature) {
        if let Some(message) = message(found) {
            lock(&self.messages).entry(message.clone()).or_insert_with(|| name.clone());
        }
    }

    /// Another cause may have a program with the same signature.
    pub(super) fn unused_name(&self, own: Signature, functions: &[String]) -> Signature {
        let is_free = |name: &Signature| lock(&self.all).iter().all(|it| it.signature != *name);
        let numbers = (2..).map(|number: u32| format!("cause {number}"));
        let last_words = functions.iter().filter_map(|it| Some(it.rsplit("::").next()?.into()));
        let told = last_words.chain(numbers).map(|it| Signature::Located(own.clone().into(), it));
        [own.clone()].into_iter().chain(told).find(is_free).unwrap_or(own)
    }
}
