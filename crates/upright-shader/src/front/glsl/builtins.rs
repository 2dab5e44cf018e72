//! The built-in functions that naga's parser lacks. Each is declared in GLSL; where GLSL cannot
//! say what it does, its calls are replaced in the IR.

use super::tokens::{Token, made};
use crate::fault::{Outcome, refuse};
use crate::ir::{self, Builder, Expr, Pass};
use crate::limits::Budget;
use naga::{
    AddressSpace, AtomicFunction, Barrier, Expression, Handle, Module, SampleLevel, Scalar,
    Statement, SwizzleComponent, Type, TypeInner,
};

/// The declarations of those that the shader names.
pub fn missing(items: &mut [Vec<Token>]) -> Vec<Token> {
    let (mut declared, mut tokens) = (std::collections::HashSet::new(), Vec::new());
    for token in items.iter_mut().flatten() {
        let code = declaration(&token.text);
        if !code.is_empty() {
            token.text.insert_str(0, "upright_");
            if declared.insert(token.text.clone()) {
                tokens.extend(made(&code.replace('@', &token.text), token.span));
            }
        }
    }
    tokens
}

fn declaration(name: &str) -> String {
    let each = |kinds: &[(&str, &str)], code: &str| -> String {
        kinds.iter().map(|(a, b)| code.replace("$a", a).replace("$b", b)).collect()
    };
    let floats = [("float", "int"), ("vec2", "ivec2"), ("vec3", "ivec3"), ("vec4", "ivec4")];
    let integers = [("int", ""), ("uint", "")];
    let textures = |shapes: &[(&str, &str)], code: &str| {
        ["", "i", "u"].map(|kind| each(shapes, &code.replace("$k", kind))).concat()
    };
    let flat = [("2D", "vec2"), ("2DArray", "vec3")];
    let any = [flat[0], flat[1], ("Cube", "vec3")];
    // The body makes naga type the texture as depth.
    let compare = |shapes, offset: &str| {
        let code = "vec4 @(texture$a t, samplerShadow s, $b p, float r$o) { textureSize(sampler$aShadow(t, s), 0); return vec4(0); } ";
        each(shapes, &code.replace("$o", offset))
    };
    let gather = |shapes, offset: &str| {
        let code = "$kvec4 @($ktexture$a t, sampler s, $b p$o) { return $kvec4(0); } ";
        [offset, &format!("{offset}, int c")]
            .map(|last| textures(shapes, &code.replace("$o", last)))
            .concat()
    };
    match name {
        "upright_unfolded" => each(&floats, "$a @($a x) { return x; } "),
        "modf" => {
            each(&floats, "$a @($a x, out $a whole) { whole = trunc(x); return x - whole; } ")
        }
        "frexp" => each(
            &floats,
            "$a @($a x, out $b e) { $b raw = (floatBitsToInt(x) >> 23) & $b(255); $b some = min(raw, $b(1)); \
            e = (raw - $b(126)) * some; return intBitsToFloat(((floatBitsToInt(x) & $b(0x807fffff)) | $b(0x3f000000)) * some); } ",
        ),
        "matrixCompMult" => each(
            &[("mat2", "2"), ("mat3", "3"), ("mat4", "4")],
            "$a @($a x, $a y) { for (int i = 0; i < $b; i++) { x[i] *= y[i]; } return x; } ",
        ),
        "texelFetchOffset" => {
            textures(
                &[("2D", "ivec2"), ("3D", "ivec3")],
                "$kvec4 @($ktexture$a t, $b p, int l, $b by) { return texelFetch(t, p + by, l); } ",
            ) + &textures(
                &flat[1..],
                "$kvec4 @($ktexture$a t, ivec3 p, int l, ivec2 by) { return texelFetch(t, p + \
                 ivec3(by, 0), l); } ",
            )
        }
        "textureGather" => gather(&any[..], ""),
        "textureGatherOffset" => gather(&flat[..], ", ivec2 by"),
        "textureGatherShadow" => compare(&any[..], ""),
        "textureGatherOffsetShadow" => compare(&flat[..], ", ivec2 by"),
        "atomicCompSwap" => each(&integers, "$a @($a at, $a old, $a value) { return at; } "),
        _ if atomic(name).is_some() => each(&integers, "$a @($a at, $a value) { return at; } "),
        _ if barrier(name).is_some() => "void @() {} ".into(),
        _ => String::new(),
    }
}

fn atomic(name: &str) -> Option<AtomicFunction> {
    Some(match name.strip_prefix("atomic")? {
        "Add" => AtomicFunction::Add,
        "And" => AtomicFunction::And,
        "Or" => AtomicFunction::InclusiveOr,
        "Xor" => AtomicFunction::ExclusiveOr,
        "Min" => AtomicFunction::Min,
        "Max" => AtomicFunction::Max,
        "Exchange" | "CompSwap" => AtomicFunction::Exchange { compare: None },
        _ => return None,
    })
}

fn barrier(name: &str) -> Option<Barrier> {
    Some(match name {
        "memoryBarrierShared" => Barrier::WORK_GROUP,
        "memoryBarrierBuffer" => Barrier::STORAGE,
        "memoryBarrierImage" => Barrier::TEXTURE,
        "memoryBarrier" | "groupMemoryBarrier" => Barrier::all(),
        _ => return None,
    })
}

