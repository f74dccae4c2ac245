//! The functions and operators that work on values: CEL's own, and Kubernetes' libraries.

use std::sync::Arc;

use core::net::IpAddr;
use itertools::Itertools;
use regex::Regex;

use super::Value::{self, *};
use super::value::{Failure, Outcome};
use crate::cluster::Quantity as Amount;

/// A longer result of `replace` or `join` is not worked out.
const LONGEST_TEXT: usize = 1 << 16;

type Library = fn(&str, &[Value]) -> Option<Outcome>;

/// A method has its target first.
pub fn call(name: &str, operands: &[Value]) -> Outcome {
    let libraries: [Library; 6] = [operators, conversions, strings, lists, measures, networks];
    libraries.iter().find_map(|library| library(name, operands)).unwrap_or_else(|| {
        Err(match name {
            "<" | "<=" | ">" | ">=" | "!" => Failure::runtime("no such overload"),
            _ => Failure::unsupported(format!("this use of {name}")),
        })
    })
}

pub fn search(name: &str, text: &str, pattern: &Regex) -> Value {
    match name {
        "matches" => Bool(pattern.is_match(text)),
        "find" => Text(pattern.find(text).map_or("", |found| found.as_str()).into()),
        _ => texts(pattern.find_iter(text).map(|found| found.as_str())),
    }
}

fn texts<'a>(parts: impl Iterator<Item = &'a str>) -> Value {
    List(parts.map(|part| Text(part.into())).collect())
}

fn fails(text: &str) -> Option<Outcome> {
    Some(Err(Failure::runtime(text)))
}

fn operators(name: &str, operands: &[Value]) -> Option<Outcome> {
    Some(Ok(match (name, operands) {
        ("==" | "!=", [a, b]) => Bool(a.equals(b) == (name == "==")),
        ("<", [a, b]) => Bool(a.order(b)?.is_lt()),
        ("<=", [a, b]) => Bool(a.order(b)?.is_le()),
        (">", [a, b]) => Bool(a.order(b)?.is_gt()),
        (">=", [a, b]) => Bool(a.order(b)?.is_ge()),
        ("!", [Bool(flag)]) => Bool(!flag),
        ("in", [item, List(items)]) => Bool(items.iter().any(|other| other.equals(item))),
        ("in", [key, Map(entries)]) => Bool(entries.iter().any(|(other, _)| other.equals(key))),
        ("[…]", items) => List(items.into()),
        ("{…}", items) => Map(items.iter().cloned().tuples().collect()),
        ("+", [Text(a), Text(b)]) => Text(format!("{a}{b}").into()),
        ("+", [List(a), List(b)]) => List(a.iter().chain(b.iter()).cloned().collect()),
        ("-", [Double(number)]) => Double(-number),
        ("-", [number @ Int(_)]) => return operators(name, &[Int(0), number.clone()]),
        ("+", [Double(a), Double(b)]) => Double(a + b),
        ("-", [Double(a), Double(b)]) => Double(a - b),
        ("*", [Double(a), Double(b)]) => Double(a * b),
        ("/", [Double(a), Double(b)]) => Double(a / b),
        ("/", [Int(_), Int(0)] | [Uint(_), Uint(0)]) => return fails("division by zero"),
        ("%", [Int(_), Int(0)] | [Uint(_), Uint(0)]) => return fails("modulus by zero"),
        (_, [a @ Int(_), b @ Int(_)] | [a @ Uint(_), b @ Uint(_)]) => {
            let (x, y) = (a.whole()?, b.whole()?);
            let exact = match name {
                "+" => x + y,
                "-" => x - y,
                "*" => x.saturating_mul(y),
                "/" => x / y,
                "%" => x % y,
                _ => return None,
            };
            let fitted =
                if matches!(a, Int(_)) { exact.try_into().map(Int) } else { exact.try_into().map(Uint) };
            return fitted.ok().map(Ok).or_else(|| fails("integer overflow"));
        }
        _ => return None,
    }))
}

