//! The colours of figures and of coloured clouds. They stay apart for colour-blind readers, and the ramp does in grey too.

use std::fmt;

/// Red, green and blue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Colour(pub [u8; 3]);

pub const INK: Colour = Colour([0x1f, 0x24, 0x2b]);
pub const MUTED: Colour = Colour([0x5f, 0x68, 0x73]);
pub const FRAME: Colour = Colour([0xb8, 0xbe, 0xc6]);
pub const GRID: Colour = Colour([0xec, 0xee, 0xf1]);
pub const WHITE: Colour = Colour([0xff; 3]);

/// For things that are told apart, and not ordered.
pub const SERIES: [Colour; 6] = [
    Colour([0x1a, 0x6f, 0xc4]),
    Colour([0xf0, 0x8a, 0x12]),
    Colour([0xb3, 0x1f, 0x4b]),
    MUTED,
    Colour([0x12, 0x9e, 0x78]),
    Colour([0xb5, 0x8c, 0xdb]),
];

/// From no change to the most, ever darker.
const STOPS: [[u8; 3]; 5] = [
    [0xc9, 0xdc, 0xe8],
    [0xf2, 0xc1, 0x4e],
    [0xe8, 0x6f, 0x2d],
    [0xb3, 0x1f, 0x4b],
    [0x3d, 0x0c, 0x4f],
];

impl fmt::Display for Colour {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [red, green, blue] = self.0;
        write!(f, "#{red:02x}{green:02x}{blue:02x}")
    }
}

/// Colours for the values from 0 up.
#[derive(Clone, Copy, Debug)]
pub struct Ramp {
    top: f32,
    largest: f32,
}

impl Ramp {
    /// The colours that it has.
    pub const LEVELS: usize = 48;

    /// Ends at the largest value, unless a few stand so far out that they would wash out the rest.
    pub fn for_values(values: &[f32]) -> Self {
        let mut values: Vec<f32> = values.iter().copied().filter(|x| x.is_finite()).collect();
        values.push(0.0);
        let largest = values.iter().copied().fold(0.0, f32::max);
        let rank = values.len() * 99 / 100;
        let cap = 4.0 * *values.select_nth_unstable_by(rank, f32::total_cmp).1;
        // Far below the largest, the rest is rounding or noise, and the few are the change.
        let top = largest.min(cap.max(largest / 16.0));
        Self { top, largest }
    }

    /// The value from which on the colour is the last.
    pub fn top(self) -> f32 {
        self.top
    }

    /// Whether some values are above [`Ramp::top`].
    pub fn is_capped(self) -> bool {
        self.largest > self.top
    }

    pub fn level(self, value: f32) -> usize {
        // With a top of 0 this is NaN, which becomes level 0.
        ((value / self.top * Self::LEVELS as f32) as usize).min(Self::LEVELS - 1)
    }

    pub fn colour(self, value: f32) -> Colour {
        Self::colour_of(self.level(value))
    }

    pub fn colour_of(level: usize) -> Colour {
        let along = (level * (STOPS.len() - 1)) as f32 / (Self::LEVELS - 1) as f32;
        let stop = (along as usize).min(STOPS.len() - 2);
        Colour(std::array::from_fn(|channel| {
            let [from, to] = [stop, stop + 1].map(|stop| f32::from(STOPS[stop][channel]));
            (from + (to - from) * (along - stop as f32)).round() as u8
        }))
    }
}
