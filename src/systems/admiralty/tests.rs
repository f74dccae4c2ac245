use serde_json::{Value, json};

use super::api::{PodChaperon, Target};
use super::chain::Chain;
use super::leg::Stage;
use super::marks::*;
use super::note::Note;
use super::original::LabelForm;
use super::survey::Survey;
use super::words;
use crate::answer::{Answer, AttachedCluster, Inquiry, Subject};
use crate::cluster::{Cluster, Coverage, Delta, Key, Kind, Pod, Str};
use crate::diagnose::Standing;
use crate::fit::Settings;
use crate::words::remedy::RemediesText;
use crate::words::{answer, render};

/// A source with one pending proxy, and a target whose one node lacks the label that it wants.
struct World {
    proxy: Value,
    virtual_node: Value,
    chaperon: Value,
    candidate: Value,
    node: Value,
    extra: Vec<(Kind, Value)>,
    chaperons_seen: Coverage,
    attached: Option<Result<(), &'static str>>,
}

fn spec(scheduler: &str) -> Value {
    let container = json!({ "name": "main", "resources": { "requests": { "cpu": "2" } } });
    json!({ "schedulerName": scheduler, "nodeSelector": { "disk": "ssd" }, "containers": [container] })
}

fn manifest(spec: &Value, annotations: &Value) -> String {
    let labels = json!({ "app.example.com/name": "web", "tier": "front" });
    json!({ "metadata": { "labels": labels, "annotations": annotations }, "spec": spec }).to_string()
}

impl Default for World {
    fn default() -> Self {
        let room = json!({ "allocatable": { "cpu": "8", "pods": "10" } });
        let child = json!({
            "namespace": "shop", "name": "web-x", "annotations": { PARENT_NAME: "web" },
            "labels": { PARENT_UID: "uid-1", PARENT_CLUSTER: "hub", "multicluster.admiralty.io/name": "web", "tier": "front" },
        });
        let mut candidate =
            json!({ "metadata": child, "spec": spec(CANDIDATE_SCHEDULER), "status": { "phase": "Pending" } });
        let chaperon = candidate.clone();
        candidate["metadata"]["ownerReferences"] =
            json!([{ "kind": "PodChaperon", "name": "web-x", "controller": true }]);
        let mut proxy = json!({
            "metadata": {
                "namespace": "shop", "name": "web", "uid": "uid-1",
                "annotations": { ELECT: "", SOURCE_MANIFEST: manifest(&spec(""), &json!({})) },
            },
            "spec": spec(PROXY_SCHEDULER),
        });
        proxy["spec"]["nodeSelector"] = json!({ PROVIDER_LABEL: PROVIDER });
        let labels = json!({ PROVIDER_LABEL: PROVIDER, TARGET_NAMESPACE: "shop", TARGET_NAME: "west" });
        Self {
            proxy,
            virtual_node: json!({ "metadata": { "name": "virtual", "labels": labels }, "status": room }),
            chaperon,
            candidate,
            node: json!({ "metadata": { "name": "real" }, "status": room }),
            extra: vec![(Target::KIND, json!({ "metadata": { "namespace": "shop", "name": "west" } }))],
            chaperons_seen: Coverage::Complete,
            attached: Some(Ok(())),
        }
    }
}

fn cluster_of<'a>(objects: impl IntoIterator<Item = (Kind, &'a Value)>) -> Cluster {
    let present = objects.into_iter().filter(|(_, object)| !object.is_null());
    present.map(|(kind, object)| Delta::Put(kind.decode(object).unwrap())).collect()
}

impl World {
    fn with(change: impl FnOnce(&mut Self)) -> Self {
        let mut world = Self::default();
        change(&mut world);
        world
    }

    fn clusters(&self) -> (Cluster, Vec<AttachedCluster>) {
        let extra = self.extra.iter().map(|(kind, object)| (*kind, object));
        let source =
            cluster_of([(Kind::Pod, &self.proxy), (Kind::Node, &self.virtual_node)].into_iter().chain(extra));
        let mut target = cluster_of([
            (Kind::Node, &self.node),
            (PodChaperon::KIND, &self.chaperon),
            (Kind::Pod, &self.candidate),
        ]);
        target.apply(Delta::Covered(PodChaperon::KIND, self.chaperons_seen.clone()));
        let attach = |link: Result<(), &str>| AttachedCluster {
            name: "west".into(),
            context: Some("prod-west".into()),
            cluster: link.map(|()| target).map_err(Str::from),
        };
        (source, Vec::from_iter(self.attached.map(attach)))
    }

