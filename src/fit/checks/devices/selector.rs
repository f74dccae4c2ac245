//! A request's or a class's selector, and the criteria that it is made of.

use std::ops::Range;

use itertools::Itertools;

use super::cel::{self, Evaluator, Expression, Failure, Form, Patterns, Value};
use crate::cluster::Str;
use crate::cluster::api::{Device, DeviceSelector};
use crate::fit::{Criterion, Relation};

const RELATIONS: [(&str, Relation, Relation); 6] = [
    ("==", Relation::Is, Relation::Is),
    ("!=", Relation::IsNot, Relation::IsNot),
    (">=", Relation::AtLeast, Relation::AtMost),
    (">", Relation::Above, Relation::Below),
    ("<=", Relation::AtMost, Relation::AtLeast),
    ("<", Relation::Below, Relation::Above),
];

pub struct Selector {
    pub text: Str,
    expression: Option<Expression>,
    patterns: Patterns,
}

/// What `cel.bind` has named around a part of an expression.
type Bindings<'a> = Vec<(&'a str, &'a Expression)>;

/// One operand of a selector's outermost `&&`.
pub struct Conjunct<'a> {
    selector: &'a Selector,
    bindings: Bindings<'a>,
    expression: &'a Expression,
    /// The attribute or capacity that it compares.
    subject: Option<&'a Expression>,
    pub criterion: Criterion,
}

impl Selector {
    pub fn all(selectors: &[DeviceSelector]) -> Vec<Self> {
        let compile = |text: &Str| Self {
            text: text.clone(),
            expression: cel::parse(text),
            patterns: Patterns::default(),
        };
        selectors.iter().map(|selector| compile(&selector.cel.expression)).collect()
    }

    pub fn selects(&self, driver: &Str, device: &Device) -> Result<bool, Failure> {
        let expression =
            self.expression.as_ref().ok_or_else(|| Failure::Unsupported("this syntax".into()))?;
        match Evaluator::new(driver, device, &self.patterns).evaluate(expression)? {
            Value::Bool(selected) => Ok(selected),
            _ => Err(Failure::Unsupported("a result that is no boolean".into())),
        }
    }

    pub fn conjuncts(&self) -> Vec<Conjunct<'_>> {
        let (mut found, mut open) =
            (Vec::new(), Vec::from_iter(self.expression.as_ref().map(|whole| (whole, Bindings::new()))));
        while let Some((expression, mut bindings)) = open.pop() {
            if let Some(operands) = expression.operands_of("&&") {
                open.extend(operands.iter().rev().map(|operand| (operand, bindings.clone())));
            } else if let Some([variable, value, body]) = expression.operands_of("cel.bind") {
                bindings.extend(variable.name().map(|name| (name.as_str(), value)));
                open.push((body, bindings));
            } else {
                let (subject, criterion) = comparison(expression, &bindings).unzip();
                let criterion = criterion.unwrap_or_else(|| {
                    Criterion::Expression(self.part(&expression.span).split_whitespace().join(" ").into())
                });
                found.push(Conjunct { selector: self, bindings, expression, subject, criterion });
            }
        }
        found
    }

    fn part(&self, span: &Range<usize>) -> &str {
        self.text.get(span.clone()).unwrap_or_default()
    }
}

