//! The attributes of custom calls.

use super::Parser;
use super::attribute::Unread;
use crate::error::Result;
use crate::ops::{Assertion, Collective, CustomCall, Participants};
use crate::text::lists::Lists;
use crate::{Dims, OpKind};

impl<'a> Parser<'a, '_> {
    pub(super) fn custom_call(&mut self, from: &mut Unread<'a>) -> Result<OpKind> {
        let name = |parser: &mut Self| match parser.cursor.at("@") {
            true => parser.cursor.symbol().map(Into::into),
            false => parser.string(),
        };
        let mut call = CustomCall::new(&self.required(from, "call_target_name", name)?);
        call.has_side_effect = self.or_default(from, "has_side_effect", Self::boolean)?;
        // StableHLO's tools give these calls the limits below.
        Ok(match &*call.call_target_name {
            "check.expect_eq" => OpKind::Assert(Assertion::Equal { expected: None }),
            "check.expect_almost_eq" => {
                OpKind::Assert(Assertion::AlmostEqual { expected: None, tolerance: 1e-3 })
            }
            "check.expect_close" => {
                OpKind::Assert(Assertion::Close { min_ulp_difference: 0, max_ulp_difference: 3 })
            }
            "ragged_all_to_all" => {
                let names = ["backend_config", "mhlo.backend_config"];
                let name = names
                    .into_iter()
                    .find(|name| from.text(name).is_some_and(|it| it.starts_with('{')));
                let config =
                    &mut self.required(from, name.unwrap_or(names[0]), Self::whole_dictionary)?;
                let participants = Participants {
                    replica_groups: self.required(
                        config,
                        "replica_groups",
                        Self::replica_groups,
                    )?,
                    channel_id: self.or_default(config, "channel_id", Self::integer)?,
                    use_global_device_ids: false,
                };
                config.expect_all_read()?;
                from.flag("api_version");
                from.flag("backend_config");
                OpKind::Collective(Collective::RaggedAllToAll { participants })
            }
            _ => {
                self.configuration(&mut call, from)?;
                let callees = |parser: &mut Self| parser.list("[", "]", Self::callee);
                call.called_computations = self.or_default(from, "called_computations", callees)?;
                call.operand_layouts = self.or_default(from, "operand_layouts", Self::layouts)?;
                call.result_layouts = self.or_default(from, "result_layouts", Self::layouts)?;
                OpKind::CustomCall(Box::new(call))
            }
        })
    }

    fn configuration(&mut self, call: &mut CustomCall, from: &mut Unread<'a>) -> Result<()> {
        if from.text("backend_config").is_some_and(|text| text.starts_with('"')) {
            call.backend_config = self.required(from, "backend_config", |it| it.cursor.bytes())?;
        }
        let names = ["backend_config", "mhlo.backend_config", "mhlo.attributes"];
        call.options_attribute =
            names.into_iter().find(|name| from.text(name).is_some_and(|it| !it.starts_with('"')));
        if let Some(name) = call.options_attribute {
            call.options = self.required(from, name, Self::whole_dictionary)?.into_attributes();
            call.options.sort();
        }
        Ok(())
    }

    /// `[dense<[1, 0]> : tensor<2xindex>, ...]`
    fn layouts(&mut self) -> Result<Vec<Dims>> {
        self.list("[", "]", |parser| {
            parser.cursor.expect_keyword("dense")?;
            parser.cursor.expect("<")?;
            let layout = match parser.cursor.peek() {
                Some(b'[') => parser.dims()?,
                Some(b'>') => Dims::new(),
                _ => Dims::from_elem(parser.size()?, 1),
            };
            parser.cursor.expect(">")?;
            parser.cursor.expect(":")?;
            parser.ty().map(|_| layout)
        })
    }
}
