//! Kernels with their buffers, and launching them.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use deformable_xpbd::backend::LONGEST_SPAN;
use wgpu::{Buffer, BufferBindingType};

use crate::device::{Device, Result};
use crate::shaders::{CHUNK, GROUP, GROUPS_IN_ROW, Shader};

/// The portable alignment of a uniform's offset.
const TICK_BYTES: usize = 256;

/// A buffer under its binding number.
#[derive(Clone, Copy)]
pub(crate) enum Binding<'a> {
    Uniform(u32, &'a Buffer),
    Read(u32, &'a Buffer),
    Write(u32, &'a Buffer),
}

impl<'a> Binding<'a> {
    fn parts(self) -> (u32, &'a Buffer, BufferBindingType) {
        let storage = |read_only| BufferBindingType::Storage { read_only };
        match self {
            Self::Uniform(number, buffer) => (number, buffer, BufferBindingType::Uniform),
            Self::Read(number, buffer) => (number, buffer, storage(true)),
            Self::Write(number, buffer) => (number, buffer, storage(false)),
        }
    }

    fn layout(self) -> wgpu::BindGroupLayoutEntry {
        let (binding, _, ty) = self.parts();
        wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty,
                has_dynamic_offset: false,
                min_binding_size: None,
            },
            count: None,
        }
    }

    fn entry(self) -> wgpu::BindGroupEntry<'a> {
        let (binding, buffer, _) = self.parts();
        wgpu::BindGroupEntry {
            binding,
            resource: buffer.as_entire_binding(),
        }
    }
}

/// Where in a step a kernel runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Tick {
    /// The substep's place in its chunk.
    pub(crate) moment: u32,
    /// How many substeps' impulse to apply.
    pub(crate) span: u32,
    pub(crate) first: bool,
    pub(crate) last: bool,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct TickSlot([u32; TICK_BYTES / 4]);

impl Tick {
    pub(crate) fn at(moment: u32) -> Self {
        Self {
            moment,
            span: 1,
            first: true,
            last: true,
        }
    }

    /// Every tick there is, so that none has to be sent while stepping.
    fn table() -> Vec<TickSlot> {
        let slot = |index: u32| {
            let (moment, span) = (index / 4 / LONGEST_SPAN, index / 4 % LONGEST_SPAN + 1);
            let mut words = [0; _];
            words[..4].copy_from_slice(&[moment, (span as f32).to_bits(), index & 2, index & 1]);
            TickSlot(words)
        };
        (0..4 * LONGEST_SPAN * CHUNK as u32).map(slot).collect()
    }

    fn offset(self) -> u32 {
        let index = 4 * (self.moment * LONGEST_SPAN + self.span - 1);
        (index + 2 * u32::from(self.first) + u32::from(self.last)) * TICK_BYTES as u32
    }
}

/// A kernel with its buffers.
pub(crate) struct Launch {
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroup,
    items: usize,
    bytes_per_item: usize,
}

/// Makes launches, compiling each shader and kernel once.
pub(crate) struct Kernels {
    /// The bindings of `common.wgsl`.
    common: (wgpu::BindGroupLayout, wgpu::BindGroup),
    modules: BTreeMap<Shader, wgpu::ShaderModule>,
    pipelines: BTreeMap<(Shader, &'static str), wgpu::ComputePipeline>,
}

fn layout_of(device: &Device, entries: &[wgpu::BindGroupLayoutEntry]) -> wgpu::BindGroupLayout {
    device
        .handle
        .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: None,
            entries,
        })
}

fn bind(
    device: &Device,
    layout: &wgpu::BindGroupLayout,
    entries: &[wgpu::BindGroupEntry<'_>],
) -> wgpu::BindGroup {
    device.handle.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout,
        entries,
    })
}

