//! Tests of bless.
