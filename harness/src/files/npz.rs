//! NumPy's `.npz` archives of a program's inputs (`arg0`, ...) and outputs (`out0`, ...).
//!
//! A type that NumPy lacks travels as float32 or int8.

use std::fs::File;
use std::io::{BufReader, Cursor, Read, Write};
use std::path::{Path, PathBuf};

use npyz::{DType, Endianness, NpyHeader, TypeChar, TypeStr, WriterBuilder};
use shardcheck_ir::limits::MAX_ELEMENTS;
use shardcheck_ir::{ElementType, Literal, Module, TensorType};
use shardcheck_oracle::{Limits, Signature};
use zip::write::SimpleFileOptions;

use super::{Source, output};
use crate::{Error, Result};

type Fallible<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// NumPy's own reader has the same limit.
const MAX_HEADER_BYTES: u32 = 10_000;

/// The archive's comment, by which one that may be replaced is known.
const COMMENT: &str = "written by shardcheck";

const NUMPY_TYPES: [(ElementType, &str); 14] = [
    (ElementType::Bool, "|b1"),
    (ElementType::I8, "|i1"),
    (ElementType::I16, "<i2"),
    (ElementType::I32, "<i4"),
    (ElementType::I64, "<i8"),
    (ElementType::U8, "|u1"),
    (ElementType::U16, "<u2"),
    (ElementType::U32, "<u4"),
    (ElementType::U64, "<u8"),
    (ElementType::F16, "<f2"),
    (ElementType::F32, "<f4"),
    (ElementType::F64, "<f8"),
    (ElementType::ComplexF32, "<c8"),
    (ElementType::ComplexF64, "<c16"),
];

fn part_bytes(element: ElementType) -> usize {
    element.part().bits().div_ceil(8) as usize
}

fn parts(element: ElementType) -> usize {
    1 + usize::from(element.is_complex())
}

/// The same numbers in another type. Floats round; nothing else may be lost.
fn convert(from: &Literal, element: ElementType) -> Fallible<Literal> {
    let stored = from.ty().element;
    let ty = TensorType::new(&from.ty().shape, element);
    let count = from.patterns().len() / parts(stored);
    match (stored.part().float_format(), element.part().float_format()) {
        _ if stored == element => Ok(from.clone()),
        (None, _) => {
            let values: Vec<i128> = (0..count).filter_map(|index| from.integer(index)).collect();
            let (least, greatest) = element.integer_range().unwrap_or((i128::MIN, i128::MAX));
            match values.iter().find(|value| !(least..=greatest).contains(value)) {
                Some(value) => Err(format!("it holds {value}, which {element} cannot").into()),
                None => Ok(Literal::from_integers(ty, values)),
            }
        }
        (Some(old), Some(new)) if stored.is_complex() && element.is_complex() => {
            let patterns = from.patterns().iter().map(|&pattern| new.encode(old.decode(pattern)));
            Ok(Literal::from_patterns(ty, patterns.collect()))
        }
        (Some(old), Some(_)) if !stored.is_complex() => {
            Ok(Literal::from_floats(ty, from.patterns().iter().map(|&pattern| old.decode(pattern))))
        }
        _ => Err(format!("it holds {stored} values, and the program takes {ty}").into()),
    }
}

fn is_numpys(element: ElementType) -> bool {
    NUMPY_TYPES.iter().any(|(known, _)| *known == element)
}

/// NumPy saves the types of `ml_dtypes`, bfloat16 among them, as raw bytes; but f8E5M2 as `<f1`.
fn stored_type(stored: &TypeStr, is_e5m2: bool, wanted: ElementType) -> Fallible<ElementType> {
    let name = stored.to_string();
    if is_e5m2 {
        Ok(ElementType::F8E5M2)
    } else if stored.type_char() != TypeChar::RawData {
        let known = NUMPY_TYPES.iter().find(|(_, known)| known[1..] == name[1..]);
        Ok(known.ok_or(format!("its dtype is '{name}', and the program takes {wanted}"))?.0)
    } else if stored.num_bytes() == Some(part_bytes(wanted))
        && !is_numpys(wanted)
        && wanted != ElementType::F8E5M2
    {
        Ok(wanted)
    } else {
        Err(format!("it holds raw bytes ('{name}') of another type than the program's {wanted}; convert it with astype").into())
    }
}

