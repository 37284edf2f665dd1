//! The nearest references to a query.

use super::candidate::{Search, YawRange};
use super::copy::{self, Origin};
use super::matches::{Best, estimated};
use super::screen::{Candidate, Screen};
use super::{Error, Found, Gallery, Match, Options, Sizes};
use crate::Bounds;
use crate::align::yaw::Rotator;
use crate::cloud::Cloud;
use crate::kernel::math::ROUNDOFF;
use crate::lower_bound::Marginals;
use crate::memory::{Arena, TooSmall, Word};
use crate::productnet::Sketch;

/// With no yaw, the shortlist only has to find a near reference early, so this many are enough.
const FIRST_TRIES: usize = 12;

impl<'a> Gallery<'a> {
    /// Fills `matches` with the nearest references to a query that has been through the recipe.
    /// If solves run out first, estimates fill the rest, but only those that are proven to be within
    /// any threshold.
    ///
    /// `memory` needs [`Sizes::words`]. A query that is larger than every reference and too large for
    /// `memory` has its points merged until it fits, and the bounds widen by as much. That takes
    /// equal weights and a share of 1.
    #[inline(never)]
    pub fn search<'m>(
        &self,
        query: Cloud,
        options: &Options,
        matches: &'m mut [Match<'a>],
        memory: &mut [Word],
    ) -> Result<Found<'m, 'a>, Error> {
        self.settings().check_cloud(&query)?;
        self.check(options)?;
        let (metric, top) = (self.settings().metric, matches.len());
        let origin = Origin::of(&self.header);
        let sizes = self.sizes(query.count(), options, top);
        let can_merge = !query.is_weighted() && options.solve.share == 1.0;
        let copied = sizes.points_to_copy(!origin.is_zero(), can_merge, memory.len())?;
        let mut arena = Arena::new(memory, 0)?;
        let (query, moved) = match copied {
            Some(points) => copy::of(query, (origin, metric), points, &mut arena)?,
            None => (query, 0.0),
        };
        let mut list = arena.take(sizes.shortlist);
        if options.turns == 0 {
            let len = top.saturating_mul(2).max(FIRST_TRIES).min(list.len());
            list = list.get_mut(..len).unwrap_or_default();
        }
        let turns = options.turns.max(1);
        let mut screen = self
            .net()
            .map(|net| Screen::new(net, turns.into(), &mut arena));
        let values = arena.take(sizes.net.map_or(0, |shape| shape.sketch_len));
        let mut search = Search {
            metric,
            options,
            query,
            moved,
            moments: query.moments(arena.take(sizes.dims)),
            marginals: &Marginals::new(&query),
            rotator: (options.turns > 0)
                .then(|| Rotator::new(query, turns, (metric, &options.solve), &mut arena))
                .transpose()?,
            points: arena.take(sizes.reference_points * sizes.dims),
            memory: arena.into_rest(),
            best: Best::new(matches, options.threshold),
            solves: 0,
            out_of_solves: false,
            unconverged: f32::INFINITY,
            borderline: false,
        };
        let list = match &mut screen {
            Some(screen) => {
                search.sketch(screen, values)?;
                screen.shortlist(self, list)?
            }
            None => self.shortlist_by_moments(search.moments, list),
        };
        let unfamiliar = screen.as_ref().is_some_and(|screen| screen.unfamiliar);
        if options.turns > 0 && screen.is_some() && !options.exhaustive {
            // The network picks the angles, and the best match's yaw is then tried on the others.
            let tries = list.len().min((options.shortlist / 2).max(top));
            self.try_first(&mut search, list.get(..tries).unwrap_or_default(), true)?;
            let best = search.best.held().first().filter(|_| !unfamiliar);
            let range = best.map_or(YawRange::Any, |best| YawRange::At(best.yaw));
            self.try_rest(&mut search, &[], range)?;
        } else {
            self.try_first(&mut search, list, false)?;
            self.try_rest(&mut search, list, YawRange::Any)?;
        }
        let (proven, solves) = (search.is_proven(), search.solves);
        let matches = search.best.into_matches();
        let decided = proven || options.decides_yaw(matches, solves);
        Ok(Found {
            matches,
            solves,
            proven,
            decided,
            unfamiliar: unfamiliar && !decided,
        })
    }

    /// Verifies the shortlist, near its own angles if `has_angles`.
    #[inline(never)]
    fn try_first(
        &self,
        search: &mut Search<'_, '_, 'a>,
        list: &[Candidate],
        has_angles: bool,
    ) -> Result<(), Error> {
        for &[estimate, at, step] in list {
            let reference = self.reference_at(at)?;
            let yaw = (search.rotator.as_ref()).map_or(0.0, |rotator| rotator.angle(step));
            let range = match has_angles {
                true => YawRange::Near(yaw),
                false => YawRange::Any,
            };
            let is_verified = !search.out_of_solves && search.verify(&reference, range)?;
            if !is_verified && !search.best.is_full() {
                search.offer_estimate(&reference, f32::from_bits(estimate), yaw)?;
            }
        }
        Ok(())
    }

    /// Verifies the references that are not in `tried`, until the solves run out.
    #[inline(never)]
    fn try_rest(
        &self,
        search: &mut Search<'_, '_, 'a>,
        tried: &[Candidate],
        range: YawRange,
    ) -> Result<(), Error> {
        for (at, reference) in self.located() {
            let is_tried = tried.iter().any(|candidate| candidate[1] as usize == at);
            if search.out_of_solves || !(is_tried || search.verify(&reference, range)?) {
                break;
            }
        }
        Ok(())
    }

    /// The nearest references by the network's estimate alone, for a query that is known only by
    /// its sketch. It reads `options`' shortlist and threshold, and `memory` needs
    /// [`Sizes::words`] for 0 query points.
    pub fn screen<'m>(
        &self,
        query: &Sketch<impl AsRef<[f32]>>,
        options: &Options,
        matches: &'m mut [Match<'a>],
        memory: &mut [Word],
    ) -> Result<&'m [Match<'a>], Error> {
        self.screen_view(&query.view(), options, matches, memory)
    }

    #[inline(never)]
    fn screen_view<'m>(
        &self,
        query: &Sketch<&[f32]>,
        options: &Options,
        matches: &'m mut [Match<'a>],
        memory: &mut [Word],
    ) -> Result<&'m [Match<'a>], Error> {
        let net = self.net().ok_or(Error::OtherModel)?;
        options.solve.check(options.threshold)?;
        let (mut unrotated, top) = (*options, matches.len());
        unrotated.turns = 0;
        let sizes = self.sizes(0, &unrotated, top);
        let mut arena = Arena::new(memory, sizes.words())?;
        let list = arena.take(sizes.shortlist);
        let mut screen = Screen::new(net, 1, &mut arena);
        screen.set(0, query)?;
        screen.shift(Origin::of(&self.header));
        let list = screen.shortlist(self, list)?;
        let mut moments = net.parts(query)?.summary.moments;
        moments.mean = screen.mean();
        // Subtracting the origin has rounded the mean again.
        moments.spread.rounding += ROUNDOFF * moments.mean.iter().map(|x| x.abs()).sum::<f32>();
        let mut best = Best::new(matches, options.threshold);
        for &[estimate, at, ..] in list.iter().take(top) {
            let reference = self.reference_at(at)?;
            let bounds = Bounds::from_moments(self.settings().metric, moments, reference.moments());
            best.offer(estimated(&reference, f32::from_bits(estimate), bounds, 0.0));
        }
        Ok(best.into_matches())
    }
}

