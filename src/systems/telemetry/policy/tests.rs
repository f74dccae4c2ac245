use std::sync::Arc;

use itertools::Itertools;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::*;
use crate::cluster::{Cluster, Coverage, Delta, Key, Kind, MetricId, Object, Pod, Reading, Sample};
use crate::runtime::MetricReader;
use crate::systems::telemetry::api::TasPolicy;
use crate::systems::telemetry::feed::Feed;
use crate::systems::telemetry::wording;
use crate::testing::cluster;

/// A policy with one strategy. Rules read `temp>70 lvl=hot on=1; fan<5`, after `all:` for `allOf`.
pub fn policy(key: &str, strategy: &str, rules: &str) -> Object {
    let (logic, rules) = rules.strip_prefix("all:").map_or(("", rules), |rest| ("allOf", rest));
    let rule = |text: &str| -> Option<Value> {
        let mut words = text.split_whitespace();
        let test = words.next()?;
        let signs = [("<", "LessThan"), (">", "GreaterThan"), ("==", "Equals"), ("~", "Near")];
        let (sign, operator) = signs.into_iter().find(|(sign, _)| test.contains(sign))?;
        let (metric, target) = test.split_once(sign)?;
        let target = target.parse::<i64>().ok();
        Some(
            json!({"metricname": metric, "operator": operator, "target": target, "labels": words.collect_vec()}),
        )
    };
    let (namespace, name) = key.split_once('/').unwrap();
    let spec = json!({"logicalOperator": logic, "rules": rules.split(';').filter_map(rule).collect_vec()});
    let metadata = json!({"namespace": namespace, "name": name});
    TasPolicy::KIND.decode(json!({"metadata": metadata, "spec": {"strategies": {strategy: spec}}})).unwrap()
}

/// One reply. Values read `a=7 b=300m`.
pub fn measured(metric: &str, values: &str) -> Delta {
    let sample = |pair: &str| {
        let (node, value) = pair.split_once('=').unwrap();
        (node.to_owned(), Sample { value: value.parse().unwrap(), at: Some(Timestamp::UNIX_EPOCH) })
    };
    let id = Metric::named(metric.into()).id().unwrap().clone();
    Delta::Measured(id, Arc::new(Reading::Values(values.split_whitespace().map(sample).collect())))
}

fn with_nodes(names: &[&str]) -> Cluster {
    cluster(&names.iter().map(|name| format!("{{kind: Node, metadata: {{name: {name}}}}}")).join("\n---\n"))
}

fn strategy_of(key: &str, strategy: &str, rules: &str) -> Strategy {
    Policy::all(&Cluster::from_iter([Delta::Put(policy(key, strategy, rules))]))[0].strategies[0].clone()
}

/// The breach of a node whose metrics read `temp=70 fan=3`.
fn breach(strategy: &str, rules: &str, values: &str) -> Option<Breach> {
    let mut cluster = with_nodes(&["a"]);
    for (metric, value) in values.split_whitespace().filter_map(|pair| pair.split_once('=')) {
        cluster.apply(measured(metric, &format!("a={value}")));
    }
    strategy_of("ops/p", strategy, rules).breach(&cluster, cluster.nodes().find("a").unwrap())
}

#[test]
fn rules_fire_exactly_and_never_on_a_missing_value() {
    for (rules, values, violates) in [
        ("temp>70", "temp=70001m", true),
        ("temp>70", "temp=70", false),
        ("temp>70", "", false),
        ("temp<70", "", false),
        ("temp<-3", "temp=-3001m", true),
        ("errs>", "errs=1m", true),
        ("health==2", "health=2000m", true),
        ("size==1024", "size=1Ki", true),
        ("temp~70", "temp=70", false),
        ("temp>70; fan<500", "temp=95", true),
        ("all: temp>70; fan<500", "temp=95", false),
        ("all: temp>70; fan<500", "temp=95 fan=499", true),
        ("", "temp=95", false),
        ("all:", "temp=95", false),
    ] {
        assert_eq!(breach("dontschedule", rules, values).is_some(), violates, "{rules} with {values}");
    }
    assert_eq!(breach("scheduleonmetric", "temp>70", "temp=95"), None);
}

