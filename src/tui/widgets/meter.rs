//! Amounts as bars.

use ratatui::text::{Line, Span};

use crate::tui::Tone;

/// `width` columns, filled to `part` of `whole`. It is empty only for nothing, and full only for all.
pub fn bar(part: f64, whole: f64, width: usize, tone: Tone) -> [Span<'static>; 2] {
    let filled = match part / whole {
        share if share >= 1.0 => width,
        share if share > 0.0 => ((share * width as f64).round() as usize).min(width.saturating_sub(1)).max(1),
        _ => 0,
    };
    [tone.paint("■".repeat(filled.min(width))), Tone::Rule.paint("·".repeat(width.saturating_sub(filled)))]
}

fn load_tone(share: f64) -> Tone {
    match share {
        0.9.. => Tone::Bad,
        0.75.. => Tone::Warn,
        _ => Tone::Good,
    }
}

/// A bar with its percentage.
pub fn load(used: i64, capacity: i64, width: usize) -> Line<'static> {
    if capacity <= 0 {
        return Tone::Muted.paint("none").into();
    }
    let share = used as f64 / capacity as f64;
    let percent = Span::from(format!(" {:>3}%", (i128::from(used) * 100 / i128::from(capacity)).min(999)));
    bar(share, 1.0, width, load_tone(share)).into_iter().chain([percent]).collect()
}
