//! What the command line says about reaching a cluster.

use std::path::PathBuf;
use std::time::Duration;

use crate::cluster::Str;

#[derive(Clone, Debug)]
pub struct Settings {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub as_user: Option<String>,
    pub as_uid: Option<String>,
    pub as_groups: Vec<String>,
    pub overrides: Overrides,
    /// The longest silence from the server.
    pub timeout: Duration,
    /// Where to look, besides the context's namespace, for a kind that is forbidden cluster-wide.
    pub namespaces: Vec<Str>,
}

/// Each takes the place of a part of the context.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub cluster: Option<String>,
    pub user: Option<String>,
    pub server: Option<String>,
    pub tls_server_name: Option<String>,
    pub certificate_authority: Option<String>,
    pub insecure_skip_tls_verify: bool,
    pub client_certificate: Option<String>,
    pub client_key: Option<String>,
    pub token: Option<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            kubeconfig: None,
            context: None,
            as_user: None,
            as_uid: None,
            as_groups: Vec::new(),
            overrides: Overrides::default(),
            timeout: Self::DEFAULT_TIMEOUT,
            namespaces: Vec::new(),
        }
    }
}

impl Settings {
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20);

    /// The overrides stay behind: a token for one cluster must never be sent to another.
    pub fn for_context(&self, context: &str) -> Self {
        Self { context: Some(context.to_owned()), overrides: Overrides::default(), ..self.clone() }
    }

    /// The flags that take kubectl to the same cluster, each as one unquoted word. `--token` is a
    /// secret, and is left out.
    pub fn kubectl_flags(&self) -> Vec<String> {
        let (given, kubeconfig) = (&self.overrides, self.kubeconfig.as_ref());
        let valued = [
            ("kubeconfig", &kubeconfig.map(|path| path.to_string_lossy().into_owned())),
            ("context", &self.context),
            ("cluster", &given.cluster),
            ("user", &given.user),
            ("server", &given.server.as_deref().map(without_userinfo)),
            ("tls-server-name", &given.tls_server_name),
            ("certificate-authority", &given.certificate_authority),
            ("client-certificate", &given.client_certificate),
            ("client-key", &given.client_key),
            ("as", &self.as_user),
            ("as-uid", &self.as_uid),
        ];
        let valued =
            valued.into_iter().filter_map(|(flag, value)| Some(format!("--{flag}={}", value.as_ref()?)));
        let groups = self.as_groups.iter().map(|group| format!("--as-group={group}"));
        let insecure = given.insecure_skip_tls_verify.then(|| "--insecure-skip-tls-verify".to_owned());
        valued.chain(groups).chain(insecure).collect()
    }
}

/// A URL without the `user:password@` before its host.
pub fn without_userinfo(url: &str) -> String {
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + 3));
    let authority = rest.split('/').next().unwrap_or_default();
    format!("{scheme}{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kubectl_gets_every_flag_but_the_secrets_and_another_context_gets_no_override() {
        let overrides = Overrides {
            server: Some("https://me:hunter2@api.example:6443/k8s/a@b".into()),
            token: Some("hunter2".into()),
            insecure_skip_tls_verify: true,
            ..Overrides::default()
        };
        let settings = Settings { overrides, as_user: Some("ada".into()), ..Settings::default() };
        assert_eq!(
            settings.kubectl_flags(),
            ["--server=https://api.example:6443/k8s/a@b", "--as=ada", "--insecure-skip-tls-verify"]
        );
        assert_eq!(settings.for_context("west").kubectl_flags(), ["--context=west", "--as=ada"]);
    }
}
