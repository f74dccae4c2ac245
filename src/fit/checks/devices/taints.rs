//! A device's taints: its driver's, and those that DeviceTaintRules add unseen in the slices.

use std::sync::Arc;

use super::cel::Failure;
use super::inventory::Listed;
use super::selector::Selector;
use crate::cluster::api::{DeviceClass, DeviceTaintRule, Taint};
use crate::cluster::{Cluster, Key, Str};
use crate::fit::{DeviceTaint, Doubt};

/// Each with its selectors, those of its class first.
pub struct TaintRules(Vec<(Arc<DeviceTaintRule>, Vec<Selector>)>);

impl TaintRules {
    pub fn of(cluster: &Cluster) -> Self {
        let compiled = cluster.all::<DeviceTaintRule>().filter_map(|rule| {
            let wanted = &rule.spec.device_selector;
            let of_class = match wanted.device_class_name.as_str() {
                "" => &[][..],
                name => &cluster.get::<DeviceClass>(&Key::global(name))?.spec.selectors,
            };
            Some((rule.clone(), Selector::all(&[of_class, &wanted.selectors].concat())))
        });
        Self(compiled.collect())
    }

    /// Those that keep claims away.
    pub fn on(&self, listed: &Listed) -> Result<Vec<DeviceTaint>, Doubt> {
        let (slice, device) = (listed.slice(), listed.device());
        let tainted = |taint: &Taint, rule: Option<&Str>| DeviceTaint {
            taint: Taint { time_added: None, ..taint.clone() },
            rule: rule.cloned(),
        };
        let mut taints: Vec<_> = device.taints.iter().map(|taint| tainted(taint, None)).collect();
        'rules: for (rule, selectors) in &self.0 {
            let wanted = &rule.spec.device_selector;
            let names = [
                (&wanted.driver, &slice.driver),
                (&wanted.pool, &slice.pool.name),
                (&wanted.device, listed.name()),
            ];
            if names.iter().any(|(wanted, actual)| !wanted.is_empty() && wanted != actual) {
                continue;
            }
            for selector in selectors {
                match selector.selects(&slice.driver, device) {
                    Ok(true) => {}
                    Ok(false) | Err(Failure::Runtime(_)) => continue 'rules,
                    Err(Failure::Unsupported(unsupported)) => {
                        return Err(Doubt::Selector { expression: selector.text.clone(), unsupported });
                    }
                }
            }
            taints.push(tainted(&rule.spec.taint, Some(&rule.metadata.name)));
        }
        taints.retain(|found| found.taint.blocks_scheduling());
        Ok(taints)
    }
}
