//! Builds a small gallery, and finds the reference that is nearest to a query.
//!
//! Firmware usually embeds a file from `cloudgap enrol` instead, or enrols into a `storage::Store`.

use cloudgap_core::gallery::{Gallery, Header, Match, Settings, write};
use cloudgap_core::{Cloud, Metric, Workspace, model::Aligned};

fn room(width: f32, depth: f32) -> [[f32; 2]; 4] {
    [[0.0, 0.0], [width, 0.0], [width, depth], [0.0, depth]]
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut workspace = Workspace::<4096>::new();
    let rooms = [
        ("hall", room(9.0, 2.0)),
        ("kitchen", room(4.0, 3.0)),
        ("study", room(3.0, 5.0)),
    ];

    // A gallery is a header, and then a record for each reference.
    let mut settings = Settings::new(2, Metric::W1);
    settings.threshold = Some(0.5);
    let mut bytes = write::header(&Header::new(settings, None), &mut workspace)?.to_vec();
    for (index, (label, points)) in (0..).zip(&rooms) {
        let cloud = Cloud::new(points)?;
        bytes.extend(write::reference(
            &settings,
            None,
            (index, label),
            cloud,
            &mut workspace,
        )?);
    }
    let Aligned(file) = &mut Aligned([0; 1024]);
    file[..bytes.len()].copy_from_slice(&bytes);
    let gallery = Gallery::from_bytes(&file[..bytes.len()])?;

    // The second query is beyond the threshold from every room.
    for (query, expected) in [(room(4.1, 3.0), Some("kitchen")), (room(7.0, 7.0), None)] {
        let (query, mut matches) = (Cloud::new(&query)?, [Match::EMPTY; 1]);
        let found = gallery.search(query, &gallery.options(), &mut matches, &mut workspace)?;
        let label = found.matches.first().map(|nearest| nearest.label);
        println!("{}", label.unwrap_or("none of these"));
        assert!(found.proven);
        assert_eq!(label, expected);
    }
    Ok(())
}
