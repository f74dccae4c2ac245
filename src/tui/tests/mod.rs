//! The whole dashboard, by keys and screens.

mod behaviour;
mod random;
mod screens;

use super::Driver;
use crate::cluster::{Cluster, Delta};
use crate::runtime::Picture;
use crate::testing::{cluster, objects};

fn shop() -> Cluster {
    let mut cluster = cluster(include_str!("../../../tests/fixtures/dashboard.yaml"));
    cluster.apply(Delta::AsOf("2026-03-01T03:00:00Z".parse().unwrap()));
    cluster
}

impl Driver {
    fn put(&mut self, yaml: &str) -> &mut Self {
        let mut picture = self.app.present.clone();
        picture.cluster.extend(objects(yaml).into_iter().map(Delta::Put));
        self.show(picture)
    }

    fn alter(&mut self, change: impl FnOnce(&mut Picture)) -> &mut Self {
        let mut picture = self.app.present.clone();
        change(&mut picture);
        self.show(picture)
    }

    /// The row that the marker is on.
    fn selected(&mut self) -> String {
        self.screen().lines().find(|line| line.contains("▶ ")).unwrap_or_default().to_owned()
    }
}
