//! Random keys, clicks, sizes and cluster events, with text made to do harm.

use crossterm::event::{Event as TerminalEvent, KeyModifiers, MouseEvent, MouseEventKind};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::{Driver, shop};
use crate::cluster::{Coverage, Delta, Kind};
use crate::runtime::timeline::Timeline;
use crate::testing::seeded;
use crate::tui::Action;

#[derive(Clone, Debug)]
enum UserEvent {
    Press(&'static str),
    Paste(String),
    Click(u16, u16),
    Wheel(u16, u16),
    Resize(u16, u16),
    Put(Kind, String),
    Remove(Kind, Index),
    Hide(Kind),
}

fn text() -> impl Strategy<Value = String> {
    let parts = vec![
        "\x1b[2J",
        "\x1b]52;c;AA\x07",
        "\u{9b}",
        "\r\n",
        "\u{202e}",
        "界界",
        "👩‍👩‍👧",
        "e\u{301}",
        " ",
        "web",
        "/",
    ];
    (prop::collection::vec(select(parts), 0..4), select(vec![1, 1, 1, 90]))
        .prop_map(|(parts, times)| parts.concat().repeat(times))
}

fn happening() -> impl Strategy<Value = UserEvent> {
    let keys: Vec<_> =
        Action::all().iter().flat_map(|action| action.binding().keys.split_whitespace()).collect();
    let kind = || select(vec![Kind::Pod, Kind::Node, Kind::SchedulingClass]);
    let length = || prop_oneof![0..3u16, 20..90u16, 120..220u16];
    prop_oneof![
        12 => select(keys).prop_map(UserEvent::Press),
        8 => select(vec!["enter", "enter", "j", "l", "esc", "1"]).prop_map(UserEvent::Press),
        1 => text().prop_map(UserEvent::Paste),
        3 => (0..100u16, 0..30u16).prop_map(|(x, y)| UserEvent::Click(x, y)),
        1 => (0..100u16, 0..30u16).prop_map(|(x, y)| UserEvent::Wheel(x, y)),
        3 => (length(), prop_oneof![0..12u16, 12..64u16]).prop_map(|(width, height)| UserEvent::Resize(width, height)),
        3 => (kind(), text()).prop_map(|(kind, text)| UserEvent::Put(kind, text)),
        2 => (kind(), any::<Index>()).prop_map(|(kind, index)| UserEvent::Remove(kind, index)),
        1 => kind().prop_map(UserEvent::Hide),
    ]
}

/// One document serves for every kind, since each reads only its own fields.
fn hostile(kind: Kind, text: &str) -> Delta {
    let document = serde_json::json!({
        "metadata": {
            "name": text, "namespace": if kind == Kind::Pod { text } else { "" },
            "labels": {text: text, "topology.kubernetes.io/zone": text},
            "annotations": {"scheduler.cozystack.io/scheduling-class": text},
        },
        "spec": {"nodeSelector": {text: text}, "taints": [{"key": text, "effect": "NoSchedule"}]},
        "status": {
            "allocatable": {"cpu": "9e18", "pods": 1, text: 1},
            "conditions": [{"type": "PodScheduled", "status": "False", "message": text}],
        },
    });
    Delta::Put(kind.decode(document).unwrap())
}

fn change(driver: &mut Driver, delta: Delta) {
    let at = driver.app.timeline.as_ref().unwrap().span().1 + jiff::SignedDuration::from_secs(7);
    driver.app.remember(at, vec![delta.clone()]);
    driver.alter(|picture| picture.cluster.apply(delta));
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn nothing_panics_and_no_control_character_is_drawn(happenings in prop::collection::vec(happening(), 60)) {
        let mut driver = Driver::on(shop());
        driver.app.start_timeline(Timeline::live(shop(), shop().as_of().unwrap()));
        for happening in happenings {
            match happening {
                UserEvent::Press(key) => _ = driver.press(key),
                UserEvent::Paste(text) => driver.app.handle(&TerminalEvent::Paste(text)),
                UserEvent::Click(column, row) => _ = driver.click(column, row),
                UserEvent::Wheel(column, row) => {
                    let wheel = MouseEvent { kind: MouseEventKind::ScrollDown, column, row, modifiers: KeyModifiers::NONE };
                    driver.app.handle(&TerminalEvent::Mouse(wheel));
                }
                UserEvent::Resize(width, height) => _ = driver.resize(width, height),
                UserEvent::Put(kind, text) => change(&mut driver, hostile(kind, &text)),
                UserEvent::Remove(kind, index) => {
                    let keys: Vec<_> = driver.app.present.cluster.objects(kind).map(|object| object.key()).collect();
                    if !keys.is_empty() {
                        change(&mut driver, Delta::Remove(kind, index.get(&keys).clone()));
                    }
                }
                UserEvent::Hide(kind) => change(&mut driver, Delta::Covered(kind, Coverage::Forbidden)),
            }
            let screen = driver.screen();
            prop_assert!(!screen.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'), "{screen:?}");
        }
    }
}
