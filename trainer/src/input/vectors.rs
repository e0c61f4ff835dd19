//! Embeddings that the user made elsewhere.

use ndarray::Array2;

use super::source::{Content, Source};
use crate::data::Catalogue;
use crate::message::{Result, ensure, error};

impl Catalogue {
    /// Gives the items the vectors of a `.npy` in the catalogue's order.
    pub fn read_vectors<'a>(&mut self, source: impl Into<Source<'a>>) -> Result<()> {
        let Source { name, content, .. } = source.into();
        let Content::Path(path) = content else {
            return Err(error!(Input, "{name}: expected a .npy"));
        };
        let file = npyz::NpyFile::new(std::io::BufReader::new(std::fs::File::open(path)?))?;
        let (shape, items) = (file.shape().to_vec(), self.descriptions.len());
        ensure!(
            shape.len() == 2 && shape[0] == items as u64,
            Input,
            "{name}: expected {items} rows"
        );
        self.vectors = Array2::from_shape_vec((items, shape[1] as usize), file.into_vec()?).ok();
        Ok(())
    }
}
