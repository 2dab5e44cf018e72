//! A load from outside a texture, or from a level or sample that it lacks, gives zero.
//!
//! Only level 0 is ever measured, and the sizes of the others are worked out from it: Mesa answers
//! a query for the level of one invocation in all of them.

use crate::fault::{Outcome, refuse};
use crate::ir::{self, Builder, Expr, Pass};
use crate::reflect::slot;
use naga::BinaryOperator::{Add, Divide, LessEqual, LogicalAnd, ShiftRight, Subtract};
use naga::{Expression, ImageQuery, Literal, MathFunction, RelationalFunction, Scalar, TypeInner};
use upright_core::shader::Slot;

pub struct Texels<'a> {
    pub on_tile: &'a [Slot],
}

impl Pass for Texels<'_> {
    fn expression(&mut self, to: &mut Builder, mut expression: Expression) -> Outcome<Expr> {
        match &mut expression {
            &mut Expression::ImageQuery { image, query: ImageQuery::Size { level } } => {
                return Ok(size(to, image, level));
            }
            Expression::ImageLoad { image, coordinate, .. }
                if to.as_global(*image).is_some_and(|it| {
                    self.on_tile.contains(&slot(&to.module.global_variables[it]))
                }) =>
            {
                let ty = ir::add_type(to.module, Scalar::I32.to_inner_vector(naga::VectorSize::Bi));
                *coordinate = to.add(Expression::ZeroValue(ty));
            }
            Expression::ImageLoad { .. } => return Ok(bounded(to, expression)),
            Expression::ImageSample {
                image, gather, coordinate, offset: moved @ Some(_), ..
            } => {
                let offset = moved.take().unwrap_or(*coordinate);
                *moved = literal_offset(to, offset);
                match (&moved, gather) {
                    (Some(_), _) => {}
                    // A gather reads level 0, where a texel's size is known.
                    (None, Some(_)) => {
                        let size = size(to, *image, None);
                        let [offset, size] = [offset, size].map(|it| to.convert(it, Scalar::F32));
                        let step = to.binary(Divide, offset, size);
                        *coordinate = to.binary(Add, *coordinate, step);
                    }
                    (None, None) => refuse!(
                        to.span,
                        "a texel offset must be a constant from -8 to 7; add it to the coordinate \
                         instead"
                    ),
                }
            }
            _ => {}
        }
        Ok(to.add(expression))
    }
}

/// As plain literals, if it is in the range of every device.
fn literal_offset(to: &mut Builder, offset: Expr) -> Option<Expr> {
    let values = ir::integers(to.module, &to.function.expressions, offset);
    values.iter().all(|value| (-8..8).contains(value)).then(|| {
        let literals = values.iter().map(|&value| to.add(Expression::Literal(Literal::I32(value))));
        let literals = literals.collect();
        to.compose(to.ty(offset).clone(), literals)
    })
}

fn query(to: &mut Builder, image: Expr, query: ImageQuery) -> Expr {
    to.add(Expression::ImageQuery { image, query })
}

fn size(to: &mut Builder, image: Expr, level: Option<Expr>) -> Expr {
    let size = query(to, image, ImageQuery::Size { level: None });
    let Some(level) = level.filter(|&level| to.as_constant(level) != Some(0)) else { return size };
    let (level, most) = (to.bitcast(level, Scalar::U32), to.uint(31));
    let mut shift = to.math(MathFunction::Min, &[level, most]);
    if let TypeInner::Vector { size, .. } = *to.ty(size) {
        shift = to.add(Expression::Splat { size, value: shift });
    }
    let (halved, one) = (to.binary(ShiftRight, size, shift), to.splat(Literal::U32(1), size));
    to.math(MathFunction::Max, &[halved, one])
}

fn bounded(to: &mut Builder, mut load: Expression) -> Expr {
    let Expression::ImageLoad { image, coordinate, array_index, sample, level } = &mut load else {
        return to.add(load);
    };
    let image = *image;
    let mut counted = vec![(size(to, image, *level), coordinate)];
    let others = [
        (array_index, ImageQuery::NumLayers),
        (sample, ImageQuery::NumSamples),
        (level, ImageQuery::NumLevels),
    ];
    for (index, count) in others {
        // Every texture has a first of each.
        if let Some(index) = index.as_mut().filter(|index| to.as_constant(**index) != Some(0)) {
            counted.push((query(to, image, count), index));
        }
    }
    let mut all = None;
    for (count, index) in counted {
        let (asked, last) = (to.bitcast(*index, Scalar::U32), to.binary_uint(Subtract, count, 1));
        let mut inside = to.binary(LessEqual, asked, last);
        if matches!(to.ty(inside), TypeInner::Vector { .. }) {
            inside =
                to.add(Expression::Relational { fun: RelationalFunction::All, argument: inside });
        }
        all = Some(all.map_or(inside, |all| to.binary(LogicalAnd, all, inside)));
        *index = to.math(MathFunction::Min, &[asked, last]);
    }
    let texel = to.add(load);
    let ty = to.ty_handle(texel);
    let reject = to.add(Expression::ZeroValue(ty));
    all.map_or(texel, |condition| to.add(Expression::Select { condition, accept: texel, reject }))
}
