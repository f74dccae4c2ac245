//! What all the structs of `slim!` share, so that each is little more than a list of its fields.

use serde_json::Value;

use super::input::{Input, Problem, Slim, Slot};

/// A field's name in the API, worked out while compiling.
pub struct FieldName {
    bytes: [u8; 64],
    length: usize,
}

impl FieldName {
    /// The last of the names, with `snake_case` turned to `camelCase`.
    pub const fn of(names: &[&str]) -> Self {
        let snake = names[names.len() - 1].as_bytes();
        let (mut name, mut at) = (Self { bytes: [0; 64], length: 0 }, 0);
        while at < snake.len() {
            if snake[at] != b'_' {
                let starts_word = at > 0 && snake[at - 1] == b'_';
                name.bytes[name.length] =
                    if starts_word { snake[at].to_ascii_uppercase() } else { snake[at] };
                name.length += 1;
            }
            at += 1;
        }
        name
    }

    pub const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.length).0) {
            Ok(name) => name,
            Err(_) => "",
        }
    }
}

pub fn read_record(input: Input<'_>, names: &[&str], fields: &mut [&mut dyn Slot]) -> Result<(), Problem> {
    let Input::Mapping(entries) = input else { return Err(Problem::Unexpected) };
    let mut found = None;
    while entries.key(&mut |key| found = names.iter().position(|name| *name == key))? {
        match found {
            Some(index) => entries.value(names[index], fields[index])?,
            None => entries.skip()?,
        }
    }
    Ok(())
}

pub trait Written {
    /// `None` for the zero value, which is left out.
    fn written(&self) -> Option<Value>;
}

impl<T: Slim + Default + PartialEq> Written for T {
    fn written(&self) -> Option<Value> {
        (*self != T::default()).then(|| self.write())
    }
}

pub fn write_record(names: &[&str], fields: &[&dyn Written]) -> Value {
    let mut record = serde_json::Map::new();
    for (name, field) in names.iter().zip(fields) {
        record.extend(field.written().map(|value| ((*name).to_owned(), value)));
    }
    record.into()
}
