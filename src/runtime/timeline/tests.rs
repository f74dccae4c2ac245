use itertools::Itertools;

use super::*;
use crate::cluster::{Key, Kind};
use crate::fit::Settings;
use crate::source::{demo, files};
use crate::testing::{cluster, objects};

fn minute(count: i64) -> Timestamp {
    "2026-03-14T02:40:00Z".parse::<Timestamp>().unwrap() + SignedDuration::from_mins(count)
}

fn incident() -> Timeline {
    Timeline::replay(demo::open(None).unwrap().recording.unwrap(), minute(23))
}

fn turns_of(timeline: &Timeline, prefix: &str) -> Vec<(Timestamp, String)> {
    let pod = timeline
        .cluster()
        .objects(Kind::Pod)
        .map(|pod| pod.key())
        .find(|key| key.to_string().starts_with(prefix));
    let turns = timeline.history().turns(&pod.unwrap(), &Settings::default(), timeline.position());
    turns.into_iter().map(|turn| (turn.at, turn.text)).collect()
}

#[test]
fn seeking_either_way_shows_what_was_recorded() {
    let (recording, mut timeline) = (demo::open(None).unwrap().recording.unwrap(), incident());
    for count in [12, 0, 17, 18, 3, 23] {
        timeline.seek(minute(count));
        let wanted = recording.cluster_at(Some(&format!("+{count}m").parse().unwrap())).unwrap();
        assert!(timeline.cluster().objects(Kind::Pod).eq(wanted.objects(Kind::Pod)), "{count}");
        assert_eq!(
            (timeline.cluster().metrics(), timeline.cluster().as_of()),
            (wanted.metrics(), wanted.as_of())
        );
    }
}

#[test]
fn steps_pass_over_mere_readings() {
    let mut timeline = incident();
    let mut after = |count| {
        timeline.step(count);
        timeline.position()
    };
    assert_eq!([-1, -1, -99, 1, 2, 99].map(&mut after), [21, 19, 0, 2, 5, 23].map(minute));
}

#[test]
fn play_starts_over_follows_the_speed_and_stops_at_the_end() {
    let mut timeline = incident();
    timeline.toggle();
    timeline.faster();
    timeline.tick(Duration::from_secs(2));
    assert_eq!((timeline.speed(), timeline.position(), timeline.is_playing()), (60, minute(2), true));
    timeline.tick(Duration::MAX);
    assert!(timeline.is_at_end() && !timeline.is_playing());
}

#[test]
fn the_plot_counts_pending_pods() {
    let timeline = incident();
    let plot = timeline.pending(23);
    assert_eq!(plot[22], timeline.cluster().waiting_pods().len());
    assert_eq!(plot[2], plot[1] + 4);
}

#[test]
fn a_turn_names_the_change_behind_it() {
    let timeline = incident();
    let [(at, stopped)] = &turns_of(&timeline, "data/postgres-2")[..] else { panic!() };
    assert_eq!(*at, minute(7));
    assert!(stopped.starts_with("Stopped fitting: node db-c1 became NotReady, got the taint"), "{stopped}");
    assert_eq!(
        turns_of(&timeline, "shop/cart"),
        [(minute(16), "Started fitting: node general-a8 joined.".to_owned())]
    );
    assert_eq!(timeline.history().turns(&Key::new("no", "such"), &Settings::default(), minute(23)), []);
}

#[test]
fn a_live_history_is_bounded_and_can_be_saved() {
    let node = |count: i64| format!("{{kind: Node, metadata: {{name: n1, labels: {{at: m{count}}}}}}}");
    let label =
        |cluster: &Cluster| cluster.nodes().find("n1").unwrap().labels().get("at").unwrap().to_string();
    let mut timeline = Timeline::live(cluster(&node(0)), minute(0));
    for count in 1..=60 {
        timeline.push(minute(count), objects(&node(count)).into_iter().map(Delta::Put).collect_vec());
        if count == 2 {
            timeline.step(-1);
        }
    }
    assert_eq!((timeline.span(), label(timeline.cluster())), ((minute(40), minute(60)), "m40".to_owned()));

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(file_name("arn:aws:eks/prod", minute(60)));
    timeline.history().save(&path).unwrap();
    assert!(timeline.history().save(&path).unwrap_err().to_string().contains("exists already"));
    assert_eq!(label(&files::open(&[path], Some(&"-7m".parse().unwrap()), &|_| {}).unwrap().cluster), "m53");
}