/// Integers as wide as the floats that are wanted are likelier their bits than their values, but
/// for small signed ones beside f32 or f64.
fn may_be_bits(array: &Literal, wanted: ElementType) -> bool {
    let stored = array.ty().element;
    let Some(format) = wanted.float_format() else { return false };
    let is_large =
        |index| array.integer(index).is_some_and(|value| value.abs() >> format.mantissa_bits() > 0);
    stored.is_integer()
        && stored != ElementType::Bool
        && part_bytes(stored) == part_bytes(wanted)
        && (stored.is_unsigned() || stored.bits() < 32 || (0..array.patterns().len()).any(is_large))
}

/// `npyz` believes the length that a header claims, multiplies its sizes unchecked, and takes
/// exponential time over nested brackets. So it sees only what could describe an array of numbers.
/// It knows no `<f1`, which it is shown as a raw byte; the flag says whether that was done.
fn read_header(entry: &mut impl Read) -> Fallible<(NpyHeader, bool)> {
    let mut start = [0; 12];
    entry.read_exact(&mut start)?;
    let (length, text_start) = match start {
        [0x93, b'N', b'U', b'M', b'P', b'Y', 1, _, a, b, ..] => {
            (u32::from_le_bytes([a, b, 0, 0]), 10)
        }
        [0x93, b'N', b'U', b'M', b'P', b'Y', _, _, a, b, c, d] => {
            (u32::from_le_bytes([a, b, c, d]), 12)
        }
        _ => return Err("it is not a NumPy array".into()),
    };
    if length > MAX_HEADER_BYTES {
        return Err(format!("its header is past the limit of {MAX_HEADER_BYTES} bytes").into());
    }
    let mut bytes = start.to_vec();
    bytes.resize(start.len().max(text_start + length as usize), 0);
    entry.read_exact(&mut bytes[start.len()..])?;
    let text = String::from_utf8_lossy(&bytes[text_start..]);
    // One dictionary, and the shape in it.
    if text.matches(['{', '(', '[']).count() > 2 {
        return Err("it is not a plain array of numbers".into());
    }
    let shape =
        text.split_once('(').and_then(|(_, rest)| rest.split(')').next()).unwrap_or_default();
    let sizes = shape.split(',').filter_map(|size| size.trim().parse::<f64>().ok());
    if sizes.map(|size| size.max(1.0)).product::<f64>() > MAX_ELEMENTS as f64 {
        let limit = MAX_ELEMENTS.ilog2();
        return Err(format!("its shape ({shape}) is past the limit of 2^{limit} elements").into());
    }
    let e5m2 =
        bytes.windows(4).position(|it| matches!(it, [b'<' | b'>' | b'|', b'f', b'1', b'\'']));
    e5m2.inspect(|&at| bytes[at..at + 2].copy_from_slice(b"|V"));
    Ok((NpyHeader::from_reader(&bytes[..])?, e5m2.is_some()))
}

