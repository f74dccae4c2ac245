//! An expression's value for one device: names, fields, macros and the operators that need not
//! evaluate every operand.

use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use itertools::Itertools;
use regex::Regex;

use super::value::{Outcome, Section};
use super::{Expression, Failure, Form, Value, library};
use crate::cluster::Str;
use crate::cluster::api::{Attribute, Device};

/// Far above what a selector within the API server's cost limit usually takes.
const MOST_STEPS: usize = 50_000;
const DEEPEST_VALUE: usize = 16;

/// Regular expressions, compiled once for all devices.
#[derive(Default)]
pub struct Patterns(Mutex<HashMap<Str, Option<Arc<Regex>>>>);

pub struct Evaluator<'a> {
    driver: &'a Str,
    device: &'a Device,
    patterns: &'a Patterns,
    variables: Vec<(&'a str, Value)>,
    steps: usize,
}

fn no_such_overload() -> Failure {
    Failure::runtime("no such overload")
}

impl<'a> Evaluator<'a> {
    pub fn new(driver: &'a Str, device: &'a Device, patterns: &'a Patterns) -> Self {
        Self { driver, device, patterns, variables: Vec::new(), steps: 0 }
    }

    /// As `cel.bind` does, for all that is evaluated from now on.
    pub fn bind(&mut self, name: &'a str, expression: &'a Expression) -> Result<(), Failure> {
        let value = self.evaluate(expression)?;
        self.variables.push((name, value));
        Ok(())
    }

    pub fn evaluate(&mut self, expression: &'a Expression) -> Outcome {
        if self.steps > MOST_STEPS {
            return Err(Failure::unsupported("so long a computation"));
        }
        let value = match &expression.form {
            Form::Literal(value) => value.clone(),
            Form::Name(name) => match self.variables.iter().rfind(|(bound, _)| name == bound) {
                Some((_, value)) => value.clone(),
                None if name == "device" => Value::Device,
                None => return Err(Failure::unsupported(format!("the name {name}"))),
            },
            Form::Call(name, operands) => self.call(name, operands)?,
        };
        self.steps += value.weight();
        if value.depth() > DEEPEST_VALUE { Err(Failure::unsupported("so deep a value")) } else { Ok(value) }
    }

    fn call(&mut self, name: &str, operands: &'a [Expression]) -> Outcome {
        match (name, operands) {
            ("&&" | "||", _) => {
                decided_by(name == "||", operands.iter().map(|operand| self.evaluate(operand)))
            }
            ("?:", [test, then, otherwise]) => match self.evaluate(test)? {
                Value::Bool(holds) => self.evaluate(if holds { then } else { otherwise }),
                _ => Err(no_such_overload()),
            },
            ("[]" | "[?]", [target, key]) => {
                let (target, key) = (self.evaluate(target)?, self.evaluate(key)?);
                match (self.look_up(&target, &key)?, target) {
                    (found, Value::Optional(_)) => Ok(Value::Optional(found.map(Arc::new))),
                    (found, _) if name == "[?]" => Ok(Value::Optional(found.map(Arc::new))),
                    (Some(found), _) => Ok(found),
                    (None, Value::List(_)) => Err(Failure::runtime(format!(
                        "index out of bounds: {}",
                        key.shown().unwrap_or_default()
                    ))),
                    (None, _) => {
                        Err(Failure::runtime(format!("no such key: {}", key.shown().unwrap_or_default())))
                    }
                }
            }
            ("has", [field]) if let Some([target, key]) = field.operands_of("[]") => {
                let (target, key) = (self.evaluate(target)?, self.evaluate(key)?);
                Ok(Value::Bool(self.look_up(&target, &key)?.is_some()))
            }
            ("or" | "orValue", [optional, fallback]) => match self.evaluate(optional)? {
                Value::Optional(None) => self.evaluate(fallback),
                Value::Optional(Some(value)) if name == "orValue" => Ok(Value::clone(&value)),
                present @ Value::Optional(_) => Ok(present),
                _ => Err(no_such_overload()),
            },
            ("cel.bind", [variable, value, body]) if let Some(variable) = variable.name() => {
                // The scheduler evaluates it only if the body reads it.
                match self.evaluate(value) {
                    Ok(value) => self.with(variable, value, body),
                    Err(failure) => self.evaluate(body).map_err(|_| failure),
                }
            }
            ("all" | "exists" | "exists_one" | "filter" | "map", [range, variable, bodies @ ..])
                if let Some(variable) = variable.name() =>
            {
                self.comprehension(name, range, variable, bodies)
            }
            _ => {
                let values: Vec<_> = operands
                    .iter()
                    .map(|operand| self.evaluate(operand).and_then(|value| self.whole(value)))
                    .try_collect()?;
                match (name, &values[..]) {
                    ("matches" | "find" | "findAll", [Value::Text(text), Value::Text(pattern)]) => {
                        Ok(library::search(name, text, &*self.pattern(pattern)?))
                    }
                    _ => library::call(name, &values),
                }
            }
        }
    }

