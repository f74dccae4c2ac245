//! All that Admiralty does in a cluster, on one page.

use itertools::Itertools;

use super::{Line, Page, cause, global_service, how_to_attach, note};
use crate::advice::Standing;
use crate::advice::chain::{Link, Orphan, Role, Survey};
use crate::cluster::Kind;
use crate::words;

/// Of the pods that are well, only so many are named.
const WELL_NAMED: usize = 20;

pub fn overview(survey: &Survey, contexts: &[String]) -> Vec<Line> {
    let mut page = Page::default();
    if survey.is_empty() {
        page.add("", "Nothing in this cluster is scheduled by Admiralty.");
    }
    let targets = survey.targets.iter().map(|(key, link)| match link {
        Link::Attached { nodes } => format!("{key}: attached, {}", words::count(*nodes, "node")),
        Link::Unreachable(why) => format!("{key}: unreachable ({why})"),
        Link::NotAttached => format!("{key}: not attached. {}", how_to_attach(&key.name, contexts)),
    });
    page.section("Targets", targets);

    let with_role = |role| survey.chains.iter().filter(move |chain| chain.role == role);
    let proxies = with_role(Role::Proxy).filter_map(|chain| Some((chain.standing?, chain)));
    let (well, unwell): (Vec<_>, Vec<_>) = proxies
        .sorted_by_key(|(standing, _)| *standing)
        .partition(|(standing, _)| *standing == Standing::Well);
    if !well.is_empty() || !unwell.is_empty() {
        page.heading("Proxy pods");
    }
    for (standing, chain) in unwell.iter().chain(well.iter().take(WELL_NAMED)) {
        page.verdict("  ", *standing, format!("{}: {}", chain.pod.key(), cause(chain).unwrap_or_default()));
    }
    if well.len() > WELL_NAMED {
        page.verdict("  ", Standing::Well, format!("and {} more", well.len() - WELL_NAMED));
    }
    let noted =
        survey.chains.iter().flat_map(|chain| chain.notes.iter().map(|remark| (remark, chain.pod.key())));
    let by_note = noted.map(|(remark, pod)| (note(remark), pod)).into_group_map().into_iter().sorted();
    page.section("Warnings", by_note.map(|(note, pods)| format!("{}: {note}", words::list(pods, 2))));
    page.section("Orphans", survey.orphans.iter().map(orphan));
    page.section("Global services", survey.services.iter().map(global_service));
    if survey.guests > 0 {
        let guests = format!(
            "{} here for other clusters; explain one to see its parent",
            words::count(survey.guests, "pod")
        );
        page.section("Candidates and delegates", [guests]);
    }
    page.0
}

pub fn orphan(orphan: &Orphan) -> String {
    let Orphan { target, kind, key, parent, parent_cluster, is_superseded } = orphan;
    let place = target.as_ref().map_or("this cluster", |name| name);
    let source = if parent_cluster.is_empty() {
        "another source".to_owned()
    } else {
        format!("a source named {parent_cluster}")
    };
    match (kind, is_superseded) {
        (Kind::Pod, _) => format!("Delegate {key} in {place}: its chaperon is gone."),
        (_, true) => format!("Chaperon {key} in {place}: left over from an earlier proxy named {parent}."),
        _ => format!(
            "Chaperon {key} in {place}: its proxy {parent} is gone, unless it is in {source} other than this one."
        ),
    }
}
