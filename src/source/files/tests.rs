use std::io::Write;

use itertools::Itertools;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::cluster::{Coverage, Kind, MetricId, Object};

fn items() -> Vec<Value> {
    let pod = |name: &str, node: Option<&str>| {
        let containers = json!([{"name": "main", "resources": {"requests": {"cpu": 0.5}}, "args": ["- \"a\\", "}]\n---\nitems:"]}]);
        let metadata = json!({"name": name, "namespace": "shop", "labels": null, "creationTimestamp": "2026-01-01T00:00:00Z"});
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"nodeName": node, "containers": containers}})
    };
    let status = json!({"allocatable": {"cpu": 2}, "conditions": [{"type": "Ready", "lastHeartbeatTime": "2026-01-02T00:00:00Z"}]});
    vec![
        json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n1", "labels": {"city": "Zürich"}}, "status": status}),
        pod("web", Some("n1")),
        pod("api", None),
        json!({"apiVersion": "serving.knative.dev/v1", "kind": "Service", "metadata": {"name": "other"}, "spec": 7}),
    ]
}

fn list(items: &[Value]) -> Value {
    json!({"apiVersion": "v1", "items": items, "kind": "List", "metadata": {}, "story": ["extra"]})
}

/// Sorted keys put `kind` after the items, which have none.
fn typed_lists() -> Vec<Value> {
    let bare =
        |item: &Value| json!({"metadata": item["metadata"], "spec": item["spec"], "status": item["status"]});
    let items = items().iter().map(bare).collect_vec();
    [("NodeList", &items[..1]), ("PodList", &items[1..3])]
        .map(|(kind, items)| json!({"apiVersion": "v1", "items": items, "kind": kind}))
        .into()
}

fn yaml(value: &Value) -> String {
    serde_saphyr::to_string(value).unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// What `kubectl cluster-info dump` and must-gather write, with the files that come along.
fn gathered() -> Vec<(&'static str, Vec<u8>)> {
    let lists = typed_lists();
    vec![
        ("dump/nodes.json", lists[0].to_string().into()),
        ("dump/shop/core/pods.yaml.gz", gzip(format!("---\n{}", yaml(&lists[1])).as_bytes())),
        ("dump/shop/web/logs.txt", b"kind: {{ not yaml".into()),
        ("dump/etcd/health.json", b"not json".into()),
        ("dump/._nodes.json", b"\0\x05kind: resource fork".into()),
    ]
}

fn tar(files: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, name, bytes.as_slice()).unwrap();
    }
    archive.into_inner().unwrap()
}

fn with_file<T>(bytes: impl AsRef<[u8]>, read: impl Fn(PathBuf) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("dump");
    std::fs::write(&path, bytes).unwrap();
    read(path)
}

fn opened(bytes: impl AsRef<[u8]>) -> Result<Snapshot, Error> {
    with_file(bytes, |path| open(&[path], None, &|_| {}))
}

fn objects(snapshot: &Snapshot) -> Vec<Object> {
    Kind::all().flat_map(|kind| snapshot.cluster.objects(kind)).cloned().collect()
}

