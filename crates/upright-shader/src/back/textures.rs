//! GL has one uniform per texture and sampler, and a depth texture either compares or does not.

use crate::fault::{Outcome, fault, refuse};
use crate::ir::{self, Builder, Expr, Global, Pass, Uses};
use crate::reflect::slot;
use naga::BinaryOperator::{Divide, Less, LogicalAnd, NotEqual, ShiftRight, Subtract};
use naga::{
    AddressSpace, Expression, ImageClass, ImageQuery, Literal, MathFunction, Module,
    RelationalFunction, ResourceBinding, SampleLevel, Scalar, ScalarKind, TypeInner,
};
use std::collections::{BTreeMap, BTreeSet};
use upright_core::shader::Slot;

/// Gives each pair a global of its own, and bounds texel loads.
pub struct Textures {
    sampled: BTreeSet<(Global, Global)>,
    loaded: BTreeSet<Global>,
    uniforms: BTreeMap<(Global, Option<Global>), Global>,
    /// Each new global's binding, with the slots of its texture and sampler.
    pub made: Vec<(ResourceBinding, Slot, Option<Slot>)>,
}

impl Textures {
    pub fn new(module: &Module) -> Self {
        let Uses { sampled, loaded, .. } = Uses::of(module);
        Self { sampled, loaded, uniforms: BTreeMap::new(), made: Vec::new() }
    }

    /// Without a sampler, a pair that exists anyway saves a texture unit.
    fn uniform(&mut self, to: &mut Builder, image: Expr, sampler: Option<Expr>) -> Outcome<Expr> {
        let texture =
            to.as_global(image).ok_or_else(|| fault!(to.span, "name the texture directly"))?;
        let TypeInner::Image { dim, arrayed, mut class } = *to.ty(image) else { return Ok(image) };
        if matches!(class, ImageClass::Storage { .. }) {
            return Ok(image);
        }
        let globals = &to.module.global_variables;
        let compares = |sampler: Global| {
            to.module.types[globals[sampler].ty].inner == TypeInner::Sampler { comparison: true }
        };
        let sampler = sampler.and_then(|sampler| to.as_global(sampler)).or_else(|| {
            let samplers = self.sampled.iter().filter(|pair| pair.0 == texture).map(|pair| pair.1);
            samplers
                .into_iter()
                .find(|&sampler| !compares(sampler) || !self.loaded.contains(&texture))
        });
        if let ImageClass::Depth { multi } = class
            && !sampler.is_some_and(compares)
        {
            class = ImageClass::Sampled { kind: ScalarKind::Float, multi };
        }
        let slots = (slot(&globals[texture]), sampler.map(|sampler| slot(&globals[sampler])));
        let uniform = *self.uniforms.entry((texture, sampler)).or_insert_with(|| {
            let binding = ir::spare_binding(to.module);
            self.made.push((binding, slots.0, slots.1));
            let ty = ir::add_type(to.module, TypeInner::Image { dim, arrayed, class });
            ir::add_global(to.module, AddressSpace::Handle, Some(binding), ty)
        });
        Ok(to.global(uniform))
    }
}

