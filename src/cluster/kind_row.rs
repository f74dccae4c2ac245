//! All that podfit knows of one kind, as a row of the table in `kinds/` or of a system's.

#[derive(Clone, Copy, Debug)]
pub struct KindRow {
    /// Empty for the core group.
    pub group: &'static str,
    pub name: &'static str,
    /// Those whose objects the slim type reads right, the preferred one first.
    pub versions: &'static [&'static str],
    pub plural: &'static str,
    pub is_namespaced: bool,
    pub short_names: &'static [&'static str],
    /// Leaves on the server the objects that no answer needs.
    pub field_selector: Option<&'static str>,
    pub is_in_dump_command: bool,
    /// The namespace and name of the one object that is read, where the others are none of podfit's business.
    pub sole_object: Option<(&'static str, &'static str)>,
    /// An outside system's kind whose objects run pods, and can be asked about as a workload can.
    pub is_compound: bool,
}

impl KindRow {
    pub const fn namespaced(
        group: &'static str,
        name: &'static str,
        versions: &'static [&'static str],
        plural: &'static str,
    ) -> Self {
        assert!(!versions.is_empty());
        Self {
            group,
            name,
            versions,
            plural,
            is_namespaced: true,
            short_names: &[],
            field_selector: None,
            is_in_dump_command: false,
            sole_object: None,
            is_compound: false,
        }
    }

    pub const fn global(
        group: &'static str,
        name: &'static str,
        versions: &'static [&'static str],
        plural: &'static str,
    ) -> Self {
        Self { is_namespaced: false, ..Self::namespaced(group, name, versions, plural) }
    }

    pub const fn short(self, short_names: &'static [&'static str]) -> Self {
        Self { short_names, ..self }
    }

    pub const fn compound(self) -> Self {
        Self { is_compound: true, ..self }
    }

    pub const fn only(self, field_selector: &'static str) -> Self {
        Self { field_selector: Some(field_selector), ..self }
    }

    /// Most clusters lack the object, so only an answer that needs it tells that it may not be read.
    pub const fn sole(self, namespace: &'static str, name: &'static str) -> Self {
        Self { sole_object: Some((namespace, name)), ..self }
    }

    /// Whether podfit reads the object of this name.
    pub fn covers(&self, namespace: &str, name: &str) -> bool {
        self.sole_object.is_none_or(|sole| sole == (namespace, name))
    }

    /// Only for a kind that every supported server has: kubectl refuses a command that names another.
    pub const fn dumped(self) -> Self {
        Self { is_in_dump_command: true, ..self }
    }
}
