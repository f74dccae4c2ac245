//! A real etcd and kube-apiserver on loopback, with kube-scheduler if a test wants it.
//!
//! No kubelet or controller runs: objects have the status that a test gives them. See [`Living`] for the rest.

mod client;
mod living;
mod objects;
mod process;
mod proxy;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::Runtime;

use client::Client;
pub use living::{CRASH, Living, MISSING_IMAGE};
use process::{Process, free_port, program};
pub use proxy::{Answer, Proxy};

const ADMINS: [&str; 2] = ["admin", "oidc"];
/// These have no rights until they are granted some.
const USERS: [&str; 3] = ["viewer", "enforcer", "tenant"];
const CRDS: &str = include_str!("crds.yaml");
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Plane {
    scheduler: Option<Process>,
    api_server: Option<Process>,
    etcd: Option<Process>,
    etcd_port: u16,
    port: u16,
    /// The feature gates and the APIs that are switched on besides the defaults.
    gates: String,
    apis: String,
    client: Option<Client>,
    runtime: Runtime,
    folder: TempDir,
}

/// Asks until there is an answer.
pub fn wait_for<T>(what: &str, mut answer: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(answer) = answer() {
            return answer;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// That of the programs that every plane runs: 34 for 1.34.3.
pub fn minor_version() -> u32 {
    let run = Run::from(Command::new(program("kube-scheduler")).arg("--version").output().unwrap());
    run.stdout.split('.').nth(1).unwrap().parse().unwrap()
}

pub fn token(user: &str) -> String {
    match user {
        // Shaped as an ID token, whose payload is {"exp":4102444800}.
        "oidc" => "e30.eyJleHAiOjQxMDI0NDQ4MDB9.c2lnbmF0dXJl".to_owned(),
        _ => format!("token-of-{user}"),
    }
}

fn start_etcd(folder: &Path, port: u16) -> Process {
    let flags = format!(
        "--data-dir=etcd --unsafe-no-fsync --listen-client-urls={0} --advertise-client-urls={0} \
         --listen-peer-urls={1} --initial-advertise-peer-urls={1} --initial-cluster=default={1}",
        format_args!("http://127.0.0.1:{port}"),
        format_args!("http://127.0.0.1:{}", free_port()),
    );
    Process::start(folder, "etcd", &flags)
}

impl Plane {
    /// With the CRDs of every kind that podfit reads.
    pub fn start() -> Self {
        let plane = Self::without_crds();
        plane.install_crds();
        plane
    }

    pub fn without_crds() -> Self {
        Self::with_features("", "")
    }

    /// Without CRDs. Each list is written as its flag takes it.
    pub fn with_features(gates: &str, apis: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let etcd_port = free_port();
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let mut plane = Self {
            scheduler: None,
            api_server: None,
            etcd: Some(start_etcd(folder.path(), etcd_port)),
            etcd_port,
            port: free_port(),
            gates: gates.into(),
            apis: apis.into(),
            client: None,
            runtime: runtime.unwrap(),
            folder,
        };
        let users = USERS.map(|user| format!("{},{user},{user}\n", token(user))).concat();
        let admins = ADMINS.map(|user| format!("{},{user},{user},system:masters\n", token(user))).concat();
        plane.write("tokens.csv", &(admins + &users));
        plane.write("clients.crt", include_str!("certificates/authority.crt"));
        plane.start_api_server();
        plane
    }

    pub fn install_crds(&self) {
        self.apply(CRDS);
        self.wait_for_crds();
    }

    /// A CRD is established before discovery names it, and before its watch cache has filled.
    pub fn wait_for_crds(&self) {
        let crds = self.get("/apis/apiextensions.k8s.io/v1/customresourcedefinitions");
        let specs = Vec::from_iter(crds["items"].as_array().unwrap().iter().map(|crd| &crd["spec"]));
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        wait_for("the CRDs to be served", || {
            let discovered =
                self.command("kubectl", &self.kubeconfig()).args(["api-resources", "-o=name"]).output();
            let discovered = Run::from(discovered.unwrap()).stdout;
            let waiting = specs.iter().filter(|spec| {
                let (group, plural) = (text(&spec["group"]), text(&spec["names"]["plural"]));
                let version = text(&spec["versions"][0]["name"]);
                // Only the cache answers this list, and asking for it starts the cache.
                let cached = format!("/apis/{group}/{version}/{plural}?resourceVersion=0&labelSelector=a");
                self.call("GET", &cached, &Value::Null).is_err()
                    || !discovered.lines().any(|name| name == format!("{plural}.{group}"))
            });
            (waiting.count() == 0).then_some(())
        });
    }

    /// Kills the API server. etcd keeps the objects.
    pub fn stop_api_server(&mut self) {
        self.api_server = None;
    }

    pub fn restart(&mut self) {
        self.stop_api_server();
        self.start_api_server();
    }

    pub fn start_api_server(&mut self) {
        // The admission plugins that wait for a kubelet or a controller are off.
        let flags = format!(
            "--etcd-servers=http://127.0.0.1:{} --secure-port={} --bind-address=127.0.0.1 \
             --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --cert-dir=certs \
             --token-auth-file=tokens.csv --authorization-mode=RBAC --service-account-issuer=test \
             --service-account-key-file=certs/apiserver.key \
             --service-account-signing-key-file=certs/apiserver.key --service-cluster-ip-range=10.0.0.0/16 \
             --disable-admission-plugins=ServiceAccount,TaintNodesByCondition --allow-privileged \
             --enable-priority-and-fairness=false --client-ca-file=clients.crt \
             --feature-gates={} --runtime-config={}",
            self.etcd_port, self.port, self.gates, self.apis
        );
        let mut api_server = Process::start(self.folder.path(), "kube-apiserver", &flags);
        wait_for("the API server", || {
            api_server.assert_running();
            self.client = self.connect();
            self.client.as_ref()?;
            self.call("GET", "/readyz", &Value::Null).ok()?;
            self.call("GET", "/api/v1/namespaces/default", &Value::Null).ok()
        });
        self.api_server = Some(api_server);
    }

    fn connect(&self) -> Option<Client> {
        // The key is written after the certificate.
        let is_ready = self.path("certs/apiserver.key").exists();
        is_ready.then(|| Client::new(self.url(), &self.path("certs/apiserver.crt")))
    }

    /// As after a restore from an early backup: the cluster is empty, and its revision has gone back.
    pub fn replace_etcd(&mut self) {
        (self.api_server, self.etcd) = (None, None);
        fs::remove_dir_all(self.path("etcd")).unwrap();
        self.etcd = Some(start_etcd(self.folder.path(), self.etcd_port));
        self.start_api_server();
    }

    /// Runs kube-scheduler, in the place of any earlier one. `settings` is YAML that joins its
    /// KubeSchedulerConfiguration, such as `profiles: [...]`. Gives the path of the whole file.
    pub fn start_scheduler(&mut self, settings: &str) -> PathBuf {
        self.start_scheduler_with(settings, "")
    }

    fn start_scheduler_with(&mut self, settings: &str, flags: &str) -> PathBuf {
        let settings: Option<Value> = serde_saphyr::from_str(&textwrap::dedent(settings)).unwrap();
        let mut config = json!({
            "apiVersion": "kubescheduler.config.k8s.io/v1",
            "kind": "KubeSchedulerConfiguration",
            "percentageOfNodesToScore": 100,
            "leaderElection": { "leaderElect": false },
            "clientConnection": { "kubeconfig": self.kubeconfig(), "qps": 1000, "burst": 1000 },
        });
        json_patch::merge(&mut config, &settings.unwrap_or(json!({})));
        let path = self.write("scheduler.json", &config.to_string());
        self.scheduler = None;
        let flags = format!(
            "--config=scheduler.json --secure-port=0 --vmodule=schedule_one=10 --feature-gates={} {flags}",
            self.gates
        );
        self.scheduler = Some(Process::start(self.folder.path(), "kube-scheduler", &flags));
        path
    }

    /// It holds a "Plugin scored node for pod" line for each score.
    pub fn scheduler_log(&self) -> String {
        fs::read_to_string(self.path("kube-scheduler.log")).unwrap()
    }

    pub fn url(&self) -> String {
        format!("https://127.0.0.1:{}", self.port)
    }

    /// A path in a folder that goes with the plane.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        fs::write(self.path(name), text).unwrap();
        self.path(name)
    }

    /// A kubeconfig with one context, cluster and user, all named `plane`.
    pub fn kubeconfig_of(&self, user: &str) -> Value {
        let cluster =
            json!({ "server": self.url(), "certificate-authority": self.path("certs/apiserver.crt") });
        json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "plane",
            "clusters": [{ "name": "plane", "cluster": cluster }],
            "users": [{ "name": "plane", "user": { "token": token(user) } }],
            "contexts": [{ "name": "plane", "context": { "cluster": "plane", "user": "plane" } }],
        })
    }

    /// The path of the administrator's kubeconfig.
    pub fn kubeconfig(&self) -> PathBuf {
        self.kubeconfig_file("admin")
    }

    pub fn kubeconfig_file(&self, user: &str) -> PathBuf {
        let name = format!("{user}.kubeconfig");
        match self.path(&name) {
            path if path.exists() => path,
            _ => self.write(&name, &self.kubeconfig_of(user).to_string()),
        }
    }

    /// The variables that keep a program to this plane: its kubeconfig, kubectl, and a home of its own.
    pub fn environment(&self, kubeconfig: &Path) -> Vec<(&'static str, PathBuf)> {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let programs = program("kubectl").parent().map(Path::to_owned);
        let search = std::env::join_paths(programs.into_iter().chain(std::env::split_paths(&inherited)));
        vec![
            ("KUBECONFIG", kubeconfig.to_owned()),
            ("PATH", search.unwrap().into()),
            ("HOME", self.path("home")),
            ("XDG_CONFIG_HOME", self.path("home/config")),
            ("XDG_STATE_HOME", self.path("home/state")),
            ("XDG_DATA_HOME", self.path("home/data")),
        ]
    }

    /// Any program, in [`Self::environment`] alone.
    pub fn command(&self, program: &str, kubeconfig: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.environment(kubeconfig)).stdin(Stdio::null());
        command
    }

    /// What kubectl prints, which must succeed.
    pub fn kubectl(&self, args: &[&str]) -> String {
        let run = Run::from(self.command("kubectl", &self.kubeconfig()).args(args).output().unwrap());
        assert_eq!(run.code, 0, "kubectl {args:?}: {}", run.stderr);
        run.stdout
    }

    pub fn podfit(&self, args: &[&str]) -> Run {
        self.podfit_with(&self.kubeconfig(), args)
    }

    pub fn podfit_with(&self, kubeconfig: &Path, args: &[&str]) -> Run {
        let mut command = self.command(env!("CARGO_BIN_EXE_podfit"), kubeconfig);
        if !args.iter().any(|arg| arg.starts_with("--request-timeout")) {
            command.arg("--request-timeout=2m");
        }
        command.args(args).output().unwrap().into()
    }
}

/// A program that has ended.
#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Run {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}
