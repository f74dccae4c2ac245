use itertools::Itertools;
use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::answer::{Inquiry, Subject};
use crate::cluster::{Coverage, Damage, Field, GapCause, Key, Kind, Object, Outage, Pod};
use crate::fit::{Fit, Settings};
use crate::merge::Question;
use crate::source::demo;
use crate::source::files;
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
            waiting(r#"denied: {"user": "me", "password": "a SECRET, \"SECRET\"", "kept": 1}"#),
            waiting(r#"body: "{\"apiKey\":\"SECRET\"}" Authorization: basic SECRET, sent Basic SECRET"#),
            waiting("mysql --password SECRET --db-token='a SECRET' -secret \"a SECRET\"; password: SECRET"),
            waiting("secret \"db\" not found, and no basic auth credentials"),
            waiting("pulling https://me:SECRET@example.com/v2?X-Amz-Signature=SECRET"),
        ]}}),
        json!({"kind": "Deployment", "metadata": metadata("env: [SECRET".into()), "spec": {"template": nested}}),
        json!({"kind": "Event", "metadata": {"name": "e"}, "reason": "FailedMount", "message": "failed\nMounting arguments: -o SECRET"}),
    ];
    let text = text_of(&still(&cluster(&documents.iter().join("\n---\n")), Privacy::RealNames));
    assert!(!text.contains("SECRET"), "{text}");
    for kept in
        ["in-the-manifest", "runc create failed", r#"kept\": 1"#, r#"\"db\" not found, and no basic auth"#]
    {
        assert!(text.contains(kept), "{kept} in {text}");
    }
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

#[test]
fn an_anonymous_recording_holds_no_account_and_no_address() {
    let cluster = cluster(
        r#"
        kind: Node
        metadata: {name: gpu-10-20-30-40, labels: {account: "123456789012"}}
        status: {capacity: {memory: "137438953472"}, conditions: [{message: "[2001:470:1:2::3]:10250 is down"}]}
        ---
        kind: Pod
        metadata: {name: etcd-gpu-10-20-30-40, namespace: "012345678901"}
        spec: {containers: [{image: 123456789012.dkr.ecr.example/app}]}
        status: {message: "no route to ::ffff:10.9.8.7 or 10-7-7-7.pod"}
        ---
        kind: ResourceSlice
        metadata: {name: nics}
        spec:
          devices:
          - attributes: {ip: {string: 192.168.77.5/24}, mac: {string: "02:42:ac:11:00:02"}, model: {string: ConnectX-7}}
        "#,
    );
    let text = text_of(&still(&cluster, Privacy::Anonymous));
    for secret in ["2345678901", "10-20-30-40", "470:1:2", "10.9.8.7", "10-7-7-7", "192.168.77", "ac:11:00"] {
        assert!(!text.contains(secret), "{secret} in {text}");
    }
    assert!(text.contains("137438953472") && text.contains("ConnectX-7"), "{text}");
}

#[test]
fn what_a_recording_never_mentions_is_unknown_and_what_is_new_is_left_out() {
    let lines = r#"{"format":"podfit-recording","version":1}
{"at":"2026-01-01T00:00:00Z"}
{"put":["Target",{"metadata":{"namespace":"shop","name":"west"}}]}
{"put":["Target.example.com",{"metadata":{"namespace":"shop","name":"other"}}]}
{"covered":["Target.example.com","complete"]}
{"remove":["Target.example.com","shop","west"]}
{"covered":["Node","complete"]}
{"end":null}
"#;
    let Snapshot { cluster: old, warnings, .. } = opened(lines.as_bytes(), None).unwrap();
    assert!(warnings.iter().exactly_one().unwrap().ends_with("left out: Target.example.com"), "{warnings:?}");
    let again = opened(&still(&old, Privacy::RealNames), None).unwrap().cluster;
    for cluster in [&old, &again] {
        assert_eq!(
            cluster.objects(Kind::find("multicluster.admiralty.io/v1alpha1", "Target").unwrap()).len(),
            1
        );
        assert_eq!(cluster.gap(Kind::Node, None), None);
        assert_eq!(cluster.gap(Kind::CsiNode, None).unwrap().cause, GapCause::NotRecorded);
        assert!(cluster.field_gap(Field::EmptyDir).is_some());
    }
    let fresh = opened(&still(&Cluster::default(), Privacy::RealNames), None).unwrap().cluster;
    assert_eq!(fresh.field_gap(Field::EmptyDir), None);
}

/// A kind that a later system adds must not make one of these ambiguous.
#[test]
fn the_bare_names_of_release_0_2_keep_their_groups() {
    for (name, group) in [
        ("SchedulingClass", "cozystack.io"),
        ("TASPolicy", "telemetry.intel.com"),
        ("Target", "multicluster.admiralty.io"),
        ("ClusterTarget", "multicluster.admiralty.io"),
        ("PodChaperon", "multicluster.admiralty.io"),
    ] {
        assert_eq!(Kind::from_qualified_name(name).map(Kind::group), Some(group));
    }
}

#[test]
fn an_outage_is_replayed_from_when_it_began_and_a_target_moves_in_time() {
    let at = |second| Timestamp::from_second(second).unwrap();
    let (west, grown) = (Cluster::default(), cluster("{kind: Node, metadata: {name: new}}"));
    let change = |before, now| attached_changes(&"west".into(), before, Ok(now), at(0));
    let start = Cluster::from_iter([change(None, &west)]);
    let mut writer = Writer::start(Vec::new(), &start, at(0), Privacy::RealNames).unwrap();
    writer
        .append(at(30), vec![Delta::Outage(Some(Outage { since: at(10), why: "no answer".into() }))])
        .unwrap();
    writer.append(at(50), vec![Delta::Outage(None), change(Some(&west), &grown)]).unwrap();
    let bytes = writer.finish(at(60)).unwrap();
    for (moment, is_out, nodes) in
        [("+5s", false, 0), ("+15s", true, 0), ("+45s", true, 0), ("+55s", false, 1)]
    {
        let cluster = opened(&bytes, Some(moment)).unwrap().cluster;
        let (_, west) = cluster.attached().exactly_one().ok().unwrap();
        assert_eq!(
            (cluster.outage().is_some(), west.nodes().len(), cluster.nodes().len()),
            (is_out, nodes, 0)
        );
    }
    assert!(opened(&bytes, None).unwrap().warnings[0].contains("a gap from 1970-01-01T00:00:10Z"));
}

#[test]
fn a_file_is_replaced_only_by_a_whole_recording() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("incident");
    std::fs::write(&path, "old").unwrap();
    let mut new = Destination::create(&path, true).unwrap();
    std::io::Write::write_all(&mut new, b"new").unwrap();
    assert_eq!(std::fs::read(&path).unwrap(), b"old");
    new.commit().unwrap();
    assert_eq!(
        (std::fs::read(&path).unwrap(), folder.path().read_dir().unwrap().count()),
        (b"new".into(), 1)
    );
}

