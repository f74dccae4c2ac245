//! Changes to a request for devices.

use itertools::{Itertools, chain};

use super::edit::{Edit, RequestChange};

use crate::cluster::api::{DeviceRequest, ResourceClaim, ResourceClaimTemplate, Toleration};
use crate::cluster::{Behaviour, Key, NodeId};
use crate::fit::{DeviceProblem, DeviceShortage, Fit, Reason};
use crate::merge::Constraint;

const MOST_ALTERNATIVES: usize = 8;

pub(super) fn choices(fit: &Fit, constraint: &Constraint, short: &DeviceShortage) -> Option<Vec<Vec<Edit>>> {
    let (Constraint::Devices(source), Some(claim)) = (constraint, &short.claim) else { return None };
    let (cluster, (place, alternative)) = (fit.cluster(), short.place);
    let from = cluster.get::<ResourceClaim>(claim)?.spec.devices.requests.get(place)?;
    let template = match source.resource_claim_template_name.as_str() {
        "" => None,
        name => Some(cluster.get::<ResourceClaimTemplate>(&Key::new(claim.namespace.clone(), name))?.key()),
    };
    let tolerating = short.tainted.iter().map(|found| &found.taint).unique().filter_map(|taint| {
        let mut to = from.clone();
        let ask = match &mut to {
            DeviceRequest { exactly: Some(exactly), .. } => exactly,
            request if request.first_available.is_empty() => request,
            request => request.first_available.get_mut(alternative)?,
        };
        ask.tolerations.push(Toleration::of(taint));
        Some((to, RequestChange::Tolerate(taint.clone())))
    });
    let takes_more = cluster.release().has(Behaviour::DeviceAlternatives)
        && from.asks().len() < MOST_ALTERNATIVES
        && from.asks().iter().all(|ask| !ask.admin_access);
    let falling_back = short.substitutes.iter().filter(|_| takes_more).map(|substitute| {
        (with_alternative(from, &substitute.ask), RequestChange::FallBack(substitute.criterion.clone()))
    });
    let edit = |(to, change)| {
        let requests = Box::new([from.clone(), to]);
        vec![Edit::ChangeRequest { claim: claim.clone(), template: template.clone(), requests, change }]
    };
    Some(chain(tolerating, falling_back).map(edit).collect())
}

/// The request keeps its name, so that constraints and containers still find it.
fn with_alternative(request: &DeviceRequest, ask: &DeviceRequest) -> DeviceRequest {
    let mut asks = request.asks().to_vec();
    if let ([only], []) = (&mut asks[..], &request.first_available[..]) {
        only.name = "preferred".into();
    }
    let mut names = chain(["fallback".to_owned()], (2..).map(|number| format!("fallback-{number}")));
    let name = names.find(|name| asks.iter().all(|ask| ask.name != *name)).unwrap_or_default();
    asks.push(DeviceRequest { name: name.into(), ..ask.clone() });
    DeviceRequest { name: request.name.clone(), first_available: asks, ..DeviceRequest::default() }
}

/// What sets a node apart from others that lack the same devices: how many cures its own suggest.
pub(super) fn cures_on(fit: &Fit, node: NodeId, failed: &[usize]) -> Vec<(bool, usize)> {
    let claims = failed
        .iter()
        .filter(|place| matches!(fit.merged().constraints[**place].constraint, Constraint::Devices(_)));
    let cures =
        claims.flat_map(|place| fit.failed_checks_of(*place, node)).filter_map(|failure| {
            match failure.reason {
                Reason::Device(DeviceProblem::TooFew(short)) => {
                    Some((!short.tainted.is_empty(), short.substitutes.len()))
                }
                _ => None,
            }
        });
    cures.collect()
}
