//! A model as a PMML document.

mod card;
mod dates;
mod decision;
mod derived;
mod fields;
mod predicate;
mod rules;
mod text;
mod xml;

use super::source::Source;
use crate::error::Result;
use crate::model::Model;
use fields::Fields;
use xml::Element;

impl Model {
    /// A PMML 4.4 document whose outputs `score` and `probability` equal [`Model::decision_function`]
    /// and [`Model::predict_proba`]. A scorecard becomes PMML's `Scorecard`, and also gives `points`
    /// and its reasons, as `reason_1`, `reason_2` and so on. A policy's `expected_value`, and `flag`, come last.
    ///
    /// Columns and `init_score` are named as in [`Model::to_sql`]. `prefix` goes before each output's
    /// name, and may be empty unless a column has such a name.
    pub fn to_pmml(&self, init_score: Option<&str>, prefix: &str) -> Result<String> {
        self.to_pmml_of_classes(init_score, prefix, ["false", "true"])
    }

    /// The same, in which the labels `false` and `true` go by these names.
    pub fn to_pmml_of_classes(
        &self,
        init_score: Option<&str>,
        prefix: &str,
        classes: [&str; 2],
    ) -> Result<String> {
        let classes = classes.map(|class| format!("'{}'", class.escape_debug()));
        let mut source = Source::new(&self.parts, init_score)?;
        let mut derived = text::cleaned_fields(&mut source, prefix)?;
        derived.extend(dates::whole_day_fields(&mut source, prefix));
        let fields = Fields::new(&source, prefix, &classes[1])?;
        derived.extend(derived::derived_fields(&source, &fields.private));
        let model = match &self.parts.card {
            Some(card) => card::scorecard(&source, card, &fields)?,
            None => rules::mining_model(&source, &fields),
        };
        let dictionary = (!derived.is_empty())
            .then(|| Element::new("TransformationDictionary").children(derived));
        let (scored, event) = (&classes[1], &classes[usize::from(self.parts.event.0)]);
        let mut description = format!(
            "{prefix}score is the log-odds, and {prefix}probability the probability, of the class \
             {scored}. The event is {event}."
        );
        if self.parts.card.is_some() {
            description += " More points make the event less likely.";
        }
        description += &format!(" The model's checksum is {}.", self.checksum());
        let header = Element::new("Header").set("description", description);
        let application = Element::new("Application")
            .set("name", env!("CARGO_PKG_NAME"))
            .set("version", env!("CARGO_PKG_VERSION"));
        Element::new("PMML")
            .set("xmlns", "http://www.dmg.org/PMML-4_4")
            .set("version", "4.4")
            .children([header.child(application), fields.dictionary()])
            .children(dictionary)
            .child(model)
            .into_document()
    }
}
