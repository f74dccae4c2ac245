//! Services that span clusters.

use std::sync::Arc;

use super::marks::{GLOBAL, IS_COPY, ORIGINAL_SELECTOR};
use crate::cluster::api::Service;
use crate::cluster::{Labels, Str};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GlobalService {
    pub service: Arc<Service>,
    /// From before its keys were prefixed. `None` where the annotation is missing or malformed.
    pub original_selector: Option<Labels>,
    pub is_copy: bool,
}

impl GlobalService {
    pub(super) fn of(service: &Arc<Service>) -> Option<Self> {
        let annotations = &service.metadata.annotations;
        let selector = annotations.get(ORIGINAL_SELECTOR);
        let pair = |text: &str| text.split_once('=').map(|(key, value)| (Str::from(key), Str::from(value)));
        (annotations.contains(GLOBAL) || selector.is_some()).then(|| Self {
            service: service.clone(),
            original_selector: selector.and_then(|text| text.split(',').map(pair).collect()),
            is_copy: annotations.contains(IS_COPY),
        })
    }
}
