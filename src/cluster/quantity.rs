//! Kubernetes quantities, in exact integer arithmetic.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::iter::Sum;
use std::ops::{Add, Sub};
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::codec::{self, Expects, Input, Problem, Slim};

const NANOS: i128 = 1_000_000_000;
const DECIMAL_SUFFIXES: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_SUFFIXES: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
/// Kubernetes caps a quantity at the largest i64.
const MOST_NANOS: i128 = i64::MAX as i128 * NANOS;

/// A number of billionths. `1Gi` equals `1024Mi`; the notation only decides how it prints.
#[derive(Clone, Copy, Debug, Default)]
pub struct Quantity {
    /// Twice the number, plus one for a binary notation: a flag of its own would double the size.
    packed: i128,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a quantity such as 500m, 2 or 1.5Gi")]
pub struct InvalidQuantity(String);

impl Quantity {
    const fn new(nanos: i128, is_binary: bool) -> Self {
        Self { packed: nanos * 2 + is_binary as i128 }
    }

    const fn nanos(self) -> i128 {
        self.packed >> 1
    }

    const fn is_binary(self) -> bool {
        self.packed & 1 == 1
    }

    pub const fn from_units(units: i64) -> Self {
        Self::new(units as i128 * NANOS, false)
    }

    pub const fn from_millis(millis: i64) -> Self {
        Self::new(millis as i128 * 1_000_000, false)
    }

    /// Prints with a binary suffix where one divides it.
    pub const fn from_bytes(bytes: i64) -> Self {
        Self::new(bytes as i128 * NANOS, true)
    }

    /// Rounded up, as the scheduler rounds.
    pub fn units(self) -> i64 {
        self.rounded_up(NANOS)
    }

    /// Rounded up, as the scheduler rounds.
    pub fn millis(self) -> i64 {
        self.rounded_up(1_000_000)
    }

    pub fn as_f64(self) -> f64 {
        self.nanos() as f64 / NANOS as f64
    }

    pub fn is_zero(self) -> bool {
        self.nanos() == 0
    }

    pub fn is_whole(self) -> bool {
        self.nanos() % NANOS == 0
    }

    /// As the API server stores a request or limit.
    pub fn rounded_to_millis(self) -> Self {
        if self.nanos() % 1_000_000 == 0 { self } else { Self::from_millis(self.millis()) }
    }

    fn rounded_up(self, step: i128) -> i64 {
        let away_from_zero = (self.nanos().abs() + step - 1) / step;
        i64::try_from(away_from_zero).unwrap_or(i64::MAX) * self.nanos().signum() as i64
    }

    fn capped(nanos: i128, binary: bool) -> Self {
        Self::new(nanos.clamp(-MOST_NANOS, MOST_NANOS), binary)
    }
}

/// The powers of ten and of 1024 that a suffix stands for.
fn scale_of(suffix: &str) -> Option<(i64, u32)> {
    if let Some(index) = DECIMAL_SUFFIXES.iter().position(|known| *known == suffix) {
        return Some((index as i64 * 3 - 9, 0));
    }
    if let Some(index) = BINARY_SUFFIXES.iter().position(|known| *known == suffix) {
        return Some((0, index as u32));
    }
    let exponent: i32 = suffix.strip_prefix(['e', 'E'])?.parse().ok()?;
    Some((i64::from(exponent), 0))
}

/// The digits times `factor`, in billionths rounded up, where the first `whole` digits stand
/// before the point. It is long multiplication, so any number of digits stays exact.
fn nanos_of(digits: impl DoubleEndedIterator<Item = u8> + Clone, whole: i64, factor: i128) -> i128 {
    let count = digits.clone().count() as i64;
    let kept = whole.clamp(0, count) as usize;
    let (mut carry, mut inexact) = (0, false);
    let zeros_after_point = std::iter::repeat_n(0, (-whole).clamp(0, 40) as usize);
    for digit in digits.clone().rev().take(count as usize - kept).chain(zeros_after_point) {
        let product = i128::from(digit) * factor + carry;
        inexact |= product % 10 != 0;
        carry = product / 10;
    }
    let zeros_before_point = std::iter::repeat_n(0, (whole - count).clamp(0, 40) as usize);
    let integer = digits
        .take(kept)
        .chain(zeros_before_point)
        .fold(0, |sum: i128, digit| (sum * 10 + i128::from(digit)).min(MOST_NANOS));
    integer.saturating_mul(factor).saturating_add(carry + i128::from(inexact))
}

impl FromStr for Quantity {
    type Err = InvalidQuantity;

