//! Reads and merges kubeconfig files as kubectl does. An empty value is one that is not set.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use itertools::Itertools;
use serde_json::Value;

use super::login_error::LoginError;
use super::settings::Settings;
use crate::cluster::api::slim::slim;
use crate::cluster::{Map, Str};

const IN_CLUSTER: &str = "in-cluster";
const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

slim! {
    pub struct Kubeconfig {
        #[serde(rename = "current-context")]
        pub current_context: Str,
        pub contexts: Vec<Named>,
        pub clusters: Vec<Named>,
        pub users: Vec<Named>,
    }

    /// An entry of one of the three lists.
    pub struct Named {
        pub name: Str,
        pub context: Context,
        pub cluster: Cluster,
        pub user: User,
    }

    pub struct Context {
        pub cluster: Str,
        pub user: Str,
        pub namespace: Str,
    }

    pub struct Cluster {
        pub server: Str,
        #[serde(rename = "tls-server-name")]
        pub tls_server_name: Str,
        #[serde(rename = "insecure-skip-tls-verify")]
        pub insecure_skip_tls_verify: bool,
        #[serde(rename = "certificate-authority")]
        pub certificate_authority: Str,
        #[serde(rename = "certificate-authority-data")]
        pub certificate_authority_data: Str,
        #[serde(rename = "proxy-url")]
        pub proxy_url: Str,
        #[serde(rename = "disable-compression")]
        pub disable_compression: bool,
        pub extensions: Vec<Extension>,
    }

    pub struct Extension {
        pub name: Str,
        pub extension: Value,
    }

    pub struct User {
        pub token: Str,
        pub token_file: Str,
        pub username: Str,
        pub password: Str,
        #[serde(rename = "client-certificate")]
        pub client_certificate: Str,
        #[serde(rename = "client-certificate-data")]
        pub client_certificate_data: Str,
        #[serde(rename = "client-key")]
        pub client_key: Str,
        #[serde(rename = "client-key-data")]
        pub client_key_data: Str,
        #[serde(rename = "as")]
        pub as_user: Str,
        #[serde(rename = "as-uid")]
        pub as_uid: Str,
        #[serde(rename = "as-groups")]
        pub as_groups: Vec<Str>,
        #[serde(rename = "as-user-extra")]
        pub as_user_extra: Map<Vec<Str>>,
        #[serde(rename = "auth-provider")]
        pub auth_provider: Option<AuthProvider>,
        pub exec: Option<Exec>,
    }

    pub struct AuthProvider {
        pub name: Str,
        pub config: Map<Str>,
    }

    pub struct Exec {
        pub api_version: Str,
        pub command: Str,
        pub args: Vec<Str>,
        pub env: Vec<Variable>,
        pub install_hint: Str,
        pub interactive_mode: Str,
        pub provide_cluster_info: bool,
    }

    pub struct Variable {
        pub name: Str,
        pub value: Str,
    }
}

pub type List = fn(&Kubeconfig) -> &[Named];

/// Of two entries with one name, that of the first file counts.
#[derive(Default)]
pub struct Kubeconfigs(Vec<(PathBuf, Kubeconfig)>);

pub fn context_names(settings: &Settings) -> Result<Vec<String>, LoginError> {
    Ok(Kubeconfigs::read(settings)?.names(|file| &file.contexts))
}

impl Kubeconfigs {
    /// The files of `KUBECONFIG` that do not exist are passed over.
    pub fn read(settings: &Settings) -> Result<Self, LoginError> {
        let listed = std::env::var_os("KUBECONFIG").filter(|list| !list.is_empty());
        let paths: Vec<PathBuf> = match (&settings.kubeconfig, listed) {
            (Some(path), _) => vec![path.clone()],
            (None, Some(list)) => std::env::split_paths(&list).collect(),
            (None, None) => {
                Vec::from_iter(std::env::home_dir().map(|home| home.join(".kube").join("config")))
            }
        };
        if !paths.iter().any(|path| path.exists()) {
            return Err(LoginError::NoKubeconfig(paths.iter().map(|path| path.display()).join(", ")));
        }
        let mut files = Vec::new();
        for path in paths.into_iter().filter(|path| path.exists()) {
            let unusable = |problem| LoginError::BadKubeconfig { path: path.display().to_string(), problem };
            files.extend(documents(&path).map_err(unusable)?.into_iter().map(|file| (path.clone(), file)));
        }
        Ok(Self(files))
    }

