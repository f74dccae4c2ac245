//! What a cluster shows of the release that its scheduler runs.

use super::{Object, Pod, Release};

/// Words of the scheduler's, and the first release that wrote them.
const WORDINGS: [(&str, Release); 2] = [
    ("untolerated taint(s)", Release::new(34, 2)),
    ("didn't match PersistentVolume's node affinity", Release::new(33, 0)),
];

/// The best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReleaseSource {
    Flag,
    SchedulerImage,
    Server,
    /// This and `Wording` are lower bounds.
    Kubelets,
    Wording,
    Nothing,
}

/// Each only ever rises, so that the release stays when a simulation takes a node or a pod away.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ReleaseSigns {
    pub assumed: Option<Release>,
    pub server: Option<Release>,
    scheduler: Option<Release>,
    kubelets: Option<Release>,
    wording: Option<Release>,
}

impl ReleaseSigns {
    pub fn note(&mut self, object: &Object) {
        match object {
            Object::Node(node) => {
                self.kubelets = self.kubelets.max(Release::find(&node.status.node_info.kubelet_version))
            }
            Object::Pod(pod) if pod.node.is_none() => self.wording = self.wording.max(of_wording(pod)),
            Object::Pod(pod) if pod.namespace() == "kube-system" => {
                self.scheduler = self.scheduler.max(of_image(pod))
            }
            _ => {}
        }
    }

    pub fn release(&self) -> (Release, ReleaseSource) {
        match *self {
            Self { assumed: Some(release), .. } => (release, ReleaseSource::Flag),
            Self { scheduler: Some(release), server, .. } => {
                (release.with_gates_of(server.unwrap_or(release)), ReleaseSource::SchedulerImage)
            }
            Self { server: Some(release), .. } => (release, ReleaseSource::Server),
            Self { kubelets: Some(lagging), wording: Some(release), .. } if release > lagging => {
                (release, ReleaseSource::Wording)
            }
            Self { kubelets: Some(release), .. } => (release, ReleaseSource::Kubelets),
            _ => (Release::USUAL, ReleaseSource::Nothing),
        }
    }
}

fn of_image(pod: &Pod) -> Option<Release> {
    let image =
        &pod.spec().containers.first().filter(|_| pod.labels().has("component", "kube-scheduler"))?.image;
    Release::find(image.split('@').next()?.rsplit_once(':')?.1)
}

/// Another scheduler may be built on another release.
fn of_wording(pod: &Pod) -> Option<Release> {
    let said = pod
        .status()
        .condition("PodScheduled")
        .filter(|_| pod.scheduler_name() == super::DEFAULT_SCHEDULER)?;
    WORDINGS.iter().find(|(words, _)| said.message.contains(words)).map(|(_, release)| *release)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::{Cluster, Delta, Key, Kind};
    use crate::testing::objects;

    #[test]
    fn a_better_sign_wins_and_none_is_lost_with_its_object() {
        let mut cluster = Cluster::default();
        let mut after = |delta| {
            cluster.apply(delta);
            (cluster.release().to_string(), cluster.release_source())
        };
        let put = |yaml: &str| Delta::Put(objects(yaml).remove(0));
        let node = |name, version| {
            put(&format!(
                "{{kind: Node, metadata: {{name: {name}}}, status: {{nodeInfo: {{kubeletVersion: {version}}}}}}}"
            ))
        };
        let waiting = "{kind: Pod, metadata: {name: p}, status: {conditions: [{type: PodScheduled, status: 'False', message: 1 had untolerated taint(s)}]}}";
        let scheduler =
            "{kind: Pod, metadata: {name: s, namespace: kube-system, labels: {component: kube-scheduler}},
            spec: {nodeName: b, containers: [{image: 'mirror:5000/kube-scheduler:v1.35.1@sha256:ab'}]}}";
        for (delta, release, source) in [
            (node("a", "v1.31.4+k3s1"), "1.31.4", ReleaseSource::Kubelets),
            (node("b", "v1.30.9"), "1.31.4", ReleaseSource::Kubelets),
            (Delta::Remove(Kind::Node, Key::global("a")), "1.31.4", ReleaseSource::Kubelets),
            (put(waiting), "1.34.2", ReleaseSource::Wording),
            (Delta::Version("v1.36.0-eks-1".into()), "1.36.0", ReleaseSource::Server),
            (put(scheduler), "1.35.1", ReleaseSource::SchedulerImage),
        ] {
            assert_eq!(after(delta), (release.to_owned(), source));
        }
    }
}
