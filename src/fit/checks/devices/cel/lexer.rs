//! An expression's text as tokens.

use std::ops::Range;

use super::Value;

/// The longer first.
const SIGNS: &str = "&& || == != <= >= < > + - * / % ! ? : . , ( ) [ ] { }";

#[derive(Clone, Debug)]
pub enum Token<'a> {
    Literal(Value),
    Name(&'a str),
    Sign(&'a str),
}

/// Each with its place in the text. `None` for text that is no CEL, or that has a bytes literal.
pub fn tokens(text: &str) -> Option<Vec<(Token<'_>, Range<usize>)>> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while !rest.is_empty() {
        let start = text.len() - rest.len();
        if rest.starts_with("//") {
            rest = rest.split_once('\n').map_or("", |(_, after)| after).trim_start();
            continue;
        }
        let (token, after) = token(rest)?;
        tokens.push((token, start..text.len() - after.len()));
        rest = after.trim_start();
    }
    Some(tokens)
}

fn token(text: &str) -> Option<(Token<'_>, &str)> {
    let starts_with_digit = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
    let unprefixed = text.strip_prefix(['r', 'R']).unwrap_or(text);
    if unprefixed.starts_with(['"', '\'']) {
        let (text, rest) = string(unprefixed, unprefixed.len() < text.len())?;
        return Some((Token::Literal(Value::Text(text.into())), rest));
    }
    if starts_with_digit(text.strip_prefix('.').unwrap_or(text)) {
        return number(text).map(|(number, rest)| (Token::Literal(number), rest));
    }
    Some(match split_while(text, |c| c.is_ascii_alphanumeric() || c == '_') {
        ("true", rest) => (Token::Literal(Value::Bool(true)), rest),
        ("false", rest) => (Token::Literal(Value::Bool(false)), rest),
        ("null", rest) => (Token::Literal(Value::Null), rest),
        ("in", rest) => (Token::Sign("in"), rest),
        ("", _) => SIGNS.split(' ').find_map(|sign| Some((Token::Sign(sign), text.strip_prefix(sign)?)))?,
        (name, rest) => (Token::Name(name), rest),
    })
}

fn split_while(text: &str, belongs: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !belongs(c)).unwrap_or(text.len()))
}

fn number(text: &str) -> Option<(Value, &str)> {
    let hexadecimal = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"));
    let radix = if hexadecimal.is_some() { 16 } else { 10 };
    let (digits, after_digits) = split_while(hexadecimal.unwrap_or(text), |c| c.is_digit(radix));
    let past_digits = |text| {
        Some(split_while(text, |c| c.is_ascii_digit()))
            .filter(|(digits, _)| !digits.is_empty())
            .map(|(_, rest)| rest)
    };
    let mut rest = after_digits.strip_prefix('.').and_then(past_digits).unwrap_or(after_digits);
    let exponent =
        rest.strip_prefix(['e', 'E']).map(|signed| signed.strip_prefix(['+', '-']).unwrap_or(signed));
    rest = exponent.and_then(past_digits).unwrap_or(rest);
    if rest.len() < after_digits.len() {
        return Some((Value::Double(text[..text.len() - rest.len()].parse().ok()?), rest));
    }
    match rest.strip_prefix(['u', 'U']) {
        Some(rest) => Some((Value::Uint(u64::from_str_radix(digits, radix).ok()?), rest)),
        None => Some((Value::Int(i64::from_str_radix(digits, radix).ok()?), rest)),
    }
}

fn string(text: &str, is_raw: bool) -> Option<(String, &str)> {
    let quote = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| text.starts_with(quote))?;
    let (mut string, mut chars) = (String::new(), text[quote.len()..].chars());
    loop {
        if let Some(rest) = chars.as_str().strip_prefix(quote) {
            return Some((string, rest));
        }
        string.push(match chars.next()? {
            '\\' if !is_raw => escaped(&mut chars)?,
            c => c,
        });
    }
}

fn escaped(chars: &mut std::str::Chars) -> Option<char> {
    let (first, digits, radix) = match chars.next()? {
        'x' | 'X' => (0, 2, 16),
        'u' => (0, 4, 16),
        'U' => (0, 8, 16),
        c @ '0'..='3' => (c.to_digit(8)?, 2, 8),
        c @ ('\\' | '"' | '\'' | '`' | '?') => return Some(c),
        c => {
            return "abfnrtv"
                .chars()
                .zip("\x07\x08\x0c\n\r\t\x0b".chars())
                .find_map(|(letter, meant)| (letter == c).then_some(meant));
        }
    };
    char::from_u32(
        (0..digits).try_fold(first, |code, _| Some(code * radix + chars.next()?.to_digit(radix)?))?,
    )
}
