//! Gives the kinds of texture that upright lacks one that it has: a 1D texture is a 2D one of one
//! row, and an external texture is a plain one.

use crate::fault::Outcome;
use crate::ir::{self, Builder, Expr, Global, Pass};
use crate::limits::Budget;
use naga::{
    Expression, ImageClass, ImageDimension, ImageQuery, Literal, Module, SampleLevel, Scalar,
    ScalarKind, Statement, TypeInner, VectorSize,
};
use std::collections::HashSet;

pub fn lower(module: &mut Module, budget: &Budget) -> Outcome {
    let (mut rows, mut any) = (HashSet::new(), false);
    for handle in module.global_variables.iter().map(|(handle, _)| handle).collect::<Vec<_>>() {
        let TypeInner::Image { dim, arrayed, class } = *ir::resource_type(module, handle) else {
            continue;
        };
        let class = match (dim, class) {
            (_, ImageClass::External) => {
                ImageClass::Sampled { kind: ScalarKind::Float, multi: false }
            }
            (ImageDimension::D1, _) => class,
            _ => continue,
        };
        any = true;
        rows.extend((dim == ImageDimension::D1).then_some(handle));
        ir::set_resource_type(
            module,
            handle,
            TypeInner::Image { dim: ImageDimension::D2, arrayed, class },
        );
    }
    if any {
        ir::rewrite_all(module, budget, &mut Rows(rows))?;
    }
    Ok(())
}

/// The textures that were 1D.
struct Rows(HashSet<Global>);

impl Rows {
    fn holds(&self, to: &Builder, image: Expr) -> bool {
        ir::root(&to.function, image).is_some_and(|global| self.0.contains(&global))
    }
}

/// Makes a vector of `x`, with a y of 0.
fn widen(to: &mut Builder, x: &mut Expr) {
    let scalar = to.ty(*x).scalar().unwrap_or(Scalar::I32);
    widen_with(to, x, Literal::zero(scalar).unwrap_or(Literal::I32(0)));
}

fn widen_with(to: &mut Builder, x: &mut Expr, y: Literal) {
    let parts = vec![*x, to.add(Expression::Literal(y))];
    *x = to.compose(y.scalar().to_inner_vector(VectorSize::Bi), parts);
}

impl Pass for Rows {
    fn expression(&mut self, to: &mut Builder, mut expression: Expression) -> Outcome<Expr> {
        match &mut expression {
            Expression::ImageSample { image, coordinate, offset, level, .. }
                if self.holds(to, *image) =>
            {
                widen_with(to, coordinate, Literal::F32(0.5));
                offset.iter_mut().for_each(|offset| widen(to, offset));
                if let SampleLevel::Gradient { x, y } = level {
                    [x, y].into_iter().for_each(|gradient| widen(to, gradient));
                }
            }
            Expression::ImageLoad { image, coordinate, .. } if self.holds(to, *image) => {
                widen(to, coordinate)
            }
            // An external texture's loads have no level.
            Expression::ImageLoad { image, level: level @ None, .. } if matches!(to.ty(*image), TypeInner::Image { class, .. } if class.is_mipmapped()) =>
            {
                *level = Some(to.uint(0));
            }
            &mut Expression::ImageQuery { image, query: ImageQuery::Size { .. } }
                if self.holds(to, image) =>
            {
                let size = to.add(expression);
                return Ok(to.part(size, 0));
            }
            _ => {}
        }
        Ok(to.add(expression))
    }

    fn statement(&mut self, to: &mut Builder, mut statement: Statement) -> Outcome {
        if let Statement::ImageStore { image, coordinate, .. }
        | Statement::ImageAtomic { image, coordinate, .. } = &mut statement
            && self.holds(to, *image)
        {
            widen(to, coordinate);
        }
        to.push(statement);
        Ok(())
    }
}
