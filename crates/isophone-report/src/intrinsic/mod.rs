//! Figures for intrinsic bases, recognition and the tube manifold.