impl Pass for Textures {
    fn expression(&mut self, to: &mut Builder, mut expression: Expression) -> Outcome<Expr> {
        let is_depth = |to: &Builder, image| matches!(to.ty(image), TypeInner::Image { class, .. } if class.is_depth());
        let mut only_red = false;
        match &mut expression {
            Expression::ImageSample {
                array_index: Some(_),
                offset: Some(_),
                depth_ref: Some(_),
                level: SampleLevel::Auto,
                ..
            } => {
                refuse!(
                    to.span,
                    "GL ES cannot compare a depth array with an offset; compare at level 0, or \
                     add it to the coordinate"
                )
            }
            Expression::ImageSample {
                image,
                sampler,
                gather,
                level,
                depth_ref,
                coordinate,
                clamp_to_edge,
                ..
            } => {
                only_red = is_depth(to, *image) && depth_ref.is_none() && gather.is_none();
                *image = self.uniform(to, *image, Some(*sampler))?;
                if let SampleLevel::Exact(level) = level {
                    *level = to.convert(*level, Scalar::F32);
                }
                if std::mem::take(clamp_to_edge) {
                    *coordinate = inside_edge(to, *image, *coordinate);
                }
            }
            Expression::ImageLoad { image, .. } => {
                only_red = is_depth(to, *image);
                *image = self.uniform(to, *image, None)?;
            }
            Expression::ImageQuery { image, .. } => *image = self.uniform(to, *image, None)?,
            _ => {}
        }
        let value = bounded(to, expression);
        Ok(if only_red { to.part(value, 0) } else { value })
    }
}

fn size(to: &mut Builder, image: Expr) -> Expr {
    to.add(Expression::ImageQuery { image, query: ImageQuery::Size { level: None } })
}

fn inside_edge(to: &mut Builder, image: Expr, coordinate: Expr) -> Expr {
    let size = size(to, image);
    let size = to.convert(size, Scalar::F32);
    let [half, one] = [0.5, 1.0].map(|value| to.splat(Literal::F32(value), size));
    let low = to.binary(Divide, half, size);
    let high = to.binary(Subtract, one, low);
    to.math(MathFunction::Clamp, &[coordinate, low, high])
}

/// A load outside the texture gives zero. ES cannot count levels or samples, so a missing level of
/// a partial chain, or a missing sample, is left to the driver's robust access.
fn bounded(to: &mut Builder, expression: Expression) -> Expr {
    let Expression::ImageLoad { image, coordinate, mut array_index, sample, mut level } =
        expression
    else {
        return to.add(expression);
    };
    let mut size = size(to, image);
    let mut checks = Vec::new();
    if let Some(level) = level.as_mut().filter(|level| to.as_constant(**level) != Some(0)) {
        let asked = to.bitcast(*level, Scalar::U32);
        let most = to.uint(31);
        let shift = to.math(MathFunction::Min, &[asked, most]);
        let shift = match *to.ty(size) {
            TypeInner::Vector { size, .. } => to.add(Expression::Splat { size, value: shift }),
            _ => shift,
        };
        size = to.binary(ShiftRight, size, shift);
        let has_texels = to.binary_uint(NotEqual, size, 0);
        let exists =
            to.add(Expression::Relational { fun: RelationalFunction::Any, argument: has_texels });
        let one = to.splat(Literal::U32(1), size);
        size = to.math(MathFunction::Max, &[size, one]);
        *level = or_zero(to, exists, asked);
        checks.push(exists);
    }
    let mut check = |to: &mut Builder, index, count| {
        let index = to.bitcast(index, Scalar::U32);
        let mut inside = to.binary(Less, index, count);
        if matches!(to.ty(inside), TypeInner::Vector { .. }) {
            inside =
                to.add(Expression::Relational { fun: RelationalFunction::All, argument: inside });
        }
        checks.push(inside);
        or_zero(to, inside, index)
    };
    let coordinate = check(to, coordinate, size);
    if let Some(layer) = &mut array_index {
        let layers = to.add(Expression::ImageQuery { image, query: ImageQuery::NumLayers });
        *layer = check(to, *layer, layers);
    }
    let texel = to.add(Expression::ImageLoad { image, coordinate, array_index, sample, level });
    let inside = checks.into_iter().reduce(|all, next| to.binary(LogicalAnd, all, next));
    inside.map_or(texel, |inside| or_zero(to, inside, texel))
}

fn or_zero(to: &mut Builder, condition: Expr, accept: Expr) -> Expr {
    let ty = to.ty_handle(accept);
    let reject = to.add(Expression::ZeroValue(ty));
    to.add(Expression::Select { condition, accept, reject })
}
