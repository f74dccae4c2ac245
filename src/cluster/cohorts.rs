//! The pods that hold room on a node, grouped by template and indexed by label.
//! A selector is thus tested once for a set of replicas, and only on sets that may match.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::FixedState;
use imbl::OrdMap;
use itertools::{Either, Itertools};

use super::small_set::SmallSet;
use super::{
    FastMap, Key, LabelSelector, Labels, NodeId, Operator, Pod, Shared, Str, Template, is_identity_label,
};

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

impl<'a> Cohort<'a> {
    /// Those of its first pod.
    pub fn labels(&self) -> &'a Labels {
        self.members.first().map_or(&self.template.labels, |member| member.pod.labels())
    }

    pub fn singly(self) -> impl Iterator<Item = Self> {
        self.members.chunks(1).map(move |members| Self { members, ..self })
    }
}

type Templates = SmallSet<Shared<Template>>;

/// The hash of a label. What is found under it is tested, so two labels may share one.
type LabelId = u64;

const ANY_LABEL: LabelId = 0;

fn label_id(key: &str, value: &str) -> LabelId {
    FixedState::default().hash_one((key, value))
}

fn owner_id(owner: &Key) -> LabelId {
    label_id(&owner.namespace, &owner.name)
}

#[derive(Clone, Debug, Default)]
pub(super) struct Cohorts {
    members: FastMap<Shared<Template>, Arc<Vec<Member>>>,
    by_namespace: OrdMap<Str, Templates>,
    by_label: OrdMap<LabelId, Templates>,
    /// By the name of their controller, and by that of the Deployment which it is named after.
    by_owner: OrdMap<LabelId, Templates>,
    /// By a label that a pod must have for one of their terms to match it, or else under [`ANY_LABEL`].
    by_term: OrdMap<LabelId, Templates>,
    /// How many have a rule that tells replicas apart.
    naming_identity: usize,
}

impl Cohorts {
    pub fn add(&mut self, member: Member) {
        let template = member.pod.template();
        if let Some(members) = self.members.get_mut(template) {
            return Arc::make_mut(members).push(member);
        }
        self.by_namespace.entry(template.namespace.clone()).or_default().insert(template.clone());
        for (key, value) in template.labels.iter() {
            self.by_label.entry(label_id(key, value)).or_default().insert(template.clone());
        }
        for label in labels_of_terms(template) {
            self.by_term.entry(label).or_default().insert(template.clone());
        }
        self.naming_identity += usize::from(template.spec.names_identity());
        for owner in template.owner_names() {
            self.by_owner.entry(owner_id(&owner)).or_default().insert(template.clone());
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
        labels_of_terms(template).for_each(|label| unlist(&mut self.by_term, &label, template));
        self.naming_identity -= usize::from(template.spec.names_identity());
        template.owner_names().for_each(|owner| unlist(&mut self.by_owner, &owner_id(&owner), template));
        unlist(&mut self.by_namespace, &template.namespace, template);
        for (key, value) in template.labels.iter() {
            unlist(&mut self.by_label, &label_id(key, value), template);
        }
    }

    pub fn all(&self) -> impl Iterator<Item = Cohort<'_>> {
        self.members.iter().map(|(template, members)| Cohort { template, members })
    }

    pub fn under(&self, owner: &Key) -> impl Iterator<Item = Cohort<'_>> + use<'_> {
        let (found, owner) = (self.by_owner.get(&owner_id(owner)), owner.clone());
        let templates = found.into_iter().flat_map(SmallSet::iter);
        templates
            .filter(move |template| template.owner_names().contains(&owner))
            .map(|template| self.cohort(template))
    }

    pub fn with_terms_on(&self, pod: &Pod) -> Vec<Cohort<'_>> {
        let labels = pod.labels().iter().map(|(key, value)| label_id(key, value)).chain([ANY_LABEL]);
        let found = labels.filter(|_| !self.by_term.is_empty()).filter_map(|label| self.by_term.get(&label));
        found.flat_map(SmallSet::iter).unique().map(|template| self.cohort(template)).collect()
    }

    pub fn names_identity(&self) -> bool {
        self.naming_identity > 0
    }

    /// A selector that tells replicas apart gets each pod as a cohort of its own.
    pub fn matching<'a>(
        &'a self,
        namespace: Option<&'a str>,
        selector: &'a LabelSelector,
    ) -> impl Iterator<Item = Cohort<'a>> {
        let with_a_value = selector
            .requirements()
            .filter(|rule| rule.operator == Operator::In && !is_identity_label(&rule.key))
            .map(|rule| {
                let labels =
                    rule.values.iter().map(|value| label_id(&rule.key, value)).sorted_unstable().dedup();
                labels.filter_map(|label| self.by_label.get(&label)).collect::<Vec<_>>()
            });
        let in_namespace = namespace.map(|name| Vec::from_iter(self.by_namespace.get(name)));
        let fewest = with_a_value
            .chain(in_namespace)
            .min_by_key(|sets| sets.iter().map(|set| set.len()).sum::<usize>());
        let candidates = match fewest {
            Some(sets) => Either::Left(sets.into_iter().flat_map(SmallSet::iter)),
            None => Either::Right(self.members.keys()),
        };
        let candidates =
            candidates.filter(move |template| namespace.is_none_or(|name| template.namespace == name));
        match selector.names_identity() {
            false => Either::Left(
                candidates
                    .filter(|template| selector.matches(&template.labels))
                    .map(|template| self.cohort(template)),
            ),
            true => Either::Right(
                candidates
                    .flat_map(|template| self.cohort(template).singly())
                    .filter(|one| selector.matches(one.labels())),
            ),
        }
    }

    fn cohort<'a>(&'a self, template: &'a Shared<Template>) -> Cohort<'a> {
        Cohort { template, members: self.members.get(template).map_or(&[], |members| members) }
    }
}

fn labels_of_terms(template: &Template) -> impl Iterator<Item = LabelId> {
    let selectors = template.spec.affinity.pod_terms().flat_map(|term| &term.label_selector);
    selectors
        .map(|selector| selector.telling_label().map_or(ANY_LABEL, |(key, value)| label_id(&key, &value)))
}

fn unlist<K: Ord + Clone>(index: &mut OrdMap<K, Templates>, key: &K, template: &Shared<Template>) {
    let Some(templates) = index.get_mut(key) else { return };
    templates.remove(template);
    if templates.len() == 0 {
        index.remove(key);
    }
}
