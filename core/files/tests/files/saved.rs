//! Files as people really save and type them.

use opacert_files::{decode, parse_problem, read_evidence, read_problem};

use crate::outside::Outside;
use crate::{
    CERTIFICATE, PLANT, WITNESS, assert_blames, assert_refused, edited, exact, fingerprint, number,
    plant,
};

fn ways_to_save(text: &str) -> Vec<Vec<u8>> {
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    vec![
        text.replace('\n', "\r\n").into(),
        text.trim_end().into(),
        format!("\n\n{}\n", text.replace('\n', " \t\n\t")).into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into(),
    ]
}

#[test]
fn line_ends_and_encodings_change_nothing() {
    let expected = fingerprint(&plant());
    let latin_1 = [b"# 20 \xb0C\n", PLANT.as_bytes()].concat();
    for bytes in ways_to_save(&format!("# Größe, 温度\n{PLANT}")).into_iter().chain([latin_1]) {
        assert_eq!(fingerprint(&parse_problem(&decode(&bytes)).unwrap()), expected);
    }
    assert_eq!(fingerprint(&parse_problem(&format!("\u{feff}{PLANT}")).unwrap()), expected);
    for text in [CERTIFICATE, WITNESS] {
        let read = |text: &str| format!("{:?}", read_evidence(text, &plant()).unwrap());
        assert_eq!(read(&format!("\u{feff}{text}")), read(text));
        for bytes in ways_to_save(text) {
            assert_eq!(read(&decode(&bytes)), read(text));
        }
    }
}

#[test]
fn names_may_be_in_any_script_with_or_without_quotes() {
    for name in ["θ", "Größe", "温度", "v₁", "x\u{307}", "скорость_2"] {
        let bare = PLANT.replace("speed", name);
        let in_quotes = bare.replace(&format!("\n{name} ="), &format!("\n\"{name}\" ="));
        let file = read_problem(&bare, &mut Outside::default()).unwrap();
        assert_eq!(file.problem.states[1].name, name);
        assert_eq!(exact(&file.problem.graph, file.problem.dynamics[0], "1 2"), number("1.2"));
        assert_eq!(fingerprint(&parse_problem(&in_quotes).unwrap()), fingerprint(&file.problem));
        // What is written is strict TOML.
        assert_eq!(file.as_solved(&number("0.5")), in_quotes);
    }
}

#[test]
fn an_error_in_a_formula_of_several_lines_points_at_its_own() {
    for formula in
        ["\"\"\"\n  x +\n  sped\"\"\"", "\"\"\"x + \\\n\n  sped\"\"\"", "'''x\n+ dt\n* sped'''"]
    {
        for text in [
            edited(PLANT, "\"ahead\"", formula),
            edited(PLANT, "\"ahead\"", formula).replace('\n', "\r\n"),
        ] {
            let error = parse_problem(&text).unwrap_err();
            assert_blames(&error, &text, "sped", "did you mean `speed`?");
            assert_eq!(error.line(&text), Some(20));
        }
    }
}

#[test]
fn slips_outside_formulas_are_named() {
    for (old, new, line, words) in [
        ("0.5", "0,5", 1, "a point, not a comma"),
        ("0.5", ".5", 1, "a digit on each side"),
        ("0.5", "5.", 1, "a digit on each side"),
        ("0.5", "1/2", 1, "goes in quotes"),
        ("delta = ", "delta\u{a0}= ", 1, "non-breaking space"),
        ("[0, 10]", "[0, .5]", 7, "a digit on each side"),
        ("[0, 10]", "[-pi, pi]", 7, "goes in quotes"),
        ("[0, 10]", "[0 10]", 7, "commas"),
        ("[0, 10]", "[0; 10]", 7, "commas"),
        ("[0, 10]", "(0, 10)", 7, "square brackets"),
        ("[-1, 1]", "[−1, 1]", 8, "typographic dash"),
        ("\"ahead\"", "x + dt*speed", 18, "goes in quotes"),
        ("\"ahead\"", "“ahead”", 18, "typographic quotes"),
        ("\"ahead\"", "\"x +\n dt\"", 18, "three quotes"),
        ("x = \"ahead\"", "x(t+1) = \"ahead\"", 18, "the state's name alone"),
        ("x = \"ahead\"", "x[k+1] = \"ahead\"", 18, "the state's name alone"),
        ("x = \"ahead\"", "x' = \"ahead\"", 18, "the state's name alone"),
        ("x = \"ahead\"", "x+ = \"ahead\"", 18, "the state's name alone"),
        ("x = \"ahead\"", "x: \"ahead\"", 18, "`name = value`"),
        ("dt = 0.1", "% seconds\ndt = 0.1", 4, "starts with `#`"),
        ("dt = 0.1", "dt = 0.1 // seconds", 4, "starts with `#`"),
        ("delta", "```toml\ndelta", 1, "Markdown"),
        ("0.5\n\n", "0.5\r\r", 1, "a carriage return alone"),
        ("dt = 0.1", "dt = 0.1;", 4, "no `;`"),
    ] {
        let text = edited(PLANT, old, new);
        let error = parse_problem(&text).unwrap_err();
        assert!(error.to_string().contains(words), "{new}: {error}");
        assert_eq!(error.line(&text), Some(line), "{new}: {error}");
    }
}

#[test]
fn slips_in_json_are_named() {
    for (old, new, line, words) in [
        ("{", "```json\n{", 1, "Markdown"),
        ("{", "// by hand\n{", 1, "no comments"),
        ("\"x\"", "'x'", 3, "double quotes"),
        ("0.1", "NaN", 3, "must be finite"),
        ("0.1", ".1", 3, "a digit on each side"),
        ("\"1/30\"", "1/30", 4, "goes in quotes"),
        ("}]", "},]", 4, "trailing comma"),
    ] {
        let text = edited(WITNESS, old, new);
        let error = read_evidence(&text, &plant()).unwrap_err();
        assert!(error.to_string().contains(words), "{new}: {error}");
        assert_eq!(error.line(&text), Some(line), "{new}: {error}");
    }
}

#[test]
fn a_file_of_the_wrong_kind_is_named() {
    let unmarked: Vec<u8> = PLANT.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_refused(&decode(&unmarked), "", "in UTF-8");
    let latin_1: Vec<u8> = PLANT
        .replace("speed", "gr#n")
        .bytes()
        .map(|byte| if byte == b'#' { 0xfc } else { byte })
        .collect();
    assert!(parse_problem(&decode(&latin_1)).unwrap_err().to_string().contains("not in UTF-8"));
    assert!(parse_problem(WITNESS).unwrap_err().to_string().contains("looks like JSON"));
    assert!(read_evidence(PLANT, &plant()).unwrap_err().to_string().contains("a JSON object"));
}
