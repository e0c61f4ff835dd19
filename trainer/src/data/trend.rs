//! What is in fashion: for each period, how much more each item is had than over the whole log.
//!
//! Training adds a period's offsets to the scores, so the rows need not explain fashion, and the
//! file gets the last period's. Without a clock, all that is known of an event's date is that a
//! user's later steps are nearer to now, so time is counted back from each user's last step.

use ndarray::Array2;
use rayon::prelude::*;

use super::{Dataset, Goal, Timeline};
use crate::numeric::{Blur, Total, row};

/// The most periods. Each holds about as many events.
const MOST_PERIODS: usize = 64;
/// The most offsets, which large catalogues meet with fewer periods.
const MOST_OFFSETS: usize = 1 << 23;
/// How long a model is expected to stay on a device, in milliseconds: four weeks.
const SERVICE: i64 = 28 * 24 * 3600 * 1000;
/// The people who are added to each side of a ratio, so that a few cannot make a fashion.
const PRIOR: f32 = 2.0;

/// Every period's offsets.
pub(crate) struct Trend {
    /// `[periods, items]`: ln(recent people / those that all-time popularity expects).
    offsets: Array2<f32>,
    /// `[occurrences]`, or empty if there is only one period.
    periods: Vec<u8>,
    /// `[items]`: the last period's offsets, from blurred counts.
    latest: Vec<f32>,
}

/// A log's occurrences in order of time.
struct Calendar {
    items: usize,
    events: Vec<Dated>,
    /// `[periods]`: the time of each period's last event.
    ends: Vec<i64>,
    /// How far ahead a half-life must forecast, if that is further than one period.
    horizon: i64,
}

#[derive(Clone, Copy)]
struct Dated {
    time: i64,
    item: u32,
    /// One person's occurrences of an item weigh 1 in all.
    weight: f32,
}

impl Trend {
    pub fn new(timeline: &Timeline, blur: Blur) -> Self {
        let times = times(timeline);
        let calendar = Calendar::new(timeline, &times);
        let mut offsets = Array2::zeros((calendar.ends.len(), calendar.items));
        let mut latest = vec![0.0; calendar.items];
        if calendar.ends.len() == 1 {
            return Self { offsets, periods: Vec::new(), latest };
        }
        let mut all_time = vec![0.0; calendar.items];
        calendar.events.iter().for_each(|event| all_time[event.item as usize] += event.weight);
        calendar.fade(calendar.best_half_life(), |period, so_far| {
            let offsets = offsets.row_mut(period).into_iter();
            offsets.zip(ratios(&so_far.recent, &all_time)).for_each(|(to, ratio)| *to = ratio.ln());
            if period + 1 == calendar.ends.len() {
                let blurred = |total: fn(usize) -> Total, counts: &[f32]| -> Vec<f32> {
                    counts.iter().enumerate().map(|(item, &n)| blur.count(total(item), n)).collect()
                };
                let recent = blurred(Total::Recent, &so_far.recent);
                latest = ratios(&recent, &blurred(Total::Fans, &all_time)).map(f32::ln).collect();
            }
        });
        let period = |&time: &i64| calendar.ends.partition_point(|&end| end < time) as u8;
        Self { offsets, periods: times.iter().map(period).collect(), latest }
    }

    /// The period of the occurrence at this place in the timeline.
    pub fn period_of(&self, place: usize) -> usize {
        self.periods.get(place).map_or(0, |&period| period.into())
    }

    /// `[items]`
    #[inline]
    pub fn offsets(&self, period: usize) -> &[f32] {
        row(&self.offsets, period)
    }

    /// `[items]`: the offsets that a file may hold.
    pub fn latest(&self) -> &[f32] {
        &self.latest
    }
}

impl Dataset {
    /// `[items]`: how many people would like each item if the present fashion had always held,
    /// with those who had it many times counting for more. Blurred, and 0 below `min_users`.
    pub fn recent_popularity(&self) -> Vec<f32> {
        let examples = self.examples(Goal::Lists);
        let mut popularity = vec![0.0; self.items.len()];
        if examples.matrix.is_empty() {
            return popularity;
        }
        let timeline = examples.liked_timeline();
        let (trend, fans) =
            (Trend::new(&timeline, examples.blur), timeline.popularity(examples.blur));
        for ((&item, fans), offset) in examples.items.iter().zip(fans).zip(trend.latest()) {
            popularity[item as usize] = fans * offset.exp();
        }
        popularity
    }
}

