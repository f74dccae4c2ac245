//! Chooses the cluster and the user as kubectl does: the context's, with the flags on top.

use std::path::PathBuf;

use http::Uri;

use super::kubeconfig::{Cluster, Context, Kubeconfigs, List, Named, User};
use super::login_error::LoginError;
use super::settings::{Settings, without_userinfo};
use crate::cluster::{DEFAULT_NAMESPACE, Str};

/// One cluster, and who to be there.
#[derive(Clone)]
pub struct Access {
    /// What to call it: the context, unless a flag leads to another cluster.
    pub name: String,
    pub context: Option<String>,
    /// The contexts whose settings in podfit's config apply.
    pub contexts: Vec<String>,
    pub namespace: Str,
    /// With a scheme, and without a slash at its end.
    pub url: String,
    pub(super) address: Uri,
    pub(super) cluster: Cluster,
    pub(super) user: User,
    pub(super) file_of_user: Option<PathBuf>,
}

impl Access {
    pub fn resolve(settings: &Settings) -> Result<Self, LoginError> {
        let given = &settings.overrides;
        let files = match Kubeconfigs::read(settings) {
            Err(error @ LoginError::NoKubeconfig(_)) if settings.kubeconfig.is_none() => match given.server {
                Some(_) => Kubeconfigs::default(),
                None => Kubeconfigs::in_cluster().ok_or(error)?,
            },
            files => files?,
        };
        let context_name = settings.context.as_deref().or(files.current_context());
        let elsewhere = given.server.as_ref().or(given.cluster.as_ref());
        let context = match context_name {
            Some(name) => required(&files, "context", |file| &file.contexts, name)?.context.clone(),
            None if elsewhere.is_some() => Context::default(),
            None => return Err(LoginError::NoContext(files.names(|file| &file.contexts))),
        };
        let cluster_name = given.cluster.as_deref().unwrap_or(&context.cluster);
        let mut cluster = match required(&files, "cluster", |file| &file.clusters, cluster_name) {
            Err(_) if given.cluster.is_none() && given.server.is_some() => Cluster::default(),
            entry => entry?.cluster.clone(),
        };
        if let Some(name) = &given.user {
            required(&files, "user", |file| &file.users, name)?;
        }
        let entry = files.find(|file| &file.users, given.user.as_deref().unwrap_or(&context.user));
        let mut user = entry.map(|(_, entry)| entry.user.clone()).unwrap_or_default();
        override_cluster(&mut cluster, settings);
        override_user(&mut user, settings)?;

        let url = url_of(&cluster, &mut user);
        let address =
            address_of(&url).ok_or_else(|| LoginError::BadAddress(without_userinfo(&cluster.server)))?;
        let mut contexts = Vec::from_iter(context_name.map(str::to_owned));
        if elsewhere.is_some() {
            contexts.extend(contexts_at(&files, &address));
        }
        Ok(Self {
            name: elsewhere
                .map_or_else(|| context_name.unwrap_or_default().into(), |name| without_userinfo(name)),
            context: context_name.map(str::to_owned),
            contexts,
            namespace: Some(context.namespace)
                .filter(|name| !name.is_empty())
                .unwrap_or(DEFAULT_NAMESPACE.into()),
            url,
            address,
            cluster,
            user,
            file_of_user: entry.map(|(path, _)| path.to_owned()),
        })
    }

    /// Whether logging in means running a program that may have questions.
    pub fn has_plugin(&self) -> bool {
        let User { token, token_file, username, client_certificate, client_certificate_data, .. } =
            &self.user;
        let others = [token, token_file, username, client_certificate, client_certificate_data];
        self.user.exec.is_some() && others.iter().all(|credential| credential.is_empty())
    }
}

