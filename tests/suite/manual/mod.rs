//! The manual, as a reader would use it: every block of code is run, and every link is followed.

mod guides;
mod inputs;
mod links;
pub mod page;
mod reader;

use anyhow::{Result, ensure};
use page::Page;
use rayon::prelude::*;
use reader::Reader;

/// The commands that cannot run here, by some of their words, and why. The arguments that they
/// give to `cloudgap` or to `tests/run` are still checked.
const NOT_RUN: &[(&str, &str)] = &[
    ("tests/run", "it is what runs this test"),
    ("cargo test", "tests/run runs the same tests on fewer cases"),
    ("cargo install", "`tests/run install` does that"),
    ("rustup target add", "tests/run has set the targets up"),
    ("scripts/build-cuda", "it needs the CUDA toolkit"),
    ("--device cuda", "it needs a GPU"),
    ("probe-rs", "it needs a chip"),
    (
        "cd firmware-example && cargo run",
        "it never ends, so `Board` builds that program and starts that runner",
    ),
    (
        "--example train_builtin",
        "it takes minutes, and replaces the built-in models",
    ),
];

#[test]
fn every_block_runs() -> Result<()> {
    let mut pages = [Page::manual()?, Page::doc_comments()?].concat();
    pages.retain(|page| !page.blocks.is_empty() && !guides::PAGES.contains(&page.path.as_str()));
    assert!(pages.len() > 15, "pages have gone missing");
    let inputs = inputs::write()?;
    let follow = |page: &Page| {
        let reader = Reader::new(page)?;
        reader.copy_in(&inputs)?;
        reader.follow()
    };
    let failures = pages.par_iter().filter_map(|page| follow(page).err());
    let failures: Vec<_> = failures.map(|error| format!("{error:#}")).collect();
    ensure!(failures.is_empty(), failures.join("\n\n"));
    Ok(())
}

#[test]
fn a_block_that_fails_or_that_nothing_runs_is_found() -> Result<()> {
    for (block, complaint) in [
        ("```python\nprint(1)\n```", "nothing runs"),
        ("```text\ncloudgap demo\n```", "nothing runs"),
        ("```rust\nfn idle() {}\n```", "callers/idle.rs"),
        ("```rust\nassert_eq!(1, 2);\n```", "assertion"),
        ("```sh\ncloudgap info absent.ply | cat\n```", "absent.ply"),
        ("```sh\ncloudgap demo --device cuda\n```", "'--device'"),
        ("```sh\ntests/run nonsense\n```", "no such command"),
        ("```console\n$ echo one\ntwo\n```", "prints"),
    ] {
        let page = Page::parse("faulty.md", block);
        let error = Reader::new(&page)?.follow().expect_err(block);
        assert!(format!("{error:#}").contains(complaint), "{error:#}");
    }
    Ok(())
}
