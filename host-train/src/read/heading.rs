//! What a column's name says of it: its meaning and its unit.

pub const AXES: [&str; 3] = ["x", "y", "z"];

/// Each unit of length, with its spellings.
const LENGTH_UNITS: [&str; 8] = [
    "um µm μm micron microns",
    "mm millimetre millimetres millimeter millimeters",
    "cm centimetre centimetres centimeter centimeters",
    "m metre metres meter meters",
    "km kilometre kilometres kilometer kilometers",
    "in inch inches",
    "ft foot feet ftus usft sft ift",
    "px pixel pixels",
];
const ANGLE_UNITS: &str = "° deg degree degrees rad radian radians";

/// Words that leave an axis an axis, as in `pos_x`.
const POSITIONS: &str = "pos position positions point points pt coord coords coordinate \
    coordinates loc location vertex xyz cart cartesian world map global local utm ecef enu field";
const HEIGHTS: &str = "elevation elev height altitude alt up";
const ANGLES: &str = "angle angles ang theta phi azimuth azim bearing heading yaw pan tilt hz \
    zenith degrees radians";
const RANGES: &str = "range ranges distance distances dist radius rho sd";
const CELLS: &str = "zone zones beam depth depths";
const GROUPS: &str = "scan sweep cloud seq sequence cycle revolution rev capture snapshot";
const NUMBERING: &str = "id idx index no nr num number count counter seq n header field";
const TIMES: &str = "time times timestamp timestamps stamp datetime date epoch gpstime uptime \
    millis micros nanos tick ticks ts sec secs seconds nsec nsecs nanosec usec msec";
/// Words that leave a time a time, as in `gps_time_us`.
const CLOCKS: &str = "s ms us ns t gps unix utc host sensor device system header field elapsed";
/// What a scanner or a program adds to a point.
const ATTRIBUTES: &str = "intensity intensities reflectance reflectivity remission rcs snr doppler \
    red green blue rgb rgba color colour colors normal normals nx ny nz curvature label class \
    classification ring quality confidence";
/// Quantities that are never lengths.
const READINGS: &str = "velocity vel speed acc accel acceleration gyro gyr angular mag magnetic \
    force torque temperature temp pressure humidity power amplitude signal strength noise rssi \
    i alpha mass weight weights score valid flag flags status return returns channel sensor cluster";

/// What a column holds, going by its name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    /// An axis of the position: `x`, `x_m`, `pos_x` or `Easting`.
    Axis(usize),
    /// A numbered part of the position: `Points:0`.
    Numbered(usize),
    /// An axis of something that may be the position: `target_x`.
    Component(usize),
    Height,
    Latitude,
    Longitude,
    Angle,
    Range,
    /// One of a sensor's beams or zones: `zone_12`.
    Zone,
    Frame,
    /// What may number frames: `scan_id`.
    Group,
    Time,
    /// A row's number or name: `point_id`.
    Serial,
    /// A time or a serial number if it only rises, and otherwise a reading: `t`, `rise_time`.
    Counter,
    Attribute,
    Reading,
    Unknown,
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// In lower case: `gps`, `time` and `2` for `GPSTime_2`.
fn words(text: &str) -> Vec<String> {
    let letters: Vec<char> = text.chars().collect();
    let parts = letters.split(|c| !c.is_alphanumeric());
    let mut words = Vec::new();
    for part in parts {
        for (at, &c) in part.iter().enumerate() {
            let before_lower = part.get(at + 1).is_some_and(|next| next.is_lowercase());
            let starts = at == 0
                || c.is_numeric() != part[at - 1].is_numeric()
                || c.is_uppercase() && (part[at - 1].is_lowercase() || before_lower);
            match words.last_mut() {
                Some(word) if !starts => String::extend(word, c.to_lowercase()),
                _ => words.push(c.to_lowercase().collect()),
            }
        }
    }
    words
}

/// A heading's name, and what is in any brackets at its end.
fn split_brackets(heading: &str) -> (&str, &str) {
    let inner = heading.strip_suffix([')', ']']);
    let parts = inner.and_then(|inner| inner.split_once(['(', '[']));
    parts.map_or((heading, ""), |(name, unit)| (name.trim_end(), unit))
}

/// Whether a heading is `name`, in any letter case, with or without a unit such as `(m)`.
pub fn is_spelled(heading: &str, name: &str) -> bool {
    heading.eq_ignore_ascii_case(name) || split_brackets(heading).0.eq_ignore_ascii_case(name)
}

/// Whether a heading is `name`, or another name for the axis that `name` is.
pub fn is_called(heading: &str, name: &str) -> bool {
    let wanted = AXES.iter().position(|axis| axis.eq_ignore_ascii_case(name));
    is_spelled(heading, name) || wanted.is_some() && axis(heading) == wanted
}

/// Which axis of the position a heading names.
pub fn axis(heading: &str) -> Option<usize> {
    match meaning(heading) {
        Meaning::Axis(axis) | Meaning::Numbered(axis @ ..3) => Some(axis),
        Meaning::Height => Some(2),
        _ => None,
    }
}

