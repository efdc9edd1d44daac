//! The explicit forces of quadratic tetrahedra.

use deformable_xpbd::backend::{Blocks, LAGGED};
use wgpu::Buffer;

use crate::device::{Device, Result, saturate};
use crate::kernel::Binding::{Read, Uniform, Write};
use crate::kernel::{Kernels, Launch};
use crate::numbering::Object;
use crate::shaders::Shader;

/// The lagged strains of all elements, and how many of those numbers earlier ones have taken.
pub(crate) struct Lagged<'a>(pub(crate) &'a Buffer, pub(crate) usize);

pub(crate) fn launches(
    (device, kernels): (&Device, &mut Kernels),
    (shader, law): (Shader, &Buffer),
    object: &Object,
    blocks: &Blocks,
    Lagged(lagged, taken): &mut Lagged<'_>,
) -> Result<Vec<Launch>> {
    let (elements, mut table, mut places) = (blocks.in_order_of_nodes(), Vec::new(), Vec::new());
    let count = elements.len();
    for (place, &element) in elements.iter().enumerate() {
        let nodes = blocks
            .stencil(element)
            .iter()
            .map(|node| object.nodes.start as u32 + node);
        places.extend(nodes.clone().zip((place as u32..).step_by(count)));
        let coefficients = blocks
            .coefficients(element)
            .iter()
            .map(|&value| saturate(value).to_bits());
        let words: Vec<_> = nodes
            .chain(coefficients)
            .chain([(*taken + LAGGED * element as usize) as u32])
            .collect();
        table.resize(words.len() * count, 0);
        table[place..]
            .iter_mut()
            .step_by(count)
            .zip(words)
            .for_each(|(slot, word)| *slot = word);
    }
    *taken += LAGGED * count;
    places.sort_unstable();
    let mut gatherers: Vec<[u32; 3]> = Vec::new();
    for around in places.chunk_by(|a, b| a.0 == b.0) {
        let first = gatherers.last().map_or(0, |gatherer| gatherer[2]);
        gatherers.push([around[0].0, first, first + around.len() as u32]);
    }
    let incident: Vec<_> = places.iter().map(|place| place.1).collect();
    let pulls = device.zeros::<[f32; 4]>(incident.len())?;
    let respond = [
        Uniform(0, law),
        Read(1, &device.array(&table)?),
        Write(4, &pulls),
        Write(5, lagged),
    ];
    let collect = [
        Read(2, &device.array(&incident)?),
        Read(3, &device.array(&gatherers)?),
        Write(4, &pulls),
    ];
    Ok(vec![
        kernels.launch(
            device,
            (shader.clone(), "respond"),
            &respond,
            [count, 4 * table.len() / count + 10 * 64 + 8 * LAGGED],
        ),
        kernels.launch(
            device,
            (shader, "collect"),
            &collect,
            [gatherers.len(), 60 + 20 * incident.len() / gatherers.len()],
        ),
    ])
}