    fn with(&mut self, variable: &'a str, value: Value, body: &'a Expression) -> Outcome {
        self.variables.push((variable, value));
        let outcome = self.evaluate(body);
        self.variables.pop();
        outcome
    }

    fn comprehension(
        &mut self,
        name: &str,
        range: &'a Expression,
        variable: &'a str,
        bodies: &'a [Expression],
    ) -> Outcome {
        let items = match self.evaluate(range).and_then(|range| self.whole(range))? {
            Value::List(items) => items.to_vec(),
            Value::Map(entries) => entries.iter().map(|(key, _)| key.clone()).collect(),
            _ => return Err(no_such_overload()),
        };
        let (test, mapping) = match (name, bodies) {
            ("all" | "exists", [test]) => {
                return decided_by(
                    name == "exists",
                    items.into_iter().map(|item| self.with(variable, item, test)),
                );
            }
            ("exists_one" | "filter", [test]) => (Some(test), None),
            ("map", [mapping]) => (None, Some(mapping)),
            ("map", [test, mapping]) => (Some(test), Some(mapping)),
            _ => return Err(Failure::unsupported(format!("this form of {name}"))),
        };
        let mut kept = Vec::new();
        for item in items {
            match test.map_or(Ok(Value::Bool(true)), |test| self.with(variable, item.clone(), test))? {
                Value::Bool(true) => {
                    kept.push(mapping.map_or(Ok(item.clone()), |mapping| self.with(variable, item, mapping))?)
                }
                Value::Bool(false) => {}
                _ => return Err(no_such_overload()),
            }
        }
        Ok(if name == "exists_one" { Value::Bool(kept.len() == 1) } else { Value::List(kept.into()) })
    }

    fn look_up(&self, target: &Value, key: &Value) -> Result<Option<Value>, Failure> {
        Ok(match (target, key) {
            (Value::Optional(None), _) => None,
            (Value::Optional(Some(target)), _) => self.look_up(target, key)?,
            (Value::Device, Value::Text(field)) => Some(match field.as_str() {
                "driver" => Value::Text(self.driver.clone()),
                "attributes" => Value::Domains(Section::Attributes),
                "capacity" => Value::Domains(Section::Capacity),
                "allowMultipleAllocations" => Value::Bool(self.device.allow_multiple_allocations),
                _ => return Err(Failure::unsupported(format!("device.{field}"))),
            }),
            // A domain that the device lacks is there, and empty.
            (Value::Domains(section), Value::Text(domain)) => Some(Value::Domain(*section, domain.clone())),
            (Value::Domain(section, domain), Value::Text(name)) => {
                let mut names = self.names(*section);
                names
                    .find(|(_, found)| *found == (domain.as_str(), name.as_str()))
                    .map(|(key, _)| self.read(*section, key))
                    .transpose()?
            }
            (Value::Map(entries), _) => {
                entries.iter().find(|(known, _)| known.equals(key)).map(|(_, value)| value.clone())
            }
            (Value::List(items), _) if let Some(index) = key.whole() => {
                usize::try_from(index).ok().and_then(|index| items.get(index)).cloned()
            }
            _ => return Err(Failure::unsupported("a field of such a value")),
        })
    }

