//! A stack of dense layers, run over many pairs at once.

use ndarray::{Array2, ArrayRef2};
use rand::RngExt;

use super::kernels::add_thin_product;
use crate::learn::Parameter;
use crate::network::{Activation, Dense};
use crate::numeric::{Random, flat, flat_mut};

/// y = activation(weights x + bias)
pub(super) struct Layer {
    /// `[outputs, inputs]`
    pub weights: Parameter,
    /// `[1, outputs]`
    pub bias: Parameter,
    activation: Activation,
}

pub(super) struct Tower {
    pub layers: Vec<Layer>,
    inputs: usize,
}

/// A gradient for each of [`Tower::parameters`], which one thread adds to.
pub(super) type Gradients = Vec<Array2<f32>>;

impl Tower {
    /// ReLU layers of these widths, whose units start as random averages of their inputs. Those
    /// are never negative, so no unit starts dead and the whole tower starts as a distance.
    pub fn new(
        names: [&'static str; 2],
        inputs: usize,
        widths: &[usize],
        random: &mut Random,
    ) -> Self {
        let mut tower = Self { layers: Vec::new(), inputs };
        for &width in widths {
            tower.push(names, width, Activation::Relu, random);
        }
        tower
    }

    /// Adds the layer that gives the score, which starts by falling as the distance grows.
    pub fn scoring(mut self, random: &mut Random) -> Self {
        self.push(["output weights", "output bias"], 1, Activation::Identity, random);
        self.layers.last_mut().expect("just pushed").weights.values *= -1.0;
        self
    }

    /// If `wanted`, draws the weights again with both signs, at the size usual for ReLU.
    pub fn signed(mut self, wanted: bool, random: &mut Random) -> Self {
        for layer in self.layers.iter_mut().filter(|_| wanted) {
            let bound = (6.0 / layer.weights.values.ncols() as f32).sqrt();
            layer.weights.values.mapv_inplace(|_| random.random_range(-bound..bound));
        }
        self
    }

    /// Sets the share of the learning rate at which it learns. The score's bias has far to go and
    /// changes no order, so it keeps the whole rate.
    pub fn at_rate(mut self, rate: f32) -> Self {
        for layer in &mut self.layers {
            layer.weights.rate = rate;
            layer.bias.rate = if layer.activation == Activation::Relu { rate } else { 1.0 };
        }
        self
    }

    fn push(
        &mut self,
        names: [&'static str; 2],
        width: usize,
        activation: Activation,
        random: &mut Random,
    ) {
        let inputs = self.outputs();
        // Capped, or wide layers would multiply the first scores out of all proportion.
        let gain = (inputs as f32).sqrt().min(if self.layers.is_empty() { 8.0 } else { 3.0 });
        let weight = || random.random_range(0.0..2.0) * gain / inputs as f32;
        let weights =
            Parameter::new(names[0], Array2::from_shape_simple_fn((width, inputs), weight));
        let bias = Parameter::zeros(names[1], (1, width));
        self.layers.push(Layer { weights, bias, activation });
    }

    /// Makes a scoring tower compute s = weights · x + bias. Its units take turns to hold relu(s)
    /// and relu(−s), each at its own size so that they can part ways.
    pub fn imitate(&mut self, weights: &ArrayRef2<f32>, bias: f32) {
        let (mut weights, mut bias) = (weights.to_owned(), bias);
        for layer in &mut self.layers {
            let units = layer.bias.values.len();
            if units == 1 {
                // A lone ReLU could not hold both signs, so s is lifted clear of its kink.
                let lift = if layer.activation == Activation::Relu { 16.0 } else { 0.0 };
                layer.weights.values.assign(&weights);
                layer.bias.values.fill(bias + lift);
                (weights, bias) = (Array2::ones((1, 1)), -lift);
                continue;
            }
            let mut readout = Array2::zeros((1, units));
            for (unit, mut row) in layer.weights.values.rows_mut().into_iter().enumerate() {
                let (sign, alike) = [(1.0, units.div_ceil(2)), (-1.0, units / 2)][unit % 2];
                let size = sign * (0.5 + unit as f32 / units as f32);
                row.assign(&(&weights.row(0) * size));
                layer.bias.values[[0, unit]] = bias * size;
                readout[[0, unit]] = 1.0 / (size * alike as f32);
            }
            (weights, bias) = (readout, 0.0);
        }
    }

    pub fn outputs(&self) -> usize {
        self.layers.last().map_or(self.inputs, |layer| layer.bias.values.len())
    }

    pub fn parameters(&mut self) -> impl Iterator<Item = &mut Parameter> {
        self.layers.iter_mut().flat_map(|layer| [&mut layer.weights, &mut layer.bias])
    }

    pub fn zero_gradients(&self) -> Gradients {
        let all = self.layers.iter().flat_map(|layer| [&layer.weights, &layer.bias]);
        all.map(|parameter| Array2::zeros(parameter.values.dim())).collect()
    }

    pub fn add_gradients(&mut self, gradients: &Gradients) {
        self.parameters().zip(gradients).for_each(|(parameter, own)| parameter.gradient += own);
    }

    /// The input and then each layer's output, all `[pairs, _]`.
    pub fn forward(&self, input: Array2<f32>) -> Vec<Array2<f32>> {
        let pairs = input.nrows();
        let mut values = vec![input];
        for (index, layer) in self.layers.iter().enumerate() {
            let bias = flat(&layer.bias.values);
            let mut output = Array2::from_shape_vec((pairs, bias.len()), bias.repeat(pairs))
                .expect("whole rows");
            add_thin_product(&mut output, &values[index], &transposed(&layer.weights.values));
            if layer.activation == Activation::Relu {
                flat_mut(&mut output).iter_mut().for_each(|y| *y = y.max(0.0));
            }
            values.push(output);
        }
        values
    }

    /// ∂loss/∂output → ∂loss/∂input, given what [`Self::forward`] returned.
    pub fn backward(
        &self,
        values: &[Array2<f32>],
        mut back: Array2<f32>,
        gradients: &mut Gradients,
    ) -> Array2<f32> {
        for (index, layer) in self.layers.iter().enumerate().rev() {
            if layer.activation == Activation::Relu {
                let outputs = flat_mut(&mut back).iter_mut().zip(flat(&values[index + 1]));
                outputs.for_each(|(back, &y)| *back = if y > 0.0 { *back } else { 0.0 });
            }
            let by_unit = transposed(&back);
            add_thin_product(&mut gradients[2 * index], &by_unit, &values[index]);
            for (bias, unit) in gradients[2 * index + 1].iter_mut().zip(by_unit.rows()) {
                *bias += unit.sum();
            }
            let mut by_input = Array2::zeros(values[index].dim());
            add_thin_product(&mut by_input, &back, &layer.weights.values);
            back = by_input;
        }
        back
    }

    /// Takes the weights of layers that have this tower's shape.
    pub fn assign(&mut self, layers: &[Dense]) {
        for (own, layer) in self.layers.iter_mut().zip(layers) {
            own.weights.values.assign(&layer.weights);
            own.bias.values.assign(&layer.bias);
        }
    }

    pub fn exported(&self) -> Vec<Dense> {
        let dense = |layer: &Layer| Dense {
            weights: layer.weights.values.clone(),
            bias: layer.bias.values.row(0).to_owned(),
            activation: layer.activation,
        };
        self.layers.iter().map(dense).collect()
    }
}

/// Stored by rows again.
fn transposed(matrix: &ArrayRef2<f32>) -> Array2<f32> {
    let (rows, columns) = matrix.dim();
    let mut numbers = Vec::with_capacity(rows * columns);
    for column in 0..columns {
        numbers.extend(flat(matrix).chunks_exact(columns).map(|row| row[column]));
    }
    Array2::from_shape_vec((columns, rows), numbers).expect("as many numbers")
}
