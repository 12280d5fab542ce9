//! From any text of a tensor program to a verified module in Shardy's form.

use crate::error::Result;
use crate::text::budget::Budget;
use crate::text::cursor::Cursor;
use crate::text::parse::program;
use crate::{Module, gspmd, hlo, untuple, verify};

fn finish(mut module: Module) -> Result<Module> {
    module.functions.iter_mut().for_each(untuple::custom_calls);
    gspmd::import(&mut module)?;
    verify::readable(&module).map(|()| module)
}

/// Reads and verifies one program, in MLIR or HLO. XLA's annotations become Shardy's.
pub fn parse(text: &str) -> Result<Module> {
    if hlo::is_hlo(text) {
        return finish(hlo::source(text)?);
    }
    let mut cursor = Cursor::new(text);
    let module = finish(program(&mut cursor, &mut Budget::default())?)?;
    if !cursor.at_end() {
        return Err(cursor.error("a second program starts here, and only one can be taken"));
    }
    Ok(module)
}

/// The same for every program of a text in which `// -----` lines separate them.
pub fn parse_all(text: &str) -> Result<Vec<Module>> {
    if hlo::is_hlo(text) {
        return Ok(vec![parse(text)?]);
    }
    let mut cursor = Cursor::new(text);
    let mut budget = Budget::default();
    let mut modules = Vec::new();
    while modules.is_empty() || !cursor.at_end() {
        modules.push(finish(program(&mut cursor, &mut budget)?)?);
    }
    Ok(modules)
}
