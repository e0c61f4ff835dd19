//! Turns the rows of a log's files into columns of numbers.

use hashbrown::HashSet;

use super::columns::{Certainty, Columns};
use super::field::{self, Numbers};
use super::options::{Purpose, ReadOptions, Zero};
use super::records::{Known, Need, Records, Row};
use super::source::Source;
use super::summary::{Role, Summary};
use super::time::TimeColumn;
use super::unused::Watch;
use super::words::WordCounts;
use super::{MAX_ITEMS, MAX_ROWS, layout, names};
use crate::data::{FeedbackRules, Interner, Log};
use crate::message::mention::{COUNT_COLUMN, EVENT_COLUMN, IGNORE_COLUMN, UNRATED};
use crate::message::{Result, bail, counted, ensure, error, quoted};

/// How many rows have their ids looked up together.
const BATCH_ROWS: usize = 128;
/// The user of a file that holds one person's rows.
const OWNER: &[u8] = b"owner";

/// Every row that has a user and an item, in the order of the files.
pub struct Events<'p> {
    pub options: ReadOptions,
    pub purpose: Purpose<'p>,
    /// The ids and the columns, which are not yet grouped by user.
    pub log: Log,
    pub row_users: Vec<u32>,
    pub summary: Summary,
    /// Those of the first file.
    pub columns: Columns,
    /// Whether nothing but custom says that the user comes before the item.
    pub order_is_assumed: bool,
    /// The lowest and the highest rating, each with the place where it first stands.
    pub extremes: [(f32, String); 2],
    pub times: Option<TimeColumn>,
    pub words: WordCounts,
    pub watch: Watch,
    users: Interner,
    items: Interner,
}

/// The file that is being read.
struct File<'a> {
    records: Records<'a>,
    columns: Columns,
    numbers: Numbers,
}

impl<'p> Events<'p> {
    pub fn read(sources: Vec<Source>, options: &ReadOptions, purpose: Purpose<'p>) -> Result<Self> {
        let name = match &sources[..] {
            [] => bail!(Setting, "no log is given"),
            [only] => only.name.clone(),
            [first, rest @ ..] => format!("{} and {}", first.name, counted(rest.len(), "other")),
        };
        let options = match purpose {
            Purpose::Scoring { rules, .. } => options.following(rules),
            _ => options.clone(),
        };
        let (mut events, mut emptiness, mut paths) = (None, None, HashSet::new());
        for source in sources {
            for file in source.into_files()? {
                let is_new = file.real_path().is_none_or(|path| paths.insert(path));
                ensure!(
                    is_new,
                    Setting,
                    "{} is given twice, which would double its events",
                    file.name
                );
                let records = Records::open(file, &layout::hints(&options, purpose))?;
                if records.sample.is_empty() {
                    emptiness.get_or_insert(records.emptiness());
                    continue;
                }
                let earlier_users =
                    events.as_ref().map_or(0, |events: &Self| events.users.ids.len());
                let (records, own) = layout::unfold(records, &options, earlier_users)?;
                let columns = Columns::choose(&records, &own, purpose)?;
                let file = File { numbers: records.numbers(), records, columns };
                events
                    .get_or_insert_with(|| Self::new(&name, &file, own, purpose))
                    .read_file(file)?;
            }
        }
        let mut events = events.ok_or_else(|| {
            emptiness.unwrap_or_else(|| error!(Input, "{name}: there are no rows"))
        })?;
        events.log.users = std::mem::take(&mut events.users).ids;
        events.log.items = std::mem::take(&mut events.items).ids;
        events.summary.users_in_file = events.log.users.len();
        events.summary.items_in_file = events.log.items.len();
        Ok(events)
    }

    fn new(name: &str, first: &File, options: ReadOptions, purpose: Purpose<'p>) -> Self {
        let File { records, columns, .. } = first;
        let is_zero = |value: &String| value.parse() == Ok(0.0);
        let rules = FeedbackRules {
            zero_is_unrated: options.zero == Some(Zero::Unrated)
                || options.unrated.iter().any(is_zero),
            unrated: options
                .unrated
                .iter()
                .filter(|value| !is_zero(value) && *value != "none")
                .cloned()
                .collect(),
            words: columns.words.clone(),
            exact_ids: options.exact_ids,
        };
        Self {
            summary: Summary {
                file: name.into(),
                format: records.format,
                columns: columns.used.clone(),
                unused_columns: columns.unused.clone(),
                columns_in_file: records.width,
                zero_is_unrated: rules.zero_is_unrated,
                ..Summary::default()
            },
            log: Log {
                ratings: columns.rating.map(|_| Vec::new()),
                counts: columns.count.map(|_| Vec::new()),
                reactions: columns.event.map(|_| Vec::new()),
                rules,
                ..Log::default()
            },
            row_users: Vec::new(),
            columns: columns.clone(),
            order_is_assumed: records.header.is_none()
                && options.user_column.is_none()
                && options.item_column.is_none(),
            extremes: [f32::INFINITY, f32::NEG_INFINITY].map(|rating| (rating, String::new())),
            times: columns.time.map(|_| TimeColumn::new(options.date_order)),
            words: WordCounts::default(),
            watch: Watch::default(),
            users: Interner::default(),
            items: Interner::default(),
            options,
            purpose,
        }
    }

