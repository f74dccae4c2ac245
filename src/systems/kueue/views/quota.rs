//! The quota of one flavor and resource as a bar.

use std::cmp::Ordering;

use ratatui::text::{Line, Span};

use crate::cluster::Str;
use crate::systems::kueue::pod_set::Amount;
use crate::systems::kueue::tree::{Tree, UnitId};
use crate::systems::kueue::words::figure;
use crate::tui::Tone;

const WIDTH: usize = 12;
const USED: (&str, Tone) = ("■", Tone::Accent);
const BORROWED: (&str, Tone) = ("▚", Tone::Warn);
const LENT: (&str, Tone) = ("□", Tone::Good);
const FREE: (&str, Tone) = ("·", Tone::Rule);

pub struct Gauge {
    pub flavor: Str,
    pub resource: Str,
    total: Amount,
    /// With what it borrows.
    used: Amount,
    lent: Amount,
}

impl Gauge {
    /// One for each flavor and resource of which it has or uses any.
    pub fn all(tree: &Tree, unit: UnitId) -> Vec<Self> {
        let ledger = tree.ledger();
        let each = tree.slots.iter().cloned().enumerate().filter_map(|(slot, (flavor, resource))| {
            let (quota, used) = (tree.quota(unit, slot), ledger.used(unit, slot));
            (quota.is_listed || quota.total > 0 || used > 0).then(|| Self {
                flavor,
                resource,
                total: quota.total,
                used,
                lent: ledger.lent(unit, slot),
            })
        });
        each.collect()
    }

    pub fn by_load(&self, other: &Self) -> Ordering {
        let load = |gauge: &Self| (gauge.used + gauge.lent) as f64 / gauge.total.max(1) as f64;
        load(self).total_cmp(&load(other))
    }

    /// A part that is not nothing gets at least one column.
    pub fn bar(&self) -> Line<'static> {
        let (own, whole) = (self.used.min(self.total), self.used.max(self.total));
        let parts = [
            (own, USED),
            (self.used - own, BORROWED),
            (self.lent, LENT),
            (self.total - own - self.lent, FREE),
        ];
        let mut parts: Vec<_> = parts.into_iter().filter(|(amount, _)| *amount > 0).collect();
        parts.extend(parts.is_empty().then_some((0, FREE)));
        let (mut sum, mut drawn, mut later) = (0, 0, parts.len());
        let spans = parts.into_iter().map(|(amount, (symbol, tone))| {
            (sum, later) = (sum + amount, later - 1);
            let exact =
                if later == 0 { WIDTH } else { (sum as f64 / whole as f64 * WIDTH as f64).round() as usize };
            let end = exact.max(drawn + 1).min(WIDTH - later);
            tone.paint(symbol.repeat(end - std::mem::replace(&mut drawn, end)))
        });
        spans.collect()
    }

    /// `6/8`, `10/8, 2 borrowed` or `0/8, 6 lent`
    pub fn figures(&self) -> String {
        let shown = |amount| figure(&self.resource, amount);
        let more = match (self.used - self.total, self.lent) {
            (borrowed @ 1.., _) => format!(", {} borrowed", shown(borrowed)),
            (_, lent @ 1..) => format!(", {} lent", shown(lent)),
            _ => String::new(),
        };
        format!("{}/{}{more}", shown(self.used), shown(self.total))
    }

    pub fn line(&self) -> Line<'static> {
        let mut line = self.bar();
        line.extend([
            Span::from(format!(" {} ", self.figures())),
            Tone::Muted.paint(format!("{} in {}", self.resource, self.flavor)),
        ]);
        line
    }
}

pub fn legend() -> impl Iterator<Item = Span<'static>> {
    let parts = [(USED, "used"), (BORROWED, "borrowed"), (LENT, "lent")];
    parts.into_iter().flat_map(|((symbol, tone), name)| {
        [tone.paint(format!("  {symbol}")), Tone::Muted.paint(format!(" {name}"))]
    })
}
