//! goldbin tests GPU kernels against golden files.
//!
//! Data flows one way, and no module imports one to its right:
//! `array -> formula -> case -> golden -> runner -> compare -> report -> check -> audit -> cli`.
//! The other modules are vocabulary that all of them may use.

pub mod array;
pub mod audit;
pub mod case;
pub mod check;
pub mod cli;
pub mod compare;
pub mod diagnostic;
pub mod finding_kind;
pub mod formula;
pub mod golden;
pub mod harness;
pub mod interrupt;
pub mod process;
pub mod project;
pub mod report;
pub mod runner;
pub mod tolerance;
