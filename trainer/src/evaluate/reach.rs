//! Sets how far an index searches: as little as loses at most 0.5% of NDCG@10.
//!
//! A loss that small drowns in the noise of a few hundred users' hits. So the search also works out
//! the expected loss, from how far down the exact list each listed item stands and how fast the
//! chance of a hit falls down that list. That is scaled to what a much narrower search really
//! loses. The search goes by the mean of the two, and the measured loss must then pass alone.

use pocketrec_formats::Features;
use pocketrec_formats::Section;
use pocketrec_formats::index::{MAX_NODES, Reach, USUAL_LIST};
use pocketrec_formats::packed::BLOCK;
use pocketrec_runtime::Query;
use rayon::prelude::*;

use super::cases::{Case, Entries};
use crate::export::{by_popularity, with_reach};
use crate::message::Result;
use crate::serve::{Owner, Recommender, Session};

/// The most that the index may lose on the users that it is set on.
const MOST_LOSS: f64 = 0.005;
/// The loss allowed once the items, the tail's share, the nodes and the least lift have each been
/// set, in that order.
const ALLOWANCES: [f64; 4] = [0.0036, 0.0041, 0.0045, 0.0048];
/// Made-up histories are easier than real ones, so their expected loss counts this many times.
const MADE_UP_WEIGHT: f64 = 3.0;
const LIST: usize = USUAL_LIST as usize;
/// How much of each exact list is kept.
const DEPTH: usize = 4 * LIST;
/// The most questions that a loss is measured on.
pub(super) const MOST_CASES: usize = 6000;
/// An expected loss of this size is large enough to be checked against the measured one.
const MEASURABLE: f64 = 0.03;
/// The least share of an expected loss that is taken to be real, whatever was measured.
const LEAST_REAL_SHARE: f64 = 0.4;
/// The chance of a hit falls as rank to about this power, where no truth says otherwise.
const USUAL_FALL: f64 = 0.7;

/// One user's question, with or without repeats, and its exact answer.
struct Exact<'a> {
    case: &'a Case<'a>,
    repeats: bool,
    rows: Vec<u32>,
}

struct Tuner<'a> {
    model: Recommender,
    exact: Vec<Exact<'a>>,
    fall: f64,
    /// What the expected loss and the measured one each count for.
    weights: [f64; 2],
}

fn list(session: &mut Session, owner: &Owner, query: Query, len: usize) -> Result<Vec<u32>> {
    Ok(session.recommend(owner, &query, len)?.items.iter().map(|item| item.row).collect())
}

/// The model with its index set on these users.
pub(super) fn tune_index(model: Recommender, cases: &[Case]) -> Result<Recommender> {
    let learned_repeats = model.model().layout().has(Section::Repeats);
    let modes = if learned_repeats { &[false, true][..] } else { &[false] };
    let asked: Vec<_> =
        cases.iter().flat_map(|case| modes.iter().map(move |&mode| (case, mode))).collect();
    let answer = |session: &mut Session, (case, repeats): (&'_ Case, bool)| {
        list(session, &case.owner, Query { repeats, full_scan: true, ..Query::default() }, DEPTH)
    };
    let answers: Vec<_> =
        asked.par_iter().copied().map_init(|| model.session(), answer).collect::<Result<_>>()?;
    let exact: Vec<_> = asked
        .into_iter()
        .zip(answers)
        .map(|((case, repeats), rows)| Exact { case, repeats, rows })
        .collect();
    let mut tuner = Tuner { fall: fall(&exact), weights: [1.0, 0.0], model, exact };
    let reach = tuner.least_reach()?;
    Recommender::from_bytes(with_reach(tuner.model.bytes(), reach)?)
}

/// The same without any users: each made-up history is a popular item, some of its own list and
/// some other popular items.
pub fn tune_index_alone(model: Recommender) -> Result<Recommender> {
    let (mut runtime, mut session) = (model.model(), model.session());
    let popularity: Vec<_> =
        (0..runtime.items()).map(|row| runtime.popularity(row)).collect::<Result<_, _>>()?;
    let seeds: Vec<u32> =
        by_popularity(&popularity, 401).into_iter().map(|row| row as u32).collect();
    let rating = runtime.rating_scale().map(|scale| scale.max);
    let liking = |rows: &[u32]| Owner::of_rows(rows.iter().map(|&row| (row, rating)));
    let mut cases = Vec::new();
    for (at, &seed) in seeds.iter().enumerate() {
        let mut rows: Vec<_> =
            (1..=at % 3 * 4).map(|k| seeds[(at + 97 * k * k) % seeds.len()]).collect();
        let close = list(&mut session, &liking(&[seed]), Query::default(), DEPTH)?;
        rows.extend(close.into_iter().step_by(2 + at % 7).chain([seed]));
        cases.push(Case {
            owner: liking(&rows),
            ..Case::new(None, &Entries::default(), &Entries::default())
        });
    }
    drop(session);
    tune_index(model, &cases)
}

/// The power of the rank by which the chance of a hit falls, from the first five places against
/// the 11th to the 40th.
fn fall(exact: &[Exact]) -> f64 {
    let hits = |places: std::ops::Range<usize>| {
        let own = |Exact { case, rows, .. }: &Exact| {
            let listed = rows.iter().take(places.end).skip(places.start);
            listed.filter(|row| case.wanted.binary_search(row).is_ok()).count()
        };
        exact.iter().map(own).sum::<usize>() as f64 / places.len() as f64
    };
    // The geometric mean ranks of those two stretches.
    let (early, late, ranks) = (hits(0..5), hits(LIST..DEPTH), 23.9f64 / 2.6);
    if late < 1.0 { USUAL_FALL } else { (early / late).log(ranks).clamp(0.3, 1.0) }
}