pub fn lower(module: &mut Module, budget: &Budget) -> Outcome {
    ir::rewrite_all(module, budget, &mut Calls)
}

struct Calls;

impl Pass for Calls {
    fn statement(&mut self, to: &mut Builder, statement: Statement) -> Outcome {
        if let Statement::Call { function, arguments, .. } = &statement {
            let name = to.module.functions[*function].name.clone().unwrap_or_default();
            let name = name.strip_prefix("upright_").unwrap_or_default();
            if let Some(flags) = barrier(name) {
                to.push(Statement::MemoryBarrier(flags));
                return Ok(());
            } else if let Some(function) = atomic(name) {
                return atomic_call(to, function, arguments);
            } else if name.starts_with("textureGather") {
                return gather_call(to, name, arguments);
            }
        }
        to.push(statement);
        Ok(())
    }
}

fn gather_call(to: &mut Builder, name: &str, arguments: &[Expr]) -> Outcome {
    let &[image, sampler, mut coordinate, ref rest @ ..] = arguments else { return Ok(()) };
    let mut rest = rest.iter().copied();
    let depth_ref = name.ends_with("Shadow").then(|| rest.next()).flatten();
    let offset = name.contains("Offset").then(|| rest.next()).flatten();
    let Some(component @ 0..4) = rest.next().map_or(Some(0), |component| to.as_constant(component))
    else {
        refuse!(to.span, "the component to gather must be a constant from 0 to 3");
    };
    let mut array_index = None;
    if matches!(to.ty(image), TypeInner::Image { arrayed: true, .. }) {
        let layer = to.part(coordinate, 2);
        array_index = Some(to.convert(layer, Scalar::I32));
        let (size, pattern) = (naga::VectorSize::Bi, SwizzleComponent::XYZW);
        coordinate = to.add(Expression::Swizzle { size, vector: coordinate, pattern });
    }
    let (gather, level) = (Some(SwizzleComponent::from_index(component)), SampleLevel::Zero);
    to.result = Some(to.add(Expression::ImageSample {
        image,
        sampler,
        gather,
        coordinate,
        array_index,
        offset,
        level,
        depth_ref,
        clamp_to_edge: false,
    }));
    Ok(())
}

fn atomic_call(to: &mut Builder, mut fun: AtomicFunction, arguments: &[Expr]) -> Outcome {
    let (Expression::Load { pointer }, Some(scalar)) =
        (to.function.expressions[arguments[0]].clone(), to.ty(arguments[0]).scalar())
    else {
        refuse!(to.span, "an atomic function needs an integer in a buffer or in shared memory");
    };
    make_atomic(to, pointer)?;
    let comparison = arguments.len() == 3;
    let mut ty = ir::add_type(to.module, TypeInner::Scalar(scalar));
    if comparison {
        fun = AtomicFunction::Exchange { compare: Some(arguments[1]) };
        ty = to.module.generate_predeclared_type(
            naga::PredeclaredType::AtomicCompareExchangeWeakResult(scalar),
        );
    }
    let result = to.declare(Expression::AtomicResult { ty, comparison });
    to.push(Statement::Atomic {
        pointer,
        fun,
        value: arguments[arguments.len() - 1],
        result: Some(result),
    });
    to.result = Some(if comparison { to.part(result, 0) } else { result });
    Ok(())
}

/// In naga, atomic is a type. Gives it to the member that `pointer` leads to.
fn make_atomic(to: &mut Builder, mut pointer: Expr) -> Outcome {
    let mut path = Vec::new();
    let global = loop {
        match to.function.expressions[pointer] {
            Expression::AccessIndex { base, index } => (pointer, _) = (base, path.push(index)),
            Expression::Access { base, .. } => (pointer, _) = (base, path.push(0)),
            _ => break to.as_global(pointer),
        }
    };
    let global = global.filter(|&global| {
        matches!(
            to.module.global_variables[global].space,
            AddressSpace::Storage { .. } | AddressSpace::WorkGroup
        )
    });
    let retyped = global.and_then(|global| {
        Some((global, with_atomic(to.module, to.module.global_variables[global].ty, &path)?))
    });
    let Some((global, ty)) = retyped else {
        refuse!(
            to.span,
            "an atomic function needs an integer in a buffer or in shared memory, outside vectors"
        );
    };
    to.module.global_variables[global].ty = ty;
    Ok(())
}

/// `path` holds the indices from the innermost out.
fn with_atomic(module: &mut Module, old: Handle<Type>, path: &[u32]) -> Option<Handle<Type>> {
    let mut ty = module.types[old].clone();
    match (&mut ty.inner, path) {
        (TypeInner::Scalar(scalar) | TypeInner::Atomic(scalar), []) => {
            ty.inner = TypeInner::Atomic(*scalar)
        }
        (TypeInner::Array { base, .. }, [inner @ .., _]) => {
            *base = with_atomic(module, *base, inner)?
        }
        (TypeInner::Struct { members, .. }, [inner @ .., index]) => {
            let member = members.get_mut(*index as usize)?;
            member.ty = with_atomic(module, member.ty, inner)?;
        }
        _ => return None,
    }
    Some(module.types.insert(ty, module.types.get_span(old)))
}
