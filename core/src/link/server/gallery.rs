//! Enrolling in the gallery, and searching it.

use super::refusal::{Refusal, need};
use super::{Application, Meter, timed};
use crate::gallery::{Match, Options, write};
use crate::link::{MAX_MATCHES, Nearby, Reply};
use crate::storage::MappedFlash;

impl<F: MappedFlash, M: Meter> Application<'_, F, M> {
    #[inline(never)]
    pub(super) fn enrol(&mut self, label: &str) -> Result<Reply<'_>, Refusal> {
        let (_, mut points, workspace) = self.memory.take()?;
        let gallery = self.files.gallery()?;
        self.files.test_embedded_net(&gallery, workspace)?;
        let net = self.files.embedded_net(&gallery);
        let recipe = gallery.settings().recipe;
        let mut sizes = gallery.sizes(1, &gallery.options(), 1);
        let (index, usage) = timed(&self.meter, || {
            recipe.apply(&mut points)?;
            let cloud = points.cloud()?;
            // A reference that is too large to solve for would make every search fail.
            (sizes.query_points, sizes.reference_points) = (cloud.count(), cloud.count());
            let writing = write::words(cloud.count(), cloud.dims(), sizes.net);
            need(sizes.local_words().max(writing), workspace)?;
            let store = &mut self.files.store;
            Ok(store.enrol_local(label, cloud, net.as_ref(), workspace)?)
        })?;
        Ok(Reply::Enrolled(index, usage))
    }

    #[inline(never)]
    pub(super) fn reference(&self, from: u32) -> Result<Reply<'_>, Refusal> {
        let gallery = self.files.store.gallery()?;
        let found = gallery.references().find(|held| held.index() >= from);
        let found = found.map(|held| (held.index(), held.count() as u32, held.label()));
        Ok(Reply::Reference(found))
    }

    #[inline(never)]
    pub(super) fn search(&mut self, options: &Options, top: usize) -> Result<Reply<'_>, Refusal> {
        let (_, mut points, workspace) = self.memory.take()?;
        // The host has subtracted the origin, while it still had the points in `f64`.
        let gallery = self.files.gallery()?.local();
        self.files.test_embedded_net(&gallery, workspace)?;
        let mut matches = [Match::EMPTY; MAX_MATCHES];
        let matches = matches.get_mut(..top).filter(|_| top > 0);
        let matches = matches.ok_or(Refusal::Top)?;
        let (found, usage) = timed(&self.meter, || {
            gallery.settings().recipe.apply(&mut points)?;
            let query = points.cloud()?;
            let sizes = gallery.sizes(query.count(), options, top);
            need(sizes.local_words(), workspace)?;
            Ok(gallery.search(query, options, matches, workspace)?)
        })?;

        let mut matches = heapless::Vec::new();
        for found in found.matches {
            let nearby = Nearby {
                index: found.index,
                distance: found.distance,
                bounds: found.bounds,
                converged: found.converged,
                yaw: found.yaw,
            };
            matches.push(nearby).ok();
        }
        Ok(Reply::Found {
            matches,
            solves: found.solves,
            proven: found.proven,
            unfamiliar: found.unfamiliar,
            usage,
        })
    }
}
