//! Tests of the real command line, in temporary projects, on a real device.

mod audit;
mod bless;
mod cases;
mod check;
mod cuda;
mod diff;
mod docs;
mod exec;
mod files;
mod formulas;
mod init;
mod install;
mod refresh;
mod reports;
mod sanitize;
mod slips;
mod store;
mod suite;
mod support;
mod verify;
mod watch;
mod wgpu;
