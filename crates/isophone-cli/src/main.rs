fn main() -> std::process::ExitCode {
    isophone_cli::main(std::env::args_os()).into()
}
