//! Finds the cluster and the user as kubectl does.

use std::path::PathBuf;
use std::time::Duration;

use itertools::Itertools;
use kube::Config;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};

use super::RequestError;
use crate::cluster::Str;

const IN_CLUSTER: &str = "in-cluster";
const CONTEXTS_NAMED: usize = 8;

#[derive(Clone, Debug)]
pub struct Settings {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub as_user: Option<String>,
    pub as_groups: Vec<String>,
    /// The longest silence from the server.
    pub timeout: Duration,
    /// Where to look, besides the context's namespace, for a kind that is forbidden cluster-wide.
    pub namespaces: Vec<Str>,
}

impl Settings {
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20);
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            kubeconfig: None,
            context: None,
            as_user: None,
            as_groups: Vec::new(),
            timeout: Self::DEFAULT_TIMEOUT,
            namespaces: Vec::new(),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum LoginError {
    #[error(
        "no kubeconfig at {0}\nName one with --kubeconfig or KUBECONFIG, open a dump with --snapshot, \
         or try `podfit demo`."
    )]
    NoKubeconfig(String),
    #[error("cannot use the kubeconfig {path}: {problem}\nCheck it with `kubectl config view`.")]
    BadKubeconfig { path: String, problem: String },
    #[error("the kubeconfig has no current context\n{}", offer(.0))]
    NoContext(Vec<String>),
    #[error("the kubeconfig has no context {name:?}\n{}", offer(.known))]
    UnknownContext { name: String, known: Vec<String> },
    #[error("--as-group needs a user too: add --as")]
    GroupWithoutUser,
    #[error("cannot read context {context} at {url}: {error}\n{}", .error.next_step())]
    Server { context: String, url: String, error: RequestError },
}

fn offer(contexts: &[String]) -> String {
    if contexts.is_empty() {
        return "Name another with --kubeconfig, open a dump with --snapshot, or try `podfit demo`.".into();
    }
    let more = if contexts.len() > CONTEXTS_NAMED { ", ..." } else { "" };
    format!("Choose one with --context: {}{more}", contexts.iter().take(CONTEXTS_NAMED).join(", "))
}

pub fn context_names(settings: &Settings) -> Result<Vec<String>, LoginError> {
    read(settings).map(|kubeconfig| names_in(&kubeconfig))
}

fn names_in(kubeconfig: &Kubeconfig) -> Vec<String> {
    kubeconfig.contexts.iter().map(|context| context.name.clone()).sorted().dedup().collect()
}

fn paths(settings: &Settings) -> Vec<PathBuf> {
    let listed = std::env::var_os("KUBECONFIG").filter(|list| !list.is_empty());
    match (&settings.kubeconfig, listed) {
        (Some(path), _) => vec![path.clone()],
        (None, Some(list)) => std::env::split_paths(&list).collect(),
        (None, None) => Vec::from_iter(std::env::home_dir().map(|home| home.join(".kube").join("config"))),
    }
}

fn shown(paths: &[PathBuf]) -> String {
    paths.iter().map(|path| path.display()).join(", ")
}

fn unusable(paths: &[PathBuf], error: KubeconfigError) -> LoginError {
    let problem = match error {
        // The lines around the mistake may hold a token.
        KubeconfigError::Parse(error) => error.without_snippet().to_string(),
        other => other.to_string(),
    };
    LoginError::BadKubeconfig { path: shown(paths), problem }
}

/// Unlike kube, kubectl passes over the files of `KUBECONFIG` that do not exist.
fn read(settings: &Settings) -> Result<Kubeconfig, LoginError> {
    let paths = paths(settings);
    let mut found = paths.iter().filter(|path| path.exists()).peekable();
    if found.peek().is_none() {
        return Err(LoginError::NoKubeconfig(shown(&paths)));
    }
    found.try_fold(Kubeconfig::default(), |merged, path| {
        let next = Kubeconfig::read_from(path).and_then(|next| merged.merge(next));
        next.map_err(|error| unusable(std::slice::from_ref(path), error))
    })
}

/// The context's name, and how to reach its cluster.
pub(super) async fn resolve(settings: &Settings) -> Result<(String, Config), LoginError> {
    let (name, mut config) = match read(settings) {
        Ok(kubeconfig) => from_context(settings, kubeconfig).await?,
        Err(error @ LoginError::NoKubeconfig(_)) if settings.kubeconfig.is_none() => {
            let may_be_in_cluster = settings.context.as_ref().is_none_or(|name| name == IN_CLUSTER);
            (IN_CLUSTER.to_owned(), Config::incluster().ok().filter(|_| may_be_in_cluster).ok_or(error)?)
        }
        Err(error) => return Err(error),
    };
    if let Some(user) = &settings.as_user {
        config.auth_info.impersonate = Some(user.clone());
    }
    if !settings.as_groups.is_empty() {
        config.auth_info.impersonate.as_ref().ok_or(LoginError::GroupWithoutUser)?;
        config.auth_info.impersonate_groups = Some(settings.as_groups.clone());
    }
    // kube's own retries would be minutes of silence, and would repeat writes too.
    config.default_retry = false;
    config.connect_timeout = None;
    Ok((name, config))
}

async fn from_context(settings: &Settings, kubeconfig: Kubeconfig) -> Result<(String, Config), LoginError> {
    let mut known = names_in(&kubeconfig);
    let current = kubeconfig.current_context.clone().filter(|name| !name.is_empty());
    let Some(name) = settings.context.clone().or(current) else { return Err(LoginError::NoContext(known)) };
    if !known.contains(&name) {
        known.sort_by_cached_key(|known| strsim::levenshtein(known, &name));
        return Err(LoginError::UnknownContext { name, known });
    }
    let options = KubeConfigOptions { context: Some(name.clone()), ..KubeConfigOptions::default() };
    let config = Config::from_custom_kubeconfig(kubeconfig, &options).await;
    Ok((name, config.map_err(|error| unusable(&paths(settings), error))?))
}
