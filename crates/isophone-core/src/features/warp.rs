//! Frequency warps and channels as maps on frames.
