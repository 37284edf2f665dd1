//! One open file of any format, and the clouds in it.

use super::columns::Convention;
use super::records::Table;
use super::source::Source;
use super::{Format, Options, bag, bare, las, models, numpy, pcd, ply, text};
use crate::Cloud;
use crate::error::{Result, ensure};
use std::path::Path;
use std::sync::Arc;

/// How a file was understood.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct About {
    /// Its format.
    pub format: Format,
    /// The names of the columns that became coordinates, if they have names.
    pub columns: Vec<String>,
    /// The triangles of its surface, if it is a mesh.
    pub triangles: usize,
}

/// Numbered clouds.
pub trait Clouds {
    /// A cloud, or `None` past the end.
    fn get(&mut self, index: usize) -> Result<Option<Cloud>>;

    /// How many there are. A stream may know only once it has ended.
    fn count(&self) -> Option<usize>;
}

/// What a format's reader finds.
pub struct Contents {
    pub body: Body,
    pub columns: Vec<String>,
    pub triangles: usize,
}

impl Contents {
    pub fn new(columns: Vec<String>, body: Body) -> Self {
        Self {
            body,
            columns,
            triangles: 0,
        }
    }
}

pub enum Body {
    /// Clouds that can be read in any order.
    Table(Table),
    Stream(Stream),
}

/// Clouds that can be read once, in order.
pub struct Stream {
    clouds: Box<dyn Iterator<Item = Result<Cloud>> + Send>,
    next: usize,
    count: Option<usize>,
}

impl Body {
    pub fn stream(
        clouds: impl Iterator<Item = Result<Cloud>> + Send + 'static,
        count: Option<usize>,
    ) -> Self {
        Self::Stream(Stream {
            clouds: Box::new(clouds),
            next: 0,
            count,
        })
    }
}

impl Stream {
    fn cloud(&mut self, index: usize) -> Result<Option<Cloud>> {
        while self.count.is_none_or(|count| index < count) {
            let Some(cloud) = self.clouds.next().transpose()? else {
                self.count = Some(self.next);
                break;
            };
            self.next += 1;
            if self.next > index {
                return Ok(Some(cloud));
            }
        }
        Ok(None)
    }
}

pub struct CloudFile {
    pub about: About,
    /// The names in `about`, for its clouds to share.
    columns: Option<Arc<[String]>>,
    keeps_zeros: bool,
    body: Body,
}

impl CloudFile {
    pub fn open(path: &Path, options: &Options) -> Result<Self> {
        ensure!(
            !path.is_dir(),
            "one cloud is needed here, and this is a folder: name a file in it"
        );
        let source = Source::open(path)?;
        let format = match options.format {
            Some(format) => format,
            None => Format::detect(path, &source.head)?,
        };
        let contents = match format {
            Format::Ply => ply::read(source.into_bytes()?, options)?,
            Format::Pcd => pcd::read(source.into_bytes()?, options)?,
            Format::Las => las::read(source.into_bytes()?, options)?,
            Format::Off => models::off(source, options)?,
            Format::Obj => models::obj(source, options)?,
            Format::Stl => models::stl(source.into_bytes()?, options)?,
            Format::Xyz | Format::Pts => text::table(source, Convention::FirstThree, options)?,
            Format::Table => text::table(source, Convention::Table, options)?,
            Format::Npy => numpy::npy(source.into_bytes()?, options)?,
            Format::Npz => numpy::npz(source.into_bytes()?, options)?,
            Format::Kitti => bare::read(source, "x y z reflectance", options)?,
            Format::Nuscenes => bare::read(source, "x y z intensity ring", options)?,
            Format::Xyz32 => bare::read(source, "x y z", options)?,
            Format::Mcap => bag::read(source, options)?,
        };
        let (mut columns, triangles) = (contents.columns, contents.triangles);
        if options.ignore_names {
            columns.clear();
        }
        Ok(Self {
            columns: (!columns.is_empty()).then(|| columns[..].into()),
            // A mesh has no missing returns, however many of its faces meet at the origin.
            keeps_zeros: options.keep_invalid || triangles > 0,
            about: About {
                format,
                columns,
                triangles,
            },
            body: contents.body,
        })
    }

    pub fn bytes_in_memory(&self) -> usize {
        match &self.body {
            Body::Table(table) => table.bytes_in_memory(),
            Body::Stream(_) => 0,
        }
    }

    /// Whether the clouds can only be read once, in order.
    pub fn is_stream(&self) -> bool {
        matches!(self.body, Body::Stream(_))
    }
}

impl Clouds for CloudFile {
    fn get(&mut self, index: usize) -> Result<Option<Cloud>> {
        let mut cloud = match &mut self.body {
            Body::Table(table) => table.cloud(index)?,
            Body::Stream(stream) => stream.cloud(index)?,
        };
        if !self.keeps_zeros {
            cloud = cloud.map(Cloud::without_missing_returns);
        }
        // In a bag, each message names its own.
        Ok(match &self.columns {
            Some(names) => cloud.map(|cloud| cloud.with_columns(Some(names.clone()))),
            None => cloud,
        })
    }

    fn count(&self) -> Option<usize> {
        match &self.body {
            Body::Table(table) => Some(table.count()),
            Body::Stream(stream) => stream.count,
        }
    }
}
