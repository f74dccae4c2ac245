//! Reads and writes constraint trees. The whole tree is checked on the way in.

use serde_json::{Value, json};

use super::field::Field;
use super::{Among, Condition, Constraint, Invalid, Leaf};

const DEEPEST: usize = 16;

#[derive(Clone, Copy)]
enum Type {
    Label,
    And,
    Or,
}

const TYPES: [(Type, [&str; 2]); 3] = [
    (Type::Label, ["LABEL_CONSTRAINT", "CONSTRAINT_TYPE_LABEL"]),
    (Type::And, ["AND_CONSTRAINT", "CONSTRAINT_TYPE_AND"]),
    (Type::Or, ["OR_CONSTRAINT", "CONSTRAINT_TYPE_OR"]),
];
const KINDS: [(Among, [&str; 2]); 2] = [
    (Among::PodLabels, ["TASK", "LABEL_CONSTRAINT_KIND_POD"]),
    (Among::HostLabels, ["HOST", "LABEL_CONSTRAINT_KIND_HOST"]),
];
const CONDITIONS: [(Condition, [&str; 2]); 3] = [
    (Condition::LessThan, ["CONDITION_LESS_THAN", "LABEL_CONSTRAINT_CONDITION_LESS_THAN"]),
    (Condition::Equal, ["CONDITION_EQUAL", "LABEL_CONSTRAINT_CONDITION_EQUAL"]),
    (Condition::GreaterThan, ["CONDITION_GREATER_THAN", "LABEL_CONSTRAINT_CONDITION_GREATER_THAN"]),
];

impl Constraint {
    /// A tree in JSON or YAML, bare or under a `constraint` key. Empty text and null are no tree.
    pub fn parse(text: &str) -> Result<Option<Self>, Invalid> {
        let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
        let mut document = serde_saphyr::from_str_with_options(text, options).map_err(|error| Invalid {
            path: String::new(),
            problem: format!("not JSON or YAML: {error}"),
        })?;
        quote_booleans(&mut document);
        Self::from_value(&document)
    }

    pub fn from_value(document: &Value) -> Result<Option<Self>, Invalid> {
        let root = Field::root(document);
        let is_wrapped = root.entries()?.iter().any(|(key, _)| key.eq_ignore_ascii_case("constraint"));
        Self::at(if is_wrapped { root.get("constraint")? } else { root })
    }

    pub(super) fn at(field: Field) -> Result<Option<Self>, Invalid> {
        field.present().map(|field| tree(&field, 1)).transpose()
    }

    /// The value for [`CONSTRAINT_ANNOTATION`](super::CONSTRAINT_ANNOTATION).
    pub fn to_annotation(&self) -> String {
        self.to_value().to_string()
    }

    fn to_value(&self) -> Value {
        let body =
            |children: &[Self]| json!({"constraints": Vec::from_iter(children.iter().map(Self::to_value))});
        match self {
            Self::Label(leaf) => json!({"type": 1, "labelconstraint": {
                "kind": leaf.among as u8,
                "condition": leaf.condition as u8,
                "requirement": leaf.requirement,
                "label": {"key": leaf.key, "value": leaf.value},
            }}),
            Self::And(children) => json!({"type": 2, "andconstraint": body(children)}),
            Self::Or(children) => json!({"type": 3, "orconstraint": body(children)}),
        }
    }
}

/// With strict booleans only `true` and `false` are read as such, so their spelling is known.
fn quote_booleans(value: &mut Value) {
    match value {
        Value::Bool(truth) => *value = truth.to_string().into(),
        Value::Array(items) => items.iter_mut().for_each(quote_booleans),
        Value::Object(fields) => fields.values_mut().for_each(quote_booleans),
        _ => {}
    }
}

fn tree(field: &Field, depth: usize) -> Result<Constraint, Invalid> {
    if depth > DEEPEST {
        return Err(field.invalid(format!("nested more than {DEEPEST} levels deep; flatten the tree")));
    }
    let children = |body: &str| -> Result<Vec<Constraint>, Invalid> {
        field.get(body)?.get("constraints")?.items()?.iter().map(|child| tree(child, depth + 1)).collect()
    };
    match field.get("type")?.choice("Constraint.Type", &TYPES)? {
        Type::Label => leaf(&field.get("labelconstraint")?).map(Constraint::Label),
        Type::And => children("andconstraint").map(Constraint::And),
        Type::Or => children("orconstraint").map(Constraint::Or),
    }
}

fn leaf(body: &Field) -> Result<Leaf, Invalid> {
    if body.is_absent() {
        return Err(body.invalid("missing; a constraint of type 1 needs it"));
    }
    let label = body.get("label")?;
    Ok(Leaf {
        among: body.get("kind")?.choice("LabelConstraint.Kind", &KINDS)?,
        condition: body.get("condition")?.choice("LabelConstraint.Condition", &CONDITIONS)?,
        requirement: body.get("requirement")?.count()?,
        key: label.get("key")?.text()?,
        value: label.get("value")?.text()?,
    })
}
