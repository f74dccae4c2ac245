//! The Queues tab.

use super::*;
use crate::tui::Driver;

#[test]
fn the_tab_shows_the_tree_and_leads_to_the_work() {
    let lab = Lab::new().queue("a", "big=4", "cohortName: all").queue("b", "big=8", "cohortName: all");
    let mut driver = Driver::on(
        lab.running("guest", "a", ("big", 10), 1)
            .waiting("late", "a", 4, 1)
            .waiting("urgent", "a", 3, 2)
            .cluster,
    );
    driver.resize(80, 24).sees(&["7 Queues"]).press("7").sees(&[
        "├ a",
        "■■■■■▚▚▚▚▚▚▚ 10/4, 6 borrowed",
        "└ b",
        "□□□□□□□□□··· 0/8, 6 lent",
    ]);
    driver.press("j enter").sees(&["1  ml/urgent", "2  ml/late", "ml/guest", "Needs 3 GPUs"]);
    driver.press("j enter").sees(&["Needs 4 GPUs", "number 2 in line"]);
}

#[test]
fn a_cluster_without_kueue_has_no_such_tab() {
    Driver::on(Lab::new().cluster).lacks("Queues");
}
