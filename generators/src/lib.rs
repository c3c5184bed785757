//! Random data and CPU references: plain functions on `ndarray` arrays.
