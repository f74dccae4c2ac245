//! ImageLocality: a node that has the pod's images already is liked, the more so if many do.

use super::MAX_SCORE;
use crate::cluster::{Behaviour, NodeId};
use crate::fit::rule::Context;

const LEAST_BYTES: i64 = 23 << 20;
const MOST_BYTES_PER_CONTAINER: i64 = 1000 << 20;

pub fn score(context: Context, nodes: &[NodeId]) -> Option<Vec<i64>> {
    let (all, spec) = (context.cluster.nodes(), context.pod.spec());
    let mut bytes = vec![0_i64; all.id_limit()];
    let has = |behaviour| context.cluster.release().has(behaviour);
    let init = spec.init_containers.iter().filter(|_| has(Behaviour::InitImagesScore));
    let of_containers = spec.containers.iter().chain(init).map(|container| &container.image);
    let of_volumes = spec.volumes.iter().filter_map(|volume| Some(&volume.image.as_ref()?.reference));
    for image in of_containers.clone().chain(of_volumes.clone().filter(|_| has(Behaviour::ImageVolumesScore)))
    {
        let tag = if image.rfind(':') <= image.rfind('/') { ":latest" } else { "" };
        let holders = all.with_image(&format!("{image}{tag}"));
        let Some((_, size)) = holders.first() else { continue };
        let scaled = (*size as f64 * (holders.len() as f64 / all.len() as f64)) as i64;
        holders.iter().for_each(|(node, _)| bytes[*node] = bytes[*node].saturating_add(scaled));
    }
    let images = of_containers.chain(of_volumes.filter(|_| has(Behaviour::ImageVolumesRaiseCeiling))).count();
    let most = MOST_BYTES_PER_CONTAINER * images.max(1) as i64;
    let score = |node: &NodeId| match bytes[*node] {
        ..=LEAST_BYTES => 0,
        bytes => MAX_SCORE * (bytes.min(most) - LEAST_BYTES) / (most - LEAST_BYTES),
    };
    Some(nodes.iter().map(score).collect())
}
