//! Who manages a workload, and what one that was not seen must look like.

use serde_json::json;

use super::apply::{folded_requirements, template_path};
use super::edited::{EditedObject, ObjectRef};
use crate::cluster::api::Meta;
use crate::cluster::{Kind, Pod, Str};

/// The tool that would undo a change made by hand, with its name for the object's source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Manager {
    ArgoCd(Str),
    FluxKustomization(Str),
    FluxHelmRelease(Str),
    Helm(Str),
}

impl Manager {
    /// Argo CD and Flux come first, since they may be the ones that run Helm.
    pub(super) fn of(Meta { labels, annotations, .. }: &Meta) -> Option<Self> {
        let tracked = annotations.get("argocd.argoproj.io/tracking-id").and_then(|id| id.split(':').next());
        let label = |key: &str| labels.get(key).cloned();
        let by_helm = || {
            let instance = label("app.kubernetes.io/instance").unwrap_or_default();
            labels.has("app.kubernetes.io/managed-by", "Helm").then_some(instance)
        };
        (tracked.map(Str::from).or_else(|| label("argocd.argoproj.io/instance")).map(Self::ArgoCd))
            .or_else(|| label("helm.toolkit.fluxcd.io/name").map(Self::FluxHelmRelease))
            .or_else(|| label("kustomize.toolkit.fluxcd.io/name").map(Self::FluxKustomization))
            .or_else(|| {
                annotations.get("meta.helm.sh/release-name").cloned().or_else(by_helm).map(Self::Helm)
            })
    }
}

/// What a workload that podfit has not seen must look like, to have made this pod.
pub(super) fn inferred(target: &ObjectRef, pod: &Pod) -> Option<EditedObject> {
    let mut manifest = pod.manifest();
    let tolerations = manifest.spec.tolerations.iter().filter(|toleration| {
        let is_default = toleration.toleration_seconds == Some(300) || target.kind == Kind::DaemonSet;
        !(is_default && toleration.key.starts_with("node.kubernetes.io/"))
    });
    manifest.spec.tolerations = tolerations.cloned().collect::<Vec<_>>().into();
    let Meta { labels, annotations, .. } = manifest.metadata;
    let template =
        json!({ "metadata": { "labels": labels, "annotations": annotations }, "spec": manifest.spec });
    let identity = json!({ "name": target.key.name, "namespace": target.key.namespace });
    let mut draft =
        EditedObject::of_json(target.clone(), json!({ "kind": target.kind, "metadata": identity }));
    draft.set(template_path(target.kind), template)?;
    folded_requirements(&draft.after, "").iter().try_for_each(|path| draft.remove(path))?;
    Some(EditedObject::of_json(target.clone(), draft.after))
}
