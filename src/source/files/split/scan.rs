//! Finds where a JSON string, object or array ends, 64 bytes at a time.

use crate::source::limits::NESTING;

const BLOCK: usize = 64;

/// Fed one stretch of a value after another, from its opening quote or bracket on.
#[derive(Default)]
pub struct Scan {
    depth: usize,
    in_string: bool,
    escaped: bool,
}

impl Scan {
    pub fn is_too_deep(&self) -> bool {
        self.depth > NESTING
    }

    /// The offset just past the end of the value, or past the bracket that is one too deep.
    pub fn feed(&mut self, bytes: &[u8]) -> Option<usize> {
        let (blocks, rest) = bytes.as_chunks::<BLOCK>();
        for (index, block) in blocks.iter().enumerate() {
            let has_escape = self.escaped || block.iter().fold(false, |found, byte| found | (*byte == b'\\'));
            let end =
                if has_escape || self.depth == 0 { self.bytewise(block) } else { self.blockwise(block) };
            if let Some(end) = end {
                return Some(index * BLOCK + end);
            }
        }
        self.bytewise(rest).map(|end| blocks.len() * BLOCK + end)
    }

    fn bytewise(&mut self, bytes: &[u8]) -> Option<usize> {
        let last = bytes.iter().position(|byte| match byte {
            _ if std::mem::take(&mut self.escaped) => false,
            b'"' => {
                self.in_string = !self.in_string;
                !self.in_string && self.depth == 0
            }
            b'\\' => {
                self.escaped = self.in_string;
                false
            }
            b'{' | b'[' | b'}' | b']' if !self.in_string => self.bracket(*byte),
            _ => false,
        });
        last.map(|at| at + 1)
    }

    fn blockwise(&mut self, block: &[u8; BLOCK]) -> Option<usize> {
        // A byte is in a string if an odd number of quotes lie at or before it.
        let quotes = bits(block, |byte| byte == b'"');
        let odd = [1, 2, 4, 8, 16, 32].iter().fold(quotes, |bits, shift| bits ^ (bits << shift));
        let in_string = if self.in_string { !odd } else { odd };
        let mut brackets = bits(block, |byte| (byte | 0x20 == b'{') | (byte | 0x20 == b'}')) & !in_string;
        while brackets != 0 {
            let at = brackets.trailing_zeros() as usize;
            if self.bracket(block[at]) {
                return Some(at + 1);
            }
            brackets &= brackets - 1;
        }
        self.in_string = in_string >> (BLOCK - 1) == 1;
        None
    }

    /// Returns whether the scan ends here.
    fn bracket(&mut self, byte: u8) -> bool {
        self.depth = (self.depth + 2 * usize::from(byte | 0x20 == b'{')).saturating_sub(1);
        self.depth == 0 || self.is_too_deep()
    }
}

/// One bit for each byte that passes, in a form that the compiler turns into vector code.
#[inline]
fn bits(block: &[u8; BLOCK], passes: impl Fn(u8) -> bool) -> u64 {
    /// Moves the lowest bit of each of eight bytes into the top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut flags = [0; BLOCK];
    for (flag, byte) in flags.iter_mut().zip(block) {
        *flag = u8::from(passes(*byte));
    }
    let words = flags.as_chunks::<8>().0.iter().enumerate();
    words.fold(0, |bits, (index, word)| {
        bits | (u64::from_le_bytes(*word).wrapping_mul(GATHER) >> 56) << (8 * index)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;

    fn values() -> impl Strategy<Value = Value> {
        let text = || prop_oneof![r#"[a{}\[\]"\\é]{0,9}"#, r"[a{}\[\]]{0,90}"];
        text().prop_map(Value::from).prop_recursive(5, 60, 6, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..6).prop_map(Value::from),
                prop::collection::btree_map(text(), inner, 0..6).prop_map(|fields| json!(fields)),
            ]
        })
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(300))]

        #[test]
        fn finds_the_end_however_the_text_is_cut(value in values(), stretch in 1_usize..400) {
            let text = value.to_string();
            let followed = format!("{text},{text}{}", " ".repeat(BLOCK));
            let mut scan = Scan::default();
            let mut stretches = followed.as_bytes().chunks(stretch).enumerate();
            let end = stretches.find_map(|(index, bytes)| Some(index * stretch + scan.feed(bytes)?));
            prop_assert_eq!(end, Some(text.len()));
        }
    }
}
