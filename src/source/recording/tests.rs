use itertools::Itertools;
use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::cluster::{Coverage, Damage, Key, Kind, Object, Pod};
use crate::fit::{Fit, Settings};
use crate::merge::Question;
use crate::source::demo;
use crate::source::files::{self, Snapshot};
use crate::testing::{cluster, objects};

fn incident() -> Recording {
    demo::open(None).unwrap().recording.unwrap()
}

fn written(recording: &Recording, privacy: Privacy) -> Vec<u8> {
    let (first, rest) = recording.frames.split_first().unwrap();
    let mut writer =
        Writer::start(Vec::new(), &first.deltas.iter().cloned().collect(), first.at, privacy).unwrap();
    rest.iter().for_each(|frame| writer.append(frame.at, frame.deltas.clone()).unwrap());
    writer.finish(recording.frames.last().unwrap().at).unwrap()
}

fn still(cluster: &Cluster, privacy: Privacy) -> Vec<u8> {
    let at = Timestamp::UNIX_EPOCH;
    Writer::start(Vec::new(), cluster, at, privacy).unwrap().finish(at).unwrap()
}

fn opened(bytes: &[u8], at: Option<&str>) -> Result<Snapshot, files::Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    files::open(&[file.path().to_owned()], at.map(|text| text.parse().unwrap()).as_ref(), &|_| {})
}

fn text_of(bytes: &[u8]) -> String {
    String::from_utf8(zstd::decode_all(bytes).unwrap()).unwrap()
}

fn contents(cluster: &Cluster) -> Vec<Delta> {
    baseline(cluster).collect()
}

#[test]
fn each_moment_reopens_as_it_was() {
    let recording = incident();
    let bytes = written(&recording, Privacy::RealNames);
    for at in [None, Some("+0s"), Some("-10m"), Some("02:52:30"), Some("2026-03-14T03:56:10+01:00")] {
        let wanted = recording.cluster_at(at.map(|text| text.parse().unwrap()).as_ref()).unwrap();
        let snapshot = opened(&bytes, at).unwrap();
        let pairs = contents(&snapshot.cluster).into_iter().zip_eq(contents(&wanted));
        for (reopened, _) in pairs.filter(|(reopened, wanted)| reopened != wanted) {
            // Admiralty's annotations are rewritten on the way.
            assert!(matches!(&reopened, Delta::Put(pod) if pod.key().name == "transcode"), "{reopened:?}");
        }
        assert_eq!((snapshot.cluster.as_of(), snapshot.warnings.len()), (wanted.as_of(), 0));
    }
    let error = opened(&bytes, Some("02:39")).unwrap_err().to_string();
    assert!(error.contains("runs from 2026-03-14T02:40:00Z to 2026-03-14T03:03:00Z"), "{error}");
}

#[test]
fn coverage_damage_and_fresh_lists_are_kept() {
    let mut before = cluster("{kind: Node, metadata: {name: gone}}");
    before.apply(Delta::Covered(Kind::Pod, Coverage::Namespaces(vec!["shop".into()])));
    let damage =
        Damage { kind: Kind::Node, key: Key::global("odd"), node: None, problem: "spec: no mapping".into() };
    let objects = objects("{kind: Node, metadata: {name: new}}");
    let relist =
        Delta::Replace { kind: Kind::Node, objects, damaged: vec![damage], coverage: Coverage::Complete };

    let mut writer = Writer::start(Vec::new(), &before, Timestamp::UNIX_EPOCH, Privacy::RealNames).unwrap();
    writer.append(Timestamp::UNIX_EPOCH, vec![relist.clone()]).unwrap();
    let snapshot = opened(&writer.finish(Timestamp::UNIX_EPOCH).unwrap(), None).unwrap();
    before.apply(relist);
    assert_eq!(contents(&snapshot.cluster), contents(&before));
}

#[test]
fn a_cut_recording_opens_as_far_as_it_is_whole() {
    let bytes = written(&incident(), Privacy::RealNames);
    let pods_at_start = opened(&bytes, Some("+0s")).unwrap().cluster.objects(Kind::Pod).len();
    let mut ends = Vec::new();
    for length in (1..=20).map(|part| bytes.len() * part / 20 - 1) {
        let Snapshot { cluster, warnings, recording } = opened(&bytes[..length], None).unwrap();
        assert!(warnings[0].contains("is cut short"), "{warnings:?}");
        let lacks_pods = recording.is_none() && cluster.objects(Kind::Pod).len() < pods_at_start;
        assert!(
            !lacks_pods || cluster.coverage_gap(Kind::Pod, None).is_some(),
            "half a cluster passed for a whole"
        );
        ends.push(cluster.as_of().unwrap());
    }
    assert!(ends.is_sorted() && ends.iter().dedup().count() > 8, "{ends:?}");
}

#[test]
fn a_newer_format_is_refused() {
    let error = opened(b"{\"format\":\"podfit-recording\",\"version\":2}\n", None).unwrap_err();
    assert!(error.to_string().contains("needs a newer podfit"));
}

