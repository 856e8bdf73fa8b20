//! The model file: versioned JSON with a checksum, as `docs/model-format.md` describes it.

mod checksum;
mod replace;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Model, Parts};
use crate::error::{Error, Result, ensure};
use checksum::Checksum;
use replace::replace_file;

const FORMAT: &str = "exactboost";
const VERSION: u64 = 4;
const MAX_FILE_MIB: u64 = 256;
const MAX_FILE_BYTES: u64 = MAX_FILE_MIB << 20;

/// Any value may stand under each key, or none: the checks say what is wrong with it.
#[derive(Deserialize)]
struct Document<'a> {
    #[serde(borrow)]
    format: Option<&'a RawValue>,
    version: Option<&'a RawValue>,
    checksum: Option<&'a RawValue>,
    model: Option<&'a RawValue>,
}

fn read<'a, T: Deserialize<'a>>(value: Option<&'a RawValue>) -> Result<T> {
    serde_json::from_str(value.map_or("null", RawValue::get))
        .map_err(|it| Error::Format(it.to_string()))
}

impl Parts {
    fn text_and_checksum(&self) -> (String, u32) {
        let text = serde_json::to_string(self).expect("every key is a string");
        let Checksum(checksum) = serde_json::from_str(&text).expect("it was just written");
        (text, checksum)
    }

    pub(crate) fn checksum(&self) -> u32 {
        self.text_and_checksum().1
    }
}

impl Model {
    /// The checksum that is stored in the model file. Every export of the model quotes it too.
    pub fn checksum(&self) -> u32 {
        self.parts.checksum()
    }

    /// The contents of the model file, as JSON. Equal models give identical text.
    pub fn to_json(&self) -> String {
        let (model, checksum) = self.parts.text_and_checksum();
        format!(
            r#"{{"format":"{FORMAT}","version":{VERSION},"checksum":{checksum},"model":{model}}}"#
        )
    }

    /// Reads a model from the JSON that [`Model::to_json`] wrote. Any other text gives an
    /// [`Error::Format`].
    pub fn from_json(text: &str) -> Result<Self> {
        Self::from_bytes(text.as_bytes())
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        // Some editors add a byte-order mark.
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let whole: &RawValue = serde_json::from_slice(bytes).map_err(|error| {
            // An end inside a number is reported as bad syntax.
            let in_number = matches!(bytes, [b'{', .., b'-' | b'+' | b'.' | b'e']);
            let cause = if error.is_eof() || in_number {
                "it is truncated"
            } else {
                "it is not JSON in UTF-8"
            };
            Error::Format(format!("{cause} ({error})"))
        })?;
        let is_ours = |it: &Document| read::<String>(it.format).is_ok_and(|name| name == FORMAT);
        let document = read(Some(whole)).ok().filter(is_ours);
        let document = document
            .ok_or_else(|| Error::Format("it is JSON, but not an exactboost model".into()))?;
        let version: u64 = read(document.version).unwrap_or(0);
        ensure!(version > 0, Format: "it has no valid version number");
        ensure!(
            version <= VERSION,
            Format: "it has format version {version}, but this release reads only up to version \
                {VERSION}. To load it, upgrade exactboost."
        );
        let Checksum(found) = read(document.model)?;
        ensure!(
            read(document.checksum).ok() == Some(found),
            Format: "its checksum does not match its contents, so it was edited or damaged. Use \
                the original file, or save the model again."
        );
        let parts: Parts = read(document.model)?;
        parts.validate()?;
        Ok(Self::new(parts))
    }

    /// Saves the model to a file, which may be at most 256 MiB. If saving fails, any existing file
    /// at `path` is left intact.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.parts.validate()?;
        let text = self.to_json();
        check_size(text.len() as u64)?;
        Ok(replace_file(path.as_ref(), text.as_bytes())?)
    }

    /// Loads a model from a file, which may be at most 256 MiB. Loading never runs code from the
    /// file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        check_size(size)?;
        // A pipe has no length until it is read.
        let mut bytes = Vec::with_capacity(size as usize);
        file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
        check_size(bytes.len() as u64)?;
        Self::from_bytes(&bytes)
    }
}

fn check_size(bytes: u64) -> Result<()> {
    ensure!(bytes <= MAX_FILE_BYTES, Format: "it is larger than the limit of {MAX_FILE_MIB} MiB");
    Ok(())
}

#[cfg(test)]
mod tests;
