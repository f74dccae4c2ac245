//! A time within a recording, as a user types it.

use std::str::FromStr;

use jiff::civil::Time;
use jiff::{SignedDuration, Timestamp};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Exact(Timestamp),
    /// The last time that a UTC clock showed this.
    Clock(Time),
    AfterStart(SignedDuration),
    BeforeEnd(SignedDuration),
}

#[derive(Debug, thiserror::Error)]
#[error(
    "give a time such as 2026-01-02T03:04:05Z or 03:04 (UTC), +5m after the start, or -5m before the end"
)]
pub struct NotAMoment;

impl FromStr for Moment {
    type Err = NotAMoment;

    fn from_str(text: &str) -> Result<Self, NotAMoment> {
        let duration = |text: &str| text.parse::<SignedDuration>().ok();
        let moment = match text.split_at_checked(1) {
            Some(("+", rest)) => duration(rest).map(Self::AfterStart),
            Some(("-", rest)) => duration(rest).map(Self::BeforeEnd),
            _ => text.parse().map(Self::Exact).or_else(|_| text.parse().map(Self::Clock)).ok(),
        };
        moment.ok_or(NotAMoment)
    }
}

impl std::fmt::Display for Moment {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Exact(time) => time.fmt(out),
            Self::Clock(time) => time.fmt(out),
            Self::AfterStart(duration) => write!(out, "+{}s", duration.as_secs()),
            Self::BeforeEnd(duration) => write!(out, "-{}s", duration.as_secs()),
        }
    }
}

impl Moment {
    /// `None` for a time before the start. One after the end is the end, when all was last known.
    pub fn within(self, start: Timestamp, end: Timestamp) -> Option<Timestamp> {
        // Times are shown in whole seconds, so the start as it is shown must count as inside.
        let earliest = Timestamp::from_second(start.as_second()).ok()?;
        let time = match self {
            Self::Exact(time) => time,
            Self::AfterStart(duration) => start.checked_add(duration).ok()?,
            Self::BeforeEnd(duration) => end.checked_sub(duration).ok()?,
            Self::Clock(clock) => {
                let on_last_day = format!("{}T{clock}Z", end.strftime("%F")).parse::<Timestamp>().ok()?;
                let day_before = on_last_day.checked_sub(SignedDuration::from_hours(24)).ok()?;
                if on_last_day > end && day_before >= earliest { day_before } else { on_last_day }
            }
        };
        (time >= earliest).then(|| time.min(end).max(start))
    }
}
