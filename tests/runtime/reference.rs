//! The order-aware float network against `tests/reference/sequence.py`, which states its formulas in
//! NumPy and sees only the parameters and what each owner did.

use std::io::{Seek, Write};
use std::process::Command;

use ndarray::Array2;
use pocketrec::network::{Encoder, Network, Scorer};
use pocketrec::numeric::Random;
use pocketrec_harness::generated::{Recipe, Steps, any_interaction, float_history};
use pocketrec_harness::programs::printed;
use pocketrec_harness::repository;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

fn nested(matrix: &Array2<f32>) -> Value {
    matrix.rows().into_iter().map(|row| row.to_vec()).collect()
}

fn parameters(network: &Network) -> Value {
    let (Encoder::Sequence(encoder), Scorer::Dot { links }) = (&network.encoder, &network.scorer)
    else {
        panic!("the network is not order-aware");
    };
    let mut dense_links = Array2::zeros([network.item_bias.len(); 2]);
    for link in links {
        dense_links[[link.source as usize, link.target as usize]] = link.weight;
    }
    let mut all = json!({
        "rows": nested(&network.item_rows),
        "item_bias": network.item_bias.to_vec(),
        "strength": encoder.strength,
        "decays": encoder.sums.iter().map(|sum| sum.decay).collect::<Value>(),
        "gates": encoder.sums.iter().map(|sum| sum.gate.to_vec()).collect::<Value>(),
        "b": encoder.bias.to_vec(),
        "links": nested(&dense_links),
        "link_decay": encoder.link_decay,
        "faintest_link": encoder.faintest_link,
    });
    encoder.length.into_iter().for_each(|length| all["length"] = length.into());
    if let Some(block) = &encoder.block {
        for (number, layer) in [(1, &block.switch), (2, &block.output), (3, &block.value)] {
            all[format!("W{number}")] = nested(&layer.weights);
            all[format!("b{number}")] = layer.bias.to_vec().into();
        }
    }
    if let Some(repeats) = &encoder.repeats {
        all["repeats"] = json!(repeats.by_count_and_age);
        all["by_span"] = json!(repeats.by_span);
        all["taste_share"] = repeats.taste_share.into();
        all["habits"] = repeats.habits.iter().flatten().copied().collect();
    }
    all
}

#[test]
fn the_order_aware_network_agrees_with_the_formulas_in_numpy() {
    const ITEMS: u32 = 60;
    let (mut random, mut cases) = (Random::seed_from_u64(1), tempfile::tempfile().unwrap());
    for steps in [Steps::Sequence, Steps::BareSequence] {
        let network = Recipe { items: ITEMS as usize, ..Recipe::new(steps) }.generate().network;
        let owner = |len: usize| {
            let interaction = |_| any_interaction(random.random_range(0..ITEMS), &mut random);
            let history: Vec<_> = (0..len).map(interaction).collect();
            let scores = network.scores(&[float_history(&history)]);
            json!([history, scores.row(0).to_vec()])
        };
        let owners = [0, 1, 1, 1, 1, 2, 3, 5, 10, 30, 100, 400].map(owner);
        writeln!(cases, "{}", json!({ "parameters": parameters(&network), "owners": owners }))
            .unwrap();
    }
    cases.rewind().unwrap();
    let mut python = Command::new(repository().join("tests/python"));
    printed(python.arg(repository().join("tests/reference/sequence.py")).stdin(cases)).unwrap();
}
