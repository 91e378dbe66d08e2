//! Rust state as bytes that a Python object can keep and pickle.

use pyo3::prelude::*;

use crate::errors::bad_data;

pub fn pack(state: &impl serde::Serialize) -> PyResult<Vec<u8>> {
    rmp_serde::to_vec_named(state).map_err(bad_data)
}

pub fn unpack<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> PyResult<T> {
    rmp_serde::from_slice(bytes)
        .map_err(|cause| bad_data(format!("this object was made by another version of isophone: {cause}")))
}
