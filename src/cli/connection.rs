//! The global flags that choose a cluster.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use color_eyre::Result;
use jiff::SignedDuration;

use super::Output;
use crate::cluster::{Release, Str};
use crate::runtime::{self, JoinedFile, Loaded, Options, Settings, TargetOption};
use crate::source::files::Progress;
use crate::source::live::Overrides;
use crate::source::recording::Moment;
use crate::words::remedy::Shell;

const PROGRESS_STEP_MB: u64 = 32;
/// Stands for no timeout, yet can be added to any time.
const A_YEAR: Duration = Duration::from_secs(365 * 24 * 3600);

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct Flags {
    /// The kubeconfig file, in place of $KUBECONFIG or ~/.kube/config
    #[arg(long, global = true, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// The kubeconfig context to use (status takes several)
    #[arg(long = "context", global = true, value_name = "NAME")]
    pub contexts: Vec<String>,

    /// Show only this namespace; pods elsewhere still count
    #[arg(short, long, global = true, value_name = "NAME")]
    namespace: Option<Str>,

    /// Show all namespaces, even with -n
    #[arg(short = 'A', long, global = true)]
    all_namespaces: bool,

    /// Act as this user or service account
    #[arg(long = "as", global = true, value_name = "USER")]
    as_user: Option<String>,

    /// Act as a member of this group (repeatable; needs --as)
    #[arg(long = "as-group", global = true, value_name = "GROUP")]
    as_groups: Vec<String>,

    /// Give up on a server that is silent this long, such as 5s or 2m; 0 never does [default: 20s]
    #[arg(long, global = true, value_name = "TIME", value_parser = parse_timeout)]
    request_timeout: Option<Duration>,

    /// Read a dump or a recording instead of a server: a file, a folder or - (repeatable)
    #[arg(long = "snapshot", global = true, value_name = "PATH")]
    snapshots: Vec<PathBuf>,

    /// Use the built-in demo cluster
    #[arg(long, global = true)]
    demo: bool,

    /// Open a recording at this moment: a time, +5m after its start or -5m before its end
    #[arg(long, global = true, value_name = "TIME", allow_hyphen_values = true)]
    at: Option<Moment>,

    /// Judge by this version of Kubernetes, such as 1.37, in place of the cluster's own
    #[arg(long, global = true, value_name = "VERSION")]
    pub kubernetes: Option<Release>,
    /// Never write to the cluster
    #[arg(long, global = true)]
    read_only: bool,

    /// The files whose objects the systems' flags add to the cluster.
    #[arg(skip)]
    pub joined: Vec<JoinedFile>,

    /// The clusters that the systems' flags attach.
    #[arg(skip)]
    pub attached: Vec<TargetOption>,

    #[command(flatten)]
    login: LoginFlags,
}

/// kubectl's flags that take the place of parts of the kubeconfig.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Login")]
struct LoginFlags {
    /// The kubeconfig cluster to use, in place of the context's
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    cluster: Option<String>,

    /// The kubeconfig user to use, in place of the context's
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    user: Option<String>,

    /// The address of the API server
    #[arg(short, long, global = true, hide_short_help = true, value_name = "URL")]
    server: Option<String>,

    /// A bearer token to log in with
    #[arg(long, global = true, hide_short_help = true, value_name = "TOKEN")]
    token: Option<String>,

    /// Act as this UID (needs --as)
    #[arg(long, global = true, hide_short_help = true, value_name = "UID")]
    as_uid: Option<String>,

    /// A client certificate to log in with
    #[arg(long, global = true, hide_short_help = true, value_name = "FILE")]
    client_certificate: Option<String>,

    /// The key of that certificate
    #[arg(long, global = true, hide_short_help = true, value_name = "FILE")]
    client_key: Option<String>,

    /// Trust the server by this authority
    #[arg(long, global = true, hide_short_help = true, value_name = "FILE")]
    certificate_authority: Option<String>,

    /// Expect this name in the server's certificate
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    tls_server_name: Option<String>,

    /// Trust any server certificate, which lets others read and change the traffic
    #[arg(long, global = true, hide_short_help = true, value_name = "BOOL")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    insecure_skip_tls_verify: Option<bool>,
}

