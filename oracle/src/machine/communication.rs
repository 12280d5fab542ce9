//! How the devices of a collective wait for each other, and what they then get.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use shardcheck_ir::ops::Collective;
use shardcheck_ir::{OpKind, TensorType};
use smallvec::{SmallVec, smallvec};

use super::exchange::Exchange;
use super::frame::{Cohort, Frame};
use super::plan::Step;
use super::{Degree, Results, Run, join, ragged};
use crate::distributed::{Classes, Distributed};
use crate::layout::Groups;
use crate::number::Element;

use crate::ops::{Kernel, Site, Tensors};
use crate::stop::{Cause, Stop};
use crate::tensor::Tensor;

/// One group's rendezvous, whose members arrive with different cohorts.
pub(super) struct Meeting<'m> {
    site: Site<'m>,
    channel_id: i64,
    members: Vec<usize>,
    /// The operands that each member brought.
    brought: RefCell<Vec<Option<Results>>>,
}

impl Meeting<'_> {
    fn is_full(&self) -> bool {
        self.brought.borrow().iter().all(Option::is_some)
    }

    fn is_for(&self, site: Site, channel_id: i64, members: &[usize]) -> bool {
        (self.channel_id, &self.members[..]) == (channel_id, members)
            && self.site.op.kind.name() == site.op.kind.name()
            && self.site.op.operands.len() == site.op.operands.len()
            && (0..site.op.operands.len())
                .all(|which| self.site.operand(which) == site.operand(which))
    }
}

