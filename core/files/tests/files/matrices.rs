//! The text of a matrix has one reading, or is refused at its slip.

use opacert_files::{Error, Expansion, ModelError, Quantity, Resolver, Shape, read_problem};
use opacert_model::Network;

/// Keeps what a plugin of matrices would be given. It has one file.
#[derive(Default)]
struct Linear {
    given: String,
    file: String,
    level: usize,
}

impl Resolver for Linear {
    fn expand(&mut self, _: &str, parameters: &str) -> Result<Expansion, ModelError> {
        self.given = parameters.into();
        Ok(Expansion { toml: "dynamics.x = 'x'\noutput.y = 'x'".into(), note: None })
    }

    fn quantities(&mut self, _: &str) -> Result<Vec<Quantity>, ModelError> {
        let matrix = |rows: &str, columns: &str| Shape::Matrix([rows.into(), columns.into()]);
        let shapes = [
            ("dt", Shape::Number),
            ("gain", Shape::Decimal),
            ("A", matrix("states", "states")),
            ("B", matrix("states", "inputs")),
            ("C", matrix("outputs", "states")),
        ];
        Ok(shapes.map(|(name, shape)| Quantity { name: name.into(), shape }).into())
    }

    fn level(&self) -> usize {
        self.level
    }

    fn text_file(&mut self, _: &str) -> Result<String, String> {
        Ok(self.file.clone())
    }

    fn network(&mut self, _: &str) -> Result<Network, String> {
        unreachable!("these problems have no network")
    }
}

/// A problem whose `A` is the identity of two states unless `line` gives another.
fn problem(line: &str) -> String {
    let a = if line.starts_with('A') { "" } else { "A = '[1 0; 0 1]'" };
    let rest = "delta = 1\nstate.x = [0, 1]\nsets.secret = 'x > 0'\n\
                constants = { a = 3, b = 'a + 2', n = 2, th = 'pi/4', r = 'sqrt(2)' }";
    format!("{rest}\n[model]\nplugin = 'linear'\n{a}\n{line}\n")
}

/// What the plugin gets for the parameter that `line` starts with.
fn given_by(resolver: &mut Linear, line: &str) -> Result<String, Error> {
    read_problem(&problem(line), resolver)?;
    let key = line.split(' ').next().unwrap();
    let value = resolver.given.lines().find_map(|it| it.strip_prefix(key)?.strip_prefix(" = "));
    Ok(value.unwrap().into())
}

fn typed(key: &str, text: &str) -> String {
    format!("{key} = '''\n{text}'''")
}

#[track_caller]
fn assert_reads(key: &str, expected: &str, texts: &[&str]) {
    for text in texts {
        let found = given_by(&mut Linear::default(), &typed(key, text));
        assert_eq!(found.as_deref().map_err(Error::to_string), Ok(expected), "{text}");
    }
}

