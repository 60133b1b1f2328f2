//! The `shapekin` program.

fn main() -> std::process::ExitCode {
    shapekin::cli::main()
}