fn conversions(name: &str, operands: &[Value]) -> Option<Outcome> {
    Some(Ok(match (name, operands) {
        ("dyn", [value]) => value.clone(),
        ("int", [Text(text)]) => Int(text.parse().ok()?),
        ("int", [Double(number)]) if number.abs() < 9e18 => Int(*number as i64),
        ("int", [number]) => Int(number.whole()?.try_into().ok()?),
        ("uint", [Text(text)]) => Uint(text.parse().ok()?),
        ("uint", [number]) => Uint(number.whole()?.try_into().ok()?),
        ("double", [Text(text)]) => Double(text.parse().ok()?),
        ("double", [number]) => Double(number.real()?),
        ("bool", [Text(text)]) => Bool(text.parse().ok()?),
        ("bool", [Bool(flag)]) => Bool(*flag),
        ("string", [value @ (Text(_) | Bool(_) | Int(_) | Uint(_))]) => Text(value.shown()?),
        ("size", [Text(text)]) => Int(text.chars().count() as i64),
        ("size", [List(items)]) => Int(items.len() as i64),
        ("size", [Map(entries)]) => Int(entries.len() as i64),
        ("optional.of", [value]) => Optional(Some(Arc::new(value.clone()))),
        ("optional.none", []) => Optional(None),
        ("hasValue", [Optional(value)]) => Bool(value.is_some()),
        ("value", [Optional(Some(value))]) => Value::clone(value),
        ("value", [Optional(None)]) => return fails("optional.none() dereference"),
        _ => return None,
    }))
}

fn strings(name: &str, operands: &[Value]) -> Option<Outcome> {
    let [Text(text), operands @ ..] = operands else { return None };
    // CEL counts characters.
    let offset = |index: &i64| {
        text.char_indices().map(|(at, _)| at).chain([text.len()]).nth((*index).try_into().ok()?)
    };
    let index = |found: Option<usize>| Int(found.map_or(-1, |at| text[..at].chars().count() as i64));
    Some(Ok(match (name, operands) {
        ("contains", [Text(part)]) => Bool(text.contains(part.as_str())),
        ("startsWith", [Text(part)]) => Bool(text.starts_with(part.as_str())),
        ("endsWith", [Text(part)]) => Bool(text.ends_with(part.as_str())),
        ("lowerAscii", []) => Text(text.to_ascii_lowercase().into()),
        ("upperAscii", []) => Text(text.to_ascii_uppercase().into()),
        ("trim", []) => Text(text.trim().into()),
        ("charAt", [Int(at)]) => Text(text[offset(at)?..].chars().take(1).collect()),
        ("substring", [Int(from)]) => Text(text[offset(from)?..].into()),
        ("substring", [Int(from), Int(to)]) => Text(text.get(offset(from)?..offset(to)?)?.into()),
        ("indexOf", [Text(part)]) => index(text.find(part.as_str())),
        ("indexOf", [Text(part), Int(from)]) => {
            let from = offset(from)?;
            index(text[from..].find(part.as_str()).map(|at| at + from))
        }
        ("lastIndexOf", [Text(part)]) => index(text.rfind(part.as_str())),
        ("split", [Text(separator)]) if separator.is_empty() => texts(text.split_inclusive(|_| true)),
        ("split", [Text(separator)]) => texts(text.split(separator.as_str())),
        ("split", [Text(separator), Int(most)]) if !separator.is_empty() => {
            texts(text.splitn((*most).try_into().unwrap_or(usize::MAX), separator.as_str()))
        }
        ("replace", [Text(old), Text(new), most @ ..])
            if text.len().saturating_mul(new.len()) <= LONGEST_TEXT =>
        {
            let most = match most {
                [] => usize::MAX,
                [Int(most)] => (*most).try_into().unwrap_or(usize::MAX),
                _ => return None,
            };
            Text(text.replacen(old.as_str(), new, most).into())
        }
        ("format", [List(values)]) => Text(formatted(text, values)?.into()),
        _ => return None,
    }))
}

