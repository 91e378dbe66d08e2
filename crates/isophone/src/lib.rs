//! isophone
