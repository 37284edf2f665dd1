//! An even sample of a surface, and proven limits on how well it stands for the surface.
//!
//! The triangles are cut into small pieces, and a k-d tree groups those into cells of equal area.
//! Each cell gives one point. Moving each cell's area to its point is a transport plan, and that
//! plan's cost is the limit.

use crate::buffer;
use crate::error::{Result, ensure};
use crate::sampling::Sampling;
use std::hash::{DefaultHasher, Hash, Hasher};

pub type Point = [f64; 3];

/// Up to this many points, a piece is at most half as wide as a cell. Beyond, it may be as wide.
const FINE_POINTS: usize = 1 << 16;

/// Long, thin triangles are cut more coarsely once they would give about this many pieces.
const SLIVER_PIECES: usize = 1 << 17;

/// Cuts lean a little, so that rounding does not decide the sides of a face that lies along one.
const LEAN: [Point; 3] = [
    [1.0, 0.009, 0.005],
    [-0.009, 1.0, 0.005],
    [-0.005, 0.009, 1.0],
];

/// A small, flat and convex part of the surface.
#[derive(Clone, Copy)]
struct Piece {
    centroid: Point,
    area: f64,
    /// The mean squared distance of its points from the centroid.
    variance: f64,
    /// The greatest distance.
    radius: f64,
}

/// `count` points on the triangles, which do not depend on their order.
pub fn sample(
    triangles: impl Iterator<Item = [Point; 3]> + Clone,
    count: usize,
) -> Result<(Vec<Point>, Sampling)> {
    let triangles = triangles.filter(|&corners| area(corners).is_normal());
    let triangles = triangles.map(|mut corners| {
        corners.sort_by(|a, b| a.partial_cmp(b).expect("corners with an area are finite"));
        corners
    });
    let (mut total, mut length, mut faces, mut surface) = (0.0, 0.0, 0, 0_u64);
    for corners in triangles.clone() {
        let [a, b, _] = longest_side_first(corners);
        (total, length, faces) = (total + area(corners), length + distance(a, b), faces + 1);
        let mut hasher = DefaultHasher::new();
        corners.map(|at| at.map(f64::to_bits)).hash(&mut hasher);
        surface = surface.wrapping_add(hasher.finish());
    }
    ensure!(
        f64::is_normal(total),
        "its faces have no area: give `vertices` to use its vertices"
    );
    let cell_width = (total / count as f64).sqrt();
    let width = cell_width * if count <= FINE_POINTS { 0.5 } else { 1.0 };
    let width = width.max(length / SLIVER_PIECES.max(faces).max(count) as f64);
    let mut pieces = Vec::new();
    for corners in triangles.clone() {
        cut_triangle(corners, width, &mut pieces)?;
    }
    let mut cells = Cells::default();
    buffer::reserve(&mut cells.points, count)?;
    cells.split(&mut pieces, count);

    let [least, greatest] = bounding_box(triangles.flatten());
    let largest = (least.iter().chain(&greatest)).fold(0.0, |most, x| x.abs().max(most));
    let diameter = distance(least, greatest);
    let rounding = 1e-6 * diameter + 64.0 * f64::EPSILON * largest;
    let sampling = Sampling {
        points: count,
        rms: (cells.cost / total).sqrt() + rounding,
        longest: cells.longest + rounding,
        diameter: diameter + rounding,
        surface,
    };
    Ok((cells.points, sampling))
}

/// Cuts it into two right triangles first, so that a sliver is cut across and not along.
fn cut_triangle(corners: [Point; 3], width: f64, pieces: &mut Vec<Piece>) -> Result<()> {
    let [a, b, c] = longest_side_first(corners);
    if distance(a, b) <= width {
        return add_piece([a, b, c, c], pieces);
    }
    let side = step(a, b);
    let foot = between(a, b, dot(step(a, c), side) / dot(side, side));
    for end in [a, b] {
        let [apex, base] = match distance(end, foot) > distance(c, foot) {
            true => [end, c],
            false => [c, end],
        };
        cut_trapezoid([apex, foot, base, apex], width, pieces)?;
    }
    Ok(())
}

fn cut_trapezoid([a, b, c, d]: [Point; 4], width: f64, pieces: &mut Vec<Piece>) -> Result<()> {
    let length = distance(a, b).max(distance(d, c));
    let breadth = distance(b, c).max(distance(a, d));
    let [a, b, c, d] = match length >= breadth {
        true => [a, b, c, d],
        false => [b, c, d, a],
    };
    let (near, far) = (between(a, b, 0.5), between(d, c, 0.5));
    // Far from zero, a side may be too short to have a middle.
    let has_middle = (near != a && near != b) || (far != c && far != d);
    if length.max(breadth) <= width || !has_middle {
        return add_piece([a, b, c, d], pieces);
    }
    cut_trapezoid([a, near, far, d], width, pieces)?;
    cut_trapezoid([near, b, c, far], width, pieces)
}

