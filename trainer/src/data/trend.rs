//! What is in fashion: how much more each item is had at some time than over the whole log.
//!
//! Training adds each period's offsets to the scores, so that the rows need not explain fashion.
//! The file gets the last period's, from blurred counts. How fast fashions pass is learned from the
//! log's own past.
//!
//! Without a clock, all that is known of an event's date is that a user's later steps are nearer to
//! now, so time is counted back from each user's last step.

use ndarray::{Array1, Array2};
use rayon::prelude::*;

use super::{Dataset, Goal, Timeline};
use crate::numeric::{Blur, Total, row};

/// The most periods. Each holds about as many events.
const MOST_PERIODS: usize = 64;
/// The most offsets, which large catalogues meet with fewer periods.
const MOST_OFFSETS: usize = 1 << 23;
/// Half of the devices are taken to get a newer file in each week, and a forecast is judged on four.
const WEEK: i64 = 7 * 24 * 3600 * 1000;
/// The people who are added to each side of a period's ratio, so that a few cannot make a fashion.
const PRIOR: f32 = 2.0;
/// The half-life is the log's span, halved up to this many times.
const MOST_HALVINGS: i32 = 12;
/// The halvings to use unless the log speaks for others.
const USUAL: i32 = 4;

/// Every period's offsets.
pub(crate) struct Trend {
    /// `[periods, items]`: ln(recent people / those that all-time popularity expects).
    offsets: Array2<f32>,
    /// `[occurrences]`, or empty if there is only one period.
    periods: Vec<u8>,
    /// `[items]`: the last period's, from blurred counts.
    forecast: Vec<f32>,
}

/// A log's occurrences in order of time.
struct Calendar {
    items: usize,
    events: Vec<Dated>,
    /// `[periods]`: the time of each period's last event.
    ends: Vec<i64>,
    has_clock: bool,
}

#[derive(Clone, Copy)]
struct Dated {
    time: i64,
    item: u32,
    /// One person's occurrences of an item weigh 1 in all.
    weight: f32,
}

impl Trend {
    pub fn none(items: usize) -> Self {
        Self { offsets: Array2::zeros((1, items)), periods: Vec::new(), forecast: vec![0.0; items] }
    }

    pub fn new(timeline: &Timeline, blur: Blur, user_noise: f32) -> Self {
        let times = times(timeline);
        let calendar = Calendar::new(timeline, &times);
        let (items, last) = (calendar.items, calendar.ends.len() - 1);
        if last == 0 {
            return Self::none(items);
        }
        let (mut offsets, mut forecast) = (Array2::zeros((last + 1, items)), Vec::new());
        let mut all_time = vec![0.0; items];
        calendar.events.iter().for_each(|event| all_time[event.item as usize] += event.weight);
        calendar.fade(calendar.best_halvings(), |period, _, recent| {
            let offsets = offsets.row_mut(period).into_iter();
            offsets.zip(ratios(recent, &all_time)).for_each(|(to, ratio)| *to = ratio.ln());
            if period == last {
                let recent = blur.counts(Total::Recent, recent, user_noise);
                let all_time = blur.counts(Total::Fans, &all_time, user_noise);
                forecast = ratios(&recent, &all_time).map(f32::ln).collect();
            }
        });
        let period = |&time: &i64| calendar.ends.partition_point(|&end| end < time) as u8;
        Self { offsets, periods: times.iter().map(period).collect(), forecast }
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
    pub fn forecast(&self) -> &[f32] {
        &self.forecast
    }
}

impl Dataset {
    /// `[items]`: how many people would like each item if the coming fashion had always held,
    /// with those who had it many times counting for more. Blurred, and 0 below `min_users`.
    pub(crate) fn recent_popularity(&self, user_noise: f32) -> Vec<f32> {
        let examples = self.examples(Goal::Lists);
        let mut popularity = vec![0.0; self.items.len()];
        if examples.matrix.is_empty() {
            return popularity;
        }
        let timeline = examples.liked_timeline();
        let trend = Trend::new(&timeline, examples.blur, user_noise);
        let fans = timeline.popularity(examples.blur, user_noise);
        for ((&item, fans), offset) in examples.items.iter().zip(fans).zip(trend.forecast()) {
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
        // A stable sort, so that sums are taken in the users' order.
        events.par_sort_by_key(|event| event.time);
        let periods = (MOST_OFFSETS / items).clamp(4, MOST_PERIODS);
        let end = |period: usize| events[(period * events.len()).div_ceil(periods) - 1].time;
        let mut ends: Vec<i64> = (1..=periods).map(end).collect();
        ends.dedup();
        Self { items, events, ends, has_clock: timeline.known_times().next().is_some() }
    }

    /// The halvings of the log's span that make the half-life which forecasts its later half best.
    fn best_halvings(&self) -> i32 {
        let last = self.ends.len() - 1;
        let first = if self.has_clock { last / 2 } else { last - 1 };
        let followed: Vec<_> = (first..last).map(|period| self.after(period)).collect();
        let merit = |halvings: i32| {
            let mut likelihood = -f64::from((halvings - USUAL).abs());
            self.fade(halvings, |period, counts, recent| {
                let Some(followed) = followed.get(period.wrapping_sub(first)) else { return };
                let rate = |(ratio, count): (f32, &f32)| ratio * (count + 0.5);
                let rates = Array1::from_iter(ratios(recent, counts).zip(counts).map(rate));
                likelihood += f64::from((&rates / rates.sum()).ln().dot(followed));
            });
            (likelihood, halvings)
        };
        let merits: Vec<_> = (1..=MOST_HALVINGS).into_par_iter().map(merit).collect();
        merits.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).map_or(USUAL, |best| best.1)
    }

    /// Calls `visit` at the end of each period with each item's count so far, whole and faded.
    fn fade(&self, halvings: i32, mut visit: impl FnMut(usize, &[f32], &[f32])) {
        let span = self.ends[self.ends.len() - 1].abs_diff(self.events[0].time) as f64;
        let rate = f64::from(halvings).exp2() / span;
        let (mut counts, mut recent) = (vec![0.0; self.items], vec![0.0_f32; self.items]);
        let mut moments = self.events.chunk_by(|a, b| a.time == b.time).peekable();
        for (period, &end) in self.ends.iter().enumerate() {
            // The bounds keep the counts clear of subnormal numbers, which are slow.
            let left = |time: i64| (-(end.abs_diff(time) as f64 * rate).min(40.0) as f32).exp2();
            let kept = left(self.ends[period.saturating_sub(1)]);
            recent.iter_mut().for_each(|count| *count = (*count * kept).max(1e-9));
            while let Some(moment) = moments.next_if(|moment| moment[0].time <= end) {
                let left = left(moment[0].time);
                for &Dated { item, weight, .. } in moment {
                    counts[item as usize] += weight;
                    recent[item as usize] += weight * left;
                }
            }
            visit(period, &counts, &recent);
        }
    }

    /// `[items]`: the events that a file made at the end of this period would have served.
    fn after(&self, period: usize) -> Array1<f32> {
        let (end, next) = (self.ends[period], self.ends[period + 1]);
        let until = if self.has_clock { next.max(end.saturating_add(4 * WEEK)) } else { next };
        let later = &self.events[self.events.partition_point(|event| event.time <= end)..];
        let mut counts = Array1::zeros(self.items);
        for event in later.iter().take_while(|event| event.time <= until) {
            let weeks = event.time.abs_diff(later[0].time) as f32 / WEEK as f32;
            counts[event.item as usize] += event.weight * (-weeks.min(4.0)).exp2();
        }
        counts
    }
}
