//! Coordinate systems, and points that are withheld or noise.

use super::*;
use write::{Point, las_edited, points};

const GEOGCS: &str = r#"GEOGCS["WGS 84",DATUM["WGS_1984",SPHEROID["WGS 84",6378137,298.257223563]],
    UNIT["degree",0.0174532925199433],AUTHORITY["EPSG","4326"]]"#;
const GEODCRS: &str = r#"GEODCRS["ITRF2014",DATUM["ITRF2014",ELLIPSOID["GRS 1980",6378137,298.26,
    LENGTHUNIT["metre",1]]],CS[ellipsoidal,2],AXIS["lat",north],AXIS["lon",east],ANGLEUNIT["degree",0.01745]]"#;
const ESRI_18N: &str = r#"PROJCS["WGS_1984_UTM_Zone_18N",GEOGCS["GCS_WGS_1984",DATUM["D_WGS_1984",
    SPHEROID["WGS_1984",6378137.0,298.257223563]],UNIT["Degree",0.0174532925199433]],
    PROJECTION["Transverse_Mercator"],PARAMETER["False_Easting",500000.0],PARAMETER["False_Northing",0.0],
    PARAMETER["Central_Meridian",-75.0],PARAMETER["Scale_Factor",0.9996],UNIT["Meter",1.0]]"#;
const WKT2_18N: &str = r#"PROJCRS["WGS 84 / UTM zone 18N",BASEGEOGCRS["WGS 84",
    ENSEMBLE["World Geodetic System 1984 ensemble",ELLIPSOID["WGS 84",6378137,298.257223563]],ID["EPSG",4326]],
    CONVERSION["UTM zone 18N",METHOD["Transverse Mercator"],PARAMETER["Longitude of natural origin",-75],
    PARAMETER["Scale factor at natural origin",0.9996],PARAMETER["False easting",500000],ID["EPSG",16018]],
    CS[Cartesian,2],AXIS["(E)",east,LENGTHUNIT["metre",1]],AXIS["(N)",north,LENGTHUNIT["metre",1]],ID["EPSG",32618]]"#;

/// Where a file says what its system is.
#[derive(Clone)]
enum Said {
    Nothing,
    Text(String),
    /// In an extended record, after the points.
    Late(String),
    Keys(&'static [[u16; 2]]),
}
use Said::*;

fn wkt1(code: u32, meridian: i32, unit: f64) -> String {
    format!(
        r#"PROJCS["zone {meridian}",{GEOGCS},PROJECTION["Transverse_Mercator"],
        PARAMETER["central_meridian",{meridian}],PARAMETER["scale_factor",0.9996],
        PARAMETER["false_easting",500000],UNIT["unit",{unit}],AUTHORITY["EPSG","{code}"]]"#
    )
}

fn with_heights(horizontal: &str, code: u32, unit: f64) -> String {
    format!(
        r#"COMPD_CS["both",{horizontal},VERT_CS["up",UNIT["unit",{unit}],AUTHORITY["EPSG","{code}"]]]"#
    )
}

fn file(points: &[Point], said: &Said, compressed: bool) -> Vec<u8> {
    let record = |id: u16, data: &[u8], length_bytes: usize| {
        let length = &(data.len() as u64).to_le_bytes()[..length_bytes];
        [
            b"\0\0LASF_Projection\0",
            &id.to_le_bytes()[..],
            length,
            &[0; 32],
            data,
        ]
        .concat()
    };
    let early = match said {
        Text(text) => vec![record(2112, format!("{text}\0").as_bytes(), 2)],
        Keys(keys) => {
            let entries = keys.iter().flat_map(|&[key, value]| [key, 0, 1, value]);
            let numbers = [1, 1, 0, keys.len() as u16].into_iter().chain(entries);
            vec![record(
                34735,
                &Vec::from_iter(numbers.flat_map(u16::to_le_bytes)),
                2,
            )]
        }
        Nothing | Late(_) => Vec::new(),
    };
    let mut file = las_edited(points, 0.0, 6, compressed.then_some(16), |_, _| {}, &early);
    if let Late(text) = said {
        let start = file.len() as u64;
        file[235..243].copy_from_slice(&start.to_le_bytes());
        file[243] = 1;
        file.extend(record(2112, text.as_bytes(), 8));
    }
    file
}

#[test]
fn the_shared_files_give_their_right_answers() {
    let names = "10_south.las 10_north.las 10_metres.las 10_feet.las 10_withheld.las 10_noise.las";
    let Some(desk) = with_faults(names) else {
        return;
    };
    desk.refuses_frames(
        "compare 10_south.las 10_north.las --threshold 1",
        &["degrees", "WGS 84"],
    );
    desk.refuses_frames(
        "compare 10_metres.las 10_feet.las",
        &["EPSG:32118", "EPSG:2263"],
    );
    for name in ["10_withheld.las", "10_noise.las"] {
        let pair = format!("10_metres.las {name} --metric hausdorff");
        desk.assert_distance(&pair, 0.0, 0.0);
        desk.assert_distance(&format!("{pair} --keep-invalid"), 99.55, 0.01);
        assert_eq!(desk.counts(name), [48, 2]);
    }
}

#[test]
fn degrees_are_refused_however_they_are_said() {
    let desk = Desk::new();
    for (place, said) in [
        Text(GEOGCS.into()),
        Late(GEOGCS.into()),
        Text(GEODCRS.into()),
        Late(GEODCRS.replace("GEODCRS", "GEOGCRS")),
        Text(with_heights(GEOGCS, 5773, 1.0)),
        Keys(&[[1024, 2], [2048, 4283]]),
        Keys(&[[2048, 4167]]),
    ]
    .iter()
    .enumerate()
    {
        desk.write("a.las", file(&points(20), said, place % 2 == 1));
        desk.refuses_frames("compare a.las a.las", &["degrees"]);
        desk.refuses_frames("enrol a.las -o g.cgg --replace", &["degrees"]);
        assert_eq!(desk.counts("a.las"), [20, 0]);
    }
}

