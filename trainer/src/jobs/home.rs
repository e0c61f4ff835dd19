//! `home`

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use pocketrec_formats::owner::Saved;
use pocketrec_runtime::{Home, OwnerSize, ShelfKind};

use super::lists::{Columns, Files};
use super::{Host, Outcome, Table, typed_history};
use crate::message::{Result, counted, ensure, error, shown};
use crate::serve::{Filter, Owner, Recommender, Request, Shaping};

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The model file.
    model: PathBuf,
    /// The history, as for `recommend`.
    #[arg(long, value_name = "ID,...", allow_hyphen_values = true)]
    history: Option<String>,
    #[command(flatten)]
    screen: Screen,
    #[command(flatten)]
    files: Files,
}

/// Which home screen is wanted.
#[derive(clap::Args)]
#[group(skip)]
struct Screen {
    /// Start from a state or history that a device saved.
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    /// The shelves, in order.
    #[arg(long, value_name = "SHELF,...", value_delimiter = ',', value_parser = shelf())]
    #[arg(default_value = "series,for-you,because,again,new")]
    shelves: Vec<ShelfKind>,
    /// The most items on a shelf.
    #[arg(short, default_value = "6", value_parser = clap::value_parser!(u16).range(1..=1000))]
    n: u16,
    /// Which page of the visit.
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u16).range(1..=1000))]
    page: u16,
    /// Which visit of an owner who takes nothing.
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u16).range(1..=1000))]
    visit: u16,
    /// Let the history's items be suggested outside `again` too.
    #[arg(long)]
    repeats: bool,
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    shaping: Shaping,
}

fn shelf() -> impl TypedValueParser<Value = ShelfKind> {
    PossibleValuesParser::new(ShelfKind::ALL.map(ShelfKind::name)).try_map(|name| {
        ShelfKind::ALL.into_iter().find(|kind| kind.name() == name).ok_or("no shelf")
    })
}

/// One item on a shelf.
struct Place {
    shelf: ShelfKind,
    rank: usize,
    row: u32,
    because: Option<u32>,
}

impl Options {
    pub fn run(self, host: &mut dyn Host) -> Result<Outcome> {
        let model = host.model(&self.model)?;
        let owner = match &self.history {
            Some(text) => typed_history::owner(&model, text, None, host)?,
            None => Owner::default(),
        };
        self.screen.shelves(&model, &owner, &self.files, host).map(Into::into)
    }
}

impl Screen {
    /// The page, as the device's own runtime fills it.
    fn shelves(
        &self,
        model: &Recommender,
        owner: &Owner,
        files: &Files,
        host: &mut dyn Host,
    ) -> Result<Table> {
        let (filter, shaping, repeats) = (self.filter.clone(), self.shaping.clone(), self.repeats);
        let request = Request { filter, shaping, repeats, ..Request::default() };
        let (lister, columns) = files.open(model, request, host)?;
        let (shelves, per_shelf) = (&self.shelves, self.n.into());
        let home = Home { shelves, per_shelf, query: lister.query(), day: 0 };

        let saved = self.state.as_ref().map(|path| {
            let place = |cause: &dyn std::fmt::Display| error!(Input, "{}: {cause}", shown(path));
            let bytes = std::fs::read(path).map_err(|cause| place(&cause))?;
            let summary = Saved::open(&bytes).map_err(|cause| place(&cause))?.summary;
            Result::<_>::Ok((bytes, summary))
        });
        let (saved, summary) = saved.transpose()?.unwrap_or_default();
        let page_items = home.per_shelf * home.shelves.len();
        let in_visit = page_items * usize::from(self.page.max(2));
        ensure!(in_visit <= 100_000, Setting, "the pages so far would hold over 100,000 items");
        let usual = OwnerSize::new((owner.history.len() + summary.entries as usize).max(1), 255);
        let size = OwnerSize {
            evicted: summary.seen_bytes as usize,
            shown: in_visit.max(usual.shown).max(summary.marks as usize),
            ..usual
        };
        let (mut file, mut memory) = (model.model(), vec![0; size.bytes()]);
        let mut state = pocketrec_runtime::Owner::new(&mut memory, size)?;
        if !saved.is_empty() {
            state.restore(&saved)?;
            for kind in ShelfKind::ALL.into_iter().filter(|&kind| state.counts(kind).shown > 0) {
                let (name, counts) = (kind.name(), state.counts(kind));
                let items = counted(counts.shown as usize, "item");
                host.say(format!("So far `{name}` has shown {items}; {} taken.", counts.taken));
            }
        }
        for had in owner.told_to(file.rating_scale().is_some()) {
            state.record(&mut file, had.with_id(model.ids().get(had.id as usize)))?;
        }

        let (scratch, rows) = (&mut vec![0; file.scratch_bytes()], &mut vec![0; page_items]);
        let mut places = Vec::new();
        for step in 1..self.visit + self.page {
            let page = match step <= self.visit {
                true => state.home(&mut file, &home, scratch, rows)?,
                false => state.next_page(&mut file, &home, scratch, rows)?,
            };
            places.clear();
            for own in page.shelves() {
                let place =
                    |(&row, rank)| Place { shelf: own.kind, rank, row, because: own.because };
                places.extend(own.rows.iter().zip(1..).map(place));
            }
        }
        Ok(table(&places, &columns))
    }
}

fn table(places: &[Place], columns: &Columns<'_>) -> Table {
    Table::default()
        .texts("shelf", places.iter().map(|place| Some(place.shelf.name())))
        .counts("rank", places.iter().map(|place| place.rank))
        .texts("item", places.iter().map(|place| Some(columns.id(place.row))))
        .texts("because", places.iter().map(|place| Some(columns.id(place.because?))))
        .when(columns.has_titles, |table| {
            table
                .texts("title", places.iter().map(|place| columns.title(place.row)))
                .texts("because_title", places.iter().map(|place| columns.title(place.because?)))
        })
}