    /// The service account of the pod that podfit runs in.
    pub fn in_cluster() -> Option<Self> {
        let [host, port] =
            ["HOST", "PORT"].map(|part| std::env::var(format!("KUBERNETES_SERVICE_{part}")).ok());
        let (host, port) = (host?, port?);
        let host = if host.contains(':') { format!("[{host}]") } else { host };
        let file = |name: &str| Str::from(format!("{SERVICE_ACCOUNT}/{name}"));
        let namespace = std::fs::read_to_string(file("namespace")).ok()?.trim().into();
        let entry = vec![Named {
            name: IN_CLUSTER.into(),
            context: Context { cluster: IN_CLUSTER.into(), user: IN_CLUSTER.into(), namespace },
            cluster: Cluster {
                server: format!("https://{host}:{port}").into(),
                certificate_authority: file("ca.crt"),
                ..Cluster::default()
            },
            user: User { token_file: file("token"), ..User::default() },
        }];
        let (contexts, clusters) = (entry.clone(), entry.clone());
        let whole = Kubeconfig { current_context: IN_CLUSTER.into(), contexts, clusters, users: entry };
        Some(Self(vec![(SERVICE_ACCOUNT.into(), whole)]))
    }

    pub fn current_context(&self) -> Option<&str> {
        self.0.iter().map(|(_, file)| file.current_context.as_str()).find(|name| !name.is_empty())
    }

    /// Sorted.
    pub fn names(&self, list: List) -> Vec<String> {
        let names = self.0.iter().flat_map(|(_, file)| list(file)).map(|entry| entry.name.to_string());
        names.sorted().dedup().collect()
    }

    /// An entry, and the file that holds it.
    pub fn find(&self, list: List, name: &str) -> Option<(&Path, &Named)> {
        self.0.iter().find_map(|(path, file)| {
            list(file).iter().rfind(|entry| entry.name == name).map(|entry| (path.as_path(), entry))
        })
    }
}

fn documents(path: &Path) -> Result<Vec<Kubeconfig>, String> {
    let mut text = String::new();
    let read = |file| DecodeReaderBytesBuilder::new().strip_bom(true).build(file).read_to_string(&mut text);
    File::open(path).and_then(read).map_err(|error| error.to_string())?;
    let options = serde_saphyr::options! {
        duplicate_keys: serde_saphyr::DuplicateKeyPolicy::PassThrough,
        // The lines around a mistake may hold a token.
        with_snippet: false,
    };
    let mut documents: Vec<Kubeconfig> =
        serde_saphyr::from_multiple_with_options(&text, options).map_err(|error| error.to_string())?;
    let folder = std::path::absolute(path).map_err(|error| error.to_string())?.with_file_name("");
    for document in &mut documents {
        document.clusters.iter_mut().chain(&mut document.users).for_each(|entry| entry.anchor_in(&folder));
    }
    Ok(documents)
}

impl Named {
    /// A path is relative to the file that names it. A command without a folder is looked up in `PATH`.
    fn anchor_in(&mut self, folder: &Path) {
        let User { token_file, client_certificate, client_key, exec, .. } = &mut self.user;
        let command =
            exec.as_mut().map(|exec| &mut exec.command).filter(|it| it.contains(std::path::is_separator));
        let paths = [token_file, client_certificate, client_key, &mut self.cluster.certificate_authority];
        for path in paths.into_iter().chain(command).filter(|path| !path.is_empty()) {
            *path = folder.join(path.as_str()).to_string_lossy().into();
        }
    }
}
