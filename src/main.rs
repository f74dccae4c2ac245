use std::process::ExitCode;

fn main() -> ExitCode {
    podfit::run()
}