    fn read_file(&mut self, mut file: File) -> Result<()> {
        for ((role, has), (_, first_has)) in
            file.columns.roles().into_iter().zip(self.columns.roles())
        {
            ensure!(
                has == first_has,
                Question,
                "{}: it has {} {role} column, unlike the log's first file; name one that every file has with {}, or pass {}",
                file.records.name,
                if has { "a" } else { "no" },
                role.setting().mention(),
                role.setting().mention().is("none")
            );
        }
        file.records.require(file.columns.used.iter().map(|used| used.position - 1));
        if self.purpose != Purpose::Candidates && file.columns.event.is_none() {
            self.watch.start(&file.records, &file.columns);
        }
        for column in file.columns.unused.iter().map(|unused| unused.position - 1) {
            if !self.watch.watches(column) {
                file.records.need_only(column, Need::Nothing);
            }
        }
        if let (Some((column, _)), None) = (file.columns.time, file.columns.clock)
            && file.columns.used.iter().filter(|used| used.position - 1 == column).count() == 1
        {
            file.records.need_only(column, Need::Time);
        }
        let mut batch = vec![Row::default(); BATCH_ROWS];
        while self.read_batch(&mut file, &mut batch)? {
            self.watch.narrow(&mut file.records);
        }
        self.summary.title_rows += file.records.skipped;
        self.refuse_late_keys(&file)
    }

    /// Adds a batch of rows, and says whether there may be more.
    fn read_batch(&mut self, file: &mut File, batch: &mut [Row]) -> Result<bool> {
        let (mut filled, mut more) = (0, Ok(true));
        while filled < batch.len() && matches!(more, Ok(true)) {
            more = file.records.next(&mut batch[filled]);
            filled += usize::from(matches!(more, Ok(true)));
        }
        let (mut users, mut items) = ([None; BATCH_ROWS], [None; BATCH_ROWS]);
        self.users.find_all(|at| file.user(&batch[at]), &mut users[..filled]);
        self.items.find_all(|at| batch[at].get(file.columns.item), &mut items[..filled]);
        // These rows come before any that failed to be read, and so do their errors.
        (0..filled).try_for_each(|at| self.add(file, &batch[at], users[at], items[at]))?;
        more
    }

    /// Adds a row, whose user and item may be known already.
    #[inline]
    fn add(&mut self, file: &File, row: &Row, user: Option<u32>, item: Option<u32>) -> Result<()> {
        let File { records, columns, numbers } = file;
        if user.is_none()
            && item.is_none()
            && self.may_be_header(row)
            && records.is_header_again(row)?
        {
            self.summary.title_rows += 1;
            return Ok(());
        }
        self.summary.rows += 1;
        ensure!(
            self.summary.rows <= MAX_ROWS,
            Input,
            "{}: the log is longer than the limit of {MAX_ROWS} rows",
            records.place(row.line)
        );
        let bad =
            |column, role| move |expected: String| records.bad_field(row, column, role, &expected);
        let number = |known: Option<u32>, ids, id: &[u8], limit, things| match (known, id) {
            (Some(_), _) | (_, []) => Ok(known),
            _ => field::number_id(ids, id, limit, things).map(Some),
        };
        let user = number(user, &mut self.users, file.user(row), MAX_ROWS, "users")
            .map_err(bad(columns.user.unwrap_or(0), Role::User))?;
        let item = number(item, &mut self.items, row.get(columns.item), MAX_ITEMS, "items")
            .map_err(bad(columns.item, Role::Item))?;
        let (Some(user), Some(item)) = (user, item) else {
            self.summary.without_user += usize::from(user.is_none());
            self.summary.without_item += usize::from(user.is_some());
            return Ok(());
        };
        self.row_users.push(user);
        self.log.event_items.push(item);
        self.watch.push(row, *numbers, user, item);

        if let Some((column, certainty)) = columns.rating {
            let rating =
                self.rating(file, row, column, certainty).map_err(bad(column, Role::Rating))?;
            self.log.ratings.get_or_insert_default().push(rating);
        }
        if let Some((column, _)) = columns.count {
            let text = row.get(column);
            let count = field::count(text, *numbers)
                .or_else(|| field::is_missing(text).then_some(f32::NAN));
            let expected = || {
                format!("a number such as 3, or -3 for a return, or {}", COUNT_COLUMN.is("none"))
            };
            self.log
                .counts
                .get_or_insert_default()
                .push(count.ok_or_else(expected).map_err(bad(column, Role::Count))?);
        }
        if let Some(column) = columns.event {
            let reaction = self
                .words
                .push(row.get(column), columns.words.as_ref())
                .map_err(bad(column, Role::Event))?;
            self.log.reactions.get_or_insert_default().push(Some(reaction));
        }
        if let (Some((column, certainty)), Some(times)) = (columns.time, &mut self.times) {
            let (date, place) = (row.get(column), || records.place(row.line));
            let pushed = match columns.clock.map(|clock| row.get(clock)) {
                Some(clock) if !field::is_missing(clock) && !field::is_missing(date) => {
                    // A typed date is spelled as its midnight.
                    let date = date.strip_suffix(b"T00:00:00Z").unwrap_or(date);
                    times.push(&[date, clock].join(&b' '), place)
                }
                _ => match row.known(column) {
                    Some(Known::Time(time)) => times.push_known(time, date, place),
                    _ => times.push(date, place),
                },
            };
            match pushed {
                Err(_) if certainty == Certainty::Unsure => self.times = None,
                pushed => pushed.map_err(bad(column, Role::Time))?,
            }
        }
        Ok(())
    }

