//! A float [`Network`] → the file that a device scores.

pub mod basis;
mod catalogue;
mod order;
mod probes;
pub mod quantise;
mod reshape;
mod rows;
mod weights;

use anyhow::{Context, Result, ensure};
pub use pocketrec_formats::Bits;
use pocketrec_formats::write::{self, Sections};
use pocketrec_formats::{MAX_ITEMS, Section};

use crate::dataset::Dataset;
use crate::input::Catalogue;
use crate::network::{History, Network, Scorer};
use crate::output::grouped;

/// How many users' queries show the exporter what a device will meet.
const SAMPLE: usize = 2048;

/// What goes into a file besides the network.
#[derive(Clone, Copy, Debug)]
pub struct Contents<'a> {
    /// The kind of model, as `--model` names it.
    pub name: &'a str,
    /// The size of a weight.
    pub bits: Bits,
    /// The owner's version label.
    pub label: &'a str,
    /// Whether a rating of 0 in a history stands for no rating.
    pub zero_is_unrated: bool,
    /// The source of tags and titles.
    pub catalogue: Option<&'a Catalogue>,
    /// Whether the titles go into the file.
    pub titles: bool,
}

impl<'a> Contents<'a> {
    /// No label, tags or titles.
    pub fn new(name: &'a str, bits: Bits) -> Self {
        Self { name, bits, label: "", zero_is_unrated: false, catalogue: None, titles: false }
    }
}

/// Quantises a network that was fitted on `dataset`, and returns the checked file.
///
/// Of the dataset, only ids, counts and the mean and covariance of its users' queries reach it.
pub fn export(network: &Network, dataset: &Dataset, contents: &Contents) -> Result<Vec<u8>> {
    let (items, users) =
        (dataset.items.len(), network.user_rows.as_ref().map_or(0, |rows| rows.nrows()));
    ensure!(
        items.max(users) <= MAX_ITEMS as usize,
        "a file holds at most {} items, and as many kept users; use --max-items",
        grouped(MAX_ITEMS as usize)
    );
    contents.check(&dataset.items)?;
    let histories = sample(dataset);
    let queries = network.queries(&histories);
    ensure!(
        queries.iter().chain(&network.item_rows).chain(&network.item_bias).all(|x| x.is_finite()),
        "the model's weights are not finite; train it again with a lower --learning-rate"
    );

    let stored = reshape::reshape(network, &queries, contents.bits);
    let queries = stored.queries(&histories);
    let popularity = catalogue::popularity(dataset, network.output.is_rating);
    let order = match stored.scorer {
        Scorer::Dot { .. } => order::for_pruning(&stored.item_rows, &stored.item_bias, &queries),
        Scorer::Towers { .. } => order::falling(|item| popularity[item].into(), items),
    };

    let mut sections = Sections::default();
    let mut descriptor =
        weights::pack(&stored, &order, &queries, contents.bits, dataset.scale, &mut sections)?;
    let ids: Vec<&str> = order.iter().map(|&item| dataset.items.get(item)).collect();
    descriptor.tags = contents.pack(&ids, &mut sections)?;
    descriptor.zero_is_unrated = contents.zero_is_unrated;
    sections[Section::Popularity] =
        order.iter().flat_map(|&item| popularity[item].to_le_bytes()).collect();
    if network.output.is_rating {
        sections[Section::Means] = catalogue::means(dataset, &order);
    }
    sections[Section::UserIds] = write::ragged(Section::UserIds, dataset.users.iter().take(users))?;

    let too_large = "the model would be over 2 GB; use --max-items or a smaller --hidden";
    let untested = write::model(descriptor, &sections).context(too_large)?;
    sections[Section::SelfTest] =
        probes::self_test(&untested).context("the weights are beyond what a file can hold")?;
    write::model(descriptor, &sections).context(too_large)
}

/// Evenly spaced users, as strangers.
fn sample(dataset: &Dataset) -> Vec<History> {
    let users: Vec<usize> =
        (0..dataset.users.len()).filter(|&user| !dataset.events.row(user).is_empty()).collect();
    let stride = users.len().div_ceil(SAMPLE).max(1);
    users.iter().step_by(stride).map(|&user| dataset.history(user)).collect()
}
