//! Compiled shaders that were saved once keep opening, and damaged ones are refused.

use upright_core::shader::*;
use upright_core::{ErrorKind, Format, Scalar, TextureKind, stored};

const VERSION_1: &[u8] = include_bytes!("version-1.shader");

/// What the fixture holds: every field and every tag.
fn sample() -> Module {
    let slot = |binding| Slot { group: 3, binding };
    let block =
        Block { size: 144, members: vec![Member { name: "größe".into(), offset: 16, size: 4 }] };
    let texture =
        |kind, scalar| BindingKind::Texture { kind, scalar, depth: true, multisampled: false };
    let kinds = [
        BindingKind::Uniform { size: 144 },
        BindingKind::Storage { size: 20, writable: true },
        texture(TextureKind::D2, Scalar::Float),
        texture(TextureKind::Array, Scalar::Uint),
        texture(TextureKind::Cube, Scalar::Sint),
        BindingKind::StorageTexture {
            kind: TextureKind::D3,
            format: Format::Rgba16F,
            writable: false,
        },
        BindingKind::Sampler { comparison: true },
    ];
    let binding = |(kind, at)| Binding {
        name: format!("b{at}"),
        slot: slot(at),
        kind,
        block: (at == 0).then(|| block.clone()),
    };
    let entry = |stage| EntryPoint {
        name: "main".into(),
        stage,
        inputs: vec![Varying { location: 1, scalar: Scalar::Uint, components: 2, flat: true }],
        outputs: vec![Varying { location: 5, scalar: Scalar::Float, components: 4, flat: false }],
        bindings: kinds.into_iter().zip(0..).map(binding).collect(),
        sampled_pairs: vec![(slot(2), slot(6))],
        uniforms: Some(block.clone()),
        workgroup_size: [8, 4, 2],
        workgroup_bytes: 256,
        spirv: Some(Spirv {
            words: vec![0x0723_0203, u32::MAX, 0],
            spilled: Some(Spilled { words: vec![128, 7], set_word: 1 }),
            per_sample: true,
        }),
        glsl: Some(Glsl {
            version: 310,
            source: "void main() {}".into(),
            uniform_blocks: vec![("block".into(), slot(0))],
            textures: vec![GlslTexture {
                name: "t".into(),
                texture: slot(2),
                sampler: Some(slot(6)),
            }],
            storage_blocks: vec![slot(1)],
            storage_textures: vec![slot(5)],
        }),
    };
    let entry_points = [Stage::Vertex, Stage::Fragment, Stage::Compute].map(entry).into();
    Module { name: "sample.wgsl".into(), entry_points }
}

#[test]
fn version_1_opens() {
    assert_eq!(Module::decode(VERSION_1).unwrap(), sample());
}

#[test]
fn encoding_round_trips() {
    assert_eq!(Module::decode(&sample().encode()).unwrap(), sample());
}

#[test]
fn truncated_and_damaged_bytes_are_refused() {
    for at in 0..VERSION_1.len() {
        let mut damaged = VERSION_1.to_vec();
        damaged[at] ^= 1;
        for bytes in [&VERSION_1[..at], &damaged] {
            assert_eq!(Module::decode(bytes).unwrap_err().kind(), ErrorKind::Shader);
        }
    }
}

#[test]
fn malformed_payloads_with_good_checksums_are_refused() {
    let decode = |payload: &[u8]| Module::decode(&stored::seal(*b"UPSH", 1, payload));
    let payload = stored::unseal(*b"UPSH", 1, VERSION_1).unwrap();
    // The last byte is a binding that nothing follows, so any number is well formed there.
    for at in 0..payload.len() - 1 {
        assert!(decode(&payload[..at]).is_err());
        assert!(decode(&[&payload[..at], &[0xff, 0xff, 0xff, 0xff, 0x0f]].concat()).is_err());
    }
    let mut module = sample();
    module.entry_points[0].bindings[0].slot.group = 4;
    assert!(Module::decode(&module.encode()).is_err());
}
