//! Checkpoints of version 1, which release 0.1.0 wrote: a 16-byte head, and then the postcard form
//! of [`Stored`].
//!
//! The types and the defaults here are that format. They must never change.

use ndarray::{Array1, Array2};
use pocketrec_formats::{Activation, Distance, FileKind, FormatError, Head, RatingScale};
use serde::Deserialize;

use super::{Checkpoint, Had, derived_settings};
use crate::data::{FeedbackRules, Limits};
use crate::export::Profile;
use crate::message::{Result, Setting};
use crate::models::{ModelKind, ModelSettings};
use crate::network;
use crate::numeric::Basis;
use crate::train::Budget;

#[derive(Deserialize)]
struct Stored {
    model: String,
    /// The settings that were given, as command-line words.
    words: Vec<String>,
    epochs: usize,
    min_users: u32,
    max_items: Option<usize>,
    flash: Option<usize>,
    ram: Option<usize>,
    zero_is_unrated: bool,
    had_tags: bool,
    had_titles: bool,
    item_rows: Array2<f32>,
    item_bias: Array1<f32>,
    encoder: Encoder,
    scorer: Scorer,
    user_rows: Option<Array2<f32>>,
    /// The activation, the gain, the offset, and whether that gives a rating.
    output: (Activation, f32, f32, bool),
    /// The matrix and its inverse.
    basis: Option<(Array2<f32>, Array2<f32>)>,
    items: Vec<String>,
    users: Vec<String>,
    popularity: Vec<u16>,
    means: Vec<f32>,
    scale: Option<RatingScale>,
    queries: Array2<f32>,
}

#[derive(Deserialize)]
enum Encoder {
    /// The rows, the ratings' gain and offset, unit length, the bias, the activation and layers.
    Sum(Option<Array2<f32>>, Option<(f32, f32)>, bool, Array1<f32>, Activation, Layers),
    Ridge(Array1<f32>),
}

#[derive(Deserialize)]
enum Scorer {
    /// Each link's source, target and weight.
    Dot(Vec<(u32, u32, f32)>),
    /// The metric's width, the distance, and the layers of the metric, the matcher and the head.
    Towers(usize, Distance, Layers, Layers, Layers),
}

/// Each layer's weights, bias and activation.
type Layers = Vec<(Array2<f32>, Array1<f32>, Activation)>;

fn layers(layers: Layers) -> Vec<network::Dense> {
    let dense = |(weights, bias, activation)| network::Dense { weights, bias, activation };
    layers.into_iter().map(dense).collect()
}

pub(super) fn read(file: &[u8]) -> Result<Checkpoint> {
    let stored: Stored = postcard::from_bytes(Head::open(FileKind::Checkpoint, file)?)
        .map_err(|_| FormatError::Malformed)?;
    let given = given_settings(&stored)?;
    let settings = with_defaults(&given, &stored)?;

    let encoder = match stored.encoder {
        Encoder::Sum(rows, input, unit_length, bias, activation, own) => {
            let input = input.map_or(network::Input::Likes, |(gain, offset)| {
                network::Input::Ratings { gain, offset }
            });
            let layers = layers(own);
            network::Encoder::Sum { rows, input, unit_length, bias, activation, layers }
        }
        Encoder::Ridge(penalty) => network::Encoder::Ridge { penalty },
    };
    let link = |(source, target, weight)| network::Link { source, target, weight };
    let scorer = match stored.scorer {
        Scorer::Dot(links) => network::Scorer::Dot { links: links.into_iter().map(link).collect() },
        Scorer::Towers(metric_width, distance, metric, matcher, head) => {
            let [metric, matcher, head] = [metric, matcher, head].map(layers);
            network::Scorer::Towers { metric_width, distance, metric, matcher, head }
        }
    };
    let (activation, gain, offset, is_rating) = stored.output;
    let Stored { items, users, popularity, means, scale, queries, had_tags, had_titles, .. } =
        stored;
    Ok(Checkpoint {
        had: Had { had_tags, had_titles, ..Had::default() },
        reach: None,
        privacy: None,
        max_exposure: None,
        arrivals: Vec::new(),
        unlisted: None,
        blend: Default::default(),
        settings,
        derived: derived_settings(&given),
        epochs: stored.epochs,
        limits: Limits { min_users: stored.min_users, max_items: stored.max_items },
        budget: Budget { flash: stored.flash, ram: stored.ram, instructions: None },
        rules: FeedbackRules { zero_is_unrated: stored.zero_is_unrated, ..Default::default() },
        network: network::Network {
            item_rows: stored.item_rows,
            item_bias: stored.item_bias,
            encoder,
            scorer,
            user_rows: stored.user_rows,
            output: network::Output { activation, gain, offset, is_rating },
            basis: stored.basis.map(|(matrix, inverse)| Basis { matrix, inverse }),
        },
        profile: Profile { items, users, popularity, means, scale, queries },
    })
}