#[test]
fn matlab_is_read_as_matlab_reads_it() {
    let texts = [
        "[1 -2; 3 5]",
        "[1,-2;3,5];",
        "A = [1 -2\r\n     3  5];  % plant",
        ">> Ad = [1 -2; 3 5]",
        "k = 1 % kg*m^2\nlast = 5 % 2 of sin(x)\nlow = 3; % 4\nA = [k -2 % 1\n low last] % 2",
        "[1 1 - 3; a b]",
        "[1 1-3; a (b)]",
        "[1 1- 3; +a +b]",
        "k = 1; % gain\nlast = 5 % pole\nA = vertcat([k, -2], [3, last]);",
        "[1, ...\n -2; ... the first row\n 3 ... % more\n 5]",
        "[1 -2 % it's seen; 7 7\n%{\n 8 8\n%}\n 3 5]",
        "[1 −2; 3 5]",
        "[1 –2; 3 max(1 –2, 5)]",
        "[1\u{a0}-2; 3 5]",
        "[1 3; -2 5]'",
        "[1 3; -2 5].'",
        "[1 3; -2 5]’",
        "[1 3; -2 5]^T",
        "transpose([1 3; -2 5])",
        "[[1 3]' [-2 5]']",
        "[[1; 3], [-2; 5]]",
        "[[1 -2]; 3*ones(1,1) b]",
        "[1 -sqrt(a + 1); -(1 -4) 2^2 + 1]",
        "[2^-1*2 -2^1; 3 5]",
        "1/2*[2 -4; 6 10]",
        "[2 -4; 6 10]/n",
        "-[-1 2; -3 -5]",
        "eye(2) +[0 -2; 3 4]",
        "diag([1 5]) + diag(-2, 1) + diag(3, -1)",
        "diag(1./[1 0.2]) + [0 -2; 3 0].*ones(n)",
        "blkdiag(1, 5) + [zeros(1) -2; 3 0]",
        "[1 0; 3 1]*[1 -2; 0 11]",
        "inv([5 2; -3 1]/11)",
        "[2 0; 0 1]\\[2 -4; 3 5]",
        "reshape([1 3 -2 5], 2, 2)",
        "horzcat(vertcat(1, 3), kron([-1; 2.5], 2))",
        "k = 1 -3;\nM = [1 k];\nA = [M; 3 sqrt(k + 27)];",
        "1 -2; 3 5",
        "1,-2,\n3,5,",
        "\t1\t\t-2\n\t3\t5\n",
        "[1 -2]\n[3 5]",
        "[\n1,-2;\n\n3,5;\n]",
    ];
    assert_reads("A", "[[1,-2],[3,5]]", &texts);
    assert_reads("B", "[[0],[0]]", &["zeros(size(A, 1), 1)", "0*A*[1; 1]"]);
}

#[test]
fn numpy_is_read_as_python_reads_it() {
    let texts = [
        "np.array([[1., -2.], [3., 5.]])",
        "A = numpy.array([[1, -2],  # seen\n   [a, b],], dtype=np.float64)",
        "array([[ 1., -2.],\n       [ 3.,  5.]], dtype=float32)",
        "Out[3]: array([[1, -2], [3, 5]], dtype='int64')",
        ">>> print(A)\n[[ 1. -2.]\n [ 3.  5.]]",
        "[[ 1.\n  -2.]\n [ 3.\n   5.]]",
        "[[1,\n -2],\n [3, 5]]",
        "[[np.float64(1.0), -np.sqrt(4)], [math.sqrt(9), 2**2 + 1]]",
        "np.array(((1, -2), (3, 5)), float)",
        "np.array([[1, 3], [-2, 5]]).T",
        "np.array([[1, 1\n - 3], [3, 5]])",
        "np.matrix('1 -2; 3 5')",
        "torch.tensor([[1, -2], [3, 5]])",
        "0.5*np.array([[2, -4], [6, 10]])",
        "np.eye(2) - 2*np.eye(2, k=1) + np.diag([3], -1) + np.diag([0, 4])",
        "np.identity(n) + \\\n np.array([[0, -2], [3, 4]])",
        "np.block([[np.ones((1, 1)), -2], [np.array([3, 5])]])",
        "np.vstack([np.hstack((np.ones(1), -2)), [3, 5]])",
        "np.array([np.zeros(2) + np.array([1, -2]), [3, 5]])",
        "np.array([[1, 0], [3, 1]]) @ np.array([[1, -2], [0, 11]])",
        "np.linalg.inv(np.array([[5, 2], [-3, 1]])/11)",
        "np.array([1, -2, 3, 5]).reshape(2, -1)",
        "np.reshape([1, -2, 3, 5], (2, 2))",
    ];
    assert_reads("A", "[[1,-2],[3,5]]", &texts);
    // One size is a vector in NumPy, and a square in MATLAB.
    assert_reads("B", "[[0],[1]]", &["np.array([[\n0\n], [\n1\n]])"]);
    assert_reads("C", "[[1,1]]", &["np.ones(2)", "np.ones(2).T", "np.diag(A)", "A @ np.ones(2)"]);
    assert_reads("C", "[[1,1],[1,1]]", &["ones(2)", "np.ones((2, 2))", "ones((2, 2))"]);
}

