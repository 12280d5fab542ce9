//! The basic blocks of a compiler's functions, from the symbols that its library ships with.

use std::fs::File;
use std::ops::Range;
use std::path::Path;

use iced_x86::{Decoder, DecoderOptions, FlowControl, Mnemonic};
use object::{Architecture, Object, ObjectSection, ObjectSymbol, ReadCache, ReadRef, SymbolKind};

use super::Compiler;

/// What the names of the GPU's passes have in them, where those deal with sharded programs.
const GPU_PASSES: [&str; 12] = [
    "AllGather",
    "AllReduce",
    "AllToAll",
    "ReduceScatter",
    "CollectivePermute",
    "CollectiveSelect",
    "Pipeliner",
    "WindowedEinsum",
    "DoubleBuffer",
    "WhileLoop",
    "AlgebraicSimplifier",
    "ScatterExpander",
];
/// And what is not a pass, though it has such a name.
const GPU_RUNTIME: [&str; 4] = ["Thunk", "Cmd", "Proto", "Instruction"];

/// Under more frames than these, a watched function has only called a library, such as MLIR's
/// pass manager, in which many faults end alike. A signal's own frames and `abort`'s count too.
const NEAR: usize = 10;

/// Numbered in the order of their addresses.
#[derive(Debug, Default)]
pub struct Blocks {
    pub(crate) addresses: Vec<u64>,
    /// Each with the numbers of its blocks. Overloads and closures share a name.
    functions: Vec<(String, Range<usize>)>,
    /// The address after each function.
    ends: Vec<u64>,
}

/// The namespaces, classes and function in a mangled name, from just after its `N`.
fn components(mut mangled: &str) -> Vec<&str> {
    let mut names = Vec::new();
    loop {
        mangled = mangled.trim_start_matches(['K', 'L']);
        let rest = mangled.trim_start_matches(|it: char| it.is_ascii_digit());
        let length = mangled[..mangled.len() - rest.len()].parse().ok();
        let Some((name, after)) = length.and_then(|it| rest.split_at_checked(it)) else {
            return names;
        };
        names.extend((!name.starts_with("_GLOBAL__N")).then_some(name));
        mangled = after;
    }
}

fn is_watched(compiler: Compiler, path: &[&str]) -> bool {
    let has = |words: &[&str]| path.iter().any(|name| words.iter().any(|word| name.contains(word)));
    match (compiler, path) {
        (Compiler::Gspmd, ["xla", "ShardingPropagation", ..]) => true,
        (_, ["mlir", "sdy", _, ..]) => compiler != Compiler::Gspmd,
        (_, ["xla", "spmd" | "hlo_sharding_util" | "sdy", _, ..]) => compiler != Compiler::Shardy,
        (Compiler::XlaGpu, ["xla", ..]) => has(&GPU_PASSES) && !has(&GPU_RUNTIME),
        _ => false,
    }
}

/// The watched function that a symbol is, or that has the closure which it calls.
fn name_of(compiler: Compiler, symbol: &str) -> Option<String> {
    let mut paths = symbol.match_indices("ZN").map(|(at, _)| components(&symbol[at + 2..]));
    Some(paths.find(|path| is_watched(compiler, path))?.join("::"))
}

/// Where control arrives other than from the instruction before, and what follows a branch.
fn leaders(code: &[u8], address: u64) -> Vec<u64> {
    let mut leaders = vec![address];
    let mut starts = Vec::new();
    for instruction in Decoder::with_ip(64, code, address, DecoderOptions::NONE) {
        if !matches!(instruction.mnemonic(), Mnemonic::Int3 | Mnemonic::INVALID) {
            starts.push(instruction.ip());
        }
        use FlowControl::{ConditionalBranch, IndirectBranch, Return, UnconditionalBranch};
        if let ConditionalBranch | UnconditionalBranch | IndirectBranch | Return =
            instruction.flow_control()
        {
            leaders.extend([instruction.next_ip(), instruction.near_branch_target()]);
        }
    }
    leaders.sort_unstable();
    starts.retain(|start| leaders.binary_search(start).is_ok());
    starts
}

