//! CEL selectors over a device, with Kubernetes' quantity and version functions.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use cel::extractors::This;
use cel::objects::Opaque;
use cel::{Context, ExecutionError, Program, Value};
use regex::Regex;

use super::inventory::Listed;
use crate::cluster::api::Attribute;
use crate::cluster::{Map, Quantity, Str};
use crate::fit::Doubt;

/// The API server's own limit.
const LONGEST_EXPRESSION: usize = 10 * 1024;

/// In bytes of expression evaluated. The API server refuses a costly one too, but a file may hold any.
const HIGHEST_COST: usize = 10_000_000;
/// Of a device's attributes and capacities together.
const MOST_ENTRIES: usize = 32;

static LOOP: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\b(all|exists|exists_one|existsOne|filter|map)(\s|//.*)*\(").ok());
static INDEXED_DOMAIN: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"(?:attributes|capacity)\s*\[\s*["']([^"']+)["']"#).ok());

#[derive(Debug, PartialEq, Eq)]
enum Comparable {
    Quantity(Quantity),
    Version(semver::Version),
}

impl Opaque for Comparable {
    fn runtime_type_name(&self) -> &str {
        match self {
            Self::Quantity(_) => "kubernetes.Quantity",
            Self::Version(_) => "kubernetes.Semver",
        }
    }
}

impl From<Comparable> for Value {
    fn from(value: Comparable) -> Self {
        Self::Opaque(Arc::new(value))
    }
}

type Outcome<T> = Result<T, ExecutionError>;

fn unwrapped(value: &Value) -> Option<&Comparable> {
    match value {
        Value::Opaque(opaque) => opaque.downcast_ref(),
        _ => None,
    }
}

fn compare(a: &Value, b: &Value) -> Outcome<Ordering> {
    match (unwrapped(a), unwrapped(b)) {
        (Some(Comparable::Quantity(a)), Some(Comparable::Quantity(b))) => Ok(a.cmp(b)),
        (Some(Comparable::Version(a)), Some(Comparable::Version(b))) => Ok(a.cmp_precedence(b)),
        _ => Err(ExecutionError::function_error("compareTo", "it needs two quantities or two versions")),
    }
}

fn version_part(value: &Value, of: fn(&semver::Version) -> u64) -> Outcome<i64> {
    match unwrapped(value) {
        Some(Comparable::Version(version)) => Ok(i64::try_from(of(version)).unwrap_or(i64::MAX)),
        _ => Err(ExecutionError::unsupported_target_type(value.clone())),
    }
}

fn library() -> Result<Context<'static, 'static>, cel::DeclarationError> {
    let mut context = Context::default();
    context.add_function("quantity", |text: Arc<String>| -> Outcome<Value> {
        let quantity = text.parse().map_err(|error| ExecutionError::function_error("quantity", error))?;
        Ok(Comparable::Quantity(quantity).into())
    })?;
    context.add_function("semver", |text: Arc<String>| -> Outcome<Value> {
        let version = text.parse().map_err(|error| ExecutionError::function_error("semver", error))?;
        Ok(Comparable::Version(version).into())
    })?;
    context.add_function("compareTo", |This(a): This<Value>, b: Value| {
        compare(&a, &b).map(|order| order as i64)
    })?;
    context.add_function("isGreaterThan", |This(a): This<Value>, b: Value| {
        compare(&a, &b).map(Ordering::is_gt)
    })?;
    context
        .add_function("isLessThan", |This(a): This<Value>, b: Value| compare(&a, &b).map(Ordering::is_lt))?;
    context.add_function("asInteger", |This(value): This<Value>| match unwrapped(&value) {
        Some(Comparable::Quantity(quantity)) if quantity.is_whole() => Ok(quantity.units()),
        _ => Err(ExecutionError::unsupported_target_type(value.clone())),
    })?;
    context
        .add_function("major", |This(value): This<Value>| version_part(&value, |version| version.major))?;
    context
        .add_function("minor", |This(value): This<Value>| version_part(&value, |version| version.minor))?;
    context
        .add_function("patch", |This(value): This<Value>| version_part(&value, |version| version.patch))?;
    context.add_function("lowerAscii", |This(text): This<Arc<String>>| text.to_ascii_lowercase())?;
    context.add_function("upperAscii", |This(text): This<Arc<String>>| text.to_ascii_uppercase())?;
    Ok(context)
}

/// An upper bound, as if each loop were inside the one before. No list is longer than the commas in the
/// text allow, and no loop makes a value grow by more than its additions.
fn cost(expression: &str) -> usize {
    let widest = MOST_ENTRIES.max(expression.matches([',', '+']).count() + 1);
    let loops = LOOP.iter().flat_map(|pattern| pattern.find_iter(expression));
    loops.fold(expression.len(), |cost, _| cost.saturating_mul(widest))
}

pub struct Selector {
    expression: Str,
    compiled: Result<(Program, Context<'static, 'static>), String>,
    /// The domains that it indexes. Kubernetes gives an empty map for one that a device lacks.
    domains: Vec<String>,
}

impl Selector {
    pub fn new(expression: &Str) -> Self {
        let compile = || {
            if expression.len() > LONGEST_EXPRESSION {
                return Err("it is longer than the API allows".to_owned());
            }
            if cost(expression) > HIGHEST_COST {
                return Err("it loops too much for podfit to run it".to_owned());
            }
            let program = Program::compile(expression).map_err(|_| "podfit cannot parse it".to_owned())?;
            Ok((program, library().map_err(|error| error.to_string())?))
        };
        let indexed = INDEXED_DOMAIN.iter().filter(|_| !expression.contains(" in device."));
        let domains =
            indexed.flat_map(|pattern| pattern.captures_iter(expression)).map(|found| found[1].to_owned());
        Self { expression: expression.clone(), compiled: compile(), domains: domains.collect() }
    }

    pub fn selects(&self, listed: &Listed) -> Result<bool, Doubt> {
        let doubt = |problem: String| Doubt::Selector {
            expression: self.expression.clone(),
            problem: problem.into(),
        };
        let (program, library) = self.compiled.as_ref().map_err(|problem| doubt(problem.clone()))?;
        let (driver, device) = (&listed.slice.driver, listed.device);
        let capacity =
            self.by_domain(driver, &device.capacity, |capacity| Comparable::Quantity(capacity.value).into());
        let fields = [
            ("driver", driver.as_str().into()),
            ("attributes", self.by_domain(driver, &device.attributes, attribute)),
            ("capacity", capacity),
            ("allowMultipleAllocations", Value::Bool(device.allow_multiple_allocations)),
        ];
        let mut scope = library.new_inner_scope();
        scope.add_variable_from_value("device", HashMap::from(fields));
        match program.execute(&scope) {
            Ok(Value::Bool(selected)) => Ok(selected),
            Ok(_) => Err(doubt("it gives no boolean".into())),
            Err(error) => Err(doubt(error.to_string())),
        }
    }

    fn by_domain<T>(&self, driver: &str, entries: &Map<T>, value: impl Fn(&T) -> Value) -> Value {
        let mut domains: HashMap<&str, HashMap<&str, Value>> =
            self.domains.iter().map(|domain| (domain.as_str(), HashMap::new())).collect();
        for (name, entry) in entries.iter() {
            let (domain, name) = name.split_once('/').unwrap_or((driver, name));
            domains.entry(domain).or_default().insert(name, value(entry));
        }
        domains.into()
    }
}

fn attribute(attribute: &Attribute) -> Value {
    let version = || Some(Comparable::Version(attribute.version.as_ref()?.parse().ok()?).into());
    let text = || attribute.string.as_deref().map(Value::from);
    attribute
        .int
        .map(Value::Int)
        .or(attribute.bool.map(Value::Bool))
        .or_else(text)
        .or_else(version)
        .unwrap_or(Value::Null)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loops_that_multiply_are_not_run() {
        let is_run = |expression: String| Selector::new(&expression.into()).compiled.is_ok();
        let nested =
            |depth| format!("{}true{}", "[0,1,2,3,4,5,6,7,8,9].all(x, ".repeat(depth), ")".repeat(depth));
        assert!(is_run(nested(2)) && !is_run(nested(12)));
        assert!(!is_run(format!("['a']{}.size() > 0", ".map(x, x + x)".repeat(40))));
    }
}
