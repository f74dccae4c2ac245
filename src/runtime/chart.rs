//! Reads a file of manifests as one change.

use std::path::Path;

use crate::cluster::Str;
use crate::simulate::Change;
use crate::source::files::{self, Document};

/// Custom kinds that charts often hold, and that make no pods.
const INERT: [&str; 16] = [
    "AuthorizationPolicy",
    "Certificate",
    "CiliumNetworkPolicy",
    "ClusterIssuer",
    "DestinationRule",
    "ExternalSecret",
    "IngressRoute",
    "Issuer",
    "Middleware",
    "PodMonitor",
    "PrometheusRule",
    "SealedSecret",
    "SecretProviderClass",
    "SecretStore",
    "ServiceMonitor",
    "VirtualService",
];

/// The error is the whole message.
pub fn read_chart(path: &Path, namespace: &str) -> Result<Change, String> {
    let from = Str::from(path.display().to_string());
    let (mut objects, mut unplayed) = (Vec::new(), Vec::new());
    let documents = files::documents(path).map_err(|error| error.to_string())?;
    for document in documents.iter().filter(|document| !is_helm_test(document)) {
        match document.object().map_err(|error| error.to_string())? {
            Some(object) => objects.push(object.or_in_namespace(namespace)),
            None => unplayed.extend(unplayed_object(document)),
        }
    }
    if objects.is_empty() && unplayed.is_empty() {
        return Err(format!("{from} holds no workload, class or other object that affects placement"));
    }
    Ok(Change::Apply { from, objects, unplayed })
}

/// `helm template` prints the pods of `helm test`, which an install does not create.
pub fn is_helm_test(document: &Document) -> bool {
    document.value["metadata"]["annotations"]["helm.sh/hook"]
        .as_str()
        .is_some_and(|hooks| hooks.starts_with("test"))
}

/// `Kind name`, for an object of a kind that podfit does not read, if it may make pods.
pub fn unplayed_object(document: &Document) -> Option<Str> {
    let group = document.value["apiVersion"].as_str()?.split_once('/')?.0;
    let is_stock = !group.contains('.') || (group.ends_with(".k8s.io") && !group.ends_with("x-k8s.io"));
    let name = document.value["metadata"]["name"].as_str().unwrap_or_default();
    (!is_stock && !INERT.contains(&document.kind())).then(|| format!("{} {name}", document.kind()).into())
}
