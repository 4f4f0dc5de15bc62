//! Stored tensors, read exactly.

use std::collections::HashMap;

use opacert_model::Rational;

use super::circuit::Form;
use super::folder::Folder;
use super::tensor::{Tensor, size};
use crate::proto::{self, DOUBLE, FLOAT, INT32, INT64};
use crate::{Error, Result, refuse};

pub(super) fn read(stored: &proto::Tensor, folder: &Folder) -> Result<Tensor> {
    tensor(stored, folder)
        .map_err(|why| Error(format!("the weights `{}`: {why}", stored.name.escape_debug())))
}

fn tensor(stored: &proto::Tensor, folder: &Folder) -> Result<Tensor> {
    let shape: Vec<usize> =
        stored.dims.iter().map(|length| (*length).try_into().unwrap_or(usize::MAX)).collect();
    let count = size(&shape)?;
    let raw =
        if stored.data_location == 1 { &side_file(stored, folder)? } else { &stored.raw_data };
    let values: Option<Vec<Rational>> = match stored.data_type {
        FLOAT => listed(&stored.float_data, raw, f32::from_le_bytes, count)?
            .map(|x| Rational::from_f64(x.into()))
            .collect(),
        DOUBLE => listed(&stored.double_data, raw, f64::from_le_bytes, count)?
            .map(Rational::from_f64)
            .collect(),
        INT32 => listed(&stored.int32_data, raw, i32::from_le_bytes, count)?
            .map(|n| Some(i64::from(n).into()))
            .collect(),
        INT64 => listed(&stored.int64_data, raw, i64::from_le_bytes, count)?
            .map(|n| Some(n.into()))
            .collect(),
        _ => {
            return refuse(
                "only float32, float64, int32 and int64 are read; export the model as float32",
            );
        }
    };
    let Some(values) = values else { return refuse("a value is NaN or infinite") };
    let entries = values.into_iter().map(Form::from).collect();
    Ok(Tensor { shape, entries, is_integer: matches!(stored.data_type, INT32 | INT64) })
}

/// Values are stored either in a list of their type, or as bytes.
fn listed<T: Copy, const WIDTH: usize>(
    typed: &[T],
    raw: &[u8],
    from_bytes: fn([u8; WIDTH]) -> T,
    count: usize,
) -> Result<impl Iterator<Item = T>> {
    if ![(count, 0), (0, count * WIDTH)].contains(&(typed.len(), raw.len())) {
        return refuse(format!("the data is not the {count} values that the shape calls for"));
    }
    Ok(typed.iter().copied().chain(raw.as_chunks().0.iter().copied().map(from_bytes)))
}

fn side_file(stored: &proto::Tensor, folder: &Folder) -> Result<Vec<u8>> {
    let settings: HashMap<&str, &str> =
        stored.external_data.iter().map(|each| (each.key.as_str(), each.value.as_str())).collect();
    if settings.len() < stored.external_data.len() {
        return refuse("their place in the side file is given twice");
    }
    let setting = |key| settings.get(key).copied();
    let number = |key| {
        let number = setting(key).map(str::parse::<u64>).transpose();
        number.map_err(|_| Error(format!("their {key} in the side file is not a number")))
    };
    let name = setting("location").unwrap_or_default();
    folder.read(name, number("offset")?.unwrap_or(0), number("length")?).map_err(|why| {
        Error(format!(
            "cannot read the side file `{}`, which must be beside the model: {why}",
            name.escape_debug()
        ))
    })
}

/// The value of a `Constant` operator.
pub(super) fn constant(node: &proto::Node, folder: &Folder) -> Result<Tensor> {
    let [attribute] = &node.attribute[..] else { return refuse("it needs one value") };
    let floats = |dims, float_data| proto::Tensor {
        dims,
        float_data,
        data_type: FLOAT,
        ..Default::default()
    };
    let integers = |dims, int64_data| proto::Tensor {
        dims,
        int64_data,
        data_type: INT64,
        ..Default::default()
    };
    let stored = match (attribute.name.as_str(), &attribute.tensor) {
        ("value", Some(stored)) => stored.clone(),
        ("value_float", _) => floats(vec![], vec![attribute.float]),
        ("value_floats", _) => {
            floats(vec![attribute.floats.len() as i64], attribute.floats.clone())
        }
        ("value_int", _) => integers(vec![], vec![attribute.integer]),
        ("value_ints", _) => {
            integers(vec![attribute.integers.len() as i64], attribute.integers.clone())
        }
        _ => return refuse("its value is not made of numbers"),
    };
    tensor(&stored, folder)
}
