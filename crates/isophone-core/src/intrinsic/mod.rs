//! The intrinsic spectrogram of Jansen and Niyogi.
