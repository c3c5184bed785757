//! `goldbin devices`.

use std::thread;

use itertools::Itertools;

use super::{CommandResult, Context, output};
use crate::case::RunnerKind;
use crate::report::Exit;
use crate::runner::worker;

/// List the devices that kernels can run on
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Print the devices as a JSON list, which is empty if there are none
    #[arg(long)]
    json: bool,
}

const EXAMPLES: &str = "\
Examples:
  goldbin devices                 list them; `*` marks the one that each runner prefers
  goldbin check --device gl       choose one by its backend, its type or a part of its name";

const HEADINGS: [&str; 6] = ["runner", "name", "type", "backend", "arch", "driver"];

impl Args {
    pub fn run(self, _context: &Context) -> CommandResult {
        let lists = thread::scope(|scope| {
            let runners = [RunnerKind::Wgpu, RunnerKind::Cuda];
            runners
                .map(|kind| scope.spawn(move || (kind, worker::list_devices(kind))))
                .map(|list| list.join())
        });
        if self.json {
            let devices = lists.into_iter().flatten().flat_map(|(_, list)| list.unwrap_or_default());
            output::line(serde_json::to_string_pretty(&devices.collect_vec())?);
            return Ok(Exit::Passed);
        }
        let (mut rows, mut absent) = (vec![HEADINGS.map(str::to_owned)], Vec::new());
        for (kind, list) in lists.into_iter().flatten() {
            match list {
                Ok(devices) => rows.extend(devices.into_iter().enumerate().map(|(index, device)| {
                    let runner = format!("{kind}{}", if index == 0 { " *" } else { "" });
                    [runner, device.name, device.kind.to_string(), device.backend, device.arch, device.driver]
                })),
                Err(reason) => absent.push(format!("{kind}: {reason}")),
            }
        }
        if rows.len() == 1 {
            return Err(format!("there is no device\n{}", absent.join("\n")).into());
        }
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        for row in &rows {
            let mut cells = row.iter().enumerate().map(|(column, cell)| format!("{cell:0$}", width(column)));
            output::line(cells.join("  ").trim_end());
        }
        absent.iter().for_each(output::line);
        Ok(Exit::Passed)
    }
}
