//! The functions that make matrices, by their names in MATLAB and in Python.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Builder {
    /// Its argument, as an array of floats.
    Array,
    /// The same, with two axes.
    Matrix,
    Zeros,
    Ones,
    Eye,
    Diagonal,
    BlockDiagonal,
    Block,
    Beside,
    Above,
    Transpose,
    Reshape,
    Inverse,
    Kronecker,
    Size,
}

/// Each with whether only Python has it.
const NAMES: [(&str, Builder, bool); 32] = [
    ("array", Builder::Array, true),
    ("Array", Builder::Array, true),
    ("asarray", Builder::Array, true),
    ("astype", Builder::Array, true),
    ("tensor", Builder::Array, true),
    ("float", Builder::Array, true),
    ("float32", Builder::Array, true),
    ("float64", Builder::Array, true),
    ("matrix", Builder::Matrix, true),
    ("asmatrix", Builder::Matrix, true),
    ("mat", Builder::Matrix, true),
    ("Matrix", Builder::Matrix, true),
    ("zeros", Builder::Zeros, false),
    ("ones", Builder::Ones, false),
    ("eye", Builder::Eye, false),
    ("identity", Builder::Eye, true),
    ("diag", Builder::Diagonal, false),
    ("blkdiag", Builder::BlockDiagonal, false),
    ("block_diag", Builder::BlockDiagonal, true),
    ("block", Builder::Block, true),
    ("bmat", Builder::Block, true),
    ("horzcat", Builder::Beside, false),
    ("hstack", Builder::Beside, true),
    ("vertcat", Builder::Above, false),
    ("vstack", Builder::Above, true),
    ("transpose", Builder::Transpose, false),
    ("ctranspose", Builder::Transpose, false),
    ("T", Builder::Transpose, true),
    ("reshape", Builder::Reshape, false),
    ("inv", Builder::Inverse, false),
    ("kron", Builder::Kronecker, false),
    ("size", Builder::Size, false),
];

impl Builder {
    /// The function of this name, and whether only Python has it.
    pub fn named(name: &str) -> Option<(Self, bool)> {
        NAMES.iter().find(|it| it.0 == name).map(|it| (it.1, it.2))
    }
}

/// What to write for a function of matrices that is not read.
pub(super) fn foreign(name: &str) -> Option<&'static str> {
    Some(match name {
        "expm" | "c2d" => "give the continuous matrices, with `time = \"continuous\"` and `dt`",
        "readmatrix" | "csvread" | "load" | "loadtxt" | "genfromtxt" => {
            "give the file's name alone, as in \"A.csv\""
        }
        "concatenate" | "cat" | "stack" | "column_stack" => "write `hstack`, `vstack` or `block`",
        "dot" | "matmul" | "mtimes" => "write a product of matrices as `a @ b`",
        "length" | "len" | "numel" => "write `size(A, 1)`",
        _ => return None,
    })
}
