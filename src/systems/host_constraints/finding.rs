//! A pod's tree as part of its answer: its verdict on a node branch by branch, and what it does not promise.

use std::sync::Arc;

use itertools::Itertools;

use super::check::{is_host_constraint, tree_of};
use super::tree::{Constraint, Judgement};
use super::words;
use crate::answer::{Extension, Finding, Inquiry};
use crate::cluster::{Host, NodeId};
use crate::diagnose::{Explanation, Placement};
use crate::document::Document;
use crate::words::list;

pub struct Finder;

struct Constrained(Arc<Placement>);

impl Extension for Finder {
    fn finding(&self, _: Inquiry, explanation: &Explanation) -> Option<Arc<dyn Finding>> {
        let has_tree = explanation.fit().merged().active().any(is_host_constraint);
        has_tree.then(|| Arc::new(Constrained(explanation.placement.clone())) as _)
    }
}

impl Constrained {
    fn tree(&self) -> Option<Constraint> {
        self.0.fit.merged().active().find_map(tree_of)?.ok()
    }
}

fn judge(tree: &Constraint, host: &Host) -> Judgement {
    tree.judge(&host.node, host.pods.iter())
}

impl Finding for Constrained {
    fn system(&self) -> &'static str {
        "Host constraints"
    }

    fn warnings(&self) -> Vec<String> {
        let (Some(tree), fit) = (self.tree(), &self.0.fit) else { return Vec::new() };
        let fitting = fit.cluster().nodes().of(fit.fitting()).filter(|_| tree.unlocks_exclusive_hosts());
        let loose =
            fitting.filter(|host| judge(&tree, host).loosely_admitted.is_some()).map(Host::name).sorted();
        let loose = (loose.len() > 0).then(|| words::loosely_admitted(&list(loose, 3)));
        [words::NOT_ENFORCED.into()].into_iter().chain(loose).collect()
    }

    fn on_node(&self, node: NodeId) -> Document {
        let mut document = Document::default();
        if let Some(tree) = self.tree() {
            document.heading("Host constraint, which kube-scheduler does not enforce");
            document.append(words::tree(&judge(&tree, &self.0.fit.cluster().nodes()[node])));
        }
        document
    }
}