    fn from_str(text: &str) -> Result<Self, InvalidQuantity> {
        let invalid = || InvalidQuantity(text.chars().take(40).collect());
        let trimmed = text.trim();
        let unsigned = trimmed.strip_prefix(['+', '-']).unwrap_or(trimmed);
        let end = unsigned.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(unsigned.len());
        let (number, suffix) = unsigned.split_at(end);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if fraction.contains('.') || whole.len() + fraction.len() == 0 {
            return Err(invalid());
        }
        let (tens, kibis) = scale_of(suffix).ok_or_else(invalid)?;
        let digits = whole.bytes().chain(fraction.bytes()).map(|digit| digit - b'0');
        let nanos = nanos_of(digits, whole.len() as i64 + tens + 9, 1024_i128.pow(kibis));
        Ok(Self::capped(if trimmed.starts_with('-') { -nanos } else { nanos }, kibis > 0))
    }
}

/// The canonical form: a whole number with the largest suffix that allows one.
impl fmt::Display for Quantity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_zero() {
            return out.pad("0");
        }
        let (mut number, step, suffixes) = if self.is_binary() && self.is_whole() {
            (self.nanos() / NANOS, 1024, &BINARY_SUFFIXES[..])
        } else {
            (self.nanos(), 1000, &DECIMAL_SUFFIXES[..])
        };
        let mut index = 0;
        while number % step == 0 && index + 1 < suffixes.len() {
            number /= step;
            index += 1;
        }
        out.pad(&format!("{number}{}", suffixes[index]))
    }
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Self) -> bool {
        self.nanos() == other.nanos()
    }
}

impl Eq for Quantity {}

impl Hash for Quantity {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.nanos().hash(state);
    }
}

impl Ord for Quantity {
    fn cmp(&self, other: &Self) -> Ordering {
        self.nanos().cmp(&other.nanos())
    }
}

impl PartialOrd for Quantity {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Add for Quantity {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::capped(
            self.nanos() + other.nanos(),
            if self.is_zero() { other.is_binary() } else { self.is_binary() },
        )
    }
}

impl Sub for Quantity {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + Self::new(-other.nanos(), other.is_binary())
    }
}

impl Sum for Quantity {
    fn sum<I: Iterator<Item = Self>>(quantities: I) -> Self {
        quantities.fold(Self::default(), Add::add)
    }
}

impl Slim for Quantity {
    const EXPECTS: Expects = Expects::Other("a quantity such as 500m, 2 or 1.5Gi");

    fn read(input: Input<'_>) -> Result<Self, Problem> {
        match input {
            Input::Text(text) => text.parse().map_err(Problem::invalid),
            Input::Whole(number) => Ok(Self::capped(number * NANOS, false)),
            Input::Real(number) => Self::read(Input::Text(&number.to_string())),
            _ => Err(Problem::Unexpected),
        }
    }

    fn write(&self) -> serde_json::Value {
        self.to_string().into()
    }
}

impl Serialize for Quantity {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        codec::read(from).map_err(|misread| misread.error)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn parses_exactly_and_prints_canonically() {
        for (text, canonical, units) in [
            ("0", "0", 0),
            ("100m", "100m", 1),
            ("0.25", "250m", 1),
            (".5", "500m", 1),
            ("+2.", "2", 2),
            ("-1500m", "-1500m", -2),
            ("1.5Gi", "1536Mi", 1_610_612_736),
            ("1024Mi", "1Gi", 1 << 30),
            ("0.1Ki", "102400m", 103),
            ("1e9", "1G", 1_000_000_000),
            ("12E-1", "1200m", 2),
            ("1E", "1E", 1_000_000_000_000_000_000),
            ("0.0000000000001", "1n", 1),
            ("1e-2000000000", "1n", 1),
            ("1e2000000000", "9223372036854775807", i64::MAX),
        ] {
            let quantity: Quantity = text.parse().unwrap();
            assert_eq!((quantity.to_string().as_str(), quantity.units()), (canonical, units), "{text}");
        }
    }

    #[test]
    fn refuses_what_is_no_quantity() {
        for text in ["", "Mi", ".", "1.2.3", "1 Gi", "1GB", "1K", "1e", "--1", "1,5"] {
            assert!(text.parse::<Quantity>().is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(512))]

        #[test]
        fn whatever_parses_survives_printing(
            text in prop_oneof![
                "[-+]?[0-9.]{0,45}([numkMGTPE]i?|e-?[0-9]{1,11})?",
                any::<Vec<u8>>().prop_map(|bytes| String::from_utf8_lossy(&bytes).into_owned()),
            ]
        ) {
            if let Ok(quantity) = text.parse::<Quantity>() {
                prop_assert_eq!(quantity.to_string().parse(), Ok(quantity));
            }
        }
    }
}
