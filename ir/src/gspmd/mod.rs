//! Turns XLA's ways of annotating a program into Shardy's, which is the one form that the rest
//! knows: `mhlo.sharding` in both spellings, the `xla.sdy.*` strings that carry Shardy's own
//! attributes through HLO, and the custom calls that go with them.

mod manual;
mod shardings;
mod syntax;
mod tiling;

use rustc_hash::FxHashMap;

use crate::error::{Error, Result};
use crate::text::parse::embedded;
use crate::{Attributes, Direction, Function, Module, Op, OpKind, Position, Sharding, Type, Value};
use manual::Borders;
use shardings::{Resolved, Shardings};

/// The `xla.sdy.*` entries of the frontend attributes, without that prefix.
#[derive(Default)]
struct Carried(Attributes);

impl Carried {
    fn take(attributes: &mut Attributes) -> Self {
        let is_carrier = |(name, text): &(String, String)| {
            name == "mhlo.frontend_attributes" && text.contains("xla.sdy.")
        };
        let Some(at) = attributes.iter().position(is_carrier) else { return Self::default() };
        let entries = embedded::dictionary(&attributes[at].1).unwrap_or_default();
        let (carried, rest): (Attributes, _) =
            entries.into_iter().partition(|it| it.0.starts_with("xla.sdy."));
        match crate::text::print::dictionary(&rest) {
            _ if rest.is_empty() => drop(attributes.remove(at)),
            text => attributes[at].1 = text,
        }
        // Some releases escape the text once more.
        let plain = |text: &str| embedded::string(text).unwrap_or_default().replace("\\\"", "\"");
        Self(
            carried
                .iter()
                .map(|(name, text)| (name["xla.sdy.".len()..].into(), plain(text)))
                .collect(),
        )
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(key, _)| key == name).map(|(_, text)| text.as_str())
    }
}

fn is_annotation((name, text): &(String, String)) -> bool {
    name == "mhlo.sharding" || name == "mhlo.frontend_attributes" && text.contains("xla.sdy.")
}

fn target(op: &Op) -> Option<&str> {
    match &op.kind {
        OpKind::CustomCall(call) => Some(&call.call_target_name),
        _ => None,
    }
}

/// Visits the attributes of every op, argument and result.
fn walk_attributes<'a>(module: &'a Module, visit: &mut impl FnMut(&'a Attributes, Position)) {
    for function in &module.functions {
        let signature = function
            .argument_attributes
            .iter()
            .chain(function.results.iter().map(|it| &it.attributes));
        signature.for_each(|attributes| visit(attributes, function.origin.position));
        function.body.walk(&mut |op| visit(&op.attributes, op.origin.position));
    }
}

pub(crate) fn import(module: &mut Module) -> Result<()> {
    let mut annotated = module.attributes.iter().any(is_annotation);
    walk_attributes(module, &mut |attributes, _| annotated |= attributes.iter().any(is_annotation));
    if !annotated {
        module.name_meshes();
        return Ok(());
    }
    let carried = Carried::take(&mut module.attributes);
    let start = module.functions[0].origin.position;
    if let Some(meshes) = carried.get("meshes") {
        embedded::meshes(module, meshes).map_err(|error| within("xla.sdy.meshes", start, error))?;
    }
    let shardings = Shardings::read(module)?;
    let entry = module.entry();
    let mut functions = std::mem::take(&mut module.functions);
    for (index, function) in functions.iter_mut().enumerate() {
        let mut importer = Importer {
            module,
            shardings: &shardings,
            borders: Borders::default(),
            aliases: FxHashMap::default(),
            result_shardings: FxHashMap::default(),
        };
        importer.function(function)?;
        if entry.is_some_and(|entry| entry.0 as usize == index) {
            importer.tuple_signature(function, &carried)?;
        }
    }
    module.functions = functions;
    module.name_meshes();
    Ok(())
}

/// An error inside a string stands where the string does.
fn within(name: &str, position: Position, error: Error) -> Error {
    Error::new(position, format!("in `{name}`: {}", error.message))
}

struct Importer<'a> {
    /// Without its functions.
    module: &'a mut Module,
    shardings: &'a Shardings,
    borders: Borders,
    /// The results of calls that turned out to say nothing.
    aliases: FxHashMap<Value, Value>,
    /// The shardings that calls have asked for, should their values be returned.
    result_shardings: FxHashMap<Value, Sharding>,
}

