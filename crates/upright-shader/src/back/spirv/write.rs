//! Has naga write each variant of an entry point, and edits what it wrote.

use super::edits::{self, WORD_LENGTH};
use super::instructions::{Code, Instruction};
use crate::fault::{Outcome, fault, refuse};
use crate::ir::{self, Builder, Expr, Global, Pass, SPILL_GROUP};
use crate::layout::{Layouts, Rule};
use crate::limits::Budget;
use crate::lower::Words;
use crate::lower::words::{self, View};
use naga::back::spv::{self, WriterFlags};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::{
    AddressSpace, ArraySize, Expression, Module, SampleLevel, Scalar, Span, Statement, TypeInner,
};
use spirv::{Decoration, Op};
use std::num::NonZeroU32;
use upright_core::shader::{Slot, Spilled, Spirv};

pub fn spirv(
    module: &Module,
    layouts: &Layouts,
    on_tile: &[Slot],
    words: &Words,
    budget: &Budget,
) -> Outcome<Spirv> {
    let uniforms = per_draw_uniforms(module).map(|handle| &module.global_variables[handle]);
    // naga pushes no arrays, and not every device pushes halves.
    let is_unpushable =
        |ty: &TypeInner| matches!(ty, TypeInner::Array { .. }) || ty.scalar() == Some(Scalar::F16);
    let can_push = !uniforms.is_some_and(|global| ir::contains(module, global.ty, &is_unpushable));
    let lowered = |view, rule| {
        let mut module = module.clone();
        words::lower(&mut module, layouts, budget, |global, is_native| {
            let fits = || is_native(rule) && (can_push || view != View::Fields);
            (global.space == AddressSpace::Immediate && !fits()).then_some(view)
        })
        .map(|()| module)
    };
    let mut spilled = None;
    if uniforms.is_some_and(|global| layouts.of(module, global).size > Spirv::PUSH_BYTES) {
        let mut module = lowered(View::Rows, Rule::Std140)?;
        spill(&mut module);
        let code = write(module, on_tile, words, budget)?;
        spilled = set_word(&code).map(|set_word| Spilled { words: code.words(), set_word });
    }
    let words = write(lowered(View::Fields, Rule::Std430)?, on_tile, words, budget)?.words();
    let per_sample = ir::is_per_sample(module);
    // A turn moves the samples, so their numbers would show it.
    let has_mask =
        ir::has_binding(module, |it| it.to_built_in() == Some(naga::BuiltIn::SampleMask));
    Ok(Spirv { words, spilled, per_sample, can_turn: !per_sample && !has_mask, on_tile: None })
}

fn per_draw_uniforms(module: &Module) -> Option<Global> {
    let mut globals = module.global_variables.iter();
    globals.find(|(_, global)| global.space == AddressSpace::Immediate).map(|(handle, _)| handle)
}

/// Declares the per-draw uniforms as a uniform buffer.
fn spill(module: &mut Module) {
    if let Some(handle) = per_draw_uniforms(module) {
        let global = &mut module.global_variables[handle];
        global.space = AddressSpace::Uniform;
        global.binding = Some(naga::ResourceBinding { group: SPILL_GROUP, binding: 0 });
    }
}

/// The index of the word that holds the spilled uniforms' set.
fn set_word(code: &Code) -> Option<u32> {
    const SET: u32 = Decoration::DescriptorSet as u32;
    let is_spill = |it: &Instruction| matches!(it.parts(), (Op::Decorate, &[_, SET, SPILL_GROUP]));
    let at = code.instructions.iter().position(is_spill)?;
    let before: usize = code.instructions[..at].iter().map(|it| it.operands.len() + 1).sum();
    Some(5 + before as u32 + 3)
}

