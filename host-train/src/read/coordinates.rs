//! Which columns are the coordinates, where the user does not say. What is in doubt is refused.

use super::columns::{Column, Convention, flag, listing, spelled};
use super::heading::{self, AXES, Meaning};
use super::lines::quoted;
use super::sample::{self, Sample};
use super::{limits, unnamed};
use crate::error::{Result, bail, ensure};

/// More columns than this are taken for features, among which a short name means little.
const FEW: usize = 8;

/// The numeric columns that have no other use.
struct Candidates<'a> {
    columns: &'a [Column],
    meanings: &'a [Meaning],
    free: Vec<usize>,
}

pub fn choose(
    columns: &[Column],
    meanings: &[Meaning],
    aside: [Option<usize>; 2],
    convention: Convention,
    sample: impl FnOnce(&[usize]) -> Result<Sample>,
) -> Result<Vec<usize>> {
    // An axis with no numbers in its first rows is still an axis.
    let is_axis = |place: usize| matches!(meanings[place], Meaning::Axis(_) | Meaning::Height);
    let is_free = |&place: &usize| {
        (columns[place].numeric || is_axis(place)) && !aside.contains(&Some(place))
    };
    let mut candidates = Candidates {
        columns,
        meanings,
        free: (0..columns.len()).filter(is_free).collect(),
    };
    if let Some(axes) = candidates.axes()? {
        candidates.check_units(&axes)?;
        return Ok(axes);
    }
    candidates.free.retain(|&place| columns[place].numeric);
    candidates.check_not_angles()?;
    ensure!(
        convention != Convention::Named,
        "there are no fields x and y: choose from {} with `columns`",
        listing(columns)
    );
    candidates.features(convention, sample)
}

/// Whether a column only says which row or frame this is. Its values must agree with its name,
/// which may be a word of a title.
fn identifies(meaning: Meaning, values: &[f64]) -> bool {
    match meaning {
        Meaning::Time => sample::never_falls(values),
        Meaning::Serial => sample::is_whole(values),
        Meaning::Frame | Meaning::Group => sample::is_whole(values) && sample::never_falls(values),
        _ => false,
    }
}