#[test]
fn one_system_needs_no_flag_and_two_are_refused() {
    let desk = Desk::new();
    let one = [
        Text(wkt1(32618, -75, 1.0)),
        Late(with_heights(&wkt1(32618, -75, 1.0), 5703, 1.0)),
        Text(ESRI_18N.into()),
        Late(WKT2_18N.into()),
        Keys(&[[1024, 1], [3072, 32618]]),
        Keys(&[
            [1024, 1],
            [2048, 4326],
            [3072, 32618],
            [3076, 9001],
            [4096, 5103],
            [4099, 9001],
        ]),
    ];
    for (place, said) in one.iter().chain(&[Nothing, Text("''".into())]).enumerate() {
        desk.write(
            &format!("one/{place}.las"),
            file(&points(20), said, place % 2 == 0),
        );
    }
    assert_eq!(desk.json("matrix one -o m.csv")["clouds"], 8);
    desk.json("enrol one -o g.cgg");
    for other in [
        Text(wkt1(32617, -81, 1.0)),
        Text(wkt1(32618, -75, 0.3048)),
        Late(ESRI_18N.replace("-75", "-81")),
        Keys(&[[1024, 1], [3072, 32718]]),
        Keys(&[[1024, 1], [3072, 32767], [3076, 9003]]),
    ] {
        desk.write("other.las", file(&points(20), &other, false));
        for place in 0..one.len() {
            desk.refuses_frames(
                &format!("compare one/{place}.las other.las"),
                &["coordinate system"],
            );
        }
    }
    desk.write(
        "other.las",
        file(&points(20), &Keys(&[[3072, 32617]]), false),
    );
    desk.refuses_frames("matrix one other.las", &["EPSG:32618", "EPSG:32617"]);
    desk.refuses_frames("search g.cgg other.las", &["EPSG:32617"]);
    let geoid = Text(with_heights(&wkt1(32618, -75, 1.0), 5773, 1.0));
    desk.write("other.las", file(&points(20), &geoid, false));
    desk.refuses_frames("compare one/1.las other.las", &["EPSG:5703", "EPSG:5773"]);
}

#[test]
fn heights_are_put_in_the_unit_of_the_positions() {
    let desk = Desk::new();
    let utm = wkt1(32618, -75, 1.0);
    let wkt2 = format!(
        r#"COMPOUNDCRS["both",{WKT2_18N},VERTCRS["up",CS[vertical,1],AXIS["h",up,LENGTHUNIT["foot",0.3048]]]]"#
    );
    desk.write(
        "metres.las",
        file(
            &[[1.0, 2.0, 30.0]],
            &Text(with_heights(&utm, 5703, 1.0)),
            false,
        ),
    );
    desk.write("plain.las", file(&[[1.0, 2.0, 100.0]], &Nothing, false));
    for said in [
        Text(with_heights(&utm, 8228, 0.3048)),
        Late(wkt2),
        Keys(&[[1024, 1], [3072, 32618], [3076, 9001], [4099, 9002]]),
        Keys(&[[1024, 1], [3072, 32618], [4096, 6360]]),
    ] {
        for (name, z) in [("low.las", 100.0), ("high.las", 110.0)] {
            desk.write(name, file(&[[1.0, 2.0, z]], &said, false));
        }
        desk.assert_distance("low.las high.las", 3.048, 1e-4);
        desk.assert_distance("low.las metres.las", 0.48, 1e-4);
        desk.refuses_frames("compare plain.las low.las", &["heights"]);
    }
    desk.write(
        "a.las",
        file(&points(3), &Keys(&[[3072, 2193], [4099, 9002]]), false),
    );
    desk.refuses_frames("compare a.las a.las", &["unit of x and y"]);
}

#[test]
fn withheld_and_noise_points_are_dropped_in_every_point_format() {
    let (desk, all) = (Desk::new(), points(40));
    let valid = (0..40).filter(|row| row % 5 >= 3).map(|row| all[row]);
    desk.table("valid.csv", "x,y,z", &write::flat(&Vec::from_iter(valid)));
    for format in 0..=10 {
        // Withheld, low noise, high noise, ground with every other flag, and a class that ends as 7.
        let edit = |row: usize, record: &mut [u8]| match format {
            0..6 => record[15] = [0x82, 0x27, 18, 0x62, 23][row % 5],
            _ => record[15..17]
                .copy_from_slice(&[[4, 2], [0, 7], [1, 18], [0x8b, 2], [0, 39]][row % 5]),
        };
        // The `laz` crate cannot compress waveforms.
        let chunks = [None, Some(16)]
            .into_iter()
            .filter(|chunk| chunk.is_none() || ![4, 5, 9, 10].contains(&format));
        for chunk in chunks {
            desk.write("a.las", las_edited(&all, 0.0, format, chunk, edit, &[]));
            assert_eq!(desk.counts("a.las"), [16, 24], "{format} {chunk:?}");
            assert_eq!(desk.counts("a.las#2 --window 7"), [3, 4]);
            assert_eq!(desk.counts("a.las --keep-invalid"), [40, 0]);
            desk.assert_distance("a.las valid.csv --metric hausdorff", 0.0, 0.0);
        }
    }
}
