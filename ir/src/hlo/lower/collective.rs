//! Collectives, and transfers between two devices or with the host.

use super::reading::Reading;
use super::{Lowered, Lowering, Refusal, unmodelled};
use crate::error::Result;
use crate::hlo::shape::Shape;
use crate::hlo::syntax::{Computation, Instruction};
use crate::ops::{BinaryOp, Collective, Participants, Peer, ReplicaGroups, Transfer};
use crate::text::cursor::Cursor;
use crate::text::lists::Lists;
use crate::{Builder, OpKind, Region, TensorType, Type, Value, Values};

impl<'t, 'a> Reading<'t, 'a> {
    fn channel_id(&self) -> Result<i64> {
        Ok(self.optional("channel_id", Cursor::integer)?.unwrap_or(0))
    }

    /// For `send` and `recv`.
    fn peer(&self) -> Result<Peer, Refusal> {
        let channel_id = self.channel_id()?;
        if self.flag("is_host_transfer", false)? {
            return Ok(Peer::Host { channel_id });
        }
        let frontend = self.frontend_attributes()?;
        let find = |name: &str| frontend.iter().find(|(key, _)| *key == name).map(|(_, text)| text);
        if find("_xla_send_recv_validation").is_some() {
            return unmodelled("the attribute `_xla_send_recv_validation`");
        }
        let pairs =
            find("_xla_send_recv_source_target_pairs").map(|text| Cursor::of_hlo(text).pairs());
        let pairs = pairs.transpose().map_err(|error| self.error(error.message))?;
        Ok(Peer::Devices { channel_id, source_target_pairs: pairs.unwrap_or_default() })
    }

    /// The attributes of another instruction.
    fn other(&self, instruction: &'t Instruction<'a>) -> Self {
        let Instruction { opcode, shape, .. } = instruction;
        Self {
            instruction,
            opcode,
            shape,
            operands: Vec::new(),
            operand_shapes: Vec::new(),
            read: 0.into(),
            ..*self
        }
    }
}

impl<'t, 'a> Lowering<'t, 'a> {
    fn replica_groups(&mut self, cursor: &mut Cursor) -> Result<ReplicaGroups> {
        let start = cursor.offset();
        if cursor.at_xla_mesh() {
            let mesh = cursor.xla_mesh()?;
            let axes = cursor.xla_axes(&mesh)?;
            let mesh = self.module.intern_mesh(mesh).map_err(|why| cursor.error_at(start, why))?;
            return Ok(ReplicaGroups::MeshAxes { mesh, axes });
        }
        if cursor.at("{") {
            return cursor
                .list("{", "}", |cursor| cursor.sizes("{", "}"))
                .map(ReplicaGroups::Listed);
        }
        let grid = cursor.device_grid()?;
        cursor.expect("<=")?;
        let devices = cursor.iota_devices()?;
        self.budget.constant(4 * size_of_val(&devices[..]), cursor)?;
        match grid[..] {
            [count, size] if count * size == devices.len() => {
                Ok(ReplicaGroups::Listed(devices.chunks(size).map(Vec::from).collect()))
            }
            _ => Err(cursor.error_at(start, "these groups do not hold their devices")),
        }
    }

    fn participants(&mut self, reading: &Reading) -> Result<Participants> {
        let groups = reading.optional("replica_groups", |cursor| self.replica_groups(cursor))?;
        let use_global_device_ids = reading.flag("use_global_device_ids", false)?;
        Ok(Participants {
            replica_groups: groups.unwrap_or(ReplicaGroups::Listed(Vec::new())),
            channel_id: reading.channel_id()?.max(use_global_device_ids.into()),
            use_global_device_ids,
        })
    }

    /// One instruction may reduce operands of several types by one op, and XLA widens integers of
    /// under a byte without their reducer.
    fn reducer_for(&mut self, reading: &Reading, result: &TensorType) -> Result<Region> {
        let index = reading.computation("to_apply")?;
        let region = self.region_of(index)?;
        let is_other =
            |&value: &Value| *self.function.ty(value) != Type::tensor(&[], result.element);
        let is_narrow = |&value: &Value| {
            let ty = self.function.ty(value).as_tensor();
            ty.is_some_and(|ty| ty.element.is_integer() && ty.element.bits() < 8)
        };
        match &region.ops[..] {
            [op] if (reading.operands.len() > 1 || op.results.iter().any(is_narrow))
                && op.results.iter().any(is_other)
                && op.operands[..] == region.arguments
                && op.results[..] == region.returns =>
            {
                match op.kind {
                    OpKind::Binary(
                        op @ (BinaryOp::Add
                        | BinaryOp::Multiply
                        | BinaryOp::Maximum
                        | BinaryOp::Minimum
                        | BinaryOp::And
                        | BinaryOp::Or),
                    ) => Ok(self.reducer(&[op], &[result.element])),
                    _ => Ok(region),
                }
            }
            _ => Ok(region),
        }
    }

