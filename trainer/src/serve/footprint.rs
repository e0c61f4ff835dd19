//! What a model costs a device.

use pocketrec_formats::index::{IndexShape, top_level};
use pocketrec_formats::packed::{GROUP, LayerShape, Link, ragged_index_bytes};
use pocketrec_formats::{Descriptor, Encoder, Features, Section};
use pocketrec_runtime::{Entry, Scored};
use serde::Serialize;

use crate::serve::Recommender;

/// A file's sizes and the most work that a query can take.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Footprint {
    /// The file's length.
    pub file_bytes: usize,
    /// The scratch that a query needs.
    pub scratch_bytes: usize,
    /// More stack than a query takes on a Cortex-M4, whatever features the runtime is built with.
    pub stack_bytes: usize,
    /// The scratch, the stack and a list of ten.
    pub ram_bytes: usize,
    /// The further RAM for each entry of a resolved history.
    pub history_entry_bytes: usize,
    /// The neighbour links in the file.
    pub links: usize,
    /// The runtime's Cargo features that the model needs.
    pub features: Vec<&'static str>,
    /// The multiply-adds of a query in which nothing can be skipped, less the history's.
    pub worst_case_multiply_adds: u64,
    /// The further multiply-adds for each history entry, links apart.
    pub multiply_adds_per_history_entry: u64,
    /// Each section that is not empty, with its length.
    #[serde(skip)]
    pub sections: Vec<(&'static str, usize)>,
    #[serde(skip)]
    shape: Descriptor,
}

fn ram_bytes(shape: &Descriptor, features: Features) -> usize {
    features.scratch_bytes(shape.widest()) + features.stack_bytes() + 10 * size_of::<Scored>()
}

impl Footprint {
    /// Adds the most that an index could take, to the sizes of a file that has none.
    pub(crate) fn add_widest_index(&mut self) {
        let shape = &mut self.shape;
        let index = IndexShape { groups: shape.groups.into(), ..IndexShape::default() };
        // With a line in the directory.
        self.file_bytes +=
            index.level_start(shape.blocks(), top_level(shape.blocks()) + 1) as usize + 8;
        shape.features = shape.features.with(Features::INDEX, true);
        self.scratch_bytes = shape.features.scratch_bytes(shape.widest());
        self.ram_bytes = ram_bytes(shape, shape.features);
    }

    /// The RAM once it has links too.
    pub(crate) fn ram_bytes_with_links(&self) -> usize {
        ram_bytes(&self.shape, self.shape.features.with(Features::LINKS, true))
    }

    /// Measures a file.
    pub fn of(file: &Recommender) -> Self {
        let model = file.model();
        let (layout, shape) = (model.layout(), model.layout().descriptor());
        let mut rest = file.section(Section::Layers);
        let mut layers = std::iter::from_fn(|| {
            let layer = LayerShape::from_bytes(rest.first_chunk()?);
            rest = &rest[layer.layer_bytes() as usize..];
            Some((layer.groups() * GROUP) as u64 * u64::from(layer.outputs))
        });
        let width = shape.width() as u64;
        let (encoding, per_entry) = match shape.encoder {
            Encoder::Sum(sum) => {
                (layers.by_ref().take(sum.layers.into()).sum(), shape.encoder_width() as u64)
            }
            Encoder::Sequence { sums, .. } => (layers.by_ref().sum(), u64::from(sums) * width),
            Encoder::Ridge { .. } => (width.pow(3) / 6 + width.pow(2), width * (width + 7) / 2),
        };
        let passes = if model.features().contains(Features::RIDGE) {
            shape.output.activation.ridge_passes().into()
        } else {
            1
        };
        let per_item = width + layers.sum::<u64>();
        let sections =
            Section::ALL.map(|section| (section.name(), layout.span(section).len as usize));
        Self {
            file_bytes: file.bytes().len(),
            scratch_bytes: model.scratch_bytes(),
            stack_bytes: shape.features.stack_bytes(),
            ram_bytes: ram_bytes(shape, shape.features),
            history_entry_bytes: size_of::<Entry>(),
            links: (layout.span(Section::Links).len
                - ragged_index_bytes(layout.elements(Section::Links))) as usize
                / Link::BYTES,
            features: model.features().names().collect(),
            worst_case_multiply_adds: passes * encoding + per_item * u64::from(shape.items),
            multiply_adds_per_history_entry: passes * per_entry,
            sections: sections.into_iter().filter(|&(_, len)| len > 0).collect(),
            shape: *shape,
        }
    }
}
