//! `shrink`.

use std::collections::BTreeMap;

use color_eyre::Result;
use color_eyre::eyre::bail;
use itertools::Itertools;
use serde_json::json;

use super::progress::showing;
use crate::cli::{Format, Globals, Outcome, Output};
use crate::cluster::ZONE_LABEL;
use crate::simulate::{Progress, Reserve, Shrink};
use crate::words::simulate::shrink as words;

#[derive(Debug, clap::Args)]
#[group(id = "shrink")]
pub struct Flags {
    /// Keep enough nodes to lose any one node, or zone, as well as the cluster can now
    #[arg(long, value_enum, value_name = "LOSS")]
    survive: Option<Loss>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Loss {
    Node,
    Zone,
}

pub async fn run(flags: Flags, globals: &Globals) -> Result<Outcome> {
    let (settings, loaded, progress) =
        (globals.settings()?, globals.connection.load().await?, Progress::default());
    let reserve = match flags.survive {
        Some(Loss::Zone) if loaded.cluster.nodes().topology(ZONE_LABEL).values().count() < 2 => {
            bail!("the nodes are not in several zones, by their label {ZONE_LABEL}; try --survive node")
        }
        Some(Loss::Zone) => Some(Reserve::Zone),
        Some(Loss::Node) => Some(Reserve::Node),
        None => None,
    };
    let shrink =
        showing(&progress, "nodes tried", || Shrink::of(&loaded.cluster, &settings, reserve, &progress));
    let flags = globals.connection.shell().kubectl_flags;
    if globals.output == Format::Json {
        let pools = shrink.pools.iter().map(|pool| {
            let room = pool.headroom.iter().map(|room| (room.resource, json!({ "free": room.free, "allocatable": room.allocatable, "largest": room.largest })));
            json!({ "pool": pool.name, "nodes": pool.nodes, "staying": pool.staying, "headroom": room.collect::<BTreeMap<_, _>>() })
        });
        Output::print_json(&json!({
            "remove": shrink.remove,
            "keep": words::reasons(&shrink, &settings).into_iter().collect::<BTreeMap<_, _>>(),
            "commands": words::commands(&shrink, &flags),
            "pools": pools.collect_vec(),
            "plays": shrink.plays,
            "notes": words::notes(&shrink),
        }))?;
    } else {
        Output::print_document(&words::document(&shrink, &settings, &flags), globals.output)?;
    }
    Ok(shrink.standing().into())
}
