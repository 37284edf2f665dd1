//! What the pages point at is there.

use super::page::Page;
use anyhow::Result;
use cloudgap_tests::repository;
use std::path::Path;

/// A heading's anchor, as GitHub makes it.
fn anchor(heading: &str) -> String {
    let mut anchor = heading.to_lowercase().replace(' ', "-");
    anchor.retain(|c| c.is_alphanumeric() || "-_".contains(c));
    anchor
}

fn resolves(page: &Page, link: &str) -> bool {
    let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
    let path = match file {
        "" => page.path.clone(),
        _ => (Path::new(&page.path).with_file_name(file).display()).to_string(),
    };
    let has_heading = |page: Page| page.headings.iter().any(|title| anchor(title) == wanted);
    repository(&path).exists() && (wanted.is_empty() || Page::load(&path).is_ok_and(has_heading))
}

/// Whether a span is a path in the repository, with no placeholder such as `NAME` in it.
fn is_path(span: &str) -> bool {
    let folders = ["core/", "docs/", "host-train/", "scripts/", "tests/"];
    folders.iter().any(|folder| span.starts_with(folder))
        && !span.contains(|c: char| c.is_uppercase() || " *{".contains(c))
}

#[test]
fn every_link_and_path_resolves() -> Result<()> {
    let (manual, mut broken) = (Page::manual()?, Vec::new());
    for page in &manual {
        let links = page.links.iter().filter(|link| !link.contains("://"));
        let links = links.filter(|link| !resolves(page, link));
        broken.extend(links.map(|link| format!("{}: {link}", page.path)));
    }
    for page in manual.iter().chain(&Page::doc_comments()?) {
        let paths = page.spans.iter().filter(|span| is_path(span));
        let paths = paths.filter(|path| !repository(path).exists());
        broken.extend(paths.map(|path| format!("{}: {path}", page.path)));
    }
    assert!(broken.is_empty(), "{broken:#?}");

    let readme = Page::load("README.md")?;
    assert!(resolves(&readme, "docs/testing.md#cycle-estimates"));
    assert!(!resolves(&readme, "docs/testing.md#absent") && !resolves(&readme, "absent.md"));
    Ok(())
}