fn read_array(mut entry: impl Read, ty: &TensorType) -> Fallible<Literal> {
    let (header, is_e5m2) = read_header(&mut entry)?;
    if !header.shape().iter().copied().eq(ty.shape.iter().map(|&size| size as u64)) {
        return Err(format!("its shape is {:?}, and the program takes {ty}", header.shape()).into());
    }
    let not_numbers =
        || format!("its dtype is {}, and the program takes {ty}", header.dtype().descr());
    let DType::Plain(dtype) = header.dtype() else { return Err(not_numbers().into()) };
    let stored = stored_type(&dtype, is_e5m2, ty.element)?;
    let width = part_bytes(stored);
    let parts = parts(stored);
    let length = ty.elements() * parts * width;
    let mut bytes = Vec::new();
    // Only a read past the end makes the archive test its checksum.
    if entry.take(length as u64 + 1).read_to_end(&mut bytes)? != length {
        let amount = if bytes.len() > length { "more" } else { "less" };
        return Err(format!("it holds {amount} data than its shape says").into());
    }
    let pattern = |part: usize| {
        let mut element = part / parts;
        let mut offset = 0;
        for (size, &stride) in ty.shape.iter().zip(header.strides()).rev() {
            (element, offset) = (element / size, offset + element % size * stride as usize);
        }
        let bytes = bytes[(offset * parts + part % parts) * width..][..width].iter();
        let append = |pattern: u64, &byte: &u8| pattern << 8 | u64::from(byte);
        if dtype.endianness() == Endianness::Big {
            bytes.fold(0, append)
        } else {
            bytes.rfold(0, append)
        }
    };
    let patterns: Vec<u64> = (0..ty.elements() * parts).map(pattern).collect();
    if stored.is_float()
        && stored.bits() < 8
        && patterns.iter().any(|bits| bits >> stored.bits() > 0)
    {
        return Err(
            format!("it holds raw bytes of a wider type than the program's {stored}").into()
        );
    }
    let array = Literal::from_patterns(TensorType::new(&ty.shape, stored), patterns);
    if may_be_bits(&array, ty.element) {
        let advice = "if they are its bits, use view; if its values, astype";
        return Err(format!(
            "it holds {stored} integers, and the program takes {}; {advice}",
            ty.element
        )
        .into());
    }
    convert(&array, ty.element)
}

/// The arrays `{prefix}0`, `{prefix}1`, ... in the given types. The archive may hold no others.
/// They may instead all be `arr_0`, `arr_1`, ..., as `numpy.savez(path, *arrays)` names them.
pub fn read(path: &Path, prefix: &str, types: &[TensorType]) -> Result<Vec<Literal>> {
    read_advising(path, prefix, types, |_| String::new())
}

/// `advice` says why the arrays may not fit, given how many there are.
fn read_advising(
    path: &Path,
    prefix: &str,
    types: &[TensorType],
    advice: impl Fn(usize) -> String,
) -> Result<Vec<Literal>> {
    let fail = |cause: String| Error::content(path.display(), cause);
    let file = File::open(path).map_err(Error::io(path))?;
    let mut archive = zip::ZipArchive::new(BufReader::new(file)).map_err(|error| {
        fail(format!("this is not a whole .npz archive ({error}); save it with numpy.savez(path, {prefix}0=..., ...)"))
    })?;
    let mut held = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(|error| fail(error.to_string()))?;
        held.push(String::from_utf8_lossy(entry.name_raw()).trim_end_matches(".npy").to_owned());
    }
    let prefix = if !held.is_empty() && held.iter().all(|name| name.starts_with("arr_")) {
        "arr_"
    } else {
        prefix
    };
    let keys: Vec<String> = (0..types.len()).map(|index| format!("{prefix}{index}")).collect();
    let fail = |cause: String| fail(cause + &advice(held.len()));
    if let Some(stray) = held.iter().find(|name| !keys.contains(name)) {
        let count = keys.len();
        return Err(fail(format!(
            "it has an array {stray:?}, and the program has {count} named from {prefix}0 on"
        )));
    }
    let read = |(key, ty): (&String, &TensorType)| match held.iter().position(|name| name == key) {
        Some(index) => {
            let array =
                archive.by_index(index).map_err(Into::into).and_then(|entry| read_array(entry, ty));
            array.map_err(|error| fail(format!("{key}: {error}")))
        }
        None if ty.elements() == 0 => Ok(Literal::from_patterns(ty.clone(), Vec::new())),
        None => Err(fail(format!("it has no array {key}, for {ty}"))),
    };
    keys.iter().zip(types).map(read).collect()
}

