//! The page: one file, with no script and nothing fetched. Its markup is in `templates/`.

mod card;
mod drawing;
mod tables;

use askama::Template;
use card::Card;
use serde::Serialize;
use shardcheck_oracle::races;
use tables::{Cases, Coverage, Trends};

use crate::news::News;
use crate::text::printable;
use crate::{Report, Standing};

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    report: &'a Report,
    cards: Vec<Card<'a>>,
    cases: Cases<'a>,
    coverage: Coverage<'a>,
    trends: Trends,
}

/// A variant as JSON spells it.
fn name_of(variant: impl Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().into()
}

fn sites(race: &races::Finding) -> [&races::Party; 2] {
    [&race.first, &race.second]
}

impl Page<'_> {
    fn card_of(&self, news: &News) -> Option<&Card<'_>> {
        self.cards.iter().find(|card| card.subject == news.subject && card.target == news.target)
    }
}

impl Report {
    pub fn html(&self) -> String {
        let page = Page {
            report: self,
            cards: Card::all(self),
            cases: Cases::new(self),
            coverage: Coverage::new(self),
            trends: Trends::new(self),
        };
        printable(&page.to_string())
    }
}
