//! Text, numbers, times and the containers.

use std::cell::RefCell;

use foldhash::HashSet;
use jiff::Timestamp;
use serde_json::Value;
use smol_str::SmolStr;

use super::input::{Expects, Input, Problem, Slim};

impl Slim for SmolStr {
    const EXPECTS: Expects = Expects::Text;

    fn read(input: Input<'_>) -> Result<Self, Problem> {
        if let Input::Text(text) = input { Ok(text.into()) } else { Err(Problem::Unexpected) }
    }

    fn write(&self) -> Value {
        self.as_str().into()
    }
}

impl Slim for Timestamp {
    const EXPECTS: Expects = Expects::Text;

    fn read(input: Input<'_>) -> Result<Self, Problem> {
        let Input::Text(text) = input else { return Err(Problem::Unexpected) };
        text.parse().map_err(Problem::invalid)
    }

    fn write(&self) -> Value {
        self.to_string().into()
    }
}

impl Slim for bool {
    const EXPECTS: Expects = Expects::Flag;

    fn read(input: Input<'_>) -> Result<Self, Problem> {
        if let Input::Flag(flag) = input { Ok(flag) } else { Err(Problem::Unexpected) }
    }

    fn write(&self) -> Value {
        (*self).into()
    }
}

macro_rules! whole_numbers {
    ($($type:ty),*) => {$(
        impl Slim for $type {
            const EXPECTS: Expects = Expects::Other("a whole number");

            fn read(input: Input<'_>) -> Result<Self, Problem> {
                let number = match input {
                    Input::Whole(number) => number,
                    Input::Real(number) if number.fract() == 0.0 => number as i128,
                    _ => return Err(Problem::Unexpected),
                };
                number.try_into().map_err(|_| Problem::invalid(format!("{number} is out of range")))
            }

            fn write(&self) -> Value {
                (*self).into()
            }
        }
    )*};
}

whole_numbers!(i32, i64, u32, u64);

macro_rules! wrappers {
    ($(impl<T> $type:ty: $wrap:expr, $write:expr;)*) => {$(
        impl<T: Slim + 'static> Slim for $type {
            const EXPECTS: Expects = T::EXPECTS;

            fn read(input: Input<'_>) -> Result<Self, Problem> {
                T::read(input).map($wrap)
            }

            fn write(&self) -> Value {
                $write(self)
            }
        }
    )*};
}

wrappers! {
    impl<T> Option<T>: Some, |value: &Self| value.as_ref().map_or(Value::Null, T::write);
    impl<T> Box<T>: Box::new, |value: &Self| T::write(value);
}

impl<T: Slim + Default + 'static> Slim for Vec<T> {
    const EXPECTS: Expects = Expects::List(&T::EXPECTS);

    fn read(input: Input<'_>) -> Result<Self, Problem> {
        let Input::List(items) = input else { return Err(Problem::Unexpected) };
        let (mut list, mut item) = (Vec::new(), None::<T>);
        while items.next(&mut item)? {
            // Most lists have one item, and a first push would make room for four.
            list.reserve_exact(usize::from(list.is_empty()));
            list.push(item.take().unwrap_or_default());
        }
        Ok(list)
    }

    fn write(&self) -> Value {
        Value::Array(self.iter().map(T::write).collect())
    }
}

/// Every node and pod has the same long label keys, which one allocation can serve.
fn shared_key(key: &str) -> SmolStr {
    const LONGEST_INLINE: usize = 23;
    const MOST_KEYS: usize = 4096;
    thread_local!(static KNOWN: RefCell<HashSet<SmolStr>> = RefCell::default());
    if key.len() <= LONGEST_INLINE {
        return key.into();
    }
    KNOWN.with_borrow_mut(|known| {
        known.get(key).cloned().unwrap_or_else(|| {
            let key = SmolStr::new(key);
            known.extend((known.len() < MOST_KEYS).then(|| key.clone()));
            key
        })
    })
}

/// The entries whose keys are kept, in their order.
pub fn read_mapping<V: Slim + Default>(
    input: Input<'_>,
    keeps: fn(&str) -> bool,
) -> Result<Vec<(SmolStr, V)>, Problem> {
    let Input::Mapping(entries) = input else { return Err(Problem::Unexpected) };
    let (mut kept, mut found) = (Vec::new(), None);
    while entries.key(&mut |key| found = keeps(key).then(|| shared_key(key)))? {
        let Some(key) = found.take() else {
            entries.skip()?;
            continue;
        };
        let mut value = V::default();
        entries.value(&key, &mut value)?;
        kept.push((key, value));
    }
    Ok(kept)
}

/// For a field of any form.
impl Slim for Value {
    const EXPECTS: Expects = Expects::Other("anything");

    fn read(input: Input<'_>) -> Result<Self, Problem> {
        Ok(match input {
            Input::Flag(flag) => flag.into(),
            Input::Whole(number) => i64::try_from(number).map_or((number as f64).into(), Self::from),
            Input::Real(number) => number.into(),
            Input::Text(text) => text.into(),
            Input::List(_) => Self::Array(Vec::read(input)?),
            Input::Mapping(_) => Self::Object(
                read_mapping(input, |_| true)?.into_iter().map(|(key, value)| (key.into(), value)).collect(),
            ),
        })
    }

    fn write(&self) -> Value {
        self.clone()
    }
}
