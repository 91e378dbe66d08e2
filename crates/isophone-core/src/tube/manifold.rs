//! The manifold of tube spectra.
