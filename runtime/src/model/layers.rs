//! Dense layers: y = activation(W x + b), with 8-bit W and a 16-bit x.

use pocketrec_formats::packed::{GROUP, LayerShape, Neuron};
use pocketrec_formats::{Bits, Encoder, Features, Layout, Scorer, Section, Span};

use crate::error::{Fault, MALFORMED};
use crate::kernels::activation::activate;
use crate::kernels::fixed::product;
use crate::kernels::vectors::neuron_output;
use crate::kernels::{Group, Kernel};
use crate::storage::Records;
use crate::{Model, SUPPORTED, Source, Work};

impl<S: Source> Model<S> {
    /// Runs `count` layers from `at`, which moves past them, over the first `len` of `values`.
    /// Returns the length of the result, which replaces them.
    pub(crate) fn run_layers(
        &mut self,
        at: &mut u32,
        count: u8,
        mut len: usize,
        values: &mut [i32],
        narrow: &mut [Group],
    ) -> Result<usize, Fault> {
        for _ in 0..count {
            (len, _) = self.run_layer(at, len, values, narrow)?;
        }
        Ok(len)
    }

    /// The same for the gated block: output(switch(x) ⊙ value(x)). The switch's ReLU turns most
    /// units off, and their values are never worked out.
    pub(crate) fn run_gated_block(
        &mut self,
        len: usize,
        values: &mut [i32],
        narrow: &mut [Group],
    ) -> Result<usize, Fault> {
        let mut at = self.layout.span(Section::Layers).start;
        let (units, input) = self.run_layer(&mut at, len, values, narrow)?;
        let layer = LayerShape::from_bytes(self.source.record(at)?);
        let x = narrow.get(..input.groups).ok_or(MALFORMED)?;
        let (neurons, weights) = parts(at, units);
        let (shift, row_bytes) = (i32::from(layer.shift) - input.dropped, x.len() * GROUP);
        let switches = values.iter_mut().take(units).enumerate();
        for (unit, switch) in switches.filter(|(_, switch)| **switch != 0) {
            let row = weights.wrapping_add((unit * row_bytes) as u32);
            let sum = self.dot(Bits::Eight, row, x, input.correction)?;
            let neuron = self.source.record(neurons.wrapping_add((unit * Neuron::BYTES) as u32))?;
            *switch = product(*switch, neuron_output(sum, neuron, shift));
        }
        at = at.wrapping_add(layer.layer_bytes());
        self.run_layers(&mut at, 1, units, values, narrow)
    }

    /// Runs one layer. Its input stays in `narrow`.
    #[inline(never)]
    fn run_layer(
        &mut self,
        at: &mut u32,
        len: usize,
        values: &mut [i32],
        narrow: &mut [Group],
    ) -> Result<(usize, NarrowInput), Fault> {
        let layer = LayerShape::from_bytes(self.source.record(*at)?);
        // A file that was only reopened may ask for more than there is, which would be stale.
        let input =
            values.get(..layer.inputs.into()).filter(|x| x.len() <= len).ok_or(MALFORMED)?;
        let x = narrow.get_mut(..layer.groups()).filter(|x| !x.is_empty()).ok_or(MALFORMED)?;

        // 128 × 2^bits × inputs must fit an i32.
        let bits = (layer.inputs.leading_zeros() + 8).min(15);
        let (kernel, (groups, rest)) = (self.kernel, input.as_chunks());
        let mut last = [[0; GROUP]];
        last.as_flattened_mut().iter_mut().zip(rest).for_each(|(to, from)| *to = *from);
        let last = last.get(..rest.len().min(1)).unwrap_or_default();
        let dropped = kernel.bits_needed(groups).max(kernel.bits_needed(last)).saturating_sub(bits);
        let mut total = kernel.narrow(groups, dropped, x);
        total += kernel.narrow(last, dropped, x.get_mut(groups.len()..).unwrap_or_default());
        let (dropped, correction) = (dropped as i32, total.wrapping_mul(-Bits::Eight.zero()));

        let y = values.get_mut(..layer.outputs.into()).ok_or(MALFORMED)?;
        let (neurons, weights) = parts(*at, y.len());
        self.source.count(Work::Number, x.len() * GROUP + y.len());
        self.dots(Bits::Eight, weights, x, correction, y)?;
        let shift = i32::from(layer.shift) - dropped;
        self.source.zip_runs(neurons, y, |y, neurons| kernel.scale_neurons(neurons, shift, y))?;
        let activation = layer.activation().ok_or(MALFORMED)?;
        kernel.vectorised(|| activate(activation, y));
        *at = at.wrapping_add(layer.layer_bytes());
        Ok((y.len(), NarrowInput { groups: x.len(), dropped, correction }))
    }
}

