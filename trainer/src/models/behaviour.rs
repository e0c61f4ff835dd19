//! What every model must do.

use std::ops::ControlFlow;

use super::ModelKind;
use super::fixtures::{Row, dataset_of, network, settings, tastes, trial, unwatched};
use crate::ErrorKind;
use crate::data::{Dataset, Examples, Goal, History};
use crate::evaluate::Holdout;
use crate::learn::{CommonSettings, Job, Model, Parameter, Recipe, Stage};
use crate::message::Result;
use crate::network::{Encoder, Network, Scorer, Tensors};
use crate::numeric::Random;

const QUICK: &str = "--hidden 16 --epochs 3";

fn fitted(dataset: &Dataset, kind: ModelKind, flags: &str) -> Network {
    network(dataset, kind, flags).unwrap_or_else(|error| panic!("{kind} {flags}: {error}"))
}

fn bits(network: &Network) -> Tensors {
    network.to_tensors()
}

fn row(user: impl ToString, item: impl ToString, rating: f32) -> Row {
    (user.to_string(), item.to_string(), rating)
}

#[test]
fn strangers_are_served_better_than_by_ignoring_their_history() {
    let dataset = dataset_of(tastes(300, 60));
    for &kind in ModelKind::ALL {
        let holdout = Holdout::new(&dataset, kind.goal(), 0).unwrap();
        let absent = (0..300).filter(|&user| holdout.dataset.events.row(user).is_empty());
        assert_eq!(absent.count(), holdout.questions.len());
        let quality = holdout.judge(&trial(kind, &holdout, "", None).unwrap().network).value;
        // Without the history, NDCG@10 is about 0.15 and RMSE about 1.55.
        match kind.goal() {
            Goal::Lists => assert!(quality > 0.35, "{kind}: {quality}"),
            Goal::Ratings => assert!(quality < 1.0, "{kind}: {quality}"),
        }
    }
}

#[test]
fn the_seed_decides_the_bits_and_the_thread_count_does_not() {
    let dataset = dataset_of(tastes(150, 600));
    let extras = [(ModelKind::Cdae, "--links 500 --pool 400 --keep-users --l2 1 --bits 4")];
    for (kind, flags) in ModelKind::ALL.iter().map(|&kind| (kind, "")).chain(extras) {
        let [one, three, reseeded] = [(1, 0), (3, 0), (1, 1)].map(|(threads, seed)| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let flags = format!("--hidden 32 --epochs 2 --batch 100 --seed {seed} {flags}");
            bits(&pool.install(|| fitted(&dataset, kind, &flags)))
        });
        assert!(one == three && one != reseeded, "{kind} {flags}");
    }
}

#[test]
fn who_has_a_rare_item_reaches_no_weight() {
    let with_rare_item = |users: [&str; 2], rating| {
        dataset_of(
            tastes(120, 30)
                .into_iter()
                .chain(users.map(|user| row(user, "a rare item", rating)))
                .collect(),
        )
    };
    let datasets =
        [with_rare_item(["u0001", "u0002"], 5.0), with_rare_item(["u0007", "a loner"], 1.0)];
    for &kind in ModelKind::ALL {
        let [one, other] = datasets.each_ref().map(|dataset| fitted(dataset, kind, QUICK));
        assert!(bits(&one) == bits(&other), "{kind}");
        assert!(one.user_rows.is_none());
        // A rating model gives it the mean of other items' rows.
        assert!(kind.goal() == Goal::Ratings || one.item_rows.row(0).iter().all(|&w| w == 0.0));
        if let Encoder::Sum { rows: Some(rows), .. } = &one.encoder {
            assert!(rows.row(0).iter().all(|&weight| weight == 0.0));
        }
    }
}

#[test]
fn odd_logs_train_and_give_finite_scores() {
    let grid = |users: usize, items: usize| {
        (0..users * items).map(|at| row(at / items, at % items, 5.0)).collect()
    };
    let one_event_each = (0..200).map(|user| row(user, user % 7, 4.0)).collect();
    let one_giant = tastes(20, 9)
        .into_iter()
        .chain((0..3000).map(|item| row("giant", format!("i{item:04}"), 5.0)));
    for rows in [grid(3, 1), grid(3, 40), grid(120, 2), one_event_each, one_giant.collect()] {
        let dataset = dataset_of(rows);
        for &kind in ModelKind::ALL {
            let network = fitted(&dataset, kind, QUICK);
            let scores = network.scores(&[History::default(), dataset.history(0)]);
            assert_eq!(scores.dim(), (2, dataset.items.len()));
            assert!(scores.iter().all(|score| score.is_finite()), "{kind}");
        }
    }
}

#[test]
fn a_log_with_nothing_to_learn_says_so() {
    let dataset = dataset_of(vec![row("ann", "tea", 5.0), row("bo", "tea", 5.0)]);
    for &kind in ModelKind::ALL {
        let error = network(&dataset, kind, "").unwrap_err().to_string();
        assert!(error.contains("by 3 or more people") && error.contains("min_users"), "{error}");
    }
}