    fn explain(&self) -> Answer {
        let ((source, targets), settings) = (self.clusters(), Settings::default());
        let proxy = source.get::<Pod>(&Key::new("shop", "web")).unwrap();
        Inquiry::new(&source, &settings, &targets).answer(&Subject::Pod(proxy.clone()), &[])
    }

    fn chain(&self) -> Chain {
        Chain::of(&self.explain().explanation, &self.clusters().1, &Settings::default()).unwrap()
    }

    fn page(&self) -> String {
        let chain = self.chain();
        let mut page = words::drawing(&chain, &["prod-East".to_owned(), "prod-West".to_owned()]);
        render::text(page.append(words::particulars(&chain)), 1000).join("\n")
    }

    fn orphans(&self) -> Vec<(Kind, bool)> {
        let (source, targets) = self.clusters();
        let survey = Survey::of(&source, &targets, &Settings::default());
        survey.orphans.iter().map(|orphan| (orphan.kind, orphan.is_superseded)).collect()
    }

    fn annotate(&mut self, key: &str, value: &str) {
        self.proxy["metadata"]["annotations"][key] = json!(value);
    }

    fn flag(&mut self, key: &str, value: &str) {
        self.chaperon["metadata"]["annotations"][key] = json!(value);
    }

    fn make_room(&mut self) {
        self.node["metadata"]["labels"] = json!({ "disk": "ssd" });
    }

    fn run(&mut self) {
        self.proxy["spec"]["nodeName"] = json!("virtual");
        self.candidate["spec"]["nodeName"] = json!("real");
        for object in [&mut self.proxy, &mut self.candidate, &mut self.chaperon] {
            object["status"]["phase"] = json!("Running");
        }
    }

    fn empty_target(&mut self) {
        (self.chaperon, self.candidate) = Default::default();
    }
}

#[test]
fn each_stage_is_told_apart() {
    use Standing::*;
    type Case = (&'static str, Standing, &'static str, fn(&mut World));
    #[rustfmt::skip]
    let cases: [Case; 19] = [
        ("candidate-unschedulable", Stuck, "disk=ssd", |_| {}),
        ("candidate-waiting", Well, "has not reserved", World::make_room),
        ("not-attached", Unknown, "--target west=CONTEXT", |w| w.attached = None),
        ("target-unreachable", Unknown, "refused", |w| w.attached = Some(Err("refused"))),
        ("no-virtual-node", Stuck, "no virtual node", |w| w.virtual_node = Value::Null),
        ("no-virtual-node-fits", Stuck, "region", |w| w.proxy["spec"]["nodeSelector"]["region"] = json!("us")),
        ("no-chaperon", Stuck, "disk=ssd", World::empty_target),
        ("no-chaperon", Stuck, "has not looked", |w| w.proxy["metadata"]["uid"] = json!("uid-2")),
        ("candidate-unschedulable", Stuck, "disk=ssd", |w| w.proxy["metadata"]["uid"] = Value::Null),
        ("unknown", Unknown, "unknown", |w| { w.empty_target(); w.chaperons_seen = Coverage::Forbidden }),
        ("no-candidate", Stuck, "quota", |w| (w.candidate, w.chaperon["status"]) = Default::default()),
        ("reserved-not-allowed", Stuck, "not allowed", |w| w.flag(IS_RESERVED, "false")),
        ("allowed-not-bound", Stuck, "not bound", |w| { w.flag(IS_RESERVED, "true"); w.flag(IS_ALLOWED, "true") }),
        ("candidate-unschedulable", Stuck, "disk=ssd", |w| w.flag(IS_ALLOWED, "true")),
        ("delegate", Well, "Runs in west on real", World::run),
        ("pod-missing", Stuck, "since 2026-01-02T03:04:05Z", |w| {
            w.run(); w.candidate = Value::Null; w.flag(POD_MISSING_SINCE, "2026-01-02T03:04:05Z");
        }),
        ("finished", Well, "any more", |w| { w.run(); w.candidate = Value::Null; w.chaperon["status"]["phase"] = json!("Succeeded") }),
        ("chaperon-gone", Stuck, "no chaperon", |w| { w.run(); w.empty_target() }),
        ("deleting", Stuck, "finalizer", |w| w.proxy["metadata"]["deletionTimestamp"] = json!("2026-01-02T03:04:05Z")),
    ];
    for (stage, standing, said, change) in cases {
        let explanation = World::with(change).explain();
        let (cause, leg) = (answer::cause(&explanation), &World::with(change).chain().legs[0]);
        assert_eq!((words::stage_name(&leg.stage), explanation.standing()), (stage, standing), "{cause}");
        assert!(cause.contains(said), "{stage}: {cause}");
    }
}

