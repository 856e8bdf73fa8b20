//! Text as the predicates test it: cleaned, so that a level's other spellings match.

use super::fields::{apply, reference, text};
use super::xml::{Element, check_spelling};
use crate::error::Result;
use crate::export::source::Source;
use crate::export::spellings::HARD_SPACE;

/// A derived field for each text column that can be cleaned. The columns then refer to those.
pub(super) fn cleaned_fields(source: &mut Source, prefix: &str) -> Result<Vec<Element>> {
    let (private, mut fields) = (source.private_prefix(prefix), Vec::new());
    for column in source.columns.values_mut() {
        for (level, _) in column.levels() {
            check_spelling(level, format_args!("the level {level:?} of {:?}", column.name))?;
        }
        let cleaning = column.clean();
        if !cleaning.trims {
            continue;
        }
        let mut cleaned = apply("trimBlanks", [replaced(reference(&column.name), HARD_SPACE, " ")]);
        if cleaning.squeezes {
            cleaned = replaced(cleaned, r"[ \t\n\r]+", " ");
        }
        if cleaning.lowers {
            // In a Turkish locale, Java would lower I to ı.
            cleaned = apply("lowercase", [replaced(cleaned, "I", "i")]);
        }
        // Without a third argument, a missing value stays missing.
        let cleaned = apply("if", [apply("isNotMissing", [reference(&column.name)]), cleaned]);
        column.field = format!("{private}text_{}", column.name);
        fields.push(text("DerivedField", &column.field).child(cleaned));
    }
    Ok(fields)
}

/// `old` is a regular expression.
fn replaced(text: Element, old: &str, new: &str) -> Element {
    let constant = |it: &str| Element::new("Constant").set("dataType", "string").text(it.into());
    apply("replace", [text, constant(old), constant(new)])
}