/// `[occurrences]`: their times. Those without a time count as the oldest.
fn times(timeline: &Timeline) -> Vec<i64> {
    let Some(first) = timeline.known_times().min() else {
        let from_last = |user| {
            let own = timeline.of(user);
            own.iter().map(|had| i64::from(had.step) - i64::from(own[own.len() - 1].step))
        };
        return (0..timeline.users()).flat_map(from_last).collect();
    };
    timeline.times().map(|time| time.max(first)).collect()
}

/// Each item's recent count over what `counts` expect of it.
fn ratios(recent: &[f32], counts: &[f32]) -> impl Iterator<Item = f32> {
    let share = recent.iter().sum::<f32>() / counts.iter().sum::<f32>();
    recent.iter().zip(counts).map(move |(recent, count)| (recent + PRIOR) / (share * count + PRIOR))
}

/// A calendar's events up to the end of a period.
struct SoFar {
    events: usize,
    /// `[items]`: their weights.
    counts: Vec<f32>,
    /// `[items]`: the same, faded by age.
    recent: Vec<f32>,
}

impl Calendar {
    fn new(timeline: &Timeline, times: &[i64]) -> Self {
        let items = timeline.items();
        let (mut events, mut occurrences) = (Vec::with_capacity(times.len()), vec![0.0; items]);
        for user in 0..timeline.users() {
            let own = || timeline.of(user).iter().map(|had| had.item);
            own().for_each(|item| occurrences[item as usize] += 1.0);
            let dated =
                |(item, &time)| Dated { time, item, weight: 1.0 / occurrences[item as usize] };
            events.extend(own().zip(&times[timeline.span(user)]).map(dated));
            own().for_each(|item| occurrences[item as usize] = 0.0);
        }
        events.par_sort_unstable_by_key(|event| (event.time, event.item, event.weight.to_bits()));
        let periods = (MOST_OFFSETS / items).clamp(4, MOST_PERIODS);
        let end = |period: usize| events[(period * events.len()).div_ceil(periods) - 1].time;
        let mut ends: Vec<i64> = (1..=periods).map(end).collect();
        ends.dedup();
        Self { items, events, ends, horizon: if timeline.has_clock() { SERVICE } else { 0 } }
    }

    /// Calls `visit` at the end of each period.
    fn fade(&self, half_life: f64, mut visit: impl FnMut(usize, &SoFar)) {
        let mut so_far =
            SoFar { events: 0, counts: vec![0.0; self.items], recent: vec![0.0; self.items] };
        for (period, &end) in self.ends.iter().enumerate() {
            // The bounds keep the counts clear of subnormal numbers, which are slow.
            let left =
                |time: i64| (-(end.abs_diff(time) as f64 / half_life).min(40.0) as f32).exp2();
            let kept = left(self.ends[period.saturating_sub(1)]);
            so_far.recent.iter_mut().for_each(|count| *count = (*count * kept).max(1e-9));
            for event in self.events[so_far.events..].iter().take_while(|event| event.time <= end) {
                so_far.counts[event.item as usize] += event.weight;
                so_far.recent[event.item as usize] += event.weight * left(event.time);
                so_far.events += 1;
            }
            visit(period, &so_far);
        }
    }

    /// The log-likelihood of what followed each of the later periods, as forecast at its end.
    fn forecast(&self, half_life: f64) -> f64 {
        let (mut likelihood, last) = (0.0, self.ends.len() - 1);
        let first = if self.horizon == 0 { last - 1 } else { last / 2 };
        self.fade(half_life, |period, SoFar { events, counts, recent }| {
            if !(first..last).contains(&period) {
                return;
            }
            let rate = |(ratio, count): (f32, &f32)| ratio * (count + 0.5);
            let rates: Vec<f32> = ratios(recent, counts).zip(counts).map(rate).collect();
            let total: f32 = rates.iter().sum();
            let logs: Vec<f32> = rates.iter().map(|rate| (rate / total).ln()).collect();
            let until = self.ends[period + 1].max(self.ends[period].saturating_add(self.horizon));
            for event in self.events[*events..].iter().take_while(|event| event.time <= until) {
                likelihood += f64::from(event.weight * logs[event.item as usize]);
            }
        });
        likelihood
    }

    /// The half-life that forecasts best, among the halvings of the log's span.
    fn best_half_life(&self) -> f64 {
        /// The halvings to use unless the log speaks for others.
        const USUAL: i32 = 4;
        let span = self.ends[self.ends.len() - 1].abs_diff(self.events[0].time) as f64;
        let half_life = |halvings: i32| span / f64::from(halvings).exp2();
        let merit =
            |halvings| self.forecast(half_life(halvings)) - f64::from((halvings - USUAL).abs());
        let merits: Vec<_> =
            (1..13).into_par_iter().map(|halvings| (merit(halvings), halvings)).collect();
        half_life(
            merits.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).map_or(USUAL, |best| best.1),
        )
    }
}
