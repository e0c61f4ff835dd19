//! A network as named tensors, which is how a checkpoint holds it. The names are in
//! `train/checkpoint/format.md`.

use std::collections::BTreeMap;

use ndarray::{Array, Array1, Array2, ArrayD, ArrayRef, Dimension, arr0, arr1, arr2};
use pocketrec_formats::buckets::BUCKETS;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{
    Dense, Encoder, FadingSum, GatedBlock, Input, Link, Network, Output, Repeats, Scorer, Sequence,
};
use crate::message::{Error, Result, ensure, error};
use crate::numeric::Basis;

/// One array of numbers.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Tensor {
    Floats(ArrayD<f32>),
    Integers(Vec<u32>),
    Bytes(Vec<u8>),
}

/// Arrays by name, and the few choices that say how they are used.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Tensors {
    pub arrays: BTreeMap<String, Tensor>,
    pub attributes: BTreeMap<String, serde_json::Value>,
}

fn malformed(name: &str) -> Error {
    error!(Format, "its {name} is missing or malformed")
}

impl Tensors {
    pub fn put<D: Dimension>(&mut self, name: impl ToString, array: &ArrayRef<f32, D>) {
        self.arrays.insert(name.to_string(), Tensor::Floats(array.to_owned().into_dyn()));
    }

    pub fn put_integers(&mut self, name: impl ToString, integers: impl IntoIterator<Item = u32>) {
        self.arrays.insert(name.to_string(), Tensor::Integers(integers.into_iter().collect()));
    }

    fn put_attribute(&mut self, name: impl ToString, value: impl Serialize) {
        self.attributes.insert(name.to_string(), serde_json::json!(value));
    }

    fn put_layer(&mut self, name: &str, layer: &Dense) {
        self.put(format!("{name}.weights"), &layer.weights);
        self.put(format!("{name}.bias"), &layer.bias);
        self.put_attribute(format!("{name}.activation"), layer.activation);
    }

    fn put_layers(&mut self, name: &str, layers: &[Dense]) {
        layers
            .iter()
            .zip(0..)
            .for_each(|(layer, at)| self.put_layer(&format!("{name}.{at}"), layer));
    }

    /// An array whose first lengths are `shape`.
    pub fn get<D: Dimension>(&self, name: &str, shape: &[usize]) -> Result<Array<f32, D>> {
        match self.arrays.get(name) {
            Some(Tensor::Floats(array)) if array.shape().starts_with(shape) => {
                array.clone().into_dimensionality().map_err(|_| malformed(name))
            }
            _ => Err(malformed(name)),
        }
    }

    pub fn optional<D: Dimension>(
        &self,
        name: &str,
        shape: &[usize],
    ) -> Result<Option<Array<f32, D>>> {
        self.arrays.contains_key(name).then(|| self.get(name, shape)).transpose()
    }

    fn number(&self, name: &str) -> Result<f32> {
        self.get(name, &[]).map(Array::into_scalar)
    }

    pub fn integers(&self, name: &str) -> Result<&[u32]> {
        match self.arrays.get(name) {
            Some(Tensor::Integers(integers)) => Ok(integers),
            _ => Err(malformed(name)),
        }
    }

    fn attribute<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        self.attributes
            .get(name)
            .and_then(|value| T::deserialize(value).ok())
            .ok_or_else(|| malformed(name))
    }

    fn layer(&self, name: &str, inputs: usize) -> Result<Dense> {
        let bias: Array1<f32> = self.get(&format!("{name}.bias"), &[])?;
        let weights = self.get(&format!("{name}.weights"), &[bias.len(), inputs])?;
        Ok(Dense { weights, bias, activation: self.attribute(&format!("{name}.activation"))? })
    }

    /// A chain of layers, and the length of its output.
    fn layers(&self, name: &str, mut inputs: usize) -> Result<(Vec<Dense>, usize)> {
        let mut layers = Vec::new();
        while self.arrays.contains_key(&format!("{name}.{}.bias", layers.len())) {
            let layer = self.layer(&format!("{name}.{}", layers.len()), inputs)?;
            inputs = layer.bias.len();
            layers.push(layer);
        }
        Ok((layers, inputs))
    }
}

impl Network {
    pub(crate) fn to_tensors(&self) -> Tensors {
        let mut all = Tensors::default();
        all.put("items.rows", &self.item_rows);
        all.put("items.bias", &self.item_bias);
        self.user_rows.iter().for_each(|rows| all.put("users.rows", rows));
        if let Some(Basis { matrix, inverse }) = &self.basis {
            all.put("basis.matrix", matrix);
            all.put("basis.inverse", inverse);
        }
        all.put("output.gain", &arr0(self.output.gain));
        all.put("output.offset", &arr0(self.output.offset));
        all.put_attribute("output.activation", self.output.activation);
        all.put_attribute("output.is_rating", self.output.is_rating);
        self.encoder.put(&mut all);
        self.scorer.put(&mut all);
        all
    }

