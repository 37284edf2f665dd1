//! `device compare`: as `compare`, with the device doing the method's work.

use super::{Spent, Timed};
use crate::compare::report::{self, Report};
use crate::compare::{CloudArgs, pairs, read_both};
use crate::input::InputArgs;
use crate::method::MethodArgs;
use crate::output::Output;
use crate::status::Status;
use cloudgap::compare::{Comparer, Options, PairList};
use cloudgap::device::Device;
use cloudgap::error::{Result, bail};
use cloudgap::read;
use std::sync::{Arc, Mutex};

/// Compare two clouds on the device, with the defaults of `compare`
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    clouds: CloudArgs,
    /// Ask whether the distance is above this
    #[arg(long, value_name = "DISTANCE", allow_negative_numbers = true)]
    threshold: Option<f64>,
    #[command(flatten)]
    method: MethodArgs,
    #[command(flatten)]
    input: InputArgs,
}

impl Args {
    pub fn run(self, device: Device, output: Output) -> Result<Status> {
        let options = Options {
            threshold: self.threshold,
            ..self.method.options()?
        };
        let (reading, device) = (self.input.options(), Arc::new(Mutex::new(device)));
        let spent = || {
            let device = device.lock().expect("no thread panics while it talks");
            Spent::new(&device, device.peak())
        };
        let status = match (&self.clouds.pairs, &self.clouds.a, &self.clouds.b) {
            (Some(path), ..) => {
                // The first cloud that can be read decides which model fits.
                let list = PairList::read(path)?;
                let mut names = list.rows.iter().map(|row| list.path(&row.a));
                let first = names.find_map(|name| read::cloud(&name, &reading).ok());
                let dims = first.map_or(0, |cloud| cloud.dims());
                let comparer = Comparer::on_device(&options, dims, device.clone())?;
                pairs::run(&comparer, &options, (path, &list), &reading, output)?
            }
            (None, Some(a), Some(b)) => {
                let clouds = read_both([a, b], &reading)?;
                let comparer = Comparer::on_device(&options, clouds[0].dims(), device.clone())?;
                let result = comparer.compare(&clouds[0], &clouds[1])?;
                let (a, b) = (a.to_string_lossy(), b.to_string_lossy());
                let (report, spent) = (Report::new(&a, &b, &result), spent());
                let status = report::status(&result);
                report::keep_status(output.print(&Timed { report, spent }), status)?
            }
            _ => bail!("name two clouds, or a list with --pairs"),
        };
        if !output.json || self.clouds.pairs.is_some() {
            eprintln!("at most: {}", spent());
        }
        Ok(status)
    }
}
