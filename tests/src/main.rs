//! The program behind `tests/run cycles` and `tests/run bench`.

use anyhow::{Result, ensure};
use clap::Parser;
use cloudgap_tests::cycles::Estimate;
use cloudgap_tests::{bench, workloads};

#[derive(Parser)]
#[command(bin_name = "tests/run")]
enum Command {
    /// Print each workload's name, then its estimated Cortex-M4 cycles
    Cycles {
        /// Only the workloads whose names start with this
        name: Option<String>,
        /// Add instructions, memory, and each function's share
        #[arg(long)]
        profile: bool,
    },
    /// Print host timings beside the peers'
    Bench {
        /// Only the benchmarks whose names start with this, or `survey` for every feature and interface
        name: Option<String>,
        /// For `survey`: only the rows that hold all these words
        words: Vec<String>,
    },
    /// Check a card's losses and slopes against the CPU's, and time both beside PyTorch
    Cuda,
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Cycles { name, profile } => {
            for workload in select(workloads::ALL, |workload| workload.name, name)? {
                let Some(estimate) = (workload.run)()? else {
                    continue;
                };
                println!("{} {}", workload.name, estimate.mean.cycles);
                if profile {
                    print_profile(&estimate);
                }
                if let Err(excess) = workload.check(&estimate) {
                    eprintln!("warning: {excess}");
                }
            }
        }
        Command::Cuda => bench::cuda()?,
        Command::Bench { name, words } if name.as_deref() == Some("survey") => {
            bench::survey(&words)?
        }
        Command::Bench { name, words } => {
            ensure!(words.is_empty(), "only `survey` takes more words");
            let benchmarks = select(bench::ALL, |benchmark| benchmark.name, name)?;
            bench::Row::print_head();
            for benchmark in benchmarks {
                (benchmark.run)()?;
            }
        }
    }
    Ok(())
}

fn select<T>(all: &[T], name: fn(&T) -> &str, prefix: Option<String>) -> Result<Vec<&T>> {
    let prefix = prefix.unwrap_or_default();
    let matches = |item: &&T| name(item).starts_with(&prefix);
    let selected: Vec<_> = all.iter().filter(matches).collect();
    let names = all.iter().map(name).collect::<Vec<_>>().join(", ");
    ensure!(
        !selected.is_empty(),
        "no name starts with '{prefix}': choose from {names}"
    );
    Ok(selected)
}

fn print_profile(estimate: &Estimate) {
    let Estimate {
        flash, ram, output, ..
    } = estimate;
    println!(
        "  {} instructions; {flash} bytes of flash; {ram} of RAM ({} stack, {} workspace)",
        estimate.mean.instructions, output.stack, output.workspace,
    );
    println!("  {:>10} {:>12}  function", "cycles", "instructions");
    for (function, cost) in estimate.profile.iter().take(20) {
        println!("  {:10} {:12}  {function}", cost.cycles, cost.instructions);
    }
}
