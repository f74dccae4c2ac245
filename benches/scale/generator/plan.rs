//! Which workloads an untidy cluster has, and where their pods run.

pub const PODS_PER_NODE: usize = 30;
pub const DAEMON_SETS: usize = 3;
pub const SMALL_NAMESPACES: usize = 400;
/// Of the nodes, one in so many has GPUs.
pub const NODES_PER_GPU_NODE: usize = 50;
/// Most workloads are small.
const REPLICAS: [usize; 10] = [1, 1, 2, 2, 2, 3, 3, 5, 8, 23];
const WAITING_REPLICAS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Deployment,
    StatefulSet,
    DaemonSet,
    Job,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    None,
    AntiAffinity,
    Spread,
}

pub struct App {
    pub number: usize,
    pub name: String,
    pub namespace: String,
    pub kind: Kind,
    pub rule: Rule,
    pub millicores: usize,
    pub priority: usize,
    pub has_disks: bool,
    pub has_gpu: bool,
    pub has_budget: bool,
    pub has_autoscaler: bool,
    /// The node of each replica. `None` for one that fits nowhere.
    pub nodes: Vec<Option<usize>>,
}

impl App {
    fn new(number: usize, name: String, kind: Kind, nodes: Vec<Option<usize>>) -> Self {
        let mut dice = fastrand::Rng::with_seed(number as u64);
        let serves = matches!(kind, Kind::Deployment | Kind::StatefulSet);
        Self {
            // Two in five are in one large namespace.
            namespace: if number % 5 < 2 {
                "prod".into()
            } else {
                format!("team-{}", dice.usize(..SMALL_NAMESPACES))
            },
            rule: match number % 10 {
                1 if serves => Rule::AntiAffinity,
                2 if serves => Rule::Spread,
                _ => Rule::None,
            },
            millicores: 50 + dice.usize(..9) * 50,
            priority: if kind == Kind::DaemonSet { 4 } else { dice.usize(..4) },
            has_disks: kind == Kind::StatefulSet && dice.bool(),
            has_gpu: false,
            has_budget: serves && nodes.len() > 1 && dice.usize(..4) == 0,
            has_autoscaler: kind == Kind::Deployment && dice.usize(..10) == 0,
            number,
            name,
            kind,
            nodes,
        }
    }
}

/// In the order in which kubectl lists them. `app-0` to `app-2` are Deployments with no rule, with
/// anti-affinity and with spread, and so are `wait-0` to `wait-2`, whose pods fit nowhere.
pub fn apps(nodes: usize) -> Vec<App> {
    let (mut apps, mut dice) = (Vec::new(), fastrand::Rng::with_seed(1));
    let (mut seat, seats) = (0, nodes * (PODS_PER_NODE - DAEMON_SETS));
    while seat < seats {
        let number = apps.len();
        let (kind, replicas) = match (number, dice.usize(..20)) {
            (..3, _) => (Kind::Deployment, 25),
            (_, 0) => (Kind::Job, dice.usize(1..6)),
            (_, 1..5) => (Kind::StatefulSet, [1, 3, 3, 5][dice.usize(..4)]),
            _ => (Kind::Deployment, REPLICAS[dice.usize(..REPLICAS.len())]),
        };
        // Neighbours are in different zones, so every rule holds.
        let taken = (seat..seats.min(seat + replicas)).map(|seat| Some(seat % nodes));
        apps.push(App::new(number, format!("app-{number}"), kind, taken.collect()));
        seat += replicas;
    }
    let first = apps.len().next_multiple_of(10);
    for turn in 0..nodes / 5 / WAITING_REPLICAS {
        let app =
            App::new(first + turn, format!("wait-{turn}"), Kind::Deployment, vec![None; WAITING_REPLICAS]);
        apps.push(App { millicores: 12_000 + turn, priority: 0, ..app });
    }
    let first = first + nodes;
    for turn in 0..DAEMON_SETS {
        let app =
            App::new(first + turn, format!("agent-{turn}"), Kind::DaemonSet, (0..nodes).map(Some).collect());
        apps.push(App { namespace: "kube-system".into(), millicores: 50, ..app });
    }
    for (turn, node) in (1..nodes).step_by(NODES_PER_GPU_NODE).enumerate() {
        let app = App::new(first + DAEMON_SETS + turn, format!("train-{turn}"), Kind::Job, vec![Some(node)]);
        apps.push(App { has_gpu: true, ..app });
    }
    apps.sort_by(|a, b| (&a.namespace, &a.name).cmp(&(&b.namespace, &b.name)));
    apps
}
