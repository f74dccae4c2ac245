//! What an expression gives.

use std::cmp::Ordering;
use std::sync::Arc;

use core::net::IpAddr;

use crate::cluster::{Quantity, Str};

#[derive(Clone, Debug)]
pub enum Value {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    Text(Str),
    List(Arc<[Value]>),
    Map(Arc<[(Value, Value)]>),
    Optional(Option<Arc<Value>>),
    Quantity(Quantity),
    Version(Arc<semver::Version>),
    Address(IpAddr),
    /// An address and the length of its prefix.
    Network(IpAddr, u32),
    /// The device and its parts are looked up only when read, since most selectors read little.
    Device,
    Domains(Section),
    Domain(Section, Str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Attributes,
    Capacity,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The scheduler fails too, in these words.
    Runtime(Str),
    /// What podfit's CEL lacks, as a noun.
    Unsupported(Str),
}

pub type Outcome = Result<Value, Failure>;

impl Failure {
    pub(super) fn runtime(text: impl Into<Str>) -> Self {
        Self::Runtime(text.into())
    }

    pub(super) fn unsupported(what: impl Into<Str>) -> Self {
        Self::Unsupported(what.into())
    }
}

impl Value {
    /// Values of different types are unequal, except for numbers.
    pub(super) fn equals(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Null) | (Self::Optional(None), Self::Optional(None)) => true,
            (Self::Optional(Some(a)), Self::Optional(Some(b))) => a.equals(b),
            (Self::List(a), Self::List(b)) => {
                a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.equals(b))
            }
            (Self::Map(a), Self::Map(b)) => {
                a.len() == b.len()
                    && a.iter().all(|(key, value)| {
                        b.iter().any(|other| key.equals(&other.0) && value.equals(&other.1))
                    })
            }
            (Self::Address(a), Self::Address(b)) => a == b,
            (Self::Network(a, bits), Self::Network(b, other_bits)) => (a, bits) == (b, other_bits),
            _ => self.order(other).or_else(|| self.compare_to(other)) == Some(Ordering::Equal),
        }
    }

    /// As `<` orders them.
    pub(super) fn order(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Bool(a), Self::Bool(b)) => Some(a.cmp(b)),
            (Self::Text(a), Self::Text(b)) => Some(a.cmp(b)),
            (Self::Double(_), _) | (_, Self::Double(_)) => self.real()?.partial_cmp(&other.real()?),
            _ => Some(self.whole()?.cmp(&other.whole()?)),
        }
    }

    /// As `compareTo` orders them.
    pub(super) fn compare_to(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Quantity(a), Self::Quantity(b)) => Some(a.cmp(b)),
            (Self::Version(a), Self::Version(b)) => Some(a.cmp_precedence(b)),
            _ => None,
        }
    }

    pub(super) fn whole(&self) -> Option<i128> {
        match self {
            Self::Int(number) => Some((*number).into()),
            Self::Uint(number) => Some((*number).into()),
            _ => None,
        }
    }

    pub(super) fn real(&self) -> Option<f64> {
        if let Self::Double(number) = self { Some(*number) } else { self.whole().map(|number| number as f64) }
    }

    /// A scalar as a person would write it.
    pub fn shown(&self) -> Option<Str> {
        Some(match self {
            Self::Text(text) => text.clone(),
            Self::Bool(flag) => flag.to_string().into(),
            Self::Int(_) | Self::Uint(_) => self.whole()?.to_string().into(),
            Self::Quantity(quantity) => quantity.to_string().into(),
            Self::Version(version) => version.to_string().into(),
            _ => return None,
        })
    }

    /// What making or comparing it costs, so that no expression can build a huge one.
    pub(super) fn weight(&self) -> usize {
        match self {
            Self::Text(text) => 1 + text.len() / 16,
            Self::List(items) => 1 + items.iter().map(Self::weight).sum::<usize>(),
            Self::Map(entries) => {
                1 + entries.iter().map(|(key, value)| key.weight() + value.weight()).sum::<usize>()
            }
            Self::Optional(Some(value)) => 1 + value.weight(),
            _ => 1,
        }
    }

    /// How many lists, maps and optionals lie within each other.
    pub(super) fn depth(&self) -> usize {
        match self {
            Self::List(items) => 1 + items.iter().map(Self::depth).max().unwrap_or(0),
            Self::Map(entries) => {
                1 + entries.iter().map(|(key, value)| key.depth().max(value.depth())).max().unwrap_or(0)
            }
            Self::Optional(Some(value)) => 1 + value.depth(),
            _ => 0,
        }
    }
}
