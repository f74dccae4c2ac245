//! Which pods an affinity term means.

use itertools::{Either, Itertools};

use crate::cluster::api::{Namespace, PodTerm};
use crate::cluster::{Cluster, Cohort, Gap, GapCause, Key, Kind, Labels, Pod, Str};

const NAME_LABEL: &str = "kubernetes.io/metadata.name";

/// A term, and the namespace of the pod that carries it.
#[derive(Clone, Copy)]
pub struct TermScope<'a> {
    pub term: &'a PodTerm,
    pub home: &'a Str,
}

impl<'a> TermScope<'a> {
    pub fn matches(&self, cluster: &Cluster, pod: &Pod) -> Result<bool, Gap> {
        if self.term.label_selector.as_ref().is_some_and(|selector| selector.matches(pod.labels())) {
            self.covers(cluster, pod.namespace())
        } else {
            Ok(false)
        }
    }

    /// The cohorts that it is known to match, and why there may be more.
    pub fn cohorts(&self, cluster: &'a Cluster) -> (Vec<Cohort<'a>>, Option<Gap>) {
        let Some(selector) = &self.term.label_selector else { return (Vec::new(), None) };
        let (candidates, mut gap) = match self.listed_namespaces() {
            Some(names) => (
                Either::Left(
                    names.iter().unique().flat_map(|name| cluster.cohorts_matching(Some(name), selector)),
                ),
                names.iter().find_map(|name| cluster.gap(Kind::Pod, Some(name))),
            ),
            None => (Either::Right(cluster.cohorts_matching(None, selector)), cluster.gap(Kind::Pod, None)),
        };
        let in_scope = |cohort: &Cohort| {
            self.covers(cluster, &cohort.template.namespace).unwrap_or_else(|unknown| {
                gap.get_or_insert(unknown);
                false
            })
        };
        let cohorts = candidates.filter(in_scope).collect_vec();
        // An unreadable node may be in any domain.
        let on_unreadable_node = cluster.damaged(Kind::Node).find(|damage| {
            cohorts
                .iter()
                .flat_map(|cohort| cohort.members)
                .any(|member| member.pod.node.as_ref() == Some(&damage.key.name))
        });
        let gap = gap.or_else(|| on_unreadable_node.map(|damage| damage.gap()));
        (cohorts, gap)
    }

    /// The namespaces that it searches, unless a selector picks them.
    pub fn listed_namespaces(&self) -> Option<&'a [Str]> {
        match (&self.term.namespace_selector, &self.term.namespaces[..]) {
            (Some(_), _) => None,
            (None, []) => Some(std::slice::from_ref(self.home)),
            (None, names) => Some(names),
        }
    }

    fn covers(&self, cluster: &Cluster, namespace: &Str) -> Result<bool, Gap> {
        let Some(selector) = &self.term.namespace_selector else {
            return Ok(self.listed_namespaces().is_some_and(|names| names.contains(namespace)));
        };
        if selector.is_empty() || self.term.namespaces.contains(namespace) {
            return Ok(true);
        }
        let mut labels = Labels::from_iter([(NAME_LABEL, namespace.clone())]);
        if selector.requirements().any(|rule| rule.key != NAME_LABEL) {
            let found = cluster.find::<Namespace>(&Key::global(namespace.clone()))?;
            labels.fill_from(
                &found.ok_or(Gap { kind: Kind::Namespace, cause: GapCause::NotInDump })?.metadata.labels,
            );
        }
        Ok(selector.matches(&labels))
    }
}
