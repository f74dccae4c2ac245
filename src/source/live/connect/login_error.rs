//! Why no cluster could be opened.

use itertools::Itertools;

use crate::source::live::error::RequestError;

const NAMES_OFFERED: usize = 8;

#[derive(Debug, thiserror::Error)]
pub enum LoginError {
    #[error(
        "no kubeconfig at {0}\nName one with --kubeconfig or KUBECONFIG, open a dump with --snapshot, \
         or try `podfit demo`."
    )]
    NoKubeconfig(String),
    #[error("cannot use the kubeconfig {path}: {problem}\nCheck it with `kubectl config view`.")]
    BadKubeconfig { path: String, problem: String },
    #[error("the kubeconfig has no current context\n{}", offer("context", .0))]
    NoContext(Vec<String>),
    /// `what` is `context`, `cluster` or `user`.
    #[error("the kubeconfig has no {what} {name:?}\n{}", offer(.what, .known))]
    Unknown { what: &'static str, name: String, known: Vec<String> },
    #[error(
        "{0:?} is not the address of a server\nWrite it as https://HOST:PORT, in the kubeconfig or --server."
    )]
    BadAddress(String),
    #[error("{0} needs a user too: add --as")]
    NeedsUser(&'static str),
    #[error("cannot read context {context} at {url}: {error}\n{}", .error.next_step())]
    Server { context: String, url: String, error: RequestError },
}

fn offer(flag: &str, names: &[String]) -> String {
    if names.is_empty() {
        return "Name another with --kubeconfig, open a dump with --snapshot, or try `podfit demo`.".into();
    }
    let more = if names.len() > NAMES_OFFERED { ", ..." } else { "" };
    format!("Choose one with --{flag}: {}{more}", names.iter().take(NAMES_OFFERED).join(", "))
}
