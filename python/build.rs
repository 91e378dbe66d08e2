fn main() {
    // Lets a plain `cargo build --workspace` link on macOS, where maturin would pass these flags.
    pyo3_build_config::add_extension_module_link_args();
}
