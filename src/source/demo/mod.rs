//! The built-in incident, played from the scripts in `assets/demo`.

mod pods;
mod script;
mod stage;
mod workloads;

use super::files::{Error, Place, Snapshot};
use super::recording::{Moment, Recording};
use crate::cluster::{Cluster, Str};
use script::Script;
use stage::Stage;

const INCIDENT: &str = include_str!("../../../assets/demo/incident.yaml");
const EU_WEST: &str = include_str!("../../../assets/demo/eu-west.yaml");

type Fallible<T = ()> = Result<T, Box<dyn std::error::Error>>;

pub fn open(at: Option<&Moment>) -> Result<Snapshot, Error> {
    let place = Place::file("demo");
    let recording = play(INCIDENT).map_err(|error| Error::at(&place, error))?;
    let cluster = recording.cluster_at(at).map_err(|error| Error::at(&place, error))?;
    Ok(Snapshot { cluster, warnings: Vec::new(), recording: Some(recording) })
}

/// The clusters that are attached to the demo, by name.
pub fn attached() -> Vec<(Str, Cluster)> {
    let cluster = play(EU_WEST).ok().and_then(|recording| recording.cluster_at(None).ok());
    Vec::from_iter(cluster.map(|cluster| ("eu-west".into(), cluster)))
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
        assert_eq!(attached()[0].1.waiting_pods().len(), 1);
    }
}
