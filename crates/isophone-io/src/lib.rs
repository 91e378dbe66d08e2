//! isophone-io