#[test]
fn printouts_are_read_with_their_factors_and_blocks() {
    let texts = [
        "   1.0e-03 *\n\n  1000.0 -2000.0\n  3000.0 5000.0\n",
        ">> A\n\nA =\n\n   1.0e+01 *\n\n  Column 1\n\n  0.1\n  0.3\n\n  Column 2\n\n -0.2\n 0.5\n\n>>",
        "ans =\n\n Columns 1 and 2:\n\n   1  -2\n   3   5",
        "A = 2×2\n     1    -2\n     3     5",
        "  A = \n       x1  x2\n   x1   1  -2\n   x2   3   5\n",
        "A =\n\n     1    -2\n     3     5\n",
    ];
    assert_reads("A", "[[1,-2],[3,5]]", &texts);
    let wrapped = "[1.00000000e+00 2.00000000e+00 3.00000000e+00 4.00000000e+00\n 5.00000000e+00]";
    let model = format!("A = 'eye(5)'\nB = '''{wrapped}'''");
    let mut linear = Linear::default();
    given_by(&mut linear, &model).unwrap();
    assert!(linear.given.contains("B = [[1,2,3,4,5]]"), "{}", linear.given);
}

#[test]
fn a_comma_parts_entries_where_no_decimal_would_fit() {
    for (line, expected) in [
        ("A = '[0,1; 0,0;]'", "[[0,1],[0,0]]"),
        ("A = '-diag([1,2])'", "[[-1,0],[0,-2]]"),
        ("B = '[0,1]'", "[[0,1]]"),
        ("B = '[]'", "[]"),
        ("B = 'np.array([[1,],[2,],])'", "[[1],[2]]"),
        ("C = '[1,0;0,1]'", "[[1,0],[0,1]]"),
        ("C = '[0, 5; 1, 5]'", "[[0,5],[1,5]]"),
        ("C = '[0,5; 1,0.5]'", "[[0,5],[1,0.5]]"),
        ("C = '[[0,5],[1,5]]'", "[[0,5],[1,5]]"),
        ("C = '[0,5; 1,5]'\noutputs = ['y1', 'y2']", "[[0,5],[1,5]]"),
        ("C = [['1/a', 2], [0, 'b -1']]", "[[\"1/3\",2],[0,4]]"),
        ("dt = '1/50'", "0.02"),
        ("gain = 'a -1'", "2"),
    ] {
        assert_eq!(given_by(&mut Linear::default(), line).as_deref(), Ok(expected), "{line}");
    }
}

