//! The built-in incident, played from the scripts in `assets/demo`.

mod pods;
mod script;
mod stage;
mod workloads;

use script::Script;
use stage::Stage;

use super::files::{Error, Place, Snapshot};
use super::recording::{Moment, Recording};
use crate::cluster::Cluster;

const INCIDENT: &str = include_str!("../../../assets/demo/incident.yaml");
const EU_WEST: &str = include_str!("../../../assets/demo/eu-west.yaml");

type Fallible<T = ()> = Result<T, Box<dyn std::error::Error>>;

pub fn open(at: Option<&Moment>) -> Result<Snapshot, Error> {
    let place = Place::file("demo");
    let recording = play(INCIDENT).map_err(|error| Error::at(&place, error))?;
    let cluster = recording.cluster_at(at).map_err(|error| Error::at(&place, error))?;
    Ok(Snapshot { cluster, warnings: Vec::new(), recording: Some(recording) })
}

/// The cluster behind one of the demo's Admiralty targets.
pub fn target(name: &str) -> Option<Cluster> {
    let script = (name == "eu-west").then_some(EU_WEST)?;
    play(script).ok()?.cluster_at(None).ok()
}

fn play(script: &str) -> Fallible<Recording> {
    let script: Script = serde_json::from_value(serde_saphyr::from_str(script)?)?;
    Stage::play(&script)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::{CPU, MEMORY};

    #[test]
    fn no_node_is_ever_overcommitted() {
        let mut cluster = Cluster::default();
        for frame in play(INCIDENT).unwrap().frames {
            cluster.extend(frame.deltas);
            for host in cluster.nodes().iter() {
                assert!(host.free(CPU) >= 0 && host.free(MEMORY) >= 0, "{} at {}", host.name(), frame.at);
            }
        }
        assert_eq!(cluster.nodes().len(), 42);
    }

    #[test]
    fn the_target_holds_the_candidate() {
        assert_eq!(target("eu-west").unwrap().waiting_pods().len(), 1);
        assert!(target("us-east").is_none());
    }
}
