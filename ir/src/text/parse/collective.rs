//! The attributes of StableHLO's collectives and of Shardy's own ops.

use super::attribute::Unread;
use super::op::sdy_collective_axes;
use super::syntax::Syntax;
use super::{Parser, embedded};
use crate::error::Result;
use crate::ops::{
    Collective, ManualComputation, Participants, Peer, ReplicaGroups, SdyCollective, Transfer,
};
use crate::text::cursor::Cursor;
use crate::text::lists::Lists;
use crate::{Axes, Direction, MeshId, OpKind, Reduction, Sharding};

impl<'a> Parser<'a, '_> {
    pub(super) fn collective(
        &mut self,
        name: &str,
        from: &mut Unread<'a>,
    ) -> Result<Option<Collective>> {
        Ok(Some(match name {
            "all_gather" => Collective::AllGather {
                all_gather_dim: self.required(from, "all_gather_dim", Self::size)?,
                participants: self.participants(from)?,
            },
            "all_reduce" => Collective::AllReduce { participants: self.participants(from)? },
            "all_to_all" => Collective::AllToAll {
                split_dimension: self.required(from, "split_dimension", Self::size)?,
                concat_dimension: self.required(from, "concat_dimension", Self::size)?,
                split_count: self.required(from, "split_count", Self::size)?,
                participants: self.participants(from)?,
            },
            "collective_broadcast" => {
                Collective::Broadcast { participants: self.participants(from)? }
            }
            "collective_reduce" => Collective::Reduce { participants: self.participants(from)? },
            "collective_permute" => Collective::Permute {
                source_target_pairs: self.required(from, "source_target_pairs", Self::pairs)?,
                channel_id: self.channel_id(from)?,
            },
            "reduce_scatter" => Collective::ReduceScatter {
                scatter_dimension: self.required(from, "scatter_dimension", Self::size)?,
                participants: self.participants(from)?,
            },
            _ => return Ok(None),
        }))
    }

    pub(super) fn transfer(&mut self, name: &str, from: &mut Unread<'a>) -> Result<Box<Transfer>> {
        let channel_id = self.channel_id(from)?;
        let mut source_target_pairs = self.or_default(from, "source_target_pairs", Self::pairs)?;
        // Before the op had pairs of its own, XLA took them from here.
        let frontend = from.text("mhlo.frontend_attributes").and_then(embedded::dictionary);
        if let Some((_, text)) =
            frontend.iter().flatten().find(|it| it.0 == "_xla_send_recv_source_target_pairs")
            && source_target_pairs.is_empty()
        {
            let pairs = Cursor::of_hlo(text.trim_matches('"')).pairs();
            source_target_pairs = pairs.map_err(|error| from.error(error.message))?;
        }
        let peer = match self.or_default(from, "is_host_transfer", Self::boolean)? {
            _ if name.ends_with("feed") => Peer::Feed,
            true => Peer::Host { channel_id },
            false => Peer::Devices { channel_id, source_target_pairs },
        };
        Ok(Box::new(Transfer { sends: matches!(name, "send" | "outfeed"), peer }))
    }

    fn pairs(&mut self) -> Result<Vec<(usize, usize)>> {
        let start = self.cursor.offset();
        let pair = |row: Vec<i64>| match row[..] {
            [source, target] => source.try_into().ok().zip(target.try_into().ok()),
            _ => None,
        };
        let pairs: Option<_> = self.integer_rows()?.into_iter().map(pair).collect();
        pairs.ok_or_else(|| {
            self.cursor.error_at(start, "`source_target_pairs` needs pairs of device numbers")
        })
    }

    fn channel_id(&mut self, from: &mut Unread<'a>) -> Result<i64> {
        self.or_default(from, "channel_handle", |parser| {
            let mut fields = parser.fields()?;
            parser.required(&mut fields, "handle", Self::integer)
        })
    }

    fn participants(&mut self, from: &mut Unread<'a>) -> Result<Participants> {
        Ok(Participants {
            replica_groups: self.required(from, "replica_groups", Self::replica_groups)?,
            channel_id: self.channel_id(from)?,
            use_global_device_ids: from.flag("use_global_device_ids"),
        })
    }

    pub(super) fn replica_groups(&mut self) -> Result<ReplicaGroups> {
        if !self.cursor.at("#") {
            let start = self.cursor.offset();
            let group = |row: Vec<i64>| {
                row.into_iter().filter(|&id| id != -1).map(usize::try_from).collect()
            };
            let groups: Result<_, _> = self.integer_rows()?.into_iter().map(group).collect();
            let negative = |_| self.cursor.error_at(start, "a device's number cannot be negative");
            return groups.map(ReplicaGroups::Listed).map_err(negative);
        }
        let fields = &mut self.fields()?;
        let mesh = self.required(fields, "mesh", Self::mesh_reference)?;
        // The `(2)2` of a sub-axis is no attribute value, so these fields are read in place.
        let axis = |parser: &mut Self| {
            parser.skip_mnemonic()?;
            parser.cursor.expect("<")?;
            parser.expect_key("name")?;
            let mut axis = parser.whole_axis(mesh)?;
            if parser.cursor.eat(",") {
                parser.expect_key("sub_axis_info")?;
                axis = parser.sub_axis(axis)?;
            }
            parser.cursor.expect(">").map(|()| axis)
        };
        let axes = self.required(fields, "axes", |parser| parser.list("[", "]", axis))?;
        Ok(ReplicaGroups::MeshAxes { mesh, axes: axes.into() })
    }

    pub(super) fn sdy_kind(
        &mut self,
        name: &str,
        syntax: &mut Syntax<'a>,
        out: &[Sharding],
    ) -> Result<Option<OpKind>> {
        let from = &mut syntax.attributes;
        Ok(Some(match name {
            "sharding_constraint" => OpKind::ShardingConstraint,
            "reshard" => OpKind::Reshard,
            "sharding_group" => {
                OpKind::ShardingGroup { group_id: self.required(from, "group_id", Self::integer)? }
            }
            "propagation_barrier" => {
                let direction = |parser: &mut Self| match parser.cursor.at_number() {
                    true => Direction::ALL
                        .get(parser.size()?)
                        .copied()
                        .ok_or_else(|| parser.cursor.error("unknown direction")),
                    false => parser.keyword(Direction::from_name),
                };
                OpKind::PropagationBarrier {
                    allowed_direction: self.required(from, "allowed_direction", direction)?,
                }
            }
            "manual_computation" => {
                let in_shardings = self.required(from, "in_shardings", Self::shardings)?;
                let mut meshes = in_shardings.iter().chain(out).map(|sharding| sharding.mesh);
                let mesh = meshes.find(|&mesh| !self.module.mesh(mesh).is_empty());
                let mut meshless_axes = Vec::new();
                let manual_axes = self.required(from, "manual_axes", |parser| match mesh {
                    Some(mesh) => parser.axis_set(mesh),
                    None if in_shardings.is_empty() && out.is_empty() => {
                        parser.unwrap_sdy()?;
                        meshless_axes = parser.list("{", "}", Self::string)?;
                        Ok(Axes::new())
                    }
                    None if parser.cursor.skip_attribute()?.contains('"') => Err(parser
                        .cursor
                        .error("manual axes need a sharding that names their mesh")),
                    None => Ok(Axes::new()),
                })?;
                OpKind::ManualComputation(Box::new(ManualComputation {
                    in_shardings,
                    manual_axes,
                    meshless_axes,
                }))
            }
            "named_computation" => {
                let shardings = self.or_default(from, "in_shardings", Self::shardings)?;
                let arguments = syntax.regions.first().map_or(&[][..], |region| &region.arguments);
                if !shardings.is_empty() && shardings.len() != arguments.len() {
                    return Err(
                        from.error(format!("`in_shardings` needs {} entries", arguments.len()))
                    );
                }
                for (argument, sharding) in arguments.iter().zip(shardings) {
                    self.function.values[argument.index()].sharding = Some(sharding);
                }
                OpKind::NamedComputation { name: self.required(from, "name", Self::string)? }
            }
            _ => match sdy_collective_axes(&syntax.name) {
                Some(axes) => {
                    OpKind::SdyCollective(self.sdy_collective(name, axes, out[0].mesh, from)?)
                }
                None => return Ok(None),
            },
        }))
    }

    fn sdy_collective(
        &mut self,
        name: &str,
        axes: &str,
        mesh: MeshId,
        from: &mut Unread<'a>,
    ) -> Result<SdyCollective> {
        let reduction =
            self.or_default(from, "reduction_op", |parser| match parser.cursor.at_number() {
                true => Reduction::ALL
                    .get(parser.size()?)
                    .copied()
                    .ok_or_else(|| parser.cursor.error("unknown reduction")),
                false => parser.keyword(Reduction::from_name),
            })?;
        let flat = |parser: &mut Self| parser.axis_set(mesh);
        let by_dimension = |parser: &mut Self| parser.axes_by_dimension(mesh);
        Ok(match name {
            "all_gather" => SdyCollective::AllGather(self.required(from, axes, by_dimension)?),
            "all_slice" => SdyCollective::AllSlice(self.required(from, axes, by_dimension)?),
            "all_to_all" => SdyCollective::AllToAll(
                self.required(from, axes, |parser| parser.axis_moves(mesh))?,
            ),
            "all_reduce" => SdyCollective::AllReduce(reduction, self.required(from, axes, flat)?),
            "reduce_scatter" => {
                SdyCollective::ReduceScatter(reduction, self.required(from, axes, by_dimension)?)
            }
            "sharded_to_unreduced" => {
                SdyCollective::ShardedToUnreduced(self.required(from, axes, by_dimension)?)
            }
            "replicated_to_unreduced" => {
                SdyCollective::ReplicatedToUnreduced(self.required(from, axes, flat)?)
            }
            _ => SdyCollective::Permute,
        })
    }
}
