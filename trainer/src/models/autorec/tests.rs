use pocketrec_formats::{Bits, RatingScale};

use crate::data::{Dataset, Entry, Goal, History, Limits, Log};
use crate::evaluate::Holdout;
use crate::export::{Contents, export};
use crate::models::ModelKind::{self, AutorecItem as ITEM, AutorecUser as USER};
use crate::models::fixtures::{self, Row, dataset_of, log_of, network, tastes, trial};
use crate::serve::{Owner, Recommender};

fn holdout(dataset: &Dataset) -> Holdout {
    Holdout::new(dataset, Goal::Ratings, 0).unwrap()
}

/// The rows with 1 to 5 stars moved to another scale.
fn on_scale(rows: Vec<Row>, min: f32, max: f32) -> (Log, Dataset) {
    let moved = |(user, item, stars): Row| (user, item, min + (stars - 1.0) * (max - min) / 4.0);
    let log = log_of(rows.into_iter().map(moved));
    let scale = RatingScale { min, max, like_from: max };
    let dataset = Dataset::listing(&log, Some(scale), Limits::default(), log.items.iter()).unwrap();
    (log, dataset)
}

/// The file's predictions for the log's first users, each beside the float network's.
fn file_and_floats(kind: ModelKind, log: &Log, dataset: &Dataset, flags: &str) -> Vec<(f32, f32)> {
    let network = network(dataset, kind, &format!("--hidden 16 --epochs 15 {flags}")).unwrap();
    let bytes = export(&network, dataset, &Contents::new(kind.into(), Bits::Eight)).unwrap();
    let file = Recommender::from_bytes(bytes).unwrap();
    let (scale, mut pairs) = (dataset.scale.unwrap(), Vec::new());
    for user in 0..10 {
        let owner = Owner::in_log(log, user, &file.rows_of(&log.items));
        let found = file.session().predict(&owner, &file.rows_of(&dataset.items)).unwrap();
        let scores =
            network.scores(&[History { user: Some(user as u32), ..dataset.history(user) }]);
        let floats = scores.iter().map(|&s| network.output.predict(s).clamp(scale.min, scale.max));
        pairs.extend(found.into_iter().map(Option::unwrap).zip(floats));
    }
    pairs
}

#[test]
fn every_form_learns() {
    let holdout = holdout(&dataset_of(tastes(300, 60)));
    for kind in [ITEM, USER] {
        for flags in [
            "--preset paper",
            "--hidden-activation identity",
            "--hidden-activation tanh --output-activation sigmoid",
            "--depth 1",
            "--depth 3",
            "--preset paper --depth 3",
            "--optimiser rprop",
            "--optimiser adagrad",
            "--corruption 0 --l2 0",
        ] {
            // The items' means give about 1.55.
            let rmse = holdout.judge(&trial(kind, &holdout, flags, None).unwrap().network).value;
            assert!(rmse < 1.0, "{kind} {flags}: {rmse}");
        }
    }
}

#[test]
fn the_scale_of_the_ratings_changes_nothing() {
    for kind in [ITEM, USER] {
        for flags in ["--epochs 10", "--epochs 10 --preset paper --optimiser adam"] {
            let scales =
                [(1.0, 5.0), (0.5, 2.5), (0.0, 10.0), (-10.0, 10.0), (-1.0, 0.0), (0.0, 1e6)];
            let errors = scales.map(|(min, max)| {
                let holdout = holdout(&on_scale(tastes(150, 30), min, max).1);
                holdout.judge(&trial(kind, &holdout, flags, None).unwrap().network).value
                    / f64::from(max - min)
            });
            assert!(
                errors.iter().all(|error| (error - errors[0]).abs() < 1e-3),
                "{kind}: {errors:?}"
            );
        }
    }
}