impl Kernels {
    /// `shared` are the nodes, their starts, the reactions and the status.
    pub(crate) fn new(device: &Device, parameters: &Buffer, shared: [&Buffer; 4]) -> Result<Self> {
        let ticks = device.uniform(&Tick::table())?;
        let mut bindings = vec![Binding::Uniform(0, parameters), Binding::Uniform(1, &ticks)];
        bindings.extend(
            (2..)
                .zip(shared)
                .map(|(k, buffer)| Binding::Write(k, buffer)),
        );
        let (mut layouts, mut entries): (Vec<_>, Vec<_>) = bindings
            .iter()
            .map(|binding| (binding.layout(), binding.entry()))
            .unzip();
        layouts[1].ty = wgpu::BindingType::Buffer {
            ty: BufferBindingType::Uniform,
            has_dynamic_offset: true,
            min_binding_size: None,
        };
        entries[1].resource = wgpu::BindingResource::Buffer(wgpu::BufferBinding {
            buffer: &ticks,
            offset: 0,
            size: wgpu::BufferSize::new(16),
        });
        let layout = layout_of(device, &layouts);
        let group = bind(device, &layout, &entries);
        Ok(Self {
            common: (layout, group),
            modules: BTreeMap::new(),
            pipelines: BTreeMap::new(),
        })
    }

    /// One thread for each of `items`, which reads and writes at least `bytes_per_item`.
    pub(crate) fn launch(
        &mut self,
        device: &Device,
        (shader, entry): (Shader, &'static str),
        bindings: &[Binding<'_>],
        [items, bytes_per_item]: [usize; 2],
    ) -> Launch {
        let (layouts, entries): (Vec<_>, Vec<_>) = bindings
            .iter()
            .map(|binding| (binding.layout(), binding.entry()))
            .unzip();
        let pipeline = self
            .pipelines
            .entry((shader.clone(), entry))
            .or_insert_with(|| {
                let layout = wgpu::PipelineLayoutDescriptor {
                    bind_group_layouts: &[Some(&self.common.0), Some(&layout_of(device, &layouts))],
                    ..Default::default()
                };
                let module = self.modules.entry(shader.clone());
                device
                    .handle
                    .create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                        label: Some(entry),
                        layout: Some(&device.handle.create_pipeline_layout(&layout)),
                        module: module.or_insert_with(|| shader.compile(&device.handle)),
                        entry_point: Some(entry),
                        compilation_options: Default::default(),
                        cache: None,
                    })
            });
        Launch {
            bindings: bind(device, &pipeline.get_bind_group_layout(1), &entries),
            pipeline: pipeline.clone(),
            items,
            bytes_per_item,
        }
    }

    pub(crate) fn record<'a, 'e>(&'a self, pass: &'a mut wgpu::ComputePass<'e>) -> Pass<'a, 'e> {
        Pass {
            pass,
            common: &self.common.1,
            tick: None,
            work: Work::default(),
        }
    }
}

/// What a stretch of launches amounts to.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Work {
    pub(crate) launches: u64,
    pub(crate) bytes: u64,
}

/// Launches in order; each sees all that earlier ones wrote.
pub(crate) struct Pass<'a, 'e> {
    pass: &'a mut wgpu::ComputePass<'e>,
    common: &'a wgpu::BindGroup,
    tick: Option<Tick>,
    pub(crate) work: Work,
}

impl Pass<'_, '_> {
    pub(crate) fn run<'b>(&mut self, tick: Tick, launches: impl IntoIterator<Item = &'b Launch>) {
        for launch in launches.into_iter().filter(|launch| launch.items > 0) {
            if self.tick.replace(tick) != Some(tick) {
                self.pass.set_bind_group(0, self.common, &[tick.offset()]);
            }
            let groups = launch.items.div_ceil(GROUP);
            self.pass.set_pipeline(&launch.pipeline);
            self.pass.set_bind_group(1, &launch.bindings, &[]);
            self.pass.dispatch_workgroups(
                groups.min(GROUPS_IN_ROW) as u32,
                groups.div_ceil(GROUPS_IN_ROW) as u32,
                1,
            );
            self.work.launches += 1;
            self.work.bytes += (launch.items * launch.bytes_per_item) as u64;
        }
    }
}