impl Candidates<'_> {
    fn with(&self, test: impl Fn(Meaning) -> bool) -> Vec<usize> {
        let free = self.free.iter().copied();
        free.filter(|&place| test(self.meanings[place])).collect()
    }

    fn first(&self, meaning: Meaning) -> Option<usize> {
        self.with(|found| found == meaning).first().copied()
    }

    fn name(&self, place: usize) -> String {
        match &self.columns[place].name[..] {
            "" => place.to_string(),
            name => quoted(name),
        }
    }

    fn flag(&self, places: &[usize]) -> String {
        flag(self.columns, places)
    }

    fn spelled(&self, name: &str) -> Option<usize> {
        let is_it = |place: &usize| heading::is_spelled(&self.columns[*place].name, name);
        self.free.iter().copied().find(is_it)
    }

    /// The position, if at least two of its axes are named.
    fn axes(&self) -> Result<Option<Vec<usize>>> {
        // `coord_0` to `coord_7` are eight coordinates, and not three with five others.
        let is_numbered = self.first(Meaning::Numbered(0)).is_some()
            && self.first(Meaning::Numbered(3)).is_none();
        let compass = (self.spelled("e").zip(self.spelled("n"))).filter(|_| self.free.len() <= FEW);
        let mut found = [Vec::new(), Vec::new(), Vec::new()];
        for (axis, places) in found.iter_mut().enumerate() {
            *places = match spelled(self.columns, AXES[axis])? {
                Some(place) => vec![place],
                None => self.with(|meaning| {
                    meaning == Meaning::Axis(axis)
                        || is_numbered && meaning == Meaning::Numbered(axis)
                }),
            };
        }
        if let (Some((east, north)), [x, y, _]) = (compass, &mut found)
            && x.is_empty()
            && y.is_empty()
        {
            (*x, *y) = (vec![east], vec![north]);
        }
        let mut axes: Vec<usize> = found.iter().flat_map(|all| all.first()).copied().collect();
        if axes.len() < 2 {
            return Ok(None);
        }
        if let Some(rivals) = found.iter().find(|places| places.len() > 1) {
            bail!(
                "columns {} and {} name the same axis: choose, as in {}",
                self.name(rivals[0]),
                self.name(rivals[1]),
                self.flag(&axes)
            );
        }
        if let Some(missing) = found.iter().position(Vec::is_empty) {
            axes.extend(self.third_axis(&axes, missing)?);
        }
        Ok(Some(axes))
    }

    /// Two axes are the whole position only if every other column is known not to be a third.
    fn third_axis(&self, axes: &[usize], missing: usize) -> Result<Option<usize>> {
        let [angle, range] = [Meaning::Angle, Meaning::Range].map(|meaning| self.first(meaning));
        // A radar's elevation is an angle, and a box's height is a size.
        let is_survey = missing == 2 && angle.or(range).or(self.spelled("width")).is_none();
        let heights = self.with(|meaning| meaning == Meaning::Height);
        if let ([height], true) = (&heights[..], is_survey) {
            return Ok(Some(*height));
        }
        let others = self.with(|meaning| match meaning {
            Meaning::Unknown | Meaning::Height => true,
            Meaning::Component(axis) => axis == missing,
            Meaning::Range => angle.is_none(),
            _ => false,
        });
        let Some(&other) = (heights.iter().chain(&others)).find(|place| !axes.contains(place))
        else {
            return Ok(None);
        };
        let mut all = axes.to_vec();
        all.insert(missing, other);
        bail!(
            "column {} may be a third axis: give {} if it is, or {} if it is not",
            self.name(other),
            self.flag(&all),
            self.flag(axes)
        )
    }

    fn check_units(&self, axes: &[usize]) -> Result<()> {
        let names = || axes.iter().map(|&place| &self.columns[place].name);
        let units = Vec::from_iter(names().flat_map(|name| heading::length_unit(name)));
        let angles = names().filter(|name| heading::has_angle_unit(name)).count();
        ensure!(
            units.iter().all(|unit| *unit == units[0]) && angles == 0,
            "its axes ({}) are not in one unit of length: convert them, or give {} to take the \
             numbers as they are",
            Vec::from_iter(names().map(quoted)).join(", "),
            self.flag(axes)
        );
        Ok(())
    }

    /// Distances between angles are not lengths.
    fn check_not_angles(&self) -> Result<()> {
        let as_they_are = || {
            let all = self.flag(&self.free);
            format!("or give {all} to take the numbers as they are")
        };
        let [north, east] = [Meaning::Latitude, Meaning::Longitude].map(|it| self.first(it));
        if let Some((north, east)) = north.zip(east) {
            bail!(
                "columns {} and {} are latitude and longitude, which are not lengths: project \
                 them to x and y in metres, as PROJ's cs2cs does, {}",
                self.name(north),
                self.name(east),
                as_they_are()
            );
        }
        let angle = self.first(Meaning::Angle).or(self.spelled("az"));
        let range = self.first(Meaning::Range).or(self.spelled("depth"));
        if let Some((angle, range)) = angle.zip(range).filter(|_| self.free.len() <= FEW) {
            bail!(
                "columns {} and {} are an angle and a range, and not axes: save x = range * \
                 cos(angle) and y = range * sin(angle), {}",
                self.name(angle),
                self.name(range),
                as_they_are()
            );
        }
        ensure!(
            self.with(|meaning| meaning == Meaning::Zone).len() < 4,
            "its columns are a sensor's beams or zones, whose directions are unknown: save its \
             points as x, y and z, {}",
            as_they_are()
        );
        Ok(())
    }

    /// With no axes named, every column is a coordinate but those that only identify a row.
    fn features(
        &mut self,
        convention: Convention,
        sample: impl FnOnce(&[usize]) -> Result<Sample>,
    ) -> Result<Vec<usize>> {
        ensure!(
            !self.free.is_empty(),
            "no column holds coordinates: there are only {}",
            listing(self.columns)
        );
        let most = match convention {
            Convention::FirstThree => 3,
            _ => self.free.len(),
        };
        limits::check_cloud(0, most)?;
        if self.columns.iter().all(|column| column.name.is_empty()) {
            if self.free.len() > 3 {
                let flag = |part| self.flag(&self.free[part]);
                unnamed::check(&sample(&self.free)?, convention, flag)?;
            }
            self.free.truncate(most);
            return Ok(self.free.clone());
        }
        let mut kept = Vec::from_iter(self.free.iter().copied().zip(sample(&self.free)?.columns));
        let is_label =
            |(place, values): &(usize, Vec<f64>)| identifies(self.meanings[*place], values);
        if !kept.iter().all(is_label) {
            kept.retain(|column| !is_label(column));
        }
        let values: Vec<Vec<f64>>;
        (self.free, values) = kept.into_iter().take(most).unzip();
        self.check_names(&values)?;
        Ok(self.free.clone())
    }

    /// Refuses named features among which some are of another kind.
    fn check_names(&self, sample: &[Vec<f64>]) -> Result<()> {
        let components = self.with(|meaning| matches!(meaning, Meaning::Component(_)));
        let has_position = (0..2).all(|axis| self.first(Meaning::Component(axis)).is_some());
        let is_doubtful = |(at, place): &(usize, usize)| {
            let values = &sample[*at];
            let counts = *at == 0 && self.free.len() > 3 && values.len() >= sample::MIN_EVIDENCE;
            match self.meanings[*place] {
                Meaning::Component(_) => false,
                _ if has_position => true,
                Meaning::Attribute | Meaning::Time => true,
                Meaning::Frame | Meaning::Group => sample::is_whole(values),
                Meaning::Counter => sample::rises(values),
                _ => counts && sample::rises_strictly(values),
            }
        };
        let places = self.free.iter().copied().enumerate();
        let (doubtful, rest): (Vec<_>, Vec<_>) = places.partition(is_doubtful);
        let rest: Vec<usize> = rest.into_iter().map(|(_, place)| place).collect();
        if let Some((_, place)) = doubtful.first().filter(|_| !rest.is_empty()) {
            bail!(
                "no columns are called x and y, and {} may not be a coordinate: give {} to leave \
                 it out, or {} to keep it",
                self.name(*place),
                self.flag(&rest),
                self.flag(&self.free)
            );
        }
        ensure!(
            !has_position || components.len() <= 3,
            "its columns may hold more than one position: choose one with `columns`, or give {} \
             to take them all",
            self.flag(&self.free)
        );
        Ok(())
    }
}
