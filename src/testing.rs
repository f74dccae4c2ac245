//! What the unit tests share.

use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use crate::cluster::{Cluster, Delta, Kind, Object};

/// The same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// The objects in YAML documents. `apiVersion` may be left out, and the namespace is `default`.
pub fn objects(yaml: &str) -> Vec<Object> {
    let documents: Vec<Value> = serde_saphyr::from_str_multiple(&textwrap::dedent(yaml)).unwrap();
    let decode = |document: Value| {
        let kind = Kind::find(
            document["apiVersion"].as_str().unwrap_or_default(),
            document["kind"].as_str().unwrap(),
        )
        .unwrap();
        kind.decode(document).unwrap().or_in_namespace("default")
    };
    documents.into_iter().map(decode).collect()
}

pub fn cluster(yaml: &str) -> Cluster {
    objects(yaml).into_iter().map(Delta::Put).collect()
}

/// One YAML document with merge patches on it, the later over the earlier. An empty text is no patch.
pub fn patched(layers: &[&str]) -> Object {
    let mut document = Value::Null;
    for layer in layers.iter().filter(|layer| !layer.is_empty()) {
        let layer: Value = serde_saphyr::from_str(&textwrap::dedent(layer)).unwrap();
        json_patch::merge(&mut document, &layer);
    }
    objects(&document.to_string()).remove(0)
}
