//! The top level: a module, its meshes and its aliases.

use super::Parser;
use super::attribute::Unread;
use crate::error::{Error, Result};
use crate::limits::{MAX_DEVICES, MAX_MESHES};
use crate::{FunctionId, Mesh, MeshId, Module};

impl<'a> Parser<'a, '_> {
    /// Reads up to the end, or to a `// -----` line that follows a whole program.
    pub(super) fn program(mut self) -> Result<Module> {
        let mut wrapped = false;
        while !(self.cursor.at_end() || self.cursor.after_separator() && self.is_whole()) {
            if matches!(self.cursor.peek(), Some(b'#' | b'!')) {
                self.alias()?;
            } else if wrapped {
                return Err(self.cursor.expected("the end of the text after the module"));
            } else if self.module.functions.is_empty() && self.wrapper()? {
                wrapped = true;
            } else {
                self.symbol_definition()?;
            }
        }
        if self.module.functions.is_empty() {
            return Err(self.cursor.expected("a function"));
        }
        self.resolve_locations()?;
        self.resolve_callees()?;

        Ok(self.module)
    }

    /// Whether there is an entry function, and every callee.
    fn is_whole(&mut self) -> bool {
        let open = self.callees.uses[self.callees_defined..].iter();
        self.callees_defined +=
            open.take_while(|(name, _)| self.function_ids.contains_key(&**name)).count();
        (self.function_ids.contains_key("main") || self.public_functions == 1)
            && self.callees_defined == self.callees.uses.len()
    }

    fn alias(&mut self) -> Result<()> {
        let start = self.cursor.offset();
        let name = self.cursor.sigil_name(self.cursor.rest().as_bytes()[0], "an alias")?;
        let with_sigil = self.cursor.since(start);
        self.cursor.expect("=")?;
        if self.cursor.at_keyword("loc") {
            return self.location_alias(name);
        }
        let offset = self.cursor.offset();
        let value = self.cursor.skip_attribute()?;
        self.attribute_aliases.insert(with_sigil, (offset, value.len()));
        self.module.aliases.push((with_sigil.into(), value.into()));
        Ok(())
    }

    /// Reads `module { ... }` in either form, if that comes next.
    fn wrapper(&mut self) -> Result<bool> {
        let mut attributes = Unread::of(self.cursor.position());
        if self.cursor.eat("\"builtin.module\"") {
            self.generic_symbol_head(&mut attributes)?;
            self.cursor.expect("(")?;
            self.module_body()?;
            self.cursor.expect(")")?;
            self.generic_symbol_tail(&mut attributes)?;
            self.module.name = self.optional(&mut attributes, "sym_name", Self::string)?;
        } else if self.cursor.eat_keyword("module") || self.cursor.eat_keyword("builtin.module") {
            if self.cursor.at("@") {
                self.module.name = Some(self.cursor.symbol()?.into());
            }
            if self.cursor.eat_keyword("attributes") {
                self.dictionary(&mut attributes)?;
            }
            self.module_body()?;
        } else {
            return Ok(false);
        }
        self.module.partitions =
            self.optional(&mut attributes, "mhlo.num_partitions", Self::device_count)?;
        self.module.replicas =
            self.optional(&mut attributes, "mhlo.num_replicas", Self::device_count)?;
        self.module.attributes = attributes.into_attributes();
        self.trailing_location()?;
        Ok(true)
    }

    fn device_count(&mut self) -> Result<usize> {
        let start = self.cursor.offset();
        let count = Some(self.integer()?).filter(|count| (1..=MAX_DEVICES).contains(count));
        count.ok_or_else(|| {
            self.cursor.error_at(start, format!("expected 1 to {MAX_DEVICES} devices"))
        })
    }

    fn module_body(&mut self) -> Result<()> {
        self.cursor.expect("{")?;
        while !self.cursor.eat("}") {
            self.symbol_definition()?;
        }
        Ok(())
    }

    /// `() <{...}>`
    pub(super) fn generic_symbol_head(&mut self, attributes: &mut Unread<'a>) -> Result<()> {
        self.cursor.expect("(")?;
        self.cursor.expect(")")?;
        self.properties(attributes)
    }

    /// `{...} : () -> ()`
    pub(super) fn generic_symbol_tail(&mut self, attributes: &mut Unread<'a>) -> Result<()> {
        self.dictionary(attributes)?;
        self.cursor.expect(":")?;
        self.function_type().map(drop)
    }

    fn symbol_definition(&mut self) -> Result<()> {
        let start = self.cursor.offset();
        if !self.cursor.at_keyword("sdy.mesh") && !self.cursor.at("\"sdy.mesh\"") {
            return self.function_definition();
        }
        let mesh = self.mesh_definition()?;
        if self.meshes_read_ahead.contains(&start) {
            return Ok(());
        }
        if self.module.meshes.iter().any(|other| other.name == mesh.name) {
            return Err(self
                .cursor
                .error_at(start, format!("the mesh @{} is defined twice", mesh.name)));
        }
        self.add_mesh(start, mesh).map(drop)
    }

    pub(super) fn add_mesh(&mut self, start: usize, mesh: Mesh) -> Result<MeshId> {
        let count = self.module.meshes.len();
        if count == MAX_MESHES {
            let message = format!("the program is past the limit of {MAX_MESHES} meshes");
            return Err(self.cursor.error_at(start, message));
        }
        self.module.meshes.push(mesh);
        Ok(MeshId(count as u32))
    }

    fn mesh_definition(&mut self) -> Result<Mesh> {
        let mut attributes = Unread::of(self.cursor.position());
        let (name, mut mesh);
        if self.cursor.eat_keyword("sdy.mesh") {
            name = self.cursor.symbol()?.into_owned();
            self.cursor.expect("=")?;
            mesh = self.mesh_body()?;
            self.dictionary(&mut attributes)?;
        } else {
            self.cursor.expect("\"sdy.mesh\"")?;
            self.generic_symbol_head(&mut attributes)?;
            self.generic_symbol_tail(&mut attributes)?;
            name = self.required(&mut attributes, "sym_name", Self::string)?;
            mesh = self.required(&mut attributes, "mesh", Self::mesh_body)?;
        }
        self.trailing_location()?;
        (mesh.name, mesh.attributes) = (name, attributes.into_attributes());
        Ok(mesh)
    }

    /// Looks for a mesh that is defined below its first use.
    pub(super) fn read_meshes_ahead(&mut self, name: &str) -> Result<()> {
        let mut offset = self.cursor.offset();
        for line in self.cursor.rest().split_inclusive('\n') {
            let start = offset + line.len() - line.trim_ascii_start().len();
            offset += line.len();
            if line.trim_ascii_start().trim_start_matches('"').starts_with("sdy.mesh") {
                let mesh = self.at(start, Self::mesh_definition)?;
                if mesh.name == name {
                    self.meshes_read_ahead.push(start);
                    self.add_mesh(start, mesh)?;
                    break;
                }
            }
        }
        Ok(())
    }

    fn resolve_callees(&mut self) -> Result<()> {
        let mut defined = Vec::new();
        for (name, position) in &self.callees.uses {
            let message = || format!("there is no function @{name}; is the file cut short?");
            defined.push(
                *self.function_ids.get(&**name).ok_or_else(|| Error::new(*position, message()))?,
            );
        }
        let resolve = |callee: &mut FunctionId| *callee = defined[callee.0 as usize];
        self.module.walk_mut(&mut |op| op.kind.callees_mut().into_iter().for_each(resolve));
        Ok(())
    }
}