#[test]
fn a_slip_is_refused_at_its_place() {
    let refusals = [
        ("A", "[0.5 0.1\n 0 O.2]", "O.2", "letter in the place of a digit"),
        ("A", "[1 2; 3]", "3", "row 1 has 2 entries, but row 2 has 1"),
        ("A", "[1 - 2; 3 4]", "3 4", "row 1 has 1 entries"),
        ("A", "[1 2; 3 bb]", "bb", "did you mean `b`"),
        ("A", "[1 2; 3 x]", "x", "cannot depend on a state"),
        ("A", "[1 2; 3 1/(a - 3)]", "(a - 3)", "undefined"),
        ("A", "[1 2; 3 0*sqrt(-1)]", "sqrt(-1)", "undefined"),
        ("A", "[1 2; 3 1/sin(pi)]", "sin(pi)", "undefined"),
        ("A", "[1 2; 3 2a]", "2a", "needs its `*`"),
        ("A", "[1 2; 3 1+2j]", "2j", "real"),
        ("A", "[1 2; 3 2^3^2]", "^", "group a power"),
        ("A", "[1 2; 3 5%\n]", "%", "percentage"),
        ("A", "[1 2; 3 4", "[", "never closed"),
        ("A", "[1 2; 3 max(1, 0,9)]", ",", "decimal point"),
        ("A", "[[1. 2. ... 9.]\n [3. 4. ... 9.]]", "...", "left out"),
        ("A", "[[1., 2.],\n ...,\n [3., 4.]]", "...", "left out"),
        ("A", "1 2\n...\n3 4", "...", "left out"),
        ("A", "[1 2 ⋯ 9]", "⋯", "left out"),
        ("A", "[1e-3 *\n 1 2\n 3 4]", "*", "common factor"),
        ("A", "1e-3 * 1 2; 3 4", "2", "goes in `[...]`"),
        ("A", "2 [1 2; 3 4]", "[1 2; 3 4]", "needs its `*`"),
        ("A", "Columns 1 through 2\n1 2\n3 4\nColumn 4\n5\n6", "Column 4", "expected column 3"),
        ("A", "A = 3×3\n1 2\n3 4", "3×3", "only 2 by 2"),
        ("A", "  x2 x1\nx2 1 2\nx1 3 4", "x2 x1", "do not reorder"),
        ("A", "B = [1 2; 3 4]", "B", "statement for `B`"),
        ("A", "A = eye(2);\nAd = 2*A;", "Ad", "does not give `A`"),
        ("A", "a = 1;\nA = a*eye(2);", "a", "constant of the problem"),
        ("A", "np.eye(2) * np.ones((2, 2))", "*", "entry by entry"),
        ("A", "eye(2) * ones(2)", "*", "entry by entry"),
        ("A", "np.diag([0.5]*2)", "*", "repeats"),
        ("A", "np.array([[0.5, 1], [0, 1]], dtype=int)", "int", "may change"),
        ("A", "np.array([1, 2, 3, 4]).reshape(2, 2, order='F')", "order", "not read"),
        ("A", "[1 2; 3 4]^2", "^", "power of a matrix"),
        ("A", "np.matrix([[0, 1], [1, 0]])**2", "**", "power of a matrix"),
        ("A", "[0 0; 2 0].^2' ", "'", "transpose the power"),
        ("A", "[1 2; 3 sqrt(2^3^2)]", "^", "group a power"),
        ("A", "T = [0.5 0];\nA = [T(1) 0; 0 1]", "T", "unknown function"),
        ("A", "mat = [0.5 0];\nA = [mat(1) 0; 0 1]", "mat", "cannot be indexed"),
        ("A", "[[0.5\n0], [2\n0.5]]", "[0.5\n0]", "wrapped row"),
        ("A", "reshape([[0.5 2] [0 0.5]], 2, 2)", "[[0.5 2] [0 0.5]]", "side by side"),
        ("A", "np.diag(0.5, 1)", "diag(0.5, 1)", "takes a list"),
        ("A", "np.eye(2) * 7 % 4", "%", "remainder"),
        ("A", "7 % 4 * np.eye(2)", "%", "remainder"),
        ("A", "7 % a * eye(2)", "%", "remainder"),
        ("A", "k = (a + 4) % 4\nA = [[k, 0], [0, k]]", "%", "remainder"),
        ("C", "rows = [[1, 0]] + [[0, 1]]\nC = np.array(rows)", "+", "joins lists"),
        ("A", "[1 2; 3 sqrt(2^-1^2)]", "^", "group a power"),
        ("A", "k = 7 % 4\nA = k*np.eye(2)", "%", "remainder"),
        ("C", "top = [[1, 0]]\nlow = [[0, 1]]\nC = np.array(top + low)", "+", "joins lists"),
        ("A", "z = [[1 2] [3 4]];\nA = reshape(z, 2, 2)", "z", "side by side"),
        ("A", "T = 2;\nA = [0 1; 0 0]^T", "^", "power of a matrix"),
        ("A", "sign = [1 -1];\nA = [sign(2) 0; 0 1]", "sign", "is a function"),
        ("A", "[[max(a, b)\n0], [2\n0.5]]", "[max(a, b)\n0]", "wrapped row"),
        ("A", "[[1,\n2] [3,\n4]]", "[1,\n2]", "wrapped row"),
        ("A", "k = 7 % 4\nA = k*np.matrix('1 0; 0 1')", "%", "remainder"),
        ("A", "k = 7 % a\nA = array([[k, 0], [0, k]])", "%", "remainder"),
        ("A", "k = 7 % a\nA = [[k, 0], [0, k]]", "%", "remainder"),
        ("A", "k = 7 % 4  # the gain\nA = k*eye(2)", "%", "remainder"),
        ("A", "np.eye(2) * (7\n % 4\n)", "%", "remainder"),
        ("A", "k = 1\n#{\nk = 2\n#}\nA = k*np.eye(2)", "#{", "no block comments"),
        ("A", "np.matrix('1 2; 3 4')*2.*np.matrix('0 1; 1 0')", "*", "entry by entry"),
        ("A", "1/[1 2; 3 4]", "/", "divide by a matrix"),
        ("A", "[1 2] + [1; 2]", "+", "shapes differ"),
        ("A", "expm(eye(2))", "expm", "continuous"),
        ("A", "inv([1 2; 2 4])", "inv([1 2; 2 4])", "no inverse"),
        ("A", "zeros(100000)", "zeros(100000)", "too large"),
        ("A", "[[1 2\n3 4] [5 6\n7 8]]", "[1 2\n3 4]", "wrapped row"),
        ("A", "0,5", ",", "decimal comma"),
        ("A", "[0,5 0; 0 0,5]", ",", "decimal comma"),
        ("A", "0,5*eye(2)", ",", "decimal comma"),
        ("A", "-0.5,,0.3\n0.2,-0.4", ",", "empty cell"),
        ("A", "[,1,2; 3,4]", ",", "empty cell"),
        ("B", "[a -b, 1; 1, 2, 3]", "-", "only a space"),
        ("B", "np.array([[a -b], [b -a]])", "-", "only a space"),
        ("B", "-0,5\n1,5e-3", ",", "decimal comma"),
        ("B", "2*[0,5; 1]", ",", "decimal comma"),
        ("B", "1,\n2,", ",", "empty cell"),
        ("C", "[0,5; 1,5]", ",", "write `0.5` for one number, or `0, 5`"),
        ("C", "0,5;1,5\n2,5;3,5", ",", "decimal comma"),
        ("C", "1\t\n\t1\n", "\t1", "empty cell"),
        ("C", "[1 0;; 0 1]", ";", "row 2 is empty"),
        ("C", "[[1, 0], [], [0, 1]]", "[]", "row 2 is empty"),
        ("dt", "0,5", ",", "decimal comma"),
        ("gain", "1/3", "'''\n1/3'''", "only a decimal"),
    ];
    let mut wrong = Vec::new();
    for (key, text, culprit, words) in refusals {
        let line = typed(key, text);
        match given_by(&mut Linear::default(), &line) {
            Err(error)
                if error.to_string().contains(words)
                    && problem(&line)[error.span.clone().unwrap()] == *culprit => {}
            other => wrong
                .push(format!("{text}: {:?}", other.map_err(|it| it.render("", &problem(&line))))),
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn an_irrational_entry_keeps_its_formula_and_is_nearer_at_each_level() {
    let at_level = |level, text| {
        given_by(&mut Linear { level, ..Linear::default() }, &typed("dt", text)).unwrap()
    };
    assert!(at_level(0, "cos(th)").starts_with("{ formula = \"cos(0.25*pi)\", near = "));
    assert!(at_level(0, "r").len() < at_level(1, "r").len());
    assert_eq!(at_level(0, "sqrt(4)/cos(0)"), "2");
    assert!(at_level(0, "r*r + sin(pi)").ends_with("near = \"2/1\" }"));
    for unknown in ["exp(-2000)", "if(sin(pi) > 0, 1, 2)"] {
        assert!(!at_level(0, unknown).contains("near"), "{unknown}");
    }
}

#[test]
fn a_file_is_read_as_its_makers_save_it() {
    let read = |key: &str, file: &str| {
        let linear = &mut Linear { file: file.into(), ..Linear::default() };
        given_by(linear, &format!("{key} = 'M.csv'")).map_err(|error| error.to_string())
    };
    for file in [
        "0.5,-2\n3,5\n",
        "0.5, -2\r\n3, 5\r\n\r\n",
        "5.000000e-01 -2.000000e+00\n3.000000e+00  5.000000e+00",
        "# saved by savetxt\n0.5\t−2\n3\t5",
        "%Übergangsmatrix für 2 Zustände\n0.5 -2\n3 5",
        "sep=;\n0,5;-2\n3;5\n;\n",
        "\"0,5\",\"-2\"\n\"3\",\"5\"",
        "The plant, at rest\n\nx1,x2\n0.5,-2\n3,5",
        ",x1,x2\nx1,0.5,-2\nx2,3,5",
        ",0,1\n0,0.5,-2.0\n1,3.0,5.0",
        "0.5,-2,\n3,5,",
        "```csv\n0.5,-2\n3,5\n```",
        "x1,x2,Remarks\n0.5,-2,checked\n3,5,",
    ] {
        assert_eq!(read("A", file).as_deref(), Ok("[[0.5,-2],[3,5]]"), "{file}");
    }
    for (file, rows) in [
        ("0,5;0,25\n0,1;0,3", "[[0.5,0.25],[0.1,0.3]]"),
        ("x1;x2\n0,5;0,25", "[[0.5,0.25]]"),
        ("y1;0,5;0,25", "[[0.5,0.25]]"),
    ] {
        assert_eq!(read("C", file).as_deref(), Ok(rows), "{file}");
    }
    for (key, file, words) in [
        ("A", "1,2\n3,O.5", "line 2: cannot read `O.5`"),
        ("A", "1,2\n3", "line 2: it has 1 cells"),
        ("A", "1,,3\n1,2,3\n1,2,3", "line 1: cell 2 is empty"),
        ("A", "x2,x1\n1,2\n3,4", "do not reorder"),
        ("A", "1,234\t1\n2\t3", "thousands"),
        ("A", "1.234;0,5\n2;3", "has a point"),
        ("B", "0,5\n1,5", "decimal comma"),
        ("C", "1,0;0,1", "or part two entries"),
        ("C", "1,0;\n0,1;", "or part two entries"),
        ("C", "```1,0\n0,1", "cannot read"),
        ("C", "#¡DIV/0!;1\n0;1", "cannot read"),
        ("C", "#ЗНАЧ!,1\n0,1", "cannot read"),
        ("C", "1;2\n3", "line 2: it has 1 cells"),
        ("C", "0,1\n1.0,0.0", "columns' numbers"),
        ("C", "a,b\n1,0", "cannot read `a`"),
        ("C", "sqrt(2),sqrt(3)\n0,1", "cannot read `sqrt(2)`"),
        ("C", "NaN,NaN\n1,0", "cannot read `NaN`"),
        ("C", "#DIV/0!,#DIV/0!\n1,0", "cannot read `#DIV/0!`"),
    ] {
        assert!(
            read(key, file).is_err_and(|error| error.contains(words)),
            "{file}: {:?}",
            read(key, file)
        );
    }
}

#[test]
fn no_text_makes_the_reader_panic() {
    let pieces = [
        "[",
        "]",
        "(",
        ")",
        ",",
        ";",
        "\n",
        " ",
        "1",
        "2.",
        "0",
        "-",
        "a",
        "pi",
        "'",
        "*",
        "/",
        "^",
        "=",
        "...",
        "%",
        "A",
        "np.",
        "eye",
        "zeros(",
        "diag(",
        "array(",
        "block(",
        "hstack(",
        "reshape(",
        "inv(",
        ".T",
        "@",
        "\\",
        "−",
        "\t",
        "\"",
        "x1",
        "Column 1\n",
        "[]",
        "2×2\n",
    ];
    let mut rng = fastrand::Rng::with_seed(0);
    let mut read = 0;
    for _ in 0..20_000 {
        let text: String = (0..rng.usize(..9)).map(|_| rng.choice(pieces).unwrap()).collect();
        read += usize::from(given_by(&mut Linear::default(), &format!("B = {text:?}")).is_ok());
        _ = given_by(&mut Linear { file: text, ..Linear::default() }, "B = 'B.csv'");
    }
    assert!(read > 500, "{read}");
}
