//! Made-up sensor data, for the demo, the built-in models and tests.

mod building;
mod lidar;
mod shape;
mod synthetic;

pub use building::Building;
pub use lidar::Lidar;
pub use shape::Shape;
pub use synthetic::Synthetic;
