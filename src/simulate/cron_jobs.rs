//! A CronJob has no pod between its runs, so no change touches it, though its next run may find no room.

use super::twin::Twin;
use crate::cluster::api::{ActiveJobs, CronJob};
use crate::cluster::{Cluster, Key, Kind};
use crate::fit::Settings;

/// Those whose next run would start in one cluster, and not in the other.
pub(super) fn stranded_cron_jobs<'a>(
    before: &'a Cluster,
    after: &'a Cluster,
    settings: &'a Settings,
) -> impl Iterator<Item = Key> + 'a {
    let next_run = move |cluster: &Cluster, key: &Key| {
        let mut twin = Twin::as_it_is(cluster, settings).scoring_at_most(0);
        twin.run_now(key);
        twin.settle();
        twin.outcome(Kind::CronJob, key)
    };
    // A run that is under way is played with its pods, and would stand in the way of the next.
    let is_idle =
        |job: &CronJob| !matches!(&job.status.active, ActiveJobs::Jobs(running) if !running.is_empty());
    let idle = before.all::<CronJob>().filter(move |job| is_idle(job)).map(|job| job.key());
    idle.filter(move |key| {
        next_run(after, key).is_some_and(|run| !run.is_whole() && !run.is_unknown())
            && next_run(before, key).is_some_and(|run| run.is_whole())
    })
}