#[test]
fn each_label_name_goes_to_one_rule() {
    let mixed = "t>50 s=a; f<5 s=b; t>0 on=1";
    for (rules, values, wanted) in [
        ("t0>60 hot=a; t1>10 hot=b", "t0=65 t1=64", "hot=a"),
        ("f0<9 low=a; f1<5 low=b", "f0=3 f1=4", "low=a"),
        ("f0<9 low=a; f1<5 low=b", "f0=4 f1=3", "low=b"),
        ("t>50 lvl=warm; t>80 lvl=hot", "t=90", "lvl=warm"),
        ("a==1 k=a; b==2 k=b", "a=1 b=2", "k=a"),
        (mixed, "t=60 f=1", "conflict on s"),
        (mixed, "t=60 f=8", "on=1 s=a"),
        ("t0>0 k=a x=1; t1>0 k=b", "t0=1 t1=2", "k=b x=1"),
        ("t>0", "t=1", ""),
        ("t>0 bare a=b=c a/b=c k=-x empty= ok=1", "t=1", "empty= ok=1"),
    ] {
        let shown = match breach("labeling", rules, values).unwrap().labels() {
            Ok(labels) => labels.iter().map(|(key, value)| format!("{key}={value}")).join(" "),
            Err(conflict) => format!("conflict on {}", conflict.key),
        };
        assert_eq!(shown.replace("telemetry.aware.scheduling.p/", ""), wanted, "{rules} with {values}");
    }
    assert!(breach("deschedule", "health==2", "health=2").unwrap().labels().unwrap().has("p", "violating"));
}

#[test]
fn ranking_breaks_ties_by_name_and_puts_unmeasured_nodes_last() {
    let mut cluster = with_nodes(&["d", "c", "b", "a"]);
    cluster.apply(measured("load", "a=7 b=300m d=7"));
    for (rules, order) in
        [("load<", "b:10 a:9 d:8 c:0"), ("load>; load<", "a:10 d:9 b:8 c:0"), ("load==", "a:10 b:9 d:8 c:0")]
    {
        let ranking = strategy_of("ops/p", "scheduleonmetric", rules).rank(&cluster, cluster.nodes().all());
        let mut shown =
            ranking.iter().map(|ranked| format!("{}:{}", cluster.nodes()[ranked.node].name(), ranked.score));
        assert_eq!(shown.join(" "), order);
    }
}

#[test]
fn equals_compares_namespace_logic_and_whole_label_lists() {
    let base = strategy_of("ops/p", "labeling", "t>1 a=1 b=2");
    for (key, strategy, rules, equal) in [
        ("ops/p", "labeling", "t>1 a=1 b=2", true),
        ("dev/p", "labeling", "t>1 a=1 b=2", false),
        ("ops/p", "deschedule", "t>1 a=1 b=2", false),
        ("ops/p", "labeling", "all: t>1 a=1 b=2", false),
        ("ops/p", "labeling", "t>1 a=1", false),
        ("ops/p", "labeling", "t>1 b=2 a=1", false),
        ("ops/p", "labeling", "t>2 a=1 b=2", false),
    ] {
        assert_eq!(base.equals(&strategy_of(key, strategy, rules)), equal, "{key} {strategy} {rules}");
    }
    assert!(strategy_of("ops/p", "deschedule", "t>1 a=1").equals(&strategy_of("ops/p", "deschedule", "t>1")));
    let empty = strategy_of("ops/p", "labeling", "");
    assert!(!empty.equals(&empty));
}

