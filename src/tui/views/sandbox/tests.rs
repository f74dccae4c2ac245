use crate::testing::cluster;
use crate::tui::Driver;

const CLUSTER: &str = "
    {kind: Node, metadata: {name: north, labels: {zone: a}}, status: {allocatable: {cpu: 4, pods: 9}}}
    ---
    {kind: Node, metadata: {name: south, labels: {zone: b}}, status: {allocatable: {cpu: 1, pods: 9}}}
    ---
    kind: StatefulSet
    metadata: {name: db}
    spec: {replicas: 1, template: {spec: {containers: [{name: c, resources: {requests: {cpu: 3}}}]}}}
    ---
    kind: Pod
    metadata: {name: db-0, ownerReferences: [{kind: StatefulSet, name: db, controller: true}]}
    spec: {nodeName: north, containers: [{name: c, resources: {requests: {cpu: 3}}}]}
    ---
    {kind: Pod, metadata: {name: debug}, spec: {nodeName: north}}
";

#[test]
fn changes_stack_and_are_taken_back_one_by_one() {
    let mut driver = Driver::on(cluster(CLUSTER));
    driver.press("6").sees(&["SANDBOX", "Nothing here touches the cluster", "Drain a node"]);
    driver.press("d nor enter").sees(&["1. Drain north", "1 stranded, 1 lost", "default/db-0", "3 CPU"]);
    driver.press("a nor enter enter").sees(&["2. Add 1 node like north", "1 lost, 1 moved", "north-new-1"]);
    driver.press("u").sees(&["1 stranded"]).lacks("north-new-1");
    driver.press("u").sees(&["0 changes"]).lacks("stranded");
}

#[test]
fn the_other_tabs_keep_showing_the_real_cluster() {
    let mut driver = Driver::on(cluster(CLUSTER));
    driver.press("6 d nor enter 2").sees(&["north"]).lacks("cordoned").lacks("SANDBOX");
    driver.press("6").sees(&["1. Drain north"]);
}

#[test]
fn scaling_asks_for_the_workload_and_then_for_the_number() {
    Driver::on(cluster(CLUSTER)).press("6 r db enter 2 enter").sees(&[
        "Scale StatefulSet default/db to 2",
        "default/db-1",
        "stranded",
    ]);
}

#[test]
fn a_change_that_cannot_be_made_says_why() {
    let mut driver = Driver::on(cluster(CLUSTER));
    driver
        .press("6 t nor enter gpu:Never enter")
        .sees(&["No change: write NODE:KEY=VALUE:EFFECT", "0 changes"]);
    driver.press("f /no/such.yaml enter").sees(&["there is no file /no/such.yaml"]);
    driver.press("o zone=q enter").sees(&["Change 1 cannot be made: no node has zone=q"]);
}
