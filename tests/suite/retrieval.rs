//! Searches of real recordings: as right as an exhaustive one, at a fraction of its cycles.

use anyhow::Result;
use cloudgap::Cloud;
use cloudgap::gallery::Draft;
use cloudgap_core::gallery::{Gallery, Options, yaw};
use cloudgap_tests::cycles;
use cloudgap_tests::retrieval::{Task, score};
use cloudgap_tests::search::{Query, check_search, search_input};

fn default(gallery: &Gallery) -> Options {
    gallery.options()
}

/// How many queries are traced. `CLOUDGAP_QUERIES=10` gives the manual's figures.
fn traced() -> usize {
    std::env::var("CLOUDGAP_QUERIES").map_or(2, |count| count.parse().unwrap())
}

/// Evenly spread over the tasks' queries.
fn sample(tasks: &[Task], count: usize) -> Vec<(&Task, &Cloud)> {
    let all = tasks
        .iter()
        .flat_map(|task| task.queries.iter().map(move |(cloud, _)| (task, cloud)));
    let all: Vec<_> = all.collect();
    (0..count)
        .map(|place| all[(2 * place + 1) * all.len() / (2 * count)])
        .collect()
}

/// The mean Cortex-M4 cycles of a default search, in millions.
fn search_cycles(queries: &[(&Task, &Cloud)], turns: u16) -> Result<f64> {
    let mut total = 0;
    for (task, cloud) in queries {
        let solves = task.file.gallery().options().solves;
        let query = [Query {
            cloud,
            solves,
            turns,
            top: 1,
        }];
        let mut estimate = cycles::estimate("search", &search_input(&task.file, &query))?;
        check_search(&task.file, &query, &mut estimate.output)?;
        total += estimate.mean.cycles;
    }
    Ok(total as f64 / queries.len() as f64 / 1e6)
}

/// The same for solving every reference, scaled up from solving three for each query.
fn exhaustive_cycles(queries: &[(&Task, &Cloud)]) -> Result<f64> {
    let mut total = 0.0;
    for (place, (task, cloud)) in (0..).zip(queries) {
        let gallery = task.file.gallery();
        let (mut few, third) = (Draft::edit(&gallery, None)?, gallery.len() as u32 / 3);
        few.remove(|index, _| index % third != (place * 37 + 11) % third || index >= 3 * third);
        let query = [Query {
            cloud,
            solves: 3,
            turns: 0,
            top: 3,
        }];
        let estimate = cycles::estimate("search", &search_input(&few.finish()?, &query))?;
        total += estimate.mean.cycles as f64 * gallery.len() as f64 / 3.0;
    }
    Ok(total / queries.len() as f64 / 1e6)
}

/// Gives the recall of the default search, which must be `speed_up` times as quick.
fn matches_an_exhaustive_search(name: &str, tasks: &[Task], speed_up: f64) -> Result<f64> {
    let (ours, best) = (
        score(tasks, default, 1)?,
        score(tasks, |_| Options::EXHAUSTIVE, 1)?,
    );
    let queries = sample(tasks, traced());
    let (cycles, all) = (search_cycles(&queries, 0)?, exhaustive_cycles(&queries)?);
    println!(
        "{name}: {ours:.1?} in {cycles:.1} M cycles; exhaustive: {:.1} in {all:.0} M",
        best.recall
    );
    assert!(best.recall > 75.0 && ours.recall >= best.recall - 2.0);
    assert!(speed_up * cycles <= all);
    Ok(ours.recall)
}

#[test]
fn places_are_recognised_at_any_yaw() -> Result<()> {
    let Some(task) = Task::places()? else {
        return Ok(());
    };
    let turned = [task.turned()?];
    let straight = matches_an_exhaustive_search("places", &[task], 20.0)?;
    let found = score(
        &turned,
        |gallery| Options {
            turns: yaw::TURNS,
            ..gallery.options()
        },
        1,
    )?;
    println!("turned: {found:.1?}");
    if traced() >= 10 {
        println!(
            "turned: {:.0} M cycles",
            search_cycles(&sample(&turned, traced() / 10), yaw::TURNS)?
        );
    }
    assert!(found.recall >= straight - 5.0);
    Ok(())
}

#[test]
fn other_users_gestures_are_recognised() -> Result<()> {
    match Task::gestures(0.02)? {
        // Centred gestures all lie close together, so proving the answer takes a look at each.
        Some(tasks) => matches_an_exhaustive_search("gestures", &tasks, 10.0).map(drop),
        None => Ok(()),
    }
}

#[test]
fn the_exact_nearest_of_1000_shapes_comes_first() -> Result<()> {
    let Some(task) = Task::shapes(if traced() >= 10 { 400 } else { 100 })? else {
        return Ok(());
    };
    let tasks = [task];
    let found = score(&tasks, default, 1)?;
    let cycles = search_cycles(&sample(&tasks, traced()), 0)?;
    println!("shapes: {found:.1?} in {cycles:.1} M cycles");
    assert!(found.recall == 100.0 && found.solves <= 50.0);
    Ok(())
}
