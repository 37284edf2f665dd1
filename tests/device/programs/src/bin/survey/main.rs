//! One job of the survey, of any feature.

#![no_std]
#![no_main]

mod call;

use call::{Call, Feature, Raw};
use programs::{Failure, Host, measure, program};

program!(survey);

/// By their numbers.
const FEATURES: [Feature; 10] = {
    use Feature::*;
    [
        Exact, Sinkhorn, Hausdorff, Sketch, Pair, Project, Gpw, Prepare, Search, Monitor,
    ]
};

fn survey(host: &mut Host) -> Result<(), Failure> {
    let [feature, words] = host.value::<[u32; 2]>().map(|value| value as usize);
    let file = host.slice();
    let clouds = [(); 2].map(|()| Raw {
        dims: host.value::<u32>() as usize,
        coordinates: host.slice(),
        weights: host.slice(),
    });
    let call = Call {
        feature: FEATURES[feature],
        file,
        clouds,
    };
    let (values, memory) = (host.memory(words), host.memory(words));
    let answer = call.run(values, memory, &mut |work| measure(work))?;
    host.send(&[answer]);
    Ok(())
}
