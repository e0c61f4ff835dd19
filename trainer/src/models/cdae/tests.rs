use rand::SeedableRng;

use super::*;
use crate::data::Goal;
use crate::evaluate::Holdout;
use crate::learn::Trial;
use crate::message::Result;
use crate::models::fixtures::{self, dataset_of, tastes};
use crate::models::{ModelKind, ModelSettings};

fn settings(flags: &str) -> CdaeSettings {
    let Ok(ModelSettings::Cdae(settings)) = fixtures::settings(ModelKind::Cdae, flags) else {
        panic!("{flags}")
    };
    settings
}

fn holdout() -> Holdout {
    Holdout::new(&dataset_of(tastes(300, 60)), Goal::Lists, 0).unwrap()
}

fn trial(holdout: &Holdout, flags: &str, start: Option<&Network>) -> Result<Trial> {
    fixtures::trial(ModelKind::Cdae, holdout, flags, start)
}

#[test]
fn every_way_of_training_learns() {
    let holdout = holdout();
    for flags in [
        "--preset paper --keep-users",
        "--objective pairwise",
        "--objective pairwise --loss hinge --output-activation sigmoid",
        "--loss square --hidden-activation identity",
        "--loss hinge --negatives 3",
        "--noise gaussian --tied false",
        "--pool 20 --links 300",
        "--optimiser adagrad",
        "--optimiser rprop",
        "--tied false",
    ] {
        let ndcg = holdout
            .judge(&trial(&holdout, &format!("--epochs 25 {flags}"), None).unwrap().network)
            .value;
        assert!(ndcg > 0.35, "{flags}: {ndcg}");
    }
}

#[test]
fn the_network_scores_as_training_does() {
    let examples = dataset_of(tastes(30, 21)).examples(Goal::Lists);
    let random = &mut Random::seed_from_u64(0);
    let flags = "--hidden 5 --corruption 0 --loss square --tied false --links 40";
    let mut model = Cdae::new(&examples, &settings(flags), random);
    for parameter in model.parameters() {
        parameter.values.mapv_inplace(|_| random.random_range(-1.0..1.0));
    }
    let likes = examples.matrix.row(4);
    let scores = model.network().scores(&[History::of_likes(likes.iter().copied())]);
    let error = |(item, score): (u32, &f32)| score - f32::from(likes.contains(&item));
    let loss: f32 = (0..).zip(&scores).map(error).map(|error| error * error / 2.0).sum();
    assert!((model.add_gradient(&[4], random) / f64::from(loss) - 1.0).abs() < 1e-5);
}

#[test]
fn a_pool_stands_for_all_negatives_on_average() {
    let examples = dataset_of(tastes(30, 21)).examples(Goal::Lists);
    let [all, pooled] = ["", "--pool 6"].map(|flags| {
        let random = &mut Random::seed_from_u64(0);
        let settings = settings(&format!("--corruption 0 {flags}"));
        let mut model = Cdae::new(&examples, &settings, random);
        (0..400).map(|_| model.add_gradient(&[0, 1, 2], random)).sum::<f64>()
    });
    assert!((pooled / all - 1.0).abs() < 0.02, "{pooled} for {all}");
}

#[test]
fn a_kept_users_row_remembers_their_likes() {
    let holdout = holdout();
    let network = trial(&holdout, "--keep-users", None).unwrap().network;
    let known = (0..300).filter(|&user| !holdout.dataset.events.row(user as usize).is_empty());
    let is_remembered = |&user: &u32| {
        let stranger = holdout.dataset.history(user as usize);
        let scores =
            network.scores(&[History { user: Some(user), ..stranger.clone() }, stranger.clone()]);
        let gains = &scores.row(0) - &scores.row(1);
        stranger.likes().map(|item| gains[item as usize] - gains.mean().unwrap()).sum::<f32>() > 0.0
    };
    let remembered = known.filter(is_remembered).count();
    // A row that learned nothing would pass for half of them.
    assert!(remembered > 190, "{remembered} of 270");
}

#[test]
fn a_warm_start_keeps_what_was_learned() {
    let holdout = holdout();
    let earlier = trial(&holdout, "--links 100", None).unwrap();
    let barely = "--links 100 --epochs 1 --learning-rate 1e-9";
    let warm = trial(&holdout, barely, Some(&earlier.network)).unwrap();
    let histories: Vec<_> =
        holdout.questions.iter().map(|question| question.history.clone()).collect();
    let gaps = warm.network.scores(&histories) - earlier.network.scores(&histories);
    assert!(gaps.iter().all(|gap| gap.abs() < 1e-4));
}

#[test]
fn settings_that_clash_are_refused_by_name() {
    let holdout = holdout();
    for (flags, advice) in [
        ("--preset paper", "add keep_users"),
        ("--objective pairwise --pool 5", "use negatives"),
        ("--corruption 1", "expected less than 1"),
        ("--link-gain 3", "needs links"),
        ("--decay NaN", "decay is NaN"),
        ("--hidden 0", "hidden is 0; expected 1 to"),
    ] {
        let error = trial(&holdout, flags, None).unwrap_err().to_string();
        assert!(error.contains(advice), "{flags}: {error}");
    }
}

#[test]
fn large_logs_get_a_pool_in_proportion_to_their_histories() {
    let negatives = |users: u32, items: u32| {
        let mut likes = Sparse::with_capacity(items as usize, 0, false);
        (0..users).for_each(|_| likes.push_row((0..10).map(|item| (item, 1.0))));
        Config::new(&likes, &CdaeSettings::default()).negatives
    };
    assert_eq!(negatives(1000, 5000), Negatives::All);
    assert_eq!(negatives(1000, 50_000), Negatives::Pool(640));
    assert_eq!(negatives(10_000, 5000), Negatives::Pool(640));
}
