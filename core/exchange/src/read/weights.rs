//! Stored tensors, read exactly.

use std::collections::HashMap;

use anyhow::{Context, Result, anyhow, bail, ensure};
use opacert_model::Rational;

use super::folder::Folder;
use super::form::Form;
use super::tensor::{Kind, Tensor, size};
use crate::proto::{self, BOOL, DOUBLE, FLOAT, INT32, INT64};

pub(super) fn read(stored: &proto::Tensor, folder: &Folder) -> Result<Tensor> {
    let shape: Vec<usize> =
        stored.dims.iter().map(|length| (*length).try_into().unwrap_or(usize::MAX)).collect();
    let count = size(&shape)?;
    let raw =
        if stored.data_location == 1 { &side_file(stored, folder)? } else { &stored.raw_data };
    let entries = match stored.data_type {
        FLOAT => floats(listed(&stored.float_data, raw, f32::from_le_bytes, count)?)?,
        DOUBLE => floats(listed(&stored.double_data, raw, f64::from_le_bytes, count)?)?,
        INT32 => integers(listed(&stored.int32_data, raw, i32::from_le_bytes, count)?),
        INT64 => integers(listed(&stored.int64_data, raw, i64::from_le_bytes, count)?),
        BOOL => integers(
            listed(&stored.int32_data, raw, |[byte]| byte.into(), count)?.map(|it| it != 0),
        ),
        _ => bail!(
            "only float32, float64, int32, int64 and bool are read; export the model as float32"
        ),
    };
    let kind = match stored.data_type {
        INT32 | INT64 => Kind::Integer,
        BOOL => Kind::Truth,
        _ => Kind::Float,
    };
    Ok(Tensor { shape, entries, kind })
}

fn floats(values: impl Iterator<Item: Into<f64>>) -> Result<Vec<Form>> {
    values.map(|value| Form::of_float(value.into())).collect()
}

fn integers(values: impl Iterator<Item: Into<i64>>) -> Vec<Form> {
    values.map(|value| Rational::from(value.into()).into()).collect()
}

/// Values are stored either in a list of their type, or as bytes.
fn listed<T: Copy, const WIDTH: usize>(
    typed: &[T],
    raw: &[u8],
    from_bytes: fn([u8; WIDTH]) -> T,
    count: usize,
) -> Result<impl Iterator<Item = T>> {
    let is_whole = [(count, 0), (0, count * WIDTH)].contains(&(typed.len(), raw.len()));
    ensure!(is_whole, "the data is not the {count} values that the shape calls for");
    Ok(typed.iter().copied().chain(raw.as_chunks().0.iter().copied().map(from_bytes)))
}

fn side_file(stored: &proto::Tensor, folder: &Folder) -> Result<Vec<u8>> {
    let settings: HashMap<&str, &str> =
        stored.external_data.iter().map(|each| (each.key.as_str(), each.value.as_str())).collect();
    let are_distinct = settings.len() == stored.external_data.len();
    ensure!(are_distinct, "their place in the side file is given twice");
    let setting = |key| settings.get(key).copied();
    let number = |key| {
        let number = setting(key).map(str::parse::<u64>).transpose();
        number.map_err(|_| anyhow!("their {key} in the side file is not a number"))
    };
    let name = setting("location").unwrap_or_default();
    folder.read(name, number("offset")?.unwrap_or(0), number("length")?).with_context(|| {
        format!(
            "cannot read the side file `{}`, which must be beside the model",
            name.escape_debug()
        )
    })
}

/// The value of a `Constant` operator.
pub(super) fn constant(node: &proto::Node, folder: &Folder) -> Result<Tensor> {
    let [attribute] = &node.attribute[..] else { bail!("it needs one value") };
    let proto::Attribute { name, tensor, float, integer, floats: reals, integers: wholes, .. } =
        attribute;
    let (shape, entries) = match (name.as_str(), tensor) {
        ("value", Some(stored)) => return read(stored, folder),
        ("value_float", _) => (vec![], floats([*float].into_iter())?),
        ("value_floats", _) => (vec![size(&[reals.len()])?], floats(reals.iter().copied())?),
        ("value_int", _) => (vec![], integers([*integer].into_iter())),
        ("value_ints", _) => (vec![size(&[wholes.len()])?], integers(wholes.iter().copied())),
        _ => bail!("its value is not made of numbers"),
    };
    let kind = if name.starts_with("value_int") { Kind::Integer } else { Kind::Float };
    Ok(Tensor { shape, entries, kind })
}