#[test]
fn built_in_metrics_are_shares_of_allocatable() {
    let mut cluster = cluster(
        "
        {kind: Node, metadata: {name: a}, status: {allocatable: {cpu: 4, memory: 1Ti}}}
        ---
        {kind: Pod, metadata: {name: x}, spec: {nodeName: a, containers: [{resources: {requests: {cpu: 3}}}]}}
        ",
    );
    cluster.extend([
        measured("podfit_cpu_usage_percent", "a=500m"),
        measured("podfit_memory_usage_bytes", "a=549755813889"),
    ]);
    let value = |cluster: &Cluster, name: &str| {
        let sample = Metric::named(name.into()).sample(cluster, cluster.nodes().find("a").unwrap());
        sample.map(|sample| sample.value.as_f64())
    };
    assert_eq!(value(&cluster, "podfit_cpu_requested_percent"), Some(75.0));
    assert_eq!(value(&cluster, "podfit_cpu_usage_percent"), Some(12.5));
    assert_eq!(value(&cluster, "podfit_cpu_usage_millicores"), Some(500.0));
    assert_eq!(value(&cluster, "podfit_memory_usage_percent"), Some(50.001), "one byte over half");
    assert_eq!(value(&cluster, "podfit_pods_requested_percent"), None);
    cluster.apply(Delta::Covered(Kind::Pod, Coverage::Forbidden));
    assert_eq!(value(&cluster, "podfit_cpu_requested_percent"), None);

    cluster.put(policy(
        "ops/p",
        "labeling",
        "t>1; podfit_cpu_usage_percent>1; podfit_cpu_requested_percent>1",
    ));
    assert_eq!(Vec::from_iter(Feed.wanted(&cluster)), [MetricId::Custom("t".into()), MetricId::CpuUsage]);
}

#[test]
fn a_pod_needs_the_label_the_resource_and_a_policy_in_its_namespace() {
    let mut cluster = with_nodes(&[]);
    cluster.put(policy("ops/p", "dontschedule", ""));
    let pod = |namespace: &str, labels: Value, resource: &str| -> Pod {
        let spec = json!({"initContainers": [{"resources": {"limits": {resource: 1}}}]});
        serde_json::from_value(json!({"metadata": {"namespace": namespace, "labels": labels}, "spec": spec}))
            .unwrap()
    };
    let named = || json!({POLICY_LABEL: "p"});
    for (pod, applies, warning) in [
        (pod("ops", named(), SCHEDULING_RESOURCE), true, None),
        (pod("ops", json!({}), "cpu"), false, None),
        (pod("ops", named(), "cpu"), false, Some(Warning::LabelWithoutResource(Key::new("ops", "p")))),
        (pod("ops", json!({}), SCHEDULING_RESOURCE), false, Some(Warning::ResourceWithoutLabel)),
        (pod("dev", named(), SCHEDULING_RESOURCE), false, Some(Warning::NoSuchPolicy(Key::new("dev", "p")))),
    ] {
        let selection = select(&cluster, &pod).unwrap();
        assert_eq!((selection.policy.is_some(), selection.warnings), (applies, Vec::from_iter(warning)));
    }
    cluster.apply(Delta::Covered(TasPolicy::KIND, Coverage::Forbidden));
    assert!(select(&cluster, &pod("dev", named(), SCHEDULING_RESOURCE)).is_err());
}

#[test]
fn warnings_name_what_would_surprise() {
    let mut base = cluster(
        "{kind: Node, metadata: {name: a, labels: {zone: b}}}\n---\n{kind: Node, metadata: {name: b}}",
    );
    base.extend([measured("t", "a=1 b=1"), measured("half", "a=1"), measured("none", "")]);
    base.put(policy("zz/twin", "labeling", "t>1"));
    let warnings =
        |cluster: &Cluster| Policy::all(cluster)[0].warnings(cluster).iter().map(wording::warning).join("\n");
    for (name, strategy, rules, expected) in [
        ("p", "Labeling", "t>1", "unknown strategy Labeling"),
        ("p", "labeling", "t~1", "unknown operator \"Near\""),
        ("p", "labeling", "t>1 hot", "invalid label \"hot\""),
        ("p", "scheduleonmetric", "t==", "no preference"),
        ("zone", "deschedule", "t>1", "zone is in use on 1 node"),
        ("twin", "labeling", "t>2", "share their labeling labels"),
        ("twin", "labeling", "t>1", "is a duplicate"),
        ("p", "dontschedule", "half>1", "missing on b,"),
        ("p", "dontschedule", "none>1", "the reply was empty"),
    ] {
        let mut cluster = base.clone();
        cluster.put(policy(&format!("ops/{name}"), strategy, rules));
        assert!(warnings(&cluster).contains(expected), "{}", warnings(&cluster));
    }
    assert_eq!(warnings(&base), "");
    base.apply(Delta::AsOf(Timestamp::from_second(600).unwrap()));
    assert_eq!(warnings(&base), "Metric t is stale on a and b: up to 10m old.");
}
