//! What a mutant does, in words and as an edit of the kernel's source.

use std::hash::{DefaultHasher, Hash, Hasher};

use naga::BinaryOperator;

use super::edit::{Code, Edit, symbol, with_whole_name};
use super::expressions::ConstantEdit;
use super::{Mutant, MutantId, MutantKind};
use crate::diagnostic::{Location, Span};
use crate::runner::wgpu::source::{Language, SourceMap};

/// The spans in it are those of operands, which lie elsewhere if they have a name.
#[derive(Clone, Copy, Debug)]
pub(super) enum Change {
    Operator {
        from: BinaryOperator,
        to: BinaryOperator,
        right: naga::Span,
    },
    Function {
        from: &'static str,
        to: &'static str,
    },
    Unnegate,
    Index {
        up: bool,
    },
    /// With `side`, the constant is one operand of the expression at the mutant's span.
    Constant {
        text: ConstantEdit,
        side: Option<Side>,
    },
    DropStore,
    DropAtomic,
    DropBarrier,
    PlainAtomic,
    Branch {
        place: naga::Span,
        to: bool,
    },
    Select {
        place: naga::Span,
        to: bool,
    },
    /// One side of `&&` or `||` no longer counts.
    LeftSide {
        to: bool,
    },
    RightSide {
        to: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Side {
    pub op: BinaryOperator,
    pub right: naga::Span,
    pub is_right: bool,
}

impl Change {
    fn describe(&self) -> (MutantKind, String) {
        use BinaryOperator::{Greater, GreaterEqual, Less, LessEqual};
        use MutantKind as Kind;
        let plain = |kind, text: &str| (kind, text.to_owned());
        match *self {
            Self::Operator { from, to, .. } => {
                let moves_bound =
                    matches!((from.min(to), from.max(to)), (Less, LessEqual) | (Greater, GreaterEqual));
                let kind = if moves_bound { Kind::Bound } else { Kind::Operator };
                (kind, format!("`{}` becomes `{}`", symbol(from), symbol(to)))
            }
            Self::Function { from, to } => (Kind::Operator, format!("`{from}` becomes `{to}`")),
            Self::Unnegate => plain(Kind::Operator, "the negation is dropped"),
            Self::Index { .. } => plain(Kind::Index, "the index is off by one"),
            Self::Constant { .. } => plain(Kind::Constant, "the constant is changed"),
            Self::DropStore => plain(Kind::Store, "the store is dropped"),
            Self::DropAtomic => plain(Kind::Store, "the atomic operation is dropped"),
            Self::DropBarrier => plain(Kind::Barrier, "the barrier is dropped"),
            Self::PlainAtomic => plain(Kind::Atomic, "the atomic operation becomes a plain load and store"),
            Self::Branch { to, .. } | Self::Select { to, .. } => {
                (Kind::Branch, format!("the condition is always {to}"))
            }
            Self::LeftSide { to } => (Kind::Branch, format!("the left side is always {to}")),
            Self::RightSide { to } => (Kind::Branch, format!("the right side is always {to}")),
        }
    }

    fn edit(&self, map: &SourceMap, site: &Span) -> Option<Edit> {
        let code = Code::new(site);
        let inside = |operand| map.span(operand).and_then(|operand| code.part(&with_whole_name(operand)));
        match *self {
            Self::Operator { from, to, right } => code.swap_operator(from, to, inside(right)),
            Self::Function { from, to } => code.replace_prefix(from, to),
            Self::Unnegate => code.replace_prefix("-", ""),
            Self::Index { up } => code.move_index(up),
            Self::Constant { text, side: None } => code.change_constant(site.range.clone(), text),
            Self::Constant { text, side: Some(Side { op, right, is_right }) } => {
                code.change_constant(code.operand(op, inside(right), is_right)?, text)
            }
            Self::DropStore => code.drop_assignment().or_else(|| code.drop_call("atomicStore")),
            Self::DropAtomic => code.drop_call("atomic"),
            Self::DropBarrier => code.drop_call(""),
            Self::PlainAtomic => code.replace_prefix("atomic", "nonAtomic"),
            Self::Branch { place, to } => Some(Edit::new(inside(place).or_else(|| code.if_condition())?, to)),
            Self::Select { place, to } => {
                Some(Edit::new(inside(place).or_else(|| code.last_argument())?, to))
            }
            Self::LeftSide { to } | Self::RightSide { to } => {
                // The other value would decide the whole condition, which the branch's own mutants do.
                let op = code.logical_operator().filter(|op| (*op == BinaryOperator::LogicalAnd) == to)?;
                Some(Edit::new(code.operand(op, None, matches!(self, Self::RightSide { .. }))?, to))
            }
        }
    }
}

impl Mutant {
    pub(super) fn new(map: &SourceMap, span: naga::Span, change: &Change) -> Option<Self> {
        let (kind, description) = change.describe();
        let mut hasher = DefaultHasher::new();
        let (location, before, after) = if map.language == Language::Spirv {
            let location =
                Location { file: map.path.display().to_string(), line: 0, column: span.to_range()?.start };
            (location, Vec::new(), Vec::new())
        } else {
            // A prelude differs from variant to variant, and is part of the case.
            let site = map.span(span).filter(|site| site.source.path.extension().is_some())?;
            if map.starts_in_macro(span) {
                // Only its line and its end are known, which is too little for a diff.
                site.range.end.hash(&mut hasher);
                (site.location(), Vec::new(), Vec::new())
            } else {
                let edit = change.edit(map, &with_whole_name(site.clone()))?;
                let (before, after) = edit.lines(&site.source.text);
                (Span::new(&site.source, edit.range).location(), before, after)
            }
        };
        (&location, &description, &after).hash(&mut hasher);
        Some(Self { id: MutantId(hasher.finish()), kind, description, location, before, after })
    }
}
