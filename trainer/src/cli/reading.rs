//! The flags that say how to read logs and catalogues.

pub use crate::input::{CatalogueOptions as CatalogueFlags, ReadOptions as ReadFlags};

impl ReadFlags {
    pub(super) fn options(&self) -> Self {
        self.clone()
    }
}

impl CatalogueFlags {
    pub(super) fn options(&self) -> Self {
        self.clone()
    }
}