impl Blocks {
    /// The error says why there are none.
    pub(crate) fn read(library: &Path, compiler: Compiler) -> Result<Self, String> {
        let unreadable =
            |cause: &dyn ToString| format!("{}: {}", library.display(), cause.to_string());
        let data = ReadCache::new(File::open(library).map_err(|it| unreadable(&it))?);
        let file = object::File::parse(&data).map_err(|it| unreadable(&it))?;
        let bytes_of = |name: &str| {
            let section = file.section_by_name(name)?;
            Some((section.address(), section.file_range()?))
        };
        let ((text, (offset, _)), (_, (names, length))) = (bytes_of(".text")
            .zip(bytes_of(".strtab")))
        .filter(|_| file.architecture() == Architecture::X86_64)
        .ok_or_else(|| unreadable(&"it has no symbols, or is not for x86-64"))?;
        // One read for all names, since the cache would make one for each.
        let names =
            (&data).read_bytes_at(names, length).map_err(|()| unreadable(&"it is cut short"))?;
        let object::File::Elf64(elf) = &file else { return Err(unreadable(&"it is not ELF")) };
        let named = |symbol: object::read::elf::ElfSymbol64<_, _>| {
            let start = symbol.elf_symbol().st_name.get(elf.endian()) as usize;
            let name = std::ffi::CStr::from_bytes_until_nul(names.get(start..)?).ok()?;
            Some((symbol.address(), symbol.size(), name_of(compiler, name.to_str().ok()?)?))
        };
        let symbols =
            elf.symbols().filter(|it| it.kind() == SymbolKind::Text && it.address() >= text);
        let mut symbols = Vec::from_iter(symbols.filter_map(named));
        symbols.sort_unstable();
        // The linker folds functions that are alike.
        symbols.dedup_by_key(|it| it.0);
        let mut blocks = Self::default();
        for (address, size, name) in symbols {
            let code = (&data).read_bytes_at(address - text + offset, size).unwrap_or_default();
            let first = blocks.count();
            blocks.addresses.extend(leaders(code, address));
            blocks.functions.push((name, first..blocks.count()));
            blocks.ends.push(address + size);
        }
        if blocks.count() == 0 {
            return Err(unreadable(&"it has none of the compiler's symbols"));
        }
        Ok(blocks)
    }

    pub fn count(&self) -> usize {
        self.addresses.len()
    }

    pub fn function_of(&self, block: usize) -> &str {
        &self.functions[self.functions.partition_point(|(_, own)| own.end <= block)].0
    }

    fn function_at(&self, address: u64) -> Option<&str> {
        let (name, own) = self.functions.get(self.ends.partition_point(|&end| end <= address))?;
        (*self.addresses[own.clone()].first()? <= address).then_some(name)
    }

    /// The innermost two watched functions of a `stack`, if the first is near its top.
    pub(crate) fn site(&self, stack: &[i64]) -> Vec<String> {
        // A return address may lie just past a call that never returns.
        let named = stack.iter().map(|&frame| self.function_at((frame - 1).try_into().ok()?));
        let is_near = named.clone().take(NEAR).any(|name| name.is_some());
        let mut names = Vec::from_iter(named.flatten().filter(|_| is_near));
        names.dedup();
        names.into_iter().take(2).map(Into::into).collect()
    }

    /// Several may have one name.
    pub fn functions(&self) -> impl Iterator<Item = (&str, Range<usize>)> {
        self.functions.iter().map(|(name, blocks)| (name.as_str(), blocks.clone()))
    }

    /// Functions that each have so many blocks, and no code.
    #[cfg(test)]
    pub(crate) fn of_sizes(sizes: &[(&str, usize)]) -> Self {
        let mut blocks = Self::default();
        for &(name, size) in sizes {
            blocks.functions.push((name.into(), blocks.count()..blocks.count() + size));
            blocks.addresses.extend(vec![0; size]);
        }
        blocks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_closure_has_the_name_of_its_function() {
        for symbol in [
            "_ZN3xla4spmd12_GLOBAL__N_14HaloEi",
            "_ZZN3xla4spmdL4HaloEiENK3$_0clEv",
            "_ZNSt3__110__function6__funcIZN3xla4spmd4HaloEiE3$_1FvvEEclEv",
        ] {
            assert_eq!(name_of(Compiler::Xla, symbol).unwrap(), "xla::spmd::Halo");
            assert_eq!(name_of(Compiler::Shardy, symbol), None);
        }
        assert_eq!(name_of(Compiler::Xla, "_ZNSt3__16vectorIN3xla4spmd3HloEE5clearEv"), None);
        assert_eq!(name_of(Compiler::Xla, "_ZN3xla4spmd99Cut"), None);
    }

    #[test]
    fn a_block_starts_at_each_end_of_a_branch() {
        // test edi, edi; jz +2; inc eax; ret; int3
        let code = [0x85, 0xff, 0x74, 0x02, 0xff, 0xc0, 0xc3, 0xcc];
        assert_eq!(leaders(&code, 100), [100, 104, 106]);
    }
}
