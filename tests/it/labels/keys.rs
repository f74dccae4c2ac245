//! Enforcement at a terminal.

use super::{Site, labels};
use crate::dashboard::pty::{PODFIT, Pty};

fn start(site: &Site, args: &[&str]) -> Pty {
    Pty::start(&[&[PODFIT], args].concat(), &site.plane.environment(&site.proxy.kubeconfig))
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn the_command_asks_by_the_name_of_the_context() {
    let site = Site::with(&[("a", "")]);
    for (answer, code, after) in [("\n", 2, ""), ("y\n", 0, "~lvl=hot")] {
        let mut pty = start(&site, &["enforce", "ops/p"]);
        let ended = pty.sees("lvl=hot").sees("on 1 node in context plane").press(answer).ends();
        assert_eq!((ended.exit_code(), site.labels_of("a")), (code, labels(after)));
    }
}

#[test]
#[ignore = "needs a control plane: run .ci/run"]
fn the_dashboard_plans_leaves_out_confirms_and_undoes() {
    let site = Site::with(&[("a", "~lvl=warm"), ("b", "")]);
    let all = || ["a", "b"].map(|node| site.labels_of(node));
    let mut pty = start(&site, &[]);
    pty.sees("live").press("3").sees("t 60 > 50").press("e").sees("on 2 nodes").press("j ").sees("on 1 node");
    pty.sees("You may patch").press("d").sees("the server accepted 1 of 1");
    pty.press("\r").sees("Change 1 node in context plane?").press("n\r").sees("cancelled");
    assert_eq!(all(), ["~lvl=warm", ""].map(labels));

    pty.press("\r").sees("in context plane?").press("y\r").sees("Changed 1 of 1");
    assert_eq!(all(), ["~lvl=hot", ""].map(labels));
    pty.press("\r").sees("as it should").press("u").sees("lvl=warm (was hot)").sees("You may patch");
    pty.press("\r").sees("in context plane?").press("y\r").sees("Changed 1 of 1");
    assert_eq!(all(), ["~lvl=warm", ""].map(labels));
}