/// The arguments of `program` in `path`, if one is given. They are left unread for a program that
/// the oracle will refuse, so that `limits` bounds what an archive inflates to.
pub fn read_inputs(
    path: Option<&Path>,
    source: &Source,
    program: &Module,
    limits: Limits,
) -> Result<Option<Vec<Literal>>> {
    let signature = Signature::of(program).map_err(|stop| Error::content(&source.name, stop))?;
    let path = path.filter(|_| shardcheck_oracle::admit(program, limits).is_ok());
    let advice = |arrays| lowering_advice(program, arrays, signature.arguments.len());
    let inputs =
        path.map(|path| read_advising(path, "arg", &signature.arguments, advice)).transpose()?;
    // With one argument hoisted and another dropped, the Python function's arrays may fit all the same.
    if let Some(note) = advice(0).strip_prefix("; ").filter(|_| inputs.is_some()) {
        anstream::eprintln!("note: {note}");
    }
    Ok(inputs)
}

/// How JAX may have made the program's `arguments` differ from those of the Python function.
fn lowering_advice(program: &Module, arrays: usize, arguments: usize) -> String {
    let attributes =
        program.entry().into_iter().flat_map(|entry| &program.function(entry).argument_attributes);
    let hoisted = attributes.filter(|all| all.iter().any(|(name, _)| name == "jax.const")).count();
    let mut advice = String::new();
    if hoisted > 0 {
        advice += &format!(
            "; JAX has hoisted {hoisted} captured array(s) into the first argument(s), marked jax.const, and those come before the function's own"
        );
    }
    if arrays > arguments || hoisted > 0 && arrays > arguments - hoisted {
        advice += "; JAX drops an argument that is unused, so leave its array out, or lower with jax.jit(f, keep_unused=True)";
    }
    advice
}

fn write_array(to: &mut impl Write, array: &Literal) -> Fallible<()> {
    let ty = array.ty();
    let fallback = if ty.element.is_integer() { ElementType::I8 } else { ElementType::F32 };
    let known = |element: ElementType| NUMPY_TYPES.iter().find(|(known, _)| *known == element);
    let &(element, dtype) = known(ty.element).or(known(fallback)).ok_or("no NumPy type")?;
    let shape: Vec<u64> = ty.shape.iter().map(|&size| size as u64).collect();
    let header = npyz::WriteOptions::new_header_only().dtype(DType::Plain(dtype.parse()?));
    header.shape(&shape).writer(&mut *to).write_header_only()?;
    let stored = convert(array, element)?;
    let patterns = stored.patterns().iter().cycle().take(ty.elements() * parts(element));
    let bytes =
        patterns.flat_map(|pattern| pattern.to_le_bytes().into_iter().take(part_bytes(element)));
    Ok(to.write_all(&bytes.collect::<Vec<_>>())?)
}

/// An archive of the arrays as `{prefix}0`, `{prefix}1`, ...
pub(crate) fn encode(prefix: &str, arrays: &[Literal]) -> Result<Vec<u8>> {
    let encode = || -> Fallible<Vec<u8>> {
        let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
        archive.set_comment(COMMENT)?;
        for (index, array) in arrays.iter().enumerate() {
            let options =
                SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
            archive.start_file(
                format!("{prefix}{index}.npy"),
                options.large_file(array.ty().bytes() >= 1 << 29),
            )?;
            write_array(&mut archive, array)?;
        }
        Ok(archive.finish()?.into_inner())
    };
    encode().map_err(|error| Error::content(".npz", error))
}

/// Whether an archive may be saved here. It replaces only an earlier one that is none of `inputs`.
pub fn admit(path: &Path, inputs: &[PathBuf]) -> Result<()> {
    let archive = || zip::ZipArchive::new(File::open(path).ok()?).ok();
    output::admit(path, inputs, || archive().is_some_and(|it| it.comment() == COMMENT.as_bytes()))
}

/// Saves the arrays as `{prefix}0`, `{prefix}1`, ...
pub fn write(path: &Path, prefix: &str, arrays: &[Literal]) -> Result<()> {
    admit(path, &[])?;
    output::write(path, encode(prefix, arrays)?)
}
