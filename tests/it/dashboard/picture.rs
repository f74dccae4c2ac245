//! The README's picture, from the real demo:
//! `PODFIT_PICTURE=assets/demo.svg cargo test --test it picture`.

use std::fmt::Write;

use color_eyre::Result;
use itertools::Itertools;

use super::pty::{PODFIT, Pty};

const CELL: (u16, u16) = (9, 19);
const MARGIN: u16 = 14;

#[test]
fn the_demo_opens_and_makes_a_picture() {
    let mut pty = Pty::start(&[PODFIT, "demo"], &[("COLORTERM", "truecolor")]);
    pty.sees("Node general-c1 is down").resize(150, 36).sees("┬").press("j\r").sees("shop/checkout");
    pty.press("jj").sees("→ 6/6 ready").sees("nothing else fails").sees("p play");
    // The pod's history comes in last.
    std::thread::sleep(std::time::Duration::from_secs(3));
    let picture = pty.look(svg).unwrap();
    assert!(picture.contains("checkout") && picture.contains("fill=\"#16181d\""), "{picture}");
    if let Some(path) = std::env::var_os("PODFIT_PICTURE") {
        std::fs::write(path, picture).unwrap();
    }
}

fn hex(color: vt100::Color) -> String {
    match color {
        vt100::Color::Rgb(red, green, blue) => format!("#{red:02x}{green:02x}{blue:02x}"),
        _ => "none".into(),
    }
}

/// Each character gets its own position, so that the picture holds in any font.
fn svg(screen: &vt100::Screen) -> Result<String> {
    let (rows, columns) = screen.size();
    let (width, height) = (columns.get() * CELL.0 + 2 * MARGIN, rows.get() * CELL.1 + 2 * MARGIN);
    let background = screen.cell(0, 0).map(vt100::Cell::bgcolor).unwrap_or_default();
    let mut out = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" font-size=\"15\" \
         font-family=\"'DejaVu Sans Mono', Menlo, Consolas, monospace\">\n<title>podfit demo</title>\n\
         <rect width=\"{width}\" height=\"{height}\" rx=\"10\" fill=\"{}\"/>\n",
        hex(background)
    );
    for row in 0..rows.get() {
        let top = MARGIN + row * CELL.1;
        let cells = || {
            (0..columns.get())
                .filter_map(|column| Some((MARGIN + column * CELL.0, screen.cell(row, column)?)))
        };
        for (color, run) in &cells().chunk_by(|(_, cell)| cell.bgcolor()) {
            let run = run.collect_vec();
            if color != background {
                let (x, wide) = (run[0].0, run.len() as u16 * CELL.0);
                writeln!(
                    out,
                    "<rect x=\"{x}\" y=\"{top}\" width=\"{wide}\" height=\"{}\" fill=\"{}\"/>",
                    CELL.1,
                    hex(color)
                )?;
            }
        }
        let inked = cells().filter(|(_, cell)| !cell.contents().trim().is_empty());
        for ((color, is_bold), run) in &inked.chunk_by(|(_, cell)| (cell.fgcolor(), cell.bold())) {
            let (places, text): (Vec<_>, String) = run.map(|(x, cell)| (x, cell.contents())).unzip();
            let (places, text) = (places.iter().join(" "), text.replace('&', "&amp;").replace('<', "&lt;"));
            let weight = if is_bold { " font-weight=\"bold\"" } else { "" };
            writeln!(
                out,
                "<text x=\"{places}\" y=\"{}\" fill=\"{}\"{weight}>{text}</text>",
                top + 14,
                hex(color)
            )?;
        }
    }
    Ok(out + "</svg>\n")
}
