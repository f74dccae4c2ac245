//! A pool `general` with two nodes of 4 CPUs, of which 2.9 are free on each.

mod scale_down;
mod scale_up;
mod twin;

use crate::cluster::Object;
use crate::systems::node_pools::testing::running;
use crate::testing::patched;

const CLASS_REF: &str = "{group: karpenter.k8s.aws, kind: EC2NodeClass, name: main}";
const SIZE: &str =
    "capacity: {cpu: 4, memory: 16Gi, pods: 50}, allocatable: {cpu: 3920m, memory: 14Gi, pods: 50}";
const LABELS: &str = "{karpenter.sh/nodepool: general, node.kubernetes.io/instance-type: m5.xlarge, kubernetes.io/os: linux, \
    kubernetes.io/arch: amd64, karpenter.sh/capacity-type: on-demand, karpenter.k8s.aws/instance-cpu: '4', \
    karpenter.k8s.aws/instance-family: m5, karpenter.k8s.aws/instance-category: m, topology.kubernetes.io/zone: a}";

fn pool(name: &str, patch: &str) -> Object {
    let pool = format!(
        "{{kind: NodePool, metadata: {{name: {name}}}, spec: {{template: {{spec: {{nodeClassRef: {CLASS_REF}}}}}}}}}"
    );
    patched(&[&pool, patch])
}

/// A patch on a pool.
fn requiring(rules: &str) -> String {
    format!("{{spec: {{template: {{spec: {{requirements: [{rules}]}}}}}}}}")
}

fn class(patch: &str) -> Object {
    let status = "{subnets: [{zone: a}, {zone: b}, {zone: c}], amis: [{requirements: [{key: kubernetes.io/arch, operator: In, values: [amd64]}]}]}";
    patched(&[&format!("{{kind: EC2NodeClass, metadata: {{name: main}}, status: {status}}}"), patch])
}

fn node(name: &str, patch: &str) -> Object {
    let node = format!("{{kind: Node, metadata: {{name: {name}, labels: {LABELS}}}, status: {{{SIZE}}}}}");
    patched(&[
        &node,
        &format!(
            "{{metadata: {{labels: {{karpenter.sh/initialized: 'true', kubernetes.io/hostname: {name}}}}}}}"
        ),
        patch,
    ])
}

/// One that has launched a minute ago.
fn claim(name: &str, patch: &str) -> Object {
    let metadata = format!("{{name: {name}, labels: {LABELS}, creationTimestamp: '2030-01-07T11:59:00Z'}}");
    let status = format!("{{providerID: {name}, {SIZE}, conditions: [{{type: Launched, status: 'True'}}]}}");
    patched(&[
        &format!(
            "{{kind: NodeClaim, metadata: {metadata}, spec: {{nodeClassRef: {CLASS_REF}}}, status: {status}}}"
        ),
        patch,
    ])
}

fn claim_of(node: &str, patch: &str) -> Object {
    let done = format!(
        "{{metadata: {{creationTimestamp: '2030-01-06T00:00:00Z'}}, status: {{nodeName: {node}, conditions: [{{type: Initialized, status: 'True'}}]}}}}"
    );
    patched(&[&claim(&format!("general-{node}"), &done).to_json().to_string(), patch])
}

/// Later objects take the place of earlier ones of their name.
fn fleet(more: impl IntoIterator<Item = Object>) -> Vec<Object> {
    let agent = "{kind: DaemonSet, metadata: {name: agent}, spec: {template: {metadata: {labels: {app: agent}}, spec: \
        {containers: [{name: c, resources: {requests: {cpu: 20m}}, ports: [{hostPort: 9100}]}]}}}}";
    let mut all = vec![class(""), pool("general", ""), patched(&[agent])];
    for (name, zone) in [("n1", "a"), ("n2", "b")] {
        let daemon = "{metadata: {labels: {app: agent}, ownerReferences: [{kind: DaemonSet, name: agent, controller: true}]}, \
            spec: {containers: [{name: c, resources: {requests: {cpu: 20m}}, ports: [{hostPort: 9100}]}]}}";
        all.push(node(name, &format!("{{metadata: {{labels: {{topology.kubernetes.io/zone: {zone}}}}}}}")));
        all.extend([
            claim_of(name, ""),
            running(&format!("old-{name}"), name, ""),
            running(&format!("agent-{name}"), name, daemon),
        ]);
    }
    all.into_iter().chain(more).collect()
}