fn length(word: &str) -> Option<usize> {
    LENGTH_UNITS.iter().position(|unit| is_in(unit, word))
}

pub fn is_length_unit(word: &str) -> bool {
    length(&word.to_lowercase()).is_some()
}

/// The words of a heading that may be its unit: those in its last brackets, or else all but its first.
fn unit_words(heading: &str) -> Vec<String> {
    match split_brackets(heading) {
        (name, "") => words(name).into_iter().skip(1).collect(),
        (_, unit) => {
            let unit = unit.rsplit(['(', '[']).next().unwrap_or(unit);
            let parts = unit.trim().split([' ', '_', '-']);
            parts.map(str::to_lowercase).collect()
        }
    }
}

/// Which unit of length a heading has, as `x (mm)`, `x_mm` and `X (US survey feet)` do.
pub fn length_unit(heading: &str) -> Option<usize> {
    let words = unit_words(heading);
    // Before other words, `in` is no unit.
    let is_unit = |word: &&String| *word != "in" || words.last() == Some(word);
    let mut candidates = words.iter().rev().filter(is_unit);
    candidates.find_map(|word| length(word))
}

pub fn has_angle_unit(heading: &str) -> bool {
    matches!(unit_words(heading).last(), Some(word) if is_in(ANGLE_UNITS, word))
}

/// Whether it numbers a spinning lidar's lasers or firings.
pub fn numbers_beams(heading: &str) -> bool {
    (words(heading).iter()).any(|word| is_in("ring laser destaggered", word))
}

/// Whether an array's name says that it holds ranges or depths.
pub fn names_ranges(name: &str) -> bool {
    (words(name).iter()).any(|word| is_in(RANGES, word) || is_in(CELLS, word))
}

/// The axis in a word such as `x`, `easting` or `posx`.
fn axis_word(word: &str) -> Option<usize> {
    let compass = ["east easting eastings", "north northing northings", "z"];
    (0..3).find(|&axis| {
        let rest = (word.strip_suffix(AXES[axis])).or(word.strip_prefix(AXES[axis]));
        is_in(compass[axis], word)
            || word.strip_prefix('p') == Some(AXES[axis])
            || rest.is_some_and(|rest| rest.is_empty() || is_in(POSITIONS, rest))
    })
}

pub fn meaning(heading: &str) -> Meaning {
    use Meaning::*;
    let (name, bracketed) = split_brackets(heading);
    let mut words = words(name);
    let mut first = true;
    words.retain(|word| std::mem::take(&mut first) || length(word).is_none());
    if bracketed.parse::<usize>().is_ok() && !is_in("x y z", &name.to_lowercase()) {
        words.push(bracketed.to_owned());
    }
    let Some((last, stem)) = words.split_last() else {
        return Unknown;
    };
    let any = |list: &str| words.iter().any(|word| is_in(list, word));
    let only = |list: &str, beside: &str| {
        any(list) && (words.iter()).all(|word| is_in(list, word) || is_in(beside, word))
    };
    let glued = |start: &str| {
        let rest = last.strip_prefix(start).filter(|_| stem.is_empty());
        rest.is_some_and(|rest| is_in(NUMBERING, rest))
    };
    let number = last.parse().ok().filter(|_| !stem.is_empty());
    let axis = words.iter().find_map(|word| axis_word(word));
    let others = words.iter().filter(|word| !is_in(POSITIONS, word)).count();
    let ends = |ending: &str| words.iter().any(|word| word.ends_with(ending));
    match (axis, number) {
        _ if any("lat") || ends("latitude") => Latitude,
        _ if any("lon long lng") || ends("longitude") => Longitude,
        (Some(axis), _) if others == 1 => Axis(axis),
        // The first return of a lidar that reports two: `X1 (m)`.
        (Some(axis), Some(1)) if others == 2 && length_unit(heading).is_some() => Axis(axis),
        (_, Some(number)) if others == 1 => Numbered(number),
        _ if only("frame frames frm", NUMBERING) || glued("frame") => Frame,
        _ if only(TIMES, CLOCKS) || only("ms us ns", "t") => Time,
        _ if any("frame subframe") || only(GROUPS, NUMBERING) || glued("scan") => Group,
        _ if last == "id" || only("index idx no nr", POSITIONS) => Serial,
        _ if any(ANGLES) || has_angle_unit(heading) => Angle,
        _ if only(HEIGHTS, POSITIONS) => Height,
        (_, Some(_)) if any(RANGES) || any(CELLS) => Zone,
        _ if any(RANGES) || only("r", "") => Range,
        _ if only(ATTRIBUTES, "x y z 0 1 2 scalar") => Attribute,
        _ if any(TIMES) || only("t", "s") || any("index count counter sample step row") => Counter,
        _ if any(ATTRIBUTES) || any(READINGS) || only("vx vy vz ax ay az", "") => Reading,
        (Some(axis), None) => Component(axis),
        _ => Unknown,
    }
}
