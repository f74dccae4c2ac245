//! Parses only the first of a pod's replicas, for a format whose reader can find the fields without parsing them.

use foldhash::HashMap;
use jiff::Timestamp;

use crate::cluster::{Pod, Role};

/// A pod's bytes, apart from those that no type reads.
#[derive(Default)]
pub struct Outline<'a> {
    /// Equal for replicas, and for no other pods.
    pub common: Vec<u8>,
    /// Each has left a mark in `common`, and none is empty.
    pub varying: Vec<(Role, &'a [u8])>,
}

struct First {
    pod: Pod,
    /// For each varying value, what it has to be in a copy, if anything.
    fixed: Vec<Option<Box<[u8]>>>,
}

#[derive(Default)]
pub struct Replicas(HashMap<Box<[u8]>, First>);

impl Replicas {
    /// Gives what `parse` would. `time` reads a time as the format writes it.
    pub fn decode<E>(
        &mut self,
        outline: &Outline<'_>,
        time: fn(&[u8]) -> Option<Timestamp>,
        parse: impl FnOnce() -> Result<Pod, E>,
    ) -> Result<Pod, E> {
        if let Some(copy) = self.0.get(&outline.common[..]).and_then(|first| first.copy(outline, time)) {
            return Ok(copy);
        }
        let pod = parse()?;
        if !pod.has_identity() {
            let fixed = |&(role, value): &(Role, &[u8])| (!role.is_free(&pod, value)).then(|| value.into());
            let fixed = outline.varying.iter().map(fixed).collect();
            self.0.insert(outline.common[..].into(), First { pod: pod.clone(), fixed });
        }
        Ok(pod)
    }
}

impl First {
    fn copy(&self, outline: &Outline<'_>, time: fn(&[u8]) -> Option<Timestamp>) -> Option<Pod> {
        let mut pod = self.pod.clone();
        for (&(role, value), fixed) in outline.varying.iter().zip(&self.fixed) {
            match fixed {
                Some(fixed) if **fixed != *value => return None,
                _ => role.set(&mut pod, value, time)?,
            }
        }
        Some(pod)
    }
}

pub fn time_in_text(text: &[u8]) -> Option<Timestamp> {
    str::from_utf8(text).ok()?.parse().ok()
}
