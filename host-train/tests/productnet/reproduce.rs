//! `reproduce productnet`, in its quick form.

use crate::desk::{Desk, number, random};

#[test]
fn it_fills_every_cell_and_resumes_from_those_that_it_has() {
    let desk = Desk::new();
    let command = "reproduce productnet --quick --set uniform,noisy-sphere-3 --metric w2 --json";
    let first = desk.run(command).lines();
    assert_eq!(first.len(), 2 * 9);
    for row in first.chunks(9) {
        let error = |column: &str| {
            number(
                row.iter().find(|cell| cell["column"] == column).unwrap(),
                "error",
            )
        };
        assert!(error("exact") == 0.0 && error("sinkhorn-fine") < error("sinkhorn-coarse"));
        assert!(error("trivial") < 0.2 && error("default") < 0.4, "{row:?}");
    }
    let tables = desk.text("reproduced/productnet.md");
    assert!(
        tables.contains("| uniform | 256 | 0.112 |") && tables.contains("| | 400..600 | 0.188 |")
    );
    assert!(
        desk.text("reproduced/productnet-w2.svg")
            .contains("uniform, trained at 256")
    );

    // A cell's time would differ if it were run again.
    let cell = "reproduced/productnet-cells/effort-0.005-pairs-16-seed-0/uniform-w2-default.json";
    desk.write(cell, "{\"row\":");
    assert_eq!(
        (desk.run(command).status, &*desk.text(cell)),
        (2, "{\"row\":")
    );
    std::fs::remove_file(desk.path(cell)).unwrap();
    let again = desk.run(command).lines();
    let redone: Vec<_> = again.iter().filter(|cell| !first.contains(cell)).collect();
    assert!(
        redone.len() == 1 && redone[0]["error"] == first[16]["error"],
        "{redone:?}"
    );
}

#[test]
fn a_missing_set_says_what_would_serve_and_a_stand_in_is_marked() {
    let desk = Desk::new();
    desk.refuses(
        "reproduce productnet --set modelnet-small",
        "modelnet40/train.npy and",
    );
    desk.refuses(
        "reproduce productnet --data .",
        "needs --data with a folder that holds",
    );

    // Any 2-D array serves as a pool.
    desk.cloud("pool.csv", 12, &random(0, 12 * 300));
    desk.run("matrix pool.csv --window 20 -o pool.npy");
    std::fs::create_dir(desk.path("highdim")).unwrap();
    let mut archive =
        zip::ZipWriter::new(std::fs::File::create(desk.path("highdim/pbmc3k.npz")).unwrap());
    archive
        .start_file("points.npy", zip::write::SimpleFileOptions::default())
        .unwrap();
    std::io::copy(
        &mut std::fs::File::open(desk.path("pool.npy")).unwrap(),
        &mut archive,
    )
    .unwrap();
    archive.finish().unwrap();
    let run =
        desk.run("reproduce productnet --quick --data . --set rnaseq --metric w1 --column trivial");
    assert!(
        run.out.contains("| rnaseq (stand-in) | 20..200 | 0.012 |"),
        "{}",
        run.err
    );
}
