fn main() -> std::process::ExitCode {
    goldbin::cli::main()
}