/// Names as people and clouds make them, with numbers that run together where two are joined.
fn names() -> impl Strategy<Value = String> {
    prop_oneof![
        "(kafka|ip|db)(-[0-9]{1,2}){0,4}",
        "[0-9]{1,2}(-[0-9]{1,2}){0,3}",
        "[0-9]{5,13}",
        "v[0-9](\\.[0-9]){1,3}"
    ]
}

proptest! {
    #![proptest_config(crate::testing::seeded(200))]

    /// A StatefulSet whose claim ties it to one of two nodes, and whose affinity compares a number.
    #[test]
    fn anonymizing_keeps_every_link_between_names(
        [set, template, namespace] in [names(), names(), names()],
        node in "(ip|node)(-[1-9][0-9]){4}",
        [size, least] in ["[0-9]{1,13}", "[0-9]{1,13}"],
    ) {
        let term = |key: &str, operator: &str, value: &str| {
            json!({"nodeSelectorTerms": [{"matchExpressions": [{"key": key, "operator": operator, "values": [value]}]}]})
        };
        let host = |name: &str| json!({
            "kind": "Node", "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name, "size": size}},
            "status": {"allocatable": {"pods": 9, "memory": "137438953472"}},
        });
        let claim = format!("{template}-{set}-0");
        let spec = json!({
            "containers": [{"resources": {"requests": {"memory": "137438953472"}}}],
            "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": term("size", "Gt", &least)}},
        });
        let documents = [
            host(&node),
            host("other"),
            json!({"kind": "PersistentVolume", "metadata": {"name": claim},
                "spec": {"nodeAffinity": {"required": term("kubernetes.io/hostname", "In", &node)}}}),
            json!({"kind": "PersistentVolumeClaim", "spec": {"volumeName": claim}, "metadata": {
                "name": claim, "namespace": namespace, "annotations": {"pv.kubernetes.io/bind-completed": "yes"}}}),
            json!({"kind": "StatefulSet", "metadata": {"name": set, "namespace": namespace},
                "spec": {"template": {"spec": spec}, "volumeClaimTemplates": [{"metadata": {"name": template}}]}}),
        ];
        let real = cluster(&documents.iter().join("\n---\n"));
        let fitting = |cluster: &Cluster| {
            let subject = Subject::of(cluster, cluster.objects(Kind::StatefulSet).next().unwrap()).unwrap();
            Inquiry::new(cluster, &Settings::default(), &[]).answer(&subject, &[]).explanation.fit().fitting().count_ones(..)
        };
        let expected = usize::from(size.parse::<u64>().unwrap() > least.parse().unwrap());
        let anonymous = opened(&still(&real, Privacy::Anonymous), None).unwrap().cluster;
        prop_assert_eq!([fitting(&real), fitting(&anonymous)], [expected; 2]);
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
        format!(
            "{:?} {:?}",
            pod.created.get(),
            cluster.nodes().all().ones().map(of_node).sorted().collect_vec()
        )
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