fn add_piece([a, b, c, d]: [Point; 4], pieces: &mut Vec<Piece>) -> Result<()> {
    let halves = [[a, b, c], [a, c, d]];
    let areas = halves.map(area);
    let area = areas[0] + areas[1];
    if area == 0.0 {
        return Ok(());
    }
    let centroids = halves.map(|[a, b, c]| between(a, between(b, c, 0.5), 2.0 / 3.0));
    let centroid = between(centroids[0], centroids[1], areas[1] / area);
    // A triangle's variance is the sum of its squared sides over 36.
    let moment = |half: usize| {
        let [a, b, c] = halves[half];
        let sides = [(a, b), (b, c), (c, a)].map(|(from, to)| squared_distance(from, to));
        let own = sides.iter().sum::<f64>() / 36.0;
        areas[half] * (own + squared_distance(centroids[half], centroid))
    };
    let corners = [a, b, c, d].map(|corner| squared_distance(corner, centroid));
    buffer::reserve(pieces, 1)?;
    pieces.push(Piece {
        centroid,
        area,
        variance: (moment(0) + moment(1)) / area,
        radius: corners.into_iter().fold(0.0, f64::max).sqrt(),
    });
    Ok(())
}

/// The cells so far.
#[derive(Default)]
struct Cells {
    points: Vec<Point>,
    /// The integral of the squared distance to each cell's point.
    cost: f64,
    longest: f64,
}

impl Cells {
    fn split(&mut self, pieces: &mut [Piece], count: usize) {
        let total: f64 = pieces.iter().map(|piece| piece.area).sum();
        if count == 1 {
            return self.add(pieces, total);
        }
        let [least, greatest] = bounding_box(pieces.iter().map(|piece| piece.centroid));
        let sides = step(least, greatest);
        let longest = |a: &usize, b: &usize| sides[*a].total_cmp(&sides[*b]);
        let direction = LEAN[(0..3).max_by(longest).unwrap_or_default()];
        let key = |piece: &Piece| dot(step(least, piece.centroid), direction);

        let lower = count / 2;
        let (mut open, mut owed) = (0..pieces.len(), total * lower as f64 / count as f64);
        while open.len() > 1 {
            let (part, half) = (&mut pieces[open.clone()], open.len() / 2);
            let (below, ..) = part.select_nth_unstable_by(half, |a, b| key(a).total_cmp(&key(b)));
            match below.iter().map(|piece| piece.area).sum::<f64>() {
                area if area >= owed => open.end = open.start + half,
                area => (open.start, owed) = (open.start + half, owed - area),
            }
        }
        // The piece on the cut is shared, and stands in the same place for each side in turn.
        let (cut, mut rest) = (open.start, pieces[open.start]);
        pieces[cut].area = owed.min(rest.area);
        rest.area -= pieces[cut].area;
        self.split(&mut pieces[..=cut], lower);
        pieces[cut] = rest;
        self.split(&mut pieces[cut..], count - lower);
    }

    /// A cell's mean may lie off the surface, so its point is the centroid that is nearest to that.
    fn add(&mut self, pieces: &[Piece], total: f64) {
        let first = pieces[0].centroid;
        let mean = pieces.iter().fold(first, |mean, piece| {
            let offset = step(first, piece.centroid);
            [0, 1, 2].map(|axis| mean[axis] + offset[axis] * piece.area / total)
        });
        let gap = |point: &Point| squared_distance(*point, mean);
        let centroids = pieces.iter().map(|piece| piece.centroid);
        let nearest = centroids.min_by(|a, b| gap(a).total_cmp(&gap(b)));
        let point = nearest.unwrap_or(first);
        for piece in pieces {
            let squared = squared_distance(piece.centroid, point);
            self.cost += piece.area * (squared + piece.variance);
            self.longest = self.longest.max(squared.sqrt() + piece.radius);
        }
        self.points.push(point);
    }
}

fn bounding_box(points: impl Iterator<Item = Point>) -> [Point; 2] {
    let empty = [[f64::INFINITY; 3], [f64::NEG_INFINITY; 3]];
    points.fold(empty, |[least, greatest], point| {
        let least = [0, 1, 2].map(|axis| least[axis].min(point[axis]));
        [least, [0, 1, 2].map(|axis| greatest[axis].max(point[axis]))]
    })
}

fn longest_side_first([a, b, c]: [Point; 3]) -> [Point; 3] {
    let side = |[a, b, _]: &[Point; 3]| squared_distance(*a, *b);
    let orders = [[a, b, c], [b, c, a], [c, a, b]].into_iter();
    let longest = orders.max_by(|a, b| side(a).total_cmp(&side(b)));
    longest.unwrap_or([a, b, c])
}

/// Its length is twice the triangle's area.
pub fn normal([a, b, c]: [Point; 3]) -> Point {
    let [u, v] = [step(a, b), step(a, c)];
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| u[i] * v[j] - u[j] * v[i])
}

fn area(corners: [Point; 3]) -> f64 {
    let normal = normal(corners);
    0.5 * dot(normal, normal).sqrt()
}

pub fn dot(a: Point, b: Point) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn step(from: Point, to: Point) -> Point {
    [0, 1, 2].map(|axis| to[axis] - from[axis])
}

fn between(from: Point, to: Point, fraction: f64) -> Point {
    [0, 1, 2].map(|axis| from[axis] + fraction * (to[axis] - from[axis]))
}

fn squared_distance(a: Point, b: Point) -> f64 {
    dot(step(a, b), step(a, b))
}

fn distance(a: Point, b: Point) -> f64 {
    squared_distance(a, b).sqrt()
}
