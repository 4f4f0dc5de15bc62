//! The parameters of `[model]` as its plugin gets them. Those that it calls numbers or matrices are
//! computed here, where the constants and each character's place are known.

use std::collections::HashMap;

use crate::error::Result;
use crate::matrix::{self, Matrix, Number, Reader};
use crate::tree::toml::{as_key, in_quotes, lines};
use crate::tree::{self, Entry, Item, Table, Value};

/// A parameter that the user may write with the problem's constants.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Quantity {
    pub name: String,
    pub shape: Shape,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A number that the plugin takes only as a decimal.
    Decimal,
    Number,
    /// The text of the file that it names.
    File,
    /// With what its rows and its columns stand for. Matrices that share such a word share that
    /// size, which is also the length of any list of that name.
    Matrix([String; 2]),
}

/// What the plugin of a problem that needs no other file is given, as `key = value` lines of TOML.
pub fn model_parameters(text: &str, quantities: &[Quantity]) -> Result<String> {
    let mut no_file =
        |_: &str, item: &Item| Err(item.place.error("no other file can be read here"));
    computed(text, tree::toml::parse(text)?.table()?, quantities, 0, &mut no_file)
}

/// For the model at this level of accuracy. `read_file` gives the text of the file that a parameter names.
pub(super) fn computed(
    source: &str,
    root: Table,
    quantities: &[Quantity],
    level: usize,
    read_file: &mut dyn FnMut(&str, &Item) -> Result<String>,
) -> Result<String> {
    let model = root.section("model")?;
    let is_typed_out = |item: &Item| matches!(item.value, Value::Number(_));
    let given = quantities.iter().filter_map(|it| Some((it, model.get(&it.name)?)));
    let given: Vec<_> = given
        .filter(|(it, item)| {
            matches!(it.shape, Shape::Matrix(_) | Shape::File) || !is_typed_out(item)
        })
        .collect();
    let is_passed_on =
        |entry: &&Entry| entry.key != "plugin" && given.iter().all(|it| it.0.name != entry.key);
    let mut text = lines(model.entries.iter().filter(is_passed_on));
    let (mut reader, mut sizes) = (Reader::new(source, root, model)?, Sizes::listed_in(model));
    for (Quantity { name, shape }, item) in given {
        let value = match shape {
            Shape::Matrix(sides) => {
                let fits = |height, width| sizes.orientation(sides, height, width).is_some();
                let matrix = match item.text("").is_ok_and(matrix::is_file_name) {
                    true => reader.sheet(name, item, &read_file(name, item)?, &fits)?,
                    false => reader.matrix(name, item, &fits)?,
                };
                sizes.learn(sides, &matrix);
                rows(&reader.values(item, &matrix.entries, level)?, matrix.width)
            }
            Shape::File => in_quotes(&read_file(name, item)?),
            Shape::Number | Shape::Decimal => {
                let value = reader.number(name, item)?;
                let number = reader.values(item, &[value], level)?.remove(0);
                if *shape == Shape::Number {
                    written(&number)
                } else {
                    decimal(&number, name, item)?
                }
            }
        };
        text += &format!("{} = {value}\n", as_key(name));
    }
    Ok(text)
}

/// How many states, inputs and so on there are, as far as that is known.
struct Sizes<'a>(HashMap<&'a str, usize>);

impl<'a> Sizes<'a> {
    fn listed_in(model: Table<'a>) -> Self {
        Self(
            model
                .entries
                .iter()
                .filter_map(|it| Some((it.key.as_str(), it.item.list("").ok()?.len())))
                .collect(),
        )
    }

    /// The rows and the columns, if there is room for them. A vector may lie either way.
    fn orientation(&self, sides: &[String; 2], height: usize, width: usize) -> Option<[usize; 2]> {
        let fits = |sizes: &[usize; 2]| {
            (sides[0] != sides[1] || sizes[0] == sizes[1])
                && sides
                    .iter()
                    .zip(sizes)
                    .all(|(side, size)| self.0.get(side.as_str()).is_none_or(|it| it == size))
        };
        let turned = (height == 1 || width == 1).then_some([width, height]);
        [[height, width]].into_iter().chain(turned).find(fits)
    }

    fn learn(&mut self, sides: &'a [String; 2], matrix: &Matrix) {
        let sizes = self.orientation(sides, matrix.height, matrix.width);
        self.0.extend(sides.iter().map(String::as_str).zip(sizes.into_iter().flatten()));
    }
}

fn rows(numbers: &[Number], width: usize) -> String {
    let row =
        |row: &[Number]| format!("[{}]", row.iter().map(written).collect::<Vec<_>>().join(","));
    format!("[{}]", numbers.chunks(width.max(1)).map(row).collect::<Vec<_>>().join(","))
}

fn written(number: &Number) -> String {
    match number {
        Number::Exact(value) => value.to_decimal().unwrap_or_else(|| format!("\"{value}\"")),
        Number::Formula { text, near } => {
            let near = near
                .iter()
                .map(|it| format!(", near = \"{}/{}\"", it.numerator(), it.denominator()));
            format!("{{ formula = {}{} }}", in_quotes(text), near.collect::<String>())
        }
    }
}

fn decimal(number: &Number, name: &str, item: &Item) -> Result<String> {
    let decimal = if let Number::Exact(value) = number { value.to_decimal() } else { None };
    decimal.ok_or_else(|| {
        let error = item.place.error(format!(
            "this plugin takes only a decimal for `{name}`, and this value has none"
        ));
        error.with_help("write the decimal that you mean")
    })
}
