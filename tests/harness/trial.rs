//! Runs the same queries on a board and on the host.

use crate::flash::Traffic;
use crate::protocol::{AllowAs, Answered, Conditions, Filter, History, Job, Opened, Place};
use crate::{Board, cycles, firmware, host};
use anyhow::{Context, Result, ensure};
use pocketrec::data::Log;
use pocketrec_formats::history::{Contents, OVERHEAD};
use pocketrec_runtime::{Features, Model};
use std::num::NonZeroU32;

/// What to ask of a board, and how the board holds the model.
#[derive(Clone, Debug, clap::Parser)]
pub struct Options {
    /// How many of the log's first users to ask for
    #[arg(long, default_value = "100")]
    pub users: NonZeroU32,
    /// The length of each list
    #[arg(short = 'n', default_value = "10")]
    pub count: NonZeroU32,
    /// Read the model through a flash driver with 4-byte reads, instead of in place
    #[arg(long)]
    pub external_flash: bool,
    /// Start the file this many bytes past a word
    #[arg(long, value_name = "BYTES", default_value = "0", value_parser = clap::value_parser!(u8).range(..4))]
    pub misalign: u8,
    /// Build the runtime for every kind of model, instead of for this one only
    #[arg(long)]
    pub all_features: bool,
    /// Allow only every Nth row of the catalogue
    #[arg(long, value_name = "N")]
    pub allow_one_in: Option<NonZeroU32>,
    /// How that filter is given to the runtime
    #[arg(long, value_name = "FORM", default_value = "mask", requires = "allow_one_in")]
    pub allow_as: AllowAs,
    /// Allow only items with all of these tags
    #[arg(long, value_name = "TAG")]
    pub tag: Vec<String>,
    /// Allow only items with one of these tags or more
    #[arg(long, value_name = "TAG")]
    pub any_tag: Vec<String>,
    /// Allow only items with none of these tags
    #[arg(long, value_name = "TAG")]
    pub without_tag: Vec<String>,
    /// Allow items that are in the history
    #[arg(long)]
    pub repeats: bool,
    /// Score every row in full, without pruning or the index
    #[arg(long)]
    pub full_scan: bool,
    /// Favour less popular items by this much
    #[arg(long, value_name = "X", default_value = "0")]
    pub novelty: f32,
    /// At most this many items from one group
    #[arg(long, value_name = "N", default_value = "0")]
    pub most_per_group: u32,
    /// Boost, ban or ignore ten items, spread over the catalogue
    #[arg(long)]
    pub boosts: bool,
    /// Estimate an event's cycles on a Cortex-M0 or M4 from a trace, which takes a second a user
    #[arg(long, conflicts_with_all = ["slices", "interrupts"])]
    pub cycles: bool,
    /// Build the runtime with its plain Rust kernel, in place of the board's tuned one
    #[arg(long)]
    pub portable: bool,
    /// Make each history full, so that its newest event evicts the oldest
    #[arg(long)]
    pub evict: bool,
    /// Run the check and the queries a step at a time, and report each one's dearest step
    #[arg(long)]
    pub slices: bool,
    /// Run a Cortex-M board under a fast timer interrupt, which adds to every figure
    #[arg(long)]
    pub interrupts: bool,
    /// Build a Cortex-M board's firmware without unaligned accesses, and make any a fault
    #[arg(long)]
    pub trap_unaligned: bool,
}

impl Default for Options {
    fn default() -> Self {
        clap::Parser::parse_from([""])
    }
}

impl Options {
    fn filter(&self, model: &mut Model<&[u8]>) -> Result<Filter> {
        let mut tags = [0; 3];
        for (bits, names) in tags.iter_mut().zip([&self.tag, &self.any_tag, &self.without_tag]) {
            for name in names {
                *bits |= model.find_tag(name)?.with_context(|| {
                    format!("the model has no tag {name:?}; `pocketrec inspect` lists its tags")
                })?;
            }
        }
        let one_in = self.allow_one_in.map(|n| (n.get(), self.allow_as));
        let Self { repeats, full_scan, novelty, most_per_group, boosts, .. } = *self;
        Ok(Filter { one_in, tags, repeats, full_scan, novelty, most_per_group, boosts })
    }
}

/// One answer, with everything that must be the same on every target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct List {
    /// Best first.
    pub places: Vec<Place>,
    /// Whether it is the fall-back on popularity.
    pub popular: bool,
    /// Ids of the history that the model lacks.
    pub unknown: u32,
}

/// What a board and the host made of the same queries.
#[derive(Clone, Debug)]
pub struct Trial {
    /// The board's lists, one for each user.
    pub on_board: Vec<List>,
    /// The host's.
    pub on_host: Vec<List>,
    /// What each of the board's lists took from its history's newest event.
    pub event_costs: Vec<Answered>,
    /// An estimate of that in cycles, if one was asked for.
    pub event_cycles: Option<Vec<u64>>,
    /// What it took from the stored ids, with nothing kept.
    pub costs: Vec<Answered>,
    /// What opening the model took.
    pub opened: Opened,
    /// The scratch and the list.
    pub lent_bytes: usize,
    /// The sums that a resolved history keeps.
    pub sums_bytes: usize,
    /// What all the queries read of the model, with nothing kept.
    pub traffic: Traffic,
    /// What was read from all the newest events to their lists.
    pub event_traffic: Traffic,
    /// The firmware's Cargo features.
    pub features: Vec<&'static str>,
}

