//! Pronouncing dictionaries.
