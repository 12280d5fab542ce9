//! Finds and reads the cases of a corpus.

use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use super::{Case, Description, Subject};
use crate::drivers::xla_options::parse_xla_option;
use crate::files::yaml;
use crate::{Error, Result, Source};

/// The name of a case's YAML file, without its extension.
fn stem(file: &str) -> Option<&str> {
    let (stem, extension) = file.rsplit_once('.')?;
    ["yaml", "yml"].iter().any(|known| extension.eq_ignore_ascii_case(known)).then_some(stem)
}

/// Such as `.github/`, or the `._case.yaml` that macOS puts in an archive. A bare `.yaml` is the
/// case of its folder.
fn is_hidden(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    entry.depth() > 0 && name.starts_with('.') && stem(&name) != Some("")
}

/// What would keep a case, or a part of one, from ever being checked.
fn flaw(description: &Description) -> Option<String> {
    if description.expect.is_empty() {
        return Some(
            "it expects nothing; `expect` needs an entry, such as {target: engine, verdict: agree}"
                .into(),
        );
    }
    description.expect.iter().find_map(|expected| {
        let mut options = expected.xla_options.iter();
        if (expected.target == Subject::Cmd) != expected.command.is_some() {
            Some("`target: cmd` and `command` go together".into())
        } else if expected
            .from
            .as_ref()
            .zip(expected.to.as_ref())
            .is_some_and(|(from, to)| from > to)
        {
            Some("an expectation's `from` lies after its `to`".into())
        } else {
            options.find_map(|(name, value)| {
                Some(parse_xla_option(&format!("{name}={value}")).err()?.to_string())
            })
        }
    })
}

/// Every case in a directory and below it, by name; or the one case that `root` is.
pub fn load(root: &Path) -> Result<Vec<Case>> {
    let mut cases = Vec::<Case>::new();
    let entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    for entry in entries.filter_entry(|entry| !is_hidden(entry)) {
        let path = match entry {
            // A link to a folder above it, which is being read anyway.
            Err(error) if error.loop_ancestor().is_some() => continue,
            // Such as an editor's lock, which is a link to nothing.
            Err(error)
                if error.depth() > 0
                    && error
                        .path()
                        .and_then(Path::file_name)
                        .is_some_and(|it| it.as_encoded_bytes().starts_with(b".")) =>
            {
                continue;
            }
            entry => entry.map_err(|error| Error::content(root.display(), error))?.into_path(),
        };
        let base = if root == path { root.parent().unwrap_or(root) } else { root };
        let within = path.strip_prefix(base).unwrap_or(&path).to_string_lossy();
        let Some(name) = stem(&within).filter(|_| !path.is_dir()) else { continue };
        let name = if name.is_empty() { "." } else { name }.to_owned();
        let description = yaml::parse(&Source::read(&path)?)?;
        let twice =
            cases.iter().any(|case| case.name == name).then(|| "another case has its name".into());
        if let Some(flaw) = flaw(&description).or(twice) {
            return Err(Error::content(path.display(), flaw));
        }
        cases.push(Case { name, description, path });
    }
    if cases.is_empty() {
        return Err(Error::content(
            root.display(),
            "there is no case (NAME.yaml beside NAME.mlir) here",
        ));
    }
    Ok(cases)
}
