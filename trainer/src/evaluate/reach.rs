//! Sets how far an index searches, by the runtime's lists from the file's own bytes.
//!
//! The search is the narrowest that loses at most 0.5% of NDCG@10. So small a loss drowns in the
//! noise of a few hundred users' hits, so it is averaged with the *expected* loss, in which a listed
//! item is worth the hit rate at its rank in the exact list. The measured loss must then pass alone.
//! Last, the search is widened for short histories and for novelty until each keeps its promise.

use pocketrec_formats::index::{MAX_NODES, Margins, Reach, USUAL_LIST, top_level};
use pocketrec_formats::packed::BLOCK;
use pocketrec_formats::{Features, Section};
use pocketrec_runtime::{Entry, Model, Query, Scored, Stamp};
use rayon::prelude::*;

use super::cases::Case;
use crate::export::{by_popularity, with_reach};
use crate::message::Result;
use crate::serve::{Owner, Recommender};

/// The most that the index may lose: of NDCG@10, of one-item histories' first choices, and of a
/// list at a novelty of 1.
const MOST_LOSS: f64 = 0.005;
const MOST_FIRSTS_LOST: f64 = 0.03;
const MOST_LOST_TO_NOVELTY: f64 = 0.15;

/// The most questions that the first of those is measured on, and the others.
pub(super) const MOST_CASES: usize = 4000;
const SAMPLE: usize = 1000;

const LIST: usize = USUAL_LIST as usize;
/// How much of each exact list is kept.
const DEPTH: usize = 4 * LIST;

/// A question, and the exact answer that the index's is compared with.
struct Question<'a> {
    owner: &'a Owner<'a>,
    /// The truth's rows in order, and how many items it has. Made-up histories have none.
    wanted: &'a [u32],
    relevant: usize,
    repeats: bool,
    novelty: f32,
    exact: Vec<u32>,
}

impl<'a> Question<'a> {
    fn new(owner: &'a Owner<'a>) -> Self {
        Self { owner, wanted: &[], relevant: 0, repeats: false, novelty: 0.0, exact: Vec::new() }
    }

    /// What a row adds to NDCG, before its place's discount.
    fn hit(&self, row: &u32) -> f64 {
        let is_wanted = self.wanted.binary_search(row).is_ok();
        if is_wanted { 1.0 / gain((0..self.relevant).map(|_| 1.0)) } else { 0.0 }
    }
}

/// A file whose reach is changed in place, which leaves its checksum and self-test stale.
struct Tuner {
    bytes: Vec<u8>,
    stamp: Stamp,
}

impl Tuner {
    fn model(&self) -> Result<Model<&[u8]>> {
        Ok(Model::reopen(self.bytes.as_slice(), self.stamp)?)
    }

    /// Each question's list: the index's with this reach, or else the exact one.
    fn lists(&mut self, questions: &[Question], reach: Option<Reach>) -> Result<Vec<Vec<u32>>> {
        if let Some(reach) = reach {
            let (layout, mut start, mut margins) = (*self.model()?.layout(), vec![], vec![]);
            reach.write(&mut start);
            reach.margins.inspect(|own| own.write(&mut margins));
            for (section, bytes) in [(Section::Index, start), (Section::Margins, margins)] {
                let at = layout.span(section).start as usize;
                self.bytes[at..at + bytes.len()].copy_from_slice(&bytes);
            }
        }
        let (model, len) = (self.model()?, if reach.is_some() { LIST } else { DEPTH });
        let buffers = || (model.clone(), vec![0; model.scratch_bytes()], Vec::new());
        let lists = questions.par_iter().map_init(buffers, |(model, scratch, entries), asked| {
            let Question { owner, repeats, novelty, .. } = *asked;
            let query = Query { repeats, novelty, full_scan: reach.is_none(), ..Query::default() };
            entries.resize(owner.history.len(), Entry::EMPTY);
            let mut history =
                model.resolve_row_interactions(owner.history.iter().copied(), entries)?;
            let list = &mut [Scored::EMPTY; DEPTH][..len];
            let answer = model.recommend(&mut history, &query, scratch, list)?;
            Ok(answer.items.iter().map(|item| item.row).collect())
        });
        lists.collect()
    }