    /// An op for each operand, since each travels by itself.
    pub(super) fn collective(&mut self, reading: &Reading) -> Lowered {
        let operands = reading.values();
        let collective = match reading.opcode {
            "collective-permute" => Collective::Permute {
                source_target_pairs: reading.required("source_target_pairs", Cursor::pairs)?,
                channel_id: reading.channel_id()?,
            },
            opcode => {
                let participants = self.participants(reading)?;
                match opcode {
                    "all-gather" => {
                        Collective::AllGather { all_gather_dim: reading.dimension()?, participants }
                    }
                    "all-reduce" => Collective::AllReduce { participants },
                    "reduce-scatter" => Collective::ReduceScatter {
                        scatter_dimension: reading.dimension()?,
                        participants,
                    },
                    "collective-broadcast" => {
                        if reading.text("has_dynamic_root") == Some("true") {
                            return super::unmodelled("a root that is chosen as it runs");
                        }
                        Collective::Broadcast { participants }
                    }
                    "collective-reduce" => Collective::Reduce { participants },
                    "ragged-all-to-all" => {
                        let kind = OpKind::Collective(Collective::RaggedAllToAll { participants });
                        return self.direct(reading, kind, Vec::new());
                    }
                    _ => return self.all_to_all(reading, participants),
                }
            }
        };
        let results = reading.shape.leaves();
        if operands.len() != results.len() {
            return unmodelled("operands beside its data");
        }
        let each = |(operand, leaf): (Value, &&_)| {
            let ty = reading.tensor(leaf)?;
            let regions =
                collective.reduces().then(|| self.reducer_for(reading, ty)).transpose()?;
            let kind = OpKind::Collective(collective.clone());
            Ok(self.op_with(kind, &[operand], Vec::from_iter(regions), [ty.clone()])[0])
        };
        operands.into_iter().zip(&results).map(each).collect()
    }

    fn all_to_all(&mut self, reading: &Reading, participants: Participants) -> Lowered {
        let exchange = |dim: usize, split_count: usize, participants| {
            OpKind::Collective(Collective::AllToAll {
                split_dimension: dim,
                concat_dimension: dim,
                split_count,
                participants,
            })
        };
        if reading.text("dimensions").is_some() {
            let all = if participants.channel_id > 0 {
                self.module.partitions
            } else {
                self.module.replicas
            };
            let size = match &participants.replica_groups {
                ReplicaGroups::Listed(groups) => groups.first().map_or(all.unwrap_or(1), Vec::len),
                ReplicaGroups::MeshAxes { axes, .. } => {
                    axes.iter().fold(1, |size: usize, axis| size.saturating_mul(axis.size as usize))
                }
            };
            return self.direct(
                reading,
                exchange(reading.dimension()?, size, participants),
                Vec::new(),
            );
        }
        // Without a dimension, operand i goes to the group's member i.
        let shape = &reading.array(0)?.1.shape;
        let mut rows = Values::new();
        for index in 0..reading.operands.len() {
            rows.push(self.reshape(reading.array(index)?.0, &[&[1], &shape[..]].concat()));
        }
        let stacked = self.concatenate(&rows, 0);
        let received = self.like(exchange(0, rows.len(), participants), &[stacked]);
        let row = |index| {
            let row = self.slice(received, 0, index, 1);
            self.reshape(row, shape)
        };
        Ok((0..rows.len()).map(row).collect())
    }

    /// A `send` happens where it starts and a `recv` where it ends, so that neither waits early.
    pub(super) fn transfer(&mut self, reading: &Reading) -> Lowered {
        let kind = |sends, peer| OpKind::Transfer(Box::new(Transfer { sends, peer }));
        match (reading.opcode, reading.shape) {
            ("infeed" | "outfeed", _) => {
                _ = ["infeed_config", "outfeed_config", "outfeed_shape"]
                    .map(|name| reading.text(name));
                self.direct(reading, kind(reading.opcode == "outfeed", Peer::Feed), Vec::new())
            }
            ("send", Shape::Tuple(parts)) if parts.len() == 3 => {
                let token = self.op_with(
                    kind(true, reading.peer()?),
                    &reading.values(),
                    Vec::new(),
                    [Type::Token],
                );
                Ok([reading.operand(0)?.leaves(), self.unspecified(&parts[1..2]), token]
                    .into_iter()
                    .flatten()
                    .collect())
            }
            ("recv", Shape::Tuple(parts)) if parts.len() == 3 => {
                reading.peer()?;
                Ok(self.unspecified(&parts[..2]).into_iter().chain(reading.values()).collect())
            }
            _ => Err(reading.error("its shape needs its data, a context and a token").into()),
        }
    }

    pub(super) fn transfer_done(
        &mut self,
        computation: &'t Computation<'a>,
        reading: &Reading<'t, 'a>,
    ) -> Lowered {
        let channel_id = reading.channel_id()?;
        reading.text("is_host_transfer");
        let token = reading
            .operand(0)?
            .part(2)
            .ok_or_else(|| reading.error("its operand has no token"))?
            .leaves();
        if reading.opcode == "send-done" {
            return Ok(token);
        }
        // A pipelined loop carries a `recv` to its end, which then has only the channel to go by.
        let operand = &computation.instructions[reading.instruction.operands[0].instruction];
        let mut starts = vec![operand];
        if operand.opcode != "recv" {
            let all = self.syntax.computations.iter().flat_map(|it| &it.instructions);
            self.budget.lowered(all.clone().count() / 16, reading.instruction.position)?;
            starts = all
                .filter(|it| {
                    it.opcode == "recv" && reading.other(it).channel_id() == Ok(channel_id)
                })
                .collect();
        }
        let mut peers = starts
            .into_iter()
            .map(|start| reading.other(start).peer())
            .collect::<Result<Vec<_>, _>>()?;
        peers.dedup();
        let Ok([peer]) = <[Peer; 1]>::try_from(peers) else {
            return unmodelled("no one `recv` on its channel");
        };
        let kind = OpKind::Transfer(Box::new(Transfer { sends: false, peer }));
        Ok(self.op_with(kind, &token, Vec::new(), reading.shape.types()))
    }
}