#[test]
fn divergence_is_an_error() {
    let dataset = dataset_of(tastes(60, 30));
    for &kind in ModelKind::ALL {
        let error = network(&dataset, kind, "--hidden 16 --learning-rate 1e9").unwrap_err();
        assert!(error.to_string().starts_with("training diverged in epoch"), "{kind}: {error}");
    }
}

#[test]
fn a_setting_of_another_model_names_both() {
    let error = settings(ModelKind::Mafl, "--tied true").unwrap_err().to_string();
    assert_eq!(error, "tied does not apply to model=mafl; it is for cdae");
}

#[test]
fn resolved_settings_survive_as_text_and_train_the_same_weights() {
    let dataset = dataset_of(tastes(60, 30));
    for &kind in ModelKind::ALL {
        let given = settings(kind, "--epochs 2").unwrap();
        let resolved = given.resolved(&dataset.examples(kind.goal())).unwrap();
        let mut read_back = super::ModelSettings::from(kind);
        resolved.given().iter().for_each(|(setting, text)| read_back.set(*setting, text).unwrap());
        assert_eq!(read_back, resolved);
        let [one, other] = [given, resolved]
            .map(|own| Job::new(&own).fit(&dataset, 1.0, &mut unwatched).unwrap().0);
        assert!(bits(&one) == bits(&other), "{kind}");
        assert!(bits(&Network::from_tensors(&bits(&one)).unwrap()) == bits(&one), "{kind}");
    }
}

#[test]
fn a_fit_stops_at_the_batch_where_it_is_cancelled() {
    let (dataset, mut batches) = (dataset_of(tastes(60, 30)), 0);
    let stopped = Job::new(&settings(ModelKind::Cdae, "").unwrap()).fit(&dataset, 1.0, &mut |_| {
        batches += 1;
        if batches < 3 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    assert_eq!((stopped.unwrap_err().kind(), batches), (ErrorKind::Cancelled, 3));
}

/// CDAE, but it forgets its rows once half of its plan has passed.
struct Spoiling<'a>(Box<dyn Model + 'a>, f32);

impl Model for Spoiling<'_> {
    fn stages(&self) -> Vec<Stage> {
        self.0.stages()
    }
    fn examples(&self) -> usize {
        self.0.examples()
    }
    fn parameters(&mut self) -> Vec<&mut Parameter> {
        self.0.parameters()
    }
    fn prepare(&mut self, done: f32) {
        self.1 = done;
    }
    fn add_gradient(&mut self, batch: &[u32], random: &mut Random) -> f64 {
        self.0.add_gradient(batch, random)
    }
    fn network(&self) -> Network {
        let mut network = self.0.network();
        if self.1 > 0.5 {
            network.item_rows.fill(0.0);
        }
        network
    }
    fn unknown_item_bias(&self, network: &Network) -> f32 {
        self.0.unknown_item_bias(network)
    }
    fn start_from(&mut self, network: &Network) {
        self.0.start_from(network);
    }
}

struct Spoiled(super::ModelSettings);

impl Recipe for Spoiled {
    fn name(&self) -> &'static str {
        self.0.name()
    }
    fn goal(&self) -> Goal {
        self.0.goal()
    }
    fn common(&self) -> &CommonSettings {
        self.0.common()
    }
    fn build<'a>(
        &self,
        examples: &'a Examples,
        random: &mut Random,
    ) -> Result<Box<dyn Model + 'a>> {
        Ok(Box::new(Spoiling(self.0.build(examples, random)?, 0.0)))
    }
}

#[test]
fn both_fits_stop_where_the_held_out_users_were_last_served_well() {
    let dataset = dataset_of(tastes(300, 60));
    let holdout = Holdout::new(&dataset, Goal::Lists, 0).unwrap();
    let epochs = |flags| {
        let recipe = Spoiled(settings(ModelKind::Cdae, flags).unwrap());
        let share = Job::new(&recipe).trial(&holdout, &mut unwatched).unwrap().share;
        Job::new(&recipe).fit(&dataset, share, &mut unwatched).unwrap().1.len()
    };
    assert_eq!((epochs("--hidden 8"), epochs("--hidden 8 --epochs 20")), (30, 20));
}

#[test]
fn links_never_touch_an_item_that_too_few_people_like() {
    let lukewarm =
        [("u0000", 5.0), ("u0003", 5.0), ("u0006", 1.0)].map(|(user, stars)| row(user, "a", stars));
    let dataset = dataset_of(tastes(60, 30).into_iter().chain(lukewarm).collect());
    let network = fitted(&dataset, ModelKind::Cdae, "--epochs 2 --links 10000");
    let Scorer::Dot { links } = network.scorer else { panic!("CDAE scores by dot product") };
    assert!(links.len() > 100 && links.iter().all(|link| link.source != 0 && link.target != 0));
}
