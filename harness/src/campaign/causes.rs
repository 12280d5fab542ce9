//! The causes that a campaign knows of, each with the compiler's code that is at fault.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, OnceLock};

use super::lock::lock;
use crate::check::Signature;
use crate::features::kinds_of_op;
use crate::locate::Suspects;
use crate::reduce::Reduced;

pub(super) struct Cause {
    pub signature: Signature,
    pub found: Reduced,
    pub ops: BTreeSet<String>,
    /// Those of an old finding are looked for when another is first like it.
    pub suspects: OnceLock<Suspects>,
    /// Those of them by which it is known in a program with other ops.
    pub rare: OnceLock<Suspects>,
}

/// Those of the corpus, of earlier campaigns, and of this one so far.
#[derive(Default)]
pub(super) struct Causes {
    all: Mutex<Vec<Arc<Cause>>>,
    /// For each message of the compiler's, the name of its cause.
    messages: Mutex<BTreeMap<Signature, Signature>>,
}

pub(super) fn message(found: &Reduced) -> Option<&Signature> {
    found.outcome.signature.as_ref().filter(|it| !it.is_bare())
}

impl Causes {
    pub(super) fn add(&self, signature: &Signature, found: &Reduced, suspects: Option<Suspects>) {
        self.note_message(found, signature);
        lock(&self.all).push(Arc::new(Cause {
            signature: signature.clone(),
            found: found.clone(),
            ops: kinds_of_op(&found.program),
            suspects: suspects.map_or_else(OnceLock::new, OnceLock::from),
            rare: OnceLock::new(),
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