    /// Refuses tensors whose shapes do not fit together.
    pub(crate) fn from_tensors(all: &Tensors) -> Result<Self> {
        let item_rows: Array2<f32> = all.get("items.rows", &[])?;
        let (items, width) = item_rows.dim();
        ensure!(items > 0 && width > 0, Format, "it has no item rows");
        let encoder = Encoder::get(all, items, width)?;
        let user_width = if let Encoder::Sum { bias, .. } = &encoder { bias.len() } else { width };
        let user_rows: Option<Array2<f32>> = all.optional("users.rows", &[])?;
        if user_rows.as_ref().is_some_and(|rows| rows.ncols() != user_width) {
            return Err(malformed("users.rows"));
        }
        let basis = |matrix| {
            all.get("basis.inverse", &[width, width]).map(|inverse| Basis { matrix, inverse })
        };
        Ok(Self {
            item_bias: all.get("items.bias", &[items])?,
            scorer: Scorer::get(all, items, width)?,
            output: Output {
                activation: all.attribute("output.activation")?,
                gain: all.number("output.gain")?,
                offset: all.number("output.offset")?,
                is_rating: all.attribute("output.is_rating")?,
            },
            basis: all.optional("basis.matrix", &[width, width])?.map(basis).transpose()?,
            item_rows,
            encoder,
            user_rows,
        })
    }

    /// Whether a model that starts as this network can take over the other's weights.
    pub(crate) fn has_shape_of(&self, other: &Self) -> bool {
        let shapes = |network: &Self| {
            let Tensors { arrays, attributes } = network.to_tensors();
            let follows_log = |name: &str| {
                ["links.", "basis.", "users.", "repeats."]
                    .iter()
                    .any(|start| name.starts_with(start))
            };
            let shape = |(name, tensor): (String, Tensor)| match tensor {
                Tensor::Floats(array) if !follows_log(&name) => {
                    Some((name, array.shape().to_vec()))
                }
                _ => None,
            };
            let kinds = ["encoder", "scorer"].map(|name| attributes[name].clone());
            (kinds, arrays.into_iter().filter_map(shape).collect::<Vec<_>>())
        };
        shapes(self) == shapes(other)
    }
}

impl Encoder {
    fn put(&self, all: &mut Tensors) {
        match self {
            Self::Sum { rows, input, unit_length, bias, activation, layers } => {
                all.put_attribute("encoder", "sum");
                all.put_attribute("encoder.unit_length", unit_length);
                all.put_attribute("encoder.activation", activation);
                rows.iter().for_each(|rows| all.put("encoder.rows", rows));
                if let &Input::Ratings { gain, offset } = input {
                    all.put("encoder.input", &arr1(&[gain, offset]));
                }
                all.put("encoder.bias", bias);
                all.put_layers("encoder.layers", layers);
            }
            Self::Ridge { penalty } => {
                all.put_attribute("encoder", "ridge");
                all.put("encoder.penalty", penalty);
            }
            Self::Sequence(sequence) => {
                all.put_attribute("encoder", "sequence");
                sequence.put(all);
            }
        }
    }

    fn get(all: &Tensors, items: usize, width: usize) -> Result<Self> {
        match all.attribute::<String>("encoder")?.as_str() {
            "sum" => {
                let bias: Array1<f32> = all.get("encoder.bias", &[])?;
                let rows = all.optional("encoder.rows", &[items, bias.len()])?;
                let (layers, outputs) = all.layers("encoder.layers", bias.len())?;
                if outputs != width || (rows.is_none() && bias.len() != width) {
                    return Err(malformed("encoder.bias"));
                }
                let input: Option<Array1<f32>> = all.optional("encoder.input", &[2])?;
                Ok(Self::Sum {
                    rows,
                    input: input.map_or(Input::Likes, |both| Input::Ratings {
                        gain: both[0],
                        offset: both[1],
                    }),
                    unit_length: all.attribute("encoder.unit_length")?,
                    bias,
                    activation: all.attribute("encoder.activation")?,
                    layers,
                })
            }
            "ridge" => Ok(Self::Ridge { penalty: all.get("encoder.penalty", &[width])? }),
            "sequence" => Ok(Self::Sequence(Box::new(Sequence::get(all, items, width)?))),
            _ => Err(malformed("encoder")),
        }
    }
}

impl Sequence {
    fn put(&self, all: &mut Tensors) {
        all.put("encoder.strength", &arr1(&self.strength));
        all.put("encoder.decays", &Array1::from_iter(self.sums.iter().map(|sum| sum.decay)));
        let shape = (self.sums.len(), self.bias.len());
        all.put("encoder.gates", &Array2::from_shape_fn(shape, |(sum, k)| self.sums[sum].gate[k]));
        all.put("encoder.bias", &self.bias);
        if let Some(GatedBlock { switch, value, output }) = &self.block {
            all.put_layer("encoder.switch", switch);
            all.put_layer("encoder.value", value);
            all.put_layer("encoder.output", output);
        }
        self.length.iter().for_each(|&length| all.put("encoder.length", &arr0(length)));
        all.put("links.decay", &arr0(self.link_decay));
        all.put("links.faintest", &arr0(self.faintest_link));
        if let Some(Repeats { by_count_and_age, by_span, taste_share, habits }) = &self.repeats {
            all.put("repeats.by_count_and_age", &arr2(by_count_and_age));
            all.put("repeats.by_span", &arr1(by_span));
            all.put("repeats.taste_share", &arr0(*taste_share));
            habits.iter().for_each(|habits| all.put("repeats.habits", habits));
        }
    }