/// With `%s`, `%d` and `%%`.
fn formatted(pattern: &str, values: &[Value]) -> Option<String> {
    let (mut text, mut chars, mut values) = (String::new(), pattern.chars(), values.iter());
    while let Some(c) = chars.next() {
        match (c, if c == '%' { chars.next() } else { None }) {
            ('%', Some('s')) => {
                text += &values.next().filter(|value| value.order(value).is_some())?.shown()?
            }
            ('%', Some('d')) => text += &values.next()?.whole()?.to_string(),
            (_, Some('%') | None) => text.push(c),
            _ => return None,
        }
    }
    Some(text)
}

fn lists(name: &str, operands: &[Value]) -> Option<Outcome> {
    let [List(items), operands @ ..] = operands else { return None };
    let holds = |all: &[Value], item: &Value| all.iter().any(|other| other.equals(item));
    let covers = |all: &[Value], some: &[Value]| some.iter().all(|item| holds(all, item));
    let extreme = |order| {
        items
            .iter()
            .try_fold(items.first()?, |best, item| Some(if item.order(best)? == order { item } else { best }))
    };
    let index = |found: Option<usize>| Int(found.map_or(-1, |at| at as i64));
    Some(Ok(match (name, operands) {
        ("join", []) => return lists(name, &[List(items.clone()), Text("".into())]),
        ("join", [Text(separator)]) if items.len().saturating_mul(separator.len()) <= LONGEST_TEXT => {
            let parts =
                items.iter().map(|item| if let Text(text) = item { Some(text.as_str()) } else { None });
            Text(parts.collect::<Option<Vec<_>>>()?.join(separator).into())
        }
        ("indexOf", [item]) => index(items.iter().position(|other| other.equals(item))),
        ("lastIndexOf", [item]) => index(items.iter().rposition(|other| other.equals(item))),
        ("isSorted", []) => Bool(
            items
                .iter()
                .tuple_windows()
                .try_fold(true, |so_far, (a, b)| Some(so_far && a.order(b)?.is_le()))?,
        ),
        ("min", []) => extreme(std::cmp::Ordering::Less)?.clone(),
        ("max", []) => extreme(std::cmp::Ordering::Greater)?.clone(),
        ("sum", []) => {
            let Some((first, rest)) = items.split_first() else { return Some(Ok(Int(0))) };
            first.real()?;
            return Some(rest.iter().try_fold(first.clone(), |sum, item| call("+", &[sum, item.clone()])));
        }
        ("sets.contains", [List(others)]) => Bool(covers(items, others)),
        ("sets.equivalent", [List(others)]) => Bool(covers(items, others) && covers(others, items)),
        ("sets.intersects", [List(others)]) => Bool(others.iter().any(|item| holds(items, item))),
        _ => return None,
    }))
}

