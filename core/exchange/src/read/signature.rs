//! The inputs and attributes that each operator has in each operator set. Anything else on a node
//! could change its meaning, and is refused.

use std::ops::RangeInclusive;

use anyhow::{Result, bail, ensure};

use crate::proto::{self, AttributeKind};

const ANY_NUMBER: RangeInclusive<usize> = 1..=usize::MAX;
const EPSILON: (&str, AttributeKind) = ("epsilon", AttributeKind::Float);
const MOMENTUM: (&str, AttributeKind) = ("momentum", AttributeKind::Float);

pub(super) struct Signature {
    inputs: RangeInclusive<usize>,
    attributes: &'static [(&'static str, AttributeKind)],
}

impl Signature {
    /// `None` if the operator is not supported.
    pub fn of(operator: &str, operator_set: i64) -> Option<Self> {
        use AttributeKind::{Float, Floats, Integer, Integers, Tensor, Text};
        let (inputs, attributes): (_, &[_]) = match (operator, operator_set) {
            ("Constant", _) => (
                0..=0,
                &[
                    ("value", Tensor),
                    ("value_float", Float),
                    ("value_floats", Floats),
                    ("value_int", Integer),
                    ("value_ints", Integers),
                ],
            ),
            ("Identity" | "Neg" | "Relu" | "Tanh" | "Sigmoid" | "Abs", _) | ("Shape", ..15) => {
                (1..=1, &[])
            }
            ("Shape", _) => (1..=1, &[("start", Integer), ("end", Integer)]),
            // `saturate` is about floats of 8 bits, which are refused.
            ("Cast", _) => (1..=1, &[("to", Integer), ("saturate", Integer)]),
            ("CastLike", _) => (2..=2, &[("saturate", Integer)]),
            ("Dropout", 6) => (1..=1, &[("ratio", Float), ("is_test", Integer)]),
            ("Dropout", ..12) => (1..=1, &[("ratio", Float)]),
            ("Dropout", _) => (1..=3, &[("seed", Integer)]),
            ("BatchNormalization", 6) => {
                (5..=5, &[EPSILON, MOMENTUM, ("spatial", Integer), ("is_test", Integer)])
            }
            ("BatchNormalization", ..9) => (5..=5, &[EPSILON, MOMENTUM, ("spatial", Integer)]),
            ("BatchNormalization", ..14) => (5..=5, &[EPSILON, MOMENTUM]),
            ("BatchNormalization", _) => (5..=5, &[EPSILON, MOMENTUM, ("training_mode", Integer)]),
            ("Conv", _) => (
                2..=3,
                &[
                    ("auto_pad", Text),
                    ("dilations", Integers),
                    ("group", Integer),
                    ("kernel_shape", Integers),
                    ("pads", Integers),
                    ("strides", Integers),
                ],
            ),
            ("Gemm", 6) => (
                3..=3,
                &[
                    ("alpha", Float),
                    ("beta", Float),
                    ("transA", Integer),
                    ("transB", Integer),
                    ("broadcast", Integer),
                ],
            ),
            ("Gemm", _) => (
                2..=3,
                &[("alpha", Float), ("beta", Float), ("transA", Integer), ("transB", Integer)],
            ),
            ("Add" | "Sub" | "Mul" | "Div", 6) => {
                (2..=2, &[("broadcast", Integer), ("axis", Integer)])
            }
            ("MatMul" | "Add" | "Sub" | "Mul" | "Div" | "PRelu", _) | ("Reshape", ..14) => {
                (2..=2, &[])
            }
            ("Sum" | "Mean" | "Min" | "Max", _) => (ANY_NUMBER, &[]),
            ("HardSigmoid", _) => (1..=1, &[("alpha", Float), ("beta", Float)]),
            ("LeakyRelu", _) => (1..=1, &[("alpha", Float)]),
            ("Clip", ..11) => (1..=1, &[("min", Float), ("max", Float)]),
            ("Clip", _) => (1..=3, &[]),
            ("ReduceSum", ..13) | ("ReduceMean" | "ReduceMax" | "ReduceMin", ..18) => {
                (1..=1, &[("axes", Integers), ("keepdims", Integer)])
            }
            ("ReduceSum" | "ReduceMean" | "ReduceMax" | "ReduceMin", _) => {
                (1..=2, &[("keepdims", Integer), ("noop_with_empty_axes", Integer)])
            }
            ("Flatten", _) => (1..=1, &[("axis", Integer)]),
            ("Reshape", _) => (2..=2, &[("allowzero", Integer)]),
            ("Squeeze" | "Unsqueeze", ..13) => (1..=1, &[("axes", Integers)]),
            ("Squeeze" | "Unsqueeze", _) => (1..=2, &[]),
            ("Transpose", _) => (1..=1, &[("perm", Integers)]),
            ("Concat", _) => (ANY_NUMBER, &[("axis", Integer)]),
            ("Gather", _) => (2..=2, &[("axis", Integer)]),
            ("Slice", ..10) => {
                (1..=1, &[("starts", Integers), ("ends", Integers), ("axes", Integers)])
            }
            ("Slice", _) => (3..=5, &[]),
            ("Split", ..13) => (1..=1, &[("axis", Integer), ("split", Integers)]),
            ("Split", ..18) => (1..=2, &[("axis", Integer)]),
            ("Split", _) => (1..=2, &[("axis", Integer), ("num_outputs", Integer)]),
            ("Expand" | "Tile", _) | ("Equal", 7..) => (2..=2, &[]),
            ("ConstantOfShape", _) => (1..=1, &[("value", Tensor)]),
            ("Where", _) => (3..=3, &[]),
            _ => return None,
        };
        Some(Self { inputs, attributes })
    }

    pub fn check(&self, node: &proto::Node) -> Result<()> {
        for (index, attribute) in node.attribute.iter().enumerate() {
            let name = attribute.name.escape_debug();
            let known = self.attributes.iter().find(|known| known.0 == attribute.name);
            let Some(&(_, kind)) = known else {
                bail!("it has no attribute `{name}` in the file's operator set");
            };
            let is_repeated = node.attribute[..index].iter().any(|it| it.name == attribute.name);
            ensure!(
                attribute.kind == kind as i32,
                "its attribute `{name}` must be of the type {kind:?}"
            );
            ensure!(!is_repeated, "its attribute `{name}` is repeated");
        }
        let count = node.input.len();
        ensure!(
            self.inputs.contains(&count),
            "it cannot have {count} inputs in the file's operator set"
        );
        Ok(())
    }
}
