//! Adds up QEMU's log of the blocks of code that it translates and runs.

use super::image::Image;
use super::{Cost, timing};
use anyhow::{Context, Result};
use std::collections::HashMap;
use std::io::BufRead;

/// The log items that [`read`] needs. Without `nochain`, a block that loops is logged once.
pub const LOG_ITEMS: &str = "in_asm,exec,nochain";

/// What a run cost.
#[derive(Default)]
pub struct Trace {
    /// From reset to exit.
    pub whole: Cost,
    /// Each measured region.
    pub regions: Vec<Cost>,
    /// Within the regions, by the address of the block.
    pub blocks: HashMap<u64, Cost>,
}

pub fn read(mut log: impl BufRead, image: &Image) -> Result<Trace> {
    let markers = ["region_start", "region_end"].map(|name| image.address_of(name));
    let mut trace = Trace::default();
    // For each block's first address: the cost of one pass, and the address after it.
    let mut known: HashMap<u64, (Cost, u64)> = HashMap::new();
    let mut listed = 0;
    let mut measuring = false;
    let mut last: Option<(u64, Cost, u64)> = None;

    let mut line = String::new();
    while log.read_line(&mut line)? > 0 {
        if line.starts_with("0x") {
            // An instruction of a new block, which is the next to run.
            listed += 1;
        } else if line.starts_with("Trace") {
            // Trace CPU: HOST_ADDRESS [BASE/ADDRESS/FLAGS/FLAGS] SYMBOL
            let field = line.split('/').nth(1).context("unknown trace format")?;
            let address = u64::from_str_radix(field, 16)?;
            if listed > 0 {
                let (cycles, bytes) = match image.is_arm() {
                    true => timing::straight_line(image.code(address)?, listed),
                    false => (0, 0),
                };
                let instructions = std::mem::take(&mut listed) as u64;
                let cost = Cost {
                    cycles,
                    instructions,
                };
                known.insert(address, (cost, address + bytes as u64));
            }
            // Only now is it known whether the last block ended in a taken branch.
            if let Some((start, mut cost, end)) = last {
                cost.cycles += u64::from(address != end) * timing::REFILL;
                trace.whole += cost;
                if let Some(region) = trace.regions.last_mut().filter(|_| measuring) {
                    *region += cost;
                    *trace.blocks.entry(start).or_default() += cost;
                }
            }
            if Some(address) == markers[0] {
                trace.regions.push(Cost::default());
                measuring = true;
            } else if Some(address) == markers[1] {
                measuring = false;
            }
            let unlisted = "QEMU listed no instructions: it must be built with capstone";
            let &(cost, end) = known.get(&address).context(unlisted)?;
            last = Some((address, cost, end));
        }
        line.clear();
    }
    Ok(trace)
}
