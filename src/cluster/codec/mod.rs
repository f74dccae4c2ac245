//! Reads and writes the slim types as Go does: an absent or null field is its zero value, a repeated
//! key counts with its last value, and `1000.0` is a whole number.
//!
//! serde's derive would compile each type once for each format, which was half of the build. Here a
//! type reads an [`Input`], and one visitor for each format turns that format into inputs.

mod input;
mod record;
mod values;
mod visitor;

pub use input::{Expects, Input, Problem, Slim, Slot};
pub use record::{FieldName, read_record, write_record};
pub use values::read_mapping;
pub use visitor::{Filling, Misread, fill, read};

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::cluster::Kind;

    #[test]
    fn reads_as_go_does_and_writes_only_what_is_set() {
        let text =
            r#"{"metadata": {"name": "old", "name": "high", "labels": null}, "value": 1000.0, "x": [1]}"#;
        let written = Kind::PriorityClass.decode_json(text).unwrap().fields();
        assert_eq!(written, json!({"metadata": {"name": "high"}, "value": 1000}));
    }

    #[test]
    fn an_error_names_its_field_and_what_belongs_there() {
        for (port, problem) in [
            (json!(80.5), "invalid type: floating point `80.5`, expected a whole number"),
            (json!(1_u64 << 40), "1099511627776 is out of range"),
            (json!([]), "invalid type: sequence, expected a whole number"),
        ] {
            let pod = json!({"spec": {"containers": [{}, {"ports": [{"hostPort": port}]}]}});
            let error = Kind::Pod.decode(&pod).unwrap_err().to_string();
            assert_eq!(error, format!("spec.containers[1].ports[0].hostPort: {problem}"));
        }
    }
}