impl Sizes {
    /// The points in a copy of the query that lets the search fit `given` words. `None` needs no copy.
    fn points_to_copy(
        mut self,
        has_origin: bool,
        can_merge: bool,
        given: usize,
    ) -> Result<Option<usize>, TooSmall> {
        let needed = match has_origin {
            true => self.words(),
            false => self.local_words(),
        };
        if needed <= given {
            return Ok(has_origin.then_some(self.query_points));
        }
        if can_merge && self.query_points > self.reference_points {
            while self.query_points > (self.reference_points / 2).max(1) {
                self.query_points -= self.query_points.div_ceil(16);
                if self.words() <= given {
                    return Ok(Some(self.query_points));
                }
            }
        }
        Err(TooSmall { needed, given })
    }
}

impl Search<'_, '_, '_> {
    fn sketch(&mut self, screen: &mut Screen, values: &mut [f32]) -> Result<(), Error> {
        for step in 0..self.options.turns.max(1) {
            let cloud = match &mut self.rotator {
                Some(rotator) => rotator.rotated(rotator.angle(step.into()))?,
                None => self.query,
            };
            let sketch = screen.net.sketch_in(&mut *values, cloud, self.memory)?;
            screen.set(step.into(), &sketch.view())?;
        }
        Ok(())
    }
}