impl Importer<'_> {
    fn carried_shardings(
        &mut self,
        carried: &Carried,
        name: &str,
        at: Position,
    ) -> Result<Option<Vec<Sharding>>> {
        let read = |text| {
            embedded::shardings(self.module, text)
                .map_err(|it| within(&format!("xla.sdy.{name}"), at, it))
        };
        carried.get(name).map(read).transpose()
    }

    /// Takes the annotations of values of these types. Empty if there are none.
    fn take(
        &mut self,
        attributes: &mut Attributes,
        carried: &Carried,
        types: &[Type],
        at: Position,
    ) -> Result<Vec<Resolved>> {
        let written = attributes
            .iter()
            .position(|(name, _)| name == "mhlo.sharding")
            .map(|it| attributes.remove(it).1);
        match (self.carried_shardings(carried, "sharding", at)?, written) {
            (Some(own), _) => Ok(own.into_iter().map(Resolved::from).collect()),
            (None, Some(text)) => {
                self.shardings.resolve(self.module, &text, types).map_err(|why| Error::new(at, why))
            }
            (None, None) => Ok(Vec::new()),
        }
    }

    fn function(&mut self, function: &mut Function) -> Result<()> {
        let at = function.origin.position;
        let arguments = function.body.arguments.iter().zip(&mut function.argument_attributes);
        for (value, attributes) in arguments {
            let info = &mut function.values[value.index()];
            self.signature_entry(&info.ty, &mut info.sharding, attributes, at)?;
        }
        for result in &mut function.results {
            self.signature_entry(&result.ty, &mut result.sharding, &mut result.attributes, at)?;
        }
        let mut body = std::mem::take(&mut function.body);
        let mut outcome = Ok(());
        body.walk_mut(&mut |op| {
            if outcome.is_ok() {
                outcome = self.op(function, op);
            }
        });
        outcome?;
        for (result, value) in function.results.iter_mut().zip(&body.returns) {
            result.sharding = self.result_shardings.get(value).cloned().or(result.sharding.take());
        }
        body.walk_regions_mut(&mut |region| {
            region.ops.retain(|op| !op.results.iter().any(|it| self.aliases.contains_key(it)))
        });
        body.walk_uses_mut(&mut |value| *value = *self.aliases.get(value).unwrap_or(value));
        function.body = body;
        self.borders.enclose(self.module, function)
    }

    fn signature_entry(
        &mut self,
        ty: &Type,
        sharding: &mut Option<Sharding>,
        attributes: &mut Attributes,
        at: Position,
    ) -> Result<()> {
        let carried = Carried::take(attributes);
        let found =
            self.take(attributes, &carried, std::slice::from_ref(ty), at)?.into_iter().next();
        *sharding = sharding.take().or(found.and_then(|found| found.sharding));
        Ok(())
    }

    /// Where a signature was one tuple, its shardings are on the module.
    fn tuple_signature(&mut self, function: &mut Function, carried: &Carried) -> Result<()> {
        let at = function.origin.position;
        let arguments = self.carried_shardings(carried, "tuple_args_shardings", at)?;
        for (value, sharding) in function.body.arguments.iter().zip(arguments.unwrap_or_default()) {
            function.values[value.index()].sharding = Some(sharding);
        }
        let results = self.carried_shardings(carried, "tuple_results_shardings", at)?;
        for (result, sharding) in function.results.iter_mut().zip(results.unwrap_or_default()) {
            result.sharding = Some(sharding);
        }
        Ok(())
    }

    fn op(&mut self, function: &mut Function, op: &mut Op) -> Result<()> {
        let at = op.origin.position;
        let carried = Carried::take(&mut op.attributes);
        if let Some(text) = carried.get("sharding_rule") {
            let rule = embedded::rule(self.module, text);
            op.rule = Some(Box::new(rule.map_err(|it| within("xla.sdy.sharding_rule", at, it))?));
        }
        let mut types: Vec<_> =
            op.results.iter().map(|&value| function.ty(value).clone()).collect();
        types.extend(types.is_empty().then_some(Type::Token));
        let mut found = self.take(&mut op.attributes, &carried, &types, at)?;
        let name = target(op).unwrap_or_default().to_owned();
        if name == "Sharding"
            && let Some(sharding) = found.first_mut().and_then(|it| it.sharding.as_mut())
        {
            for dim in unspecified_dims(op) {
                sharding.dims.get_mut(dim).into_iter().for_each(|dim| dim.open = true);
            }
        }
        let sides = [
            self.carried_shardings(&carried, "in_shardings", at)?,
            self.carried_shardings(&carried, "out_shardings", at)?,
        ];
        self.borders.note(op, &found, sides, carried.get("manual_axes"));
        if manual::is_border(op) {
            return Ok(());
        }
        let mut shardings = found.into_iter().map(|found| found.sharding);
        let number = |name: &str| carried.get(name)?.split(':').next()?.trim().parse::<u64>().ok();
        let kind = match (&*name, &op.operands[..], &op.results[..]) {
            ("Sharding" | "xla.sdy.FuncResultSharding", &[operand], &[result]) => {
                match shardings.next().flatten().or(function.sharding(result).cloned()) {
                    Some(sharding) if name == "Sharding" => {
                        function.values[result.index()].sharding = Some(sharding);
                        OpKind::ShardingConstraint
                    }
                    sharding => {
                        self.result_shardings.extend(sharding.map(|it| (result, it)));
                        self.aliases
                            .insert(result, *self.aliases.get(&operand).unwrap_or(&operand));
                        return Ok(());
                    }
                }
            }
            ("xla.sdy.ShardingGroup", [_], _) => {
                let missing = || Error::new(at, "this group needs `xla.sdy.sharding_group_id`");
                op.results.clear();
                OpKind::ShardingGroup { group_id: number("sharding_group_id").ok_or_else(missing)? }
            }
            ("xla.sdy.PropagationBarrier", [_], [_]) => {
                let direction =
                    number("allowed_direction").and_then(|it| Direction::ALL.get(it as usize));
                OpKind::PropagationBarrier {
                    allowed_direction: *direction.unwrap_or(&Direction::None),
                }
            }
            (_, _, []) => {
                op.placement = op.placement.take().or(shardings.next().flatten().map(Box::new));
                return Ok(());
            }
            (_, _, results) => {
                for (result, sharding) in results.iter().zip(shardings) {
                    let own = &mut function.values[result.index()].sharding;
                    *own = own.take().or(sharding);
                }
                return Ok(());
            }
        };
        op.kind = kind;
        op.attributes.clear();
        Ok(())
    }
}

/// `backend_config = "unspecified_dims=[0,2]"`
fn unspecified_dims(op: &Op) -> Vec<usize> {
    let OpKind::CustomCall(call) = &op.kind else { return Vec::new() };
    let list = std::str::from_utf8(&call.backend_config)
        .ok()
        .and_then(|it| it.strip_prefix("unspecified_dims="));
    list.and_then(|list| crate::text::cursor::Cursor::of_hlo(list).sizes("[", "]").ok())
        .unwrap_or_default()
}
