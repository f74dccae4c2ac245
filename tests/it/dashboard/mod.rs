//! The dashboard, as a terminal sees it.
#![cfg(unix)]

mod live;
mod picture;
pub mod pty;

use std::process::Command;
use std::time::Duration;

use pty::{PODFIT, Pty};

use crate::plane::wait_for;

const CLUSTER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/dashboard.yaml");

fn open(environment: &[(&str, &str)]) -> Pty {
    let mut pty = Pty::start(&[PODFIT, "--snapshot", CLUSTER], environment);
    pty.sees("shop/checkout").sees("Nodes left");
    pty
}

#[test]
fn quitting_restores_the_terminal() {
    for keys in ["q", ":q\r", "/web\x03"] {
        assert!(open(&[]).press(keys).ends().success(), "{keys:?}");
    }
}

#[test]
fn a_signal_restores_the_terminal_and_ends_the_program() {
    for signal in ["TERM", "INT", "HUP", "QUIT"] {
        assert!(open(&[]).signal(signal).ends().signal().is_some(), "{signal}");
    }
}

#[test]
fn ctrl_z_gives_the_shell_its_terminal_and_fg_comes_back() {
    let mut pty = Pty::start(&["/bin/sh", "-i"], &[("PODFIT", PODFIT), ("CLUSTER", CLUSTER)]);
    pty.press("\"$PODFIT\" --snapshot \"$CLUSTER\"\n").sees("shop/checkout");
    pty.press("\x1a").is_given_back().sees("Stopped");
    pty.press("fg\n").sees("shop/checkout").press("2").sees("Nodes 5").press("q").is_given_back();
}

#[test]
fn a_snapshot_on_stdin_leaves_the_keyboard_working() {
    let script = "cat \"$CLUSTER\" | \"$PODFIT\" --snapshot -";
    let mut pty = Pty::start(
        &["/bin/sh", "-c", script],
        &[("PODFIT", PODFIT), ("CLUSTER", CLUSTER), ("PATH", "/bin:/usr/bin")],
    );
    assert!(pty.sees("shop/checkout").press("2").sees("Nodes 5").press("q").ends().success());
}

#[test]
fn it_outlives_a_resize_storm() {
    let mut pty = open(&[]);
    for step in 0..200 {
        pty.resize(1 + step * 7 % 211, 1 + step * 5 % 61);
    }
    pty.resize(1, 1).press("j\rm").resize(200, 60);
    // crossterm holds a key that arrives together with a resize until the next key.
    wait_for("the nodes", || {
        pty.press("2").look(|screen| screen.contents().contains("Nodes 5")).then_some(())
    });
    assert!(pty.press("q").ends().success());
}

#[test]
fn nothing_is_written_while_nothing_changes() {
    let mut pty = open(&[]);
    pty.press("?").sees("Everywhere");
    std::thread::sleep(Duration::from_millis(500));
    let before = pty.output().len();
    pty.press("k");
    std::thread::sleep(Duration::from_millis(1500));
    assert_eq!(pty.output().len(), before);
}

#[test]
fn a_plain_terminal_gets_no_colour_and_only_ascii() {
    let mut pty = open(&[("NO_COLOR", "1"), ("LC_ALL", "C")]);
    pty.press("m").sees("web-4");
    let output = pty.output();
    assert!(output.is_ascii() && !output.contains("38;") && !output.contains("48;"), "{output:?}");
}

#[test]
fn the_mouse_picks_a_tab() {
    open(&[]).press("\x1b[<0;13;2M").sees("Nodes 5");
}

#[test]
fn a_fix_is_copied_by_osc_52() {
    let mut pty = open(&[]);
    pty.press("jf").sees("kubectl").press("c").sees("clipboard");
    // "kubect" in base64.
    assert!(pty.output().contains("\x1b]52;c;a3ViZWN0"));
}

#[test]
fn the_report_is_saved_but_overwrites_nothing() {
    let mut pty = open(&[]);
    pty.press("w").sees("Incident report").sees("# ").press("w\x15r.md\r").sees("Saved as r.md");
    assert!(std::fs::read_to_string(pty.home.path().join("r.md")).unwrap().contains("shop/checkout"));
    pty.press("w\x15r.md\r").sees("Cannot create r.md");
}

#[test]
fn it_opens_on_one_pod() {
    let mut pty = Pty::start(&[PODFIT, "--snapshot", CLUSTER, "--pod", "shop/cache"], &[("LANG", "C.UTF-8")]);
    pty.sees("shop/cache").sees("Nodes left").press("\x1b").sees("shop/checkout");
}

#[test]
fn the_config_file_sets_keys_and_its_mistakes_stop_the_start() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let config = [("PODFIT_CONFIG", file.path().to_str().unwrap())];
    std::fs::write(&file, "[keys]\nquit = \"Z\"").unwrap();
    assert!(open(&config).sees("Z quit").press("Z").ends().success());

    std::fs::write(&file, "[keys]\nqiut = \"Z\"").unwrap();
    let mut pty = Pty::start(&[PODFIT, "--snapshot", CLUSTER], &config);
    assert_eq!(pty.sees("line 2").ends().exit_code(), 2);
}

#[test]
fn without_a_terminal_it_says_what_to_run() {
    let run = Command::new(PODFIT).args(["--snapshot", CLUSTER]).env_clear().output().unwrap();
    assert_eq!((run.status.code(), run.stdout.len()), (Some(2), 0));
    assert!(String::from_utf8_lossy(&run.stderr).contains("needs a terminal"));
}

#[test]
fn a_policy_file_holds_at_every_moment_of_a_recording() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("policy.yaml");
    let policy = "{apiVersion: telemetry.intel.com/v1alpha1, kind: TASPolicy, metadata: {name: from-a-file}}";
    std::fs::write(&file, policy).unwrap();
    let mut pty = Pty::start(&[PODFIT, "demo", "--policy", file.to_str().unwrap()], &[("TZ", "UTC")]);
    pty.sees("Problems").press("5").sees("from-a-file");
    pty.sees("03:03:00")
        .press("[")
        .loses("03:03:00")
        .press("2")
        .sees("Nodes 4")
        .press("5")
        .sees("from-a-file");
}
