//! Clouds from seeds that no other benchmark or test draws.

use crate::generated;
use cloudgap::cloud::Narrowed;
use std::fmt;

const SEED: u64 = 880_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Plain,
    Weighted,
    Clustered,
    /// Every cloud is a shuffled, jittered copy of one.
    NearCopy,
}

/// A family of clouds, whose sizes take turns.
#[derive(Clone, Copy)]
pub struct Shape {
    pub kind: Kind,
    pub points: [usize; 2],
    pub dims: usize,
}

impl Kind {
    pub const fn pairs(self, a: usize, b: usize, dims: usize) -> Shape {
        Shape {
            kind: self,
            points: [a, b],
            dims,
        }
    }

    pub const fn of(self, points: usize, dims: usize) -> Shape {
        self.pairs(points, points, dims)
    }
}

impl Shape {
    pub fn cloud(self, index: usize) -> Narrowed {
        let (points, weighted) = (self.points[index % 2], self.kind == Kind::Weighted);
        let draw = |seed| generated::cloud(seed, points, self.dims, weighted);
        let seed = SEED + index as u64;
        match self.kind {
            Kind::Plain | Kind::Weighted => draw(seed),
            Kind::Clustered => generated::clustered(draw(seed), SEED - 1),
            Kind::NearCopy => generated::near_copy(&draw(SEED), seed),
        }
    }

    pub fn pair(self) -> [Narrowed; 2] {
        [0, 1].map(|index| self.cloud(index))
    }

    pub fn clouds(self, count: usize) -> Vec<Narrowed> {
        (0..count).map(|index| self.cloud(index)).collect()
    }
}

/// A cloud as the host's library takes it.
pub fn widen(cloud: &Narrowed) -> cloudgap::Result<cloudgap::Cloud> {
    let values = cloud.coordinates.iter().map(|&x| x.into()).collect();
    cloudgap::Cloud::new(cloud.dims, values, cloud.weights.clone())
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.points {
            [a, b] if a == b => write!(f, "{a} points")?,
            [a, b] => write!(f, "{a} by {b}")?,
        }
        let kind = match self.kind {
            Kind::Plain => "",
            Kind::Weighted => ", weighted",
            Kind::Clustered => ", clustered",
            Kind::NearCopy => ", near copies",
        };
        write!(f, ", {}-D{kind}", self.dims)
    }
}
