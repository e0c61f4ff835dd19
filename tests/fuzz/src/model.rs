//! The loader, and every question put to whatever it loads.

use pocketrec_formats::{FileKind, Head};
use pocketrec_runtime::{
    Allow, Answer, Boost, Entry, Error, External, Home, Interaction, Model, Nor, Owner, OwnerSize,
    Query, Scored, ShelfKind, Source, Stamp, Tags,
};

use crate::flash::Flash;

/// The bytes after the model in an input, which choose the history and the filters.
pub const CHOICES: usize = 16;
type Choices = [u8; CHOICES];

/// Panics unless mapped and external storage give the same answers, checked or merely reopened,
/// and a file that passes its check answers every question.
pub fn exercise(input: &[u8]) {
    let Some((file, choices)) = input.split_last_chunk::<CHOICES>() else { return };
    let base = usize::from(choices[0] % 4);
    let mut chip = [&[0xFF; 3][..base], file].concat();
    // Repaired, so that a mutation gets past the checksum.
    let sealed = Head::seal(FileKind::Model, &mut chip[base..]).is_ok();
    if sealed && file[4] == 1 {
        chip[base + 4] = 1; // Sealing writes the newest version, and the first needs fuzzing too.
    }
    chip.resize(chip.len().next_multiple_of(4), 0xFF);
    let (mapped, external) = (&chip[base..], || External::new(Nor(Flash::new(&chip)), base as u32));

    let verdict = Model::open(mapped).map(drop);
    assert_eq!(verdict.map_err(blur), Model::open(external()).map(drop).map_err(blur));
    if !sealed {
        return assert!(verdict.is_err());
    }
    let stamp = Stamp(Head::parse(FileKind::Model, mapped, mapped.len()).unwrap().checksum);
    match (Model::reopen(mapped, stamp), Model::reopen(external(), stamp)) {
        (Ok(mapped), Ok(external)) => {
            // The two runs also differ in the scratch's first contents and in the size of a slice.
            let whole = Interview::run(mapped, choices, 0x00, u32::MAX);
            assert_eq!(whole, Interview::run(external, choices, 0xA5, 1));
            let failure = whole.iter().find(|said| matches!(said, Said::Failure(_)));
            assert!(verdict.is_err() || failure.is_none(), "checked, and yet: {failure:?}");
        }
        (mapped, external) => assert_eq!([mapped.err(), external.err()], [verdict.err(); 2]),
    }
}

/// Only external storage tells a read past its end from any other sign of damage.
fn blur(error: Error) -> Error {
    if let Error::Storage { .. } = error {
        pocketrec_runtime::FormatError::Malformed.into()
    } else {
        error
    }
}

#[derive(Debug, PartialEq)]
enum Said {
    Number(Option<u64>),
    Text(Option<String>),
    List(Vec<(u32, u32)>, bool),
    /// The question was at fault, such as an empty id to record, or the stored answers were.
    Refusal(Error),
    Failure(Error),
}

impl Said {
    fn text(text: &str) -> Self {
        Self::Text(Some(text.into()))
    }

    fn list(Answer { items, popular }: Answer) -> Self {
        Self::List(items.iter().map(|item| (item.row, item.score.to_bits())).collect(), popular)
    }
}

struct Interview<S> {
    model: Model<S>,
    scratch: Vec<u8>,
    steps: u32,
    said: Vec<Said>,
}

impl<S: Source> Interview<S> {
    fn run(model: Model<S>, choices: &Choices, junk: u8, steps: u32) -> Vec<Said> {
        let scratch = vec![junk; model.scratch_bytes()];
        let mut interview = Self { model, scratch, steps, said: Vec::new() };
        let row = u32::from(choices[1]) % interview.model.items();
        interview.catalogue(row);
        interview.queries(row, choices);
        interview.said
    }

    fn ask(&mut self, question: impl FnOnce(&mut Model<S>, &mut [u8]) -> Result<Said, Error>) {
        self.said.push(match question(&mut self.model, &mut self.scratch).map_err(blur) {
            Ok(said) => said,
            Err(
                error @ (Error::Rating { .. } | Error::SelfTest { .. } | Error::IdLength { .. }),
            ) => Said::Refusal(error),
            Err(error) => Said::Failure(error),
        });
    }

    fn catalogue(&mut self, row: u32) {
        self.ask(|model, _| model.name().map(Said::text));
        self.ask(|model, _| model.label().map(Said::text));
        self.ask(|model, _| Ok(Said::Text(model.title(row)?.map(Into::into))));
        self.ask(|model, _| Ok(Said::Number(model.mean_rating(row)?.map(|r| r.to_bits().into()))));
        self.ask(|model, _| {
            let id = model.id(row)?.to_owned();
            Ok(Said::Number(model.find(&id)?.map(Into::into)))
        });
        if let Some(tag) = row.checked_rem(self.model.tag_count()) {
            self.ask(|model, _| {
                let name = model.tag_name(tag)?.to_owned();
                model.find_tag(&name).map(Said::Number)
            });
        }
    }

