//! Compiled shaders that were saved once keep opening, and damaged ones are refused.

use upright_core::Capability::{Compute, MultisampledTextures, SampleShading, StorageInDraws};
use upright_core::shader::*;
use upright_core::{ErrorKind, Format, Scalar, TextureKind, stored};

const VERSION_1: &[u8] = include_bytes!("version-1.shader");
const VERSION_2: &[u8] = include_bytes!("version-2.shader");

/// What the first fixture holds: every field and every tag of version 1, and what follows from them.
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
        count: 1,
        loads_levels: false,
        at_own_pixel: false,
    };
    let entry = |stage| EntryPoint {
        needs: match stage {
            Stage::Compute => vec![Compute, SampleShading],
            _ => vec![StorageInDraws, MultisampledTextures, SampleShading],
        },
        needs_first_vertex: stage == Stage::Fragment,
        inputs: vec![Varying {
            location: 1,
            scalar: Scalar::Uint,
            components: 2,
            flat: true,
            linear: false,
        }],
        outputs: vec![Varying {
            location: 5,
            scalar: Scalar::Float,
            components: 4,
            flat: false,
            linear: false,
        }],
        bindings: kinds.into_iter().zip(0..).map(binding).collect(),
        sampled_pairs: vec![(slot(2), slot(6))],
        uniforms: Some(block.clone()),
        workgroup_size: [8, 4, 2],
        workgroup_bytes: 256,
        spirv: Some(Spirv {
            words: vec![0x0723_0203, u32::MAX, 0],
            spilled: Some(Spilled { words: vec![128, 7], set_word: 1 }),
            per_sample: true,
            can_turn: false,
            on_tile: None,
        }),
        glsl: Some(Glsl {
            version: 310,
            source: "void main() {}".into(),
            uniform_blocks: vec![("block".into(), slot(0))],
            textures: vec![GlslTexture {
                name: "t".into(),
                texture: slot(2),
                sampler: Some(slot(6)),
                texture_element: 0,
                sampler_element: 0,
                count: None,
            }],
            storage_blocks: vec![slot(1)],
            storage_textures: vec![slot(5)],
            on_tile: None,
        }),
        ..EntryPoint::new("main".into(), stage)
    };
    let entry_points = [Stage::Vertex, Stage::Fragment, Stage::Compute].map(entry).into();
    Module { name: "sample.wgsl".into(), entry_points, overrides: Vec::new() }
}

/// What the second fixture holds: that, with every section and every tag that came with them.
fn second_sample() -> Module {
    use {DrawValue::*, Term::*};
    let mut module = sample();
    let declared =
        |ty, id, default| upright_core::shader::Override { name: "o".into(), id, ty, default };
    module.overrides = vec![
        declared(OverrideType::Bool, None, OverrideDefault::None),
        declared(OverrideType::Sint, Some(7), OverrideDefault::Value { bits: u32::MAX }),
        declared(OverrideType::Uint, None, OverrideDefault::Derived),
        declared(OverrideType::Float, None, OverrideDefault::None),
    ];
    let entry = &mut module.entry_points[0];
    entry.inputs[0].linear = true;
    (entry.bindings[2].count, entry.bindings[2].loads_levels) = (3, true);
    let kind = TextureKind::CubeArray;
    entry.bindings[4].kind =
        BindingKind::Texture { kind, scalar: Scalar::Float, depth: false, multisampled: false };
    let texture = &mut entry.glsl.as_mut().unwrap().textures[0];
    (texture.texture_element, texture.sampler_element, texture.count) = (2, 1, Some("n".into()));
    entry.draw_values =
        vec![VertexIndex, InstanceIndex, BaseVertex, FirstInstance, DrawIndex, ViewIndex];
    (entry.clip_distances, entry.overrides) = (4, vec![1, 3]);
    entry.varying_names = Some(vec![(5, "uv".into())]);
    (entry.covers_every_sample, entry.bindings[3].at_own_pixel) = (true, true);
    let (spirv, glsl) = (entry.spirv.as_mut().unwrap(), entry.glsl.as_mut().unwrap());
    (spirv.on_tile, spirv.can_turn) = (Some(spirv.clone().into()), true);
    glsl.on_tile = Some(glsl.clone().into());
    let operators = [Add, Subtract, Multiply, Divide, Remainder, ShiftLeft, ShiftRight, Min, Max];
    let formula = [&[Number { value: 300 }, Override { index: 1 }], &operators[..]].concat();
    let measured = [
        Measured::Workgroup { axis: 2 },
        Measured::WorkgroupArray { stride: 12 },
        Measured::Binding { slot: Slot { group: 3, binding: 2 } },
        Measured::Array { room: 9 },
    ];
    entry.sizes = measured.map(|of| Size { of, formula: formula.clone(), value: 5 }).into();
    module
}

#[test]
fn version_1_opens() {
    assert_eq!(Module::decode(VERSION_1).unwrap(), sample());
}

#[test]
fn version_2_opens() {
    assert_eq!(Module::decode(VERSION_2).unwrap(), second_sample());
}

#[test]
fn encoding_round_trips() {
    assert_eq!(Module::decode(&second_sample().encode()).unwrap(), second_sample());
}

#[test]
fn unknown_sections_are_skipped() {
    let payload = stored::unseal(*b"UPSH", 2, VERSION_2).unwrap();
    // The payload ends with the 0 that closes the module's sections.
    let with = |section: &[u8]| {
        let payload = [&payload[..payload.len() - 1], section, &[0]].concat();
        Module::decode(&stored::seal(*b"UPSH", 2, &payload))
    };
    assert_eq!(with(&[99, 3, 0, 255, 1]).unwrap(), second_sample());
    assert_eq!(with(&[99, 4, 0, 255, 1]).unwrap_err().kind(), ErrorKind::Shader);
    let later = Module::decode(&stored::seal(*b"UPSH", 3, payload)).unwrap_err();
    assert!(later.to_string().contains("format version 3"), "{later}");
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
    let mut module = second_sample();
    module.overrides.pop();
    assert!(Module::decode(&module.encode()).is_err());
    let mut module = second_sample();
    let glsl = module.entry_points[0].glsl.as_mut().unwrap();
    glsl.on_tile = Some(glsl.clone().into());
    assert!(Module::decode(&module.encode()).is_err());
    let payload = stored::unseal(*b"UPSH", 2, VERSION_2).unwrap();
    for at in 0..payload.len() {
        assert!(Module::decode(&stored::seal(*b"UPSH", 2, &payload[..at])).is_err());
    }
}