#[test]
fn no_secret_is_stored() {
    const SOURCE_MANIFEST: &str = "multicluster.admiralty.io/sourcepod-manifest";
    const PROXY_CONSTRAINTS: &str = "multicluster.admiralty.io/proxy-pod-scheduling-constraints";
    let container = json!({"name": "main", "env": [{"name": "A", "value": "SECRET"}], "command": ["SECRET"], "args": ["SECRET"]});
    let spec = json!({"containers": [container], "nodeSelector": {"kept": "in-the-manifest"}});
    let nested = json!({"metadata": {"annotations": {SOURCE_MANIFEST: json!({"spec": spec}).to_string()}}, "spec": spec});
    let waiting = |message: &str| json!({"state": {"waiting": {"message": message}}});
    let metadata = |manifest: String| {
        json!({"name": "web", "annotations": {
            "kubectl.kubernetes.io/last-applied-configuration": nested.to_string(),
            SOURCE_MANIFEST: manifest,
            PROXY_CONSTRAINTS: spec.to_string(),
        }})
    };
    let documents = [
        json!({"kind": "Pod", "metadata": metadata(serde_saphyr::to_string(&nested).unwrap()), "spec": spec, "status": {"containerStatuses": [
            waiting("runc create failed: exec: \"run --key SECRET\": not found"),
            waiting("pulling https://me:SECRET@example.com/v2?X-Amz-Signature=SECRET"),
        ]}}),
        json!({"kind": "Deployment", "metadata": metadata("env: [SECRET".into()), "spec": {"template": nested}}),
        json!({"kind": "Event", "metadata": {"name": "e"}, "reason": "FailedMount", "message": "failed\nMounting arguments: -o SECRET"}),
    ];
    let text = text_of(&still(&cluster(&documents.iter().join("\n---\n")), Privacy::RealNames));
    assert!(!text.contains("SECRET"), "{text}");
    assert!(text.contains("in-the-manifest") && text.contains("runc create failed"), "{text}");
}

#[test]
fn an_anonymous_recording_holds_no_name() {
    let text = text_of(&written(&incident(), Privacy::Anonymous));
    for name in [
        "checkout",
        "payments",
        "general",
        "central",
        "acme",
        "thermal",
        "temperature",
        "transcode",
        "codec",
        "shop",
    ] {
        assert!(!text.contains(name), "{name} in {:?}", text.lines().find(|line| line.contains(name)));
    }
}

/// For each pod, by what no renaming touches: how each node is judged, and how it scores.
fn verdicts(cluster: &Cluster) -> Vec<String> {
    let settings = Settings::default();
    let of_pod = |pod: &std::sync::Arc<Pod>| {
        let fit = Fit::new(cluster, &settings, &Question::new(pod.clone()));
        let scores = fit.scores();
        let of_node = |node| {
            let faults = fit
                .failed_checks(node)
                .iter()
                .map(|finding| format!("{:?}", finding.status))
                .sorted()
                .join(" ");
            format!(
                "{:?} {faults} {:?}",
                fit.fits(node),
                fit.fitting().contains(node).then(|| scores.of(node).collect_vec())
            )
        };
        format!("{:?} {:?}", pod.created, cluster.nodes().all().ones().map(of_node).sorted().collect_vec())
    };
    cluster.waiting_pods().map(of_pod).sorted().collect()
}

proptest! {
    #![proptest_config(crate::testing::seeded(8))]

    /// A random moment of the demo, with some of it removed and some running pods made to wait.
    #[test]
    fn anonymizing_changes_no_verdict(minute in 0..24, seed: u64) {
        let mut cluster = demo::open(Some(&format!("+{minute}m").parse().unwrap())).unwrap().cluster;
        let mut random = fastrand::Rng::with_seed(seed);
        for object in Kind::all().flat_map(|kind| cluster.objects(kind)).cloned().collect_vec() {
            match (random.u8(..10), object) {
                (0, object) => cluster.remove(object.kind(), &object.key()),
                (1, Object::Pod(pod)) => cluster.put(pod.edited(|pod| pod.spec.node_name = "".into())),
                _ => {}
            }
        }
        fastrand::seed(seed);
        let anonymous = opened(&still(&cluster, Privacy::Anonymous), None).unwrap().cluster;
        for (renamed, real) in verdicts(&anonymous).into_iter().zip_eq(verdicts(&cluster)) {
            prop_assert_eq!(renamed, real);
        }
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(300))]

    #[test]
    fn arbitrary_bytes_open_or_are_refused_in_words(
        is_packed: bool,
        at: prop::sample::Index,
        dropped in 0_usize..40,
        noise in prop_oneof![prop::collection::vec(any::<u8>(), 0..40), "[0-9\",\\[\\]{}\n-]{0,6}".prop_map(String::into_bytes)],
    ) {
        let fixture = include_bytes!("../../../tests/fixtures/version-1.podfit");
        let mut bytes = if is_packed { fixture.to_vec() } else { text_of(fixture).into_bytes() };
        let start = at.index(bytes.len());
        bytes.splice(start..bytes.len().min(start + dropped), noise);
        match opened(&bytes, None) {
            Ok(snapshot) => prop_assert!(snapshot.cluster.as_of().is_some()),
            Err(error) => prop_assert!(error.to_string().contains(": ")),
        }
    }
}
