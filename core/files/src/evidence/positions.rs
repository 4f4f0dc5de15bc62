//! A set of positions as one text, since a large observer has millions: `0 1 4`, or the mask `0x13`.

/// A list of up to so many is easier to read than its mask, however short that is.
const ALWAYS_LISTED: usize = 16;

pub(super) fn read(text: &str) -> Option<Vec<usize>> {
    let Some(mask) = text.strip_prefix("0x") else {
        return text.split_ascii_whitespace().map(|word| word.parse().ok()).collect();
    };
    let mut found = Vec::new();
    for (place, digit) in mask.chars().rev().enumerate() {
        let digit = digit.to_digit(16)?;
        found.extend((0..4).filter(|bit| digit >> bit & 1 == 1).map(|bit| 4 * place + bit));
    }
    Some(found)
}

pub(super) fn write(positions: &[usize]) -> String {
    let length = positions.iter().max().map_or(0, |last| last / 4 + 1);
    if positions.len() <= ALWAYS_LISTED || 3 * positions.len() < length {
        return Vec::from_iter(positions.iter().map(usize::to_string)).join(" ");
    }
    let mut digits = vec![0; length];
    positions.iter().for_each(|position| digits[position / 4] |= 1 << (position % 4));
    let digits = digits.into_iter().rev().filter_map(|digit| char::from_digit(digit, 16));
    "0x".chars().chain(digits).collect()
}

#[test]
fn either_spelling_reads_back() {
    assert_eq!([read("0x13"), read(" 0 1  4")], [Some(vec![0, 1, 4]), Some(vec![0, 1, 4])]);
    assert_eq!([read("0x1g"), read("1,2"), read("-1")], [None, None, None]);
    for (gap, is_mask) in [(1, true), (7, true), (100, false)] {
        let positions: Vec<usize> = (0..50).map(|it| 3 + gap * it).collect();
        let text = write(&positions);
        assert_eq!((text.starts_with("0x"), read(&text)), (is_mask, Some(positions)));
    }
}
