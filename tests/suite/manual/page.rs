//! A page's blocks, links and headings.

use anyhow::Result;
use cloudgap_tests::repository;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use walkdir::WalkDir;

#[derive(Clone, Default)]
pub struct Page {
    /// From the root of the repository.
    pub path: String,
    pub blocks: Vec<Block>,
    pub links: Vec<String>,
    /// What stands between backticks in its prose.
    pub spans: Vec<String>,
    pub headings: Vec<String>,
}

#[derive(Clone)]
pub struct Block {
    pub line: usize,
    /// What follows the opening fence.
    pub kind: String,
    pub text: String,
}

impl Page {
    pub fn load(path: &str) -> Result<Self> {
        Ok(Self::parse(path, &read(path)?))
    }

    /// Every Markdown file.
    pub fn manual() -> Result<Vec<Self>> {
        files(".md")?.iter().map(|path| Self::load(path)).collect()
    }

    /// Each Rust file's doc comments, less the blocks that cargo runs as doctests.
    pub fn doc_comments() -> Result<Vec<Self>> {
        let page = |path: &String| {
            let source = read(path)?;
            let lines = source.lines().map(|line| {
                let line = line.trim_start();
                let comment = line.strip_prefix("//! ").or(line.strip_prefix("/// "));
                format!("{}\n", comment.unwrap_or_default())
            });
            let mut page = Self::parse(path, &lines.collect::<String>());
            if path.starts_with("core/src/") || path.starts_with("host-train/src/") {
                page.blocks.retain(|block| !block.kind.is_empty());
            }
            Ok(page)
        };
        files(".rs")?.iter().map(page).collect()
    }

    pub fn parse(path: &str, text: &str) -> Self {
        let mut page = Self {
            path: path.into(),
            ..Self::default()
        };
        // The text since the last block or heading began.
        let (mut words, mut kind) = (String::new(), String::new());
        for (event, range) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
            match event {
                Event::Start(Tag::Heading { .. }) => words.clear(),
                Event::End(TagEnd::Heading(_)) => page.headings.push(words.clone()),
                Event::Start(Tag::CodeBlock(fence)) => {
                    words.clear();
                    kind = match fence {
                        CodeBlockKind::Fenced(kind) => kind.into_string(),
                        CodeBlockKind::Indented => String::new(),
                    };
                }
                Event::End(TagEnd::CodeBlock) => page.blocks.push(Block {
                    line: text[..range.start].matches('\n').count() + 1,
                    kind: kind.clone(),
                    text: words.clone(),
                }),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Text(text) => words += &text,
                Event::Code(span) => {
                    words += &span;
                    page.spans.push(span.into_string());
                }
                _ => {}
            }
        }
        page
    }
}

fn read(path: &str) -> Result<String> {
    Ok(std::fs::read_to_string(repository(path))?)
}

/// The repository's files with this ending, outside hidden folders and build outputs.
fn files(ending: &str) -> Result<Vec<String>> {
    let (root, mut files) = (repository(""), Vec::new());
    let entries = WalkDir::new(&root).into_iter().filter_entry(|entry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name == "target" || name.starts_with('.'))
    });
    for entry in entries {
        files.push(entry?.path().strip_prefix(&root)?.display().to_string());
    }
    files.retain(|path| path.ends_with(ending));
    Ok(files)
}
