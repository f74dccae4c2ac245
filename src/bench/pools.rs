//! One waiting pod against an autoscaler's pools, with every node of the cluster in one of them.

use std::hint::black_box;

use color_eyre::Result;
use color_eyre::eyre::{OptionExt, ensure, eyre};
use itertools::Itertools;
use serde_json::{Value, json};

use super::Subject;
use crate::cluster::api::Node;
use crate::cluster::{Cluster, Kind};
use crate::simulate::{Supply, pool_for};

const TYPES: usize = 20;

fn put(cluster: &mut Cluster, document: Value) -> Result<()> {
    let named = |field: &str| document[field].as_str().unwrap_or_default();
    let kind = Kind::find(named("apiVersion"), named("kind")).ok_or_eyre("no such kind")?;
    cluster.put(kind.decode(&document).map_err(|error| eyre!("{error}"))?);
    Ok(())
}

/// Deals the nodes out to the pools in turn, and gives each node's name with its pool's.
fn deal(cluster: &mut Cluster, pools: usize, key: &str) -> Vec<(String, String)> {
    let nodes = cluster.nodes().iter().map(|host| Node::clone(&host.node)).collect_vec();
    let each = nodes.into_iter().enumerate().map(|(number, mut node)| {
        let (name, pool) = (node.metadata.name.to_string(), format!("pool-{}", number % pools));
        let kind = format!("m{}.8xlarge", number / pools % TYPES);
        for (key, value) in [
            (key, pool.as_str()),
            ("karpenter.sh/initialized", "true"),
            ("karpenter.k8s.aws/instance-category", "m"),
            ("node.kubernetes.io/instance-type", &kind),
        ] {
            node.metadata.labels.insert(key, value.into());
        }
        cluster.put(node);
        (name, pool)
    });
    each.collect()
}

impl Subject {
    /// With so many NodePools, and a NodeClaim for each node.
    pub fn with_node_pools(mut self, pools: usize) -> Result<Self> {
        let class = json!({"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"});
        let conditions = ["Launched", "Registered", "Initialized", "Ready"]
            .map(|kind| json!({"type": kind, "status": "True"}));
        let members = deal(&mut self.cluster, pools, "karpenter.sh/nodepool");
        for (node, pool) in &members {
            let metadata = json!({"name": node, "labels": {"karpenter.sh/nodepool": pool}});
            let status = json!({"providerID": node, "nodeName": node, "conditions": conditions});
            put(
                &mut self.cluster,
                json!({"apiVersion": "karpenter.sh/v1", "kind": "NodeClaim", "metadata": metadata, "status": status}),
            )?;
        }
        let requirements = json!([
            {"key": "karpenter.sh/capacity-type", "operator": "In", "values": ["spot", "on-demand"]},
            {"key": "karpenter.k8s.aws/instance-category", "operator": "In", "values": ["c", "m", "r"]},
        ]);
        for pool in members.iter().map(|(_, pool)| pool).unique() {
            let spec = json!({"limits": {"cpu": "100k"}, "template": {"spec": {"nodeClassRef": class, "requirements": requirements}}});
            let status = json!({"resources": {"cpu": 1000}});
            put(
                &mut self.cluster,
                json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": pool}, "spec": spec, "status": status}),
            )?;
        }
        Ok(self)
    }

    /// With so many groups in the status of Cluster Autoscaler.
    pub fn with_node_groups(mut self, groups: usize) -> Result<Self> {
        let sizes = deal(&mut self.cluster, groups, "agentpool").into_iter().counts_by(|(_, pool)| pool);
        let each = sizes.into_iter().sorted().map(|(pool, nodes)| {
            let counts = json!({"registered": {"total": nodes, "ready": nodes}});
            let health = json!({"status": "Healthy", "nodeCounts": counts, "cloudProviderTarget": nodes, "maxSize": nodes * 2});
            json!({"name": format!("aks-{pool}-1-vmss"), "health": health})
        });
        let metadata = json!({"namespace": "kube-system", "name": "cluster-autoscaler-status"});
        let data = json!({"status": {"nodeGroups": each.collect_vec()}});
        put(
            &mut self.cluster,
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}),
        )?;
        Ok(self)
    }

    /// A task that tells whether a node will come for a replica of an app, with a verdict on each pool and nothing cached.
    pub fn scale_up(&self, app: usize, pools: usize) -> Result<impl FnMut() -> Result<()>> {
        let mut cluster = self.cluster.clone();
        let pod = crate::merge::lift(&mut cluster, self.replica(app, false)?);
        ensure!(
            matches!(pool_for(&cluster, &self.settings, &pod), Supply::Nodes(_)),
            "no pool has a node for the pod"
        );
        Ok(move || {
            let answers = crate::installed::autoscalers()
                .filter_map(|found| found.scale_up(&cluster, &self.settings, &pod));
            ensure!(
                answers.map(|answer| black_box(answer).pools.len()).sum::<usize>() == pools,
                "not every pool was tried"
            );
            Ok(())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_task_tries_every_pool() {
        let subject = || {
            let node = |name| {
                format!(
                    "kind: Node\nmetadata: {{name: {name}}}\nstatus: {{allocatable: {{cpu: 8, pods: 9}}}}\n---\n"
                )
            };
            let pod = "kind: Pod\nmetadata: {name: p, labels: {app: app-0}}\nspec: {nodeName: a, containers: [{name: c}]}";
            Subject {
                cluster: crate::testing::cluster(&(["a", "b", "c"].map(node).concat() + pod)),
                settings: Default::default(),
            }
        };
        for subject in [subject().with_node_pools(2), subject().with_node_groups(2)] {
            subject.unwrap().scale_up(0, 2).unwrap()().unwrap();
        }
    }
}
