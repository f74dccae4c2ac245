//! Kubernetes releases, and the one table of how their schedulers and API servers differ.

use std::fmt;
use std::str::FromStr;

/// A version 1.x. What follows its three numbers is a vendor's, and says nothing of its order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release {
    minor: u16,
    /// `u16::MAX` for the minor's latest.
    patch: u16,
    /// The minor whose feature gates it runs with, which is lower on a server that emulates one.
    gates: u16,
}

/// Where a behaviour begins or ends.
#[derive(Clone, Copy)]
enum Span {
    /// From this minor on.
    From(u16),
    /// The same, but behind a feature gate, so that emulation turns it off.
    Gated(u16),
    /// Up to and with this minor.
    To(u16),
    /// In all earlier minors, and in the listed ones up to and with their patch.
    ToPatches(&'static [(u16, u16)]),
}

macro_rules! behaviours {
    ($($(#[doc = $doc:literal])* $name:ident: $span:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Behaviour {
            $($(#[doc = $doc])* $name,)*
        }

        impl Behaviour {
            fn span(self) -> Span {
                use Span::*;
                match self {
                    $(Self::$name => $span,)*
                }
            }
        }
    };
}

behaviours! {
    // Filters.
    SidecarPorts: From(34);
    AttachmentsCount: From(32);
    /// Without a count in its CSINode, a node's allocatable gives a driver's limit.
    LimitsInAllocatable: To(31);
    /// In-tree cloud disks that are not migrated have limits of their own.
    InTreeLimits: To(30);
    /// A bound volume's hostname label narrows the search to the nodes that are named so.
    VolumesNarrow: ToPatches(&[(29, 10), (30, 6), (31, 2)]);
    DeclaredFeatures: Gated(36);
    /// A resizing pod holds the largest of its totals, not the total of each container's largest.
    ResizeByTotals: From(37);
    DriverMustBeInstalled: Gated(37);
    GatedNomineesHoldRoom: From(37);

    // Admission.
    AffinityLabelKeys: Gated(31);
    PodLevelResources: Gated(34);
    ResourceClaims: Gated(34);
    VolumeAttributesClasses: Gated(34);
    PodLevelDefaultsLast: From(37);

    // The message, and preemption.
    NamesTheTaint: ToPatches(&[(34, 1)]);
    OldClaimInUseText: To(33);
    OldVolumeAffinityText: To(32);
    TalliesUnnamedNodes: From(32);
    MissingNamedNodeFails: ToPatches(&[(29, 6)]);
    /// Preemption skips a node that is too small even when empty.
    TooSmallIsUnresolvable: From(34);
    /// A pod that waits for its volumes, its devices or a permit has a nominated node too.
    NominatesBeforeBinding: Gated(35);

    // Scores.
    InitImagesScore: From(30);
    /// NodeAffinity gives 0 to a pod that prefers no nodes, and is not skipped. Seen in 1.29.4.
    ScoresWithoutPreferences: To(29);
    /// A bound pod's sidecars add to its containers in the score for room.
    SidecarsScore: From(32);
    BalancesPodsWithoutRequests: To(32);
    DeviceAlternativesScore: From(35);
    /// The score for balance is the change that the pod makes to it.
    BalanceByChange: From(36);
    ImageVolumesScore: From(36);
    ImageVolumesRaiseCeiling: From(37);
    StorageScore: Gated(37);

    // Devices.
    /// The scheduler sees all of a pool from any node, takes pools in order, and skips one that is
    /// incomplete or invalid.
    WholePools: From(35);
    DeviceAlternatives: Gated(34);
    DeviceTaintRules: Gated(37);
    CountRepeatsShares: To(35);
    /// A device that a taint or a constraint rules out uses up its counters for the rest of the search. Seen in 1.34.3.
    RefusedDeviceKeepsCounters: To(34);
    /// A pod with a claim needs devices for an extended resource even where a device plugin offers it. Seen in 1.34.3.
    ClaimsMakeExtendedFromDevices: To(34);
    /// While claims hold more of one counter than there is, no partition of that slice is allocated. Seen in 1.34.3.
    OverdrawnCounterBlocksSlice: To(34);
    /// Before, `distinctAttribute` refused only the same device twice.
    DistinctByValue: From(35);
    /// Before, it remembered only the last device of each request.
    DistinctAmongAll: From(37);
    /// Every class stands for a resource that is named after it.
    ClassesAreResources: Gated(36);
    /// A node that advertises 0 of a class's resource meets it from its devices too.
    ZeroIsFromDevices: From(35);
}

impl Release {
    pub const OLDEST: Self = Self::new(29, u16::MAX);
    pub const NEWEST: Self = Self::new(37, u16::MAX);
    /// For a cluster that shows no sign of its own.
    pub const USUAL: Self = Self::new(34, 3);

    pub(super) const fn new(minor: u16, patch: u16) -> Self {
        Self { minor, patch, gates: minor }
    }

    /// Reads `v1.33.5-eks-3025e55`, `1.37`, or `v1.34.1 (emulating 1.33)`.
    pub fn find(text: &str) -> Option<Self> {
        let numbers = text.strip_prefix('v').unwrap_or(text).strip_prefix("1.")?;
        let mut numbers = numbers.split(|c: char| !c.is_ascii_digit() && c != '.').next()?.split('.');
        let release = Self::new(
            numbers.next()?.parse().ok()?,
            numbers.next().map_or(Some(u16::MAX), |patch| patch.parse().ok())?,
        );
        let emulated = text
            .split_once(EMULATING)
            .and_then(|(_, version)| Self::find(version.get(..version.len().min(8))?));
        Some(Self {
            gates: emulated.map_or(release.minor, |emulated| emulated.minor.min(release.minor)),
            ..release
        })
    }

    /// A server's version as [`Self::find`] reads it.
    pub fn of_server(git_version: &str, emulation_minor: &str) -> String {
        match Self::find(git_version).zip(emulation_minor.parse::<u16>().ok()) {
            Some((release, minor)) if minor < release.minor => format!("{git_version}{EMULATING}1.{minor})"),
            _ => git_version.into(),
        }
    }

    pub fn has(self, behaviour: Behaviour) -> bool {
        match behaviour.span() {
            Span::From(first) => self.minor >= first,
            Span::Gated(first) => self.gates >= first,
            Span::To(last) => self.minor <= last,
            Span::ToPatches(lasts) => lasts
                .iter()
                .find(|(minor, _)| *minor >= self.minor)
                .is_some_and(|last| (self.minor, self.patch) <= *last),
        }
    }

    /// Whether the table covers it.
    pub fn is_known(self) -> bool {
        (Self::OLDEST.minor..=Self::NEWEST.minor).contains(&self.minor)
    }

    pub(super) fn with_gates_of(self, server: Self) -> Self {
        Self {
            gates: if server.gates < server.minor { server.gates.min(self.minor) } else { self.gates },
            ..self
        }
    }
}

const EMULATING: &str = " (emulating ";

impl FromStr for Release {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let known = Self::find(text).filter(|release| release.minor >= Self::OLDEST.minor);
        known.ok_or_else(|| format!("write a version from {} on, such as 1.33 or 1.34.1", Self::OLDEST))
    }
}

impl fmt::Display for Release {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "1.{}", self.minor)?;
        if self.patch != u16::MAX {
            write!(out, ".{}", self.patch)?;
        }
        if self.gates < self.minor { write!(out, "{EMULATING}1.{})", self.gates) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_vendors_suffix_is_no_part_of_the_version() {
        for (text, read) in [
            ("v1.33.5-eks-3025e55", "1.33.5"),
            ("v1.33.5-gke.2019000", "1.33.5"),
            ("v1.31.4+k3s1", "1.31.4"),
            ("1.37", "1.37"),
        ] {
            assert_eq!(Release::find(text).unwrap().to_string(), read);
        }
        assert_eq!(["", "v2.1.0", "1.x", "latest"].map(Release::find), [None; 4]);
    }

    #[test]
    fn a_behaviour_ends_at_its_patch_in_each_minor() {
        let narrows = |text| Release::find(text).unwrap().has(Behaviour::VolumesNarrow);
        assert_eq!(
            ["1.28.99", "1.29.10", "1.29.11", "1.30.3", "1.31", "1.32.0"].map(narrows),
            [true, true, false, true, false, false]
        );
    }

    #[test]
    fn emulation_turns_off_gates_and_keeps_the_wording() {
        let release = Release::find(&Release::of_server("v1.34.3", "33")).unwrap();
        assert!(!release.has(Behaviour::PodLevelResources) && !release.has(Behaviour::OldClaimInUseText));
        assert_eq!(Release::of_server("v1.34.3", "34"), "v1.34.3");
    }
}
