//! Works out a variant's buffers: their layouts, their roles and where their data comes from.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::file::{BufferTable, FieldTable};
use super::spanned::{self, At};
use super::template::{Filler, Template};
use super::values::{Either, Expr, FromValue, Scalar, Value, deserialize_from_value, items, python_literal};
use super::{Buffer, Data, PartRule, Role};
use crate::array::{Class, Dtype, Element, Field, Layout, Record};
use crate::diagnostic::{Diagnostic, Span};
use crate::formula::{Formula, Param, Scope};
use crate::tolerance::Unordered;

/// A formula, a number, a list of numbers, or a table that names a file.
#[derive(Debug, JsonSchema)]
#[schemars(with = "Either<Scalar, Either<Vec<serde_json::Value>, DataTable>>", rename = "Data")]
pub struct DataSpec {
    pub source: DataSource,
    pub span: Span,
}

#[derive(Debug)]
pub enum DataSource {
    Formula(Formula),
    /// A list with no lists in it, as formula text. It fills any shape of its length.
    Flat {
        array: String,
        len: usize,
    },
    File {
        path: Template,
        member: Option<Template>,
    },
    Generated {
        path: Template,
        member: Option<Template>,
    },
    Recorded,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DataTable {
    /// A `.bin`, `.npy` or `.npz` file, from the case's folder.
    file: Option<Template>,
    /// A file that the `generator` writes, from the folder that it runs in.
    generated: Option<Template>,
    /// The array to take from an `.npz`.
    member: Option<Template>,
    /// The golden is what the kernel gave when `goldbin bless` ran it.
    #[serde(default)]
    recorded: bool,
}

deserialize_from_value!(DataSpec);

impl FromValue for DataSpec {
    type Table = DataTable;

    fn from_value(value: Value<DataTable>, span: Span) -> Result<Self, Diagnostic> {
        let source = match value {
            Value::Scalar(Param::Text(text)) => DataSource::Formula(Formula::parse(&text, span.clone())?),
            Value::Scalar(number) => {
                DataSource::Formula(Formula::parse(&python_literal(&number), span.clone())?)
            }
            Value::List(list) => {
                let array = format!("np.array({})", python_list(&list)?);
                if list.iter().all(|item| matches!(item.value, Value::Scalar(_))) {
                    if list.iter().any(|item| matches!(item.value, Value::Scalar(Param::Text(_)))) {
                        note_names(&Formula::parse(&array, span.clone())?);
                    }
                    DataSource::Flat { array, len: list.len() }
                } else {
                    DataSource::Formula(Formula::parse(&array, span.clone())?)
                }
            }
            Value::Table(DataTable { file, generated, member, recorded }) => {
                match (file, generated, recorded) {
                    (Some(path), None, false) => DataSource::File { path, member },
                    (None, Some(path), false) => DataSource::Generated { path, member },
                    (None, None, true) if member.is_none() => DataSource::Recorded,
                    _ => {
                        return Err(
                            span.error("give exactly one of `file`, `generated` and `recorded = true`")
                        );
                    }
                }
            }
        };
        if let DataSource::Formula(formula) = &source {
            note_names(formula);
        }
        Ok(Self { source, span })
    }
}

fn note_names(formula: &Formula) {
    spanned::note_names(|names| names.elsewhere.extend(formula.free_names().to_vec()));
}

fn python_list(list: &[At<Value<DataTable>>]) -> Result<String, Diagnostic> {
    let item = |item: &At<Value<DataTable>>| match &item.value {
        Value::Scalar(value) => Ok(python_literal(value)),
        Value::List(inner) => python_list(inner),
        Value::Table(_) => Err(item.span.error("expected a number here")),
    };
    Ok(format!("[{}]", list.iter().map(item).collect::<Result<Vec<_>, _>>()?.join(", ")))
}

#[derive(Debug, JsonSchema)]
#[schemars(with = "Either<bool, AxisTable>", inline)]
pub enum UnorderedSpec {
    Whole(bool),
    Along(Expr),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AxisTable {
    axis: Expr,
}

deserialize_from_value!(UnorderedSpec);

impl FromValue for UnorderedSpec {
    type Table = AxisTable;

    fn from_value(value: Value<AxisTable>, span: Span) -> Result<Self, Diagnostic> {
        match value {
            Value::Scalar(Param::Bool(unordered)) => Ok(Self::Whole(unordered)),
            Value::Table(table) => Ok(Self::Along(table.axis)),
            _ => Err(span.error("`unordered` is true, or a table such as { axis = -1 }")),
        }
    }
}

impl BufferTable {
    pub fn has_init(&self) -> bool {
        self.init.is_some() || self.fields.values().any(|field| field.init.is_some())
    }

    pub fn has_golden(&self) -> bool {
        self.golden.is_some() || self.fields.values().any(|field| field.golden.is_some())
    }

    pub fn is_checked(&self) -> bool {
        self.has_golden() || self.verify.is_some()
    }