    fn get(all: &Tensors, items: usize, width: usize) -> Result<Self> {
        let by_bucket = |name| {
            all.get(name, &[BUCKETS]).map(|all: Array1<f32>| std::array::from_fn(|at| all[at]))
        };
        let decays: Array1<f32> = all.get("encoder.decays", &[])?;
        let gates: Array2<f32> = all.get("encoder.gates", &[decays.len(), width])?;
        let block = || {
            let [switch, value] =
                ["encoder.switch", "encoder.value"].map(|name| all.layer(name, gates.len()));
            let (switch, value) = (switch?, value?);
            let output = all.layer("encoder.output", switch.bias.len())?;
            let chains = value.bias.len() == switch.bias.len() && output.bias.len() == width;
            chains
                .then_some(GatedBlock { switch, value, output })
                .ok_or_else(|| malformed("gated block"))
        };
        let repeats = |table: Array2<f32>| {
            Ok::<_, Error>(Repeats {
                by_count_and_age: std::array::from_fn(|count| {
                    std::array::from_fn(|age| table[[count, age]])
                }),
                by_span: by_bucket("repeats.by_span")?,
                taste_share: all.number("repeats.taste_share")?,
                habits: all.optional("repeats.habits", &[items])?,
            })
        };
        let sums = decays.iter().zip(gates.rows());
        Ok(Self {
            strength: by_bucket("encoder.strength")?,
            sums: sums.map(|(&decay, gate)| FadingSum { decay, gate: gate.to_owned() }).collect(),
            bias: all.get("encoder.bias", &[width])?,
            block: all.arrays.contains_key("encoder.switch.bias").then(block).transpose()?,
            length: all.optional("encoder.length", &[])?.map(Array::into_scalar),
            link_decay: all.number("links.decay")?,
            faintest_link: all.optional("links.faintest", &[])?.map_or(0.0, Array::into_scalar),
            repeats: all
                .optional("repeats.by_count_and_age", &[BUCKETS; 2])?
                .map(repeats)
                .transpose()?,
        })
    }
}

impl Scorer {
    fn put(&self, all: &mut Tensors) {
        match self {
            Self::Dot { links } => {
                all.put_attribute("scorer", "dot");
                all.put_integers("links.sources", links.iter().map(|link| link.source));
                all.put_integers("links.targets", links.iter().map(|link| link.target));
                all.put("links.weights", &Array1::from_iter(links.iter().map(|link| link.weight)));
            }
            Self::Towers { metric_width, distance, metric, matcher, head } => {
                all.put_attribute("scorer", "towers");
                all.put_attribute("scorer.metric_width", metric_width);
                all.put_attribute("scorer.distance", distance);
                all.put_layers("scorer.metric", metric);
                all.put_layers("scorer.matcher", matcher);
                all.put_layers("scorer.head", head);
            }
        }
    }

    fn get(all: &Tensors, items: usize, width: usize) -> Result<Self> {
        match all.attribute::<String>("scorer")?.as_str() {
            "dot" => {
                let (sources, targets) =
                    (all.integers("links.sources")?, all.integers("links.targets")?);
                let weights: Array1<f32> = all.get("links.weights", &[sources.len()])?;
                let are_items = sources.iter().chain(targets).all(|&item| (item as usize) < items);
                ensure!(
                    are_items && sources.len() == targets.len(),
                    Format,
                    "its links are malformed"
                );
                let links = sources.iter().zip(targets).zip(weights);
                Ok(Self::Dot {
                    links: links
                        .map(|((&source, &target), weight)| Link { source, target, weight })
                        .collect(),
                })
            }
            "towers" => {
                let (metric_width, distance): (usize, _) =
                    (all.attribute("scorer.metric_width")?, all.attribute("scorer.distance")?);
                let matcher_width =
                    width.checked_sub(metric_width).ok_or_else(|| malformed("metric width"))?;
                let distances = if distance == super::Distance::Scalar {
                    metric_width.min(1)
                } else {
                    metric_width
                };
                let (metric, from_metric) = all.layers("scorer.metric", distances)?;
                let (matcher, from_matcher) = all.layers("scorer.matcher", matcher_width)?;
                let (head, outputs) = all.layers("scorer.head", from_metric + from_matcher)?;
                ensure!(!head.is_empty() && outputs == 1, Format, "its towers give no score");
                Ok(Self::Towers { metric_width, distance, metric, matcher, head })
            }
            _ => Err(malformed("scorer")),
        }
    }
}
