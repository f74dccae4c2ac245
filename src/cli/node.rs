//! `explain node/NAME`.

use color_eyre::Result;
use color_eyre::eyre::bail;
use itertools::Itertools;
use serde_json::{Value, json};

use super::{Format, Globals, Outcome, Output};
use crate::answer::{Blocker, Inquiry, ScaleDown};
use crate::cluster::near_miss::likely_node;
use crate::cluster::{Key, Kind};
use crate::simulate::{Mistake, Pick, pool_of};
use crate::words::simulate::{budget, forecast, mistake};
use crate::words::{self, node, subject};

/// `None` where the text names no node. `node/NAME` may also be a pod in a namespace called `node`.
pub async fn explain(text: &str, globals: &Globals) -> Result<Option<Outcome>> {
    let Some((kind, name)) =
        text.split_once('/').filter(|(kind, name)| Kind::Node.is_called(kind) && !name.contains('/'))
    else {
        return Ok(None);
    };
    let (settings, loaded) = (globals.settings()?, globals.connection.load().await?);
    let cluster = &loaded.cluster;
    if cluster.object(Kind::Pod, &Key::new(kind, name)).is_some() {
        return Ok(None);
    }
    let Some(answer) = Inquiry::new(cluster, &settings, &loaded.targets).answer_node(name) else {
        if let Some(gap) = cluster.coverage_gap(Kind::Node, None) {
            bail!("cannot look for the node {name}: {}", words::gap(&gap));
        }
        let likely = likely_node(cluster.nodes(), name).map(String::from);
        bail!(mistake(&Mistake::Nodes(Pick::Node(name.into()), likely)));
    };
    let flags = globals.connection.options().connection.kubectl_flags();
    if globals.output == Format::Json {
        let waiting = answer.waiting.iter().filter(|(.., failed)| !failed.is_empty());
        let refuses = waiting.map(|((kind, key), pods, failed)| json!({ "subject": subject(*kind, key), "pods": pods, "why": node::refusal(failed) }));
        Output::print_json(&json!({
            "node": answer.host.name(),
            "pool": pool_of(cluster, &answer.host),
            "cause": node::cause(&answer),
            "pods": answer.host.pods.iter().map(|pod| pod.key().to_string()).sorted().collect_vec(),
            "refuses": refuses.collect_vec(),
            "scaleDown": answer.scale_down.as_ref().map(|found| scale_down(found, &flags)),
            "drain": {
                "isSafe": answer.drain.standing().is_well(),
                "summary": forecast::headline(&answer.drain),
                "budgets": answer.drain.budgets.iter().map(budget).collect_vec(),
            },
        }))?;
    } else {
        Output::print_document(&node::document(&answer, cluster, &settings, &flags), globals.output)?;
    }
    Ok(Some(answer.standing().into()))
}

fn scale_down(answer: &ScaleDown, flags: &[String]) -> Value {
    let blocker = |blocker: &Blocker| {
        let fix = words::remedy::system_step(&blocker.fix, flags);
        json!({ "why": blocker.why, "fix": fix.text, "command": fix.command })
    };
    json!({
        "state": answer.state,
        "pool": answer.pool,
        "summary": words::scaling::scale_down(answer),
        "blockers": answer.blockers.iter().map(blocker).collect_vec(),
        "notes": answer.notes,
    })
}
