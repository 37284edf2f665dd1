//! Named columns: which are the position, which mark frames, and which are in doubt.

use super::doubts::*;
use super::*;

#[test]
fn axes_are_found_under_the_names_that_vendors_and_surveyors_give_them() {
    let rows = random(0, 20, 4);
    let cases: [(&str, &[usize]); 18] = [
        ("SIGNAL,X1 (m),Y1 (m),Z1 (m)", &[1, 2, 3]),
        ("X,Y,Elevation,code", &[0, 1, 2]),
        ("height,x,y,intensity", &[1, 2, 0]),
        ("x,y,rcs,z_m", &[0, 1, 3]),
        ("x (m),y (M),Alt [m],foo", &[0, 1, 2]),
        ("pos_x,pos_y,pos_z,rcs", &[0, 1, 2]),
        ("snr,position.x,position.y,position.z", &[1, 2, 3]),
        ("PosX,PosY,PosZ,VelX", &[0, 1, 2]),
        ("XPOS,YPOS,ZPOS,foo", &[0, 1, 2]),
        ("x_m,y_m,z_m,v_mps", &[0, 1, 2]),
        ("Pressure,Points:0,Points:1,Points:2", &[1, 2, 3]),
        ("Points_0,Points_1,Points_2,Points_Magnitude", &[0, 1, 2]),
        ("Point,Northing,Easting,Elevation", &[2, 1, 3]),
        ("P,N,E,Z", &[2, 1, 3]),
        ("lat,lon,utm_east,utm_north", &[2, 3]),
        ("x,y,intensity,timestamp", &[0, 1]),
        ("x,y,range,angle", &[0, 1]),
        ("x,y,vx,vy", &[0, 1]),
    ];
    for (header, places) in cases {
        for (name, bytes) in named(header, &rows) {
            let cloud = only(name, &bytes, &Options::default());
            assert_eq!(values(&cloud), picked(&rows, places), "{name}: {header}");
        }
    }
}

#[test]
fn a_column_that_may_be_a_third_axis_is_not_left_out_in_silence() {
    let rows = random(1, 20, 4);
    for header in [
        "x,y,H,intensity",
        "x,y,depth,id",
        "X,Y,Cota,class",
        "pos_x,pos_y,z_corrected,snr",
        "x,y,elevation,azimuth",
        "x,y,height,width",
    ] {
        for (name, bytes) in named(header, &rows) {
            let ways = ways_on(name, bytes, "may be a third axis");
            assert_eq!(values(&ways[0]), picked(&rows, &[0, 1, 2]), "{header}");
            assert_eq!(values(&ways[1]), picked(&rows, &[0, 1]), "{header}");
        }
    }
}

#[test]
fn angles_and_mixed_units_are_not_taken_for_lengths() {
    let rows = random(2, 20, 4);
    for (header, cause) in [
        (
            "Latitude,Longitude,Altitude,speed",
            "latitude and longitude",
        ),
        ("lng,lat,z,hdop", "latitude and longitude"),
        ("GPSLat,GPSLong,a,b", "latitude and longitude"),
        ("lat_deg,lon_deg,alt_m,id", "latitude and longitude"),
        ("x (deg),y (deg),z (m),id", "one unit of length"),
        ("x_m,y_m,Elevation_FT,id", "one unit of length"),
        ("theta,r,quality,time", "an angle and a range"),
        (
            "range_m,azimuth_deg,elevation_deg,rcs",
            "an angle and a range",
        ),
        ("Angle (rad),Dist (mm),a,b", "an angle and a range"),
        ("zone0,zone1,zone2,zone3", "beams or zones"),
        ("world_x,world_y,local_x,local_y", "the same axis"),
    ] {
        for (name, bytes) in named(header, &rows) {
            assert_eq!(ways_on(name, bytes, cause)[0].len(), 20);
        }
    }
    ways_on("a.xyz", "# lon lat h\n8.5 47.3 400\n", "latitude");
}