impl Trial {
    /// Asks `board` and the host for the lists of the first users in `histories`.
    pub fn run(board: Board, file: &[u8], histories: &Log, options: &Options) -> Result<Self> {
        let mut model = Model::open(file)?;
        let needed = (model.features().with(Features::NOVELTY, options.novelty != 0.0))
            .with(Features::GROUPS, options.most_per_group > 0)
            .with(Features::BOOSTS, options.boosts);
        let mut features =
            if options.all_features { firmware::all_features() } else { needed.names().collect() };
        features.extend(options.portable.then_some("portable"));
        features.extend(options.external_flash.then_some("external-flash"));

        let mut flash = [&[0xFF; 3][..options.misalign.into()], file].concat();
        flash.resize(flash.len().next_multiple_of(4), 0xFF);
        let count = options.count.get().min(model.items());
        let filter = options.filter(&mut model)?;
        let job = Job {
            padding: &[],
            flash: &flash,
            offset: options.misalign,
            count,
            filter,
            sliced: options.slices,
            evict: options.evict,
        };
        let users = histories.users.len().min(options.users.get() as usize);
        let saved: Vec<_> = (0..users).map(|user| saved_history(histories, user)).collect();
        let history = |user: usize| history(histories, user, &saved[user]);
        let histories: Vec<_> = (0..users).map(history).collect();
        let (on_host, [event_traffic, traffic]) =
            host::answer(&job, &histories, options.external_flash)?;

        // The other boards' compilers already keep to alignment, or have no need to.
        let strict = options.trap_unaligned && matches!(board, Board::CortexM4 | Board::CortexM55);
        let built = [&features[..], if strict { &["strict-align"] } else { &[] }].concat();
        let image = firmware::build(board, "queries", &built)?;
        let conditions = Conditions {
            trap_unaligned: options.trap_unaligned,
            interrupts: options.interrupts,
            trace: options.cycles,
        };
        let mut messages = board.run_under(conditions, &image, &encode(job, &histories)?)?;
        let opened = messages.take()?;
        let (mut on_board, mut event_costs, mut costs) = (Vec::new(), Vec::new(), Vec::new());
        for History { user, .. } in &histories {
            let mut list = |costs: &mut Vec<Answered>| -> Result<List> {
                let cost @ Answered { places, popular, unknown, .. } = messages.take()?;
                costs.push(cost);
                let places = (0..places).map(|_| messages.take()).collect::<Result<_>>()?;
                Ok(List { places, popular, unknown })
            };
            let (in_place, afresh) = (list(&mut event_costs)?, list(&mut costs)?);
            ensure!(
                in_place == afresh,
                "user {user:?} on {board}: {in_place:x?} in place, but {afresh:x?}"
            );
            on_board.push(afresh);
        }
        let traced = options.cycles.then(|| cycles::of_events(&messages.profiles, &event_costs));
        let list_bytes = count as usize * size_of::<pocketrec_runtime::Scored>();
        let lent_bytes = model.scratch_bytes() + list_bytes;
        let sums_bytes = model.sum_words() * size_of::<i32>();
        Ok(Self {
            on_board,
            on_host,
            event_costs,
            event_cycles: traced
                .transpose()?
                .map(|all| all.iter().map(|work| work.cycles).collect()),
            costs,
            opened,
            lent_bytes,
            sums_bytes,
            traffic,
            event_traffic,
            features,
        })
    }

    /// The users, by position in the log, whose lists differ in any bit.
    pub fn mismatches(&self) -> Vec<usize> {
        (0..self.on_host.len()).filter(|&user| self.on_board[user] != self.on_host[user]).collect()
    }
}

/// A user's history without its newest event, as a device would have saved it, and its length.
fn saved_history(log: &Log, user: usize) -> (Vec<u8>, u32) {
    let mut events = log.events(user);
    events.next_back();
    let (mut count, mut entries) = (0, Vec::new());
    for entry in log.interactions(events) {
        entries.extend(entry.with_id(log.items.get(entry.id as usize)).encoded());
        count += 1;
    }
    let mut page = vec![0; entries.len() + OVERHEAD];
    let record = Contents { count, entries: &entries, seen: &[] }.seal(&mut page);
    (record.expect("the page is long enough").to_vec(), count as u32)
}

fn history<'a>(log: &'a Log, user: usize, (saved, entries): &'a (Vec<u8>, u32)) -> History<'a> {
    let step = log.steps(log.events(user)).last().expect("every user has an event");
    let newest = log.interactions(step.end - 1..step.end).next().expect("so does every step");
    let newest = newest.with_id(log.items.get(newest.id as usize));
    let newest = if step.len() > 1 { newest.in_same_step() } else { newest };
    History { user: log.users.get(user), saved, entries: *entries, newest }
}

/// The `queries` program's input.
fn encode(job: Job, histories: &[History]) -> Result<Vec<u8>> {
    let before_flash = postcard::to_stdvec(&(job.padding, job.flash.len()))?.len();
    let padding = &[0; 3][..before_flash.wrapping_neg() % 4];
    let mut input = postcard::to_stdvec(&Job { padding, ..job })?;
    for history in histories {
        input = postcard::to_extend(history, input)?;
    }
    Ok(input)
}
