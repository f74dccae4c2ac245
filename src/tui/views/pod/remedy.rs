//! A fix or a piece of advice, as a row and in full.

use itertools::chain;
use ratatui::text::{Line, Span};

use crate::simulate::Deed;
use crate::tui::Tone;
use crate::tui::widgets::{Row, heading};
use crate::words::list;
use crate::words::remedy::{AdviceText, FixText};

pub enum Remedy {
    /// With what tries it in the sandbox, unless it is for another cluster.
    Fix(FixText, Option<Deed>),
    /// Advice that goes before the fixes.
    First(AdviceText),
    Advice(AdviceText),
    LastResort(FixText),
}

impl Remedy {
    pub fn fix(&self) -> Option<&FixText> {
        match self {
            Self::Fix(fix, _) | Self::LastResort(fix) => Some(fix),
            Self::First(_) | Self::Advice(_) => None,
        }
    }

    pub fn text(&self) -> &str {
        match self {
            Self::Fix(fix, _) | Self::LastResort(fix) => &fix.summary,
            Self::First(advice) | Self::Advice(advice) => &advice.text,
        }
    }

    pub fn command(&self) -> Option<&str> {
        match self {
            Self::Fix(fix, _) | Self::LastResort(fix) => Some(&fix.command),
            Self::First(advice) | Self::Advice(advice) => advice.command.as_deref(),
        }
    }

    pub fn label(&self) -> Span<'static> {
        match self {
            Self::First(_) => Tone::Good.paint("First"),
            Self::Fix(fix, _) if fix.drastic => Tone::Warn.paint("Drastic"),
            Self::Fix(..) => Tone::Good.paint("Fix"),
            Self::Advice(_) => Tone::Accent.paint("Advice"),
            Self::LastResort(_) => Tone::Warn.paint("Last resort"),
        }
    }

    pub fn in_full(&self) -> Vec<Line<'_>> {
        let command =
            self.command().map(|text| Line::from(vec![Tone::Muted.paint("$ "), Tone::Accent.paint(text)]));
        let Some(fix) = self.fix() else { return chain([self.text().into()], command).collect() };
        let (risks, notes) = fix.notes.split_at(fix.risks);
        let tone = |line: &str| match line.chars().next() {
            Some('+') => Tone::Good,
            Some('-') => Tone::Bad,
            _ => Tone::Muted,
        };
        let opens = match &fix.opens[..] {
            [] => format!("{}. Tried on a copy of the cluster: {}.", fix.summary, fix.outcome),
            opens => format!("{}. Tried on a copy of the cluster, it opens {}.", fix.summary, list(opens, 4)),
        };
        let diff = fix.diff.lines().map(|line| Line::from(tone(line).paint(line)));
        chain!(
            [opens.into()],
            risks.iter().map(|risk| Line::from(vec![Tone::Warn.paint("! "), risk.as_str().into()])),
            command,
            notes.iter().map(|note| Tone::Muted.paint(note).into()),
            [Line::default(), heading("For a manifest in git")].into_iter().filter(|_| !fix.diff.is_empty()),
            diff,
        )
        .collect()
    }
}

impl Row for Remedy {
    fn is(&self, other: &Self) -> bool {
        self.text() == other.text()
    }
}