fn required<'a>(
    files: &'a Kubeconfigs,
    what: &'static str,
    list: List,
    name: &str,
) -> Result<&'a Named, LoginError> {
    files.find(list, name).map(|(_, entry)| entry).ok_or_else(|| {
        let mut known = files.names(list);
        known.sort_by_cached_key(|known| strsim::levenshtein(known, name));
        LoginError::Unknown { what, name: name.to_owned(), known }
    })
}

/// Sets a field from a flag, and clears the one that would otherwise win over it.
fn replace(field: &mut Str, rival: &mut Str, flag: Option<&String>) {
    if let Some(value) = flag {
        (*field, *rival) = (value.into(), Str::default());
    }
}

fn override_cluster(cluster: &mut Cluster, Settings { overrides: given, .. }: &Settings) {
    replace(&mut cluster.server, &mut cluster.tls_server_name, given.server.as_ref());
    replace(&mut cluster.tls_server_name, &mut Str::default(), given.tls_server_name.as_ref());
    let authority = given.certificate_authority.as_ref();
    replace(&mut cluster.certificate_authority, &mut cluster.certificate_authority_data, authority);
    cluster.insecure_skip_tls_verify =
        given.insecure_skip_tls_verify || (cluster.insecure_skip_tls_verify && authority.is_none());
}

fn override_user(user: &mut User, settings: &Settings) -> Result<(), LoginError> {
    let given = &settings.overrides;
    replace(&mut user.token, &mut user.token_file, given.token.as_ref());
    replace(
        &mut user.client_certificate,
        &mut user.client_certificate_data,
        given.client_certificate.as_ref(),
    );
    replace(&mut user.client_key, &mut user.client_key_data, given.client_key.as_ref());
    replace(&mut user.as_user, &mut Str::default(), settings.as_user.as_ref());
    replace(&mut user.as_uid, &mut Str::default(), settings.as_uid.as_ref());
    if !settings.as_groups.is_empty() {
        user.as_groups = settings.as_groups.iter().map(Str::from).collect();
    }
    match (user.as_user.is_empty(), settings.as_groups.is_empty(), &settings.as_uid) {
        (true, false, _) => Err(LoginError::NeedsUser("--as-group")),
        (true, _, Some(_)) => Err(LoginError::NeedsUser("--as-uid")),
        _ => Ok(()),
    }
}

/// A server without a scheme speaks TLS if anything is set for that. Otherwise it gets plain HTTP
/// and, as from kubectl, no credentials.
fn url_of(cluster: &Cluster, user: &mut User) -> String {
    let server = without_userinfo(cluster.server.trim().trim_end_matches('/'));
    let certificates = [
        &cluster.certificate_authority,
        &cluster.certificate_authority_data,
        &user.client_certificate,
        &user.client_certificate_data,
    ];
    if server.contains("://") {
        server
    } else if cluster.insecure_skip_tls_verify || certificates.iter().any(|field| !field.is_empty()) {
        format!("https://{server}")
    } else {
        let User { as_user, as_uid, as_groups, as_user_extra, .. } = std::mem::take(user);
        *user = User { as_user, as_uid, as_groups, as_user_extra, ..User::default() };
        format!("http://{server}")
    }
}

fn address_of(url: &str) -> Option<Uri> {
    let address: Uri = url.parse().ok()?;
    let has_host = address.host().is_some_and(|host| !host.is_empty());
    (has_host && matches!(address.scheme_str(), Some("http" | "https"))).then_some(address)
}

/// So that `--cluster` and `--server` cannot lead around a context that is read-only.
fn contexts_at(files: &Kubeconfigs, address: &Uri) -> Vec<String> {
    let leads_there = |name: &str| {
        let (_, entry) = files.find(|file| &file.contexts, name)?;
        let (_, entry) = files.find(|file| &file.clusters, &entry.context.cluster)?;
        let other = address_of(&url_of(&entry.cluster, &mut User::default()))?;
        Some(other == *address)
    };
    files.names(|file| &file.contexts).into_iter().filter(|name| leads_there(name) == Some(true)).collect()
}