impl Tuner<'_> {
    fn least_reach(&mut self) -> Result<Reach> {
        let (runtime, widest) = (self.model.model(), Reach::WIDEST);
        let (linked, step) =
            (runtime.features().contains(Features::LINKS), self.model.score_step());
        let grow = |items: u16| items + (items / 12).next_multiple_of(8);
        let counts = std::iter::successors(Some(2 * BLOCK as u16), |&items| Some(grow(items)));
        let counts = counts.take_while(|&items| items < widest.items);
        let counts = counts.map(|items| Reach { items, ..widest });
        self.weights = self.calibrated_weights(counts.clone())?;
        let mut reach = self.first_within(ALLOWANCES[0], counts, widest)?;
        if reach.items >= widest.items
            || u32::from(reach.items) + BLOCK as u32 > self.model.model().items()
        {
            return Ok(widest);
        }
        let shares = (64..=u8::MAX).step_by(6).map(|tail_share| Reach { tail_share, ..reach });
        reach = self.first_within(ALLOWANCES[1], shares, reach)?;
        reach = self.first_within(
            ALLOWANCES[2],
            (1..=MAX_NODES as u8).map(|nodes| Reach { nodes, ..reach }),
            reach,
        )?;
        if linked {
            let lifts =
                (0..20).map(|k| Reach { least_lift: 8.0 * step * 0.75f32.powi(k), ..reach });
            reach = self.first_within(ALLOWANCES[3], lifts, reach)?;
        }
        while reach.items < widest.items && self.losses(reach)?.1 > MOST_LOSS {
            reach = Reach {
                items: grow(reach.items).min(widest.items),
                nodes: reach.nodes.saturating_add(1).min(widest.nodes),
                tail_share: reach.tail_share.saturating_add(6),
                least_lift: reach.least_lift * 0.9,
                ..reach
            };
        }
        Ok(reach)
    }

    /// The items that an index misses are often less likely than their ranks suggest.
    fn calibrated_weights(&mut self, counts: impl Iterator<Item = Reach>) -> Result<[f64; 2]> {
        if self.exact.iter().all(|exact| exact.case.relevant == 0) {
            return Ok([MADE_UP_WEIGHT, 0.0]);
        }
        let narrow = self.first_within(MEASURABLE, counts, Reach::WIDEST)?;
        let (expected, measured) = self.losses(narrow)?;
        let is_telling = expected > MEASURABLE / 2.0;
        let real_share =
            if is_telling { (measured / expected).clamp(LEAST_REAL_SHARE, 1.0) } else { 1.0 };
        Ok([real_share / 2.0, 0.5])
    }

    /// The first of ever wider settings whose loss is within the allowance.
    fn first_within(
        &mut self,
        allowance: f64,
        settings: impl Iterator<Item = Reach>,
        otherwise: Reach,
    ) -> Result<Reach> {
        let settings: Vec<_> = settings.collect();
        let (mut low, mut high) = (0, settings.len());
        while low < high {
            let middle = (low + high) / 2;
            let (expected, measured) = self.losses(settings[middle])?;
            // A gain is luck, and excuses nothing.
            let loss = self.weights[0] * expected + self.weights[1] * measured.max(0.0);
            match loss <= allowance {
                true => high = middle,
                false => low = middle + 1,
            }
        }
        Ok(settings.get(low).copied().unwrap_or(otherwise))
    }

    /// The expected and the measured share of NDCG that is lost, in the worse of the two modes.
    fn losses(&mut self, reach: Reach) -> Result<(f64, f64)> {
        self.model.try_reach(reach);
        let judge = |session: &mut Session, Exact { case, repeats, rows }: &Exact| {
            let query = Query { repeats: *repeats, ..Query::default() };
            let found = list(session, &case.owner, query, LIST)?;
            let rank = |row: &u32| rows.iter().position(|own| own == row).unwrap_or(2 * DEPTH);
            let chance = |row: &u32| (1.0 + rank(row) as f64).powf(-self.fall);
            let ideal = gain((0..case.relevant).map(|_| 1.0)).max(1.0);
            let hit = |row: &u32| f64::from(case.wanted.binary_search(row).is_ok()) / ideal;
            let gains = |list: &[u32]| [gain(list.iter().map(chance)), gain(list.iter().map(hit))];
            Ok((*repeats, gains(&found), gains(rows)))
        };
        let judged: Vec<_> = self
            .exact
            .par_iter()
            .map_init(|| self.model.session(), judge)
            .collect::<Result<_>>()?;
        let loss = |kind: usize| {
            let in_mode = |mode| {
                let own = judged.iter().filter(|(repeats, ..)| *repeats == mode);
                let (found, exact) =
                    own.fold((0.0, 0.0), |sum, own| (sum.0 + own.1[kind], sum.1 + own.2[kind]));
                if exact > 0.0 { 1.0 - found / exact } else { 0.0 }
            };
            f64::max(in_mode(false), in_mode(true))
        };
        Ok((loss(0), loss(1)))
    }
}

/// The discounted gain of a list whose places are worth this much.
fn gain(worth: impl Iterator<Item = f64>) -> f64 {
    worth.take(LIST).zip(2..).map(|(worth, place)| worth / f64::from(place).log2()).sum()
}
