//! Makes the workload objects behind a script's apps.

use jiff::SignedDuration;
use serde_json::{Value, json};

use super::Fallible;
use super::script::App;
use super::stage::{OLD, Stage};
use crate::cluster::Kind;
use crate::cluster::api::{CLASS_ANNOTATION, OwnerReference, ReplicaSet};

impl Stage<'_> {
    pub fn template(&self, app: &App) -> Value {
        let (_, name) = app.namespace_and_name();
        let mut container = json!({
            "name": name,
            "image": format!("example.com/{}:{}", app.name, self.revision(app)),
            "resources": {"requests": {"cpu": app.cpu, "memory": app.memory}, "limits": {"memory": app.memory}},
        });
        json_patch::merge(&mut container, &json!(app.container));
        let pools = self.script.steps.iter().flat_map(|step| &step.pools);
        let taints = pools.filter(|pool| Some(&pool.name) == app.pool.as_ref()).flat_map(|pool| &pool.taint);
        let grace = |state| {
            let key = format!("node.kubernetes.io/{state}");
            json!({"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300})
        };
        let tolerations = match app.kind() {
            Kind::DaemonSet => vec![json!({"operator": "Exists"})],
            _ => taints.map(|taint| json!(taint)).chain(["not-ready", "unreachable"].map(grace)).collect(),
        };
        let scheduler = if app.class.is_some() { "cozystack-scheduler" } else { "default-scheduler" };
        let mut template = json!({
            "metadata": {"labels": {"app": name}},
            "spec": {"containers": [container], "tolerations": tolerations, "schedulerName": scheduler, "priority": 0},
        });
        for patch in [
            json!({"metadata": {"annotations": {CLASS_ANNOTATION: app.class}}, "spec": {"nodeSelector": {"pool": app.pool}}}),
            json!({"metadata": {"labels": app.labels, "annotations": app.annotations}, "spec": app.spec}),
        ] {
            json_patch::merge(&mut template, &patch);
        }
        template
    }

    fn revision(&self, app: &App) -> usize {
        let (namespace, name) = app.namespace_and_name();
        let sets = self.cluster.in_namespace::<ReplicaSet>(&namespace.into());
        1 + sets.filter(|set| set.metadata.controller().is_some_and(|owner| owner.name == name)).count()
    }

    /// Returns the controller of its pods.
    pub fn put_workload(&mut self, app: &App, template: &mut Value) -> Fallible<Option<OwnerReference>> {
        let ((namespace, name), kind) = (app.namespace_and_name(), app.kind());
        if kind == Kind::Pod {
            return Ok(None);
        }
        let pods = app.running + app.pending;
        let failure = app.refused.as_ref().map(
            |message| json!({"type": "ReplicaFailure", "status": "True", "reason": "FailedCreate", "message": message}),
        );
        let mut workload = json!({
            "kind": kind,
            "metadata": {
                "name": name,
                "namespace": namespace,
                "uid": app.name,
                "creationTimestamp": self.now - app.age.unwrap_or(if app.running == 0 { SignedDuration::ZERO } else { OLD }),
                "annotations": {"deployment.kubernetes.io/revision": self.revision(app).to_string()},
            },
            "spec": {
                if kind == Kind::Job { "parallelism" } else { "replicas" }: app.replicas.unwrap_or(pods),
                "selector": {"matchLabels": {"app": name}},
                "strategy": {"rollingUpdate": {"maxSurge": app.surge}},
                "template": template,
            },
            "status": {"replicas": pods, "conditions": failure.as_slice()},
        });
        if kind != Kind::Deployment {
            workload["metadata"]["annotations"].take();
        }
        if let Some(size) = app.disk.filter(|_| kind == Kind::StatefulSet) {
            let claim = json!({"accessModes": ["ReadWriteOnce"], "storageClassName": "block", "resources": {"requests": {"storage": size}}});
            workload["spec"]["volumeClaimTemplates"] = json!([{"metadata": {"name": "data"}, "spec": claim}]);
        }
        self.put_json(&workload)?;
        if kind != Kind::Deployment {
            return Ok(Some(owner(kind, name)));
        }
        let hash = self.suffix();
        let set = format!("{name}-{hash}");
        template["metadata"]["labels"]["pod-template-hash"] = json!(hash);
        let revision = json!({
            "kind": Kind::ReplicaSet,
            "metadata": {"name": set, "ownerReferences": [owner(kind, name)]},
            "spec": {
                "replicas": if pods == 0 { app.replicas } else { Some(pods) },
                "selector": {"matchLabels": {"pod-template-hash": hash}},
                "template": template,
            },
        });
        json_patch::merge(&mut workload, &revision);
        self.put_json(&workload)?;
        Ok(Some(owner(Kind::ReplicaSet, &set)))
    }
}

pub fn owner(kind: Kind, name: &str) -> OwnerReference {
    let (api_version, kind) = (kind.api_version().into(), kind.name().into());
    OwnerReference { api_version, kind, name: name.into(), controller: true, ..OwnerReference::default() }
}
