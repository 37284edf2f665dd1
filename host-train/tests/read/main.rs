//! The reading layer, on files that these tests write.

mod bags;
mod command;
mod damage;
mod doubts;
mod examples;
mod extremes;
mod formats;
mod layouts;
mod meshes;
mod names;
mod sets;
mod tables;
mod write;

use cloudgap::Cloud;
use cloudgap::Result;
use cloudgap::read::{self, Entry, Options};
use std::path::PathBuf;
use tempfile::TempDir;

/// A folder that is removed with its files.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    fn set(&self, specs: &[&str], options: &Options) -> Result<Vec<Entry>> {
        let specs: Vec<_> = specs.iter().map(|spec| self.path(spec)).collect();
        read::set(&specs, options)?.collect()
    }
}

/// The clouds of a file with this name and these bytes.
fn clouds(name: &str, bytes: impl AsRef<[u8]>, options: &Options) -> Result<Vec<Cloud>> {
    let folder = Folder::new();
    folder.write(name, bytes);
    let entries = folder.set(&[name], options)?;
    Ok(entries.into_iter().map(|entry| entry.cloud).collect())
}

fn only(name: &str, bytes: impl AsRef<[u8]>, options: &Options) -> Cloud {
    let text = String::from_utf8_lossy(bytes.as_ref()).into_owned();
    let clouds =
        clouds(name, bytes, options).unwrap_or_else(|error| panic!("{error:#}\n{text:.300}"));
    assert_eq!(clouds.len(), 1, "{name}");
    clouds[0].clone()
}

fn values(cloud: &Cloud) -> Vec<f64> {
    cloud.points().flatten().copied().collect()
}

fn with_columns(list: &str) -> Options {
    let columns = list.split(',').map(str::to_owned).collect();
    Options {
        columns,
        ..Options::default()
    }
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, phrases: &[&str]) {
    let message = as_flags(&result.expect_err(&format!("expected {phrases:?}")));
    for phrase in phrases {
        assert!(message.contains(phrase), "{phrase:?} is not in: {message}");
    }
}

/// An error's message, as the command line words it.
fn as_flags(error: &cloudgap::Error) -> String {
    error.describe(|option| match option {
        "format" => "--input-format".to_owned(),
        option => format!("--{}", option.replace('_', "-")),
    })
}
