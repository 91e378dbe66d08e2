//! isophone-cli