    /// Two pages of every shelf. Only they read a file's series and new items.
    fn home(&mut self, events: &[Interaction<u32>], query: Query<'_>) {
        const SIZE: OwnerSize = OwnerSize { shown: 24, ..OwnerSize::new(8, 255) };
        self.ask(|model, scratch| {
            let (mut memory, mut shown) = (vec![0; SIZE.bytes()], Vec::new());
            let mut owner = Owner::new(&mut memory, SIZE)?;
            for event in events.iter().take(10) {
                let id = model.id(event.id)?.to_owned();
                owner.record(model, event.with_id(id.as_str()))?;
            }
            let home = Home { shelves: &ShelfKind::ALL, per_shelf: 2, query, day: 0 };
            for is_first in [true, false] {
                let rows = &mut [0; 12];
                let page = match is_first {
                    true => owner.home(model, &home, scratch, rows)?,
                    false => owner.next_page(model, &home, scratch, rows)?,
                };
                for &row in page.shelves().flat_map(|shelf| shelf.rows) {
                    assert!(row < model.items());
                    shown.push((row, 0));
                }
            }
            Ok(Said::List(shown, false))
        });
    }

    fn queries(&mut self, row: u32, choices: &Choices) {
        let [_, _, flags, len, list_len, all, any, none, pattern, stride, picks @ ..] = *choices;
        let (items, steps) = (self.model.items(), self.steps);
        let (is_set, list_len) = (|bit: u8| flags >> bit & 1 == 1, usize::from(list_len % 12));

        let scale = self.model.rating_scale();
        let event = |(k, &pick): (u32, &u8)| {
            let fraction = f32::from(pick % 8) / 6.0;
            let rating = scale.map(|scale| scale.min + fraction * (scale.max - scale.min));
            Interaction {
                id: (u32::from(pick) + k * u32::from(stride)) % items,
                rating: rating.filter(|_| pick % 8 < 7),
                not_interested: pick / 8 % 8 == 7,
                count: u16::from(pick) << (k % 8),
                steps: [1, 0, 1, stride][usize::from(pick / 64)],
            }
        };
        let events: Vec<_> =
            (0..u32::from(len % 48)).zip(picks.iter().cycle()).map(event).collect();
        let mut entries = vec![Entry::EMPTY; events.len()];
        let Ok(mut history) = self.model.resolve_row_interactions(events.clone(), &mut entries)
        else {
            return;
        };
        if is_set(0) {
            self.ask(|model, _| {
                Ok(Said::Number(Some(model.identify(&mut history, "u07")?.into())))
            });
        }

        let allowed = |row: u32| pattern >> (row % 8) & 1 == 1;
        let rows: Vec<_> = (0..items).filter(|&row| allowed(row)).collect();
        let mask = vec![u32::from_le_bytes([pattern; 4]); items.div_ceil(32) as usize];
        let allow = [Allow::All, Allow::Mask(&mask), Allow::Rows(&rows), Allow::If(&allowed)];
        let known = if is_set(1) { (1 << self.model.tag_count().min(8)) - 1 } else { 0 };
        let [all, any, none] = [all, any, none].map(|tags| u64::from(tags) & known);
        let (allow, tags) = (allow[usize::from(flags >> 6)], Tags { all, any, none });
        let boost = |row| Boost {
            row,
            amount: f32::from(any as i8) / 32.0,
            times_ignored: all.count_ones(),
        };
        let boosts: Vec<_> = (0..items)
            .step_by(usize::from(stride) + 1)
            .take(usize::from(len / 64))
            .map(boost)
            .collect();
        let query = Query {
            allow,
            tags,
            repeats: is_set(2),
            full_scan: is_set(3),
            made_for: Some(self.model.stamp()),
            novelty: f32::from(pattern % 4) / 2.0,
            most_per_group: if self.model.has_groups() { u32::from(stride % 3) } else { 0 },
            boosts: &boosts,
            ..Query::default()
        };
        let passes = |row| row < items && (matches!(allow, Allow::All) || allowed(row));
        let list = &mut vec![Scored::EMPTY; list_len];

        self.ask(|model, scratch| {
            let mut scan = model.start(&mut history, &query, scratch, list)?;
            while !scan.run(steps)? {}
            let answer = scan.finish()?;
            for (place, item) in answer.items.iter().enumerate() {
                assert!(passes(item.row));
                assert!(query.repeats || events.iter().all(|event| event.id != item.row));
                assert!(answer.items[..place].iter().all(|above| above.row != item.row));
            }
            Ok(Said::list(answer))
        });
        self.ask(|model, scratch| {
            let answer = model.similar(row, &query, scratch, list)?;
            assert!(answer.items.iter().all(|item| item.row != row && passes(item.row)));
            Ok(Said::list(answer))
        });
        self.ask(|model, scratch| {
            Ok(Said::list(Answer { items: model.starters(&query, scratch, list)?, popular: true }))
        });
        self.ask(|model, scratch| {
            let items = model.predict(&mut history, &[row], scratch, list)?;
            Ok(Said::list(Answer { items, popular: false }))
        });
        self.home(&events, query);
        if is_set(4) {
            self.ask(|model, scratch| {
                Ok(Said::Number(model.because(&history, row, scratch)?.map(|why| why.row.into())))
            });
        }
        if is_set(5) {
            // The stored queries are the file's own, so their rows may be out of range too.
            self.ask(|model, scratch| match model.self_test(scratch) {
                Err(error @ Error::OutOfRange { .. }) => Ok(Said::Refusal(error)),
                verdict => verdict.map(|()| Said::Number(None)),
            });
        }
    }
}