    /// Each as it is written, and as its domain and name.
    fn names(&self, section: Section) -> impl Iterator<Item = (&'a Str, (&'a str, &'a str))> + use<'a> {
        let (driver, device) = (self.driver, self.device);
        let attributes = device.attributes.keys().take_while(move |_| section == Section::Attributes);
        let capacity = device.capacity.keys().take_while(move |_| section == Section::Capacity);
        attributes.chain(capacity).map(move |key| (key, key.split_once('/').unwrap_or((driver, key))))
    }

    fn read(&self, section: Section, key: &str) -> Outcome {
        let value = match section {
            Section::Capacity => {
                self.device.capacity.get(key).map(|capacity| Value::Quantity(capacity.value))
            }
            Section::Attributes => self.device.attributes.get(key).and_then(of_attribute),
        };
        value.ok_or_else(|| Failure::unsupported(format!("the type of the attribute {key}")))
    }

    /// A part of the device as a map, for a function that needs all of it.
    fn whole(&self, value: Value) -> Outcome {
        let entries: Result<Arc<[_]>, Failure> = match &value {
            Value::Domains(section) => {
                let domains = self.names(*section).map(|(_, (domain, _))| domain).unique();
                domains
                    .map(|domain| {
                        Ok((Value::Text(domain.into()), self.whole(Value::Domain(*section, domain.into()))?))
                    })
                    .collect()
            }
            Value::Domain(section, wanted) => {
                let names = self.names(*section).filter(|(_, (domain, _))| wanted == domain);
                names
                    .map(|(key, (_, name))| Ok((Value::Text(name.into()), self.read(*section, key)?)))
                    .collect()
            }
            Value::Device => return Err(Failure::unsupported("the device as a value")),
            _ => return Ok(value),
        };
        entries.map(Value::Map)
    }

    fn pattern(&self, text: &Str) -> Result<Arc<Regex>, Failure> {
        let mut patterns = self.patterns.0.lock().unwrap_or_else(PoisonError::into_inner);
        let compiled = patterns.entry(text.clone()).or_insert_with(|| Regex::new(text).ok().map(Arc::new));
        compiled.clone().ok_or_else(|| Failure::unsupported(format!("the regular expression {text}")))
    }
}

/// `None` for a list, and for any later type.
fn of_attribute(attribute: &Attribute) -> Option<Value> {
    let version = || Some(Value::Version(Arc::new(attribute.version.as_ref()?.parse().ok()?)));
    let scalar = attribute.int.map(Value::Int).or(attribute.bool.map(Value::Bool));
    scalar.or_else(|| attribute.string.clone().map(Value::Text)).or_else(version)
}

/// One operand that gives `decisive` settles it, whatever the others fail on.
fn decided_by(decisive: bool, operands: impl Iterator<Item = Outcome>) -> Outcome {
    let mut failures = Vec::new();
    for operand in operands {
        match operand {
            Ok(Value::Bool(value)) if value == decisive => return Ok(Value::Bool(decisive)),
            Ok(Value::Bool(_)) => {}
            Ok(_) => failures.push(no_such_overload()),
            Err(failure) => failures.push(failure),
        }
    }
    // What podfit cannot evaluate might have settled it.
    let failure = failures.into_iter().min_by_key(|failure| matches!(failure, Failure::Runtime(_)));
    failure.map_or(Ok(Value::Bool(!decisive)), Err)
}
