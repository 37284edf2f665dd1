//! Numbers and names, as people and spreadsheets read them.

use std::borrow::Cow;

/// The significant digits that people are shown.
const DIGITS: usize = 6;

/// `value` to `digits` significant digits, with an exponent only if it is very large or small.
pub fn rounded(value: f64, digits: usize) -> String {
    let decimals = digits.saturating_sub(1);
    let value: f64 = format!("{value:.decimals$e}").parse().unwrap_or(value);
    format!("{:?}", value + 0.0)
        .trim_end_matches(".0")
        .to_owned()
}

/// A distance, to six digits.
pub fn number(value: f32) -> String {
    rounded(value.into(), DIGITS)
}

/// Two bounds that are not negative, to six digits. They are rounded outward, so they still hold.
pub fn interval(lower: f32, upper: f32) -> String {
    let outward = |bound: f32, round: fn(f64) -> f64| {
        let bound = f64::from(bound);
        if bound <= 0.0 {
            return "0".to_owned();
        }
        let unit = 10_f64.powi(bound.log10().floor() as i32 + 1 - DIGITS as i32);
        rounded(round(bound / unit) * unit, DIGITS)
    };
    let (lower, upper) = (outward(lower, f64::floor), outward(upper, f64::ceil));
    format!("{lower} to {upper}")
}

/// The first few of `items`, on one line.
pub fn abridged(items: impl ExactSizeIterator<Item = String>) -> String {
    const SHOWN: usize = 8;
    let rest = if items.len() > SHOWN { "  ..." } else { "" };
    items.take(SHOWN).collect::<Vec<_>>().join("  ") + rest
}

/// The first few of a file's column names, safe for a terminal.
pub fn column_names(names: &[String]) -> String {
    abridged(names.iter().map(|name| name.escape_debug().to_string()))
}

/// Text as one CSV cell. What a spreadsheet would run as a formula gets a `'` before it, and so
/// does what would start a cell in one that splits at semicolons or tabs.
pub fn cell(text: &str) -> Cow<'_, str> {
    const BREAKS: [char; 5] = [',', ';', '\t', '\n', '\r'];
    let is_formula = |part: &str| {
        let start = part.trim_start_matches([' ', '"']);
        start.starts_with(['=', '+', '-', '@'])
    };
    let needs_quotes = text.contains(BREAKS) || text.contains('"');
    if !needs_quotes && !is_formula(text) {
        return text.into();
    }
    let mut safe = String::new();
    for part in text.split_inclusive(BREAKS) {
        safe.extend(is_formula(part).then_some('\''));
        safe.push_str(part);
    }
    match needs_quotes {
        true => format!("\"{}\"", safe.replace('"', "\"\"")).into(),
        false => safe.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

    #[test]
    fn a_printed_interval_holds_its_bounds_and_is_barely_wider() {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        for _ in 0..10_000 {
            let bound = 10_f32.powf(rng.random_range(-20.0..15.0));
            let text = interval(bound, bound);
            let (lower, upper) = text.split_once(" to ").unwrap();
            let [lower, upper] = [lower, upper].map(|end| end.parse::<f64>().unwrap());
            assert!((lower..=upper).contains(&bound.into()), "{bound}: {text}");
            assert!(upper - lower < 1.1e-5 * upper, "{bound}: {text}");
        }
        assert_eq!(interval(0.0, 2.0), "0 to 2");
    }
}
