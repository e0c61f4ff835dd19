//! A float [`Network`] → the file that a device scores.

mod catalogue;
mod index;
mod order;
mod probes;
mod profile;
mod queries;
mod reshape;
mod rows;
mod sequence;
mod shaping;
mod shelves;
mod weights;

pub use pocketrec_formats::Bits;
use pocketrec_formats::index::Reach;
use pocketrec_formats::write::{self, Sections};
use pocketrec_formats::{Descriptor, FileKind, Head, MAX_ITEMS, Section};
use pocketrec_runtime::{Model, Stamp};

use self::index::Index;
pub(crate) use self::profile::{Profile, in_65535ths};
pub(crate) use self::queries::by_popularity;
use crate::data::{Catalogue, Dataset, FeedbackRules, Privacy};
use crate::message::{Mention, Result, Setting, ensure, error, grouped, mentions};
use crate::network::{Network, Scorer};

mentions!(HIDDEN, LEARNING_RATE);
const ITEM_LIMIT: Mention = Setting::named("max_items").mention();

/// What goes into a file besides the network.
#[derive(Clone, Copy, Debug)]
pub struct Contents<'a> {
    /// The kind of model, as users name it.
    pub name: &'a str,
    /// The size of a weight.
    pub bits: Bits,
    /// The owner's version label.
    pub label: &'a str,
    /// How the log's feedback was read, if there was anything to say about it.
    pub rules: Option<&'a FeedbackRules>,
    /// The source of tags and titles.
    pub catalogue: Option<&'a Catalogue>,
    /// Whether the titles go into the file.
    pub titles: bool,
    /// Whether the catalogue's boosts and bans do.
    pub boosts: bool,
    /// Whether the file has an index.
    pub index: bool,
    /// How far the index searches, once that has been set. Until then it searches everywhere.
    pub reach: Option<Reach>,
    /// The terms that the network was trained under, if it is private.
    pub privacy: Option<Privacy>,
    /// The greatest share of members that it was allowed to give away, if it was measured.
    pub max_exposure: Option<f64>,
    /// The ids that are known to be new in the catalogue, such as those that the model before lacked.
    pub arrivals: &'a [String],
}

impl<'a> Contents<'a> {
    /// No label, tags or titles.
    pub fn new(name: &'a str, bits: Bits) -> Self {
        Self {
            name,
            bits,
            label: "",
            rules: None,
            catalogue: None,
            titles: false,
            boosts: true,
            index: false,
            reach: None,
            privacy: None,
            max_exposure: None,
            arrivals: &[],
        }
    }
}

/// Quantises a network that was fitted on `dataset`, and returns the checked file.
pub fn export(network: &Network, dataset: &Dataset, contents: &Contents) -> Result<Vec<u8>> {
    export_profiled(network, &Profile::new(network, dataset, 0.0), contents)
}

/// The same from the dataset's profile, which is all of it that reaches the file.
pub(crate) fn export_profiled(
    network: &Network,
    profile: &Profile,
    contents: &Contents,
) -> Result<Vec<u8>> {
    let Profile { items, users, means, scale, queries, .. } = profile;
    let popularity = &profile.popularity_with_placed(network);
    ensure!(
        items.len().max(users.len()) <= MAX_ITEMS as usize,
        Budget,
        "a file holds at most {} items, and as many kept users; use {ITEM_LIMIT}",
        grouped(MAX_ITEMS as usize)
    );
    ensure!(
        queries.iter().chain(&network.item_rows).chain(&network.item_bias).all(|x| x.is_finite()),
        Diverged,
        "the model's weights are not finite; train it again with a lower {LEARNING_RATE}"
    );

    let (mut stored, queries) = reshape::reshape(network, queries, contents.bits);
    let count =
        if contents.index { index::Recipe::new(items.len()).queries } else { shaping::QUERIES };
    let made_up = queries::made_up(&stored, profile, &queries, count);
    let some = made_up.slice(ndarray::s![..;count / shaping::QUERIES, ..]);
    let steps = shaping::steps(&stored, &some, popularity);
    let popularity = &contents.boost(items, &mut stored, popularity, steps)?;
    let index = contents.index.then(|| Index::fit(&stored, &made_up));
    let order = match (&index, &stored.scorer) {
        (Some(index), _) => index.order.clone(),
        (None, Scorer::Dot { .. }) => {
            order::for_pruning(&stored.item_rows, &stored.item_bias, &queries)
        }
        (None, Scorer::Towers { .. }) => {
            order::falling(|item| popularity[item].into(), items.len())
        }
    };

    let mut sections = Sections::default();
    let mut descriptor =
        weights::pack(&stored, &order, &queries, contents.bits, *scale, &mut sections)?;
    let ids: Vec<&str> = order.iter().map(|&item| items[item].as_str()).collect();
    descriptor.tags = contents.pack(&ids, &mut sections)?;
    if let Some(rules) = contents.rules {
        descriptor.zero_is_unrated = rules.zero_is_unrated;
        sections[Section::FeedbackRules] = rules.to_section();
    }
    sections[Section::Privacy] = contents.privacy.map_or(Vec::new(), Privacy::to_section);
    sections[Section::Exposure]
        .extend(contents.max_exposure.into_iter().flat_map(f64::to_le_bytes));
    let per_row = |value: &dyn Fn(usize) -> u16| {
        order.iter().flat_map(|&item| value(item).to_le_bytes()).collect()
    };
    sections[Section::Popularity] = per_row(&|item| popularity[item]);
    if let Some(scale) = scale.filter(|_| means.len() == items.len()) {
        let fraction = |item: usize| (means[item] - scale.min) / (scale.max - scale.min);
        sections[Section::Means] =
            per_row(&|item| (fraction(item) * f32::from(u16::MAX)).round() as u16);
    }
    sections[Section::UserIds] = write::ragged(Section::UserIds, users)?;
    if let Some(index) = index {
        let reach = contents.reach.unwrap_or(Reach::WIDEST);
        sections[Section::Index] = index.section(&descriptor, popularity, reach);
        reach.store(&mut sections);
    }
    shaping::pack(&stored, &order, popularity, steps, &mut sections);
    let before_placing: Vec<u16> = order.iter().map(|&item| profile.popularity[item]).collect();
    shelves::pack(&ids, &before_placing, contents.catalogue, contents.arrivals, &mut sections);
    seal(descriptor, sections)
}

/// The same file with another reach for its index.
pub fn with_reach(file: &[u8], reach: Reach) -> Result<Vec<u8>> {
    let head = Head::parse(FileKind::Model, file, file.len())?;
    let layout = *Model::reopen(file, Stamp(head.checksum))?.layout();
    let mut sections = Sections::of(&layout, file);
    reach.store(&mut sections);
    seal(*layout.descriptor(), sections)
}

/// The file, with a new self-test.
fn seal(descriptor: Descriptor, mut sections: Sections) -> Result<Vec<u8>> {
    let too_large =
        |_| error!(Budget, "the model would be over 2 GB; use {ITEM_LIMIT} or a smaller {HIDDEN}");
    let untested = write::model(descriptor, &sections).map_err(too_large)?;
    sections[Section::SelfTest] = probes::self_test(&untested)
        .map_err(|error| error.at("the weights are beyond what a file can hold"))?;
    write::model(descriptor, &sections).map_err(too_large)
}
