//! Meshes, which are compared by points spread evenly over their surface.

use super::columns::is_called;
use super::file::Contents;
use super::heading::AXES;
use super::records::{Doubles, Records, Table};
use super::surface::{self, Point, dot, normal};
use super::{Options, limits};
use crate::error::{Context, Result, ensure};

/// Polygons, by the numbers of their vertices.
#[derive(Default)]
pub struct Faces {
    corners: Vec<u32>,
    ends: Vec<usize>,
}

impl Faces {
    /// Adds a corner to the polygon that is being read.
    pub fn corner(&mut self, vertex: u32, vertices: usize) -> Result<()> {
        ensure!(
            (vertex as usize) < vertices,
            "a face uses a vertex beyond the {vertices} that there are"
        );
        self.corners.push(vertex);
        Ok(())
    }

    /// Ends the polygon that is being read.
    pub fn close(&mut self) {
        self.ends.push(self.corners.len());
    }

    /// Adds a whole polygon.
    pub fn add(
        &mut self,
        corners: impl IntoIterator<Item = Result<u32>>,
        vertices: usize,
    ) -> Result<()> {
        for vertex in corners {
            self.corner(vertex?, vertices)?;
        }
        self.close();
        Ok(())
    }

    fn polygons(&self) -> impl Iterator<Item = &[u32]> {
        let spans = [0].iter().chain(&self.ends).zip(&self.ends);
        let polygons = spans.map(|(&start, &end)| &self.corners[start..end]);
        polygons.filter(|polygon| polygon.len() >= 3)
    }
}

/// The surface if there is one and `options` ask for it, or else the vertices.
pub fn contents(vertices: Records, faces: &Faces, options: &Options) -> Result<Contents> {
    let triangles = faces.polygons().map(|polygon| polygon.len() - 2).sum();
    let table = match options.surface_points.filter(|_| triangles > 0) {
        Some(count) => sampled(&vertices, faces, count.get(), options)?,
        None => vertices.named(options)?,
    };
    Ok(Contents {
        triangles,
        ..table.into_contents()
    })
}

fn sampled(vertices: &Records, faces: &Faces, count: usize, options: &Options) -> Result<Table> {
    limits::check_cloud(count, 3)?;
    ensure!(
        options.weight_column.is_none()
            && options.frame_column.is_none()
            && options.window.is_none(),
        Options: "a surface is one cloud, weighed by area: give `vertices` to weigh or cut its vertices"
    );
    let (points, mut corners) = (positions(vertices)?, Vec::new());
    for polygon in faces.polygons() {
        triangulate(polygon, &points, &mut corners);
    }
    let position = |vertex: u32| points[vertex as usize];
    let (sample, sampling) = surface::sample(corners.iter().map(|it| it.map(position)), count)?;
    let mut values = Doubles::default();
    (sample.as_flattened().iter()).try_for_each(|&value| values.push(value))?;
    let mut table = values.into_records(&AXES).named(options)?;
    table.sampling = Some(sampling);
    Ok(table)
}

fn positions(vertices: &Records) -> Result<Vec<Point>> {
    let mut points = vec![[0.0; 3]; vertices.rows];
    let field = |name| (vertices.fields.iter()).find(|field| is_called(&field.name, name));
    // Only a flat mesh with nothing else to take for a height may leave z out.
    let dims = if vertices.fields.len() == 2 { 2 } else { 3 };
    for (axis, name) in AXES.into_iter().enumerate().take(dims) {
        let field = field(name).with_context(|| {
            format!("its vertices have no {name}: name the axes x, y and z, or give `vertices`")
        })?;
        for (point, value) in points.iter_mut().zip(&*vertices.column(field.clone())?) {
            point[axis] = *value;
        }
    }
    Ok(points)
}

/// A fan, unless its triangles face different ways: it then covers what lies outside the polygon.
fn triangulate(polygon: &[u32], points: &[Point], triangles: &mut Vec<[u32; 3]>) {
    let position = |vertex: u32| points[vertex as usize];
    let fan = polygon[1..]
        .windows(2)
        .map(|pair| [polygon[0], pair[0], pair[1]]);
    let mut normals = fan.clone().map(|triangle| normal(triangle.map(position)));
    let add = |sum: Point, normal: Point| [0, 1, 2].map(|axis| sum[axis] + normal[axis]);
    let facing = normals.clone().fold([0.0; 3], add);
    if !facing.iter().all(|n| n.is_finite()) || normals.all(|normal| dot(normal, facing) >= 0.0) {
        return triangles.extend(fan);
    }
    let flattest = (0..3).max_by(|&a, &b| facing[a].abs().total_cmp(&facing[b].abs()));
    let plane = [1, 2].map(|next| (flattest.unwrap_or(0) + next) % 3);
    let project = |&vertex: &u32| plane.map(|axis| position(vertex)[axis]);
    let mut corners: Vec<u32> = Vec::new();
    earcut::Earcut::new().earcut(polygon.iter().map(project), &[], &mut corners);
    let cut = corners.as_chunks::<3>().0.iter();
    triangles.extend(cut.map(|triangle| triangle.map(|corner| polygon[corner as usize])));
}