fn given_settings(stored: &Stored) -> Result<ModelSettings> {
    let kind: ModelKind = stored.model.parse().map_err(|_| FormatError::Malformed)?;
    let (mut settings, mut words) = (ModelSettings::from(kind), stored.words.iter());
    while let Some(word) = words.next() {
        let name = word.trim_start_matches('-').replace('-', "_");
        let setting: Setting = name.parse().map_err(|_| FormatError::Malformed)?;
        let text = match setting.name() {
            "keep_users" => "true",
            _ => words.next().ok_or(FormatError::Malformed)?,
        };
        settings.set(setting, text)?;
    }
    Ok(settings)
}

/// The given settings over release 0.1.0's defaults, apart from those that follow the log's size.
fn with_defaults(given: &ModelSettings, stored: &Stored) -> Result<ModelSettings> {
    let (kind, given) = (given.kind(), given.given());
    let has = |name, text: &str| given.iter().any(|own| own.0.name() == name && own.1 == text);
    let pick =
        |usual: &str, paper: &str| if has("preset", "paper") { paper } else { usual }.to_owned();
    let mut defaults = vec![("bits", "8".into()), ("seed", "0".into())];
    match (&stored.encoder, &stored.scorer) {
        (
            Encoder::Sum(_, None, unit_length, ..),
            Scorer::Towers(metric_width, distance, metric, matcher, head),
        ) => {
            let widths = |layers: &[(_, Array1<f32>, _)]| {
                let widths: Vec<_> = layers.iter().map(|layer| layer.1.len().to_string()).collect();
                if widths.is_empty() { "0".into() } else { widths.join(",") }
            };
            let matcher_width = stored.item_rows.ncols().saturating_sub(*metric_width);
            let hidden = if *metric_width > 0 { *metric_width } else { matcher_width };
            let distance = if *distance == Distance::Scalar { "scalar" } else { "vector" };
            defaults.extend([
                ("hidden", hidden.to_string()),
                ("matcher_width", matcher_width.to_string()),
                ("distance", distance.into()),
                ("metric_layers", widths(metric)),
                ("matcher_layers", widths(matcher)),
                ("head_layers", widths(&head[..head.len().saturating_sub(1)])),
                ("unit_length", unit_length.to_string()),
                ("optimiser", "adam".into()),
                ("alpha", "1".into()),
                ("corruption", pick("0.3", "0")),
                ("pretrain", pick("false", "true")),
            ]);
            defaults.extend(has("preset", "paper").then(|| ("negatives", "4".into())));
        }
        (Encoder::Sum(_, None, ..), Scorer::Dot(_)) => {
            let is_cross_entropy =
                !(has("objective", "pairwise") || has("loss", "square") || has("loss", "hinge"));
            defaults.extend([
                ("hidden", pick("64", "50")),
                ("hidden_activation", pick("tanh", "sigmoid")),
                ("output_activation", if is_cross_entropy { "sigmoid" } else { "identity" }.into()),
                ("objective", "pointwise".into()),
                ("loss", "logistic".into()),
                ("tied", pick("true", "false")),
                ("unit_length", pick("true", "false")),
                ("noise", "mask".into()),
                ("corruption", if has("noise", "gaussian") { "0.05" } else { "0.3" }.into()),
                ("optimiser", pick("adam", "adagrad")),
                ("links", "0".into()),
                ("link_gain", "12".into()),
            ]);
            defaults.extend(
                (has("preset", "paper") || has("objective", "pairwise"))
                    .then(|| ("negatives", "5".into())),
            );
        }
        (autorec, _) => {
            if let Encoder::Sum(_, _, _, bias, ..) = autorec {
                defaults.push(("hidden", bias.len().to_string()));
            }
            defaults.extend([
                ("depth", "1".into()),
                ("hidden_activation", "sigmoid".into()),
                ("output_activation", "identity".into()),
                ("corruption", pick("0.25", "0")),
                ("optimiser", pick("adam", "rprop")),
            ]);
        }
    }
    let mut settings = ModelSettings::from(kind);
    let defaults = defaults.into_iter().map(|(name, text)| (Setting::named(name), text));
    for (setting, text) in defaults.filter(|own| kind.takes(own.0)).chain(given) {
        settings.set(setting, &text)?;
    }
    Ok(settings)
}
