//! Karpenter's arithmetic on requirements: each label key has a set of values, and sets intersect.

use std::fmt;

use itertools::Itertools;

use super::api::Rule;
use super::keys::stable;
use crate::cluster::{Labels, Map, Operator, Requirement, Str};
use crate::words::alternatives;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Values {
    /// None stands for `DoesNotExist`.
    Only(Vec<Str>),
    /// With a bound, only integers are in it.
    AllBut { excluded: Vec<Str>, least: Option<i64>, most: Option<i64> },
}

impl Values {
    pub const ANY: Self = Self::AllBut { excluded: Vec::new(), least: None, most: None };

    pub fn one(value: impl Into<Str>) -> Self {
        Self::Only(vec![value.into()])
    }

    pub fn none_of(excluded: Vec<Str>) -> Self {
        Self::AllBut { excluded, least: None, most: None }
    }

    pub fn of(operator: &Operator, values: &[Str]) -> Self {
        let bound = || values.first().and_then(|value| value.parse::<i64>().ok());
        let between = |least, most| Self::AllBut { excluded: Vec::new(), least, most };
        match operator.as_str() {
            "In" => Self::Only(values.to_vec()),
            "NotIn" => Self::none_of(values.to_vec()),
            "Exists" => Self::ANY,
            "Gt" if let Some(bound) = bound() => between(Some(bound.saturating_add(1)), None),
            "Gte" if let Some(bound) = bound() => between(Some(bound), None),
            "Lt" if let Some(bound) = bound() => between(None, Some(bound.saturating_sub(1))),
            "Lte" if let Some(bound) = bound() => between(None, Some(bound)),
            _ => Self::Only(Vec::new()),
        }
    }

    pub fn has(&self, value: &str) -> bool {
        match self {
            Self::Only(listed) => listed.iter().any(|listed| listed == value),
            Self::AllBut { excluded, least, most } => {
                let is_within = |number: i64| {
                    least.is_none_or(|least| number >= least) && most.is_none_or(|most| number <= most)
                };
                ((least.is_none() && most.is_none()) || value.parse().is_ok_and(is_within))
                    && excluded.iter().all(|listed| listed != value)
            }
        }
    }

    /// In the order of `self`, where both are lists.
    pub fn and(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Only(listed), set) | (set, Self::Only(listed)) => {
                Self::Only(listed.iter().filter(|value| set.has(value)).cloned().collect())
            }
            (
                Self::AllBut { excluded, least, most },
                Self::AllBut { excluded: more, least: low, most: high },
            ) => {
                let (least, most) = (*least.max(low), most.iter().chain(high).min().copied());
                match least.zip(most) {
                    Some((least, most)) if least > most => Self::Only(Vec::new()),
                    _ => Self::AllBut {
                        excluded: excluded.iter().chain(more).unique().cloned().collect(),
                        least,
                        most,
                    },
                }
            }
        }
    }

    pub fn listed(&self) -> Option<&[Str]> {
        if let Self::Only(listed) = self { Some(listed) } else { None }
    }

    pub fn is_empty(&self) -> bool {
        self.listed().is_some_and(<[Str]>::is_empty)
    }

    /// Whether it is `NotIn` or `DoesNotExist`.
    pub fn allows_absence(&self) -> bool {
        match self {
            Self::Only(listed) => listed.is_empty(),
            Self::AllBut { excluded, least, most } => {
                !excluded.is_empty() && least.is_none() && most.is_none()
            }
        }
    }

    pub fn meets(&self, other: &Self) -> bool {
        !self.and(other).is_empty() || (self.allows_absence() && other.allows_absence())
    }

    /// `None` where there is no bound, and 0 where it holds no number.
    pub fn greatest(&self) -> Option<i64> {
        match self {
            Self::Only(listed) => {
                Some(listed.iter().filter_map(|value| value.parse().ok()).max().unwrap_or(0))
            }
            Self::AllBut { most, .. } => *most,
        }
    }

    /// No number in it from `start` on is less than this.
    pub fn least_from(&self, start: i64) -> i64 {
        match self {
            Self::Only(listed) => listed
                .iter()
                .filter_map(|value| value.parse().ok())
                .filter(|number| *number >= start)
                .min()
                .unwrap_or(start),
            Self::AllBut { least, .. } => least.unwrap_or(start).max(start),
        }
    }

    /// A value for a node's label. `None` where it may go without.
    pub fn sample(&self) -> Option<Str> {
        match self {
            Self::Only(listed) => listed.first().cloned(),
            _ if self.allows_absence() => None,
            Self::AllBut { least, most, .. } => Some(least.or(*most).unwrap_or(0).to_string().into()),
        }
    }
}

/// `a or b`, `anything but a`, `5 or more`.
impl fmt::Display for Values {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Only(listed) if listed.is_empty() => out.write_str("no value"),
            Self::Only(listed) => out.write_str(&alternatives(listed, 4)),
            Self::AllBut { least: Some(least), most: Some(most), .. } => write!(out, "{least} to {most}"),
            Self::AllBut { least: Some(least), .. } => write!(out, "{least} or more"),
            Self::AllBut { most: Some(most), .. } => write!(out, "{most} or less"),
            Self::AllBut { excluded, .. } if excluded.is_empty() => out.write_str("any value"),
            Self::AllBut { excluded, .. } => write!(out, "anything but {}", alternatives(excluded, 4)),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Requirements(Map<Values>);

impl Requirements {
    pub fn of_rules(rules: &[Rule]) -> Self {
        let mut all = Self::default();
        rules.iter().for_each(|rule| all.add(&rule.key, Values::of(&rule.operator, &rule.values)));
        all
    }

    pub fn with_labels(mut self, labels: &Labels) -> Self {
        labels.iter().for_each(|(key, value)| self.add(key, Values::one(value.clone())));
        self
    }

    pub fn with_term(mut self, term: &[Requirement]) -> Self {
        term.iter().for_each(|rule| self.add(&rule.key, Values::of(&rule.operator, &rule.values)));
        self
    }

    pub fn add(&mut self, key: &Str, values: Values) {
        let key = stable(key);
        let values = match self.0.get(&key) {
            Some(known) => values.and(known),
            None => values,
        };
        self.0.insert(key, values);
    }

    pub fn get(&self, key: &str) -> Option<&Values> {
        self.0.get(key)
    }

    pub fn or_any(&self, key: &str) -> &Values {
        static ANY: Values = Values::ANY;
        self.get(key).unwrap_or(&ANY)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Str, &Values)> + Clone {
        self.0.iter()
    }

    /// Whether a pod's set for one key is compatible. `is_open` for a key that instance types decide later.
    pub fn allows(&self, key: &str, wanted: &Values, is_open: bool) -> bool {
        self.get(key).map_or_else(|| is_open || wanted.allows_absence(), |offered| offered.meets(wanted))
    }

    pub fn allows_all(&self, wanted: &Self, is_open: impl Fn(&str) -> bool) -> bool {
        wanted.iter().all(|(key, values)| self.allows(key, values, is_open(key)))
    }
}
