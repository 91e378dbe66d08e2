//! isophone-core