#[test]
fn the_file_predicts_what_the_floats_do() {
    let rare = ("u0001".to_owned(), "a rare item".to_owned(), 1.0);
    let (log, dataset) = on_scale(tastes(120, 30).into_iter().chain([rare]).collect(), -10.0, 10.0);
    let both = ["", "--preset paper", "--depth 3", "--output-activation sigmoid"];
    let forms = both.into_iter().flat_map(|flags| [(ITEM, flags), (USER, flags)]);
    for (kind, flags) in
        forms.chain([(ITEM, "--keep-users"), (ITEM, "--keep-users --preset paper")])
    {
        for (found, float) in file_and_floats(kind, &log, &dataset, flags) {
            assert!((found - float).abs() < 0.15, "{kind} {flags}: {found} for {float}");
        }
    }
}

#[test]
fn a_log_of_equal_ratings_predicts_that_rating() {
    for (min, max) in [(0.0, 0.0), (3.0, 3.0), (-2.0, 7.0)] {
        let rows = tastes(40, 12).into_iter().map(|(user, item, _)| (user, item, 5.0)).collect();
        let (log, dataset) = on_scale(rows, min, max);
        for kind in [ITEM, USER] {
            for (found, _) in file_and_floats(kind, &log, &dataset, "") {
                assert!((found - max).abs() < 0.1, "{kind}: {found} for {max}");
            }
        }
    }
}

#[test]
fn a_harsh_rater_is_predicted_low_even_for_a_rare_item() {
    let harshness = |(user, item, stars): Row| {
        let stars = if user.ends_with(['0', '2', '4', '6', '8']) { 1.0 } else { 3.0 } + stars * 0.4;
        (user, item, stars)
    };
    let rare = ("u0001".to_owned(), "a rare item".to_owned(), 1.0);
    let dataset = dataset_of(tastes(90, 30).into_iter().map(harshness).chain([rare]).collect());
    for kind in [ITEM, USER] {
        let network = fixtures::network(&dataset, kind, "--hidden 16").unwrap();
        let scores = network.scores(&[dataset.history(0), dataset.history(1)]);
        let [harsh, kindly] = [0, 1].map(|user| network.output.predict(scores[[user, 0]]));
        assert!(harsh + 1.0 < kindly, "{kind}: {harsh} and {kindly}");
    }
}

#[test]
fn a_lone_rating_of_zero_moves_the_answer() {
    let dataset = on_scale(tastes(90, 30), 0.0, 10.0).1;
    let zero = History {
        user: None,
        entries: vec![Entry { rating: Some(0.0), liked: false, ..Entry::like(0) }],
    };
    for kind in [ITEM, USER] {
        let network = fixtures::network(&dataset, kind, "--hidden 16").unwrap();
        let scores = network.scores(&[History::default(), zero.clone()]);
        assert!((&scores.row(0) - &scores.row(1)).iter().any(|gap| gap.abs() > 0.02), "{kind}");
    }
}

#[test]
fn a_log_without_ratings_names_a_model_that_fits() {
    let dataset = Dataset::from_log(&log_of(tastes(30, 12)), None, Limits::default()).unwrap();
    for kind in [ITEM, USER] {
        let error = fixtures::network(&dataset, kind, "").unwrap_err().to_string();
        assert!(error.contains("the log has none; use model=cdae"), "{error}");
    }
}

#[test]
fn shapes_that_cannot_be_are_refused() {
    let holdout = holdout(&dataset_of(tastes(150, 30)));
    for (flags, message) in [
        ("--depth 2", "depth is 2; expected 1 or 3"),
        ("--components 17", "components is 17, but a code has only 16 numbers (hidden)"),
        ("--corruption 1", "corruption is 1, which would hide every rating; expected less than 1"),
    ] {
        assert_eq!(trial(ITEM, &holdout, flags, None).unwrap_err().to_string(), message);
    }
}

#[test]
fn the_user_based_model_resumes() {
    let holdout = holdout(&dataset_of(tastes(300, 60)));
    let first = trial(USER, &holdout, "--depth 3", None).unwrap();
    let briefly = "--depth 3 --epochs 1 --learning-rate 1e-5";
    let resumed = trial(USER, &holdout, briefly, Some(&first.network)).unwrap();
    assert!(
        (holdout.judge(&resumed.network).value - holdout.judge(&first.network).value).abs() < 0.01
    );
}
