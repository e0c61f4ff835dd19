//! What steps, counts and dislikes do to a list.

use pocketrec::Owner;
use pocketrec::numeric::Random;
use pocketrec_harness::generated::{
    Generated, Recipe, Steps, Weights, any_interaction, float_history,
};
use pocketrec_harness::repository;
use pocketrec_runtime::{Entry, Interaction, Model, Query, Scored};
use rand::SeedableRng;
use rand::seq::index;

/// Each row's score.
fn scores(file: &[u8], history: &[Interaction<u32>]) -> Vec<f32> {
    let (mut model, mut entries) = (Model::open(file).unwrap(), vec![Entry::EMPTY; history.len()]);
    let mut resolved =
        model.resolve_row_interactions(history.iter().copied(), &mut entries).unwrap();
    let rows: Vec<u32> = (0..model.items()).collect();
    let (mut scratch, mut list) = (vec![0; model.scratch_bytes()], vec![Scored::EMPTY; rows.len()]);
    model.predict(&mut resolved, &rows, &mut scratch, &mut list).unwrap();
    list.sort_by_key(|item| item.row);
    list.iter().map(|item| item.score).collect()
}

/// `[rows]`: each row's item in the dataset.
fn items_of(model: &Generated) -> Vec<usize> {
    let rows = model.file.rows_of(&model.dataset.items);
    let mut items: Vec<usize> = (0..rows.len()).collect();
    items.sort_by_key(|&item| rows[item]);
    items
}

#[test]
fn steps_counts_and_dislikes_score_as_the_floats_do() {
    let mut random = Random::seed_from_u64(1);
    for steps in [Steps::Sequence, Steps::BareSequence, Steps::Linked] {
        let model = Recipe { items: 400, ..Recipe::new(steps) }.generate();
        let items = items_of(&model);
        for len in [1, 1, 1, 1, 2, 2, 3, 5, 9, 30, 100, 400] {
            let rows = index::sample(&mut random, items.len(), len).into_iter();
            let history: Vec<_> =
                rows.map(|row| any_interaction(row as u32, &mut random)).collect();
            let by_item = history.iter().map(|had| had.with_id(items[had.id as usize] as u32));
            let floats = model.network.scores(&[float_history(&by_item.collect::<Vec<_>>())]);
            let spread = (&floats - &model.network.item_bias).std(0.0);
            let device = scores(model.file.bytes(), &history);
            let gaps =
                device.iter().zip(&items).map(|(score, &item)| (score - floats[[0, item]]).abs());
            let worst = gaps.fold(0.0, f32::max) / spread;
            assert!(worst < 0.2, "{steps:?} is off by {worst} for {history:?}");
        }
    }
}

#[test]
fn order_counts_between_steps_and_never_within_one() {
    let file = Recipe::new(Steps::Sequence).generate().file;
    let scores = |history: &[Interaction<u32>]| scores(file.bytes(), history);
    let [a, b, c] = [3, 40, 77].map(Interaction::had);
    assert_ne!(scores(&[a, b, c]), scores(&[a, c, b]));
    assert_eq!(scores(&[a, b, c.in_same_step()]), scores(&[a, c, b.in_same_step()]));
    assert_eq!(scores(&[a, a, a, b]), scores(&[a.times(3), b]));
    assert_ne!(scores(&[a, b]), scores(&[a.times(1000), b]));
}

#[test]
fn a_dislike_lowers_the_items_most_like_it() {
    for steps in [Steps::Tied, Steps::Sequence, Steps::BareSequence] {
        let model = Recipe { weights: Weights::Tied, ..Recipe::new(steps) }.generate();
        // Items whose numbers agree modulo 3 have the same row.
        let class: Vec<_> = items_of(&model).iter().map(|item| item % 3).collect();
        let row_in = |wanted| class.iter().position(|&own| own == wanted).unwrap() as u32;
        let (liked, disliked) = (Interaction::had(row_in(0)), row_in(1));
        for likes in [&[liked][..], &[]] {
            let before = scores(model.file.bytes(), likes);
            let fall = |dislike: Interaction<u32>, wanted| {
                let after = scores(model.file.bytes(), &[likes, &[dislike]].concat());
                let rows = (0..class.len()).filter(|&row| class[row] == wanted);
                rows.map(|row| before[row] - after[row]).sum::<f32>()
            };
            for dislike in
                [Interaction::not_interested(disliked), Interaction::rated(disliked, 1.0)]
            {
                let (alike, others) = (fall(dislike, 1), fall(dislike, 2));
                assert!(alike > 2.0 * others.abs(), "{steps:?}, {likes:?}: {alike}, {others}");
                assert!(alike > fall(Interaction::rated(disliked, 2.0), 1));
            }
        }
    }
}

