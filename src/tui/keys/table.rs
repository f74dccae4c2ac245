//! The one table of actions. Dispatch, `:` commands, the footer, the help and docs/keys.md read it.

use std::fmt;

use itertools::Itertools;

/// Where an action applies. Two actions may share a key unless both can apply at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
pub enum Scope {
    Everywhere,
    #[strum(to_string = "Moving about")]
    Moving,
    Pods,
    #[strum(to_string = "Violations and policies")]
    Labels,
    #[strum(to_string = "What-if sandbox")]
    Sandbox,
    #[strum(to_string = "Nodes and the map")]
    Map,
    Timeline,
}

impl Scope {
    pub(super) fn overlaps(self, other: Self) -> bool {
        let is_global = |scope| matches!(scope, Self::Everywhere | Self::Moving | Self::Timeline);
        self == other || is_global(self) || is_global(other) || [self, other] == [Self::Pods, Self::Map]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    pub scope: Scope,
    /// Separated by spaces. The first is the one that hints show.
    pub keys: &'static str,
    /// A word or two for the footer.
    pub hint: &'static str,
    pub help: &'static str,
}

/// An action that an outside system adds.
#[derive(Debug, PartialEq, Eq)]
pub struct SystemAction {
    pub name: &'static str,
    /// Other names for its `:` command, separated by spaces.
    pub short_forms: &'static str,
    pub binding: Binding,
}

impl Action {
    /// Those of the tabs first, by their number.
    pub fn all() -> Vec<Self> {
        let of_systems = crate::installed::tui().flat_map(|system| system.actions());
        let all = Self::STOCK.iter().chain(of_systems).copied();
        all.sorted_by_key(|action| action.place()).collect()
    }

    /// Of a tab's number on the keyboard, where 0 comes last.
    pub fn place(self) -> u8 {
        self.binding().keys.parse().map_or(u8::MAX, |digit: u8| (digit + 9) % 10)
    }

    /// Its key in the configuration file, and its `:` command.
    pub fn name(self) -> &'static str {
        if let Self::System(action) = self { action.name } else { self.into() }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().into_iter().find(|action| action.name() == name)
    }
}

impl fmt::Display for Action {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}

macro_rules! actions {
    ($($scope:ident { $($action:ident $keys:literal $hint:literal $help:literal;)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
        #[strum(serialize_all = "kebab-case")]
        pub enum Action {
            $($($action,)*)*
            System(&'static SystemAction),
        }

        impl Action {
            const STOCK: &[Self] = &[$($(Self::$action,)*)*];

            pub fn binding(self) -> Binding {
                match self {
                    $($(Self::$action => {
                        Binding { scope: Scope::$scope, keys: $keys, hint: $hint, help: $help }
                    })*)*
                    Self::System(action) => action.binding,
                }
            }
        }
    };
}

actions! {
    Everywhere {
        Pods "1" "Pods" "Show pods, those in trouble first";
        Nodes "2" "Nodes" "Show nodes";
        Violations "3" "Violations" "Show violating nodes, worst first";
        Classes "4" "Classes" "Show SchedulingClasses";
        WhatIf "6" "What-if" "Try changes in a sandbox, which never touches the cluster";
        Risks "0" "Risks" "Show what would leave a workload short next";
        Find "/" "find" "Find in the list or the text";
        Command ":" "command" "Run a command, such as :nodes, :ns shop or :ctx";
        Namespace "n" "namespace" "Show one namespace, or all";
        Context "C" "context" "Switch to another context";
        Yaml "y" "yaml" "Show the selected object as YAML";
        Copy "c" "copy" "Copy the fix, the text or the name";
        Map "M" "map" "Show the cluster as a map";
        Warnings "!" "warnings" "List what could not be read, and missing permissions";
        LogIn "I" "log in" "Log in again, when the credentials have expired";
        Theme "T" "theme" "Try another theme";
        Help "?" "help" "Show these keys";
        Redraw "ctrl-l" "redraw" "Draw the screen afresh";
        Suspend "ctrl-z" "suspend" "Go to the shell; fg comes back";
        Quit "q" "quit" "Quit; ctrl-c always does";
    }
    Moving {
        Open "enter" "open" "Open the selected row";
        Back "esc" "back" "Clear the search, or go back";
        Down "down j" "down" "Move down";
        Up "up k" "up" "Move up";
        Right "right l" "right" "Move right, or to the next section";
        Left "left h" "left" "Move left, or to the previous section";
        PageDown "pagedown ctrl-f ctrl-d" "page down" "Move down a page";
        PageUp "pageup ctrl-b ctrl-u" "page up" "Move up a page";
        First "home g" "first" "Go to the first row";
        Last "end G" "last" "Go to the last row";
        NextPane "tab backtab" "pane" "Go to the other pane";
        Sort "s" "sort" "Sort by the next column";
        Reverse "S" "reverse" "Reverse the order";
    }
    Pods {
        AllPods "a" "all pods" "Show all pods, or only those in trouble";
        Switch "space" "switch off" "Switch the step off or on, to see what would fit";
        SwitchAllOn "u" "all on" "Switch every step back on";
        Steps "t" "steps" "Walk through the constraints";
        Fixes "f" "fixes" "Show proven fixes, with commands and diffs";
        TryFix "e" "try" "Try the fix in the sandbox";
        CopyDiff "D" "copy diff" "Copy the fix as a YAML diff";
        Matrix "m" "matrix" "Show every node against every check";
        Scores "b" "scores" "Rank the nodes that fit, best first";
        Compare "x" "compare" "Pin a node, to compare the others with it";
        Victims "v" "victims" "Show what preemption would evict";
        Details "d" "details" "Read the cause, warnings and scheduler's words in full";
        Report "w" "report" "Show the incident report, to copy or save";
    }
    Labels {
        ShowNode "o" "node" "Open the node";

    }
    Sandbox {
        Drain "d" "drain" "Drain a node, or all nodes with a label";
        Lose "o" "outage" "Lose a node, zone or pool to an outage";
        RemoveNodes "x" "remove" "Delete a node, zone or pool";
        Roll "e" "upgrade" "Replace a pool's nodes one by one, as an upgrade does";
        AddNodes "a" "add nodes" "Add nodes like an existing one";
        Label "b" "label" "Set or remove a node label";
        Taint "t" "taint" "Add or remove a taint";
        Scale "r" "scale" "Change a workload's number of replicas";
        Apply "f" "apply" "Apply a file, such as an edited class";
        TakeBack "u" "undo" "Take back the sandbox's last change";
        StartOver "U" "start over" "Take back all its changes";
    }
    Map {
        ColorBy "o" "colour by" "Colour by fit, load, violation or risk";
        GroupBy "z" "group by" "Group by zone, pool or any node label";
    }
    Timeline {
        Play "p" "play" "Play or pause";
        StepBack "," "step back" "Go to the previous change";
        StepOn "." "step on" "Go to the next change";
        Rewind "[" "rewind" "Jump back";
        Forward "]" "forward" "Jump forward";
        Slower "-" "slower" "Play slower";
        Faster "+ =" "faster" "Play faster";
        Seek "@" "go to time" "Go to a time, such as 03:04 or -5m";
        Present "L" "latest" "Go back to live, or to the recording's end";
        Record "R" "record" "Save the cluster and its recent past as a recording";
    }
}
