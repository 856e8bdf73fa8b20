//! A tree of XML elements, and its text.

use std::fmt::Display;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesStart, BytesText, Event};

use crate::error::{Result, ensure};

pub(super) struct Element {
    start: BytesStart<'static>,
    children: Vec<Element>,
    text: Option<String>,
}

impl Element {
    pub fn new(name: &'static str) -> Self {
        Self { start: BytesStart::new(name), children: Vec::new(), text: None }
    }

    pub fn set(mut self, attribute: &str, value: impl Display) -> Self {
        self.start.push_attribute((attribute, value.to_string().as_str()));
        self
    }

    /// Sets an attribute to the shortest spelling that reads back exactly.
    pub fn number(self, attribute: &str, value: f64) -> Self {
        self.set(attribute, format_args!("{value:?}"))
    }

    pub fn child(self, child: Self) -> Self {
        self.children([child])
    }

    pub fn children(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.children.extend(children);
        self
    }

    pub fn text(self, text: String) -> Self {
        Self { text: Some(text), ..self }
    }

    fn write(self, writer: &mut Writer<Vec<u8>>) -> std::io::Result<()> {
        if self.children.is_empty() && self.text.is_none() {
            return writer.write_event(Event::Empty(self.start));
        }
        writer.write_event(Event::Start(self.start.borrow()))?;
        if let Some(text) = &self.text {
            writer.write_event(Event::Text(BytesText::new(text)))?;
        }
        self.children.into_iter().try_for_each(|child| child.write(writer))?;
        writer.write_event(Event::End(self.start.to_end()))
    }

    pub fn into_document(self) -> Result<String> {
        let mut writer = Writer::new_with_indent(Vec::new(), ' ', 1);
        writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        self.write(&mut writer)?;
        Ok(String::from_utf8(writer.into_inner()).expect("only text was written") + "\n")
    }
}

/// XML 1.0 has no spelling at all for most control characters.
pub(super) fn check_spelling(text: &str, what: impl Display) -> Result<()> {
    let allowed = |it| matches!(it, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..);
    ensure!(text.chars().all(allowed), "PMML cannot spell {what}: XML has no such character");
    Ok(())
}