/// How a layer's input was cut down to 16 bits.
struct NarrowInput {
    groups: usize,
    /// The low bits that were dropped.
    dropped: i32,
    /// What the kernels' sums over it start from.
    correction: i32,
}

/// Where the neurons and the weights of the layer at a byte lie.
#[inline(always)]
fn parts(at: u32, outputs: usize) -> (u32, u32) {
    let neurons = at.wrapping_add(LayerShape::BYTES as u32);
    (neurons, neurons.wrapping_add((outputs * Neuron::BYTES) as u32))
}

/// A check of the layers, part of the way through their section.
struct LayerCheck<'a, S> {
    source: &'a mut S,
    /// What is left of the section.
    rest: Span,
    widest: usize,
    /// The first thing that was wrong. No more is read after it.
    outcome: Result<(), Fault>,
}

impl<S: Source> LayerCheck<'_, S> {
    /// Passes `count` layers whose input has `len` numbers, and returns their output's length.
    /// `kept` numbers at the start of the scratch belong to an earlier tower.
    fn walk(&mut self, count: u8, mut len: usize, kept: usize) -> usize {
        self.outcome = self.outcome.and_then(|()| {
            for _ in 0..count {
                if self.rest.len < LayerShape::BYTES as u32 || kept + len > self.widest {
                    return Err(MALFORMED);
                }
                let layer = LayerShape::from_bytes(self.source.record(self.rest.start)?);
                let (fed, bytes) = ((1..=len).contains(&layer.inputs.into()), layer.layer_bytes());
                len = layer.outputs.into();
                if !fed || len == 0 || layer.activation().is_none() || bytes > self.rest.len {
                    return Err(MALFORMED);
                }
                self.rest = Span { start: self.rest.start + bytes, len: self.rest.len - bytes };
            }
            if kept + len <= self.widest { Ok(()) } else { Err(MALFORMED) }
        });
        len
    }
}

/// Checks that the layers fill their section, that each is fed enough, and that all fit the scratch.
pub fn check_layers(source: &mut impl Source, layout: &Layout) -> Result<(), Fault> {
    let (shape, rest) = (layout.descriptor(), layout.span(Section::Layers));
    let (mut check, mut sound) =
        (LayerCheck { source, rest, widest: shape.widest(), outcome: Ok(()) }, true);
    if let Encoder::Sum(sum) = shape.encoder {
        check.walk(sum.layers, shape.encoder_width(), 0);
    }
    if let (true, Encoder::Sequence { sums, gated: true }) =
        (SUPPORTED.contains(Features::SEQUENCE), shape.encoder)
    {
        let inputs = usize::from(sums) * shape.width();
        let units = check.walk(1, inputs, 0);
        sound = check.walk(1, inputs, 0) == units;
        check.walk(1, units, 0);
    }
    if let (true, Scorer::Towers(towers)) = (SUPPORTED.contains(Features::TOWERS), shape.scorer) {
        let metric = check.walk(towers.metric_layers, towers.distance_width(), 0);
        let matcher = check.walk(towers.matcher_layers, towers.matcher_width.into(), metric);
        check.walk(towers.head_layers, metric + matcher, 0);
    }
    check.outcome?;
    if sound && check.rest.len == 0 { Ok(()) } else { Err(MALFORMED) }
}