#[test]
fn every_form_of_a_dump_gives_the_same_cluster() {
    let (items, whole) = (items(), list(&items()));
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect_vec()
    };
    let log = "\n==== START logs for container main of pod shop/web ====\n{ kind: [\nno newline==== END logs for container main ====\n";
    let indented = format!("kind: List\nitems:  # all\n\n{}", textwrap::indent(&yaml(&json!(items)), "    "));
    let forms: Vec<(&str, Vec<u8>)> = vec![
        ("indented JSON", format!("{whole:#}").into()),
        ("JSON under a comment", format!("// exported\n{whole}").into()),
        ("an array", json!(items).to_string().into()),
        ("concatenated JSON", items.iter().join("").into()),
        ("JSON between dashes", items.iter().join("\n---\n").into()),
        (
            "files with BOMs, joined",
            items.iter().map(|item| format!("\u{feff}{}", yaml(item))).join("").into(),
        ),
        ("typed JSON lists", typed_lists().iter().join(log).into()),
        ("lists in a list", list(&typed_lists()).to_string().into()),
        ("lists 45 deep", (0..45).fold(whole.clone(), |inner, _| list(&[inner])).to_string().into()),
        ("a YAML list", yaml(&whole).into()),
        ("an indented YAML list", indented.into()),
        ("a bare YAML sequence", yaml(&json!(items)).into()),
        ("a flow YAML list", format!("{{kind: List, items: {}}}", json!(items)).into()),
        ("typed YAML lists", typed_lists().iter().map(yaml).join(log).into()),
        ("YAML appended without dashes", typed_lists().iter().map(yaml).join("").into()),
        (
            "empty documents",
            format!("# note\n---\n---\nnull\n---\n{}...\n", items.iter().map(yaml).join("--- # next\n"))
                .into(),
        ),
        ("CRLF and a BOM", format!("\u{feff}{}", yaml(&whole).replace('\n', "\r\n")).into()),
        ("a Markdown fence", format!("```yaml\n{}```\n", yaml(&whole)).into()),
        ("UTF-16LE", utf16(&format!("{whole:#}"), u16::to_le_bytes)),
        ("UTF-16BE", utf16(&yaml(&whole), u16::to_be_bytes)),
        (
            "gzip in two members",
            typed_lists().iter().flat_map(|list| gzip(list.to_string().as_bytes())).collect(),
        ),
        ("zstd", zstd::encode_all(yaml(&whole).as_bytes(), 1).unwrap()),
        ("tar.gz", gzip(&tar(&gathered()))),
    ];
    let clean = opened(whole.to_string()).unwrap();
    assert_eq!(objects(&clean).len(), 3);
    assert_eq!(clean.cluster.as_of().unwrap().to_string(), "2026-01-02T00:00:00Z");
    for (form, bytes) in forms {
        let snapshot = opened(&bytes).unwrap_or_else(|error| panic!("{form}: {error}"));
        assert_eq!((objects(&snapshot), snapshot.warnings), (objects(&clean), vec![]), "{form}");
        if form != "tar.gz" {
            let documents = with_file(&bytes, |path| documents(&path)).unwrap();
            let read = documents.iter().filter_map(|document| document.object().unwrap());
            assert_eq!(
                read.sorted_by_key(|it| (it.kind(), it.key())).collect_vec(),
                objects(&clean),
                "{form}"
            );
        }
    }
}