#[test]
fn units_are_compared_wherever_and_however_they_are_written() {
    let read = |a: &str, b: &str, ignore_names| {
        let folder = Folder::new();
        folder.write("a.csv", format!("{a}\n1,2\n"));
        folder.write("b.csv", format!("{b}\n1,2\n"));
        let options = Options {
            ignore_names,
            ..Options::default()
        };
        folder.set(&["a.csv", "b.csv"], &options)
    };
    for (a, b) in [
        ("x_m,y_m", "X_MM,Y_MM"),
        ("x (Metres),y (Metres)", "PosX_ft,PosY_ft"),
        ("x,y\nM,M", "x,y\nMM,MM"),
        ("X (m),Y (m)", "X (ftUS),Y (ftUS)"),
        ("X (m),Y (m)", "X (US survey feet),Y (US survey feet)"),
        ("Points_m_XYZ:0,Points_m_XYZ:1", "X (mm),Y (mm)"),
        ("Easting_m,Northing_m", "x [cm],y [cm]"),
    ] {
        assert_refused(read(a, b, false), &["different units", "--ignore-names"]);
        assert_eq!(read(a, b, true).unwrap().len(), 2);
    }
    assert_eq!(read("x_m,y_m", "X (Meters),Y (M)", false).unwrap().len(), 2);
}

#[test]
fn features_are_all_coordinates_but_times_and_serial_numbers() {
    let cases: [(&str, &[usize]); 7] = [
        (
            "acc_x,acc_y,acc_z,gyro_x,gyro_y,gyro_z",
            &[0, 1, 2, 3, 4, 5],
        ),
        (
            "coord_0,coord_1,coord_2,coord_3,coord_4,coord_5",
            &[0, 1, 2, 3, 4, 5],
        ),
        (
            "t,p,rise_time,heat_index,radius,temperature",
            &[0, 1, 2, 3, 4, 5],
        ),
        ("Time (s),ax,ay,az,gx,gy", &[1, 2, 3, 4, 5]),
        ("a,b,c,d,time_us,sample_id", &[0, 1, 2, 3]),
        ("ID,GPSTime,u,v,w,t_ms", &[2, 3, 4]),
        (
            "header.stamp.sec,header.stamp.nanosec,a,b,c,d",
            &[2, 3, 4, 5],
        ),
    ];
    for (header, places) in cases {
        let rows = remade(random(3, 20, 6), |at, row| {
            let value = |place| {
                if places.contains(&place) {
                    row[place]
                } else {
                    at
                }
            };
            (0..6).map(value).collect()
        });
        for (name, bytes) in tables(header, &rows) {
            let cloud = only(name, bytes, &Options::default());
            assert_eq!(values(&cloud), picked(&rows, places), "{name}: {header}");
        }
    }
}

#[test]
fn a_column_that_is_unlike_the_other_features_is_in_doubt() {
    let rows = remade(random(4, 20, 3), |at, row| [&[at * 0.01], row].concat());
    for header in [
        "t,ax,ay,az",
        "Zeit,a,b,c",
        "label,a,b,c",
        "v,obj_x,obj_y,obj_z",
    ] {
        for (name, bytes) in tables(header, &rows) {
            let ways = ways_on(name, bytes, "may not be a coordinate");
            assert_eq!(values(&ways[0]), picked(&rows, &[1, 2, 3]), "{header}");
            assert_eq!(ways[1].dims(), 4);
        }
    }
}

#[test]
fn a_time_that_falls_is_in_doubt_and_a_row_of_totals_is_no_point() {
    ways_on(
        "a.csv",
        "time,a,b\n5,1,2\n3,4,5\n",
        "may not be a coordinate",
    );
    for first in ["frame_id", "time", "id"] {
        let text = format!("{first},x,y\n0,1,2\n1,3,4\nTotal,4,6\n");
        assert_refused(
            clouds("a.csv", text, &Options::default()),
            &["line 4", "sums up"],
        );
    }
}

