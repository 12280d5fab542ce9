//! Reads a file as a buffer program.

use shardcheck_ir::buffer;

use crate::{Error, Result, Source};

impl Source {
    /// Whether this is StableHLO, and so not a buffer program.
    pub fn is_tensor_program(&self) -> bool {
        let code = || self.text.lines().filter(|line| !line.trim_start().starts_with("//"));
        let mentions =
            |words: &[&str]| code().any(|line| words.iter().any(|word| line.contains(word)));
        self.is_hlo() || (mentions(&["stablehlo.", "sdy."]) && !mentions(&["memref<"]))
    }

    /// The file's buffer program.
    pub fn buffer_program(&self) -> Result<buffer::Program> {
        if self.is_tensor_program() {
            let advice = "this is a tensor program, which has no buffers; `shardcheck deps` lowers it to some";
            return Err(Error::about(&self.name, advice));
        }
        buffer::parse(&self.text).map_err(|error| self.error_at(error.position, &error.message))
    }
}
