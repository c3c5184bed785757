//! Visits the values that an expression or a statement refers to.

use naga::{AtomicFunction, Expression, GatherMode, Statement};

use super::{RewriteError, Value};

pub fn for_each_operand(
    expression: &mut Expression,
    visit: &mut dyn FnMut(&mut Value),
) -> Result<(), RewriteError> {
    use Expression as E;
    match expression {
        E::Literal(_)
        | E::Constant(_)
        | E::Override(_)
        | E::ZeroValue(_)
        | E::FunctionArgument(_)
        | E::GlobalVariable(_)
        | E::LocalVariable(_) => {}
        result if is_result(result) => {}
        E::AccessIndex { base: only, .. }
        | E::Splat { value: only, .. }
        | E::Swizzle { vector: only, .. }
        | E::Load { pointer: only }
        | E::Unary { expr: only, .. }
        | E::Relational { argument: only, .. }
        | E::As { expr: only, .. }
        | E::Bitcast { expr: only, .. }
        | E::ArrayLength(only) => visit(only),
        E::Access { base: first, index: second } | E::Binary { left: first, right: second, .. } => {
            [first, second].into_iter().for_each(visit);
        }
        E::Select { condition, accept, reject } => [condition, accept, reject].into_iter().for_each(visit),
        E::Compose { components, .. } => components.iter_mut().for_each(visit),
        E::Math { arg, arg1, arg2, arg3, .. } => {
            [Some(arg), arg1.as_mut(), arg2.as_mut(), arg3.as_mut()].into_iter().flatten().for_each(visit);
        }
        _ => return Err(RewriteError::Unsupported),
    }
    Ok(())
}

/// Whether a statement gives this expression its value, so that it is never emitted.
pub fn is_result(expression: &Expression) -> bool {
    matches!(
        expression,
        Expression::CallResult(_)
            | Expression::AtomicResult { .. }
            | Expression::WorkGroupUniformLoadResult { .. }
            | Expression::SubgroupBallotResult
            | Expression::SubgroupOperationResult { .. }
    )
}

/// The values of a statement that holds no blocks.
#[derive(Default)]
pub struct StatementValues<'a> {
    pub operands: Vec<&'a mut Value>,
    /// Results, and operands that must stay constant.
    pub fixed: Vec<&'a mut Value>,
}

pub fn statement_values(statement: &mut Statement) -> Result<StatementValues<'_>, RewriteError> {
    use Statement as S;
    let mut values = StatementValues::default();
    let StatementValues { operands, fixed } = &mut values;
    match statement {
        S::Break | S::Continue | S::Kill | S::ControlBarrier(_) | S::MemoryBarrier(_) => {}
        S::Return { value } => operands.extend(value),
        S::Store { pointer, value } => operands.extend([pointer, value]),
        S::DebugPrintf { arguments, .. } => operands.extend(arguments),
        S::Atomic { pointer, fun, value, result } => {
            operands.extend([pointer, value]);
            if let AtomicFunction::Exchange { compare } = fun {
                operands.extend(compare);
            }
            fixed.extend(result);
        }
        S::Call { arguments, result, .. } => {
            operands.extend(arguments);
            fixed.extend(result);
        }
        S::SubgroupBallot { predicate, result } => {
            operands.extend(predicate);
            fixed.push(result);
        }
        S::WorkGroupUniformLoad { pointer: argument, result }
        | S::SubgroupCollectiveOperation { argument, result, .. }
        | S::SubgroupBallotFindBit { argument, result, .. } => {
            operands.push(argument);
            fixed.push(result);
        }
        S::SubgroupGather { mode, argument, result } => {
            operands.push(argument);
            fixed.push(result);
            match mode {
                GatherMode::BroadcastFirst | GatherMode::QuadSwap(_) => {}
                GatherMode::Broadcast(lane) | GatherMode::QuadBroadcast(lane) => fixed.push(lane),
                GatherMode::Shuffle(lane)
                | GatherMode::ShuffleDown(lane)
                | GatherMode::ShuffleUp(lane)
                | GatherMode::ShuffleXor(lane) => operands.push(lane),
            }
        }
        _ => return Err(RewriteError::Unsupported),
    }
    Ok(values)
}
