//! Completion in shells and under kubectl. The shell asks the program itself for each word.

use std::ffi::OsString;
use std::time::Duration;

use clap::FromArgMatches;
use clap_complete::env::Shells;
use clap_complete::{ArgValueCandidates, CompleteEnv, CompletionCandidate};
use color_eyre::Result;
use color_eyre::eyre::OptionExt;
use itertools::Itertools;

use super::{Outcome, Output, args, connection, output, program_name};
use crate::cluster::{Key, Kind};
use crate::runtime::{self, Options};
use crate::source::live::{Prompt, Server};
use crate::words::printable;

const VARIABLE: &str = "PODFIT_COMPLETE";
/// kubectl runs a program of this name to complete `kubectl podfit`.
const KUBECTL_COMPLETER: &str = "kubectl_complete-podfit";
const PATIENCE: Duration = Duration::from_secs(3);

fn command() -> clap::Command {
    let takes_pod =
        |arg: &clap::Arg| arg.is_positional() && arg.get_value_names().is_some_and(|names| names == ["POD"]);
    let with_pods =
        |arg: clap::Arg| if takes_pod(&arg) { arg.add(ArgValueCandidates::new(pods)) } else { arg };
    args::command()
        .mut_arg("contexts", |arg| arg.add(ArgValueCandidates::new(contexts)))
        .mut_subcommands(|command| command.mut_args(with_pods))
}

pub fn print_script(shell: &str) -> Result<Outcome> {
    let shells = Shells::builtins();
    let shell = shells.completer(shell).ok_or_eyre("no such shell")?;
    output::to_stdout(|out| shell.write_registration(VARIABLE, "podfit", "podfit", "podfit", out))?;
    Ok(Outcome::Well)
}

/// `None` unless the program was started to complete a word.
pub fn answer() -> Option<Result<Outcome>> {
    if program_name() == KUBECTL_COMPLETER {
        return Some(answer_kubectl());
    }
    let folder = std::env::current_dir().ok();
    match CompleteEnv::with_factory(command)
        .var(VARIABLE)
        .try_complete(std::env::args_os(), folder.as_deref())
    {
        Ok(was_asked) => was_asked.then_some(Ok(Outcome::Well)),
        Err(error) => Some(Err(error.into())),
    }
}

fn answer_kubectl() -> Result<Outcome> {
    let (words, folder) = (std::env::args_os().collect_vec(), std::env::current_dir().ok());
    let last = words.len().saturating_sub(1);
    let mut out = Output::default();
    for candidate in clap_complete::engine::complete(&mut command(), words, last, folder.as_deref())? {
        out.line(candidate.get_value().to_string_lossy());
    }
    // Cobra's directive: offer no file names beside these.
    out.line(":4");
    out.print()?;
    Ok(Outcome::Well)
}

/// The cluster that the words typed so far choose.
fn typed_options() -> Option<Options> {
    let skipped = if program_name() == KUBECTL_COMPLETER { 0 } else { 2 };
    let words: Vec<OsString> = std::env::args_os().skip(skipped).collect();
    // The last word is unfinished, and may be the value of the flag before it.
    let parsed =
        |end: usize| args::command().ignore_errors(true).try_get_matches_from(words.get(..end)?).ok();
    let flags =
        (1..words.len()).rev().find_map(|end| connection::Flags::from_arg_matches(&parsed(end)?).ok())?;
    Some(Options { show_progress: None, ..flags.options() })
}

fn candidates(names: impl IntoIterator<Item = String>) -> Vec<CompletionCandidate> {
    names.into_iter().map(|name| CompletionCandidate::new(printable(&name).into_owned())).collect()
}

fn contexts() -> Vec<CompletionCandidate> {
    candidates(typed_options().and_then(|options| runtime::contexts(&options).ok()).unwrap_or_default())
}

/// Plain names in the current namespace, and `NAMESPACE/NAME` for the others.
fn pods() -> Vec<CompletionCandidate> {
    let found = || {
        let (options, runtime) = (typed_options()?, tokio::runtime::Runtime::new().ok()?);
        let (namespace, keys) = runtime.block_on(pod_keys(&options))?;
        let plain = keys.iter().filter(|key| key.namespace == namespace).map(|key| key.name.to_string());
        Some(plain.chain(keys.iter().map(Key::to_string)).sorted().dedup().collect_vec())
    };
    candidates(found().unwrap_or_default())
}

/// With the current namespace.
async fn pod_keys(options: &Options) -> Option<(String, Vec<Key>)> {
    if options.snapshots.iter().any(|path| path.as_os_str() == "-") {
        return None;
    }
    if options.demo || !options.snapshots.is_empty() {
        let loaded = runtime::load(options).await.ok()?;
        return Some((
            loaded.origin.namespace.into(),
            loaded.cluster.objects(Kind::Pod).map(|pod| pod.key()).collect(),
        ));
    }
    tokio::time::timeout(PATIENCE, live_pod_keys(options)).await.ok()?
}

async fn live_pod_keys(options: &Options) -> Option<(String, Vec<Key>)> {
    let server = Server::connect(&options.connection, Prompt::Never, PATIENCE).await.ok()?;
    let namespace = options.namespace.as_ref().unwrap_or(server.namespace()).to_string();
    let keys = server.pod_names(&namespace).await;
    Some((namespace, keys))
}
