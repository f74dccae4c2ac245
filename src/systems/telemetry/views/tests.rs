use crate::cluster::Delta;
use crate::systems::telemetry::policy::tests::{measured, policy};
use crate::testing::cluster;
use crate::tui::Driver;

fn dashboard() -> Driver {
    let mut cluster = cluster(
        "
        {kind: Node, metadata: {name: hot}}
        ---
        {kind: Node, metadata: {name: warm, labels: {telemetry.aware.scheduling.old/draw: high}}}
        ---
        {kind: Node, metadata: {name: mute, labels: {heat: violating}}}
        ---
        {kind: Pod, metadata: {name: web}, spec: {nodeName: mute, nodeSelector: {disk: ssd}}}
        ---
        kind: Pod
        metadata: {name: db}
        spec:
          nodeName: hot
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms: [matchExpressions: [{key: heat, operator: NotIn, values: [violating]}]]
        ",
    );
    cluster.extend([Delta::Put(policy("ops/heat", "deschedule", "temp>70"))]);
    cluster.extend(
        ["hot=60 warm=60", "hot=75 warm=65", "hot=91500m warm=71"].map(|values| measured("temp", values)),
    );
    Driver::on(cluster)
}

#[test]
fn violations_show_rule_value_trend_and_labels_and_lead_on() {
    let mut driver = dashboard();
    driver.press("3").sees(&[
        "▶ hot",
        "temp 71 > 70",
        "temp is 91.5, which is > 70",
        "▁▄█",
        "should have: heat=violating",
        "missing on mute",
    ]);
    driver.press("P").sees(&["Policy ops/heat", "2 violating nodes", "missing"]);
    driver.press("esc G").sees(&["mute · pod default/web", "disk=ssd", "only when it places"]);
    driver.press("e").sees(&["Select a telemetry policy"]);
    driver.press("o").lacks("Policy or pod").sees(&["mute"]);
}

#[test]
fn a_snapshot_shows_the_plan_and_sends_nothing() {
    let mut driver = dashboard();
    driver.press("5").sees(&["ops/heat", "3 nodes to change", "left on 1 node"]);
    driver.press("e").sees(&[
        "2 labels to add, 0 to change and 1 to remove on 3 nodes",
        "- heat=violating",
        "can set off evictions",
        "A running TAS will rewrite",
        "default/db runs on hot",
        "read-only",
    ]);
    driver.press("space").sees(&["[ ]  hot", "1 label to add"]).lacks("default/db");
    driver.press("enter").sees(&["Not sent"]).lacks("(y/n)");
    driver.press("esc j x").sees(&["Clean up old", "- telemetry.aware.scheduling.old/draw=high"]);
}
