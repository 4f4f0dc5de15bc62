use fastrand::Rng;
use opacert_model::{NumberError, Rational};

use crate::number;

#[test]
fn decimals_are_read_as_written() {
    for (text, above, below) in [
        ("0.1", 1, 10),
        (".5", 1, 2),
        ("-1e-3", -1, 1000),
        ("+2.", 2, 1),
        ("1/30", 1, 30),
        ("0.5/-0.75", -2, 3),
        ("12E1", 120, 1),
    ] {
        assert_eq!(number(text), Rational::new(above, below), "{text}");
    }
    assert_eq!(number("0.1") + number("0.2"), number("0.3"));
}

#[test]
fn what_is_no_number_is_refused() {
    for text in ["", ".", "-", "e5", "1e", "1,5", "0x10", "1_0", "--1", "1/2/3", "NaN", "inf", "１"]
    {
        assert_eq!(text.parse::<Rational>(), Err(NumberError::Malformed), "{text}");
    }
    assert_eq!("1/0".parse::<Rational>(), Err(NumberError::ZeroDenominator));
    assert_eq!("1e10001".parse::<Rational>(), Err(NumberError::ExponentTooLarge));
    assert_eq!("9".repeat(100_001).parse::<Rational>(), Err(NumberError::TooLong));
}

#[test]
fn printing_and_rounding_keep_their_promises() {
    let mut rng = Rng::with_seed(0);
    for _ in 0..2000 {
        let scale = Rational::from(rng.i64(2..=10)).pow(rng.isize(-40..40));
        let value = Rational::new(rng.i64(-9999..9999), rng.u64(1..50)) * scale;
        assert_eq!(number(&value.to_string()), value);
        let (down, up) = (value.round_down(20), value.round_up(20));
        assert!(down <= value && value <= up, "{value}");
        assert!(up - down <= value.abs() * Rational::from(2).pow(-18), "{value}");
    }
}

#[test]
fn a_dot_product_is_the_sum_of_the_products() {
    let mut rng = Rng::with_seed(0);
    for length in (0..12).cycle().take(600) {
        let mut draw = || {
            let scale = Rational::from(rng.i64(2..=10)).pow(rng.isize(-30..30));
            Rational::new(rng.i64(-5..6), rng.u64(1..50)) * scale
        };
        let pairs: Vec<_> = (0..length).map(|_| (draw(), draw())).collect();
        let sum: Rational = pairs.iter().map(|(a, b)| a * b).sum();
        assert_eq!(Rational::dot(pairs.iter().map(|(a, b)| (a, b))), sum);
    }
}
