//! How many of a pool's nodes may be disrupted now.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::api::{Budget, NodePool};

/// A window that is longer than this is open all the time, as good as.
const MOST_MINUTES: i64 = 366 * 24 * 60;
const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const DAYS: [&str; 7] = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];

/// The strictest of the budgets in force for a reason, with how many of the pool's `nodes` it allows.
/// As in Karpenter, one that cannot be read allows none.
pub fn strictest(
    pool: &NodePool,
    reason: &str,
    nodes: usize,
    now: Option<Timestamp>,
) -> Option<(Budget, usize)> {
    let usual = [Budget { nodes: "10%".into(), ..Budget::default() }];
    let budgets = pool.spec.disruption.budgets.as_deref().unwrap_or(&usual).iter();
    let in_force = budgets
        .filter(|budget| budget.reasons.is_empty() || budget.reasons.iter().any(|listed| listed == reason));
    let each = in_force.filter_map(|budget| {
        let allowed = match budget.nodes.strip_suffix('%') {
            Some(share) => share.parse::<usize>().map(|share| nodes.saturating_mul(share).div_ceil(100)),
            None => budget.nodes.parse(),
        };
        match is_active(budget, now) {
            Some(false) => None,
            is_active => Some((budget.clone(), is_active.and(allowed.ok()).unwrap_or(0))),
        }
    });
    each.min_by_key(|(_, allowed)| *allowed)
}

fn is_active(budget: &Budget, now: Option<Timestamp>) -> Option<bool> {
    let Some(now) = now.filter(|_| !budget.schedule.is_empty()) else { return Some(true) };
    let (schedule, window) =
        (Schedule::parse(&budget.schedule)?, budget.duration.parse::<SignedDuration>().ok()?);
    let starts = (0..MOST_MINUTES).map(|back| now.as_second() / 60 * 60 - back * 60);
    Some(
        starts
            .take_while(|start| now.as_second() - start < window.as_secs())
            .any(|start| schedule.hits(start)),
    )
}

/// Cron's five fields, each as a set of bits.
struct Schedule {
    fields: [u64; 5],
    /// Where both days are restricted, either will do.
    takes_either_day: bool,
}

impl Schedule {
    fn parse(text: &str) -> Option<Self> {
        let text = match text.trim() {
            "@yearly" | "@annually" => "0 0 1 1 *",
            "@monthly" => "0 0 1 * *",
            "@weekly" => "0 0 * * 0",
            "@daily" | "@midnight" => "0 0 * * *",
            "@hourly" => "0 * * * *",
            text => text,
        };
        let [minute, hour, day, month, weekday] = text.split_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };
        let fields = [
            field(minute, 0, 59, &[])?,
            field(hour, 0, 23, &[])?,
            field(day, 1, 31, &[])?,
            field(month, 1, 12, &MONTHS)?,
            field(weekday, 0, 6, &DAYS)?,
        ];
        Some(Self {
            fields,
            takes_either_day: [day, weekday].iter().all(|field| !["*", "?"].contains(field)),
        })
    }

    fn hits(&self, second: i64) -> bool {
        let Ok(time) = Timestamp::from_second(second).map(|time| TimeZone::UTC.to_datetime(time)) else {
            return false;
        };
        let values =
            [time.minute(), time.hour(), time.day(), time.month(), time.weekday().to_sunday_zero_offset()];
        let [minute, hour, day, month, weekday] =
            std::array::from_fn(|place| self.fields[place] >> values[place] & 1 == 1);
        minute && hour && month && if self.takes_either_day { day || weekday } else { day && weekday }
    }
}

fn field(text: &str, least: usize, most: usize, names: &[&str]) -> Option<u64> {
    let number = |word: &str| {
        let named = names.iter().position(|name| name.eq_ignore_ascii_case(word)).map(|place| place + least);
        named.or_else(|| word.parse().ok()).filter(|number| (least..=most).contains(number))
    };
    text.split(',').try_fold(0, |bits, part| {
        let (range, step) = part.split_once('/').map_or((part, None), |(range, step)| (range, Some(step)));
        let (from, to) = match range.split_once('-') {
            _ if ["*", "?"].contains(&range) => (least, most),
            Some((from, to)) => (number(from)?, number(to)?),
            None => (number(range)?, if step.is_some() { most } else { number(range)? }),
        };
        let step = step.map_or(Some(1), |step| step.parse().ok()).filter(|step| *step > 0)?;
        Some((from..=to).step_by(step).fold(bits, |bits, value| bits | 1 << value))
    })
}
