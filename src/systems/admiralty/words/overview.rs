//! All that Admiralty does in a cluster, on one page.

use itertools::Itertools;

use super::drawing::{global_service, how_to_attach, verdict};
use super::{cause, note};
use crate::cluster::Kind;
use crate::diagnose::Standing;
use crate::document::Document;
use crate::systems::admiralty::marks::Role;
use crate::systems::admiralty::survey::{Link, Orphan, Survey};
use crate::words;

/// Of the pods that are well, only so many are named.
const WELL_NAMED: usize = 20;

pub fn overview(survey: &Survey, contexts: &[String]) -> Document {
    let mut page = Document::default();
    if survey.is_empty() {
        page.paragraph("Nothing in this cluster is scheduled by Admiralty.");
    }
    let targets = survey.targets.iter().map(|(key, link)| match link {
        Link::Attached { nodes } => format!("{key}: attached, {}", words::count(*nodes, "node")),
        Link::Unreachable(why) => format!("{key}: unreachable ({why})"),
        Link::NotAttached => format!("{key}: not attached. {}", how_to_attach(&key.name, contexts)),
    });
    page.heading("Targets").entries(targets);

    let with_role = |role| survey.chains.iter().filter(move |chain| chain.role == role);
    let proxies = with_role(Role::Proxy).filter_map(|chain| Some((chain.standing?, chain)));
    let (well, unwell): (Vec<_>, Vec<_>) = proxies
        .sorted_by_key(|(standing, _)| *standing)
        .partition(|(standing, _)| *standing == Standing::Well);
    let named = unwell.iter().chain(well.iter().take(WELL_NAMED)).map(|(standing, chain)| {
        verdict(*standing, format!("{}: {}", chain.pod.key(), cause(chain).unwrap_or_default()))
    });
    let more = (well.len() > WELL_NAMED)
        .then(|| verdict(Standing::Well, format!("and {} more", well.len() - WELL_NAMED)));
    page.heading("Proxy pods").entries(named.chain(more));
    let noted =
        survey.chains.iter().flat_map(|chain| chain.notes.iter().map(|remark| (remark, chain.pod.key())));
    let by_note = noted.map(|(remark, pod)| (note(remark), pod)).into_group_map().into_iter().sorted();
    page.heading("Warnings").entries(by_note.map(|(note, pods)| format!("{}: {note}", words::list(pods, 2))));
    page.heading("Orphans").entries(survey.orphans.iter().map(orphan));
    page.heading("Global services").entries(survey.services.iter().map(global_service));
    if survey.incoming > 0 {
        let incoming = format!(
            "{} here for other clusters; explain one to see its parent",
            words::count(survey.incoming, "pod")
        );
        page.heading("Candidates and delegates").entries([incoming]);
    }
    page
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
