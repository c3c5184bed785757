//! Works out what is computed from specialization constants, which neither spirq nor naga can do in full.

use std::collections::{HashMap, HashSet};

use spirq::spirv::Op;

use super::all;
use super::edit::{Editor, encode};

/// Replaces each operation on booleans and 32-bit integers by its result.
pub fn fold(words: &[u32]) -> Vec<u32> {
    let truths: HashSet<_> = all(words, Op::TypeBool).filter_map(<[u32]>::first).collect();
    let integers = all(words, Op::TypeInt).filter(|operands| operands.get(1) == Some(&32));
    let integers: HashSet<_> = integers.map(|operands| operands[0]).collect();
    let (mut values, mut composites) = (HashMap::new(), HashMap::<u32, Vec<u32>>::new());
    Editor::new(words).finish(|instruction| {
        let &[_, ty, id, ref rest @ ..] = instruction.0 else { return None };
        let value = match (instruction.op()?, rest) {
            (Op::ConstantTrue | Op::SpecConstantTrue, []) => 1,
            (Op::ConstantFalse | Op::SpecConstantFalse, []) => 0,
            (Op::Constant | Op::SpecConstant, &[value]) if integers.contains(&ty) => value,
            (Op::ConstantComposite | Op::SpecConstantComposite, parts) => {
                composites.insert(id, parts.to_vec());
                return None;
            }
            (Op::SpecConstantOp, &[op, whole, index]) if op == Op::CompositeExtract as u32 => {
                *values.get(composites.get(&whole)?.get(index as usize)?)?
            }
            (Op::SpecConstantOp, [op, operands @ ..]) if integers.contains(&ty) || truths.contains(&ty) => {
                let operands: Option<Vec<u32>> = operands.iter().map(|id| values.get(id).copied()).collect();
                apply(Op::from_u32(*op)?, &operands?)?
            }
            _ => return None,
        };
        values.insert(id, value);
        instruction.is(Op::SpecConstantOp).then(|| match value {
            _ if integers.contains(&ty) => encode(Op::Constant, &[ty, id, value]),
            0 => encode(Op::ConstantFalse, &[ty, id]),
            _ => encode(Op::ConstantTrue, &[ty, id]),
        })
    })
}

fn apply(op: Op, operands: &[u32]) -> Option<u32> {
    let (a, b) = match (op, operands) {
        (Op::SNegate, &[a]) => return Some(a.wrapping_neg()),
        (Op::Not, &[a]) => return Some(!a),
        (Op::LogicalNot, &[a]) => return Some(a ^ 1),
        (Op::Select, &[condition, a, b]) => return Some(if condition == 0 { b } else { a }),
        (_, &[a, b]) => (a, b),
        _ => return None,
    };
    let (x, y) = (a.cast_signed(), b.cast_signed());
    Some(match op {
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b)?,
        Op::UMod => a.checked_rem(b)?,
        Op::SDiv => x.checked_div(y)?.cast_unsigned(),
        Op::SRem => x.checked_rem(y)?.cast_unsigned(),
        Op::SMod => (i64::from(x.checked_rem(y)?) + i64::from(y)).checked_rem(y.into())? as u32,
        Op::ShiftLeftLogical => a.checked_shl(b)?,
        Op::ShiftRightLogical => a.checked_shr(b)?,
        Op::ShiftRightArithmetic => x.checked_shr(b)?.cast_unsigned(),
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseXor => a ^ b,
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (x < y).into(),
        Op::SLessThanEqual => (x <= y).into(),
        Op::SGreaterThan => (x > y).into(),
        Op::SGreaterThanEqual => (x >= y).into(),
        _ => return None,
    })
}