    fn role(&self) -> Role {
        match (self.has_init(), self.is_checked()) {
            _ if self.scratch => Role::Scratch,
            (true, true) => Role::InPlace,
            (true, false) => Role::Input,
            (false, _) => Role::Output,
        }
    }
}

pub struct Resolver<'a> {
    pub scope: &'a Scope,
    pub fill: Filler<'a>,
}

impl Resolver<'_> {
    pub fn buffer(&self, name: &At<String>, table: &BufferTable) -> Result<Buffer, Diagnostic> {
        let element = match &table.dtype {
            Some(dtype) => self.dtype(dtype)?.into(),
            None => self.record(name, table)?,
        };
        let layout =
            Layout::new(element, self.sizes(&table.shape)?).map_err(|cause| table.shape.span.error(cause))?;
        let formula = |key: &Option<Expr>| key.as_ref().map(Expr::to_formula).transpose();
        let mut parts = vec![PartRule { tolerance: table.tolerance.clone(), mask: formula(&table.mask)? }];
        if table.dtype.is_none() {
            let part = |(field, stays_exact): (&FieldTable, bool)| {
                let shared = table.tolerance.as_ref().filter(|_| !stays_exact);
                let tolerance = field.tolerance.as_ref().or(shared).cloned();
                Ok::<_, Diagnostic>(PartRule { tolerance, mask: formula(&field.mask)? })
            };
            parts = table.fields.values().zip(layout.integers_beside_floats()).map(part).try_collect()?;
        }
        Ok(Buffer {
            name: name.value.clone(),
            span: name.span.clone(),
            role: table.role(),
            init: self.contents(&layout, &table.init, table.fields.values().map(|field| &field.init))?,
            golden: self.contents(
                &layout,
                &table.golden,
                table.fields.values().map(|field| &field.golden),
            )?,
            parts,
            unordered: self.unordered(table, layout.shape.len())?,
            verify: formula(&table.verify)?,
            allow_weak: table.allow_weak.as_ref().map_or(Ok(false), |allowed| allowed.holds(self.scope))?,
            layout,
        })
    }

    fn dtype(&self, name: &Template) -> Result<Dtype, Diagnostic> {
        let text = self.fill.text(name)?;
        text.parse().map_err(|cause| match name.span.error(cause) {
            error if self.fill.params.contains_key(&text) => {
                error.help(format!("write \"{{{text}}}\" for the parameter"))
            }
            error => error,
        })
    }

    fn sizes(&self, sizes: &[Expr]) -> Result<Vec<usize>, Diagnostic> {
        sizes.iter().map(|size| size.count(self.scope)).collect()
    }

    /// Offsets and the stride default to those of a C struct.
    fn record(&self, name: &At<String>, table: &BufferTable) -> Result<Element, Diagnostic> {
        let size_or = |key: &Option<Expr>, default: usize| {
            key.as_ref().map_or(Ok(default), |size| size.count::<u32>(self.scope).map(|size| size as usize))
        };
        let (mut end, mut widest) = (0usize, 1);
        let mut fields = Vec::new();
        for (name, field) in &table.fields {
            let dtype = self.dtype(&field.dtype)?;
            let layout = Layout::new(dtype, self.sizes(items(&field.shape))?)
                .map_err(|cause| name.span.error(cause))?;
            let alignment = dtype.unpacked_size() / if dtype.class() == Class::Complex { 2 } else { 1 };
            let offset = size_or(&field.offset, end.next_multiple_of(alignment))?;
            (end, widest) = (end.max(offset + layout.byte_len()), widest.max(alignment));
            fields.push(Field { name: name.value.clone(), dtype, shape: layout.shape, offset });
        }
        let stride = size_or(&table.stride, end.next_multiple_of(widest))?;
        Ok(Record::new(fields, stride).map_err(|cause| name.span.error(cause))?.into())
    }

    fn contents<'a>(
        &self,
        layout: &Layout,
        whole: &Option<DataSpec>,
        fields: impl Iterator<Item = &'a Option<DataSpec>>,
    ) -> Result<Option<Data>, Diagnostic> {
        let data = |spec: &Option<DataSpec>, shape: &[usize]| {
            spec.as_ref().map(|spec| self.data(spec, shape)).transpose()
        };
        let fields: Vec<_> =
            fields.zip(layout.parts()).map(|(spec, (_, _, shape))| data(spec, &shape)).try_collect()?;
        if fields.iter().any(Option::is_some) {
            Ok(Some(Data::Fields(fields)))
        } else {
            data(whole, &layout.shape)
        }
    }

    fn data(&self, spec: &DataSpec, shape: &[usize]) -> Result<Data, Diagnostic> {
        let span = spec.span.clone();
        Ok(match &spec.source {
            DataSource::Formula(formula) => Data::Formula(formula.clone()),
            DataSource::Flat { len, .. } if *len != shape.iter().product::<usize>() => {
                return Err(span.error(format!("this list has {len} values, but the shape is {shape:?}")));
            }
            DataSource::Flat { array, .. } => {
                Data::Formula(Formula::parse(&format!("{array}.reshape({shape:?})"), span)?)
            }
            DataSource::File { path, member } => {
                Data::File { path: self.fill.existing_file(path)?, member: self.fill.optional(member)?, span }
            }
            DataSource::Generated { path, member } => Data::Generated {
                path: self.fill.inner_path(path)?,
                member: self.fill.optional(member)?,
                span,
            },
            DataSource::Recorded => Data::Recorded(span),
        })
    }

    fn unordered(&self, table: &BufferTable, rank: usize) -> Result<Option<Unordered>, Diagnostic> {
        let axis = match &table.unordered {
            None | Some(UnorderedSpec::Whole(false)) => return Ok(None),
            Some(UnorderedSpec::Whole(true)) => return Ok(Some(Unordered::All)),
            Some(UnorderedSpec::Along(axis)) => axis,
        };
        let (value, rank) = (axis.value(self.scope)?, rank as i128);
        match value.as_integer() {
            Some(index) if (-rank..rank).contains(&index) => {
                Ok(Some(Unordered::Axis(index.rem_euclid(rank) as usize)))
            }
            _ => Err(axis.unexpected(&format!("an axis of a buffer with {rank} dimensions"), &value)),
        }
    }
}
