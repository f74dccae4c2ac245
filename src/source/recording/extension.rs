//! What a recording must know of an outside system.

pub trait Extension: Sync {
    /// The names that the system fixes, and that anonymizing must therefore keep.
    fn vocabulary(&self) -> &'static str;

    /// Its fields that hold a constant or a duration, and no name, with spaces between them.
    fn constants(&self) -> &'static str {
        ""
    }

    /// Whether the annotation holds a YAML or JSON document, whose names are anonymized one by one.
    fn holds_document(&self, _annotation: &str) -> bool {
        false
    }

    /// For an annotation that quotes a pod: its text without what must not be recorded.
    fn without_secrets(&self, _annotation: &str, _text: &str) -> Option<String> {
        None
    }
}
