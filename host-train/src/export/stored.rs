//! Exporting a stored file of any kind.

use super::{CSource, gallery_rust, identifier, monitor_rust, rust};
use crate::error::{Result, ensure};
use crate::gallery::GalleryFile;
use crate::model::ModelFile;
use crate::monitor::usual_points;
use cloudgap_core::monitor::Needs;
use cloudgap_core::transport::exact;
use std::path::{Path, PathBuf};

/// A file that firmware can hold.
#[derive(Clone, Debug)]
pub enum Stored {
    /// A ProductNet, a GPW map or a monitor.
    Model(ModelFile),
    /// A gallery.
    Gallery(GalleryFile),
}

impl Stored {
    /// Reads and checks a file of either kind.
    pub fn load(path: &Path) -> Result<Self> {
        match GalleryFile::is_at(path) {
            true => GalleryFile::load(path).map(Self::Gallery),
            false => ModelFile::load(path).map(Self::Model),
        }
    }
}

/// What to write.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The folder for a Rust module.
    pub rust: Option<PathBuf>,
    /// The folder for a C header and source.
    pub c: Option<PathBuf>,
    /// The most points in a cloud, which buffers are sized for. By default the file decides.
    pub points: Option<usize>,
    #[doc(hidden)]
    pub _non_exhaustive: crate::NonExhaustive,
}

/// What [`export`] wrote.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Exported {
    /// The source files.
    pub paths: Vec<PathBuf>,
    /// The frame size that was assumed, for a monitor that does not know its own.
    pub assumed_points: Option<usize>,
}

/// Refuses `points` that would have no effect, that the exact solver would then refuse, or that are
/// fewer than a monitor's own frames have.
pub fn check(file: &Stored, options: &Options) -> Result<()> {
    let Some(points) = options.points else {
        return Ok(());
    };
    let half = exact::MAX_POINTS / 2;
    let (left, most) = match file {
        Stored::Gallery(file) => (file.gallery().settings().recipe.most_left(points), half),
        Stored::Model(file) if file.is_monitor() => {
            let monitor = file.monitor()?;
            let sizes = monitor.sizes(points)?;
            let window = monitor.settings().window;
            let least = window.map_or(sizes.reference_points, |window| window.get() as usize);
            ensure!(
                sizes.frame_points >= monitor.sizes(least)?.frame_points,
                Options: "its own frames have {least} points: leave `points` out, or calibrate with it"
            );
            let is_exact = matches!(sizes.needs, Needs::Exact | Needs::Gpw(_));
            let room = exact::MAX_POINTS.saturating_sub(sizes.reference_points);
            (sizes.frame_points, if is_exact { room } else { usize::MAX })
        }
        Stored::Model(file) => {
            ensure!(
                options.c.is_some(),
                Options: "this Rust module gives its sizes for any number of points: leave `points` out"
            );
            (points, if file.is_gpw() { half } else { usize::MAX })
        }
    };
    ensure!(left <= most, Limit: "its solver takes clouds of at most {most} points: lower `points`");
    Ok(())
}

/// Writes a file as source, after a [`check`]. The [`identifier`] of `name`, which may be the
/// file's path, names the source files and their symbols.
pub fn export(file: &Stored, name: &Path, options: &Options) -> Result<Exported> {
    check(file, options)?;
    let (name, points, mut assumed_points) = (&identifier(name), options.points, None);
    let write = |rust: &dyn Fn(&Path) -> Result<PathBuf>,
                 c: &dyn Fn(&Path) -> Result<[PathBuf; 2]>| {
        let module = options.rust.as_deref().map(rust).transpose()?;
        let sources = options.c.as_deref().map(c).transpose()?;
        let paths = module.into_iter().chain(sources.into_iter().flatten());
        Result::<Vec<_>>::Ok(paths.collect())
    };
    let paths = match file {
        Stored::Gallery(file) => {
            let gallery = &file.gallery();
            let c = |folder: &Path| CSource::gallery(gallery, points)?.write(folder, name);
            write(&|folder| gallery_rust(gallery, points, folder, name), &c)
        }
        Stored::Model(file) if file.is_monitor() => {
            let monitor = &file.monitor()?;
            let settings = monitor.settings();
            let limit = settings.window.or(settings.recipe.points);
            assumed_points = (points.is_none() && limit.is_none()).then(|| usual_points(monitor));
            let c = |folder: &Path| CSource::monitor(monitor, points)?.write(folder, name);
            write(&|folder| monitor_rust(monitor, points, folder, name), &c)
        }
        Stored::Model(file) => {
            let c = |folder: &Path| CSource::model(file, points)?.write(folder, name);
            write(&|folder| rust(file, folder, name), &c)
        }
    }?;
    Ok(Exported {
        paths,
        assumed_points,
    })
}
