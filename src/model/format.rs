//! The model file: versioned JSON with a checksum, as `docs/model-format.md` describes it.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Model, Parts};
use crate::error::{Error, Result, ensure};

const FORMAT: &str = "exactboost";
const VERSION: u64 = 1;
const MAX_FILE_MIB: u64 = 256;
const MAX_FILE_BYTES: u64 = MAX_FILE_MIB << 20;

#[derive(Serialize)]
struct Document<'a> {
    format: &'a str,
    version: u64,
    checksum: u32,
    model: &'a Parts,
}

impl Model {
    /// The text of the model file. Equal models give equal text.
    pub fn to_json(&self) -> String {
        let model = &self.parts;
        let checksum = checksum(&serde_json::to_value(model).expect("every key is a string"));
        let document = Document { format: FORMAT, version: VERSION, checksum, model };
        serde_json::to_string(&document).expect("every key is a string")
    }

    /// Reads what [`Model::to_json`] wrote. Anything else gives an [`Error::Format`].
    pub fn from_json(text: &str) -> Result<Self> {
        Self::from_bytes(text.as_bytes())
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let document: Value = serde_json::from_slice(bytes).map_err(|error| {
            let cause = if error.is_eof() { "it is truncated" } else { "it is not JSON" };
            Error::Format(format!("{cause} ({error})"))
        })?;
        ensure!(document["format"] == FORMAT, Format: "it is JSON, but not an exactboost model");
        let version = document["version"].as_u64().unwrap_or(0);
        ensure!(version > 0, Format: "it has no valid version number");
        ensure!(
            version <= VERSION,
            Format: "it has format version {version}, and this release reads up to version \
                     {VERSION}: upgrade exactboost"
        );
        ensure!(
            document["checksum"] == checksum(&document["model"]),
            Format: "its checksum does not match, so it was edited or damaged"
        );
        let parts = Parts::deserialize(&document["model"])
            .map_err(|error| Error::Format(error.to_string()))?;
        parts.validate()?;
        Ok(Self::new(parts))
    }

    /// Writes the model file, of at most 256 MiB. If that fails, an earlier file stays intact.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.parts.validate()?;
        let text = self.to_json();
        check_size(text.len() as u64)?;
        Ok(replace_file(path.as_ref(), text.as_bytes())?)
    }

    /// Reads a model file, of at most 256 MiB. Nothing in it is ever executed.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let file = File::open(path)?;
        check_size(file.metadata()?.len())?;
        // A pipe has no length until it is read.
        let mut bytes = Vec::new();
        file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
        check_size(bytes.len() as u64)?;
        Self::from_bytes(&bytes)
    }
}

fn check_size(bytes: u64) -> Result<()> {
    ensure!(bytes <= MAX_FILE_BYTES, Format: "it is larger than the limit of {MAX_FILE_MIB} MiB");
    Ok(())
}

/// Writes beside the target and renames, so that a reader sees the old file or the new one.
fn replace_file(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    // Write through a symbolic link, as a plain write would.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let earlier = fs::metadata(&path).ok().filter(|earlier| !earlier.is_dir());
    if earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
        // A pipe or a device must be written to, not replaced.
        return fs::write(path, bytes);
    }
    // `tempfile`'s own way to create a file would make it private to its owner.
    let create = |name: &Path| File::create_new(name);
    let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), create)?;
    if let Some(earlier) = earlier {
        file.as_file().set_permissions(earlier.permissions())?;
    }
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

/// Covers what the JSON means, not its spacing, key order or spelling of numbers.
fn checksum(value: &Value) -> u32 {
    fn item(out: &mut Vec<u8>, tag: u8, word: u64) {
        out.push(tag);
        out.extend(word.to_le_bytes());
    }
    fn text(out: &mut Vec<u8>, text: &str) {
        item(out, b's', text.len() as u64);
        out.extend(text.as_bytes());
    }
    fn encode(out: &mut Vec<u8>, value: &Value) {
        match value {
            Value::Null => item(out, b'z', 0),
            Value::Bool(flag) => item(out, b'b', u64::from(*flag)),
            Value::Number(number) => {
                item(out, b'n', (number.as_f64().unwrap_or(f64::NAN) + 0.0).to_bits());
            }
            Value::String(string) => text(out, string),
            Value::Array(values) => {
                item(out, b'a', values.len() as u64);
                values.iter().for_each(|value| encode(out, value));
            }
            Value::Object(map) => {
                item(out, b'o', map.len() as u64);
                let mut entries: Vec<_> = map.iter().collect();
                entries.sort_by_key(|entry| entry.0);
                for (key, value) in entries {
                    text(out, key);
                    encode(out, value);
                }
            }
        }
    }
    let mut bytes = Vec::new();
    encode(&mut bytes, value);
    crc32fast::hash(&bytes)
}

#[cfg(test)]
mod tests;
