//! The keys for policies and their plans.

use crate::tui::{Action, Binding, Scope, SystemAction};

macro_rules! actions {
    ($($action:ident $scope:ident $name:literal $short_forms:literal $keys:literal $hint:literal $help:literal;)*) => {
        $(pub const $action: Action = Action::System(&SystemAction {
            name: $name,
            short_forms: $short_forms,
            binding: Binding { scope: Scope::$scope, keys: $keys, hint: $hint, help: $help },
        });)*

        pub const ALL: &[Action] = &[$($action,)*];
    };
}

actions! {
    POLICIES Everywhere "policies" "policy taspolicy taspolicies" "5" "Policies"
        "Show telemetry policies, and labels left by deleted ones";
    ENFORCE Labels "enforce" "" "e" "enforce" "Plan the labels that the policy calls for";
    CLEANUP Labels "cleanup" "" "x" "clean up" "Plan the removal of the policy's labels";
    UNDO Labels "undo" "" "u" "undo" "Plan the way back from the last change of labels";
    SHOW_POLICY Labels "show-policy" "" "P" "policy" "Open the policy";
    LEAVE_OUT Labels "leave-out" "" "space" "leave out" "In a plan, leave the node out or take it back in";
    LEAVE_OUT_ALL Labels "leave-out-all" "" "a" "all" "In a plan, do that for every node listed";
    DRY_RUN Labels "dry-run" "" "d" "dry run" "In a plan, have the server check it without writing";
}