#[test]
fn a_target_of_another_namespace_serves_no_pod_here() {
    let explanation = World::with(|world| {
        world.extra.clear();
        world.virtual_node["metadata"]["labels"][TARGET_NAMESPACE] = json!("other");
    })
    .explain();
    assert_eq!(explanation.standing(), Standing::Stuck);
    assert!(answer::cause(&explanation).contains("no Admiralty target serves namespace shop"));
}

#[test]
fn a_cluster_that_is_its_own_target_needs_nothing_attached() {
    let world = World::with(|world| {
        world.attached = None;
        world.extra[0].1["spec"] = json!({ "self": true });
        let inside =
            [(Kind::Node, &world.node), (Kind::Pod, &world.candidate), (PodChaperon::KIND, &world.chaperon)];
        world.extra.extend(inside.map(|(kind, object)| (kind, object.clone())));
    });
    assert_eq!(world.chain().legs[0].stage, Stage::Unschedulable);
}

#[test]
fn both_sets_of_constraints_name_their_origins() {
    let choosing = |key: &'static str| {
        World::with(|world| {
            world.proxy["spec"]["nodeSelector"]["region"] = json!("eu");
            world.annotate(key, "nodeSelector: {region: eu}");
        })
        .page()
    };
    assert!(choosing(CONSTRAINTS_FROM_SPEC).contains("region=eu (from the pod's spec)"));
    let page = choosing(PROXY_CONSTRAINTS);
    for line in [
        "region=eu (from the constraints annotation)",
        "=admiralty (Admiralty's default)",
        "disk=ssd (from the source manifest)",
    ] {
        assert!(page.contains(line), "{line} in {page}");
    }
}

#[test]
fn a_context_named_like_the_target_is_suggested() {
    let page = World::with(|world| world.attached = None).page();
    assert!(page.contains("west=prod-West") && !page.contains("prod-East"), "{page}");
}

#[test]
fn labels_are_prefixed_unless_the_pattern_exempts_them() {
    let forms = |world: World| {
        world.chain().legs[0].labels.iter().map(|label| label.form.clone()).collect::<Vec<_>>()
    };
    let split = [LabelForm::Prefixed(Some("app.example.com/name".into())), LabelForm::Original];
    assert_eq!(forms(World::default()), split);
    let planned = World::with(|world| {
        world.empty_target();
        world.annotate(NO_PREFIX_PATTERN, "^tier=fr");
    });
    assert_eq!(forms(planned), split);
}

#[test]
fn a_rule_on_a_label_that_gets_prefixed_is_a_warning() {
    let notes = |pattern: &str| {
        let mut spread = spec("");
        spread["topologySpreadConstraints"] =
            json!([{ "labelSelector": { "matchLabels": { "tier": "front" } } }]);
        let world = World::with(|world| {
            world.annotate(SOURCE_MANIFEST, &manifest(&spread, &json!({})));
            world.annotate(NO_PREFIX_PATTERN, pattern);
        });
        world.chain().notes.clone()
    };
    assert!(matches!(notes("")[..], [Note::BlindSelector(_)]));
    assert_eq!(notes("tier"), []);
}

#[test]
fn a_malformed_annotation_is_a_warning_that_quotes_nothing() {
    let deep = "[".repeat(10_000);
    for (key, text) in [
        (SOURCE_MANIFEST, "spec: {containers: [{env: [{value: hunter2}"),
        (SOURCE_MANIFEST, ""),
        (SOURCE_MANIFEST, &deep),
        (PROXY_CONSTRAINTS, "nodeSelector: [a]"),
        (NO_PREFIX_PATTERN, "(("),
    ] {
        let chain = World::with(|world| world.annotate(key, text)).chain();
        assert!(
            matches!(&chain.notes[..], [Note::Malformed { key: named, problem }] if *named == key && !problem.contains("hunter2")),
            "{:?}",
            chain.notes
        );
        assert_eq!(chain.legs[0].stage, Stage::Unschedulable);
    }
}

