//! What a play could not check, or did only roughly.

use itertools::chain;

use crate::cluster::Str;
use crate::simulate::Caveat;
use crate::words::{capitalised, gap, list};

const NAMED: usize = 4;

/// One sentence for each kind, the gravest first.
pub fn caveats(caveats: &[Caveat]) -> Vec<String> {
    let named = |pick: fn(&Caveat) -> Option<&Str>| {
        Some(list(caveats.iter().filter_map(pick), NAMED)).filter(|names| !names.is_empty())
    };
    let unplayed = named(|caveat| if let Caveat::Unplayed(name) = caveat { Some(name) } else { None });
    let webhooks = named(|caveat| if let Caveat::Webhook(name) = caveat { Some(name) } else { None });
    let schedulers = named(|caveat| if let Caveat::Scheduler(name) = caveat { Some(name) } else { None });
    let operators = named(|caveat| if let Caveat::Operator(name) = caveat { Some(name) } else { None });
    let unchanged = named(|caveat| if let Caveat::SeemsUnchanged(name) = caveat { Some(name) } else { None });
    let (grave, slight): (Vec<_>, Vec<_>) = caveats.iter().partition(|caveat| caveat.leaves_it_open());
    chain!(
        unplayed.map(|names| format!(
            "Not checked: {names}. podfit cannot tell what pods an operator makes of such an object."
        )),
        grave.into_iter().chain(slight).filter_map(single),
        unchanged.map(|names| format!(
            "Not checked: whether the file starts an update of {names}. podfit does not compare env values, commands or most annotations."
        )),
        webhooks.map(|names| format!(
            "Not checked: the webhook {names}, which may change or refuse the pods of a new workload."
        )),
        schedulers.map(|names| format!(
            "Not checked: the scheduler {names}. Its pods were placed as kube-scheduler would."
        )),
        operators.map(|names| format!(
            "Not checked: the operator of {names}. It was taken to make its pods again, as they are."
        )),
    )
    .collect()
}

fn single(caveat: &Caveat) -> Option<String> {
    Some(match caveat {
        Caveat::Unfinished => "The cluster had not come to rest when podfit stopped playing, so this is not the end.".into(),
        Caveat::Approximated => {
            "This forecast is large, and approximated: most pods took the next node that fits, not the one with the best score.".into()
        }
        Caveat::Backlog => "Many pods are waiting already, and only those of the highest priority were tried again. The others may take room too.".into(),
        Caveat::Unseen(unseen) if caveat.leaves_it_open() => capitalised(&format!("{}, so this is not the whole picture.", gap(unseen))),
        Caveat::Unseen(unseen) => format!("Not checked: {}.", gap(unseen)),
        Caveat::Autoscaled { autoscaler, replicas } => format!("The autoscaler {autoscaler} sets the replicas to {replicas}."),
        Caveat::Queue(why) => format!("Not checked: whether its queue lets work start, since {why}."),
        Caveat::RolloutSteps(key) => format!("Not checked: the steps and analyses of Rollout {key}. It was rolled as a Deployment is."),
        Caveat::Pool(pool) => format!("Not checked: whether {pool} can make a node for the pods that wait. The cluster does not show that."),
        Caveat::Unplayed(_) | Caveat::SeemsUnchanged(_) | Caveat::Webhook(_) | Caveat::Scheduler(_) | Caveat::Operator(_) => return None,
    })
}
