//! `device search`.

use super::gallery::held;
use super::{Spent, Timed, for_each};
use crate::input::InputArgs;
use crate::output::Output;
use crate::search::{About, Report, SearchArgs};
use cloudgap::device::Device;
use cloudgap::error::{Result, ensure};
use cloudgap::gallery::{self, Answer, Margin};
use cloudgap_core::gallery::Match;
use cloudgap_core::link::{GalleryInfo, MAX_MATCHES};
use std::path::PathBuf;
use std::process::ExitCode;

/// Find each query's nearest references in the device's gallery
#[derive(clap::Args)]
pub struct Args {
    /// The queries: files, folders, FILE#N or FILE#A..B
    #[arg(required = true)]
    set: Vec<PathBuf>,
    #[command(flatten)]
    search: SearchArgs,
    #[command(flatten)]
    input: InputArgs,
}

impl Args {
    /// Refuses what no device could do.
    pub fn check(&self) -> Result<()> {
        ensure!(
            (1..=MAX_MATCHES).contains(&self.search.top),
            "a device gives 1 to {MAX_MATCHES} matches"
        );
        Ok(())
    }

    pub fn run(self, device: &mut Device, output: Output) -> Result<ExitCode> {
        let GalleryInfo {
            header,
            screened,
            options,
            ..
        } = held(device)?;
        let (top, settings) = (self.search.top, &header.settings);
        ensure!(
            header.references > 0,
            "the device's gallery has no references: enrol some"
        );
        let options = self.search.options(options);
        let about = About::new(settings, screened, output);

        let set = (&self.set[..], &self.input);
        for_each(device, set, output, |device, _, entry| {
            let query = gallery::narrowed(&header, &entry.cloud)?;
            let margin = Margin::new(settings, options, &entry.cloud, &query);
            let (found, usage) = device.search(&query, margin.options(), top)?;
            let matches = found.matches.iter().map(|(found, label)| Match {
                index: found.index,
                label,
                distance: found.distance,
                bounds: found.bounds,
                converged: found.converged,
                yaw: found.yaw,
            });
            let matches: Vec<_> = matches.collect();
            let answer = Answer {
                decided: found.proven || options.decides_yaw(&matches, found.solves),
                matches,
                solves: found.solves,
                proven: found.proven,
                unfamiliar: found.unfamiliar,
            };
            let answer = margin.cover(answer);
            let report = Report::new(entry, &answer, options.turns > 0, &about);
            let spent = Spent::new(device, usage);
            let status = report.status();
            output.print(&Timed { report, spent })?;
            Ok(status)
        })
    }
}