#[test]
fn orphans_are_those_whose_parent_is_known_to_be_gone() {
    assert_eq!(World::default().orphans(), []);
    assert_eq!(World::with(|w| w.proxy = Value::Null).orphans(), [(PodChaperon::KIND, false)]);
    assert_eq!(
        World::with(|w| w.proxy["metadata"]["uid"] = json!("uid-2")).orphans(),
        [(PodChaperon::KIND, true)]
    );
    assert_eq!(World::with(|w| w.chaperon = Value::Null).orphans(), [(Kind::Pod, false)]);
    assert_eq!(
        World::with(|w| (w.chaperon, w.chaperons_seen) = (Value::Null, Coverage::Forbidden)).orphans(),
        []
    );
    assert_eq!(
        World::with(|w| (w.proxy, w.chaperon["status"]["phase"]) = (Value::Null, json!("Succeeded")))
            .orphans(),
        []
    );
}

#[test]
fn an_elected_pod_that_is_no_proxy_is_told_why() {
    let world = World::with(|world| {
        world.proxy["spec"]["schedulerName"] = json!("");
        world.extra.push((Kind::Namespace, json!({ "metadata": { "name": "shop" } })));
    });
    assert_eq!(
        (world.chain().role, &world.chain().notes[..]),
        (Role::Elected, &[Note::NeverProxied(Some(false))][..])
    );
}

#[test]
fn a_global_service_is_found_by_its_original_selector() {
    let service = |name: &str, original: &str| {
        let metadata = json!({ "namespace": "shop", "name": name, "annotations": { GLOBAL: "true", ORIGINAL_SELECTOR: original } });
        (
            Kind::Service,
            json!({ "metadata": metadata, "spec": { "selector": { "multicluster.admiralty.io/tier": "front" } } }),
        )
    };
    let page = World::with(|world| {
        world.extra.extend([service("front", "tier=front"), service("back", "tier=back")])
    })
    .page();
    assert!(page.contains("shop/front selected tier=front") && !page.contains("shop/back"), "{page}");
}

#[test]
fn a_proxy_gets_the_fixes_of_its_target_and_none_patches_the_candidate() {
    let remedies = |world: World| {
        RemediesText::new(&world.explain().remedies(&Settings::default()), &["--context=hub".into()])
    };
    let cordoned = remedies(World::with(|world| {
        world.make_room();
        world.node["spec"] = json!({ "unschedulable": true });
    }));
    assert_eq!(cordoned.fixes[0].command, "kubectl --context=prod-west uncordon real");
    let tainted = remedies(World::with(|world| {
        world.make_room();
        world.node["spec"] = json!({ "taints": [{ "key": "spot", "effect": "NoSchedule" }] });
    }));
    assert!(tainted.fixes.iter().all(|fix| !fix.command.contains("web-x")), "{tainted:?}");
    assert!(tainted.advice.iter().any(|advice| advice.text.contains("at the source")), "{tainted:?}");
}

#[test]
fn the_target_gives_a_candidate_its_priority() {
    let mut written = spec("");
    (written["priority"], written["priorityClassName"]) = (json!(1000), json!("high"));
    let (source, mut targets) = World::with(|world| {
        (world.chaperon, world.candidate) = (Value::Null, Value::Null);
        world.annotate(SOURCE_MANIFEST, &manifest(&written, &json!({})));
    })
    .clusters();
    let class = json!({ "metadata": { "name": "high" }, "value": 7 });
    targets[0].cluster.as_mut().unwrap().put(Kind::PriorityClass.decode(class).unwrap());
    let (proxy, settings) = (source.all::<Pod>().next().unwrap().clone(), Settings::default());
    let answer = Inquiry::new(&source, &settings, &targets).answer(&Subject::Pod(proxy), &[]);
    assert_eq!(answer.elsewhere().unwrap().1.explanation.pod.priority(), 7);
}

#[test]
fn enter_opens_a_proxy_from_the_survey() {
    let mut dashboard = crate::tui::Driver::on(World::default().clusters().0);
    dashboard.press("2 :chains enter").sees(&["Proxy pods", "not-attached"]);
    dashboard.press("enter").lacks("Proxy pods").sees(&["shop/web", "Fixes"]);
}
