//! The formula language: against NumPy, and through `gen`.

mod numpy;
