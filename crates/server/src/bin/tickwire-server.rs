//! The `tickwire-server` command.

fn main() -> std::process::ExitCode {
    tickwire_server::command::run(std::env::args_os()).into()
}
