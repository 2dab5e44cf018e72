//! The expressions that an expression or statement refers to.

use super::module::Expr;
use naga::{AtomicFunction, Expression, SampleLevel, Statement};

/// False for ray, subgroup and cooperative expressions, which validation has refused.
pub fn each_operand(expression: &mut Expression, mut visit: impl FnMut(&mut Expr)) -> bool {
    use Expression::*;
    match expression {
        Literal(_)
        | Constant(_)
        | Override(_)
        | ZeroValue(_)
        | FunctionArgument(_)
        | GlobalVariable(_)
        | LocalVariable(_)
        | CallResult(_)
        | AtomicResult { .. }
        | WorkGroupUniformLoadResult { .. } => {}
        AccessIndex { base: only, .. }
        | Splat { value: only, .. }
        | Swizzle { vector: only, .. }
        | Load { pointer: only }
        | Unary { expr: only, .. }
        | Derivative { expr: only, .. }
        | Relational { argument: only, .. }
        | As { expr: only, .. }
        | Bitcast { expr: only, .. }
        | ArrayLength(only) => visit(only),
        Access { base: left, index: right } | Binary { left, right, .. } => {
            [left, right].into_iter().for_each(visit);
        }
        Select { condition, accept, reject } => {
            [condition, accept, reject].into_iter().for_each(visit)
        }
        Compose { components, .. } => components.iter_mut().for_each(visit),
        Math { arg, arg1, arg2, arg3, .. } => {
            [arg1, arg2, arg3].into_iter().flatten().chain([arg]).for_each(visit);
        }
        ImageSample {
            image, sampler, coordinate, array_index, offset, level, depth_ref, ..
        } => {
            match level {
                SampleLevel::Auto | SampleLevel::Zero => {}
                SampleLevel::Exact(only) | SampleLevel::Bias(only) => visit(only),
                SampleLevel::Gradient { x, y } => [x, y].into_iter().for_each(&mut visit),
            }
            let optional = [array_index, offset, depth_ref].into_iter().flatten();
            optional.chain([image, sampler, coordinate]).for_each(visit);
        }
        ImageLoad { image, coordinate, array_index, sample, level } => {
            [array_index, sample, level]
                .into_iter()
                .flatten()
                .chain([image, coordinate])
                .for_each(visit);
        }
        ImageQuery { image, query } => {
            if let naga::ImageQuery::Size { level: Some(level) } = query {
                visit(level);
            }
            visit(image);
        }
        _ => return false,
    }
    true
}

/// Leaves out results and what nested blocks refer to. False as for [`each_operand`].
pub fn each_statement_operand(statement: &mut Statement, mut visit: impl FnMut(&mut Expr)) -> bool {
    use Statement::*;
    match statement {
        Emit(_)
        | Block(_)
        | Loop { .. }
        | Break
        | Continue
        | Kill
        | ControlBarrier(_)
        | MemoryBarrier(_) => {}
        If { condition: only, .. }
        | Switch { selector: only, .. }
        | WorkGroupUniformLoad { pointer: only, .. } => visit(only),
        Return { value } => value.iter_mut().for_each(visit),
        Store { pointer, value } => [pointer, value].into_iter().for_each(visit),
        ImageStore { image, coordinate, array_index, value }
        | ImageAtomic { image, coordinate, array_index, value, .. } => {
            array_index.iter_mut().chain([image, coordinate, value]).for_each(visit);
        }
        Atomic { pointer, fun, value, .. } => {
            if let AtomicFunction::Exchange { compare: Some(compare) } = fun {
                visit(compare);
            }
            [pointer, value].into_iter().for_each(visit);
        }
        Call { arguments, .. } => arguments.iter_mut().for_each(visit),
        _ => return false,
    }
    true
}
