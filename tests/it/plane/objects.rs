//! Reading and writing the plane's objects as its administrator.

use std::io;

use http_body_util::BodyExt;
use serde_json::{Value, json};

use super::{Plane, token, wait_for};

const CLUSTER_SCOPED: &str = "APIService CSIDriver CSINode ClusterQueue Queue ResourceFlavor \
    ClusterRole ClusterRoleBinding ClusterTarget \
    CustomResourceDefinition DeviceClass DeviceTaintRule MutatingWebhookConfiguration Namespace Node PersistentVolume PriorityClass ResourceSlice \
    RuntimeClass SchedulingClass StorageClass VolumeAttachment";

fn namespace_of(object: &Value) -> Option<&str> {
    let is_global = CLUSTER_SCOPED.split(' ').any(|kind| object["kind"] == kind);
    (!is_global).then(|| object["metadata"]["namespace"].as_str().unwrap_or("default"))
}

fn path_of(object: &Value) -> String {
    let version = object["apiVersion"].as_str().unwrap();
    let root = if version.contains('/') { "apis" } else { "api" };
    let scope = namespace_of(object).map(|name| format!("/namespaces/{name}")).unwrap_or_default();
    let plural = match object["kind"].as_str().unwrap().to_lowercase() {
        kind if kind.ends_with('s') => format!("{kind}es"),
        kind if kind.ends_with('y') => format!("{}ies", kind.trim_end_matches('y')),
        kind => format!("{kind}s"),
    };
    format!("/{root}/{version}{scope}/{plural}/{}", object["metadata"]["name"].as_str().unwrap())
}

impl Plane {
    /// The reply, or the status code and message of the refusal. `PATCH` is a merge patch, and
    /// `APPLY` a server-side apply.
    pub fn call(&self, method: &str, path: &str, body: &Value) -> Result<Value, (u16, String)> {
        let (method, content) = match method {
            "APPLY" => ("PATCH", "application/apply-patch+yaml"),
            "PATCH" => ("PATCH", "application/merge-patch+json"),
            other => (other, "application/json"),
        };
        let body = if body.is_null() { Vec::new() } else { body.to_string().into_bytes() };
        let request = http::Request::builder().method(method).uri(path).header("content-type", content);
        let request = request.header("authorization", format!("Bearer {}", token("admin")));
        let exchange = async {
            let reply = self.client.as_ref().unwrap().send(request.body(body.into()).unwrap()).await?;
            Ok((reply.status(), reply.collect().await.map_err(io::Error::other)?.to_bytes()))
        };
        let (status, bytes) =
            self.runtime.block_on(exchange).map_err(|error: io::Error| (0, error.to_string()))?;
        let reply = serde_json::from_slice(&bytes).unwrap_or_else(|_| json!(String::from_utf8_lossy(&bytes)));
        match status.is_success() {
            true => Ok(reply),
            false => Err((status.as_u16(), reply["message"].as_str().unwrap_or_default().to_owned())),
        }
    }

    pub fn get(&self, path: &str) -> Value {
        self.call("GET", path, &Value::Null).unwrap()
    }

    pub fn patch(&self, path: &str, patch: &Value) -> Value {
        self.call("PATCH", path, patch).unwrap()
    }

    /// At once, though no kubelet confirms it.
    pub fn delete(&self, path: &str) {
        self.call("DELETE", path, &json!({ "gracePeriodSeconds": 0 })).unwrap();
    }

    /// Creates or updates the objects of indented YAML documents.
    pub fn apply(&self, yaml: &str) {
        let documents: Vec<Value> = serde_saphyr::from_str_multiple(&textwrap::dedent(yaml)).unwrap();
        documents.iter().for_each(|object| drop(self.put(object)));
    }

    /// Creates or updates an object, its status and its namespace. Gives it as it is stored.
    pub fn put(&self, object: &Value) -> Value {
        let path = path_of(object);
        let mut wanted = object.clone();
        let status = wanted.as_object_mut().unwrap().remove("status");
        let apply = || self.call("APPLY", &format!("{path}?fieldManager=test&force=true"), &wanted);
        let stored = apply().or_else(|refusal| match (refusal.0, namespace_of(object)) {
            (404, Some(name)) => {
                self.put(&json!({ "apiVersion": "v1", "kind": "Namespace", "metadata": { "name": name } }));
                apply()
            }
            _ => Err(refusal),
        });
        let stored = stored.unwrap_or_else(|refusal| panic!("{path}: {refusal:?}"));
        status.map_or(stored, |status| self.patch(&format!("{path}/status"), &json!({ "status": status })))
    }

    /// Binds a ClusterRole to a user, in one namespace or in all, and waits until that counts.
    pub fn grant(&self, user: &str, role: &str, namespace: Option<&str>) {
        const RBAC: &str = "rbac.authorization.k8s.io";
        self.put(&json!({
            "apiVersion": format!("{RBAC}/v1"),
            "kind": if namespace.is_some() { "RoleBinding" } else { "ClusterRoleBinding" },
            "metadata": { "name": format!("{user}-{role}"), "namespace": namespace },
            "roleRef": { "apiGroup": RBAC, "kind": "ClusterRole", "name": role },
            "subjects": [{ "apiGroup": RBAC, "kind": "User", "name": user }],
        }));
        let rule = &self.get(&format!("/apis/{RBAC}/v1/clusterroles/{role}"))["rules"][0];
        let access = json!({
            "namespace": namespace, "group": rule["apiGroups"][0],
            "resource": rule["resources"][0], "verb": rule["verbs"][0],
        });
        let review = json!({ "spec": { "user": user, "resourceAttributes": access } });
        wait_for("the grant", || {
            let verdict = self.call("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", &review);
            (verdict.unwrap()["status"]["allowed"] == true).then_some(())
        });
    }
}
