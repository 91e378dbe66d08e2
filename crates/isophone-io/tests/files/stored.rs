//! Arrays and model files.

use isophone_io::arrays::{npy_bytes, read_npy};
use isophone_io::model::ModelFile;
use ndarray::array;
use serde_json::json;

use crate::{assert_refused, damage, put, seeded};

#[test]
fn arrays_read_as_numpy_saves_them() {
    let frames = array![[1.0f32, 2.0, 3.5], [-4.0, 0.25, 6.0]];
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(read_npy(put(&folder, "a.npy", npy_bytes(frames.t()))).unwrap(), frames.t());

    let header = format!("{:115}\n", "{'descr': '>f8', 'fortran_order': True, 'shape': (3, 2), }");
    let values: Vec<u8> = frames.iter().flat_map(|&value| f64::from(value).to_be_bytes()).collect();
    for preamble in [&b"\x93NUMPY\x01\0\x74\0"[..], b"\x93NUMPY\x02\0\x74\0\0\0"] {
        let file = [preamble, header.as_bytes(), &values].concat();
        assert_eq!(read_npy(put(&folder, "a.npy", file)).unwrap(), frames.t());
    }

    let mut halves = npy_bytes(frames.view())[..128].to_vec();
    halves[23] = b'2';
    halves.extend(frames.iter().flat_map(|&value| half::f16::from_f32(value).to_le_bytes()));
    assert_eq!(read_npy(put(&folder, "a.npy", &halves)).unwrap(), frames);
    assert_refused(read_npy(put(&folder, "cut.npy", &halves[..130])), &["cut.npy", "2 × 3"]);
    assert_refused(read_npy(put(&folder, "a.npy", npy_bytes(array![[f32::NAN]].view()))), &["NaN"]);
}

fn model(version: u32, weight: f32) -> Vec<u8> {
    let mut model = ModelFile::new("basis", version, json!({"phones": ["ɛ", "a"], "scale": 0.1}));
    model.insert("weights", array![[weight, 2.0], [3.0, 0.1]].reversed_axes().into_dyn());
    model.insert_f16("bias", array![0.5, -8.0].into_dyn());
    model.to_bytes()
}

#[test]
fn a_model_reads_back_and_is_the_same_bytes_each_time() {
    let read = ModelFile::from_bytes(&model(1, 1.0), "m", "basis", 2).unwrap();
    assert_eq!(read.tensor("weights").unwrap(), array![[1.0, 3.0], [2.0, 0.1]].into_dyn());
    assert_eq!(read.tensor("bias").unwrap(), array![0.5, -8.0].into_dyn());
    assert_eq!(read.settings::<serde_json::Value>().unwrap()["phones"][0], "ɛ");
    assert_eq!(read.to_bytes(), model(1, 1.0));
}

#[test]
fn a_wrong_model_is_refused_by_name() {
    assert_refused(ModelFile::from_bytes(&model(3, 1.0), "my.basis", "basis", 2), &["my.basis", "newer"]);
    assert_refused(
        ModelFile::from_bytes(&model(1, 1.0), "my.basis", "acoustic", 2),
        &["my.basis", "acoustic"],
    );
    assert_refused(ModelFile::from_bytes(&model(1, f32::NAN), "my.basis", "basis", 2), &["my.basis", "NaN"]);
    let (whole, mut random) = (model(1, 1.0), seeded(4));
    for damaged in (0..3000).map(|_| damage(&whole, &mut random)) {
        if let Ok(read) = ModelFile::from_bytes(&damaged, "m", "basis", 1) {
            assert_eq!(read.to_bytes(), whole);
        }
    }
}
