//! All that an export needs to know about the log: ids and totals, and nothing of any one user.

use ndarray::{Array2, ArrayRef2, Axis, concatenate};
use pocketrec_formats::RatingScale;
use rand::RngExt;

use super::by_popularity;
use crate::data::{Dataset, History, Ids};
use crate::network::{Encoder, Network};
use crate::numeric::{Blur, Total, covariance_root};

/// How many users' queries show what a device will meet.
const SAMPLE: usize = 2048;

/// A dataset, as one network's export sees it.
#[derive(Clone, Debug)]
pub struct Profile {
    /// The items' ids, in the network's order.
    pub items: Vec<String>,
    /// The ids of the users whose rows the network has, if any.
    pub users: Vec<String>,
    /// `[items]`: 0 where nothing was learned, and otherwise a number that rises with the likes. For
    /// the order-aware model, those are the recent likes.
    pub popularity: Vec<u16>,
    /// `[items]`: each mean rating, with noise, if the network predicts ratings.
    pub means: Vec<f32>,
    /// The scale of the log's ratings, if it had any.
    pub scale: Option<RatingScale>,
    /// `[2 × width, width]`: made-up queries with the mean and covariance of the users' own.
    pub queries: Array2<f32>,
}

impl Profile {
    /// Sums up the dataset that a network was fitted on. Its popularity gets the fit's user noise.
    pub fn new(network: &Network, dataset: &Dataset, user_noise: f32) -> Self {
        let texts = |ids: &Ids| ids.iter().map(String::from).collect();
        let (mut counts, mut means) = (dataset.popularity(), Vec::new());
        let blur = Blur(dataset.digest());
        if let Some(RatingScale { min, max, .. }) =
            dataset.scale.filter(|_| network.output.is_rating)
        {
            let totals = rating_totals(dataset);
            counts
                .iter_mut()
                .zip(&totals)
                .for_each(|(likes, total)| *likes = total.map_or(0, |_| *likes + 1));
            // An item with too few raters gets the mean of the others.
            let overall =
                totals.iter().flatten().fold((0.0, 0.0), |all, one| (all.0 + one.0, all.1 + one.1));
            let mean = |at: usize, (count, sum)| {
                blur.mean(Total::Ratings(at), count, sum, max - min).clamp(min, max)
            };
            let overall = mean(totals.len(), overall);
            let of_item =
                |(item, total): (usize, &Option<_>)| total.map_or(overall, |own| mean(item, own));
            means = totals.iter().enumerate().map(of_item).collect();
        }
        let counts: Vec<f32> = match network.encoder {
            Encoder::Sequence(_) => dataset.recent_popularity(user_noise),
            _ => {
                let learned = Vec::from_iter(counts.iter().filter(|&&n| n > 0).map(|&n| n as f32));
                let mut blurred = blur.counts(Total::Fans, &learned, user_noise).into_iter();
                counts
                    .iter()
                    .map(|&n| if n > 0 { blurred.next().unwrap_or(0.0) } else { 0.0 })
                    .collect()
            }
        };
        let greatest = counts.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        Self {
            items: texts(&dataset.items),
            users: network.user_rows.as_ref().map_or(Vec::new(), |_| texts(&dataset.users)),
            popularity: counts.iter().map(|count| in_65535ths(count / greatest)).collect(),
            means,
            scale: dataset.scale,
            queries: sigma_points(&network.queries(&sample(dataset))),
        }
    }

    /// The same from nothing but the network and each item's share of the greatest popularity.
    /// Made-up histories stand for the users: a popular item, with some that it has links to.
    pub(crate) fn without_users(
        network: &Network,
        items: Vec<String>,
        shares: &[f32],
        scale: Option<RatingScale>,
    ) -> Self {
        let popularity: Vec<u16> = shares.iter().copied().map(in_65535ths).collect();
        let history = |(at, item): (usize, usize)| {
            let linked = network.links_from(item as u32).map(|link| link.target).take(at % 16);
            History::of_likes(linked.chain([item as u32]))
        };
        let seeds = by_popularity(&popularity, SAMPLE).into_iter().enumerate();
        let queries = sigma_points(&network.queries(&seeds.map(history).collect::<Vec<_>>()));
        Self { items, users: Vec::new(), popularity, means: Vec::new(), scale, queries }
    }

    /// The popularity that goes into a file. An item that was placed by its words needs one, since
    /// a device ignores a history's items whose popularity is 0. It gets that of a usual learned
    /// item, so that novelty does not favour it, but never that of one of the first list's.
    pub fn popularity_with_placed(&self, network: &Network) -> Vec<u16> {
        const LIST: usize = 10;
        let mut learned: Vec<u16> =
            self.popularity.iter().copied().filter(|&own| own > 0).collect();
        learned.sort_unstable_by(|a, b| b.cmp(a));
        let usual = *learned.get((learned.len() / 3).max(LIST)).or(learned.last()).unwrap_or(&1);
        let is_placed = |item| {
            network.can_place_items()
                && !network.is_rejected(item)
                && network.item_rows.row(item).iter().any(|&x| x != 0.0)
        };
        let of =
            |(item, &own): (usize, &u16)| if own == 0 && is_placed(item) { usual } else { own };
        self.popularity.iter().enumerate().map(of).collect()
    }
}

/// Only a share of 0 gives 0.
pub(crate) fn in_65535ths(share: f32) -> u16 {
    (share * f32::from(u16::MAX)).ceil() as u16
}

/// `[items]`: the number of ratings and their sum, where enough people gave one.
fn rating_totals(dataset: &Dataset) -> Vec<Option<(f64, f64)>> {
    let mut totals = vec![(0.0, 0.0); dataset.items.len()];
    let events = (0..dataset.events.rows()).flat_map(|user| dataset.events.entries(user));
    for (item, rating) in events.filter(|(_, rating)| !rating.is_nan()) {
        let (count, sum) = &mut totals[item as usize];
        (*count, *sum) = (*count + 1.0, *sum + f64::from(rating));
    }
    let enough = f64::from(dataset.limits.min_users);
    totals.into_iter().map(|total| Some(total).filter(|total| total.0 >= enough)).collect()
}

/// Evenly spaced users, as strangers. The noise leaves some out, so that their mean is not exact.
fn sample(dataset: &Dataset) -> Vec<History> {
    let is_drawn = |user| Blur(dataset.digest()).random(Total::User(user)).random_bool(0.75);
    let mut users: Vec<usize> =
        (0..dataset.users.len()).filter(|&user| !dataset.events.row(user).is_empty()).collect();
    if users.iter().any(|&user| is_drawn(user)) {
        users.retain(|&user| is_drawn(user));
    }
    let stride = users.len().div_ceil(SAMPLE).max(1);
    users.iter().step_by(stride).map(|&user| dataset.history(user)).collect()
}

/// μ ± √width × each column of a square root of the covariance.
fn sigma_points(queries: &ArrayRef2<f32>) -> Array2<f32> {
    let (mean, root) = covariance_root(queries);
    let reach = root.t().mapv(|x| x * (mean.len() as f32).sqrt());
    concatenate![Axis(0), &mean + &reach, &mean - &reach]
}