fn write(mut module: Module, on_tile: &[Slot], words: &Words, budget: &Budget) -> Outcome<Code> {
    let mut expected = Expected::default();
    ir::rewrite_all(&mut module, budget, &mut expected)?;
    let info = ir::validate_lowered(&module, budget)?;
    let globals = module.global_variables.iter();
    let word_count = globals.filter(|(_, global)| ir::word_of(global).is_some()).count()
        + mark_lengths(&mut module);
    let written = spv::write_vec(&module, &info, &options(), None)
        .map_err(|why| fault!(Span::UNDEFINED, "cannot be translated for Vulkan: {why}"))?;

    let mut code = Code::split(&written)?;
    edits::capabilities(&mut code);
    for (what, found, wanted) in [
        ("input attachments", edits::input_attachments(&mut code, on_tile), on_tile.len()),
        ("overrides", edits::specialisation_constants(&mut code, words), word_count),
        ("texture atomics", edits::texel_atomics(&mut code), expected.texel_atomics),
        ("depth levels", edits::depth_levels(&mut code), expected.depth_levels),
    ] {
        if found != wanted {
            refuse!(
                Span::UNDEFINED,
                "the compiler failed: it found {found} of {wanted} {what} in its own SPIR-V"
            );
        }
    }
    edits::sizes_without_levels(&mut code);
    edits::needless_layouts(&mut code);
    edits::sample_masks(&mut code);
    edits::non_uniform_pairs(&mut code);
    Ok(code)
}

fn options() -> spv::Options<'static> {
    use spirv::Capability::*;
    // Unless it is told, naga uses optional features that the shader does not ask for.
    #[rustfmt::skip]
    let capabilities = [
        Shader, Matrix, ImageQuery, DerivativeControl, SampleRateShading, SampledCubeArray,
        ClipDistance, Geometry, MultiView, DrawParameters, ShaderNonUniform, Float16,
        StorageBuffer16BitAccess, UniformAndStorageBuffer16BitAccess, StorageImageExtendedFormats,
        StorageImageWriteWithoutFormat,
    ];
    // Everything is checked in the IR, for both backends alike.
    let unchecked = BoundsCheckPolicy::Unchecked;
    spv::Options {
        capabilities: Some(capabilities.into_iter().collect()),
        flags: WriterFlags::FORCE_POINT_SIZE | WriterFlags::CLAMP_FRAG_DEPTH,
        bounds_check_policies: BoundsCheckPolicies {
            index: unchecked,
            buffer: unchecked,
            image_load: unchecked,
            binding_array: unchecked,
        },
        force_loop_bounding: false,
        use_storage_input_output_16: false,
        ..spv::Options::default()
    }
}

/// Gives each array whose length is a word the length that says so, and counts them.
fn mark_lengths(module: &mut Module) -> usize {
    let marked =
        module.types.iter().filter_map(|(handle, ty)| Some((handle, ir::length_word(ty)?)));
    let marked: Vec<_> = marked.collect();
    for &(handle, word) in &marked {
        let mut ty = module.types[handle].clone();
        if let TypeInner::Array { size, .. } | TypeInner::BindingArray { size, .. } = &mut ty.inner
        {
            *size =
                ArraySize::Constant(NonZeroU32::MIN.saturating_add(WORD_LENGTH + word.id() - 1));
        }
        module.types.replace(handle, ty);
    }
    marked.len()
}

/// Counts what is to be edited, and passes the levels of depth textures as a float's bits.
#[derive(Default)]
struct Expected {
    depth_levels: usize,
    texel_atomics: usize,
}

impl Pass for Expected {
    fn expression(&mut self, to: &mut Builder, mut expression: Expression) -> Outcome<Expr> {
        if let Expression::ImageSample { image, level: SampleLevel::Exact(level), .. } =
            &mut expression
            && matches!(to.ty(*image), TypeInner::Image { class, .. } if class.is_depth())
        {
            let exact = to.convert(*level, Scalar::F32);
            *level = to.bitcast(exact, Scalar::U32);
            self.depth_levels += 1;
        }
        Ok(to.add(expression))
    }

    fn statement(&mut self, to: &mut Builder, statement: Statement) -> Outcome {
        self.texel_atomics +=
            usize::from(ir::is_texel_atomic(to.module, &to.function.expressions, &statement));
        to.push(statement);
        Ok(())
    }
}
