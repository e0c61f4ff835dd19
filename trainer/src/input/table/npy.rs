//! A NumPy matrix, as a frame with one column of lists.

use std::fs::File;
use std::io::{self, BufReader};
use std::rc::Rc;
use std::sync::Arc;

use arrow_array::{ArrayRef, FixedSizeListArray, Float32Array, RecordBatch, RecordBatchIterator};
use arrow_schema::{DataType, Field};
use ndarray::{Array2, ShapeBuilder};
use npyz::{NpyFile, Order};

use super::open::guarded;
use super::{Origin, Table, arrow};
use crate::message::Result;

pub fn open(origin: Rc<Origin>, file: File) -> Result<Table<'static>> {
    let rows = guarded(&origin, || -> Result<_, Box<dyn std::error::Error>> {
        let size = file.metadata()?.len();
        let file = NpyFile::new(BufReader::new(file))?;
        let &[rows, length] = file.shape() else {
            return Err(
                format!("its shape is {:?}; expected a row for each item", file.shape()).into()
            );
        };
        if rows.max(1).saturating_mul(length) > size || length == 0 {
            return Err("it is empty or cut short".into());
        }
        let shape = (rows as usize, length as usize).set_f(file.order() == Order::Fortran);
        let numbers: io::Result<Vec<f32>> = match file.dtype().num_bytes() {
            Some(2) => file.data::<half::f16>()?.map(|number| Ok(number?.to_f32())).collect(),
            Some(8) => file.data::<f64>()?.map(|number| Ok(number? as f32)).collect(),
            _ => file.into_vec(),
        };
        let numbers = Float32Array::from_iter_values(Array2::from_shape_vec(shape, numbers?)?);
        let member = Arc::new(Field::new_list_field(DataType::Float32, false));
        let lists =
            FixedSizeListArray::try_new(member, length.try_into()?, Arc::new(numbers), None)?;
        Ok(RecordBatch::try_from_iter([("vector", Arc::new(lists) as ArrayRef)])?)
    })?;
    arrow::open(origin, RecordBatchIterator::new([Ok(rows.clone())], rows.schema()))
}
