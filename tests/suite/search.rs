//! Every emulated core makes the host's decisions about a gallery.

use anyhow::Result;
use cloudgap::Cloud;
use cloudgap::gallery::{Draft, GalleryFile, Searcher};
use cloudgap::model::ModelFile;
use cloudgap::network::{Precision, Preset};
use cloudgap_core::gallery::{Header, Options, write};
use cloudgap_core::prepare::{Recipe, Scale, Trim};
use cloudgap_tests::emulator::Core;
use cloudgap_tests::search::{self, Query};
use cloudgap_tests::{cloudgap, cross_build, generated, repository, retrieval, stdout_of};

fn model() -> Result<ModelFile> {
    Ok(generated::network(3, &Preset::Small.widths()).export(Precision::I16, None)?)
}

/// With every step of a recipe but the budget, which would hide the work for each point.
fn gallery(references: u64) -> Result<GalleryFile> {
    let mut recipe = Recipe {
        drop_zeros: true,
        range: Some([0.05, 1.5]),
        trim: Some(Trim::Share(0.1)),
        centre: true,
        ..Recipe::NONE
    };
    recipe.scales[2] = Scale::Deviation(0.3);
    retrieval::enrol(
        recipe,
        Some(&model()?),
        &generated::clouds(0..references, 20, 3),
    )
}

#[test]
fn every_core_finds_the_hosts_matches() -> Result<()> {
    let (file, clouds) = (gallery(100)?, generated::clouds(94..110, 20, 3));
    // A threshold that this query just fails.
    let nearest = Searcher::new(file.gallery(), Options::EXHAUSTIVE, 1)?.search(&clouds[8])?;
    let mut draft = Draft::edit(&file.gallery(), Some(model()?))?;
    draft.set_threshold(Some(0.99 * nearest.matches[0].distance));
    let file = draft.finish()?;
    let turns = [0, 0, 0, 16].into_iter().cycle();
    let queries: Vec<_> = (clouds.iter().zip(turns))
        .map(|(cloud, turns)| Query {
            cloud,
            solves: 16,
            turns,
            top: 3,
        })
        .collect();
    let integers: Vec<_> = clouds.iter().map(search::millimetres).collect();
    for core in Core::ALL {
        let mut output = core.run("search", &search::search_input(&file, &queries))?;
        let counts = search::check_search(&file, &queries, &mut output)?;
        assert!(counts[0] > 0 && counts[8] == 0, "{counts:?}");
        let mut output = core.run("screen", &search::screen_input(&file, &integers))?;
        search::check_screen(&file, &integers, &mut output)?;
    }
    Ok(())
}

#[test]
fn a_device_gives_the_hosts_matches_whatever_the_gallerys_origin() -> Result<()> {
    let clouds = generated::clouds(0..12, 20, 3);
    let local = retrieval::enrol(Recipe::NONE, Some(&model()?), &clouds[..8])?;
    // A flat wall, a first cloud of one point, and a map.
    for origin in [
        [0.0, 0.0, 3.0, 0.0],
        [1.25, -0.5, 2.0, 0.0],
        [5e3, 9e3, 0.0, 0.0],
    ] {
        let (header, memory) = (local.gallery().header(), &mut [0; write::HEADER_WORDS]);
        let start = write::header(&header, memory)?.len();
        let header = write::header(&Header { origin, ..header }, memory)?;
        let file = GalleryFile::from_bytes(&[header, &local.bytes()[start..]].concat())?;
        let raw = |cloud: &Cloud| {
            let values = cloud.points().flat_map(|point| point.iter().zip(origin));
            let values = values.map(|(x, origin)| f64::from((x + origin) as f32));
            Cloud::new(3, values.collect(), None)
        };
        let raw = clouds[8..]
            .iter()
            .map(raw)
            .collect::<cloudgap::Result<Vec<_>>>()?;
        let queries = Vec::from_iter(raw.iter().map(|cloud| Query {
            cloud,
            solves: u32::MAX,
            turns: 0,
            top: 3,
        }));
        let mut output = Core::M4F.run("search", &search::search_input(&file, &queries))?;
        assert_eq!(search::check_search(&file, &queries, &mut output)?, [3; 4]);
    }
    Ok(())
}

#[test]
fn without_an_fpu_the_work_for_each_integer_point_is_integer_only() -> Result<()> {
    let file = gallery(1)?;
    let [few, many] = [20, 120].map(|points| generated::clouds(7..8, points, 3).remove(0));
    for core in [Core::M0, Core::RV32] {
        let integer = |cloud| {
            core.float_calls(
                "screen",
                &search::screen_input(&file, &[search::millimetres(cloud)]),
            )
        };
        let float = |cloud| {
            core.float_calls(
                "search",
                &search::search_input(
                    &file,
                    &[Query {
                        cloud,
                        solves: 0,
                        turns: 0,
                        top: 1,
                    }],
                ),
            )
        };
        let calls = [integer(&few)?, integer(&many)?, float(&few)?, float(&many)?];
        println!("{}: {calls:?}", core.target);
        // Branches that follow the values move the count a little, but not by a call a point.
        assert!(
            calls[0].abs_diff(calls[1]) < 50 && calls[3] > calls[2] + 1000,
            "{calls:?}"
        );
    }
    Ok(())
}

#[test]
fn an_exported_gallery_compiles_for_a_device() -> Result<()> {
    let (folder, file) = (tempfile::tempdir()?, gallery(3)?);
    let path = |name| folder.path().join(name);
    file.save(&path("parts.cgg"))?;
    stdout_of(cloudgap(["export", "parts.cgg", "--rust", "src"]).current_dir(&folder))?;
    let (bytes, points) = (file.bytes().len(), file.gallery().most_points());
    let firmware = format!(
        "#![no_std]
        #![deny(warnings)]
        mod parts;
        pub static MEMORY: parts::Workspace = parts::Workspace::new();
        const _: () = assert!(parts::GALLERY.len() == {bytes});
        const _: () = assert!(parts::SIZES.reference_points == {points});"
    );
    // With the test programs' versions and profile, so that their core is not built again.
    let manifest = format!(
        "package = {{ name = 'firmware', edition = '2024' }}
        dependencies.cloudgap-core = {{ path = {:?}, features = ['link'] }}
        profile.release = {{ codegen-units = 1, lto = true }}",
        repository("core"),
    );
    std::fs::write(path("src/lib.rs"), firmware)?;
    std::fs::write(path("Cargo.toml"), manifest)?;
    std::fs::copy(repository("tests/device/Cargo.lock"), path("Cargo.lock"))?;
    stdout_of(cross_build("", Core::M4F.target).current_dir(&folder))?;
    Ok(())
}

#[test]
fn exports_leave_room_for_a_query_that_is_larger_than_any_reference() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = |name: &str| folder.path().join(name);
    generated::save_table(&path("a.csv"), &[generated::cloud(1, 30, 2, false)])?;
    let run = |line: &str| stdout_of(cloudgap(line.split_whitespace()).current_dir(&folder));
    run("enrol a.csv -o parts.cgg")?;
    for (flags, points) in [("", 60), ("--points 500", 500), ("--points 8", 30)] {
        run(&format!("export parts.cgg --rust . {flags}"))?;
        run(&format!("export parts.cgg --c . {flags}"))?;
        let [rust, c] = ["parts.rs", "parts.h"].map(|name| std::fs::read_to_string(path(name)));
        assert!(rust?.contains(&format!("query_points: {points},")));
        assert!(c?.contains(&format!("PARTS_POINTS {points}\n")));
    }
    Ok(())
}
