//! Opens a cluster together with those that are attached to it.

use color_eyre::Result;
use futures::future::join_all;

use super::feed::Feed;
use super::options::Options;
use super::origin::Origin;
use super::targets::{self, Attachment};
use crate::answer::AttachedCluster;
use crate::cluster::Cluster;
use crate::source::live::{LoginError, Mode, Prompt, RequestError};

#[derive(Debug)]
pub struct Loaded {
    pub cluster: Cluster,
    pub origin: Origin,
    pub targets: Vec<AttachedCluster>,
}

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct LoginNeeded(LoginError);

impl Feed {
    /// Returns before the lists are in. A credential plugin may use the terminal meanwhile.
    pub async fn start(options: &Options) -> Result<Self> {
        Self::with_targets(options, Prompt::Allowed).await
    }

    /// As [`Self::start`], but fails with [`LoginNeeded`] rather than touch the terminal.
    pub async fn switch(options: &Options) -> Result<Self> {
        Self::with_targets(options, Prompt::Never).await.map_err(|error| match error.downcast() {
            Ok(error @ LoginError::Server { error: RequestError::Unauthorized(_), .. }) => {
                LoginNeeded(error).into()
            }
            Ok(error) => error.into(),
            Err(error) => error,
        })
    }

    async fn with_targets(options: &Options, prompt: Prompt) -> Result<Self> {
        let mut feed = Self::alone(options, Mode::Watch, prompt, options.connection.timeout).await?;
        let attached = targets::attach(options, &feed.picture().cluster).await?;
        let at_first = attached.iter().map(Attachment::at_first).collect();
        feed.outlet.pictures.send_modify(|picture| picture.targets = at_first);
        for (index, attachment) in attached.into_iter().enumerate() {
            if let Attachment::Live(_, options) = attachment {
                feed.tasks.spawn(targets::follow(options, index, feed.outlet.clone()));
            }
        }
        Ok(feed)
    }
}

/// The cluster as it is now, and its targets.
pub async fn load(options: &Options) -> Result<Loaded> {
    let feed = Feed::alone(options, Mode::ListOnce, Prompt::Allowed, options.connection.timeout).await?;
    let attached = targets::attach(options, &feed.picture().cluster).await?;
    let targets = async { Ok(join_all(attached.into_iter().map(targets::load)).await) };
    let (picture, targets) = tokio::try_join!(feed.loaded(), targets)?;
    let origin = Origin { warnings: feed.warnings(), ..feed.origin().clone() };
    Ok(Loaded { cluster: picture.cluster, origin, targets })
}
