//! The host library with its default features off.

use anyhow::Result;
use cloudgap_tests::{repository, stdout_of};
use std::process::Command;

fn cargo(subcommand: &str) -> Command {
    let mut cargo = Command::new("cargo");
    cargo.current_dir(repository("")).arg(subcommand);
    cargo.args([
        "--quiet",
        "--locked",
        "-p",
        "cloudgap",
        "--no-default-features",
    ]);
    // Unoptimised, it builds quickly, and leaves alone the release build that other tests use.
    cargo.args(["--config", "profile.dev.opt-level=0"]);
    cargo
}

#[test]
fn it_has_no_dependency_of_the_command_line_training_or_the_link() -> Result<()> {
    let tree = stdout_of(cargo("tree").args(["--edges", "normal", "--prefix", "none"]))?;
    let tree = String::from_utf8(tree)?;
    let crates: Vec<_> = tree
        .lines()
        .flat_map(|line| line.split(' ').next())
        .collect();
    assert!(crates.contains(&"cloudgap-core"), "{tree}");
    for unwanted in ["anyhow", "clap", "dfdx", "indicatif", "serialport"] {
        assert!(!crates.contains(&unwanted), "{unwanted} is in {tree}");
    }
    Ok(())
}

#[test]
fn a_program_reads_compares_enrols_and_searches() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [a, b] = ["a.xyz", "b.csv"].map(|name| folder.path().join(name));
    std::fs::write(&a, "1 1 0\n2 1 0\n1 2 0\n")?;
    std::fs::write(&b, "x,y,z\n1,1,0.5\n2,1,0.5\n1,2,0.5\n")?;
    let printed = stdout_of(
        cargo("run")
            .args(["--example", "standalone", "--"])
            .args([a, b]),
    )?;
    assert_eq!(
        String::from_utf8(printed)?,
        "W1 is 0.500\nsecond is 0.000 away\nfirst is 0.500 away\n"
    );
    Ok(())
}

/// These tests do not run with the default features.
#[test]
fn what_needs_training_says_so() -> Result<()> {
    let printed = stdout_of(cargo("test").args(["--test", "library", "without_training"]))?;
    assert!(String::from_utf8(printed)?.contains("2 passed"));
    Ok(())
}
