//! The `isophone` program.

// Jobs make many short-lived buffers, for which the system allocator returns and refetches pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    isophone_cli::main(std::env::args_os()).into()
}
