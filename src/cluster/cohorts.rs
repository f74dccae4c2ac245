//! The pods that hold room on a node, grouped by template and indexed by label.
//! A selector is thus tested once for a set of replicas, and only on sets that may match.

use std::hash::Hash;
use std::sync::Arc;

use itertools::Either;

use super::{FastMap, FastSet, Key, LabelSelector, NodeId, Operator, Pod, Shared, Str, Template};

#[derive(Clone, Debug)]
pub struct Member {
    pub node: NodeId,
    pub pod: Arc<Pod>,
}

/// Bound pods with one template.
#[derive(Clone, Copy, Debug)]
pub struct Cohort<'a> {
    pub template: &'a Template,
    /// Some may be on a node that does not exist.
    pub members: &'a [Member],
}

type Templates = FastSet<Shared<Template>>;

const ANYWHERE: Str = Str::new_static("*");

#[derive(Clone, Debug, Default)]
pub(super) struct Cohorts {
    members: FastMap<Shared<Template>, Arc<Vec<Member>>>,
    by_namespace: FastMap<Str, Templates>,
    by_label: FastMap<(Str, Str), Templates>,
    /// By the name of their controller, and by that of the Deployment which it is named after.
    by_owner: FastMap<Key, Templates>,
    /// By the one namespace that their terms search, or under [`ANYWHERE`].
    with_pod_terms: FastMap<Str, Templates>,
}

impl Cohorts {
    pub fn add(&mut self, member: Member) {
        let template = member.pod.template();
        if let Some(members) = self.members.get_mut(template) {
            return Arc::make_mut(members).push(member);
        }
        self.by_namespace.entry(template.namespace.clone()).or_default().insert(template.clone());
        for (key, value) in template.labels.iter() {
            self.by_label.entry((key.clone(), value.clone())).or_default().insert(template.clone());
        }
        if let Some(reach) = reach_of_terms(template) {
            self.with_pod_terms.entry(reach).or_default().insert(template.clone());
        }
        for owner in owner_names(template) {
            self.by_owner.entry(owner).or_default().insert(template.clone());
        }
        self.members.insert(template.clone(), Arc::new(vec![member]));
    }

    pub fn remove(&mut self, pod: &Arc<Pod>) {
        let template = pod.template();
        let Some(members) = self.members.get_mut(template).map(Arc::make_mut) else { return };
        if let Some(index) = members.iter().position(|member| Arc::ptr_eq(&member.pod, pod)) {
            members.swap_remove(index);
        }
        if !members.is_empty() {
            return;
        }
        self.members.remove(template);
        if let Some(reach) = reach_of_terms(template) {
            unlist(&mut self.with_pod_terms, &reach, template);
        }
        owner_names(template).for_each(|owner| unlist(&mut self.by_owner, &owner, template));
        unlist(&mut self.by_namespace, &template.namespace, template);
        for (key, value) in template.labels.iter() {
            unlist(&mut self.by_label, &(key.clone(), value.clone()), template);
        }
    }

    pub fn all(&self) -> impl Iterator<Item = Cohort<'_>> {
        self.members.iter().map(|(template, members)| Cohort { template, members })
    }

    pub fn under(&self, owner: &Key) -> impl Iterator<Item = Cohort<'_>> + use<'_> {
        self.by_owner.get(owner).into_iter().flatten().map(|template| self.cohort(template))
    }

    pub fn with_pod_terms(&self, namespace: &Str) -> impl Iterator<Item = Cohort<'_>> + use<'_> {
        let own = self.with_pod_terms.get(namespace).filter(|_| *namespace != ANYWHERE);
        own.into_iter()
            .chain(self.with_pod_terms.get(&ANYWHERE))
            .flatten()
            .map(|template| self.cohort(template))
    }

    pub fn matching<'a>(
        &'a self,
        namespace: Option<&'a str>,
        selector: &'a LabelSelector,
    ) -> impl Iterator<Item = Cohort<'a>> {
        let with_a_value =
            selector.requirements().filter(|rule| rule.operator == Operator::In).map(|mut rule| {
                rule.values.sort_unstable();
                rule.values.dedup();
                let labels = rule.values.into_iter().map(|value| (rule.key.clone(), value));
                labels.filter_map(|label| self.by_label.get(&label)).collect::<Vec<_>>()
            });
        let in_namespace = namespace.map(|name| Vec::from_iter(self.by_namespace.get(name)));
        let fewest = with_a_value
            .chain(in_namespace)
            .min_by_key(|sets| sets.iter().map(|set| set.len()).sum::<usize>());
        let candidates = match fewest {
            Some(sets) => Either::Left(sets.into_iter().flatten()),
            None => Either::Right(self.members.keys()),
        };
        candidates
            .filter(move |template| namespace.is_none_or(|name| template.namespace == name))
            .filter(|template| selector.matches(&template.labels))
            .map(|template| self.cohort(template))
    }

    fn cohort<'a>(&'a self, template: &'a Shared<Template>) -> Cohort<'a> {
        Cohort { template, members: self.members.get(template).map_or(&[], |members| members) }
    }
}

fn owner_names(template: &Template) -> impl Iterator<Item = Key> {
    let names =
        template.controller().map(|owner| owner.name.as_str()).into_iter().chain(template.deployment_name());
    names.map(|name| Key::new(template.namespace.clone(), name))
}

/// `None` for a template without pod affinity or anti-affinity.
fn reach_of_terms(template: &Template) -> Option<Str> {
    let mut terms = template.spec.affinity.pod_terms().peekable();
    terms.peek()?;
    let stays_home = terms.all(|term| term.stays_home());
    Some(if stays_home { template.namespace.clone() } else { ANYWHERE })
}

fn unlist<K: Hash + Eq + Clone>(index: &mut FastMap<K, Templates>, key: &K, template: &Shared<Template>) {
    let Some(templates) = index.get_mut(key) else { return };
    templates.remove(template);
    if templates.is_empty() {
        index.remove(key);
    }
}
