//! The structure of one utterance.
