//! naga's validation, with the features that every backend has.

use super::{Builder, Expr, Pass, add_type, functions, rewrite_all};
use crate::fault::{Fault, Outcome};
use crate::limits::Budget;
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{AddressSpace, Expression, ImageClass, Module, ScalarKind, TypeInner};

pub fn validate(module: &Module, budget: &Budget) -> Outcome<ModuleInfo> {
    // Drivers accept what naga's uniformity analysis wrongly refuses in GLSL and SPIR-V.
    // Buffers in layouts that naga refuses are read as words.
    let flags = ValidationFlags::all()
        - ValidationFlags::CONTROL_FLOW_UNIFORMITY
        - ValidationFlags::STRUCT_LAYOUTS;
    if !may_sample_integers(module) {
        return run(module, flags);
    }
    // naga emits sampling of integer textures rightly, but refuses it because WGSL has none.
    let info = run(module, flags - ValidationFlags::EXPRESSIONS - ValidationFlags::BLOCKS)?;
    let mut disguised = module.clone();
    rewrite_all(&mut disguised, budget, &mut SampleAsFloat)?;
    run(&disguised, flags).map(|_| info)
}

fn run(module: &Module, flags: ValidationFlags) -> Outcome<ModuleInfo> {
    let capabilities = Capabilities::IMMEDIATES
        | Capabilities::MULTISAMPLED_SHADING
        | Capabilities::MEMORY_DECORATION_COHERENT;
    Validator::new(flags, capabilities).validate(module).map_err(|why| Fault::of_validation(&why))
}

fn integer_kind(ty: &TypeInner) -> Option<ScalarKind> {
    match *ty {
        TypeInner::Image { class: ImageClass::Sampled { kind, multi: false }, .. } => {
            Some(kind).filter(|&kind| kind != ScalarKind::Float)
        }
        _ => None,
    }
}

fn may_sample_integers(module: &Module) -> bool {
    let mut expressions = functions(module).flat_map(|function| function.expressions.iter());
    module.types.iter().any(|(_, ty)| integer_kind(&ty.inner).is_some())
        && expressions.any(|(_, e)| matches!(e, Expression::ImageSample { gather: None, .. }))
}

struct SampleAsFloat;

impl Pass for SampleAsFloat {
    fn expression(&mut self, to: &mut Builder, mut expression: Expression) -> Outcome<Expr> {
        if let Expression::ImageSample { image, .. } = &mut expression
            && let Some(kind) = integer_kind(to.ty(*image))
            && let TypeInner::Image { dim, arrayed, .. } = *to.ty(*image)
        {
            let class = ImageClass::Sampled { kind: ScalarKind::Float, multi: false };
            let ty = add_type(to.module, TypeInner::Image { dim, arrayed, class });
            let binding = Some(super::spare_binding(to.module));
            let twin = super::add_global(to.module, AddressSpace::Handle, binding, ty);
            *image = to.global(twin);
            let sample = to.add(expression);
            return Ok(to.bitcast(sample, naga::Scalar { kind, width: 4 }));
        }
        Ok(to.add(expression))
    }
}