    /// Names of columns have no digits, which rules out nearly every row at once.
    fn may_be_header(&self, row: &Row) -> bool {
        self.options.header != Some(false)
            && !row.filled().take(2).flatten().any(u8::is_ascii_digit)
    }

    /// A row's rating, or NaN, or else what was expected.
    #[inline]
    fn rating(
        &mut self,
        file: &File,
        row: &Row,
        column: usize,
        certainty: Certainty,
    ) -> Result<f32, String> {
        let (text, rules) = (row.get(column), &self.log.rules);
        if field::is_among(text, file.numbers, &rules.unrated) {
            return Ok(f32::NAN);
        }
        let as_count =
            || field::count(text, file.numbers).filter(|_| certainty == Certainty::Unsure);
        let rating = match row.known(column) {
            Some(Known::Number(number)) => field::as_rating(number),
            _ => field::rating(text, file.numbers),
        };
        let Some(rating) = rating.or_else(as_count) else {
            return field::is_missing(text).then_some(f32::NAN).ok_or_else(|| {
                let is_word = text.iter().all(u8::is_ascii_alphabetic)
                    && !field::is_numeric(text, file.numbers);
                let advice =
                    format!(", or {} if the column holds words", EVENT_COLUMN.is(column + 1));
                format!("a finite number such as 4.5{}", if is_word { &advice } else { "" })
            });
        };
        if rating == 0.0 && rules.zero_is_unrated {
            return Ok(f32::NAN);
        }
        if let Purpose::Scoring { scale: Some(scale), .. } = self.purpose
            && !(scale.min..=scale.max).contains(&rating)
        {
            let (min, max) = (scale.min, scale.max);
            return Err(format!(
                "a rating on the model's scale, from {min} to {max}, or {} if it means no rating",
                UNRATED.is(rating)
            ));
        }
        let [lowest, highest] = &mut self.extremes;
        if rating < lowest.0 {
            *lowest = (rating, file.records.place(row.line));
        }
        if rating > highest.0 {
            *highest = (rating, file.records.place(row.line));
        }
        Ok(rating)
    }

    /// A JSON key that first appears after the columns were chosen must not be lost in silence.
    fn refuse_late_keys(&self, file: &File) -> Result<()> {
        let (options, columns) = (&self.options, &file.columns);
        let has_feedback = columns.rating.is_some() || columns.event.is_some();
        let is_ignored =
            |name: &str| options.ignore_columns.iter().any(|given| names::same(&given.0, name));
        for name in file
            .records
            .late_names()
            .iter()
            .filter(|name| self.purpose != Purpose::Candidates && !is_ignored(name))
        {
            let is_lost = |role: Role, given: &Option<_>, chosen: bool| {
                given.is_none() && !chosen && role.rank(name).is_some()
            };
            let role = match () {
                _ if is_lost(Role::Rating, &options.rating_column, columns.rating.is_some()) => {
                    Role::Rating
                }
                _ if is_lost(Role::Count, &options.count_column, columns.count.is_some()) => {
                    Role::Count
                }
                _ if is_lost(Role::Time, &options.time_column, columns.time.is_some()) => {
                    Role::Time
                }
                _ if !has_feedback
                    && options.event_column.is_none()
                    && names::suggests_feedback(name) =>
                {
                    Role::Event
                }
                _ => continue,
            };
            let name = quoted(name);
            bail!(
                Question,
                "{}: the key {name} appears only far down the file; pass {} to use it, or {}",
                file.records.name,
                role.setting().mention().is(&name),
                IGNORE_COLUMN.is(&name)
            );
        }
        Ok(())
    }
}

impl File<'_> {
    #[inline]
    fn user<'r>(&self, row: &'r Row) -> &'r [u8] {
        self.columns.user.map_or(OWNER, |column| row.get(column))
    }
}
