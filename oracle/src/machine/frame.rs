//! Where a run stands: the values in sight, and the devices that are there.

use std::rc::Rc;

use shardcheck_ir::{Function, Value};
use smallvec::SmallVec;

use super::Results;
use crate::distributed::Distributed;

/// The values of one call of a function.
#[derive(Clone)]
pub(super) struct Frame(Vec<Option<Distributed>>);

impl Frame {
    pub(super) fn new(function: &Function) -> Self {
        Self(vec![None; function.values.len()])
    }

    #[inline]
    pub(super) fn get(&self, value: Value) -> &Distributed {
        self.0[value.index()].as_ref().expect("a value is defined before its uses")
    }

    pub(super) fn set(&mut self, value: Value, to: Distributed) {
        self.0[value.index()] = Some(to);
    }

    pub(super) fn free(&mut self, value: Value) {
        self.0[value.index()] = None;
    }

    pub(super) fn all(&self, values: &[Value]) -> Results {
        values.iter().map(|&value| self.get(value).clone()).collect()
    }
}

/// Devices that are at the same place in the program.
#[derive(Clone)]
pub(super) struct Cohort {
    /// In increasing order.
    pub(super) devices: Rc<[u32]>,
    pub(super) depth: usize,
    pub(super) is_manual: bool,
    pub(super) iterations: SmallVec<[u64; 2]>,
}

impl Cohort {
    pub(super) fn all(devices: usize) -> Self {
        Self {
            devices: (0..devices as u32).collect(),
            depth: 0,
            is_manual: false,
            iterations: SmallVec::new(),
        }
    }

    pub(super) fn only(device: usize) -> Self {
        Self {
            devices: [device as u32].into(),
            depth: 0,
            is_manual: false,
            iterations: SmallVec::new(),
        }
    }

    pub(super) fn has(&self, device: usize) -> bool {
        self.devices.binary_search(&(device as u32)).is_ok()
    }

    /// The devices for which `keep` holds, if there are any.
    pub(super) fn filter(&self, keep: impl Fn(usize) -> bool) -> Option<Self> {
        let kept = || self.devices.iter().copied().filter(|&device| keep(device as usize));
        match kept().count() {
            0 => None,
            count if count == self.devices.len() => Some(self.clone()),
            _ => Some(Self { devices: kept().collect(), ..self.clone() }),
        }
    }
}
