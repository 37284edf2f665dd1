//! A user's first firmware. check.sh adds the exported model and two scans.

#![no_std]
#![no_main]

mod rooms;

use cloudgap_core::{Cloud, ProductNet, productnet::Error};
use semihosting::{println, process};

static HOME: &[[f32; rooms::DIMS]] = &include!("home.in");
static HERE: &[[f32; rooms::DIMS]] = &include!("here.in");

fn distance() -> Result<f32, Error> {
    let net = ProductNet::from_bytes(rooms::MODEL)?;
    let mut workspace = rooms::Workspace::new();
    net.self_test(&mut workspace)?;
    let home = net.sketch(Cloud::new(HOME)?, &mut workspace)?;
    let here = net.sketch(Cloud::new(HERE)?, &mut workspace)?;
    Ok(net.distance(&home, &here)?.value)
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let (found, expected) = (
        distance().unwrap(),
        env!("EXPECTED").parse::<f32>().unwrap(),
    );
    println!("The firmware finds {found}, and the host {expected}.");
    // The host prints six digits.
    assert!((found - expected).abs() < 1e-5 * expected);
    process::exit(0)
}
