//! naga's validation, widened from WGSL's rules to all that the backends can write.

use super::builder::Builder;
use super::module::{Expr, add_global, add_type, functions};
use super::rewrite::{Pass, rewrite_all};
use super::stand_ins::TWIN_GROUP;
use crate::fault::{Fault, Outcome};
use crate::limits::Budget;
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{
    AddressSpace, BinaryOperator, Expression, ImageClass, Literal, Module, ResourceBinding,
    SampleLevel, Scalar, ScalarKind, TypeInner,
};

/// Drivers accept what naga's uniformity analysis wrongly refuses in GLSL and SPIR-V. Buffers in
/// layouts that naga refuses are read as words.
const CHECKS: ValidationFlags = ValidationFlags::all()
    .difference(ValidationFlags::CONTROL_FLOW_UNIFORMITY)
    .difference(ValidationFlags::STRUCT_LAYOUTS);

/// Checks a user's module.
pub fn validate(module: &Module, budget: &Budget) -> Outcome<ModuleInfo> {
    check(module, CHECKS, budget)
}

/// Checks what lowering made of one, in which private variables may have bindings.
pub fn validate_lowered(module: &Module, budget: &Budget) -> Outcome<ModuleInfo> {
    check(module, CHECKS - ValidationFlags::BINDINGS, budget)
}

/// The types and uses of the expressions of a module that is known to be valid.
pub fn analyze(module: &Module) -> Outcome<ModuleInfo> {
    // naga knows no arrays among per-draw uniforms.
    let mut module = module.clone();
    for (_, global) in module.global_variables.iter_mut() {
        if global.space == AddressSpace::Immediate {
            global.space = AddressSpace::Uniform;
        }
    }
    run(&module, ValidationFlags::empty())
}

fn check(module: &Module, flags: ValidationFlags, budget: &Budget) -> Outcome<ModuleInfo> {
    let mut expressions = functions(module).flat_map(|function| function.expressions.iter());
    if !expressions.any(|(_, it)| matches!(it, Expression::ImageSample { gather: None, .. })) {
        return run(module, flags);
    }
    let info = run(module, flags - ValidationFlags::EXPRESSIONS - ValidationFlags::BLOCKS)?;
    let mut disguised = module.clone();
    rewrite_all(&mut disguised, budget, &mut AsInWgsl::default())?;
    run(&disguised, flags).map(|_| info)
}

fn run(module: &Module, flags: ValidationFlags) -> Outcome<ModuleInfo> {
    let capabilities = Capabilities::IMMEDIATES
        | Capabilities::MULTISAMPLED_SHADING
        | Capabilities::MEMORY_DECORATION_COHERENT
        | Capabilities::MEMORY_DECORATION_VOLATILE
        | Capabilities::PRIMITIVE_INDEX
        | Capabilities::TEXTURE_AND_SAMPLER_BINDING_ARRAY
        | Capabilities::TEXTURE_AND_SAMPLER_BINDING_ARRAY_NON_UNIFORM_INDEXING
        | Capabilities::CLIP_DISTANCES
        | Capabilities::STORAGE_TEXTURE_16BIT_NORM_FORMATS
        | Capabilities::MULTIVIEW
        | Capabilities::EARLY_DEPTH_TEST
        | Capabilities::DUAL_SOURCE_BLENDING
        | Capabilities::CUBE_ARRAY_TEXTURES
        | Capabilities::TEXTURE_ATOMIC
        | Capabilities::SHADER_FLOAT16
        | Capabilities::TEXTURE_EXTERNAL
        | Capabilities::DRAW_INDEX
        | Capabilities::LINEAR_INTERPOLATION;
    Validator::new(flags, capabilities).validate(module).map_err(|why| Fault::of_validation(&why))
}

/// naga writes samples of integer textures, and any level of any texture, but refuses them because
/// WGSL has none. This turns them into what it accepts, with the same operands to check.
#[derive(Default)]
struct AsInWgsl {
    twins: u32,
}

impl Pass for AsInWgsl {
    fn expression(&mut self, to: &mut Builder, mut expression: Expression) -> Outcome<Expr> {
        let Expression::ImageSample { image, coordinate, level, gather: None, .. } =
            &mut expression
        else {
            return Ok(to.add(expression));
        };
        let TypeInner::Image { dim, arrayed, class } = *to.ty(*image) else {
            return Ok(to.add(expression));
        };
        let zero = to.add(Expression::Literal(Literal::F32(0.0)));
        let (same_types, plain) = match *level {
            SampleLevel::Bias(bias) => (vec![(bias, zero)], SampleLevel::Auto),
            SampleLevel::Exact(exact) if class.is_depth() => {
                (vec![(to.convert(exact, Scalar::F32), zero)], SampleLevel::Zero)
            }
            SampleLevel::Gradient { x, y } if class.is_depth() => {
                (vec![(x, *coordinate), (y, *coordinate)], SampleLevel::Zero)
            }
            other => (Vec::new(), other),
        };
        for (left, right) in same_types {
            to.binary(BinaryOperator::Equal, left, right);
        }
        *level = plain;
        let ImageClass::Sampled { kind: kind @ (ScalarKind::Sint | ScalarKind::Uint), multi } =
            class
        else {
            return Ok(to.add(expression));
        };
        let class = ImageClass::Sampled { kind: ScalarKind::Float, multi };
        let ty = add_type(to.module, TypeInner::Image { dim, arrayed, class });
        self.twins += 1;
        let binding = ResourceBinding { group: TWIN_GROUP, binding: self.twins };
        let twin = add_global(to.module, AddressSpace::Handle, Some(binding), ty);
        *image = to.global(twin);
        let sample = to.add(expression);
        Ok(to.bitcast(sample, Scalar { kind, width: 4 }))
    }
}
