//! A LAS file's coordinate system, from well-known text or from GeoTIFF keys.

use super::{Record, wkt};
use crate::error::{Result, ensure};
use crate::frame::{Frame, IGNORE, System};
use crate::read::scalar::Kind;
use crate::read::source::Bytes;

pub const FOOT: f64 = 0.3048;
pub const SURVEY_FOOT: f64 = 1200.0 / 3937.0;

/// The numbers of the records that hold it.
const WKT: u16 = 2112;
const KEYS: u16 = 34735;
const DOUBLES: u16 = 34736;

/// GeoTIFF's keys.
const MODEL: u16 = 1024;
const GEOGRAPHIC_CODE: u16 = 2048;
const PROJECTED_CODE: u16 = 3072;
const UNIT: u16 = 3076;
const UNIT_METRES: u16 = 3077;
const PARAMETERS: std::ops::RangeInclusive<u16> = 3078..=3096;
const HEIGHT_CODE: u16 = 4096;
const HEIGHT_UNIT: u16 = 4099;
const USER_DEFINED: u16 = 32767;

/// No system needs more, and an extended record may claim any length.
const MAX_BYTES: u64 = 1 << 20;

/// The system, if the file names one. One in which distances would be wrong is refused.
pub fn read(bytes: &Bytes, records: &[Record]) -> Result<Option<System>> {
    let data = |id| {
        let is_wanted = |record: &&Record| {
            record.id == id && (record.is_by("LASF_Projection") || record.is_by("liblas"))
        };
        let place = records.iter().find(is_wanted)?.data.clone();
        let place = place.start..place.end.min(place.start + MAX_BYTES);
        Some(bytes.slice(place, &mut Vec::new()).ok()?.to_vec())
    };
    let text = data(WKT).and_then(|text| wkt::system(&String::from_utf8_lossy(&text)));
    let keys = data(KEYS).map(|keys| from_keys(&keys, &data(DOUBLES).unwrap_or_default()));
    let says_wkt = bytes.number(6, Kind::U16)? as u16 & 0x10 != 0;
    let mut systems = [text, keys.filter(|keys| *keys != System::default())];
    if !says_wkt {
        systems.reverse();
    }
    let Some(mut system) = systems.into_iter().flatten().reduce(completed) else {
        return Ok(None);
    };
    add_what_codes_imply(&mut system);
    let name = Frame::Map(system.clone());
    ensure!(
        !system.is_angular,
        "it is in {name}, whose x and y are degrees and not lengths: project it, as with `pdal \
         translate IN.las OUT.las reprojection --filters.reprojection.out_srs=EPSG:CODE`, or \
         {IGNORE}"
    );
    ensure!(
        system.unit.is_some() || system.height_unit.is_none_or(|unit| unit == 1.0),
        "it is in {name}, with heights that are not in metres, and does not give the unit of x and \
         y: {IGNORE}, with `scale` 1,1,FACTOR if the units differ"
    );
    Ok(Some(system))
}

/// The system that the header points to, with the units that only the other record gives.
fn completed(first: System, other: System) -> System {
    System {
        unit: first.unit.or(other.unit),
        height_unit: first.height_unit.or(other.height_unit),
        ..first
    }
}

fn from_keys(directory: &[u8], doubles: &[u8]) -> System {
    let numbers = directory.as_chunks().0.iter();
    let numbers = Vec::from_iter(numbers.map(|bytes| u16::from_le_bytes(*bytes)));
    // After a header, each entry has its key, the record of its value, a count, and a value or place.
    let entries = numbers.as_chunks::<4>().0.get(1..).unwrap_or_default();
    let entry = |key, record| {
        let entry = entries.iter().find(|entry| entry[..2] == [key, record])?;
        Some(entry[3])
    };
    let short = |key| entry(key, 0).filter(|&value| value != 0);
    let code = |key| short(key).filter(|&it| it < USER_DEFINED).map(u32::from);
    let (doubles, _) = doubles.as_chunks();
    let double = |key| {
        let bytes = doubles.get(usize::from(entry(key, DOUBLES)?))?;
        Some(f64::from_le_bytes(*bytes)).filter(|value| value.is_finite())
    };
    let unit = |key| match short(key)? {
        9001 => Some(1.0),
        9002 => Some(FOOT),
        9003 => Some(SURVEY_FOOT),
        _ => None,
    };
    let (model, projected) = (short(MODEL), short(PROJECTED_CODE).is_some());
    let is_angular = !projected && model.map_or(short(GEOGRAPHIC_CODE).is_some(), |kind| kind == 2);
    System {
        code: match is_angular || model == Some(3) {
            true => code(GEOGRAPHIC_CODE),
            false => code(PROJECTED_CODE),
        },
        is_angular,
        unit: unit(UNIT).or(double(UNIT_METRES).filter(|&metres| metres > 0.0)),
        parameters: PARAMETERS.filter_map(double).collect(),
        height_code: code(HEIGHT_CODE),
        height_unit: unit(HEIGHT_UNIT),
        ..System::default()
    }
}

/// Keys often give a code alone. These are the codes whose meaning is needed to compare most files.
fn add_what_codes_imply(system: &mut System) {
    // The zones of UTM on WGS 84 (north and south), NAD83 and ETRS89.
    let utm = match system.code {
        Some(code @ (32601..=32660 | 26901..=26923 | 25828..=25838)) => Some((code, 0.0)),
        Some(code @ 32701..=32760) => Some((code, 1e7)),
        _ => None,
    };
    if let Some((code, northing)) = utm
        && *system.unit.get_or_insert(1.0) == 1.0
    {
        system.parameters = vec![f64::from(code % 100) * 6.0 - 183.0, 0.9996, 5e5, northing];
    }
    // Longitude and latitude on WGS 84, ETRS89 and NAD83, which some writers put in any key.
    system.is_angular |= matches!(system.code, Some(4326 | 4979 | 4258 | 4269));
    // NAVD88 and NGVD29 have a code for each unit, and GeoTIFF 1.0 gave heights their datum's code.
    let (code, unit) = match system.height_code {
        Some(6360) => (Some(5703), Some(SURVEY_FOOT)),
        Some(8228) => (Some(5703), Some(FOOT)),
        Some(5702) => (Some(5702), Some(SURVEY_FOOT)),
        Some(7968) => (Some(5702), Some(1.0)),
        Some(datum @ 5101..=5103) => (Some(datum + 600), None),
        code => (code, None),
    };
    (system.height_code, system.height_unit) = (code, system.height_unit.or(unit));
}
