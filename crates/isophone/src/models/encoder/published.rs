//! The encoders that can be named, pinned to one commit of their repositories.

use isophone_core::encoder::Architecture;

pub(super) struct Published {
    /// Of the repository, after `openai/`.
    pub name: &'static str,
    pub commit: &'static str,
    /// The size and SHA-256 of `model.safetensors`.
    pub bytes: u64,
    pub digest: &'static str,
    pub architecture: Architecture,
    /// Of the weights up to each layer, which are checked whenever they are loaded.
    pub checksums: &'static [u32],
}

pub(super) const PUBLISHED: [Published; 3] = [
    Published {
        name: "whisper-tiny",
        commit: "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
        bytes: 151_061_672,
        digest: "7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395",
        architecture: whisper(384, 4),
        checksums: &[0xc2c7_664a, 0xe3ce_c7fa, 0xaa0f_edab, 0xeada_ddc4],
    },
    Published {
        name: "whisper-base",
        commit: "e37978b90ca9030d5170a5c07aadb050351a65bb",
        bytes: 290_403_936,
        digest: "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
        architecture: whisper(512, 6),
        checksums: &[0xa7bc_77e2, 0x2c41_ec51, 0xa439_9594, 0x6f80_502f, 0xebad_e9b1, 0xc397_86da],
    },
    Published {
        name: "whisper-small",
        commit: "973afd24965f72e36ca33b3055d56a652f456b4d",
        bytes: 966_995_080,
        digest: "1d7734884874f1a1513ed9aa760a4f8e97aaa02fd6d93a3a85d27b2ae9ca596b",
        architecture: whisper(768, 12),
        checksums: &[
            0x7f9e_0939,
            0x3a1c_fc9f,
            0x5c11_ceef,
            0x014d_cf9c,
            0x943a_1cf5,
            0x40fd_3873,
            0x5095_446a,
            0xdf5f_6e6c,
            0x20a4_daa0,
            0x4ecb_2567,
            0x4442_1dd6,
            0x1dc3_2616,
        ],
    },
];

const fn whisper(width: usize, layers: usize) -> Architecture {
    Architecture { bands: 80, width, heads: width / 64, hidden: 4 * width, layers, positions: 1500 }
}

impl Published {
    pub fn repository(&self) -> String {
        format!("openai/{}", self.name)
    }
}
