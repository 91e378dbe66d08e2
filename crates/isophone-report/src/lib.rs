//! isophone-report