    /// The questions, with their exact answers.
    fn answered<'a>(
        &mut self,
        all: impl Iterator<Item = Question<'a>>,
    ) -> Result<Vec<Question<'a>>> {
        let questions: Vec<_> = all.collect();
        let lists = self.lists(&questions, None)?;
        Ok(questions.into_iter().zip(lists).map(|(own, exact)| Question { exact, ..own }).collect())
    }

    /// The expected and the measured share of NDCG that is lost, with repeats or without, whichever
    /// is worse.
    fn losses(&mut self, questions: &[Question], reach: Reach) -> Result<[f64; 2]> {
        let (lists, rates) = (self.lists(questions, Some(reach))?, hit_rates(questions));
        let expected = |asked: &Question, row: &u32| {
            rates[asked.exact.iter().position(|own| own == row).unwrap_or(DEPTH - 1)]
        };
        let loss = |worth: &dyn Fn(&Question, &u32) -> f64| {
            let mut totals = [[0.0; 2]; 2];
            for (asked, list) in questions.iter().zip(&lists) {
                let [found, exact] = &mut totals[usize::from(asked.repeats)];
                *found += gain(list.iter().map(|row| worth(asked, row)));
                *exact += gain(asked.exact.iter().map(|row| worth(asked, row)));
            }
            // A gain is luck, and excuses nothing.
            totals.into_iter().map(|[found, exact]| 1.0 - found / exact).fold(0.0, f64::max)
        };
        Ok([loss(&expected), loss(&|asked, row| asked.hit(row))])
    }

    /// The share of the exact lists' first `places` that the index's lists lack, plus two standard
    /// errors, since the promise is for histories beyond this sample too.
    fn share_lost(&mut self, questions: &[Question], reach: Reach, places: usize) -> Result<f64> {
        let lost = |(asked, list): (&Question, Vec<u32>)| {
            let missing = asked.exact.iter().take(places).filter(|row| !list.contains(row));
            missing.count() as f64 / places as f64
        };
        let shares = questions.iter().zip(self.lists(questions, Some(reach))?).map(lost);
        let shares = ndarray::Array1::from_iter(shares);
        let error = |mean| mean + 2.0 * shares.std(0.0) / (shares.len() as f64).sqrt();
        Ok(shares.mean().map_or(0.0, error))
    }
}

/// The model with its index set on these users.
pub(super) fn tune_index(model: Recommender, cases: &[Case]) -> Result<Recommender> {
    let question = |case| {
        let &Case { ref owner, ref wanted, relevant, .. } = case;
        Question { wanted, relevant, ..Question::new(owner) }
    };
    tuned(&model, cases.iter().map(question).collect())
}

/// The same without any users: each made-up history is a popular item, some of its own list and
/// some other popular items.
pub fn tune_index_alone(model: Recommender) -> Result<Recommender> {
    let (mut session, seeds) = (model.session(), by_popularity(&popularity(&model)?, 401));
    let mut owners = Vec::new();
    for (at, &seed) in seeds.iter().enumerate() {
        let others = (1..=at % 3 * 4).map(|k| seeds[(at + 97 * k * k) % seeds.len()]);
        let close = session.recommend(&model.fan_of([seed]), &Query::default(), DEPTH)?.items;
        let close = close.iter().step_by(2 + at % 7).map(|item| item.row as usize);
        owners.push(model.fan_of(others.chain(close).chain([seed])));
    }
    tuned(&model, owners.iter().map(Question::new).collect())
}

fn popularity(model: &Recommender) -> Result<Vec<u16>> {
    let mut runtime = model.model();
    Ok((0..runtime.items()).map(|row| runtime.popularity(row)).collect::<Result<_, _>>()?)
}

fn tuned(model: &Recommender, questions: Vec<Question>) -> Result<Recommender> {
    let (layout, step) = (*model.model().layout(), model.score_step());
    // Far enough below any list that nothing is passed over.
    let margins = Margins { margin: 1e3 * step, growth: step, short: 0.0, novelty: 0.0 };
    let bytes = with_reach(model.bytes(), Reach { margins: Some(margins), ..Reach::WIDEST })?;
    let mut tuner = Tuner { stamp: Model::open(bytes.as_slice())?.stamp(), bytes };

    let modes = if layout.has(Section::Repeats) { &[false, true][..] } else { &[false] };
    let in_modes = questions.iter().flat_map(|own| {
        modes.iter().map(|&repeats| Question { repeats, exact: Vec::new(), ..*own })
    });
    let usual = tuner.answered(in_modes)?;
    let mut reach = narrowest(&mut tuner, &usual, margins)?;

    let learned = popularity(model)?.into_iter().enumerate().filter(|&(_, own)| own > 0);
    let alone: Vec<_> = evenly(learned.collect()).map(|(row, _)| model.fan_of([row])).collect();
    let widenings = || (0..20).map(|k| 1.25f32.powi(k) - 1.0).chain([4096.0]);
    let with = |reach: Reach, change: &dyn Fn(Margins) -> Margins| Reach {
        margins: reach.margins.map(change),
        ..reach
    };
    let short = tuner.answered(alone.iter().map(Question::new))?;
    reach = first_that(
        widenings().map(|short| with(reach, &|own| Margins { short, ..own })),
        |reach| Ok(tuner.share_lost(&short, reach, 1)? <= MOST_FIRSTS_LOST),
    )?;

    // A whole list's loss varies less than a first choice's, so fewer questions settle it.
    let novel = |owner| Question { novelty: 1.0, ..Question::new(owner) };
    let real = tuner.answered(evenly(questions).step_by(4).map(|own| novel(own.owner)))?;
    let short = tuner.answered(alone.iter().step_by(4).map(novel))?;
    let settings = widenings().map(|novelty| with(reach, &|own| Margins { novelty, ..own }));
    reach = first_that(settings, |reach| {
        Ok(tuner.share_lost(&real, reach, LIST)? <= MOST_LOST_TO_NOVELTY
            && tuner.share_lost(&short, reach, LIST)? <= MOST_LOST_TO_NOVELTY)
    })?;
    Recommender::from_bytes(with_reach(model.bytes(), reach)?)
}

