//! `isophone._native`: translation between Python objects and the Rust jobs. The public interface, with its
//! documentation, is the Python package beside this folder.

// A test binary could not link, having no interpreter. The tests are in Python.
#![cfg(not(test))]

mod blocks;
mod call;
mod errors;
mod inputs;
mod jobs;
mod options;
mod overview;
mod packing;
mod structures;
mod threads;
mod value;

// glibc returns and refetches the pages of every block of audio, which costs a long file a fifth of its time.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::blocks::{
        Extractor, bhattacharyya, dtw_distances, dtw_path, eigenmap, fit_functions, hidden_states,
        neighbours, project, read_audio, tube_response, write_file,
    };
    #[pymodule_export]
    use crate::jobs::{describe, run_job, serve_task};
    #[pymodule_export]
    use crate::overview::Overview;
    #[pymodule_export]
    use crate::structures::{
        compare_structures, mean_structure, structure_of, structure_parts, structure_tree, system_contrasts,
    };
    #[pymodule_export]
    use crate::value::{figure_pdf, figure_png, figure_svg};

    #[pymodule_export]
    const VERSION: &str = isophone::VERSION;

    /// Runs the command line, and returns its exit status.
    #[pyfunction]
    fn main(py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| isophone_cli::main(arguments))
    }
}