#[test]
fn not_interested_undoes_part_of_a_like_on_every_kind_of_model_and_is_never_listed() {
    for steps in Steps::ALL {
        let file = Recipe::new(steps).generate().file;
        let likes = [5, 9, 60].map(|row| Interaction::rated(row, 4.0));
        let with = |more: &[Interaction<u32>]| scores(file.bytes(), &[&likes, more].concat());
        let (neither, liking) = (with(&[]), with(&[Interaction::rated(2, 5.0)]));
        let refusing = with(&[Interaction::not_interested(2)]);
        // The model's own measure of likeness: how much more a like of it favours an item.
        let agreement = |row: usize| (liking[row] - neither[row]) * (refusing[row] - neither[row]);
        assert!((0..neither.len()).map(agreement).sum::<f32>() < 0.0, "{steps:?}");

        let (mut model, mut entries, mut list) =
            (file.model(), [Entry::EMPTY; 2], [Scored::EMPTY; 150]);
        let history = [likes[0], Interaction::not_interested(2)];
        let mut resolved = model.resolve_row_interactions(history, &mut entries).unwrap();
        let query = Query { repeats: true, ..Query::default() };
        let items =
            model.recommend(&mut resolved, &query, &mut [0; 8192], &mut list).unwrap().items;
        assert!(items.len() == 149 && items.iter().all(|item| item.row != 2), "{steps:?}");
    }
}

#[test]
fn with_repeats_an_item_rated_low_is_never_listed_and_is_still_predicted() {
    let files = Steps::ALL.map(|steps| Recipe::new(steps).generate().file);
    let indexed = Recipe { items: 600, index: true, ..Recipe::new(Steps::Sequence) }.generate();
    for file in files.iter().chain([&indexed.file]) {
        let ratings = [(5, 5.0), (9, 3.0), (2, 1.0), (60, 2.5), (7, 1.0), (7, 4.0)];
        let with_likes = Owner::of_rows(ratings.map(|(row, rating)| (row, Some(rating))));
        let (mut session, query) = (file.session(), Query { repeats: true, ..Query::default() });
        let items = file.model().items() as usize;
        let all = session.recommend(&with_likes, &query, items).unwrap().items.to_vec();
        let is_listed = |row| all.iter().any(|item| item.row == row);
        assert_eq!([5, 9, 7, 2, 60].map(is_listed), [true, true, true, false, false]);
        assert!(session.predict(&with_likes, &[Some(2)]).unwrap()[0].is_some());

        let alone = Owner::of_rows([(2, Some(1.0))]);
        assert_eq!(session.recommend(&alone, &query, items).unwrap().items.len(), items - 1);
    }
}

#[test]
fn a_version_1_file_takes_not_interested_too() {
    let file = std::fs::read(repository().join("runtime/examples/shelf.pocketrec")).unwrap();
    let mut model = Model::open(&*file).unwrap();
    assert_eq!(model.format_version(), 1);
    let [liked, refused, alike] =
        ["cooking-01", "poetry-01", "poetry-02"].map(|id| model.find(id).unwrap().unwrap());
    let before = scores(&file, &[Interaction::had(liked)]);
    let after = scores(&file, &[Interaction::had(liked), Interaction::not_interested(refused)]);
    assert!(after[alike as usize] < before[alike as usize] - 0.1);
}

#[test]
fn of_two_equal_reasons_the_later_is_given() {
    let generated =
        Recipe { weights: Weights::Tied, ..Recipe::new(Steps::BareSequence) }.generate();
    let (mut model, mut entries) = (generated.file.model(), [Entry::EMPTY; 2]);
    // These three have the same row.
    let [a, b, c] = [0, 3, 6].map(|item| generated.dataset.items.get(item));
    let row = model.find(c).unwrap().unwrap();
    for history in [[a, b], [b, a]] {
        let resolved = model.resolve(history, &mut entries).unwrap();
        let reason = model.because(&resolved, row, &mut [0; 8192]).unwrap().unwrap();
        assert_eq!(model.id(reason.row).unwrap(), history[1]);
    }
}