impl Conjunct<'_> {
    fn evaluate(&self, expression: &Expression, driver: &Str, device: &Device) -> Option<Value> {
        let mut evaluator = Evaluator::new(driver, device, &self.selector.patterns);
        self.bindings.iter().try_for_each(|(name, value)| evaluator.bind(name, value)).ok()?;
        evaluator.evaluate(expression).ok()
    }

    pub fn holds(&self, driver: &Str, device: &Device) -> bool {
        matches!(self.evaluate(self.expression, driver, device), Some(Value::Bool(true)))
    }

    /// What the device has of the attribute or capacity that it compares.
    pub fn value(&self, driver: &Str, device: &Device) -> Option<Value> {
        self.evaluate(self.subject?, driver, device)
    }

    /// Its selector's text, asking for this value in its place.
    pub fn asking_for(&self, value: &Value) -> Option<(Criterion, Str)> {
        let Criterion::Compared { name, is_capacity, .. } = self.criterion.clone() else { return None };
        let (subject, shown) = (self.selector.part(&self.subject?.span), value.shown()?);
        let (relation, test) = match value {
            Value::Quantity(_) => {
                (Relation::AtLeast, format!("{subject}.compareTo(quantity(\"{shown}\")) >= 0"))
            }
            Value::Version(_) => (Relation::Is, format!("{subject}.compareTo(semver(\"{shown}\")) == 0")),
            Value::Text(text) => {
                (Relation::Is, format!("{subject} == {}", serde_json::Value::from(text.as_str())))
            }
            _ => (Relation::Is, format!("{subject} == {shown}")),
        };
        let (text, span) = (&self.selector.text, &self.expression.span);
        let text = [text.get(..span.start)?, &test, text.get(span.end..)?].concat();
        Some((Criterion::Compared { name, is_capacity, relation, value: shown }, text.into()))
    }
}

/// The forms in which people compare one attribute or capacity with a constant.
fn comparison<'a>(
    expression: &'a Expression,
    bindings: &Bindings<'a>,
) -> Option<(&'a Expression, Criterion)> {
    let compared = |subject: &'a Expression, relation, value: Option<Str>| {
        let (name, is_capacity) = property(subject, bindings)?;
        Some((subject, Criterion::Compared { name, is_capacity, relation, value: value? }))
    };
    if let Some(flag) = compared(expression, Relation::Is, Some("true".into())) {
        return Some(flag);
    }
    let Form::Call(function, operands) = &expression.form else { return None };
    match (function.as_str(), &operands[..]) {
        ("!", [flag]) => compared(flag, Relation::Is, Some("false".into())),
        ("isGreaterThan", [subject, bound]) => compared(subject, Relation::Above, constant(bound)),
        ("isLessThan", [subject, bound]) => compared(subject, Relation::Below, constant(bound)),
        ("contains", [subject, part]) => compared(subject, Relation::Contains, constant(part)),
        ("in", [subject, list]) => {
            let values: Option<Vec<Str>> = list.operands_of("[…]")?.iter().map(constant).collect();
            compared(subject, Relation::Is, Some(values?.join(" or ").into()))
        }
        (sign, [left, right]) => {
            let (_, relation, reversed) = RELATIONS.into_iter().find(|(known, ..)| *known == sign)?;
            match left.operands_of("compareTo") {
                Some([subject, bound]) if constant(right)? == "0" => {
                    compared(subject, relation, constant(bound))
                }
                _ => compared(left, relation, constant(right))
                    .or_else(|| compared(right, reversed, constant(left))),
            }
        }
        _ => None,
    }
}

fn constant(expression: &Expression) -> Option<Str> {
    match &expression.form {
        Form::Literal(value) => value.shown(),
        Form::Call(function, operands) if function == "quantity" || function == "semver" => {
            constant(operands.first()?)
        }
        _ => None,
    }
}

/// The name of the attribute or capacity that an expression reads, and whether it is a capacity.
fn property(expression: &Expression, bindings: &Bindings) -> Option<(Str, bool)> {
    let (mut keys, mut part, mut in_scope) = (Vec::new(), expression, &bindings[..]);
    loop {
        match &part.form {
            Form::Call(function, operands) if ["[]", "[?]", "orValue"].contains(&function.as_str()) => {
                let [target, key] = &operands[..] else { return None };
                // With a default of true, a device without the attribute passes too.
                match (function.as_str(), constant(key)?) {
                    ("orValue", default) if !["false", "0", ""].contains(&default.as_str()) => return None,
                    ("orValue", _) => {}
                    (_, key) => keys.push(key),
                }
                part = target;
            }
            Form::Name(name) => match in_scope.iter().rposition(|(bound, _)| name == bound) {
                Some(index) => (part, in_scope) = (in_scope[index].1, &in_scope[..index]),
                None => break,
            },
            _ => return None,
        }
    }
    match &keys[..] {
        [name, _, section] => Some((name.clone(), section == "capacity")),
        [field] => Some((field.clone(), false)),
        _ => None,
    }
}