/// Quantities and versions.
fn measures(name: &str, operands: &[Value]) -> Option<Outcome> {
    let amount = |value: &Value| match value {
        Quantity(amount) => Some(*amount),
        Int(units) => Some(Amount::from_units(*units)),
        _ => None,
    };
    let part = |number: u64| number.try_into().ok().map(Int);
    Some(Ok(match (name, operands) {
        ("quantity", [Text(text)]) => Quantity(text.parse().ok()?),
        ("isQuantity", [Text(text)]) => Bool(text.parse::<Amount>().is_ok()),
        ("semver", [Text(text)] | [Text(text), Bool(false)]) => Version(Arc::new(text.parse().ok()?)),
        ("semver", [Text(text), Bool(true)]) => Version(Arc::new(normalised(text)?)),
        ("isSemver", [Text(text)] | [Text(text), Bool(false)]) => {
            Bool(text.parse::<semver::Version>().is_ok())
        }
        ("isSemver", [Text(text), Bool(true)]) => Bool(normalised(text).is_some()),
        ("compareTo", [a, b]) => Int(a.compare_to(b)? as i64),
        ("isGreaterThan", [a, b]) => Bool(a.compare_to(b)?.is_gt()),
        ("isLessThan", [a, b]) => Bool(a.compare_to(b)?.is_lt()),
        ("add", [Quantity(a), b]) => Quantity(*a + amount(b)?),
        ("sub", [Quantity(a), b]) => Quantity(*a - amount(b)?),
        ("sign", [Quantity(a)]) => Int(a.cmp(&Amount::default()) as i64),
        ("isInteger", [Quantity(a)]) => Bool(a.is_whole()),
        ("asInteger", [Quantity(a)]) if a.is_whole() => Int(a.units()),
        ("asInteger", [Quantity(_)]) => return fails("cannot convert value to integer"),
        ("asApproximateFloat", [Quantity(a)]) => Double(a.as_f64()),
        ("major", [Version(version)]) => part(version.major)?,
        ("minor", [Version(version)]) => part(version.minor)?,
        ("patch", [Version(version)]) => part(version.patch)?,
        _ => return None,
    }))
}

/// Without a leading `v` or leading zeros, and with a missing minor or patch as 0.
fn normalised(text: &str) -> Option<semver::Version> {
    let text = text.strip_prefix('v').unwrap_or(text);
    let (numbers, rest) = text.split_at(text.find(['-', '+']).unwrap_or(text.len()));
    let numbers: Vec<u64> = numbers.split('.').map(str::parse).try_collect().ok()?;
    let wanted = if rest.is_empty() { 3 } else { 0 };
    format!("{}{rest}", numbers.into_iter().pad_using(wanted, |_| 0).join(".")).parse().ok()
}

fn networks(name: &str, operands: &[Value]) -> Option<Outcome> {
    let bits = |address: &IpAddr| match address {
        IpAddr::V4(address) => (u128::from(address.to_bits()), 32),
        IpAddr::V6(address) => (address.to_bits(), 128),
    };
    let address =
        |text: &str| text.parse::<IpAddr>().ok().filter(|address| address.to_canonical() == *address);
    let network = |text: &str| {
        let (first, length) = text.split_once('/')?;
        let (first, length) = (address(first)?, length.parse().ok()?);
        (length <= bits(&first).1).then_some(Network(first, length))
    };
    Some(Ok(match (name, operands) {
        ("ip", [Text(text)]) => Address(address(text)?),
        ("ip", [Network(first, _)]) => Address(*first),
        ("isIP", [Text(text)]) => Bool(address(text).is_some()),
        ("cidr", [Text(text)]) => network(text)?,
        ("isCIDR", [Text(text)]) => Bool(network(text).is_some()),
        ("family", [Address(address)]) => Int(if address.is_ipv4() { 4 } else { 6 }),
        ("isLoopback", [Address(address)]) => Bool(address.is_loopback()),
        ("isUnspecified", [Address(address)]) => Bool(address.is_unspecified()),
        ("prefixLength", [Network(_, length)]) => Int((*length).into()),
        ("containsIP", [range, Text(text)]) => {
            return networks(name, &[range.clone(), Address(address(text)?)]);
        }
        ("containsCIDR", [range, Text(text)]) => return networks(name, &[range.clone(), network(text)?]),
        ("containsCIDR", [Network(_, length), Network(_, inner)]) if inner < length => Bool(false),
        ("containsIP", [Network(first, length), Address(other)])
        | ("containsCIDR", [Network(first, length), Network(other, _)]) => {
            let ((ours, width), (theirs, other_width)) = (bits(first), bits(other));
            Bool(width == other_width && (ours ^ theirs).checked_shr(width - length).unwrap_or(0) == 0)
        }
        _ => return None,
    }))
}
