//! Draws the README's picture from the real demo: `cargo run --example picture > assets/demo.svg`.
//! `COLUMNS ROWS KEYS` as arguments draw any other screen.

use std::fmt::Write as _;
use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::process::ExitCode;
use std::sync::mpsc;
use std::time::Duration;

use color_eyre::Result;
use color_eyre::eyre::{ensure, eyre};
use itertools::Itertools;
use portable_pty::{CommandBuilder, PtySize, native_pty_system};

const CELL: (u16, u16) = (9, 19);
const MARGIN: u16 = 14;
/// A screen that has stood still this long is finished.
const SETTLED: Duration = Duration::from_secs(3);

fn main() -> Result<ExitCode> {
    let args = std::env::args().skip(1).collect_vec();
    let (columns, rows, keys) = match args.iter().map(String::as_str).collect_vec()[..] {
        // This program is podfit too, so that no other has to be built or found.
        ["demo"] => return Ok(podfit::run()),
        [columns, rows, keys] => (columns.parse()?, rows.parse()?, keys),
        _ => (NonZeroU16::try_from(140)?, NonZeroU16::try_from(32)?, ""),
    };
    print!("{}", svg(run_demo(columns, rows, keys)?.screen())?);
    Ok(ExitCode::SUCCESS)
}

fn run_demo(columns: NonZeroU16, rows: NonZeroU16, keys: &str) -> Result<vt100::Parser> {
    let size = PtySize { cols: columns.get(), rows: rows.get(), ..PtySize::default() };
    let pair = native_pty_system().openpty(size).map_err(|error| eyre!(error))?;
    let no_settings = tempfile::NamedTempFile::new()?;
    let mut command = CommandBuilder::new(std::env::current_exe()?);
    command.arg("demo");
    command.env_clear();
    command.env("COLORTERM", "truecolor");
    command.env("PODFIT_CONFIG", no_settings.path());
    let mut child = pair.slave.spawn_command(command).map_err(|error| eyre!(error))?;
    let mut reader = pair.master.try_clone_reader().map_err(|error| eyre!(error))?;
    let mut keyboard = pair.master.take_writer().map_err(|error| eyre!(error))?;

    let (sender, output) = mpsc::channel();
    std::thread::spawn(move || {
        let mut bytes = [0; 1 << 16];
        while reader
            .read(&mut bytes)
            .is_ok_and(|length| length > 0 && sender.send(bytes[..length].to_vec()).is_ok())
        {}
    });
    let mut parser = vt100::Parser::new(rows, columns, 0);
    parser.process(&output.recv_timeout(SETTLED * 20)?);
    for keys in ["", keys] {
        keyboard.write_all(keys.as_bytes())?;
        while let Ok(bytes) = output.recv_timeout(SETTLED) {
            parser.process(&bytes);
        }
    }
    child.kill()?;
    ensure!(parser.screen().alternate_screen(), "the demo did not open:\n{}", parser.screen().contents());
    Ok(parser)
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