#[test]
fn a_folder_gives_its_objects_and_passes_over_the_rest() {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in gathered() {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    let snapshot = open(&[folder.path().to_owned()], None, &|_| {}).unwrap();
    assert_eq!((objects(&snapshot).len(), snapshot.warnings.len()), (3, 0));
}

#[test]
fn a_bundle_outlasts_a_broken_file_only_if_its_kind_is_not_read() {
    for (name, text, opens) in [
        ("cm.yaml", "apiVersion: v1\nkind: ConfigMap\ndata: [a\nb: }\n", true),
        ("routes.json", r#"{"apiVersion": "route.openshift.io/v1", "kind": "RouteList", "items": [{"#, true),
        ("configmaps/shop.json", r#"{"items": [{"apiVersion": "v1", "kind": "ConfigMap", "data": {"#, true),
        ("all.json", r#"{"items": [{"apiVersion": "v1", "kind": "ConfigMap", "data": {"#, false),
        ("pods.yaml", "apiVersion: v1\nkind: Pod\nspec: [a\nb: }\n", false),
    ] {
        let result = opened(tar(&[gathered(), vec![(name, text.into())]].concat()));
        let said = result.as_ref().map_or_else(Error::to_string, |snapshot| snapshot.warnings.concat());
        assert!(result.is_ok() == opens && said.contains(name), "{name}: {said}");
    }
}

#[test]
fn a_repeated_key_counts_with_its_last_value() {
    let text = "kind: Node\nmetadata:\n  name: a\n  labels: {tier: old, tier: new}\nspec: {unschedulable: true}\nspec: {}\n";
    let from_manifest = vec![with_file(text, |path| documents(&path)).unwrap()[0].object().unwrap().unwrap()];
    for object in [objects(&opened(text).unwrap()), from_manifest].concat() {
        assert_eq!(object.fields(), json!({"metadata": {"name": "a", "labels": {"tier": "new"}}}));
    }
}

#[test]
fn a_dump_of_only_some_pods_is_known_or_suspected_to_be_partial() {
    let node = json!({"kind": "Node", "metadata": {"name": "n1", "uid": "1"}});
    let pod = |namespace: &str, number: usize| {
        let owner = json!({"kind": "StatefulSet", "name": "db", "controller": true});
        let metadata =
            json!({"namespace": namespace, "name": format!("db-{number}"), "ownerReferences": [owner]});
        json!({"kind": "Pod", "metadata": metadata, "spec": {"nodeName": "n1"}})
    };
    let set = |namespace: &str, replicas: usize| json!({"kind": "StatefulSet", "metadata": {"namespace": namespace, "name": "db"}, "status": {"replicas": replicas}});
    let cluster_info = |namespaces: &[&str]| {
        let of_namespace = |namespace: &&str| {
            let pods = Vec::from_iter((!namespace.starts_with("kube-")).then(|| pod(namespace, 0)));
            let others = ["EventList", "ReplicationControllerList", "ReplicaSetList"]
                .map(|kind| json!({"kind": kind, "items": []}));
            others.into_iter().chain([json!({"kind": "PodList", "items": pods})])
        };
        namespaces.iter().flat_map(of_namespace).collect_vec()
    };
    let only = |names: &[&str]| Coverage::DumpedIn(names.iter().map(|name| (*name).into()).collect());
    let busy = (0..300).map(|number| pod("shop", number)).chain([pod("web", 0), set("shop", 301)]);
    for (documents, expected) in [
        (vec![pod("shop", 0), pod("web", 0), set("web", 1)], Coverage::Complete),
        (vec![pod("shop", 0), set("shop", 1)], Coverage::SeemsPartial),
        (vec![pod("shop", 0), set("web", 2)], only(&["shop"])),
        (vec![pod("shop", 0), set("shop", 3)], only(&[])),
        (busy.collect(), Coverage::SeemsPartial),
        (cluster_info(&["shop"]), only(&["shop"])),
        (cluster_info(&["kube-system", "default"]), only(&["default"])),
        (
            cluster_info(&["default", "kube-node-lease", "kube-public", "kube-system", "shop"]),
            Coverage::Complete,
        ),
    ] {
        let snapshot = opened(format!("{node}{}", documents.iter().join("\n"))).unwrap();
        assert_eq!(snapshot.cluster.coverage(Kind::Pod), &expected, "{documents:?}");
        assert_eq!(snapshot.warnings.is_empty(), expected == Coverage::Complete);
    }
}

#[test]
fn an_alias_may_reach_into_another_item() {
    let text = "kind: NodeList\nitems:\n- {metadata: {name: a}, status: &big {capacity: {cpu: 9}}}\n- {metadata: {name: b}, status: *big}\n";
    assert_eq!(opened(text).unwrap().cluster.nodes().find("b").unwrap().allocatable.cpu, 9000);
}

#[test]
fn a_long_list_keeps_its_order_and_its_lines() {
    let padding = "x".repeat(5000);
    let node = |index| {
        format!("- kind: Node\n  metadata: {{name: n{}, labels: {{at: '{index}'}}}} # {padding}\n", index % 7)
    };
    let text = format!(
        "items:\n{}- kind: Node\n  metadata: {{name: bad}}\n  spec: {{taints: 3}}\nkind: List\n",
        (0..1000).map(node).join("")
    );
    let snapshot = opened(text).unwrap();
    assert!(snapshot.cluster.nodes().find("n5").unwrap().labels().has("at", "999"));
    assert!(snapshot.warnings[0].contains("dump:2004:"), "{:?}", snapshot.warnings);
}

#[test]
fn one_bad_object_is_a_warning_and_a_gap() {
    let mut items = items();
    items[1]["spec"]["containers"][0]["resources"]["requests"]["cpu"] = "two".into();
    for text in [format!("{:#}", list(&items)), yaml(&list(&items))] {
        let line = 1 + text.lines().position(|line| line.contains("two")).unwrap();
        let snapshot = opened(text).unwrap();
        let [warning] = snapshot.warnings.as_slice() else { panic!("{:?}", snapshot.warnings) };
        for part in
            [&format!("dump:{line}"), "Pod shop/web", "spec.containers[0].resources.requests.cpu", "\"two\""]
        {
            assert!(warning.contains(part), "{part} in {warning}");
        }
        assert_eq!(snapshot.cluster.damaged(Kind::Pod).next().unwrap().node.as_deref(), Some("n1"));
        assert_eq!(objects(&snapshot).len(), 2);
    }
}

#[test]
fn a_version_with_another_layout_is_not_misread() {
    for (version, is_read) in [("v1beta1", true), ("v1alpha2", false)] {
        let slice = json!({"apiVersion": format!("resource.k8s.io/{version}"), "kind": "ResourceSlice", "metadata": {"name": "gpus"}});
        let cluster = opened(format!("{}{slice}", list(&items()))).unwrap().cluster;
        assert_eq!(cluster.gap(Kind::ResourceSlice, None).is_none(), is_read);
    }
}

#[test]
fn metrics_replies_become_readings() {
    let value =
        |node: &str, value: &str| json!({"describedObject": {"kind": "Node", "name": node}, "value": value});
    let (mut old, mut new, mut bad) = (value("n1", "60"), value("n1", "71500m"), value("n2", "hot"));
    (old["metricName"], new["metric"], bad["metric"]) =
        ("temp".into(), json!({"name": "temp"}), json!({"name": "temp"}));
    let reply = |items| json!({"kind": "MetricValueList", "items": items});
    let usage = json!({"kind": "NodeMetrics", "metadata": {"name": "n1"}, "usage": {"cpu": "250m"}});
    let text = format!(
        "{}{}{usage}",
        list(&[items(), vec![reply(json!([old]))]].concat()),
        reply(json!([new, bad]))
    );

    let snapshot = opened(text).unwrap();
    let history = |id| {
        snapshot
            .cluster
            .metrics()
            .history(&id)
            .map(|it| it.sample("n1").unwrap().value.millis())
            .collect_vec()
    };
    assert_eq!(history(MetricId::Custom("temp".into())), [60_000, 71_500]);
    assert_eq!(history(MetricId::CpuUsage), [250]);
    assert!(snapshot.warnings[0].contains("a metric of n2 counts as missing"));
}

#[test]
fn a_cluster_may_truly_have_no_nodes() {
    let waiting = items()[2].to_string();
    assert!(opened(&waiting).unwrap().warnings[0].contains("kubectl get nodes,pods"));
    let listed = opened(format!(r#"{{"kind":"NodeList","items":[]}}{waiting}"#)).unwrap();
    assert_eq!((listed.cluster.coverage(Kind::Node), listed.warnings.len()), (&Coverage::Complete, 0));
}

#[test]
fn what_cannot_be_used_is_refused_with_its_place_and_cause() {
    let (json, text) = (format!("{:#}", list(&items())), yaml(&list(&items())));
    let laughs = (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9))).join("");
    let blanks = zstd::encode_all(std::io::Read::take(std::io::repeat(b' '), 40 << 20), 1).unwrap();
    let kindless = json!({"metadata": items()[1]["metadata"], "spec": items()[1]["spec"]});
    let cases: Vec<(Vec<u8>, &str)> = vec![
        ("".into(), "holds no nodes, pods or other objects"),
        (items()[1].to_string().into(), "holds pods but no nodes; make a whole snapshot with `podfit record"),
        ("NAME   READY   STATUS\nweb    1/1     Running\n".into(), "dump:1: this is kubectl's table"),
        (json[..json.len() / 2].into(), "ends in the middle of a document"),
        (json[..json.len() - 1].into(), "ends in the middle of a document"),
        (text[..text.rfind("kind: List").unwrap()].into(), "seems cut short"),
        (gzip(json.as_bytes())[..100].into(), "cut short"),
        ("\n{\"items\": [{\"kind\": \"Node\",\n  \"spec\": {,}}]}".into(), "dump:3:12: not valid JSON"),
        ("{\"items\": [{} {}]}".into(), "dump:1:15: not valid JSON: expected a comma or ]"),
        ("kind: Node\n---\nkind: ConfigMap\ndata: [a\nb: }\n".into(), "not valid YAML"),
        ("spec: {}\nkind: Node\nmetadata: {name: a}\nkind: Pod\n".into(), "dump:4: duplicate"),
        (
            format!(r#"{{"kind": "Pod", "spec": [{}0]}}"#, "0,".repeat(1 << 20)).into(),
            "limit of 1000000 keys and values",
        ),
        (
            tar(&[("config/pod/web.json", kindless.to_string().into()), gathered().remove(0)]),
            "looks like a Pod but has no `kind`",
        ),
        ("{\n  // note\n  \"kind\": \"Node\"}".into(), "dump:2:3: not valid JSON, which has no comments"),
        ("kind:\u{a0}Node\nspec: {}\n".into(), "no-break spaces"),
        (b"PK\x03\x04\0\0".into(), "neither JSON nor YAML"),
        ("[".repeat(100_000).into(), "limit of 100 levels"),
        (format!("a: {}{}", "[".repeat(200), "]".repeat(200)).into(), "limit of 100 levels"),
        (format!("kind: Node\na0: &a0 lol\n{laughs}").into(), "limit"),
        (blanks, "limit of 32 MiB"),
        ((0..9).fold(json.clone().into_bytes(), |bytes, _| gzip(&bytes)), "limit of 6 layers"),
    ];
    for (bytes, expected) in cases {
        let error = opened(bytes).map(|it| it.warnings).expect_err(expected).to_string();
        assert!(error.contains(expected), "{expected} in {error}");
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(200))]

    #[test]
    fn a_mangled_dump_opens_or_is_refused_by_name(
        is_json: bool,
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(&b"{}[]\",:\\\n -#&*\xff0"[..])), 1..4),
    ) {
        let whole = list(&items());
        let mut bytes = if is_json { whole.to_string() } else { yaml(&whole) }.into_bytes();
        edits.into_iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = byte);
        if let Err(error) = opened(bytes) {
            prop_assert!(error.to_string().contains("/dump"), "{error}");
        }
    }
}