/// As kubectl reads it, an empty value is none.
fn given(flag: &Option<String>) -> Option<String> {
    flag.clone().filter(|value| !value.is_empty())
}

impl LoginFlags {
    fn overrides(&self) -> Overrides {
        Overrides {
            cluster: given(&self.cluster),
            user: given(&self.user),
            server: given(&self.server),
            tls_server_name: given(&self.tls_server_name),
            certificate_authority: given(&self.certificate_authority),
            client_certificate: given(&self.client_certificate),
            client_key: given(&self.client_key),
            token: given(&self.token),
            insecure_skip_tls_verify: self.insecure_skip_tls_verify.unwrap_or_default(),
        }
    }
}

/// As kubectl reads it: a bare number is seconds.
fn parse_timeout(text: &str) -> Result<Duration, &'static str> {
    let with_unit = || Duration::try_from(text.parse::<SignedDuration>().ok()?).ok();
    match text.parse().ok().map(Duration::from_secs).or_else(with_unit) {
        Some(Duration::ZERO) => Ok(A_YEAR),
        Some(timeout) => Ok(timeout.min(A_YEAR)),
        None => Err("write a time such as 5s or 2m"),
    }
}

/// One line that rewrites itself, and only for files that take a while.
fn show_progress(progress: Option<Progress>) {
    static SHOWN_MB: AtomicU64 = AtomicU64::new(0);

    let read =
        progress.as_ref().map_or(0, |progress| (progress.read >> 20) / PROGRESS_STEP_MB * PROGRESS_STEP_MB);
    if SHOWN_MB.swap(read, Ordering::Relaxed) == read {
        return;
    }
    let line = match progress.map(|progress| progress.total) {
        Some(Some(total)) => format!("Reading {read} of {} MB", total >> 20),
        Some(None) => format!("Reading {read} MB"),
        None => String::new(),
    };
    let _ = write!(io::stderr(), "\r{line:32}\r");
}

impl Flags {
    pub fn options(&self) -> Options {
        let namespace = self.namespace.clone().filter(|name| !name.is_empty());
        Options {
            connection: Settings {
                kubeconfig: self.kubeconfig.clone(),
                context: given(&self.contexts.last().cloned()),
                as_user: given(&self.as_user),
                as_uid: given(&self.login.as_uid),
                overrides: self.login.overrides(),
                as_groups: self.as_groups.clone(),
                timeout: self.request_timeout.unwrap_or(Settings::DEFAULT_TIMEOUT),
                namespaces: Vec::from_iter(namespace.clone()),
            },
            namespace: namespace.filter(|_| !self.all_namespaces),
            snapshots: self.snapshots.clone(),
            demo: self.demo,
            at: self.at,
            read_only: self.read_only,
            joined: self.joined.clone(),
            targets: self.attached.clone(),
            show_progress: io::stderr().is_terminal().then_some(show_progress),
        }
    }

    /// For the commands that an answer prints.
    pub fn shell(&self) -> Shell {
        self.shell_for(&self.options())
    }

    pub fn shell_for(&self, options: &Options) -> Shell {
        let kubectl_flags = options.connection.kubectl_flags();
        let program = super::invocation().split(' ').map(String::from);
        let release = self.kubernetes.map(|release| format!("--kubernetes={release}"));
        Shell {
            podfit: program
                .chain(kubectl_flags.clone())
                .chain(options.source_flags())
                .chain(release)
                .collect(),
            kubectl_flags,
        }
    }

    /// Loads the cluster once, and warns of what it lacks.
    pub async fn load(&self) -> Result<Loaded> {
        self.load_about(None).await
    }

    /// As [`Self::load`], for a question about one namespace: the user may have rights only there.
    pub async fn load_about(&self, namespace: Option<&str>) -> Result<Loaded> {
        let mut options = self.options();
        options.connection.namespaces.extend(namespace.map(Str::from));
        let mut loaded = runtime::load(&options).await?;
        loaded.cluster.assume_release(self.kubernetes);
        Output::shorten_names_of(loaded.cluster.nodes());
        loaded.origin.warnings.iter().for_each(Output::warn);
        Ok(loaded)
    }
}
