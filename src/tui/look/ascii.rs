//! Stand-ins for terminals that show only ASCII.

/// Each of the symbols that podfit draws, grouped by its stand-in.
const STAND_INS: &[(&str, char)] = &[
    ("─–—−╌", '-'),
    ("━═▆▓", '='),
    ("│┃▏‖", '|'),
    ("┬┯┴├┤└╭╮╰╯✓▄▅▚", '+'),
    ("▶▸→›↵", '>'),
    ("◀←‹", '<'),
    ("▲↑", '^'),
    ("▼↓", 'v'),
    ("█▉▊▋▌▇■", '#'),
    ("▍▎▒▃╎", ':'),
    ("·░▂", '.'),
    ("▁", '_'),
    ("●•◆▞", '*'),
    ("○◌□", 'o'),
    ("✗×", 'x'),
    ("…", '~'),
    ("“”", '"'),
    ("≤", '<'),
    ("≥", '>'),
];

pub(super) fn stand_in(symbol: &str) -> char {
    STAND_INS.iter().find(|(symbols, _)| symbols.contains(symbol)).map_or('?', |(_, ascii)| *ascii)
}