/// The narrowest search for usual histories. Each of its settings in turn may lose half of what
/// those before it have left, and the last may lose the rest.
fn narrowest(tuner: &mut Tuner, questions: &[Question], margins: Margins) -> Result<Reach> {
    let shape = *tuner.model()?.layout().descriptor();
    let (step, widest) = (margins.growth, Reach { margins: Some(margins), ..Reach::WIDEST });
    let counts = |reach| {
        let grown = |&items: &u16| Some(items + (items / 12).next_multiple_of(8));
        let counts = std::iter::successors(Some(BLOCK as u16), grown);
        counts
            .take_while(|&items| items < widest.items)
            .map(|items| Reach { items, ..reach })
            .collect()
    };
    let margin = |reach| {
        let margins = |k: i8| Some(Margins { margin: step * f32::from(k) / 12.0, ..margins });
        (-12..51).map(|k| Reach { margins: margins(k), ..reach }).collect()
    };
    let shares =
        |reach| (69..255).step_by(6).map(|tail_share| Reach { tail_share, ..reach }).collect();
    let nodes = |reach| (1..MAX_NODES as u8).map(|nodes| Reach { nodes, ..reach }).collect();
    let lifts =
        |reach| (0..15).map(|k| Reach { least_lift: step * 0.75f32.powi(k), ..reach }).collect();
    let mut settings: Vec<&dyn Fn(Reach) -> Vec<Reach>> = vec![&counts, &margin, &shares];
    if top_level(shape.blocks()) > 0 {
        settings.push(&nodes);
    }
    if shape.features.contains(Features::LINKS) {
        settings.push(&lifts);
    }

    // Nothing measures a loss on made-up histories, so they get half the allowance.
    let has_truth = questions.iter().any(|own| own.relevant > 0);
    let (mut reach, mut unspent) = (widest, MOST_LOSS);
    for (at, values) in settings.iter().enumerate() {
        unspent = if at + 1 < settings.len() { unspent / 2.0 } else { 0.0 };
        reach = first_that(values(reach).into_iter().chain([reach]), |reach| {
            let [expected, measured] = tuner.losses(questions, reach)?;
            let loss = if has_truth { f64::midpoint(expected, measured) } else { 2.0 * expected };
            Ok(loss <= MOST_LOSS - unspent)
        })?;
        if u32::from(reach.items) + BLOCK as u32 > shape.items || reach.items == widest.items {
            return Ok(widest);
        }
    }
    while reach.items < widest.items && tuner.losses(questions, reach)?[1] > MOST_LOSS {
        reach = reach.widened(0.125);
    }
    Ok(reach)
}

/// The first of ever wider settings that passes, or else the last.
fn first_that(
    settings: impl Iterator<Item = Reach>,
    mut passes: impl FnMut(Reach) -> Result<bool>,
) -> Result<Reach> {
    let settings: Vec<_> = settings.collect();
    let (mut low, mut high) = (0, settings.len() - 1);
    while low < high {
        // A wide search is slow to try, so the narrow ones come first.
        let middle = usize::midpoint(low, high).min(4 * low + 3);
        (low, high) = if passes(settings[middle])? { (low, middle) } else { (middle + 1, high) };
    }
    Ok(settings[low])
}

/// Up to [`SAMPLE`] of them, evenly spaced.
fn evenly<T>(all: Vec<T>) -> impl Iterator<Item = T> {
    let stride = all.len().div_ceil(SAMPLE).max(1);
    all.into_iter().step_by(stride)
}

/// What each rank of an exact list is worth: the mean of the hits from half to twice that rank,
/// and never more than an earlier rank's. One made-up hit in 1 / rank decides where there are few.
fn hit_rates(questions: &[Question]) -> [f64; DEPTH] {
    let mut hits: [f64; DEPTH] = std::array::from_fn(|rank| 1.0 / (rank + 1) as f64);
    for asked in questions {
        hits.iter_mut().zip(&asked.exact).for_each(|(total, row)| *total += asked.hit(row));
    }
    let mut least = f64::INFINITY;
    std::array::from_fn(|rank| {
        let near = &hits[rank.div_ceil(2)..DEPTH.min(2 * rank + 1)];
        least = least.min(near.iter().sum::<f64>() / near.len() as f64);
        least
    })
}

/// The discounted gain of a list whose places are worth this much.
fn gain(worth: impl Iterator<Item = f64>) -> f64 {
    worth.take(LIST).zip(2..).map(|(worth, place)| worth / f64::from(place).log2()).sum()
}
