//! Global variables, buffers and storage textures.

use super::samplers::{shape, suffix};
use super::types;
use crate::ir::{self, Global};
use crate::reflect::slot;
use naga::proc::TypeResolution;
use naga::{
    AddressSpace, ImageClass, MemoryDecorations, Module, StorageAccess, StorageFormat, TypeInner,
};
use upright_core::shader::{Glsl, Slot, Stage, Word};

pub fn name(module: &Module, handle: Global, stage: Stage) -> String {
    let global = &module.global_variables[handle];
    let name = types::name('g', handle.index(), global.name.as_deref());
    match (ir::word_of(global), global.space) {
        (Some(word), _) => word.name(),
        (_, AddressSpace::Immediate) => Glsl::uniforms_name(stage).into(),
        (_, AddressSpace::Private | AddressSpace::WorkGroup) => name,
        _ => format!("{name}_{}", suffix(stage)),
    }
}

/// Declares a variable, with its initial value if it has one, and tells `glsl` what to bind.
pub fn declare(
    module: &Module,
    handle: Global,
    value: Option<String>,
    stage: Stage,
    glsl: &mut Glsl,
) -> String {
    let (global, name) = (&module.global_variables[handle], name(module, handle, stage));
    let (slot, ty) = (slot(global), &module.types[global.ty].inner);
    let variable = types::declare(module, &TypeResolution::Handle(global.ty), &name);
    let block = format!("B{}_{}", handle.index(), suffix(stage));
    match (global.space, ty) {
        _ if ir::is_stand_in(global) => match ir::word_of(global) {
            Some(fault @ (Word::PointCoordAtCorner | Word::DepthAtFirstSample)) => {
                format!("#ifndef {name}\n{}#endif\n", fault.definition(0))
            }
            _ => String::new(),
        },
        (AddressSpace::Private, _) => {
            format!("{variable} = {};\n", value.unwrap_or_else(|| types::zero(module, global.ty)))
        }
        (AddressSpace::WorkGroup, _) => format!("shared {variable};\n"),
        (AddressSpace::Immediate, _) => format!("uniform highp {variable};\n"),
        (AddressSpace::Uniform, _) => {
            glsl.uniform_blocks.push((block.clone(), slot));
            format!("layout(std140) uniform {block} {{ {variable}; }};\n")
        }
        (AddressSpace::Storage { access }, _) => {
            glsl.storage_blocks.push(slot);
            let body = match ty {
                TypeInner::Struct { members, .. } if ty.is_dynamically_sized(&module.types) => {
                    format!("{} {name}", types::members(module, members))
                }
                _ => format!("{{ {variable}; }}"),
            };
            let qualifiers = qualifiers(access, global.memory_decorations);
            format!("layout(std430, {}) {qualifiers}buffer {block} {body};\n", binding(slot))
        }
        (
            _,
            &TypeInner::Image {
                dim,
                arrayed,
                class: class @ ImageClass::Storage { format, access },
            },
        ) => {
            glsl.storage_textures.push(slot);
            let kind = naga::Scalar::from(format).kind;
            let ty = format!("{}image{}", types::prefix(kind), shape(dim, arrayed, class));
            let layout = format!("layout({}, {})", format_name(format), binding(slot));
            let uniform = |access, memory, name: &str| {
                format!("{layout} {}uniform highp {ty} {name};\n", qualifiers(access, memory))
            };
            let (whole, reader) =
                (uniform(access, global.memory_decorations, &name), reader(name.clone(), class));
            if reader == name {
                return whole;
            }
            let halves = [(StorageAccess::STORE, &name), (StorageAccess::LOAD, &reader)];
            let halves =
                halves.map(|(access, name)| uniform(access, MemoryDecorations::COHERENT, name));
            format!(
                "#ifdef GL_ES\n{}#else\n{whole}#define {reader} {name}\n#endif\n",
                halves.concat()
            )
        }
        _ => String::new(),
    }
}

/// Declares a texture's name as the texel that the framebuffer holds at this pixel.
pub fn tile_input(module: &Module, handle: Global) -> String {
    let (name, Slot { group, binding }) =
        (name(module, handle, Stage::Fragment), slot(&module.global_variables[handle]));
    let prefix = match *ir::resource_type(module, handle) {
        TypeInner::Image { class: ImageClass::Sampled { kind, .. }, .. } => types::prefix(kind),
        _ => "",
    };
    let location = format!("UPRIGHT_TILE_{group}_{binding}");
    format!(
        "#ifdef {location}\nlayout(location = {location}) inout highp {prefix}vec4 {name};\n\
         #else\n#define {name} vec4(gl_LastFragDepthARM, 0, 0, 1)\n#endif\n"
    )
}

/// The uniform that a storage texture is loaded through. ES both reads and writes only R32 formats
/// through one, but lets two share a binding point.
pub fn reader(name: String, class: ImageClass) -> String {
    use StorageFormat::{R32Float, R32Sint, R32Uint};
    match class {
        ImageClass::Storage { format: R32Float | R32Sint | R32Uint, .. } => name,
        ImageClass::Storage { access, .. }
            if access.contains(StorageAccess::LOAD | StorageAccess::STORE) =>
        {
            name + "_read"
        }
        _ => name,
    }
}

fn binding(Slot { group, binding }: Slot) -> String {
    format!("binding = UPRIGHT_BINDING_{group}_{binding}")
}

fn qualifiers(access: StorageAccess, memory: MemoryDecorations) -> String {
    let all = [
        ("readonly ", !access.contains(StorageAccess::STORE)),
        ("writeonly ", !access.contains(StorageAccess::LOAD)),
        ("coherent ", memory.contains(MemoryDecorations::COHERENT)),
        ("volatile ", memory.contains(MemoryDecorations::VOLATILE)),
    ];
    all.into_iter().filter_map(|(word, holds)| holds.then_some(word)).collect()
}

fn format_name(format: StorageFormat) -> String {
    match format {
        StorageFormat::Bgra8Unorm => "rgba8".into(),
        StorageFormat::Rgb10a2Unorm => "rgb10_a2".into(),
        StorageFormat::Rgb10a2Uint => "rgb10_a2ui".into(),
        StorageFormat::Rg11b10Ufloat => "r11f_g11f_b10f".into(),
        _ => {
            let endings =
                [("unorm", ""), ("snorm", "_snorm"), ("uint", "ui"), ("sint", "i"), ("float", "f")];
            let name = format!("{format:?}").to_ascii_lowercase();
            endings
                .iter()
                .find_map(|(theirs, ours)| Some(name.strip_suffix(theirs)?.to_owned() + ours))
                .unwrap_or(name)
        }
    }
}

/// Whether ES has this storage format only by an extension.
pub fn is_extended(format: StorageFormat) -> bool {
    let name = format_name(format);
    !(name.starts_with("rgba") || name.starts_with("r32"))
        || matches!(&*name, "rgba16" | "rgba16_snorm")
}
