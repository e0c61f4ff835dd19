//! How well a statistic tells members from outsiders, with bootstrap intervals.

use rand::seq::IndexedRandom;
use serde::Serialize;

use super::Attack;
use super::attack::Evidence;
use crate::numeric::{Stream, random};

/// The share of outsiders that may be taken for members.
const FALSE_ALARMS: f64 = 0.01;
const RESAMPLES: usize = 400;

/// One attack's success. Each interval is the middle 95% of a bootstrap over people.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Detection {
    /// The statistic.
    pub attack: Attack,
    /// The chance that a member scores above an outsider: 0.5 if nothing is given away.
    pub auc: f64,
    /// Its interval.
    pub auc_interval: (f64, f64),
    /// The share of members who score above all but 1% of outsiders: 0.01 if nothing is given away.
    pub found: f64,
    /// Its interval.
    pub found_interval: (f64, f64),
}

/// The AUC and the share found, for one model's members.
fn rates(members: &[f64], mut outsiders: Vec<f64>) -> [f64; 2] {
    outsiders.sort_unstable_by(f64::total_cmp);
    let count = outsiders.len();
    let threshold = outsiders[count - 1 - (FALSE_ALARMS * count as f64) as usize];
    let rank = |&member: &f64| {
        let below = outsiders.partition_point(|&outsider| outsider < member);
        let up_to = outsiders.partition_point(|&outsider| outsider <= member);
        (below + up_to) as f64 / (2 * count) as f64
    };
    let found = members.iter().filter(|&&member| member > threshold).count();
    [members.iter().map(rank).sum(), found as f64].map(|total: f64| total / members.len() as f64)
}

/// For each of two models, the statistic of its members and of the outsiders.
type Sides = [[Vec<f64>; 2]; 2];

fn mean_rates(sides: Sides) -> [f64; 2] {
    let [a, b] = sides.map(|[members, outsiders]| rates(&members, outsiders));
    [a[0].midpoint(b[0]), a[1].midpoint(b[1])]
}

impl Detection {
    /// From the evidence on each model's members and on the outsiders. Each model is attacked in
    /// turn, with the other as the attacker's own.
    pub(super) fn sides(attack: Attack, [first, second, outsiders]: &[Vec<Evidence>; 3]) -> Sides {
        let signed =
            |group: &[Evidence], sign: f64| group.iter().map(|own| sign * own.of(attack)).collect();
        [(first, 1.0), (second, -1.0)]
            .map(|(members, sign)| [signed(members, sign), signed(outsiders, sign)])
    }

    /// A steadier estimate of the share found, which a handful of outsiders cannot decide: the mean
    /// over several rates of false alarms, each carried to 1% along the slope that such curves have
    /// there in log-odds. It is 0 if a group has nobody to attack.
    pub(in crate::train) fn found(attack: Attack, groups: &[Vec<Evidence>; 3]) -> f64 {
        const SLOPE: f64 = 0.75;
        if groups.iter().any(Vec::is_empty) {
            return 0.0;
        }
        let (mut sides, log_odds) = (Self::sides(attack, groups), |p: f64| (p / (1.0 - p)).ln());
        sides.iter_mut().flatten().for_each(|all| all.sort_unstable_by(|a, b| b.total_cmp(a)));
        let outsiders = groups[2].len();
        let at = |accused: usize| {
            let found = |[members, others]: &[Vec<f64>; 2]| {
                let found = members.partition_point(|&own| own > others[accused]);
                (found as f64 + 0.25) / (members.len() as f64 + 0.5)
            };
            // The threshold that accuses k of n people accuses (k + 1) / (n + 1) of any others.
            let false_alarms = (accused + 1) as f64 / (outsiders + 1) as f64;
            log_odds(found(&sides[0]).midpoint(found(&sides[1])))
                - SLOPE * (log_odds(false_alarms) - log_odds(FALSE_ALARMS))
        };
        let accused = outsiders / 200..outsiders.div_ceil(25);
        let mean = accused.clone().map(at).sum::<f64>() / accused.len() as f64;
        1.0 / (1.0 + (-mean).exp())
    }

    /// No group is empty.
    pub(super) fn new(attack: Attack, sides: Sides) -> Self {
        let random = &mut random(0, Stream::Holdout);
        let mut resample =
            |group: &Vec<f64>| group.iter().filter_map(|_| group.choose(random)).copied().collect();
        let mut resampled =
            || mean_rates(sides.each_ref().map(|own| own.each_ref().map(&mut resample)));
        let resampled: Vec<_> = (0..RESAMPLES).map(|_| resampled()).collect();
        let [auc_interval, found_interval] = [0, 1].map(|rate| {
            let mut all: Vec<f64> = resampled.iter().map(|own| own[rate]).collect();
            all.sort_unstable_by(f64::total_cmp);
            (all[RESAMPLES / 40], all[RESAMPLES - 1 - RESAMPLES / 40])
        });
        let [auc, found] = mean_rates(sides);
        Self { attack, auc, auc_interval, found, found_interval }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand_distr::StandardNormal;

    use super::*;

    #[test]
    fn two_normal_groups_give_the_rates_of_the_formulas() {
        // For a shift d, the AUC is Φ(d / √2) and the share found is Φ(d − 2.326).
        let random = &mut random(1, Stream::Training);
        for (shift, auc, found) in [(0.0, 0.5, 0.01), (2.0, 0.9214, 0.3721)] {
            let groups = [[shift, 0.0]; 2].map(|means| {
                means.map(|mean: f64| {
                    (0..3000).map(|_| mean + random.sample::<f64, _>(StandardNormal)).collect()
                })
            });
            let detection = Detection::new(Attack::Mean, groups);
            let holds =
                |(low, high): (f64, f64), value| low <= value && value <= high && high - low < 0.12;
            assert!(holds(detection.auc_interval, auc), "{detection:?}");
            assert!(holds(detection.found_interval, found), "{detection:?}");
        }
    }

    #[test]
    fn the_steadier_estimate_is_near_the_true_share() {
        let random = &mut random(1, Stream::Training);
        // A shift of 1.045 puts a tenth of the members above all but 1% of the outsiders.
        let groups = [1.045, -1.045, 0.0].map(|mean: f64| {
            let draw = |_| Evidence([mean + random.sample::<f64, _>(StandardNormal); _]);
            (0..6000).map(draw).collect()
        });
        assert!((Detection::found(Attack::Mean, &groups) - 0.1).abs() < 0.012);
    }

    #[test]
    fn a_constant_statistic_finds_nobody() {
        let detection =
            Detection::new(Attack::Mean, [[(); 2]; 2].map(|own| own.map(|()| vec![0.0; 200])));
        assert_eq!((detection.auc, detection.found), (0.5, 0.0));
    }
}