impl<'m> Run<'_, 'm> {
    pub(super) async fn communicate(
        &self,
        step: &Step<'m>,
        kept: &OnceCell<Box<Exchange<'m>>>,
        frame: &Frame,
        cohort: &Cohort,
    ) -> Result<Results, Stop> {
        let site = step.site;
        let OpKind::Collective(collective) = &site.op.kind else {
            unreachable!("it was planned so")
        };
        let exchange = match kept.get() {
            Some(exchange) => exchange,
            None => {
                let made =
                    Exchange::new(site, collective, self.simulator.module, self.simulator.grid);
                let made = made.map_err(|fault| Stop::Invalid(site.cause(fault)))?;
                kept.get_or_init(|| Box::new(made))
            }
        };
        let mut operands = frame.all(&site.op.operands);
        let mut degree = self.degree(step, frame);
        if cohort.devices.len() < self.devices() {
            operands = Box::pin(self.meet(site, exchange, operands, cohort)).await;
            degree = Degree::of_any(
                operands
                    .iter()
                    .map(|operand| operand.degree.of_sum(self.devices() as f32))
                    .chain([degree]),
            );
        }
        if let Collective::RaggedAllToAll { .. } = collective {
            self.spend(step, self.devices())?;
            let Groups { seats, members, .. } = &exchange.groups;
            let piece = |device: usize| match seats[device] {
                Some((group, place)) => {
                    ragged::receive(site, self.mode, &operands, &members[group], place)
                }
                None => operands[1].on(device).clone(),
            };
            let each = Rc::new(Classes::by_key(self.devices(), |device| device as u64));
            return Ok(smallvec![Distributed::from_fn(Some(each), piece).of_degree(degree)]);
        }
        let result = |(which, kernel): (usize, &Option<Kernel>)| {
            let groups = &exchange.groups;
            let operand = &operands[which];
            let roots = || roots(site, groups, operands.get(site.op.results.len()), which, cohort);
            let result = match kernel {
                Some(kernel) if matches!(collective, Collective::Reduce { .. }) => {
                    let own = |(device, root): (usize, Option<usize>)| {
                        root.filter(|&root| root == device)
                    };
                    let sources: Vec<_> = roots()?.into_iter().enumerate().map(own).collect();
                    hand_over(
                        site.result(which),
                        &self.combine(step, kernel, groups, frame, operand)?,
                        &sources,
                    )
                }
                Some(kernel) => self.combine(step, kernel, groups, frame, operand)?,
                None => hand_over(site.result(which), operand, &roots()?),
            };
            Ok(result.of_degree(degree))
        };
        exchange.kernels.iter().enumerate().map(result).collect()
    }

    /// Waits for every group that this cohort has a part in. Gives the operands of all who came.
    async fn meet(
        &self,
        site: Site<'m>,
        exchange: &Exchange<'m>,
        operands: Results,
        cohort: &Cohort,
    ) -> Results {
        let mut joined = Vec::new();
        for members in &exchange.groups.members {
            for place in (0..members.len()).filter(|&place| cohort.has(members[place])) {
                let mut meetings = self.meetings.borrow_mut();
                let awaits = |meeting: &Rc<Meeting>| {
                    meeting.is_for(site, exchange.channel_id, members)
                        && meeting.brought.borrow()[place].is_none()
                };
                let index = meetings.iter().position(awaits).unwrap_or(meetings.len());
                if index == meetings.len() {
                    let brought = RefCell::new(vec![None; members.len()]);
                    meetings.push(Rc::new(Meeting {
                        site,
                        channel_id: exchange.channel_id,
                        members: members.clone(),
                        brought,
                    }));
                }
                meetings[index].brought.borrow_mut()[place] = Some(operands.clone());
                joined.push(if meetings[index].is_full() {
                    meetings.remove(index)
                } else {
                    meetings[index].clone()
                });
            }
        }
        self.progress.set(self.progress.get() + 1);
        join::until(|| joined.iter().all(|meeting| meeting.is_full()).then_some(())).await;
        let mut brought = vec![operands; self.devices()];
        for meeting in &joined {
            for (&device, operands) in
                meeting.members.iter().zip(meeting.brought.borrow().iter().flatten())
            {
                brought[device] = operands.clone();
            }
        }
        let own: Vec<u32> = (0..self.devices() as u32).collect();
        let choices =
            |which: usize| brought.iter().map(|operands| &operands[which]).collect::<Vec<_>>();
        (0..brought[0].len()).map(|which| Distributed::choose(&choices(which), &own)).collect()
    }

    pub(super) fn deadlock(&self) -> Stop {
        let meetings = self.meetings.borrow();
        let Some(meeting) = meetings.first() else {
            let waits = |(site, device): (Site, usize)| {
                site.cause(format_args!("never completes: nothing is sent to device {device}"))
            };
            return Stop::Deadlock(
                self.receiver.get().map_or_else(|| Cause::unplaced("every device waits"), waits),
            );
        };
        let brought = meeting.brought.borrow();
        let members = |came: bool| -> Vec<usize> {
            meeting
                .members
                .iter()
                .zip(&*brought)
                .filter(|(_, b)| b.is_some() == came)
                .map(|(&d, _)| d)
                .collect()
        };
        let message = format!(
            "never completes: devices {:?} wait in it for devices {:?}",
            members(true),
            members(false)
        );
        Stop::Deadlock(meeting.site.cause(message))
    }

    fn combine(
        &self,
        step: &Step<'m>,
        kernel: &Kernel,
        groups: &Groups,
        frame: &Frame,
        operand: &Distributed,
    ) -> Result<Distributed, Stop> {
        let alike = groups.alike(operand);
        self.spend(step, alike.firsts.len())?;
        let run = |group: usize| {
            let members = &groups.members[group];
            let tensors: SmallVec<[&Tensor; 8]> =
                members.iter().map(|&device| operand.on(device)).collect();
            self.apply(step, kernel, frame, members[0], &tensors)
        };
        let received: SmallVec<[Tensors; 4]> = alike.firsts().map(run).collect::<Result<_, _>>()?;
        let source = |device: usize| {
            let (group, place) = groups.seats[device].unwrap_or_default();
            let class = alike.class_of[group] as usize;
            (class, place.min(received[class].len() - 1))
        };
        let classes = Classes::by_key(self.devices(), |device| {
            (source(device).0 as u64) << 32 | source(device).1 as u64
        });
        Ok(Distributed::from_fn(Some(Rc::new(classes)), |device| {
            received[source(device).0][source(device).1].clone()
        }))
    }
}

/// The root of each device's group, which for a permute is its source.
fn roots(
    site: Site,
    groups: &Groups,
    dynamic: Option<&Distributed>,
    which: usize,
    cohort: &Cohort,
) -> Result<Vec<Option<usize>>, Stop> {
    let mut roots = vec![None; groups.seats.len()];
    for device in cohort.devices.iter().map(|&device| device as usize) {
        let Some((group, _)) = groups.seats[device] else { continue };
        let place = dynamic.map_or(0, |places| places.on(device).get(which).re as usize);
        let outside = || Stop::Invalid(site.cause("has a root outside its group"));
        roots[device] = Some(*groups.members[group].get(place).ok_or_else(outside)?);
    }
    Ok(roots)
}

/// Gives each device its source's tensor, or zeros if it has none.
fn hand_over(ty: &TensorType, value: &Distributed, sources: &[Option<usize>]) -> Distributed {
    let key = |device: usize| sources[device].map_or(u64::MAX, |source| value.class(source).into());
    Distributed::from_fn(Some(Rc::new(Classes::by_key(sources.len(), key))), |device| match sources
        [device]
    {
        Some(source) => value.on(source).clone(),
        None => Tensor::splat(ty.element.is_complex(), ty.elements(), Element::default()),
    })
}