fn in_frames(frames: usize, points: usize) -> Rows {
    let numbered = |at: f64, row: &[f64]| [&[(at / points as f64).floor()], row].concat();
    remade(random(5, frames * points, 3), numbered)
}

#[test]
fn a_frame_column_cuts_a_table_under_any_of_its_names() {
    for frame in [
        "frame_id",
        "FrameNumber",
        "Frame #",
        "FRAMENUM",
        "frame_idx",
        "Frame No.",
    ] {
        for (name, bytes) in tables(&format!("{frame},x,y,z"), &in_frames(3, 5)) {
            for options in [Options::default(), with_columns("x,y,z")] {
                let read = clouds(name, &bytes, &options).unwrap();
                assert_eq!(
                    Vec::from_iter(read.iter().map(Cloud::len)),
                    [5; 3],
                    "{frame}"
                );
            }
        }
    }
    let both = "frame_id,frame_no,x,y\nmap,0,1,2\nmap,1,3,4\n";
    assert_eq!(clouds("a.csv", both, &Options::default()).unwrap().len(), 2);
}

#[test]
fn rows_that_share_a_time_or_a_scan_are_not_pooled_in_silence() {
    for (column, points) in [
        ("timestamp", 10),
        ("scan_id", 5000),
        ("t", 200),
        ("frame", 4),
    ] {
        let (header, rows) = (format!("{column},x,y,z"), in_frames(3, points));
        let files = match column {
            "frame" => named(&header, &rows).split_off(2),
            _ => tables(&header, &rows),
        };
        for (name, bytes) in files {
            let advice = format!("--frame-column {column} ");
            assert_eq!(ways_on(name, &bytes, &advice)[0].len(), 3 * points);
            let options = Options {
                frame_column: Some(column.into()),
                ..Options::default()
            };
            assert_eq!(clouds(name, bytes, &options).unwrap().len(), 3);
        }
    }
    let row = |row: usize| format!("2024-03-01T10:00:0{},{row},2\n", row / 4);
    let dated = String::from_iter((0..12).map(row));
    ways_on("a.csv", format!("time,x,y\n{dated}"), "--frame-column time");
    // One time for the whole scan, for each point, and for each pulse of two returns.
    for (frames, points) in [(1, 300), (300, 1), (150, 2)] {
        for (name, bytes) in tables("time,x,y,z", &in_frames(frames, points)) {
            assert_eq!(only(name, bytes, &Options::default()).len(), 300);
        }
    }
}

#[test]
fn runs_of_a_lidars_firings_are_one_sweep_and_other_runs_are_in_doubt() {
    for (header, run, is_one) in [
        ("timestamp,x,y,ring", 64, true),
        ("timestamp,x,y,ring", 500, false),
        ("cycle,x,y,z", 64, false),
        ("step,x,y,z", 5, false),
    ] {
        for (name, bytes) in tables(header, &in_frames(3, run)) {
            match is_one {
                true => assert_eq!(only(name, bytes, &Options::default()).len(), 3 * run),
                false => assert_eq!(ways_on(name, bytes, "several clouds")[0].len(), 3 * run),
            }
        }
    }
}

#[test]
fn a_total_stations_readings_and_four_bare_columns_of_text_are_in_doubt() {
    for header in ["Hz,V,SD", "pan,tilt,distance", "degrees,quality,distance"] {
        for (name, bytes) in tables(header, &random(0, 20, 3)) {
            ways_on(name, bytes, "an angle and a range");
        }
    }
    let ways = ways_on(
        "a.txt",
        "1.5 -2 3 -20.5\n-4 5.5 6 -7\n".repeat(9),
        "intensity",
    );
    assert_eq!([ways[0].dims(), ways[1].dims()], [3, 4]);
}
